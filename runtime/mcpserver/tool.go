package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"harness/runtime/audit"
	"harness/runtime/toolgate"
)

// door names this server in the audit log.
const door = "mcp"

// tool declares a tool. In and Out are structs, whose tags give the schemas: `json` (a field is required unless it
// has omitempty or omitzero), `jsonschema` (its description), `enum:"a,b"` and `minimum:"0"`.
//
// add applies the policy, the audit log, the deadline, masking and the size cap. A tool returns all that it has:
// the lists and texts that do not fit are left for read_more.
type tool[In, Out any] struct {
	name, title, description string
	// writes is set if the tool changes files. It then asks by default, and does not run unless it can be logged.
	writes bool
	// usesModel is set if the tool may send code to the configured model.
	usesModel bool
	// online is set if it may consult any other service.
	online bool
	// question, if set, words the request for approval. It is called again once the user has answered.
	question func(context.Context, In) (question, error)
	// run does the work, under the deadline. Its error goes to the client, and must name the next step.
	run func(context.Context, *call, In) (Out, error)
}

// call is one use of a tool.
type call struct {
	*reporter
	// outcome, which a tool may set, is one word of our own for the audit log, such as a status.
	outcome string
	// masked names the fields that the tool has masked itself.
	masked []string

	request mcp.CallToolRequest
	entry   audit.Entry
}

// logPlain has the audit log hold a value as it is, and not as a hash. It must be known to hold no secret.
func (c *call) logPlain(name, value string) { c.entry.Arguments[name] = audit.Plain(value) }

// errCancelled is the answer to a call that the client gave up. The stdio transport does not send it.
var errCancelled = errors.New("the call was cancelled")

// refusal is an error whose reason, one word of our own, is fit for the audit log.
type refusal struct{ reason, message string }

func (r refusal) Error() string { return r.message }

func add[In, Out any](s *Server, t tool[In, Out]) {
	input, output := inputSchema[In](), outputSchema[Out]()
	s.policy[t.name] = cmp.Or(s.options.Policy[t.name], toolgate.Allow)
	if t.writes {
		s.policy[t.name] = cmp.Or(s.options.Policy[t.name], toolgate.Ask)
	}
	declared := mcp.Tool{
		Name: t.name, Title: t.title, Description: t.description, RawInputSchema: input.json(), RawOutputSchema: output.json(),
		Annotations: mcp.ToolAnnotation{
			Title: t.title, ReadOnlyHint: new(!t.writes), DestructiveHint: new(t.writes),
			IdempotentHint: new(!t.writes && !t.usesModel), OpenWorldHint: new(t.usesModel || t.online),
		},
	}
	s.protocol.AddTool(declared, func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return s.handle(ctx, request, func(c *call) (*mcp.CallToolResult, error) {
			var in In
			if err := input.decode(request.Params.Arguments, &in); err != nil {
				return nil, refusal{"invalid_arguments", fmt.Sprintf("wrong arguments: %v. See the input schema of %s, and call it again", err, t.name)}
			}
			if s.Decision(t.name) == toolgate.Ask {
				asking, err := s.approve(ctx, c, func() (question, error) { return t.ask(ctx, s, request, in) })
				if asking != nil || err != nil {
					return asking, err
				}
			}
			if t.writes {
				if err := s.record(c, "started"); err != nil {
					return nil, refusal{"no_audit_log", fmt.Sprintf("nothing was written, since the audit log cannot be: %v. Ask the user to mend that", err)}
				}
			}
			out, err := t.work(ctx, s, c, in)
			if err != nil {
				return nil, err
			}
			return s.present(out, output, c.masked)
		})
	})
}

func (t tool[In, Out]) ask(ctx context.Context, s *Server, request mcp.CallToolRequest, in In) (question, error) {
	if t.question == nil {
		return plainQuestion(request), nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.options.Deadline)
	defer cancel()
	return t.question(ctx, in)
}

// work starts the clock, so the time that the user takes to approve is not counted.
func (t tool[In, Out]) work(ctx context.Context, s *Server, c *call, in In) (Out, error) {
	late := refusal{"timeout", fmt.Sprintf("%s ran out of time after %s, so nothing is known: call it again, since tools that have "+
		"started are quicker, or give it less to do", t.name, s.options.Deadline)}
	ctx, cancel := context.WithTimeoutCause(ctx, s.options.Deadline, late)
	defer cancel()
	out, err := t.run(ctx, c, in)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = late
	}
	return out, err
}

// handle surrounds every call: whatever becomes of it is logged, and an error is masked like any result.
func (s *Server) handle(ctx context.Context, request mcp.CallToolRequest, body func(*call) (*mcp.CallToolResult, error)) (*mcp.CallToolResult, error) {
	started, name := time.Now(), request.Params.Name
	c := &call{reporter: s.newReporter(ctx, request), request: request}
	defer c.stop()
	c.entry = audit.Entry{Door: door, Tool: name, Decision: string(s.Decision(name)), Arguments: s.declaredArguments(request)}

	result, err := s.admit(c, body)
	outcome := cmp.Or(c.outcome, "ok")
	if refused := (refusal{}); errors.As(err, &refused) {
		outcome = refused.reason
	} else if err != nil {
		outcome = "error"
	}
	if err != nil && ctx.Err() != nil {
		outcome = "cancelled"
	}
	c.entry.Milliseconds = time.Since(started).Milliseconds()
	s.recordEnd(c, outcome)
	switch {
	case ctx.Err() != nil:
		return nil, errCancelled
	case err != nil:
		return mcp.NewToolResultError(clip(mask(err.Error()), maxErrorBytes)), nil
	}
	return result, nil
}

func (s *Server) admit(c *call, body func(*call) (*mcp.CallToolResult, error)) (_ *mcp.CallToolResult, err error) {
	name := c.entry.Tool
	if s.Decision(name) == toolgate.Deny {
		where := "mcp.policy"
		if s.policy.Of(name) != toolgate.Deny {
			where = "mcp.policy in the working directory's harness.yaml"
		}
		return nil, refusal{"denied", fmt.Sprintf("%s is denied by %s: do not call it again, and tell the user if you need it", name, where)}
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	default:
		return nil, refusal{"busy", fmt.Sprintf("%d calls are in flight: wait for one to end, and call again", maxCalls)}
	}
	defer func() {
		if fault := recover(); fault != nil {
			err = s.crashed(name, fault)
		}
	}()
	return body(c)
}

// crashed logs a panic, from the deferred function that recovered it.
func (s *Server) crashed(what string, fault any) error {
	s.options.Log.Error(what+" crashed", "fault", mask(fmt.Sprint(fault)), "stack", string(debug.Stack()))
	return refusal{"crashed", what + " crashed, so nothing is known: tell the user, who can find the cause in the server's log"}
}

// declaredArguments leaves out the names that a client made up, since the log holds names as they are.
func (s *Server) declaredArguments(request mcp.CallToolRequest) map[string]any {
	var declared struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(s.protocol.GetTool(request.Params.Name).Tool.RawInputSchema, &declared)
	arguments := map[string]any{}
	for name, value := range request.GetArguments() {
		if declared.Properties[name] != nil {
			arguments[name] = value
		}
	}
	return arguments
}

// recordUnknown logs a call of a tool that is not there, which mcp-go answers itself.
func (s *Server) recordUnknown(_ context.Context, _ any, _ mcp.MCPMethod, message any, err error) {
	if request, ok := message.(*mcp.CallToolRequest); ok && errors.Is(err, server.ErrToolNotFound) {
		s.recordEnd(&call{entry: audit.Entry{Door: door, Tool: audit.Name(request.Params.Name), Decision: string(toolgate.Deny)}}, "unknown_tool")
	}
}

// recordEnd is for a call that is over, which a fault in the log can no longer stop.
func (s *Server) recordEnd(c *call, outcome string) {
	if err := s.record(c, outcome); err != nil {
		s.options.Log.Error("the audit log cannot be written", "error", err)
	}
}

func (s *Server) record(c *call, outcome string) error {
	c.entry.Outcome = outcome
	return s.options.Audit.Record(c.entry)
}
