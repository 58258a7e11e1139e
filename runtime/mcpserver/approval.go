package mcpserver

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"harness/runtime/termtext"
)

const (
	// patience is how long a question stays open.
	patience     = 10 * time.Minute
	maxQuestions = 256
	// maxShownBytes bounds one argument in the question of a tool that words none itself.
	maxShownBytes = 2000
	approvalKey   = "approve"
)

// question is a request for approval. A yes holds for this text, this digest and the call's exact arguments.
type question struct {
	// text is what the user reads.
	text string
	// digest stands for whatever else must not change, such as a file's contents.
	digest string
}

func plainQuestion(request mcp.CallToolRequest) question {
	text, arguments := fmt.Sprintf("Run %s?", request.Params.Name), request.GetArguments()
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		text += fmt.Sprintf("\n\n%s: %s", name, clip(mask(fmt.Sprint(arguments[name])), maxShownBytes))
	}
	return question{text: text}
}

// binding is a hash of all that an approval is for.
type binding [sha256.Size]byte

func (q question) bind(request mcp.CallToolRequest) binding {
	data, _ := json.Marshal([]any{request.Params.Name, request.Params.Arguments, q.text, q.digest})
	return sha256.Sum256(data)
}

// form has a box to tick, since a client that approves everything may accept an empty form unseen.
func (q question) form() mcp.ElicitationParams {
	return mcp.ElicitationParams{Message: termtext.Visible(mask(q.text)), RequestedSchema: map[string]any{
		"type": "object", "required": []string{approvalKey},
		"properties": map[string]any{approvalKey: map[string]any{"type": "boolean", "title": "Approve", "default": false}},
	}}
}

// approve gives nothing if the call may go ahead. Otherwise it gives a refusal, or the result that puts the question.
func (s *Server) approve(ctx context.Context, c *call, ask func() (question, error)) (*mcp.CallToolResult, error) {
	// A state is spent by any attempt to use it, whatever comes of that.
	asked, open := s.approvals.take(c.request.Params.RequestState)
	if !canAsk(ctx) {
		return nil, refusal{"cannot_ask", fmt.Sprintf("%[1]s needs the user's approval, and this client cannot ask for it (it has no "+
			"elicitation), so nothing was done: do the work yourself, or have the user set mcp.policy.%[1]s to allow", c.entry.Tool)}
	}
	q, err := ask()
	if err != nil {
		return nil, err
	}
	var answer *mcp.ElicitationResult
	if server.IsModernRequest(ctx) {
		if answer = server.ElicitationResponse(c.request.Params.InputResponses, approvalKey); !open || answer == nil {
			c.outcome = "asked"
			return server.NewInputRequestBuilder(s.approvals.open(q.bind(c.request))).Elicit(approvalKey, q.form()).ToolResult(), nil
		}
	} else {
		// An older client is asked while its call waits, so the answers that the call carries are never read.
		asked = q.bind(c.request)
		if answer, err = s.elicit(ctx, c, q); err != nil {
			return nil, err
		}
		if q, err = ask(); err != nil {
			return nil, err
		}
	}
	content, _ := answer.Content.(map[string]any)
	switch {
	case answer.Action != mcp.ElicitationResponseActionAccept || content[approvalKey] != true:
		return nil, refusal{"declined", "the user did not approve, so nothing was done: do not try again unless they ask"}
	case asked != q.bind(c.request):
		return nil, refusal{"changed", "this is no longer what the user approved, so nothing was done: call again to ask anew"}
	}
	c.entry.Reason = "approved"
	return nil, nil
}

func (s *Server) elicit(ctx context.Context, c *call, q question) (*mcp.ElicitationResult, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c.progress("waiting for approval")
	answer, err := s.protocol.RequestElicitation(ctx, mcp.ElicitationRequest{Params: q.form()})
	if err != nil {
		return nil, refusal{"unanswered", fmt.Sprintf("the user gave no answer (%v), so nothing was done: call again when they are there", err)}
	}
	return answer, nil
}

func canAsk(ctx context.Context) bool {
	var can *mcp.ElicitationCapability
	if server.IsModernRequest(ctx) {
		can = server.RequestProtocolInfoFromContext(ctx).ClientCapabilities.Elicitation
	} else if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		can = session.GetClientCapabilities().Elicitation
	}
	// A capability that names no mode means forms.
	return can != nil && (can.Form != nil || can.URL == nil)
}

// approvals holds the open questions of multi round-trip requests, oldest first. A client sees only a random state.
type approvals struct {
	mu      sync.Mutex
	pending []openQuestion
}

type openQuestion struct {
	state   string
	binding binding
	expires time.Time
}

func (a *approvals) open(b binding) (state string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	q := openQuestion{rand.Text(), b, time.Now().Add(patience)}
	a.pending = append(a.pending[max(0, len(a.pending)+1-maxQuestions):], q)
	return q.state
}

func (a *approvals) take(state string) (binding, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.pending, func(q openQuestion) bool { return q.state == state })
	if i < 0 {
		return binding{}, false
	}
	q := a.pending[i]
	a.pending = slices.Delete(a.pending, i, i+1)
	return q.binding, time.Now().Before(q.expires)
}
