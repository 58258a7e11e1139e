package serve

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Listen(Options{Address: address}); !errors.Is(err, ErrNeedsToken) {
			t.Errorf("%s: got %v", address, err)
		}
	}
	first, err := Listen(Options{Address: "localhost:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	if _, err := Listen(Options{Address: first.listener.Addr().String()}); err == nil || !strings.Contains(err.Error(), "choose another") {
		t.Errorf("a taken port gave %v", err)
	}
}

func TestGuardAdmitsOnlyMeantClients(t *testing.T) {
	const right = "Authorization: Bearer secret"
	for _, c := range []struct {
		token      string
		loopback   bool
		url        string
		header     string
		status     int
		passedAuth string
	}{
		{"", true, "127.0.0.1:1/v1", "Authorization: Bearer mine", 200, "Bearer mine"},
		{"", true, "[::1]:1/v1", "", 200, ""},
		{"", true, "LocalHost/v1", "", 200, ""},
		{"", true, "allowed.test:1/v1", "", 200, ""},
		{"", true, "other.test:1/v1", "", 403, ""},
		{"", true, "localhost.other.test/v1", "", 403, ""},
		{"", true, "0.0.0.0:1/v1", "", 403, ""},
		{"", true, "localhost:1/v1", "Origin: http://localhost:1", 200, ""},
		{"", true, "localhost:1/v1", "Origin: http://localhost:2", 403, ""},
		{"", true, "localhost:1/v1", "Origin: null", 403, ""},
		{"", true, "localhost:1/v1", "Sec-Fetch-Site: cross-site", 403, ""},
		{"", true, "localhost:1/v1", "Sec-Fetch-Site: cross-site\nSec-Fetch-Dest: document", 403, ""},
		{"secret", false, "192.0.2.1:1/v1", right, 200, ""},
		{"secret", false, "192.0.2.1:1/v1", "Authorization: bearer secret\nX-Api-Key: secret\nApi-Key: secret", 200, ""},
		{"secret", false, "other.test/v1", right, 403, ""},
		{"secret", true, "localhost/v1", "", 401, ""},
		{"secret", true, "localhost/v1", right + "2", 401, ""},
		{"secret", true, "localhost/v1", "Authorization: Basic secret", 401, ""},
		{"secret", true, "localhost/healthz", "", 200, ""},
		{"secret", true, "localhost/healthz/../v1", "", 401, ""},
	} {
		s, err := Listen(Options{Address: "127.0.0.1:0", Token: c.token, Hosts: []string{"allowed.test"}, Open: []string{"/healthz"}})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		s.loopback = c.loopback
		request, response := httptest.NewRequest(http.MethodGet, "http://"+c.url, nil), httptest.NewRecorder()
		for line := range strings.SplitSeq(c.header, "\n") {
			if name, value, found := strings.Cut(line, ": "); found {
				request.Header.Set(name, value)
			}
		}
		passed := ""
		s.guard(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			passed = r.Header.Get("Authorization") + r.Header.Get("Api-Key") + r.Header.Get("X-Api-Key")
		})).ServeHTTP(response, request)
		if response.Code != c.status || passed != c.passedAuth {
			t.Errorf("%+v: status %d, and the handler saw %q", c, response.Code, passed)
		}
	}
}

// interrupt ends Serve's context in the middle of a reply, whose handler then calls rest.
func interrupt(t *testing.T, drain time.Duration, rest func(*Server, *http.Request)) (string, error) {
	s, err := Listen(Options{Address: "127.0.0.1:0", Drain: drain})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	served, returned := make(chan error), false
	go func() {
		served <- s.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, "start ")
			_ = http.NewResponseController(w).Flush()
			cancel()
			rest(s, r)
			_, _ = io.WriteString(w, "end")
			returned = true
		}))
	}()
	response, err := http.Get(s.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, readErr := io.ReadAll(response.Body)
	if err := <-served; err != nil || !returned {
		t.Errorf("Serve gave %v; the handler had returned: %t", err, returned)
	}
	return string(body), readErr
}

func TestDrainFinishesWhatIsInFlight(t *testing.T) {
	body, err := interrupt(t, time.Minute, func(s *Server, r *http.Request) {
		// The listener is asked, and not the port, which someone else may have by then.
		for !errors.Is(s.listener.SetDeadline(time.Time{}), net.ErrClosed) {
			time.Sleep(time.Millisecond)
		}
		if err := r.Context().Err(); err != nil {
			t.Errorf("the request was cancelled: %v", err)
		}
	})
	if body != "start end" || err != nil {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestReplyThatOutlastsTheDrainIsVisiblyCut(t *testing.T) {
	body, err := interrupt(t, time.Millisecond, func(_ *Server, r *http.Request) { <-r.Context().Done() })
	if body != "start " || err == nil {
		t.Errorf("got %q, %v", body, err)
	}
}
