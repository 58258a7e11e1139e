package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

// MaxToolName is the longest name of a function that OpenAI takes.
const MaxToolName = 64

// Tool is a function that a request offers to the model.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Parameters is a JSON Schema, as text, since a Lua table cannot tell {} from [].
	Parameters string `json:"parameters,omitempty"`
}

// ToolCall is a call that a model wants made.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is as the model wrote it, which need not be JSON.
	Arguments string `json:"arguments"`
	// ExtraContent is JSON that the endpoint wants back with the call. Gemini signs its reasoning there.
	ExtraContent string `json:"extra_content,omitempty"`
}

// ToolName replaces what OpenAI refuses in a function's name: all but ASCII letters, digits, "_" and "-".
func ToolName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), MaxToolName)], "_")
}

func callBytes(calls []ToolCall) (size int) {
	for _, call := range calls {
		size += len(call.ID) + len(call.Name) + len(call.Arguments) + len(call.ExtraContent)
	}
	return size
}

// Size is how many bytes of text the request holds.
func (r Request) Size() (size int) {
	for _, message := range r.Messages {
		size += len(message.Content) + len(message.ToolCallID) + callBytes(message.ToolCalls)
	}
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return size
}

// Size is how many bytes of text the reply holds.
func (r Reply) Size() int { return len(r.Text) + len(r.Reasoning) + callBytes(r.ToolCalls) }

type wireMessage struct {
	Role       string     `json:"role"`
	Content    *string    `json:"content"`
	ToolCalls  []wireCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type wireCall struct {
	openai.ToolCall
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// wireMessages mends a model's own bad name or arguments, for which a server can refuse the whole conversation.
func wireMessages(messages []Message) []wireMessage {
	wire := make([]wireMessage, len(messages))
	for i, message := range messages {
		wire[i] = wireMessage{Role: message.Role, ToolCallID: message.ToolCallID}
		if message.Content != "" || len(message.ToolCalls) == 0 {
			wire[i].Content = &message.Content
		}
		for _, call := range message.ToolCalls {
			sent := wireCall{ToolCall: openai.ToolCall{
				ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: ToolName(call.Name), Arguments: "{}"},
			}}
			if IsObject(call.Arguments) {
				sent.Function.Arguments = call.Arguments
			}
			if IsObject(call.ExtraContent) {
				sent.ExtraContent = json.RawMessage(call.ExtraContent)
			}
			wire[i].ToolCalls = append(wire[i].ToolCalls, sent)
		}
	}
	return wire
}

func wireTools(tools []Tool) []openai.Tool {
	wire := make([]openai.Tool, len(tools))
	for i, tool := range tools {
		wire[i] = openai.Tool{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{
			Name: tool.Name, Description: tool.Description,
			Parameters: json.RawMessage(cmp.Or(tool.Parameters, `{"type":"object","properties":{}}`)),
		}}
	}
	return wire
}

// readToolCalls takes what go-openai would refuse, such as arguments sent as an object, and gives each call its own id.
func (c *call) readToolCalls(list gjson.Result) (calls []ToolCall) {
	taken := map[string]bool{"": true}
	text := func(value gjson.Result) string {
		return c.client.secrets.hide(strings.ToValidUTF8(value.String(), "\uFFFD"))
	}
	for _, item := range list.Array() {
		if !item.IsObject() {
			continue
		}
		call := ToolCall{
			ID: text(item.Get("id")), Name: text(item.Get("function.name")),
			Arguments: text(item.Get("function.arguments")), ExtraContent: text(item.Get("extra_content")),
		}
		for n := len(calls); taken[call.ID]; n++ {
			call.ID = fmt.Sprintf("call_%d_%d", c.request.Key.Call, n+1)
		}
		taken[call.ID] = true
		calls = append(calls, call)
	}
	return calls
}
