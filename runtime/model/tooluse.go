package model

import (
	"context"
	"fmt"
)

// ToolUse is a strategy's call of a tool, or its request for the list of them.
type ToolUse struct {
	// Key's Call counts tool uses, apart from model calls.
	Key       Key    `json:"key"`
	List      bool   `json:"list,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

// ToolStatus says how a use ended.
type ToolStatus string

// The statuses. A strategy never sees the last two, which end its run.
const (
	ToolOK          ToolStatus = "ok"
	ToolFailed      ToolStatus = "failed"
	ToolUnavailable ToolStatus = "unavailable"
	ToolInvalid     ToolStatus = "invalid"
	ToolRefused     ToolStatus = "refused"
	ToolOverBudget  ToolStatus = "budget"
	ToolInterrupted ToolStatus = "interrupted"
)

// ToolResult is the decision on a use, and what came of it.
type ToolResult struct {
	// Decision is allow, ask or deny.
	Decision string     `json:"decision"`
	Status   ToolStatus `json:"status"`
	// Text is the tool's output, and Reason explains any status but ToolOK.
	Text    string  `json:"text,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Tools   []Tool  `json:"tools,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// ToolMemory is a Chatter's way to keep tool uses with its replies. It is safe for concurrent use.
type ToolMemory interface {
	// Recall gives the result of a use that is not to be made again, or nil.
	Recall(ctx context.Context, use ToolUse) (*ToolResult, error)
	Remember(ctx context.Context, use ToolUse, result ToolResult) error
}

func (u ToolUse) words() string {
	if u.List {
		return "the list of tools"
	}
	return fmt.Sprintf("tool %q\n%s", u.Name, u.Arguments)
}
