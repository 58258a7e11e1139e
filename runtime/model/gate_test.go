package model_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"harness/runtime/model"
	"harness/runtime/model/modeltest"
)

var greeting = model.Request{Messages: []model.Message{{Role: "user", Content: "hello"}}}

func TestOnlyAPromptThatCanNeverPassIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		status  int
		body    string
		refused bool
	}{
		"OpenAI, length": {400, `{"error":{"message":"too long","type":"invalid_request_error","code":"context_length_exceeded"}}`, true},
		"OpenAI, filter": {400, `{"error":{"message":"flagged","type":"invalid_request_error","param":null,"code":"invalid_prompt"}}`, true},
		"Azure, filter":  {400, `{"error":{"message":"filtered","type":null,"code":"content_filter"}}`, true},
		"llama.cpp":      {400, `{"error":{"code":400,"message":"no room","type":"exceed_context_size_error","n_ctx":8}}`, true},
		"vLLM":           {400, `{"object":"error","message":"This model's maximum context length is 8 tokens.","code":400}`, true},
		"vLLM, old":      {400, `{"object":"error","message":"max_tokens must be at least 1, got -186.","code":400}`, true},
		"a gateway":      {200, `{"error":{"code":400,"message":"the maximum context length is 8 tokens"}}`, true},
		"a bad setting":  {400, `{"error":{"message":"unknown field top_k","code":{"odd":[1]},"type":["odd"]}}`, false},
		"a busy server":  {500, `{"error":{"code":500,"message":"request exceeds the available context size"}}`, false},
		"a rate limit":   {429, `{"error":{"message":"Request too large for tokens per min","code":"rate_limit_exceeded"}}`, false},
	} {
		server := modeltest.New(t, modeltest.Response{Status: c.status, Body: c.body})
		client, err := model.NewClient(map[string]model.Endpoint{model.DefaultRole: {URL: server.URL, Retries: new(0)}})
		if err != nil {
			t.Fatal(err)
		}
		var failure *model.EndpointError
		if _, err := client.Chat(t.Context(), greeting); !errors.As(err, &failure) || failure.PromptRefused != c.refused {
			t.Errorf("%s: %#v, want refused = %v", name, err, c.refused)
		}
	}
}

func TestLatencyLeavesOutFailedAttemptsAndTheirWaits(t *testing.T) {
	server := modeltest.New(t, modeltest.Response{Status: 429, Header: http.Header{"Retry-After-Ms": {"200"}}}, modeltest.Response{})
	client, err := model.NewClient(server.Roles())
	if err != nil {
		t.Fatal(err)
	}
	gate, started := &model.Gate{Waiting: t.Context()}, time.Now()
	if _, err := client.ChatThrough(t.Context(), greeting, gate); err != nil || gate.Latency <= 0 || gate.Latency > time.Since(started)-200*time.Millisecond {
		t.Errorf("latency %s of %s (%v)", gate.Latency, time.Since(started), err)
	}
}

func TestAClosedGateEndsTheWaitForATurn(t *testing.T) {
	server := modeltest.Texts(t, "one")
	client, err := model.NewClient(map[string]model.Endpoint{model.DefaultRole: {URL: server.URL, RequestsPerMinute: 0.01}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.Chat(t.Context(), greeting); err != nil {
		t.Fatal(err)
	}
	closed := errors.New("closed")
	waiting, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, closed)
	defer cancel()
	if _, err := client.ChatThrough(t.Context(), greeting, &model.Gate{Waiting: waiting}); !errors.Is(err, closed) || len(server.Requests()) != 1 {
		t.Errorf("%v after %d requests", err, len(server.Requests()))
	}
}
