package script

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"harness/runtime/model"
)

type toolView struct {
	OK     bool             `json:"ok"`
	Status model.ToolStatus `json:"status"`
	Text   string           `json:"text"`
	Reason string           `json:"reason,omitempty"`
}

// tool takes any name and any text, since a model's mistake in either must be a value.
func (r *run) tool(c call) int {
	use := model.ToolUse{Name: c.unicode("the tool's name", c.Get(1))}
	switch arguments := c.Get(2).(type) {
	case *lua.LNilType:
	case *lua.LTable:
		text, err := r.encode(c, arguments)
		if err != nil {
			c.fail("%v", err)
		}
		if text != "[]" {
			use.Arguments = text
		}
	case lua.LString:
		use.Arguments = strings.ToValidUTF8(string(arguments), "\uFFFD")
	default:
		c.fail("args must be a table or JSON text, not %s", describe(arguments))
	}
	result := r.use(use)
	return c.give(r.value(c, toolView{result.Status == model.ToolOK, result.Status, result.Text, result.Reason}))
}

func (r *run) tools(c call) int {
	result := r.use(model.ToolUse{List: true})
	list := c.CreateTable(len(result.Tools), 0)
	for _, tool := range result.Tools {
		list.Append(r.value(c, tool))
	}
	if result.Reason != "" {
		return c.give(list, lua.LString(result.Reason))
	}
	return c.give(list)
}

func (r *run) use(use model.ToolUse) model.ToolResult {
	r.mayCall()
	result, err := r.host.Tool(r.ctx, r.turn(), use)
	r.check(err)
	return result
}

// offeredTools reads the option "tools" of model_chat.
func offeredTools(c call, value lua.LValue) (tools []model.Tool) {
	seen := map[string]bool{}
	for _, item := range c.list("tools", value) {
		fields := c.record("a tool", item, "tool field", "name", "description", "parameters")
		tool := model.Tool{
			Name:        c.text("a tool's name", fields.RawGetString("name")),
			Description: c.optional("a tool's description", fields.RawGetString("description")),
			Parameters:  c.optional("a tool's parameters, as JSON text,", fields.RawGetString("parameters")),
		}
		switch {
		case tool.Name != model.ToolName(tool.Name):
			c.fail(`a tool cannot be named %.80q: use 1 to %d ASCII letters, digits, "_" and "-"`, tool.Name, model.MaxToolName)
		case seen[tool.Name]:
			c.fail("two tools are named %q", tool.Name)
		case tool.Parameters != "" && !model.IsObject(tool.Parameters):
			c.fail("the parameters of %s must be a JSON object", tool.Name)
		}
		seen[tool.Name], tools = true, append(tools, tool)
	}
	return tools
}

func toolCalls(c call, value lua.LValue) (calls []model.ToolCall) {
	for _, item := range c.list("tool_calls", value) {
		fields := c.record("a tool call", item, "tool call field", "id", "name", "arguments", "extra_content")
		calls = append(calls, model.ToolCall{
			ID:           c.unicode("a tool call's id", fields.RawGetString("id")),
			Name:         c.unicode("a tool call's name", fields.RawGetString("name")),
			Arguments:    c.unicode("a tool call's arguments", fields.RawGetString("arguments")),
			ExtraContent: c.optional("a tool call's extra_content", fields.RawGetString("extra_content")),
		})
	}
	return calls
}

// checkAnswers refuses what an endpoint would: each call needs one tool message, straight after it.
func checkAnswers(c call, messages []model.Message) {
	open := map[string]bool{}
	for i, message := range append(slices.Clip(messages), model.Message{}) {
		switch {
		case message.Role == "tool" && !open[message.ToolCallID]:
			c.fail("message %d needs the tool_call_id of an unanswered call in the assistant's message before it", i+1)
		case message.Role != "tool" && len(open) > 0:
			c.fail(`a tool call has no answer after message %d: add { role = "tool", tool_call_id = …, content = … } for each`, i)
		case message.Role != "tool" && message.ToolCallID != "", message.Role != "assistant" && message.ToolCalls != nil:
			c.fail("message %d: only an assistant's message has tool_calls, and only a tool's has tool_call_id", i+1)
		}
		delete(open, message.ToolCallID)
		for _, call := range message.ToolCalls {
			if call.ID == "" || open[call.ID] {
				c.fail("message %d: each tool call needs an id of its own", i+1)
			}
			open[call.ID] = true
		}
	}
}
