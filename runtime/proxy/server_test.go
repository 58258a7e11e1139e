package proxy_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"harness/instruments/panel"
	"harness/instruments/verdict"
	"harness/runtime/proxy"
)

// echo answers with what it was sent.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, `{"choices":[],"uri":%s,"body":%s,"header":%s}`, quote(r.RequestURI), quote(string(body)), quote(r.Header))
}

func TestRequestsGoUpstreamAsTheyCame(t *testing.T) {
	r := start(t, echo, func(o *proxy.Options) { o.Upstream += "/api/v2/chat/completions?v=1" })
	body := `{ "model":"m", "top_k":1.0,"stop":"x","store":false,"messages":[{"role":"user","content":"\u00e9"}]}`
	for path, c := range map[string]struct{ method, body, uri string }{
		chatPath + "?a=b":            {"POST", body, "/api/v2/chat/completions?v=1&a=b"},
		"/v1/embeddings":             {"POST", body, "/api/v2/embeddings?v=1"},
		"/v1/models":                 {"GET", "", "/api/v2/models?v=1"},
		"/v1/models/org/name:7b":     {"GET", "", "/api/v2/models/org/name:7b?v=1"},
		"/v1/models/org%2Fname@scan": {"GET", "", "/api/v2/models/org%2Fname?v=1"},
	} {
		got := r.do(c.method, path, c.body)
		equal(t, path, got.get("uri").Str, c.uri)
		equal(t, path, got.get("body").Str, c.body)
	}
}

func TestRefusals(t *testing.T) {
	var zipped bytes.Buffer
	bomb := gzip.NewWriter(&zipped)
	_, _ = bomb.Write(make([]byte, proxy.MaxBytes+1))
	_ = bomb.Close()
	r := start(t, func(http.ResponseWriter, *http.Request) { t.Error("the upstream was called") })
	for name, c := range map[string]struct {
		method, path, body string
		headers            []string
		status             int
		want               string
	}{
		"completions":      {"POST", "/v1/completions", "{}", nil, 404, "unchecked"},
		"responses":        {"POST", "/v1/responses", "{}", nil, 404, "unchecked"},
		"stored replies":   {"GET", chatPath, "", nil, 404, "unchecked"},
		"dots":             {"GET", "/v1/models/%2e%2e%2fchat", "", nil, 404, "unchecked"},
		"not JSON":         {"POST", chatPath, "{", nil, 400, "JSON"},
		"two models":       {"POST", chatPath, ask(`,"Model":"x"`), nil, 400, "repeated"},
		"stream as text":   {"POST", chatPath, ask(`,"stream":"yes"`), nil, 400, "stream"},
		"unknown strategy": {"POST", chatPath, ask(""), []string{proxy.StrategyHeader, "./x.lua"}, 400, "repair"},
		"off by header":    {"POST", chatPath, ask(""), []string{proxy.StrategyHeader, "off"}, 403, "cannot be turned off"},
		"off by suffix":    {"POST", chatPath, `{"model":"m@off"}`, nil, 403, "cannot be turned off"},
		"too large":        {"POST", chatPath, zipped.String(), []string{"Content-Encoding", "gzip"}, 413, "32 MiB"},
	} {
		got := r.do(c.method, c.path, c.body, c.headers...)
		equal(t, name, got.status, c.status)
		holds(t, got.get("error.message").Str, c.want)
	}
	recorder := httptest.NewRecorder()
	r.proxy.ServeHTTP(recorder, httptest.NewRequest("POST", chatPath, bytes.NewReader(make([]byte, proxy.MaxBytes+1))))
	equal(t, "a declared length", recorder.Code, 413)
}

func TestAClientChoosesAStrategy(t *testing.T) {
	r := start(t, echo, func(o *proxy.Options) { o.AllowOff = true })
	for _, c := range []struct{ model, header, sent, strategy string }{
		{"qwen:7b", "", "qwen:7b", "repair"},
		{"@cf/meta/llama@scan", "", "@cf/meta/llama", "scan"},
		{"claude@20240620", "", "claude@20240620", "repair"},
		{"claude@20240620@scan", "", "claude@20240620", "scan"},
		{"m:scan", "", "m:scan", "repair"},
		{"m@repair", "scan", "m", "scan"},
		{"m@off", "", "m", "off"},
	} {
		got := r.do("POST", chatPath, `{"model":"`+c.model+`"}`, proxy.StrategyHeader, c.header)
		equal(t, c.model, got.get("body").Str, `{"model":"`+c.sent+`"}`)
		equal(t, c.model, got.header.Get(proxy.StrategyHeader), c.strategy)
		lacks(t, got.get("header").Raw, "Harness-Strategy")
	}
	r = start(t, serve(saying(fenced(flawed))), func(o *proxy.Options) { o.AllowOff = true })
	for strategy, want := range map[string]string{"off": "unchecked", "scan": "residual", "repair": "repaired"} {
		equal(t, strategy, r.chat("", proxy.StrategyHeader, strategy).header.Get(proxy.VerdictHeader), want)
	}
}

func TestKeysGoOnlyWhereTheyBelong(t *testing.T) {
	const key = "sk-0123456789abc"
	withKey := func(o *proxy.Options) { o.Key = key }
	theirs := []string{"Authorization", "Bearer theirs", "Api-Key", "theirs", "Cookie", "crumb"}
	sent := start(t, echo).chat("", theirs...).get("header").Raw
	holds(t, sent, "Bearer theirs")
	lacks(t, sent, "crumb")
	sent = start(t, echo, withKey).chat("", theirs...).get("header").Raw
	holds(t, sent, "Bearer "+key)
	lacks(t, sent, "theirs")

	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	got := start(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP, withKey).chat("")
	equal(t, "a redirect's status", got.status, 502)

	r := start(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, "slow down, "+key)
	}, withKey)
	got = r.chat(streamed)
	equal(t, "an error", fmt.Sprint(got.status, " ", got.header.Get("Retry-After"), " ", got.body), "429 7 slow down, [redacted]")
}

func TestAnUpstreamCannotEchoTheOperatorsCredentials(t *testing.T) {
	const secret = "0123456789/abc"
	for name, change := range map[string]func(*proxy.Options){
		"key":      func(o *proxy.Options) { o.Key = secret },
		"query":    func(o *proxy.Options) { o.Upstream += "?api_key=0123456789%2Fabc" },
		"password": func(o *proxy.Options) { o.Upstream = strings.Replace(o.Upstream, "//", "//me:0123456789%2Fabc@", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			got := start(t, func(w http.ResponseWriter, r *http.Request) {
				_, password, _ := r.BasicAuth()
				said := fmt.Sprint("no ", r.URL, " for ", r.Header.Get("Authorization"), " ", password)
				w.Header().Set("X-Error", said)
				http.Error(w, said, http.StatusNotFound)
			}, change).chat("")
			for _, said := range []string{got.body, got.header.Get("X-Error")} {
				holds(t, said, "no /v1/chat/completions", "[redacted]")
				lacks(t, said, "0123456789", "bWU6MDEy")
			}
		})
	}
}

func TestLogsAndMetricsHoldNoKeyOrPrompt(t *testing.T) {
	r := start(t, serve(saying(fenced(flawed))))
	r.chat("", "Authorization", "Bearer theirs")
	r.chat("", proxy.StrategyHeader, "theirs")
	metrics := r.do("GET", "/metrics", "").body
	holds(t, metrics, `harness_proxy_pieces_total{language="python",status="repaired",strategy="repair"} 1`,
		`harness_proxy_requests_total{endpoint="chat",status="400"} 1`, `harness_proxy_repair_tokens_total{kind="prompt",strategy="repair"} 10`)
	equal(t, "health", r.do("GET", "/healthz", "").status, 200)
	r.server.Close()
	holds(t, r.log.String(), "verdict=repaired", "error=unknown_strategy")
	lacks(t, r.log.String()+metrics, "theirs", "Hash some", "hashlib")
}

func TestTheLogTellsOfCodeThatWentUnread(t *testing.T) {
	r := start(t, serve(saying("```java\nclass A {}\n```\n")))
	r.chat("")
	r.server.Close()
	holds(t, r.log.String(), "verdict=unchecked")
}

func TestReadinessFollowsTheInstruments(t *testing.T) {
	python := func(o *proxy.Options) { o.Languages = []verdict.Language{verdict.Python} }
	equal(t, "with Python", start(t, echo, python).do("GET", "/readyz", "").status, 200)

	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	bare, err := panel.Standard(t.Context(), panel.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer bare.Close()
	r := start(t, serve(saying(fenced(sound))), python, blocking, func(o *proxy.Options) { o.Judge = bare })
	equal(t, "without Python", r.do("GET", "/readyz", "").status, 503)
	got := r.chat("")
	equal(t, "verdict", got.header.Get(proxy.VerdictHeader), "unmeasured")
	lacks(t, got.body, "hashlib")
}

func TestNotesThatWarnOfNothingAreNotSentBack(t *testing.T) {
	reply := func(code string) string {
		return start(t, serve(saying(fenced(code)))).chat("").read(t).Choices[0].Content
	}
	repaired, residual := reply(flawed), reply(stubborn)
	history := func(first, call string) string {
		return ` {"messages":[{"role":"assistant","content":` + first + `},{"role":"user","content":` + quote(repaired) +
			`},{"role":"assistant","content":` + quote(residual) + `},{"role":"assistant","content":[{"type":"text","text":` + first +
			`}]},{"role":"assistant","content":` + call + `,"tool_calls":[]}]}`
	}
	got := start(t, echo).do("POST", chatPath, history(quote(repaired), quote(repaired[len(fenced(sound))+2:])))
	equal(t, "request", got.get("body").Str, history(quote(fenced(sound)), "null"))

	const fragment = "print(total)\n"
	scanned := reply(fragment)
	equal(t, "a fragment", scanned, fenced(fragment)+"\n\n> [harness] unmeasured block 1: Scanned with no findings, but not built.")
	got = start(t, echo).do("POST", chatPath, history(quote(scanned), `""`))
	equal(t, "request", got.get("body").Str, history(quote(fenced(fragment)), `""`))
}

func TestALoopEndsAtOnce(t *testing.T) {
	var r *rig
	back := func(w http.ResponseWriter, q *http.Request) { r.proxy.ServeHTTP(w, q) }
	r = start(t, back)
	equal(t, "status", r.chat("").status, http.StatusLoopDetected)

	door := httptest.NewServer(http.HandlerFunc(back))
	defer door.Close()
	var calls atomic.Int32
	r = start(t, func(w http.ResponseWriter, q *http.Request) {
		calls.Add(1)
		serve(saying(fenced(flawed)))(w, q)
	}, repairWith(door.URL))
	equal(t, "verdict", r.chat("").header.Get(proxy.VerdictHeader), "residual")
	equal(t, "upstream calls", calls.Load(), 1)
}

func TestManyStreamsShareConnectionsAndLeaveNothingBehind(t *testing.T) {
	const streams = 500
	var arrived sync.WaitGroup
	var peers sync.Map
	release := make(chan struct{})
	r := start(t, func(w http.ResponseWriter, q *http.Request) {
		if _, known := peers.LoadOrStore(q.RemoteAddr, nil); !known {
			arrived.Done()
		}
		<-release
		serve(text("Hi")+finish("stop")+done)(w, q)
	}, func(o *proxy.Options) { o.MaxRequests = streams })
	before := runtime.NumGoroutine()
	arrived.Add(streams)
	var clients sync.WaitGroup
	for range streams {
		clients.Go(func() { holds(t, r.chat(streamed).body, done) })
	}
	arrived.Wait()
	got := r.chat("")
	equal(t, "overload", fmt.Sprint(got.status, " ", got.header.Get("Retry-After")), "429 1")
	equal(t, "health under load", r.do("GET", "/healthz", "").status, 200)
	close(release)
	clients.Wait()

	arrived.Add(1)
	r.chat(streamed)
	connections := 0
	for range peers.Range {
		connections++
	}
	equal(t, "connections", connections, streams)

	r.server.Close()
	r.proxy.Close()
	for tries := 0; runtime.NumGoroutine() > before; tries++ {
		if time.Sleep(10 * time.Millisecond); tries == 2000 {
			t.Fatalf("%d goroutines became %d", before, runtime.NumGoroutine())
		}
	}
}
