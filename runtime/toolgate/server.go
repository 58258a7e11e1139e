package toolgate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"harness/runtime/model"
)

// What a server may send, in bytes.
const (
	maxMessage     = 16 << 20
	maxOutput      = 128 << 10
	maxDescription = 4 << 10
	maxSchema      = 32 << 10
	maxReason      = 1 << 10
)

const (
	startTimeout = time.Minute
	maxPages     = 100
	// shortestSecret spares values such as "1", whose masking would corrupt every result.
	shortestSecret = 8
)

// server connects at its first use, and again at the use after a connection is lost.
type server struct {
	Server
	name string
	mask *strings.Replacer
	// alive ends with close.
	alive context.Context
	end   context.CancelFunc
	// turn is a lock that a context can give up on. It guards current.
	turn    chan struct{}
	current *connection
}

type connection struct {
	*client.Client
	// process is nil over HTTP.
	process *process
	// tools holds those that the policy lists, by the server's names. They are read once, so a server cannot reword them later.
	tools map[string]model.Tool
	lost  atomic.Bool
	close func()
}

func newServer(name string, settings Server) *server {
	settings.Timeout = cmp.Or(settings.Timeout, defaultTimeout)
	secrets := append([]string{settings.Token}, settings.Secrets...)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		// A server may trim what it is given, and echo that.
		if secret = strings.TrimSpace(secret); len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[redacted]")
		}
	}
	s := &server{Server: settings, name: name, mask: strings.NewReplacer(pairs...), turn: make(chan struct{}, 1)}
	s.alive, s.end = context.WithCancel(context.Background())
	return s
}

func (s *server) fullName(remote string) string { return model.ToolName(s.name + separator + remote) }

func (s *server) connect(ctx context.Context) (*connection, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s.alive.Err() != nil {
		return nil, errors.New("harness is shutting down")
	}
	if c := s.current; c != nil {
		if !c.lost.Load() && (c.process == nil || c.process.running()) {
			return c, nil
		}
		c.close()
		s.current = nil
	}
	c, err := s.open()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("it did not start within %s", startTimeout))
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()
	if err := s.greet(ctx, c); err != nil {
		return nil, c.drop(cmp.Or(context.Cause(ctx), err))
	}
	s.current = c
	return c, nil
}

func (s *server) open() (*connection, error) {
	if s.Missing != "" {
		return nil, fmt.Errorf("the variable %s is not set: export it", s.Missing)
	}
	c := &connection{tools: map[string]model.Tool{}}
	var link transport.Interface
	var err error
	quiet := slog.New(slog.DiscardHandler)
	if s.URL != "" {
		headers := map[string]string{}
		if s.Token != "" {
			headers["Authorization"] = "Bearer " + s.Token
		}
		// The library's own client would take the token and the code wherever a redirect led.
		link, err = transport.NewStreamableHTTP(s.URL, transport.WithHTTPBasicClient(&http.Client{CheckRedirect: model.StayOnOrigin}),
			transport.WithHTTPHeaders(headers), transport.WithHTTPMaxMessageBytes(maxMessage), transport.WithHTTPLogger(quiet))
	} else if c.process, err = startProcess(s.Server); err == nil {
		pipes := transport.NewIO(c.process, c.process, nil)
		transport.WithCommandLogger(quiet)(pipes)
		link = pipes
	}
	if err != nil {
		return nil, err
	}
	// With no handlers, the client refuses a server's own requests: for the model, the user or the roots.
	c.Client = client.NewClient(link)
	c.close = sync.OnceFunc(func() {
		_ = c.Close() // Nothing more is wanted of it.
		if c.process != nil {
			c.process.stop()
		}
	})
	return c, nil
}

// greet makes the handshake and reads the list of tools.
func (s *server) greet(ctx context.Context, c *connection) error {
	if err := c.Start(s.alive); err != nil {
		return err
	}
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "harness", Version: "1"}
	if _, err := c.Initialize(ctx, hello); err != nil {
		return err
	}
	var request mcp.ListToolsRequest
	for range maxPages {
		page, err := c.ListToolsByPage(ctx, request)
		if err != nil {
			return err
		}
		for _, tool := range page.Tools {
			tool.InputSchema.Type = "object" // A model takes no other, and some servers leave it out.
			if schema, err := json.Marshal(tool.InputSchema); err == nil && len(schema) <= maxSchema && s.Policy.Of(tool.Name) != Deny {
				c.tools[tool.Name] = model.Tool{
					Name: s.fullName(tool.Name), Description: s.bounded(tool.Description, maxDescription), Parameters: s.mask.Replace(string(schema)),
				}
			}
		}
		if request.Params.Cursor = page.NextCursor; page.NextCursor == "" {
			return nil
		}
	}
	return fmt.Errorf("its list of tools has over %d pages", maxPages)
}

// drop ends a connection, and adds to err what the process last said.
func (c *connection) drop(err error) error {
	c.lost.Store(true)
	c.close()
	if c.process == nil {
		return err
	}
	return c.process.explain(err)
}

// call never sends twice: a call whose answer was lost may have had its effect.
func (s *server) call(ctx context.Context, tool, arguments string) model.ToolResult {
	c, err := s.connect(ctx)
	if err != nil {
		return s.unavailable(err)
	}
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	late := model.ToolResult{Status: model.ToolFailed, Reason: fmt.Sprintf("no answer within %s, and the call may still take effect", s.Timeout)}
	// The library's write to a full pipe does not heed the context.
	done := make(chan model.ToolResult, 1)
	go func() {
		var request mcp.CallToolRequest
		request.Params.Name, request.Params.Arguments = tool, json.RawMessage(arguments)
		answer, err := c.CallTool(ctx, request)
		switch {
		case err == nil:
			done <- s.result(answer)
		case ctx.Err() != nil:
			done <- late
		case errors.As(err, new(*transport.Error)):
			done <- s.unavailable(c.drop(err))
		default:
			done <- model.ToolResult{Status: model.ToolFailed, Reason: s.bounded(err.Error(), maxReason)}
		}
	}()
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
		return late
	}
}

func (s *server) result(answer *mcp.CallToolResult) model.ToolResult {
	var parts []string
	for _, content := range answer.Content {
		text := "[content that is not text]"
		switch content := content.(type) {
		case mcp.TextContent:
			text = content.Text
		case mcp.ResourceLink:
			text = content.URI
		case mcp.EmbeddedResource:
			if resource, ok := content.Resource.(mcp.TextResourceContents); ok {
				text = resource.Text
			}
		}
		parts = append(parts, text)
	}
	if parts == nil {
		parts = append(parts, string(answer.RawStructuredContent))
	}
	result := model.ToolResult{Status: model.ToolOK, Text: s.bounded(strings.Join(parts, "\n"), maxOutput)}
	if answer.IsError {
		result.Status, result.Reason = model.ToolFailed, "the tool reported an error"
	}
	return result
}

func (s *server) unavailable(err error) model.ToolResult {
	// A URL can hold a key.
	if request := new(url.Error); errors.As(err, &request) {
		err = request.Err
	}
	return model.ToolResult{Status: model.ToolUnavailable, Reason: s.bounded(fmt.Sprintf("the server %s is unavailable: %v", s.name, err), maxReason)}
}

// bounded masks before it cuts, so that no part of a secret is left.
func (s *server) bounded(text string, limit int) string {
	if text = s.mask.Replace(text); len(text) > limit {
		text = fmt.Sprintf("%s\n[%d more bytes were cut]", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (s *server) close() {
	s.end()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.current != nil {
		s.current.close()
	}
}
