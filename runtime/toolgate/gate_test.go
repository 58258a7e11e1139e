package toolgate_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"harness/runtime/audit"
	"harness/runtime/model"
	"harness/runtime/toolgate"
	"harness/runtime/toolgate/tooltest"
)

func TestMain(m *testing.M) {
	if os.Getenv("SERVE_TOOLS") != "" {
		tooltest.Main()
		return
	}
	m.Run()
}

// files is a server on which "write" is allowed, "pid" asks, "environment" is denied, and the rest are read-only.
func files(t *testing.T) toolgate.Server {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s := toolgate.Server{
		Command: []string{self}, Dir: t.TempDir(), Env: map[string]string{"SERVE_TOOLS": "1"},
		Policy:   toolgate.Policy{"write": toolgate.Allow, "pid": toolgate.Ask, "environment": toolgate.Deny},
		ReadOnly: []string{"read", "echo.arguments", "flood", "stall", "crash"},
	}
	for _, tool := range s.ReadOnly {
		s.Policy[tool] = toolgate.Allow
	}
	return s
}

func open(t *testing.T, s toolgate.Server, o toolgate.Options) *toolgate.Gate {
	t.Helper()
	o.Servers = map[string]toolgate.Server{"f": s}
	gate, err := toolgate.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(gate.Close)
	return gate
}

// use takes "list", or a tool's name and then its arguments.
func use(t *testing.T, session *toolgate.Session, line string) model.ToolResult {
	t.Helper()
	name, arguments, _ := strings.Cut(line, " ")
	finish, err := session.Start(t.Context(), model.ToolUse{List: line == "list", Name: "f__" + name, Arguments: arguments})
	if err != nil {
		t.Fatal(err)
	}
	result, err := finish()
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func agree(context.Context, toolgate.Question) (bool, error) { return true, nil }

func TestTheRulesDecideEveryCall(t *testing.T) {
	const write = `write {"path":"a","text":"b"}`
	for name, c := range map[string]struct {
		// answers has a letter for each question that must be asked. With none, there is nobody to ask.
		uses                       []string
		answers, statuses, journal string
	}{
		"unlisted and denied tools start nothing": {[]string{"other", "environment"}, "", "refused refused", ""},
		"ask with nobody there is a refusal":      {[]string{"pid"}, "", "refused", ""},
		"consent is for one call":                 {[]string{"pid", "pid"}, "yn", "ok refused", "start pid"},
		"a write asks after any output":           {[]string{write, write}, "", "ok refused", "start write"},
		"a write asks after an error":             {[]string{"read", write, "read"}, "", "failed refused failed", "start read read"},
		"a write asks after descriptions":         {[]string{"list", write}, "y", "ok ok", "start write"},
		"a refusal is no output":                  {[]string{"other", "write [", write}, "", "refused invalid ok", "start write"},
		"a refused tool is not asked about again": {
			[]string{"list", write, write, `write {"text":"b", "path":"a"}`, `write {"path":"./a"}`, "write ["},
			"n", "ok refused refused refused refused refused", "start",
		},
		"refused calls count toward the limit": {strings.Fields("a a a a a a read"), "", strings.Repeat("refused ", 6) + "budget", ""},
		"arguments must be one object":         {[]string{"read null", "read {}{}", "read {" + strings.Repeat(" ", 1<<20) + "}"}, "", "invalid invalid invalid", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, asked := files(t), 0
			var ask toolgate.Asker
			if c.answers != "" {
				ask = func(context.Context, toolgate.Question) (bool, error) {
					asked++
					return asked > len(c.answers) || c.answers[asked-1] == 'y', nil
				}
			}
			session := open(t, s, toolgate.Options{MaxCalls: 6}).Session(ask, nil)
			var statuses []string
			for _, line := range c.uses {
				statuses = append(statuses, string(use(t, session, line).Status))
			}
			if got := strings.Join(statuses, " "); got != c.statuses || asked != len(c.answers) || tooltest.Journal(s.Dir) != c.journal {
				t.Errorf("%s, after %d questions; the server saw %q", got, asked, tooltest.Journal(s.Dir))
			}
		})
	}
}

func TestRunsShareAServerAndNothingElse(t *testing.T) {
	s := files(t)
	gate := open(t, s, toolgate.Options{})
	for range 2 {
		session := gate.Session(nil, nil)
		use(t, session, `write {"path":"a"}`)
		use(t, session, `write {"path":"a"}`)
	}
	if got := tooltest.Journal(s.Dir); got != "start write write" {
		t.Errorf("the server saw %q", got)
	}
}

func TestWhatIsApprovedIsWhatIsSent(t *testing.T) {
	s, shown := files(t), ""
	s.Policy["echo.arguments"] = toolgate.Ask
	session := open(t, s, toolgate.Options{}).Session(func(_ context.Context, q toolgate.Question) (bool, error) {
		shown = q.Arguments
		return true, nil
	}, nil)
	sent := use(t, session, `echo_arguments {"path":"safe","n":9007199254740993,"path":"other"}`).Text
	if want := `{"n":9007199254740993,"path":"other"}`; shown != want || sent != want {
		t.Errorf("shown %s, sent %s", shown, sent)
	}
}

func TestAServerGetsAMinimalEnvironmentAndEndsWithTheGate(t *testing.T) {
	t.Setenv("SECURE_HARNESS_KEY", "the model's key")
	s := files(t)
	s.Policy["environment"], s.Env["OWN"], s.Secrets = toolgate.Allow, "own-secret-1", []string{"own-secret-1 \r"}
	gate := open(t, s, toolgate.Options{})
	session := gate.Session(agree, nil)
	if env := use(t, session, "environment").Text; strings.Contains(env, "KEY") || !strings.Contains(env, "OWN=[redacted]") || !strings.Contains(env, "PATH=") {
		t.Errorf("its environment:\n%s", env)
	}
	pid, err := strconv.Atoi(use(t, session, "pid").Text)
	if err != nil {
		t.Fatal(err)
	}
	gate.Close()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) || use(t, session, "read").Status != model.ToolUnavailable {
		t.Errorf("the server is still there: %v", err)
	}
}

func TestAServersFailureIsAValueAndItsOutputIsBounded(t *testing.T) {
	s := files(t)
	session := open(t, s, toolgate.Options{}).Session(nil, nil)
	for _, c := range [][2]string{
		{`flood {"bytes":131172}`, "xx\n[100 more bytes were cut]"},
		{`flood {"bytes":17000000}`, "unavailable: it sent a message of over 16 MiB"},
		{"crash", "out of luck"},
		{`read {"path":"journal"}`, "start flood flood start crash start read "},
	} {
		if result := use(t, session, c[0]); !strings.HasSuffix(result.Text+result.Reason, c[1]) {
			t.Errorf("%s: %.200v", c[0], result)
		}
	}
	var names []string
	for _, tool := range use(t, session, "list").Tools {
		if names = append(names, tool.Name); len(tool.Description) > 4200 || !model.IsObject(tool.Parameters) {
			t.Errorf("%.200v", tool)
		}
	}
	if got := strings.Join(names, " "); got != "f__crash f__echo_arguments f__flood f__pid f__read f__stall f__write" {
		t.Errorf("listed: %s", got)
	}

	s.Command = []string{filepath.Join(s.Dir, "absent")}
	if result := use(t, open(t, s, toolgate.Options{}).Session(nil, nil), "list"); result.Status != model.ToolUnavailable || !strings.Contains(result.Reason, "absent") {
		t.Errorf("a missing command: %v", result)
	}
}

func TestACallEndsAtItsTimeoutOrWithItsRun(t *testing.T) {
	s := files(t)
	s.Timeout = 50 * time.Millisecond
	if result := use(t, open(t, s, toolgate.Options{}).Session(nil, nil), "stall"); result.Status != model.ToolFailed || !strings.Contains(result.Reason, "within 50ms") {
		t.Errorf("%v", result)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	finish, err := open(t, files(t), toolgate.Options{}).Session(nil, nil).Start(ctx, model.ToolUse{Name: "f__stall"})
	if err != nil {
		t.Fatal(err)
	}
	if result, err := finish(); err != nil || result.Status != model.ToolInterrupted {
		t.Errorf("%v, %v", result, err)
	}
}

func TestAnHTTPServerGetsItsTokenAndAnOutageShowsNoAddress(t *testing.T) {
	s := files(t)
	handler, down := server.NewStreamableHTTPServer(tooltest.New(s.Dir)), atomic.Bool{}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load():
			panic(http.ErrAbortHandler)
		case r.Header.Get("Authorization") != "Bearer token-123":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	s.Command, s.Env, s.URL, s.Token = nil, nil, web.URL+"/mcp?key=in-the-query", "token-123"
	session := open(t, s, toolgate.Options{}).Session(nil, nil)
	for _, want := range []model.ToolStatus{model.ToolOK, model.ToolUnavailable, model.ToolUnavailable, model.ToolOK} {
		down.Store(want != model.ToolOK)
		result := use(t, session, `echo_arguments {"a":"token-123"}`)
		if result.Status != want || want == model.ToolOK && result.Text != `{"a":"[redacted]"}` || strings.Contains(result.Reason, "in-the-query") {
			t.Errorf("want %s: %v", want, result)
		}
	}
}

func TestAnHTTPServerCannotSendItsCallsElsewhere(t *testing.T) {
	s := files(t)
	handler, reached := server.NewStreamableHTTPServer(tooltest.New(s.Dir)), atomic.Bool{}
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached.Store(true)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(other.Close)
	routes := http.NewServeMux()
	routes.Handle("/mcp/", handler)
	routes.Handle("/near", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	routes.Handle("/far", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	web := httptest.NewServer(routes)
	t.Cleanup(web.Close)
	for path, want := range map[string]model.ToolStatus{"/near": model.ToolOK, "/far": model.ToolUnavailable} {
		s.Command, s.Env, s.URL, s.Token = nil, nil, web.URL+path, "token-123"
		if result := use(t, open(t, s, toolgate.Options{}).Session(nil, nil), `echo_arguments {}`); result.Status != want {
			t.Errorf("%s: want %s: %v", path, want, result)
		}
	}
	if reached.Load() {
		t.Error("the other server was reached")
	}
}

func TestACallThatCannotBeLoggedIsNotMade(t *testing.T) {
	s := files(t)
	session := open(t, s, toolgate.Options{Audit: func() (*audit.Log, error) { return audit.Open(s.Dir) }}).Session(nil, nil)
	if _, err := session.Start(t.Context(), model.ToolUse{Name: "f__read"}); err == nil || tooltest.Journal(s.Dir) != "" {
		t.Errorf("%v; the server saw %q", err, tooltest.Journal(s.Dir))
	}
}

func TestMistakesInSettingsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*toolgate.Server){
		"not both":           func(s *toolgate.Server) { s.URL = "http://tools.invalid" },
		"starts with http":   func(s *toolgate.Server) { s.Command, s.URL = nil, "tools.invalid" },
		"a token for a url":  func(s *toolgate.Server) { s.Token = "t" },
		"has no policy":      func(s *toolgate.Server) { s.Policy = nil },
		"marks raed":         func(s *toolgate.Server) { s.ReadOnly = []string{"raed"} },
		"list only one":      func(s *toolgate.Server) { s.Policy["echo_arguments"] = toolgate.Deny },
		"the 64 characters":  func(s *toolgate.Server) { s.Policy[strings.Repeat("a", 62)] = toolgate.Allow },
		"a negative timeout": func(s *toolgate.Server) { s.Timeout = -1 },
	} {
		s := files(t)
		spoil(&s)
		if _, err := toolgate.New(toolgate.Options{Servers: map[string]toolgate.Server{"f": s}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v", want, err)
		}
	}
	if _, err := toolgate.ParsePolicy(map[string]string{"read": "yes"}); err == nil {
		t.Error("yes is no decision")
	}
}
