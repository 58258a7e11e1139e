// Package model sends chat requests to OpenAI-compatible endpoints, and records and replays them.
package model

import "context"

// DefaultRole is the role of a request that names none.
const DefaultRole = "default"

// Chatter answers chat requests. It is safe for concurrent use.
type Chatter interface {
	Chat(ctx context.Context, request Request) (Reply, error)
	// Roles lists, sorted, the roles that a request may name.
	Roles() []string
}

// Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	// ToolCalls are an assistant's, and ToolCallID names the one that a tool's message answers.
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

// Request is what a strategy asks. Unset options fall back to the role's settings, then to the endpoint's.
type Request struct {
	Key         Key       `json:"key"`
	Role        string    `json:"role"`
	Messages    []Message `json:"messages"`
	Temperature *float64  `json:"temperature,omitempty"`
	MaxTokens   int       `json:"max_tokens,omitempty"`
	Tools       []Tool    `json:"tools,omitempty"`
	// TokensLeft, when positive, lowers the reply's limit to what the run's budget still allows.
	TokensLeft int `json:"-"`
}

// Usage counts tokens.
type Usage struct {
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
	// Estimated is set when an endpoint gave no counts and they were derived from the text's length.
	Estimated bool `json:"estimated,omitempty"`
}

// Total is the sum of both counts.
func (u Usage) Total() int { return u.PromptTokens + u.CompletionTokens }

// Add accumulates another call's usage.
func (u *Usage) Add(other Usage) {
	u.PromptTokens += other.PromptTokens
	u.CompletionTokens += other.CompletionTokens
	u.Estimated = u.Estimated || other.Estimated
}

// Reply is a model's answer.
type Reply struct {
	Text         string `json:"text"`
	Reasoning    string `json:"reasoning,omitempty"`
	FinishReason string `json:"finish_reason"`
	Model        string `json:"model"`
	Usage        Usage  `json:"usage"`
	// ToolCalls is set only in a reply to a request with tools.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
}
