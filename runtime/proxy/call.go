package proxy

import (
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// call is one whole tool call. A legacy function_call is wrapped as {"function": …}.
type call struct {
	raw   string
	index int
	// input is the function's arguments or the custom tool's text, and lies at path in raw.
	input  gjson.Result
	path   string
	legacy bool
	// flows is set if the call has been streamed to the client as it came.
	flows bool
	part  part
}

const (
	argumentsPath = "function.arguments"
	customPath    = "custom.input"
)

// callFields is what a call, or a streamed fragment of one, holds.
type callFields struct {
	index, id, name, input, tool gjson.Result
	path                         string
}

func readCallFields(object gjson.Result) (callFields, error) {
	m, err := members(object, "function", "custom", "index", "id")
	if err != nil {
		return callFields{}, err
	}
	f := callFields{tool: m[0], index: m[2], id: m[3], path: argumentsPath}
	if present(m[1]) {
		if present(m[0]) {
			return f, errors.New("a tool call is both a function and a custom tool")
		}
		f.tool, f.path = m[1], customPath
	}
	_, input, _ := strings.Cut(f.path, ".")
	if m, err = members(f.tool, "name", input); err != nil {
		return f, err
	}
	f.name, f.input = m[0], m[1]
	return f, nil
}

// textOf also reads arguments that a server sent as an object, and not as a string that holds one.
func textOf(input gjson.Result) string {
	if input.Type == gjson.JSON {
		return input.Raw
	}
	return decode(input)
}

func (c *call) setInput(text string) {
	if c.input.Type != gjson.JSON {
		text = encode(text)
	}
	c.raw = put(c.raw, c.path, text)
}

func wrapLegacy(function gjson.Result) gjson.Result {
	return gjson.Parse(`{"function":` + function.Raw + `}`)
}

// wholeCalls reads the calls of an unstreamed message.
func wholeCalls(toolCalls, legacy gjson.Result) ([]*call, error) {
	objects, err := elements(toolCalls, "tool_calls")
	if err != nil {
		return nil, err
	}
	if present(legacy) {
		objects = append(objects, wrapLegacy(legacy))
	}
	calls := make([]*call, len(objects))
	for i, object := range objects {
		f, err := readCallFields(object)
		if err != nil {
			return nil, err
		}
		calls[i] = &call{raw: object.Raw, index: i, input: f.input, path: f.path, legacy: present(legacy) && i == len(objects)-1}
	}
	return calls, nil
}

// withCalls gives a message these calls in place of its own.
func withCalls(message string, calls []*call) string {
	var raws []string
	legacy := false
	for _, c := range calls {
		if c.legacy {
			message, legacy = put(message, "function_call", gjson.Get(c.raw, "function").Raw), true
		} else {
			raws = append(raws, c.raw)
		}
	}
	if !legacy && present(gjson.Get(message, "function_call")) {
		message = drop(message, "function_call")
	}
	if len(raws) > 0 {
		return put(message, "tool_calls", list(raws))
	}
	if gjson.Get(message, "tool_calls.0").Exists() {
		// OpenAI refuses an empty list when the message is sent back.
		return drop(message, "tool_calls")
	}
	return message
}
