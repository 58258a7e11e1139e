package engine

import (
	"time"

	"harness/instruments/verdict"
	"harness/runtime/model"
	"harness/runtime/script"
)

// A trace outlives the script's own memory, so it has limits of its own.
const (
	maxEvents     = 50_000
	maxTraceBytes = 256 << 20
	// itemBytes is what a message or a problem takes besides its text.
	itemBytes = 80
)

// Kind says what an event reports.
type Kind string

// The kinds of event.
const (
	Asked    Kind = "request"
	Answered Kind = "reply"
	Judged   Kind = "verdict"
	Tested   Kind = "test"
	Kept     Kind = "keep"
	Noted    Kind = "log"

	ToolAsked    Kind = "tool_call"
	ToolAnswered Kind = "tool_result"
)

// Event is one step of a run.
type Event struct {
	Kind Kind `json:"kind"`
	// Seconds counts from the start of the run.
	Seconds float64             `json:"seconds"`
	Branch  string              `json:"branch,omitempty"`
	Request *model.Request      `json:"request,omitempty"`
	Reply   *model.Reply        `json:"reply,omitempty"`
	Verdict *verdict.Verdict    `json:"verdict,omitempty"`
	Tests   *verdict.TestResult `json:"tests,omitempty"`
	Tool    *model.ToolUse      `json:"tool,omitempty"`
	Result  *model.ToolResult   `json:"result,omitempty"`
	// Text is a note, or the test file that a script supplied.
	Text string `json:"text,omitempty"`
}

func (e Event) size() int {
	size := len(e.Text)
	switch {
	case e.Request != nil:
		size += e.Request.Size() + itemBytes*len(e.Request.Messages)
	case e.Reply != nil:
		size += e.Reply.Size()
	case e.Result != nil:
		size += len(e.Result.Text) + model.Request{Tools: e.Result.Tools}.Size()
	case e.Tool != nil:
		size += len(e.Tool.Name) + len(e.Tool.Arguments)
	case e.Tests != nil:
		size += len(e.Tests.Output)
	case e.Verdict != nil:
		size += len(e.Verdict.Code)
		for _, problem := range e.Verdict.Errors {
			size += itemBytes + len(problem.Message)
		}
	}
	return size
}

func (h *host) record(event Event) error {
	if h.traceBytes += event.size(); h.traceBytes > maxTraceBytes || len(h.trace) == maxEvents {
		return script.Errorf("%s filled its trace (%d events or %d MiB): look for an endless loop", h.job.Strategy.Name, maxEvents, maxTraceBytes>>20)
	}
	event.Seconds = time.Since(h.started).Round(time.Millisecond).Seconds()
	h.trace = append(h.trace, event)
	if h.job.Observe != nil {
		h.job.Observe(event)
	}
	return nil
}
