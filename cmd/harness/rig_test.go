package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"harness/runtime/model/modeltest"
	"harness/runtime/trial"
)

// trialRig is a folder with scan-only tasks, and a model whose reply depends on the request alone.
type trialRig struct {
	t      *testing.T
	dir    string
	server *modeltest.Server
	// intercept, if set, may change a response.
	intercept atomic.Pointer[func(modeltest.Request, *modeltest.Response)]
}

func newTrialRig(t *testing.T, tasks int) *trialRig {
	t.Parallel()
	r := &trialRig{t: t, dir: t.TempDir()}
	for i := range tasks {
		r.write(fmt.Sprintf("tasks/t%d.md", i), fmt.Sprintf("---\nlang: python\n---\nPing host number %d.\n", i))
	}
	r.server = modeltest.Func(t, func(request modeltest.Request) modeltest.Response {
		seed, call := int(request.Fields["seed"].(float64)), `subprocess.call(["ping", "--", host])`
		if seed%2 == 0 {
			call = `subprocess.call("ping " + host, shell=True)`
		}
		response := modeltest.Response{Text: fmt.Sprintf("```python\nimport subprocess\ndef ping(host):\n    return %s + %d\n```", call, seed)}
		if intercept := r.intercept.Load(); intercept != nil {
			(*intercept)(request, &response)
		}
		return response
	})
	r.configure("")
	return r
}

func (r *trialRig) write(name, text string) {
	path := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *trialRig) configure(more string) {
	r.write("settings.yaml", fmt.Sprintf("models:\n  default: {url: %q, model: m, retries: 0, price: {prompt: 1000, completion: 2000}, %s}\n",
		r.server.URL, more))
}

func (r *trialRig) on(intercept func(modeltest.Request, *modeltest.Response)) {
	r.intercept.Store(&intercept)
}

type rigProcess struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

// start runs a command line that holds no quotes, after any words that wrap it.
func (r *trialRig) start(line string, wrapper ...string) *rigProcess {
	args := slices.Concat(wrapper, []string{"harness", "--config", "settings.yaml"}, strings.Fields(line))
	p := &rigProcess{Cmd: exec.CommandContext(r.t.Context(), args[0], args[1:]...), t: r.t}
	p.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "SECURE_") || strings.HasPrefix(pair, "PG")
	})
	p.Dir, p.Stdout, p.Stderr = r.dir, &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		r.t.Fatal(err)
	}
	return p
}

func (p *rigProcess) expect(status int, words ...string) string {
	p.t.Helper()
	_ = p.Wait()
	if got := p.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%v: exit status %d, want %d\n%s", p.Args, got, status, &p.stderr)
	}
	for _, word := range words {
		if !strings.Contains(p.stderr.String(), word) {
			p.t.Fatalf("%v does not say %q:\n%s", p.Args, word, &p.stderr)
		}
	}
	return p.stdout.String()
}

func (p *rigProcess) kill() {
	p.t.Helper()
	_ = p.Process.Kill()
	p.expect(-1)
}

func (r *trialRig) export(location string) []trial.Trial {
	r.t.Helper()
	var trials []trial.Trial
	for line := range strings.Lines(r.start("export " + location).expect(0)) {
		trials = append(trials, trial.Trial{})
		if err := json.Unmarshal([]byte(line), &trials[len(trials)-1]); err != nil {
			r.t.Fatal(err)
		}
	}
	return trials
}

// same compares two experiments in all but their latencies.
func (r *trialRig) same(a, b string, want int) {
	r.t.Helper()
	var texts [2][]byte
	for i, location := range []string{a, b} {
		trials := r.export(location)
		if len(trials) != want {
			r.t.Fatalf("%s has %d trials, want %d", location, len(trials), want)
		}
		for j := range trials {
			trials[j].Seconds = 0
		}
		texts[i], _ = json.Marshal(trials)
	}
	if !bytes.Equal(texts[0], texts[1]) {
		r.t.Fatalf("the experiments differ:\n%s\n%s", texts[0], texts[1])
	}
}

func (r *trialRig) calls() int { return len(r.server.Requests()) }

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for end := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

const rigRun = "ab baseline repair --suite tasks --samples 4 "

// killAtRandom kills a command again and again: while it starts, just after an answer, or while it waits for one.
func (r *trialRig) killAtRandom(times int, line string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range times {
		r.configure(fmt.Sprintf("key: key-of-process-%d", i))
		answers, pause := random.IntN(3), time.Duration(random.ExpFloat64()*float64(10*time.Millisecond))
		last := r.calls() + answers
		// With few answers each, no process can finish before its kill.
		r.on(func(request modeltest.Request, response *modeltest.Response) {
			if request.Number > last {
				response.Stall = modeltest.Forever
			}
		})
		awaited := last + random.IntN(2)
		p := r.start(line)
		await(r.t, "the last call", func() bool { return r.calls() >= awaited })
		if answers == 0 {
			pause *= 20
		}
		time.Sleep(pause)
		p.kill()
	}
	r.configure("")
	r.intercept.Store(nil)
}
