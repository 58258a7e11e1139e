package model

import (
	"fmt"
	"strconv"
	"strings"

	"harness/runtime/termtext"

	"github.com/aymanbagabas/go-udiff"
)

const (
	shownKeys  = 5
	shownLines = 20
	shownWidth = 160
)

// MissError reports a request that a recording does not hold.
type MissError struct {
	// Name is the recording's name.
	Name string
	Key  Key
	// Tool is set if the key is that of a tool use.
	Tool bool
	// Detail is a short diff against the recorded request, or a list of the keys that were recorded.
	Detail string
}

func (e *MissError) Error() string {
	what := "reply for"
	if e.Tool {
		what = "result for tool"
	}
	return fmt.Sprintf("%s has no %s %s: use the recorded script, spec and seed, or record again\n%s", e.Name, what, e.Key, e.Detail)
}

// missingKey is the miss of a call whose key was not recorded.
func (x *index) missingKey(key Key) *MissError {
	miss := &MissError{Name: x.name, Key: key, Detail: "it holds no calls"}
	if len(x.calls) > 0 {
		miss.Detail = "it holds:\n  " + strings.Join(x.firstKeys, "\n  ")
	}
	if more := len(x.calls) - len(x.firstKeys); more > 0 {
		miss.Detail += fmt.Sprintf("\n  and %d more", more)
	}
	return miss
}

// otherRequest is the miss of a call that was recorded with another request.
func (x *index) otherRequest(at *place, recorded, requested Request) *MissError {
	// What lies far past the request's end would not be shown.
	most := requested.Size() + shownLines*shownWidth
	recorded = recorded.edited(func(text string) string { return text[:min(len(text), most)] })
	return &MissError{Name: x.name, Key: requested.Key, Detail: difference(at, render(recorded), render(requested))}
}

func difference(at *place, recorded, requested string) string {
	return shorten(udiff.Unified(fmt.Sprintf("recorded (line %d)", at.line), "requested", recorded, requested))
}

// options words everything besides the messages that a replay compares.
func options(r Request) string {
	temperature, limit := "unset", "unset"
	if r.Temperature != nil {
		temperature = fmt.Sprint(*r.Temperature)
	}
	if r.MaxTokens != 0 {
		limit = strconv.Itoa(r.MaxTokens)
	}
	return fmt.Sprintf("model: %s\ntemperature: %s\nmax_tokens: %s\n", r.role(), temperature, limit)
}

// offered words a request's tools.
func offered(r Request) string {
	var text strings.Builder
	for _, tool := range r.Tools {
		fmt.Fprintf(&text, "tool %s:\n%s\n%s\n", tool.Name, tool.Description, tool.Parameters)
	}
	return text.String()
}

// called words a message's part in tool calls.
func called(m Message) string {
	var text strings.Builder
	if m.ToolCallID != "" {
		fmt.Fprintf(&text, "\nanswers %s", m.ToolCallID)
	}
	for _, call := range m.ToolCalls {
		fmt.Fprintf(&text, "\ncall %s: %s %s", call.ID, call.Name, call.Arguments)
	}
	return text.String()
}

// render words a request for a diff.
func render(r Request) string {
	var text strings.Builder
	text.WriteString(options(r))
	if len(r.Tools) > 0 {
		text.WriteString(fold(offered(r)))
	}
	for i, message := range r.Messages {
		fmt.Fprintf(&text, "message %d (%s):\n%s", i+1, message.Role, fold(message.Content+called(message)))
	}
	return text.String()
}

// fold breaks long lines, so that a change late in one stays in view.
func fold(lines string) string {
	var text strings.Builder
	for line := range strings.SplitSeq(lines, "\n") {
		if line == "" {
			text.WriteString("\n")
		}
		for line != "" {
			part := fmt.Sprintf("%.*s", shownWidth, line)
			text.WriteString("  " + part + "\n")
			line = line[len(part):]
		}
	}
	return text.String()
}

// shorten keeps the start of a diff, and spells out characters that do not show, such as a carriage return.
func shorten(diff string) string {
	lines := strings.SplitN(strings.TrimSuffix(diff, "\n"), "\n", shownLines+1)
	if len(lines) > shownLines {
		lines[shownLines] = "…"
	}
	return termtext.Visible(strings.Join(lines, "\n"))
}
