package script

import (
	"errors"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"harness/runtime/model"
	"harness/runtime/reply"
)

const (
	// maxPromptBytes refuses a prompt that no model's context could hold, before it is encoded and sent.
	maxPromptBytes = 16 << 20
	// itemBytes is what a message, a tool or a call counts besides its text.
	itemBytes = 64
)

var (
	chatOptions  = []string{"temperature", "max_tokens", "model", "tools"}
	messageRoles = []string{"system", "developer", "user", "assistant", "tool"}
)

func (r *run) modelChat(c call) int {
	request := model.Request{Role: model.DefaultRole, Messages: messages(c)}
	if c.Get(2) != lua.LNil {
		opts := c.record("opts", c.Get(2), "option", chatOptions...)
		if value := opts.RawGetString("temperature"); value != lua.LNil {
			temperature := c.number("temperature", value)
			if temperature < 0 || math.IsInf(temperature, 0) {
				c.fail("temperature must be 0 or more, and finite")
			}
			request.Temperature = &temperature
		}
		if value := opts.RawGetString("max_tokens"); value != lua.LNil {
			request.MaxTokens = c.integer("max_tokens", value, 1, math.MaxInt32)
		}
		if value := opts.RawGetString("model"); value != lua.LNil {
			request.Role = c.oneOf("model role", c.text("model", value), r.host.Roles())
		}
		if value := opts.RawGetString("tools"); value != lua.LNil {
			request.Tools = offeredTools(c, value)
		}
	}
	r.mayCall()
	answer, err := r.host.Chat(r.ctx, r.turn(), request)
	r.check(err)
	r.freeSteps += extractSteps(answer.Text)
	return c.give(r.value(c, answer))
}

// mayCall ends a run or a branch that should not call a model or a tool. A misspelt setting must cost no call.
func (r *run) mayCall() {
	if err := r.checkSettings(); err != nil {
		r.machine.Abort(err)
	}
	if r.current.abandoned() {
		r.machine.Abort(errAbandoned)
	}
}

func messages(c call) []model.Message {
	var all []model.Message
	switch value := c.Get(1).(type) {
	case lua.LString:
		all = append(all, model.Message{Role: "user", Content: c.unicode("the prompt", value)})
	case *lua.LTable:
		for _, item := range c.list("messages", value) {
			all = append(all, message(c, item))
		}
	default:
		c.fail("messages must be a string or a list, not %s", describe(value))
	}
	if (model.Request{Messages: all}).Size() == 0 {
		c.fail("the prompt is empty")
	}
	checkAnswers(c, all)
	return all
}

func message(c call, item lua.LValue) model.Message {
	fields := c.record("a message", item, "message field", "role", "content", "tool_calls", "tool_call_id")
	m := model.Message{
		Role:       c.oneOf("role", c.text("a message's role", fields.RawGetString("role")), messageRoles),
		ToolCallID: c.optional("a message's tool_call_id", fields.RawGetString("tool_call_id")),
	}
	if calls := fields.RawGetString("tool_calls"); calls != lua.LNil {
		m.ToolCalls = toolCalls(c, calls)
	}
	if content := fields.RawGetString("content"); content != lua.LNil || m.ToolCalls == nil {
		m.Content = c.unicode("a message's content", content)
	}
	return m
}

// extractSteps is what extract costs if all of a text is code.
func extractSteps(text string) int {
	const byteSteps, lineSteps = 8, 64
	return byteSteps*len(text) + lineSteps*strings.Count(text, "\n")
}

func (r *run) extract(c call) int {
	text, finish := c.Get(1), ""
	if table, ok := text.(*lua.LTable); ok {
		text, finish = table.RawGetString("text"), lua.LVAsString(table.RawGetString("finish_reason"))
	}
	source := c.text("the reply's text", text)
	c.charge(len(source))
	steps := extractSteps(source)
	free := min(steps, r.freeSteps)
	r.freeSteps -= free
	c.spend(steps - free)
	code, err := reply.Extract(source, finish, r.input.Task.Language)
	var failure *reply.Failure
	if errors.As(err, &failure) {
		r.check(r.host.Log(r.turn(), failure.Kind+": "+failure.Detail))
		return c.give(lua.LNil, lua.LString(failure.Kind))
	}
	r.check(err)
	return c.give(lua.LString(code))
}
