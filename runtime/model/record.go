package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

const (
	formatName    = "harness-recording"
	formatVersion = 1
)

// header is the first line of a recording.
type header struct {
	Format  string   `json:"format"`
	Version int      `json:"version"`
	Roles   []string `json:"roles"`
}

// exchange is each later line. It has a request with a reply or an error, or a tool use with its result.
type exchange struct {
	Request *Request       `json:"request,omitempty"`
	Reply   *Reply         `json:"reply,omitempty"`
	Error   *recordedError `json:"error,omitempty"`
	Tool    *ToolUse       `json:"tool,omitempty"`
	Result  *ToolResult    `json:"result,omitempty"`
}

// recordedError keeps what errors.Is and errors.As could tell of a failure.
type recordedError struct {
	Message  string         `json:"message"`
	Endpoint *EndpointError `json:"endpoint,omitempty"`
	Timeout  bool           `json:"timeout,omitempty"`
	Canceled bool           `json:"canceled,omitempty"`
}

func (e *recordedError) Error() string { return e.Message }

func (e *recordedError) Unwrap() error {
	switch {
	case e.Endpoint != nil:
		return e.Endpoint
	case e.Timeout:
		return context.DeadlineExceeded
	case e.Canceled:
		return context.Canceled
	}
	return nil
}

type recorder struct {
	Chatter
	mu sync.Mutex
	w  io.Writer
	// broken is the first write error. A line after a partial one would be unreadable.
	broken error
}

// Record returns a Chatter that writes each exchange with inner to w, as a line of JSON, when it
// completes. It writes the header at once. A call that cannot be written fails. It is also a ToolMemory.
func Record(inner Chatter, w io.Writer) (Chatter, error) {
	r := &recorder{Chatter: inner, w: w}
	if err := r.write(header{Format: formatName, Version: formatVersion, Roles: inner.Roles()}); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *recorder) Chat(ctx context.Context, request Request) (Reply, error) {
	if err := r.fault(); err != nil {
		return Reply{}, err
	}
	reply, err := r.Chatter.Chat(ctx, request)
	request.Role = request.role()
	if client, ok := r.Chatter.(*Client); ok {
		// Code to be hardened may hold the very key that is in use.
		request = request.edited(client.secrets.hide)
	}
	line := exchange{Request: &request}
	if err == nil {
		line.Reply = &reply
	} else {
		line.Error = &recordedError{
			Message: err.Error(), Timeout: errors.Is(err, context.DeadlineExceeded), Canceled: errors.Is(err, context.Canceled),
		}
		errors.As(err, &line.Error.Endpoint)
	}
	if writeErr := r.write(line); writeErr != nil {
		return Reply{}, errors.Join(err, writeErr)
	}
	return reply, err
}

// Recall finds nothing, and fails once the recording has, so that no call is made that it would lack.
func (r *recorder) Recall(context.Context, ToolUse) (*ToolResult, error) { return nil, r.fault() }

func (r *recorder) Remember(_ context.Context, use ToolUse, result ToolResult) error {
	if client, ok := r.Chatter.(*Client); ok {
		hide := client.secrets.hide
		use.Name, use.Arguments = hide(use.Name), hide(use.Arguments)
		result.Text, result.Reason, result.Tools = hide(result.Text), hide(result.Reason), editTools(result.Tools, hide)
	}
	return r.write(exchange{Tool: &use, Result: &result})
}

func (r *recorder) fault() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.broken
}

func (r *recorder) write(value any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("cannot record the call: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken == nil {
		if _, err := line.WriteTo(r.w); err != nil {
			r.broken = fmt.Errorf("cannot write the recording (%w): free some space, or record elsewhere", err)
		}
	}
	return r.broken
}

// edited is a copy of the request, with edit applied to each text.
func (r Request) edited(edit func(string) string) Request {
	r.Messages, r.Tools = slices.Clone(r.Messages), editTools(r.Tools, edit)
	for i, message := range r.Messages {
		calls := slices.Clone(message.ToolCalls)
		for j, call := range calls {
			calls[j] = ToolCall{edit(call.ID), edit(call.Name), edit(call.Arguments), edit(call.ExtraContent)}
		}
		r.Messages[i] = Message{message.Role, edit(message.Content), calls, edit(message.ToolCallID)}
	}
	return r
}

func editTools(tools []Tool, edit func(string) string) []Tool {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		tools[i] = Tool{tool.Name, edit(tool.Description), edit(tool.Parameters)}
	}
	return tools
}
