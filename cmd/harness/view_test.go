package main

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestViewAnswersOnlyLoopbackNamesAndLinks(t *testing.T) {
	r := newTrialRig(t, 1)
	r.start("ab baseline --suite tasks --samples 1 --out a").expect(0)
	view := exec.CommandContext(t.Context(), "harness", "view", "a")
	view.Dir = r.dir
	stdout, err := view.StdoutPipe()
	if err == nil {
		err = view.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	address, _ := bufio.NewReader(stdout).ReadString('\n')
	// Every request goes to the printed address. Only its headers vary.
	for _, c := range []struct {
		method, host, site, dest string
		want                     int
	}{
		{"GET", "localhost", "none", "document", http.StatusOK},
		{"GET", "localhost", "same-origin", "empty", http.StatusOK},
		{"GET", "localhost", "cross-site", "document", http.StatusOK},
		{"POST", "localhost", "cross-site", "document", http.StatusForbidden},
		{"GET", "localhost", "cross-site", "iframe", http.StatusForbidden},
		{"GET", "localhost", "same-site", "empty", http.StatusForbidden},
		{"GET", "foreign.test", "none", "document", http.StatusForbidden},
		{"GET", "localhost.foreign.test", "same-origin", "empty", http.StatusForbidden},
		{"GET", "127.0.0.1.foreign.test:1", "same-origin", "empty", http.StatusForbidden},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, strings.TrimSpace(address)+"trial/0/0/1", nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Host, request.Header = c.host, http.Header{"Sec-Fetch-Site": {c.site}, "Sec-Fetch-Dest": {c.dest}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != c.want {
			t.Errorf("%+v: status %d", c, response.StatusCode)
		}
	}
	if err := view.Process.Signal(os.Interrupt); err != nil || view.Wait() != nil {
		t.Errorf("after Ctrl-C: %v, %v", err, view.ProcessState)
	}
}

func TestEveryReaderExitsAlikeOnADamagedStore(t *testing.T) {
	r := newTrialRig(t, 1)
	r.start("ab baseline --suite tasks --samples 1 --out a").expect(0)
	if err := os.Truncate(r.dir+"/a/experiment.db", 8192); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"report", "view", "export", "grade"} {
		r.start(command+" a").expect(3, "the store a failed")
	}
}
