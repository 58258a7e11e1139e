package model_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"harness/runtime/model"
	"harness/runtime/model/modeltest"
)

func completion(finish string, promptTokens int, fingerprint string) modeltest.Response {
	return modeltest.Response{Body: fmt.Sprintf(`{"system_fingerprint":%q,"usage":{"prompt_tokens":%d,"completion_tokens":1},`+
		`"choices":[{"finish_reason":%s,"message":{"content":"half"}}]}`, fingerprint, promptTokens, finish)}
}

// Each response is followed by a plain reply, "ok", which shows whether the call was made again.
func TestEachServersWaysAreKnown(t *testing.T) {
	type response = modeltest.Response
	const pieces = 3000
	header := func(value string) http.Header { return http.Header{"X-Should-Retry": {value}, "Retry-After": {"0"}} }
	for name, c := range map[string]struct {
		response
		want string
	}{
		"OpenAI overflow":     {response{Status: 400, Body: `{"error":{"code":"context_length_exceeded"}}`}, "refused"},
		"llama.cpp overflow":  {response{Status: 400, Body: `{"error":{"code":400,"type":"exceed_context_size_error"}}`}, "refused"},
		"llama.cpp is full":   {response{Status: 500, Text: "Context size has been exceeded.", Header: header("")}, "ok stop"},
		"old vLLM overflow":   {response{Status: 400, Body: `{"object":"error","message":"This model's maximum context length is 9"}`}, "refused"},
		"Ollama overflow":     {response{Status: 400, Text: "the prompt is longer than the context length currently available"}, "refused"},
		"Ollama cut a prompt": {completion(`"stop"`, pieces/2, "fp_ollama"), "refused"},
		"Ollama read it all":  {completion(`"stop"`, pieces, "fp_ollama"), "half stop"},
		"Ollama cut a loop":   {completion("null", 0, "fp_ollama"), "half length"},
		"another's count":     {completion("null", 10, "b1"), "half "},
		"vLLM cut a loop":     {completion(`"repetition"`, pieces, ""), "half length"},
		"vLLM was stopped":    {completion(`"abort"`, pieces, ""), "ok stop"},
		"OpenAI ran out":      {response{Status: 400, Text: "Could not finish the message because max_tokens or model output limit was reached."}, " length"},
		"too large a minute":  {response{Status: 429, Text: "Request too large for m on tokens per min (TPM)"}, "failed"},
		"a wait in words":     {response{Status: 429, Text: "Please try again in 7m12s."}, "failed"},
		"a lock timed out":    {response{Status: 409, Header: header("")}, "ok stop"},
		"told to retry":       {response{Status: 400, Header: header("true")}, "ok stop"},
		"told not to":         {response{Status: 500, Header: header("false")}, "failed"},
	} {
		server := modeltest.New(t, c.response, response{Text: "ok"})
		reply, err := client(t, model.Endpoint{URL: server.URL}).Chat(t.Context(), ask(strings.Repeat("x = f(y)\n", pieces/5)))
		got := reply.Text + " " + reply.FinishReason
		if failure, failed := errors.AsType[*model.EndpointError](err); failed {
			got = map[bool]string{true: "refused", false: "failed"}[failure.PromptRefused]
		}
		if got != c.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
		}
	}
}

func TestALimitSurvivesAServerThatWantsItsOtherName(t *testing.T) {
	server := modeltest.New(t,
		modeltest.Response{Status: 400, Text: "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."},
		modeltest.Response{Status: 400, Text: "Could not finish the message because max_tokens or model output limit was reached."})
	request := ask("hi")
	request.TokensLeft = 50
	reply, err := client(t, model.Endpoint{URL: server.URL, Model: "my-deployment"}).Chat(t.Context(), request)
	if err != nil || reply.Usage != (model.Usage{PromptTokens: 1, CompletionTokens: 50, Estimated: true}) {
		t.Fatalf("got %+v, %v", reply, err)
	}
	if sent := server.Requests()[1].Fields; sent["max_tokens"] != nil || sent["max_completion_tokens"] != 50.0 {
		t.Errorf("sent %v", sent)
	}
}

func TestALoadingModelIsWaitedForUpToTheTimeout(t *testing.T) {
	loading := modeltest.Response{Status: 503, Text: "Loading model", Header: http.Header{"Retry-After-Ms": {"5"}}}
	server := modeltest.New(t, loading, loading, loading, modeltest.Response{Text: "ok"})
	if reply, err := client(t, model.Endpoint{URL: server.URL, Retries: new(1)}).Chat(t.Context(), ask("hi")); reply.Text != "ok" {
		t.Errorf("got %v", err)
	}
	server = modeltest.Func(t, func(modeltest.Request) modeltest.Response { return loading })
	endpoint := model.Endpoint{URL: server.URL, Retries: new(1), Timeout: 100 * time.Millisecond}
	if _, err := client(t, endpoint).Chat(t.Context(), ask("hi")); !errors.As(err, new(*model.EndpointError)) {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatAsksForNoPauseIsNotFlooded(t *testing.T) {
	for _, text := range []string{"busy", "Loading model"} {
		response := modeltest.Response{Status: 503, Text: text, Header: http.Header{"Retry-After": {"0"}}}
		server := modeltest.Func(t, func(modeltest.Request) modeltest.Response { return response })
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, err := client(t, model.Endpoint{URL: server.URL, Retries: new(1 << 30)}).Chat(ctx, ask("hi"))
		cancel()
		if sent := len(server.Requests()); !errors.Is(err, context.DeadlineExceeded) || sent > 10 {
			t.Errorf("%s: %v after %d requests", text, err, sent)
		}
	}
}
