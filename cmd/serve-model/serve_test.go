package servemodel

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	large   = "/Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF/resolve/main/qwen2.5-coder-1.5b-instruct-q8_0.gguf"
	small   = "/Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF/resolve/main/qwen2.5-coder-0.5b-instruct-q8_0.gguf"
	weights = "first half, second half"
)

// serve runs the script against hub, with a server that prints its arguments and its model file.
func serve(t *testing.T, home string, hub http.HandlerFunc, env ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	mirror := httptest.NewServer(hub)
	defer mirror.Close()
	server := filepath.Join(home, "llama-server")
	if err := os.WriteFile(server, []byte("#!/bin/sh\necho \"$@\"\ncat \"$2\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "serve.sh")
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "HF_ENDPOINT=" + mirror.URL, "LLAMA_SERVER=" + server,
	}, env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestServesTheBestModelOnOffer(t *testing.T) {
	for _, test := range []struct {
		name     string
		statuses map[string]int // any other path is refused
		env      []string
		want     string
		fails    bool
	}{
		{"first choice", map[string]int{large: 200, small: 200}, nil, "MODEL=Qwen/Qwen2.5-Coder-1.5B", false},
		{"refusal moves on", map[string]int{small: 200}, nil, "MODEL=Qwen/Qwen2.5-Coder-0.5B", false},
		{"outage does not", map[string]int{large: 500, small: 200}, nil, "run this again", true},
		{"loopback only", map[string]int{large: 200}, []string{"PORT=9001"}, "--host 127.0.0.1 --port 9001", false},
		{"a named model has no stand-in", map[string]int{large: 200}, []string{"MODEL=a/b-GGUF"}, "No model", true},
		{"a path is no model", nil, []string{"MODEL=../b"}, "must be a repository", true},
		{"missing server", nil, []string{"LLAMA_SERVER=absent-server"}, "install llama.cpp", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			output, err := serve(t, t.TempDir(), func(w http.ResponseWriter, r *http.Request) {
				status, ok := test.statuses[r.URL.Path]
				if !ok {
					status = http.StatusForbidden
				}
				w.WriteHeader(status)
				_, _ = w.Write([]byte(weights))
			}, test.env...)
			if (err != nil) != test.fails || !strings.Contains(output, test.want) {
				t.Errorf("error %v, want %q in:\n%s", err, test.want, output)
			}
		})
	}
}

func TestDownloadResumesAndIsKept(t *testing.T) {
	home := t.TempDir()
	output, err := serve(t, home, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "23")
		_, _ = w.Write([]byte(weights[:10]))
	})
	if err == nil {
		t.Fatalf("served half a file:\n%s", output)
	}

	var requests atomic.Int32
	for range 2 {
		output, err = serve(t, home, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if got := r.Header.Get("Range"); got != "bytes=10-" {
				t.Errorf("asked for range %q", got)
			}
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader([]byte(weights)))
		})
		if err != nil || !strings.HasSuffix(output, "\n"+weights) {
			t.Fatalf("error %v, want the whole file in:\n%s", err, output)
		}
	}
	if got := requests.Load(); got != 1 {
		t.Errorf("made %d requests, want 1", got)
	}
}
