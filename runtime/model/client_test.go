package model_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"harness/runtime/model"
	"harness/runtime/model/modeltest"
)

type (
	fields    = map[string]any
	responses = []modeltest.Response
)

func ask(text string) model.Request {
	return model.Request{Key: model.Key{Task: "t", Call: 1}, Messages: []model.Message{{Role: "user", Content: text}}}
}

func client(t *testing.T, e model.Endpoint) *model.Client {
	t.Helper()
	c, err := model.NewClient(map[string]model.Endpoint{model.DefaultRole: e})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestBaseURLsReachTheChatPath(t *testing.T) {
	for base, want := range map[string]string{
		"": "/v1/chat/completions", "/": "/v1/chat/completions", "/v1": "/v1/chat/completions", "/v1/": "/v1/chat/completions",
		"/v1beta/openai/": "/v1beta/openai/chat/completions", "/api/v1": "/api/v1/chat/completions",
		"/openai": "/openai/v1/chat/completions", "/a%2Fb/v1": "/a%2Fb/v1/chat/completions",
		"/d/chat/completions?api-version=1": "/d/chat/completions?api-version=1",
	} {
		server := modeltest.Texts(t, "ok")
		if _, err := client(t, model.Endpoint{URL: server.URL + base}).Chat(t.Context(), ask("hi")); err != nil {
			t.Fatal(err)
		}
		if got := server.Requests()[0].URI; got != want {
			t.Errorf("%q: got %s, want %s", base, got, want)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	const url = "http://model.test"
	for want, e := range map[string]model.Endpoint{
		"not an http": {URL: "model.test:8080"}, "https://HOST": {URL: "http://u:hunter2%zz@model.test"},
		"percent-encode": {URL: "http://u:12/hunter2@model.test"}, "line break": {URL: url, Key: "hunter2\nb"},
		"byte order mark": {URL: url, Key: "\uFEFFhunter2"},
		`"messages"`:      {URL: url, Extra: fields{"messages": nil}}, `"model"`: {URL: url, Extra: fields{"model": "m"}},
		`"Stream"`: {URL: url, Extra: fields{"Stream": true}}, `"n"`: {URL: url, Extra: fields{"n": 2}},
		"cannot be sent": {URL: url, Extra: fields{"x": math.NaN()}}, "keep one": {URL: url, MaxTokens: 1, Extra: fields{"max_tokens": 2}},
		"negative": {URL: url, Retries: new(-1)}, "temperature": {URL: url, Temperature: new(math.Inf(1))},
	} {
		_, err := model.NewClient(map[string]model.Endpoint{"judge": e})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, "judge") || strings.Contains(text, "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOptionsReachTheBody(t *testing.T) {
	for _, c := range []struct {
		name     string
		endpoint model.Endpoint
		request  model.Request
		want     string
	}{
		{name: "nothing unasked", want: `{}`},
		{"zero temperature", model.Endpoint{Temperature: new(0.7)}, model.Request{Temperature: new(0.0)}, `{"temperature":0}`},
		{"role's options", model.Endpoint{Temperature: new(0.0), MaxTokens: 9}, model.Request{}, `{"max_tokens":9,"temperature":0}`},
		{"extra", model.Endpoint{Extra: fields{"store": false, "o": fields{"k": 1}}}, model.Request{}, `{"o":{"k":1},"store":false}`},
		{"removed", model.Endpoint{Extra: fields{"temperature": nil}}, model.Request{Temperature: new(0.5)}, `{}`},
		{"script over extra", model.Endpoint{Extra: fields{"temperature": 1}}, model.Request{Temperature: new(0.5)}, `{"temperature":0.5}`},
		{"reasoning name", model.Endpoint{Model: "o3-mini"}, model.Request{MaxTokens: 9}, `{"max_completion_tokens":9}`},
		{"budget over extra", model.Endpoint{Extra: fields{"max_completion_tokens": 9}}, model.Request{TokensLeft: 5}, `{"max_completion_tokens":5}`},
		{"budget never raises", model.Endpoint{MaxTokens: 9}, model.Request{TokensLeft: 50}, `{"max_tokens":9}`},
		{"small budget", model.Endpoint{}, model.Request{TokensLeft: 50}, `{"max_tokens":50}`},
		{"large budget", model.Endpoint{}, model.Request{TokensLeft: 1e6}, `{}`},
	} {
		server := modeltest.Texts(t, "ok")
		c.endpoint.URL, c.request.Messages = server.URL, ask("").Messages
		if _, err := client(t, c.endpoint).Chat(t.Context(), c.request); err != nil {
			t.Fatal(c.name, err)
		}
		seen := server.Requests()[0].Fields
		if seen["seed"] != float64(c.request.Key.Number()) || fmt.Sprint(seen["messages"]) != "[map[content: role:user]]" ||
			seen["stream"] == true || seen["model"] != c.endpoint.Model {
			t.Errorf("%s: sent %v", c.name, seen)
		}
		for _, name := range []string{"seed", "messages", "model", "stream"} {
			delete(seen, name)
		}
		if got, _ := json.Marshal(seen); string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestABudgetDoesNotMakeARequestInvalid(t *testing.T) {
	server := modeltest.New(t, modeltest.Response{Status: 400, Text: "'max_tokens' is too large"}, modeltest.Response{Text: "ok"})
	request := ask("hi")
	request.TokensLeft = 4000
	reply, err := client(t, model.Endpoint{URL: server.URL}).Chat(t.Context(), request)
	if err != nil || reply.Text != "ok" || server.Requests()[1].Fields["max_tokens"] != nil {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestSeedsDependOnEveryFieldAndFitEveryServer(t *testing.T) {
	seen := map[int64]bool{}
	for _, key := range []model.Key{{}, {Seed: -1}, {Task: "1"}, {Sample: 1}, {Branch: "1"}, {Call: 1}, {Task: "1", Branch: "1"}, {Task: "11"}} {
		n := key.Number()
		if seen[n] || n < 1 || n > math.MaxInt32 {
			t.Errorf("%v has seed %d", key, n)
		}
		seen[n] = true
	}
}

func TestResponseShapesAreRead(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":3,"completion_tokens":4}`
	counted := model.Usage{PromptTokens: 3, CompletionTokens: 4}
	for _, c := range []struct {
		message, rest string
		want          model.Reply
	}{
		{`"content":"a","reasoning":"r"`, usage, model.Reply{Text: "a", Reasoning: "r", Usage: counted}},
		{`"content":null,"reasoning_content":"r"`, usage, model.Reply{Reasoning: "r", Usage: counted}},
		{`"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"a"},{"type":"text","text":"b"}]`, usage, model.Reply{Text: "ab", Usage: counted}},
		{`"content":null,"refusal":"no"`, usage + `,"created":1.5,"id":7,"error":null`, model.Reply{Text: "no", Usage: counted}},
		{`"content":"12345"`, `"usage":null`, model.Reply{Text: "12345", Usage: model.Usage{PromptTokens: 1, CompletionTokens: 2, Estimated: true}}},
		{`"content":"a"`, `"usage":{"prompt_tokens":4611686018427387904,"completion_tokens":4611686018427387904}`,
			model.Reply{Text: "a", Usage: model.Usage{PromptTokens: 1, CompletionTokens: 1, Estimated: true}}},
		{`"content":"\"` + strings.Repeat(",", 1<<20) + `"`, usage, model.Reply{Text: `"` + strings.Repeat(",", 1<<20), Usage: counted}},
		{`"content":"a"`, `"usage":{"prompt_tokens":3,"completion_tokens":1,"total_tokens":7}`, model.Reply{Text: "a", Usage: counted}},
	} {
		server := modeltest.New(t, modeltest.Response{Body: `{"choices":[{"finish_reason":"length","message":{` + c.message + `}}],` + c.rest + `}`})
		got, err := client(t, model.Endpoint{URL: server.URL, Model: "m"}).Chat(t.Context(), ask("hi"))
		c.want.FinishReason, c.want.Model = "length", "m"
		if err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v", c.message, got, err)
		}
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	var bomb bytes.Buffer
	zip := gzip.NewWriter(&bomb)
	if _, err := zip.Write(make([]byte, model.MaxReplyBytes+1)); errors.Join(err, zip.Close()) != nil {
		t.Fatal("cannot compress")
	}
	for _, c := range []struct {
		response modeltest.Response
		attempts int
		want     string
	}{
		{modeltest.Response{Status: 400, Text: "too\x1b[2J\nlong"}, 1, "(too [2J long)"},
		{modeltest.Response{Status: 401}, 1, "check the model's key"},
		{modeltest.Response{Status: 403}, 1, "may use this model"},
		{modeltest.Response{Status: 404, Body: `{"error":"no such model"}`}, 1, "(no such model)"},
		{modeltest.Response{Status: 422, Body: `{"detail":"bad field"}`}, 1, "(bad field)"},
		{modeltest.Response{Status: 501}, 1, "OpenAI-compatible"},
		{modeltest.Response{Status: 429, Body: `{"error":{"code":"insufficient_quota"}}`}, 1, "out of quota"},
		{modeltest.Response{Status: 429, Header: http.Header{"Retry-After": {"3600"}}}, 1, "wait of 1h0m0s"},
		{modeltest.Response{Status: 429}, 3, "after 3 attempts"},
		{modeltest.Response{Status: 408}, 3, "HTTP 408"},
		{modeltest.Response{Status: 502, Body: "<html>"}, 3, "web page"},
		{modeltest.Response{Body: "<html>"}, 1, "web page"},
		{modeltest.Response{Body: `{"choices":[]}`}, 1, "no choices"},
		{modeltest.Response{Body: `{"choices":[{}]}`}, 1, "no message"},
		{modeltest.Response{Body: `{"error":{"message":"bad"}}`}, 1, "(bad)"},
		{modeltest.Response{Body: `{"error":{"message":"busy","code":503}}`}, 3, "(busy)"},
		{modeltest.Response{Text: "half", FinishReason: "error"}, 3, "while writing"},
		{modeltest.Response{Text: strings.Repeat("a", model.MaxReplyBytes)}, 1, "larger than 8 MiB"},
		{modeltest.Response{Body: `{"choices":[` + strings.Repeat("{},", 1<<19) + `{}]}`}, 1, "over 1000000 JSON values"},
		{modeltest.Response{Body: bomb.String(), Header: http.Header{"Content-Encoding": {"gzip"}}}, 1, "larger than 8 MiB"},
	} {
		if c.response.Header == nil {
			c.response.Header = http.Header{"Retry-After": {"0"}}
		}
		server := modeltest.Func(t, func(modeltest.Request) modeltest.Response { return c.response })
		_, err := client(t, model.Endpoint{URL: server.URL, Retries: new(2)}).Chat(t.Context(), ask("hi"))
		var failure *model.EndpointError
		if !errors.As(err, &failure) || !strings.Contains(err.Error(), c.want) ||
			len(server.Requests()) != c.attempts || failure.Status != max(c.response.Status, 200) {
			t.Errorf("got %v after %d attempts, want %q after %d", err, len(server.Requests()), c.want, c.attempts)
		}
	}
}

func TestABrokenConnectionIsRetried(t *testing.T) {
	var once sync.Once
	server := modeltest.Func(t, func(modeltest.Request) modeltest.Response {
		once.Do(func() { panic(http.ErrAbortHandler) })
		return modeltest.Response{Text: "ok"}
	})
	if reply, err := client(t, model.Endpoint{URL: server.URL}).Chat(t.Context(), ask("hi")); err != nil || reply.Text != "ok" {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestAnAttemptsTimeoutIsNotTheRuns(t *testing.T) {
	server := modeltest.New(t, modeltest.Response{Stall: modeltest.Forever})
	_, err := client(t, model.Endpoint{URL: server.URL, Timeout: time.Millisecond, Retries: new(0)}).Chat(t.Context(), ask("hi"))
	if !strings.Contains(fmt.Sprint(err), "within 1ms") || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCancellationEndsARequestAndABackoff(t *testing.T) {
	for _, response := range (responses{{Stall: modeltest.Forever}, {Status: 503, Header: http.Header{"Retry-After": {"119"}}}}) {
		ctx, cancel := context.WithCancel(t.Context())
		server := modeltest.Func(t, func(modeltest.Request) modeltest.Response {
			time.AfterFunc(50*time.Millisecond, cancel)
			return response
		})
		_, err := client(t, model.Endpoint{URL: server.URL}).Chat(ctx, ask("hi"))
		if cancel(); !errors.Is(err, context.Canceled) || len(server.Requests()) != 1 {
			t.Errorf("got %v after %d requests", err, len(server.Requests()))
		}
	}
}

func TestRedirectsStayOnTheOrigin(t *testing.T) {
	other := modeltest.Texts(t, "stolen")
	for location, follows := range map[string]bool{"/new/chat/completions": true, other.URL + "/v1/chat/completions": false} {
		server := modeltest.New(t, modeltest.Response{Status: 307, Header: http.Header{"Location": {location}}}, modeltest.Response{Text: "ok"})
		reply, err := client(t, model.Endpoint{URL: server.URL, Key: "k"}).Chat(t.Context(), ask("hi"))
		if (reply.Text == "ok") != follows || !follows && !strings.Contains(fmt.Sprint(err), "not followed") {
			t.Errorf("%s: got %v, %v", location, reply, err)
		}
	}
	if other.Connections() != 0 {
		t.Error("the other server was called")
	}
}

func TestAnUntrustedCertificateIsFinal(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	_, err := client(t, model.Endpoint{URL: server.URL + "?key=hunter2"}).Chat(t.Context(), ask("hi"))
	var failure *model.EndpointError
	if !errors.As(err, &failure) || failure.Attempts != 1 || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestEchoedSecretsAreHidden(t *testing.T) {
	for _, key := range []string{"sk-hunter2/+", "huntertwo", ""} {
		for _, status := range []int{200, 401} {
			server := modeltest.Func(t, func(r modeltest.Request) modeltest.Response {
				echo := "echo " + r.Header.Get("Authorization") + " " + r.URI + " pass-hunter2 query/hunter2"
				return modeltest.Response{Status: status, Text: echo, FinishReason: echo}
			})
			url := strings.Replace(server.URL, "//", "//me:pass-hunter2@", 1) + "?token=query%2Fhunter2"
			var recording bytes.Buffer
			reply, err := record(t, client(t, model.Endpoint{URL: url, Key: key}), &recording).Chat(t.Context(), ask("hi"))
			sent := server.Requests()[0].Header.Get("Authorization")
			all := fmt.Sprint(reply, err, &recording)
			if !strings.Contains(sent, key) || !strings.Contains(all, "echo") || strings.Contains(all, "hunter") || strings.Contains(all, sent) {
				t.Errorf("key %q, status %d: %s", key, status, all)
			}
		}
	}
}

func TestAPlaceholderKeyLeavesCodeAloneButNotErrors(t *testing.T) {
	server := modeltest.New(t, modeltest.Response{Text: "import ollama"}, modeltest.Response{Status: 401, Text: "bad key ollama"})
	c := client(t, model.Endpoint{URL: server.URL, Key: "ollama"})
	reply, _ := c.Chat(t.Context(), ask("hi"))
	_, err := c.Chat(t.Context(), ask("hi"))
	if reply.Text != "import ollama" || !strings.Contains(fmt.Sprint(err), "bad key [redacted]") {
		t.Errorf("got %q, %v", reply.Text, err)
	}
}

func TestConcurrentCallsReuseConnections(t *testing.T) {
	const width, rounds = 16, 5
	var arrived [rounds]sync.WaitGroup
	for i := range arrived {
		arrived[i].Add(width)
	}
	server := modeltest.Func(t, func(r modeltest.Request) modeltest.Response {
		round := &arrived[(r.Number-1)/width]
		round.Done()
		round.Wait()
		return modeltest.Response{Text: r.Prompt()}
	})
	c := client(t, server.Roles()[model.DefaultRole])
	for range rounds {
		var calls sync.WaitGroup
		for i := range width {
			calls.Go(func() {
				if reply, err := c.Chat(t.Context(), ask(fmt.Sprint(i))); reply.Text != fmt.Sprint(i) {
					t.Errorf("got %v, %v", reply, err)
				}
			})
		}
		calls.Wait()
	}
	if got := server.Connections(); got > 2*width {
		t.Errorf("%d connections for %d calls at a time", got, width)
	}
}
