package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"harness/instruments/jsonsize"

	"github.com/sashabaranov/go-openai"
)

// call is one request on its way to an endpoint. It is also go-openai's HTTPDoer, which is where
// the fields that the library drops are put back, in both directions.
type call struct {
	client  *Client
	target  *target
	request Request
	limit   int
	gate    *Gate
	// limitField is the name under which limit is sent.
	limitField string
	// reasoning is the latest response's "reasoning" field, which go-openai does not parse.
	reasoning string
	toolCalls []ToolCall
	// fromOllama is set if the latest response carries Ollama's mark.
	fromOllama bool
}

// attempt sends the request once.
func (c *call) attempt(ctx context.Context) (Reply, *EndpointError) {
	ctx, cancel := context.WithTimeout(ctx, c.target.timeout)
	defer cancel()
	config := openai.DefaultConfig(c.target.key)
	config.BaseURL, config.HTTPClient = "", c
	response, err := openai.NewClientWithConfig(config).
		CreateChatCompletion(ctx, openai.ChatCompletionRequest{Model: c.target.model})
	var failure *EndpointError
	switch {
	case err == nil:
		return c.checkOllama(c.reply(response))
	case says(err, ranOut):
		return c.spent(), nil
	case ctx.Err() != nil:
		return Reply{}, &EndpointError{
			Message: fmt.Sprintf("no complete reply within %s", c.target.timeout),
			Hint:    "raise the model's timeout, or lower max_tokens", passing: true,
		}
	case errors.As(err, &failure):
		return Reply{}, failure
	case errors.Is(err, openai.ErrChatCompletionInvalidModel):
		return Reply{}, &EndpointError{Message: c.target.model + " is not a chat model", Hint: "choose another model"}
	default:
		return Reply{}, notChat(err.Error())
	}
}

// Do completes go-openai's request, sends it, and returns a response only if it holds a completion.
func (c *call) Do(draft *http.Request) (*http.Response, error) {
	body, err := c.complete(draft.Body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(draft.Context(), draft.Method, c.target.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, unreachable(err)
	}
	request.Header = draft.Header
	response, err := c.client.http.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	body, err = readBody(response)
	if response.StatusCode >= http.StatusMultipleChoices {
		// The status says enough even if the body was lost.
		return nil, refused(response, body)
	}
	if err != nil {
		return nil, err
	}
	if body, err = c.accept(response, body); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// complete adds what go-openai would omit or refuse: empty content, a temperature of 0, extra fields.
func (c *call) complete(draft io.Reader) ([]byte, error) {
	var fields map[string]any
	if err := json.NewDecoder(draft).Decode(&fields); err != nil {
		return nil, err
	}
	fields["messages"], fields["seed"] = wireMessages(c.request.Messages), c.request.Key.Number()
	if temperature := cmp.Or(c.request.Temperature, c.target.temperature); temperature != nil {
		fields["temperature"] = *temperature
	}
	if c.limit > 0 {
		fields[c.limitField] = c.limit
	}
	for name, value := range c.target.extra {
		if fields[name] = value; value == nil {
			delete(fields, name)
		}
	}
	if len(c.request.Tools) > 0 {
		fields["tools"] = wireTools(c.request.Tools)
	}
	return json.Marshal(fields)
}

// readBody reads and closes a body. The transport has undone gzip, so the limit bounds what it expands to.
func readBody(response *http.Response) ([]byte, error) {
	defer func() { _ = response.Body.Close() }()
	if response.ContentLength <= MaxReplyBytes {
		body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
		if err != nil {
			return nil, unreachable(err)
		}
		if size := jsonsize.Of(body); size.Values+size.Keys > maxReplyValues {
			return nil, &EndpointError{
				Status:  response.StatusCode,
				Message: fmt.Sprintf("the reply holds over %d JSON values", maxReplyValues), Hint: hintURL,
			}
		}
		if len(body) <= MaxReplyBytes {
			return body, nil
		}
	}
	return nil, &EndpointError{
		Status:  response.StatusCode,
		Message: fmt.Sprintf("the reply is larger than %d MiB", MaxReplyBytes>>20), Hint: "set max_tokens",
	}
}
