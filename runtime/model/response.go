package model

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"regexp"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const (
	// bytesPerToken is the usual rough figure for English and code.
	bytesPerToken = 4
	// cutShort is the finish reason of a reply that the server ended before the model did.
	cutShort = string(openai.FinishReasonLength)
)

// accept checks that a successful response holds a completion. It returns only the fields that are
// used, so that an odd type in another ("created": 1.5) cannot fail go-openai's decoding.
func (c *call) accept(response *http.Response, body []byte) ([]byte, error) {
	var seen struct {
		Error       any
		Fingerprint any `json:"system_fingerprint"`
		Choices     []struct {
			Error        any
			FinishReason string `json:"finish_reason"`
			Message      *struct{ Reasoning any }
		}
	}
	var used struct {
		Model   json.RawMessage `json:"model"`
		Choices json.RawMessage `json:"choices"`
		Usage   json.RawMessage `json:"usage"`
	}
	if json.Unmarshal(body, &seen) != nil || json.Unmarshal(body, &used) != nil {
		return nil, notChat(readComplaint(body).text)
	}
	if len(seen.Choices) == 0 {
		if seen.Error != nil {
			return nil, refused(response, body)
		}
		return nil, notChat("it has no choices: " + readComplaint(body).text)
	}
	choice := seen.Choices[0]
	c.fromOllama = seen.Fingerprint == "fp_ollama"
	// vLLM answers 200 with half a reply when its engine is paused or stopped.
	if choice.Error != nil || choice.FinishReason == "error" || choice.FinishReason == "abort" {
		return nil, &EndpointError{
			Status: response.StatusCode, Hint: hintServer, passing: true,
			Message: "the model failed while writing: " + cmp.Or(complaintOf(choice.Error).text, "no reason given"),
		}
	}
	if choice.Message == nil && choice.FinishReason != string(openai.FinishReasonContentFilter) {
		return nil, notChat("its choice has no message")
	}
	if choice.Message != nil {
		c.reasoning, _ = choice.Message.Reasoning.(string)
	}
	used.Choices = json.RawMessage("[" + gjson.GetBytes(used.Choices, "0").Raw + "]")
	if calls := gjson.GetBytes(used.Choices, "0.message.tool_calls"); calls.Exists() && len(c.request.Tools) > 0 {
		c.toolCalls = c.readToolCalls(calls)
		var err error
		if used.Choices, err = sjson.DeleteBytes(used.Choices, "0.message.tool_calls"); err != nil {
			return nil, notChat(err.Error())
		}
	}
	return json.Marshal(used)
}

func (c *call) reply(response openai.ChatCompletionResponse) Reply {
	choice := response.Choices[0]
	var parts strings.Builder
	for _, part := range choice.Message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			parts.WriteString(part.Text)
		}
	}
	hide := c.client.secrets.hide
	reply := Reply{
		Text:         hide(cmp.Or(choice.Message.Content, parts.String(), choice.Message.Refusal)),
		Reasoning:    hide(cmp.Or(choice.Message.ReasoningContent, c.reasoning)),
		FinishReason: hide(string(choice.FinishReason)),
		Model:        hide(cmp.Or(response.Model, c.target.model)),
		ToolCalls:    c.toolCalls,
	}
	if reply.FinishReason == "repetition" { // vLLM stopped a loop.
		reply.FinishReason = cutShort
	}
	reply.Usage = count(response.Usage, c.request.Size(), reply.Size())
	return reply
}

// ranOut is OpenAI's 400 for a limit that was reached before any answer. Others send an empty reply.
var ranOut = regexp.MustCompile(`^Could not finish the message because max_tokens`)

// spent is that empty reply.
func (c *call) spent() Reply {
	usage := count(openai.Usage{CompletionTokens: c.limit}, c.request.Size(), 0)
	return Reply{FinishReason: cutShort, Model: c.target.model, Usage: usage}
}

// count takes the endpoint's token counts, and estimates each one that is missing.
// A count that no model could reach is taken as missing, since sums of such would overflow.
func count(reported openai.Usage, promptBytes, replyBytes int) Usage {
	credible := func(tokens int) int {
		if tokens < 0 || tokens > math.MaxInt32 {
			return 0
		}
		return tokens
	}
	usage := Usage{PromptTokens: credible(reported.PromptTokens), CompletionTokens: credible(reported.CompletionTokens)}
	estimate := func(bytes int) int {
		usage.Estimated = true
		return (bytes + bytesPerToken - 1) / bytesPerToken
	}
	if usage.PromptTokens > 0 {
		// Some endpoints count reasoning tokens only in the total.
		usage.CompletionTokens = max(usage.CompletionTokens, credible(reported.TotalTokens)-usage.PromptTokens)
	} else {
		usage.PromptTokens = estimate(promptBytes)
	}
	if usage.CompletionTokens == 0 && replyBytes > 0 {
		usage.CompletionTokens = estimate(replyBytes)
	}
	return usage
}
