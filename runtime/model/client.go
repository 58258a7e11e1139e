package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"harness/instruments/spell"
)

const (
	// MaxReplyBytes is the largest response that is read, after decompression.
	MaxReplyBytes = 8 << 20
	// maxReplyValues leaves room for the log probabilities of a long reply.
	maxReplyValues = 1_000_000

	// modestLimit is the most that a budget alone asks for. Servers refuse a limit that the model cannot reach.
	modestLimit = 4096
	// idleConnections is far above net/http's two a host, so that concurrent calls do not redial.
	idleConnections = 256
	maxRedirects    = 5
)

// Client is a Chatter for OpenAI-compatible endpoints.
type Client struct {
	targets map[string]*target
	http    *http.Client
	secrets *secrets
}

// NewClient checks the settings of each role. It sends nothing.
func NewClient(roles map[string]Endpoint) (*Client, error) {
	if len(roles) == 0 {
		return nil, errors.New("no model is configured: set SECURE_HARNESS_MODEL_URL and SECURE_HARNESS_MODEL")
	}
	targets := make(map[string]*target, len(roles))
	byAddress := map[string]*limits{}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		t, err := newTarget(roles[role])
		if err != nil {
			return nil, fmt.Errorf("model %q: %w", role, err)
		}
		address := display(t.url)
		byAddress[address] = cmp.Or(byAddress[address], &limits{})
		t.limits = byAddress[address]
		t.limits.tighten(roles[role])
		targets[role] = t
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConnections, idleConnections
	return &Client{
		targets: targets,
		http:    &http.Client{Transport: transport, CheckRedirect: StayOnOrigin},
		secrets: newSecrets(targets),
	}, nil
}

// StayOnOrigin follows only a redirect that repeats the request to the same scheme, host and port.
func StayOnOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host ||
		next.Method != first.Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// Roles lists the configured roles, sorted.
func (c *Client) Roles() []string { return slices.Sorted(maps.Keys(c.targets)) }

// Chat asks the endpoint of the request's role. A failure of the endpoint is an *EndpointError, and
// the end of ctx is ctx.Err().
func (c *Client) Chat(ctx context.Context, request Request) (Reply, error) {
	return c.ChatThrough(ctx, request, &Gate{Waiting: ctx})
}

// ChatThrough is Chat, with a gate before each attempt.
func (c *Client) ChatThrough(ctx context.Context, request Request, gate *Gate) (Reply, error) {
	role := request.role()
	t, ok := c.targets[role]
	if !ok {
		return Reply{}, spell.Unknown("model role", role, c.Roles())
	}
	if len(request.Messages) == 0 {
		return Reply{}, errors.New("the request has no messages: give at least one")
	}
	if err := checkOptions(request.Temperature, request.MaxTokens); err != nil {
		return Reply{}, err
	}

	asked := cmp.Or(request.MaxTokens, t.limit)
	call := &call{client: c, target: t, request: request, limit: asked, limitField: t.limitField, gate: gate}
	if request.TokensLeft > 0 && request.TokensLeft <= cmp.Or(asked, modestLimit) {
		call.limit = request.TokensLeft
	}
	reply, err := call.retry(ctx)
	if call.limit > 0 && t.limitField == maxTokens && says(err, wantsOtherField) {
		// A deployment's name need not show that it is a reasoning model.
		call.limitField = maxCompletionTokens
		reply, err = call.retry(ctx)
	}
	if asked == 0 && call.limit > 0 && says(err, aboutLimit) {
		// The model has less room than the budget, so a request with no limit keeps to both.
		call.limit = 0
		return call.retry(ctx)
	}
	return reply, err
}

var (
	aboutLimit      = regexp.MustCompile(`(?i)max_\w*tokens|context length`)
	wantsOtherField = regexp.MustCompile(`Use 'max_completion_tokens' instead`)
)

func (r Request) role() string { return cmp.Or(r.Role, DefaultRole) }
