package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"harness/instruments/pack"
	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/script"
)

const (
	jsonType, textType = "application/json", "text/plain"
	maxURIBytes        = 2 << 10
)

// dropLongURI comes before mcp-go matches a URI against the templates, which takes seconds for each MiB.
// The words that replace it match nothing, and are quoted in the error.
func dropLongURI(_ context.Context, _ any, request *mcp.ReadResourceRequest) {
	if len(request.Params.URI) > maxURIBytes {
		request.Params.URI = fmt.Sprintf("(over the limit of %d KiB)", maxURIBytes>>10)
	}
}

// reader gives a resource's text, from the parts of its address after the kind.
type reader func(ctx context.Context, parts []string) (string, error)

func (s *Server) addResources() {
	s.addResource("harness://strategies", "Strategies", "The strategies that a call may name, with their settings.", jsonType, s.readStrategies)
	for _, name := range s.options.Strategies.Names() {
		s.addResource("harness://strategies/"+name, "Strategy "+name, "The strategy's Lua script.", "text/x-lua", s.readStrategy)
	}
	for _, language := range verdict.Languages() {
		s.addResource("harness://rules/"+string(language), "Rules for "+string(language),
			"The id, CWE, severity and message of each pack rule in force.", jsonType, s.readRules)
	}
	s.addResource("harness://rules/{language}/{+id}", "Rule", "One rule: the attack, the remedy, and what not to overdo.", jsonType, s.readRule)
	s.addResource("harness://references/{language}/{+id}", "Reference", "Code that satisfies one rule.", textType, s.readReference)
}

func (s *Server) addResource(uri, name, description, mime string, read reader) {
	handler := func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, s.options.Deadline, errors.New("the rules are still loading: read it again"))
		defer cancel()
		text, err := read(ctx, strings.SplitN(strings.TrimPrefix(request.Params.URI, "harness://"), "/", 3)[1:])
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, errCancelled
		} else if missing := (notFound{}); errors.As(err, &missing) {
			missing.modern = server.IsModernRequest(ctx)
			return nil, server.NewHandlerError(missing)
		} else if err != nil {
			return nil, errors.New(mask(err.Error()))
		}
		masked := mask(text)
		contents := []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, MIMEType: mime, Text: masked}}
		if masked != text {
			said := mcp.TextResourceContents{URI: request.Params.URI, MIMEType: textType, Text: "Secret values are masked in this resource."}
			contents = append(contents, said)
		}
		return contents, nil
	}
	if strings.Contains(uri, "{") {
		s.protocol.AddResourceTemplate(mcp.NewResourceTemplate(uri, name, mcp.WithTemplateDescription(description), mcp.WithTemplateMIMEType(mime)), handler)
	} else {
		s.protocol.AddResource(mcp.NewResource(uri, name, mcp.WithResourceDescription(description), mcp.WithMIMEType(mime)), handler)
	}
}

// notFound is a missing resource, which 2026-07-28 reports with another code than the versions before it.
type notFound struct {
	error
	modern bool
}

func (n notFound) JSONRPCError() mcp.JSONRPCError {
	code := mcp.RESOURCE_NOT_FOUND
	if n.modern {
		code = mcp.INVALID_PARAMS
	}
	return mcp.NewJSONRPCError(mcp.RequestId{}, code, clip(mask(n.Error()), maxErrorBytes), nil)
}

func (s *Server) readStrategies(context.Context, []string) (string, error) {
	type listed struct {
		Name string `json:"name"`
		// Share is the chance that a call which names no strategy gets this one.
		Share  float64        `json:"share"`
		Params []script.Param `json:"params"`
	}
	var all []listed
	for _, name := range s.options.Strategies.Names() {
		choice, err := s.options.Strategies.Pick(name)
		if err != nil {
			return "", err
		}
		all = append(all, listed{name, choice.Share, append([]script.Param{}, choice.Params...)})
	}
	return encode(all)
}

func (s *Server) readStrategy(_ context.Context, parts []string) (string, error) {
	choice, err := s.options.Strategies.Pick(parts[0])
	if err != nil {
		return "", err
	}
	return choice.Strategy.Source(), nil
}

func (s *Server) rulesOf(ctx context.Context, name string) ([]pack.Guidance, error) {
	language, err := verdict.ParseLanguage(name)
	if err != nil {
		return nil, notFound{error: err}
	}
	tools, err := s.options.RepoTools(ctx)
	if err != nil {
		return nil, err
	}
	return tools.Guidance(language)
}

func (s *Server) readRules(ctx context.Context, parts []string) (string, error) {
	type listed struct {
		ID       string           `json:"id"`
		CWE      int              `json:"cwe"`
		Severity verdict.Severity `json:"severity"`
		Message  string           `json:"message"`
	}
	rules, err := s.rulesOf(ctx, parts[0])
	if err != nil {
		return "", err
	}
	all := []listed{}
	for _, rule := range rules {
		all = append(all, listed{rule.ID, rule.CWE, rule.Severity, rule.Message})
	}
	return encode(all)
}

func (s *Server) ruleAt(ctx context.Context, parts []string) (pack.Guidance, error) {
	rules, err := s.rulesOf(ctx, parts[0])
	if err != nil {
		return pack.Guidance{}, err
	}
	var ids []string
	for _, rule := range rules {
		ids = append(ids, rule.ID)
	}
	if i := slices.Index(ids, parts[1]); i >= 0 {
		return rules[i], nil
	}
	return pack.Guidance{}, notFound{error: spell.Unknown("rule", parts[1], ids)}
}

func (s *Server) readRule(ctx context.Context, parts []string) (string, error) {
	rule, err := s.ruleAt(ctx, parts)
	if err != nil {
		return "", err
	}
	return encode(rule)
}

func (s *Server) readReference(ctx context.Context, parts []string) (string, error) {
	rule, err := s.ruleAt(ctx, parts)
	if err == nil && rule.Reference == "" {
		err = notFound{error: fmt.Errorf("%s has no reference: read its remedy at harness://rules/%s/%[1]s", rule.ID, parts[0])}
	}
	return rule.Reference, err
}
