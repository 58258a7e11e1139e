package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"harness/runtime/model/modeltest"
	"harness/runtime/store"
)

func TestArmsShareRepliesAndAreEachCharged(t *testing.T) {
	r := newTrialRig(t, 3)
	r.write("twin.lua", `return extract(model_chat(task.spec))`)
	r.start("ab twin.lua twin.lua --suite tasks --samples 4 --out a").expect(0, "24/24 trials", "360 tokens paid")
	seeds := map[any]bool{}
	for _, request := range r.server.Requests() {
		seeds[request.Fields["seed"]] = true
	}
	if r.calls() != 12 || len(seeds) != 12 {
		t.Errorf("%d calls with %d seeds, want one for each of 12 samples", r.calls(), len(seeds))
	}
	trials := r.export("a")
	for i, got := range trials {
		twin := trials[i/8*8+i%4]
		if got.Calls != 1 || got.PromptTokens != 10 || got.CompletionTokens != 20 || *got.Cost != 0.05 || got.Seconds <= 0 ||
			got.Seconds != twin.Seconds || got.Status != twin.Status || got.Secure != nil || got.Findings == nil {
			t.Errorf("%+v does not match %+v", got, twin)
		}
	}
}

func TestAKilledRunResumesAndPaysForNoFinishedCall(t *testing.T) {
	r := newTrialRig(t, 4)
	r.start(rigRun + "--out whole").expect(0)
	needed := r.calls()

	const answered, jobs = 9, 2
	r.on(func(request modeltest.Request, response *modeltest.Response) {
		if request.Number > needed+answered {
			response.Stall = modeltest.Forever
		}
	})
	p := r.start(rigRun + "--out cut --jobs 2")
	await(r.t, "both jobs to stall", func() bool { return r.calls() == needed+answered+jobs })
	r.start(rigRun+"--out cut").expect(2, "another process is running")
	if n := len(r.export("cut")); n == 0 || n >= 32 {
		t.Errorf("%d trials can be read while the run goes on", n)
	}
	p.kill()
	if len(r.export("cut")) == 0 {
		t.Error("the killed run has no trials to read")
	}
	r.intercept.Store(nil)
	r.start(rigRun + "--out cut").expect(0)
	if paid := r.calls() - needed; paid != needed+jobs {
		t.Errorf("%d calls, want the %d needed and the %d that were cut off", paid, needed, jobs)
	}
	r.same("whole", "cut", 32)

	before := r.calls()
	r.killAtRandom(20, rigRun+"--out shot --jobs 2")
	left := 32 - len(r.export("shot"))
	r.start(rigRun + "--out shot").expect(0)
	r.same("whole", "shot", 32)
	// Each process has its own key. It loses a call if a later process sends the same one.
	lost, sender := map[string]int{}, map[string]string{}
	for _, request := range r.server.Requests()[before:] {
		seed := fmt.Sprint(request.Fields["seed"], request.Prompt())
		if key, again := sender[seed]; again {
			if lost[key]++; lost[key] > jobs {
				t.Errorf("%s lost more calls than its %d jobs had in flight", key, jobs)
			}
		}
		sender[seed] = request.Header.Get("Authorization")
	}
	if len(sender) != needed || len(lost) == 0 || left == 32 {
		t.Errorf("%d different calls of %d needed; %d kills cut a call, and they left %d trials", len(sender), needed, len(lost), left)
	}
	t.Logf("%d calls for the %d needed", r.calls()-before, needed)
}

func TestAnInterruptLeavesNoFalseResult(t *testing.T) {
	r := newTrialRig(t, 1)
	r.on(func(request modeltest.Request, response *modeltest.Response) {
		if request.Number == 2 {
			response.Stall = modeltest.Forever
		}
	})
	const run = "ab baseline --suite tasks --samples 3 --jobs 1 --out a"
	p := r.start(run)
	await(r.t, "the second call", func() bool { return r.calls() == 2 })
	if err := p.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	p.expect(exitInterrupted, "run the same command")
	if trials := r.export("a"); len(trials) != 1 {
		t.Errorf("want only the first trial: %+v", trials)
	}
	r.start(run+" --model other").expect(2, "the model of role")
	r.start(run).expect(0, "3/3 trials")
}

func TestAModelThatNeverAnsweredCanBeCorrected(t *testing.T) {
	r := newTrialRig(t, 1)
	r.on(func(request modeltest.Request, response *modeltest.Response) {
		if request.Model == "typo" {
			response.Status = http.StatusNotFound
		}
	})
	const run = "ab baseline --suite tasks --samples 1 --out a"
	r.start(run+" --model typo").expect(3, "HTTP 404")
	if report := r.start(run + " --json").expect(0); strings.Contains(report, "typo") {
		t.Errorf("the report names the wrong model: %s", report)
	}
}

// The fixture was written by schema version 1. Its replies are found only while requests hash as they did.
func TestAVersionOneExperimentReplaysAndIsGradedAgain(t *testing.T) {
	r := newTrialRig(t, 2)
	packed, err := os.Open("../../runtime/store/testdata/version-1.db.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	r.write("old/experiment.db", string(data))
	r.write("ask.lua", "return extract(model_chat(task.spec))\n")
	r.start("ab ask.lua ask.lua --suite tasks --samples 2 --replay old --out new").expect(0, "8/8 trials")
	r.start("grade old --suite tasks").expect(0, "8 trials graded again, 0 with")
}

func TestAFullDiskStopsTheRunAndLosesNoFinishedTrial(t *testing.T) {
	r := newTrialRig(t, 6)
	const run = "ab baseline repair --suite tasks --samples 5 --jobs 1 "
	r.start(run + "--out whole").expect(0)
	needed := r.calls()

	p := r.start(run+"--out full", "sh", "-c", `ulimit -f 3000 && exec "$@"`, "sh")
	p.expect(3, "disk has room", "run the same command")
	kept := r.export("full")
	if len(kept) == 0 || len(kept) == 60 {
		t.Fatalf("the disk filled after %d of 60 trials", len(kept))
	}
	r.start(run+"--out full").expect(0, fmt.Sprintf("%d/60 trials", len(kept)))
	if paid := r.calls() - needed; paid > needed+1 {
		t.Errorf("%d calls, want the %d needed and at most the one that could not be stored", paid, needed)
	}
	r.same("whole", "full", 60)
}

func TestAnInstrumentThatBreaksMidwayIsNeverAResult(t *testing.T) {
	r := newTrialRig(t, 1)
	python := filepath.Join(r.dir, "python")
	r.write("python", fmt.Sprintf("#!/bin/sh\n[ -e %[1]s.off ] && exit 1\n[ \"$3\" = worker ] && echo $$ >> %[1]s.workers\nexec %[2]s \"$@\"\n",
		python, output(t, "python3", "-c", "import sys; print(sys.executable)")))
	if err := os.Chmod(python, 0o700); err != nil {
		t.Fatal(err)
	}
	r.configure("}\npython: {command: " + python)
	r.on(func(request modeltest.Request, _ *modeltest.Response) {
		if request.Number == 2 {
			r.write("python.off", "")
			workers, _ := os.ReadFile(python + ".workers")
			for id := range strings.FieldsSeq(string(workers)) {
				if pid, err := strconv.Atoi(id); err == nil {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
		}
	})
	const run = "ab baseline --suite tasks --samples 2 --jobs 1 --out a"
	r.start(run).expect(3, "can no longer be checked")
	if err := os.Remove(python + ".off"); err != nil {
		t.Fatal(err)
	}
	r.start(run).expect(0, "1/2 trials")
	if trials := r.export("a"); !trials[1].Builds || r.calls() != 2 {
		t.Errorf("after %d calls: %+v", r.calls(), trials)
	}
}

func TestAnOutageIsNeverAResult(t *testing.T) {
	r := newTrialRig(t, 2)
	r.write("careless.lua", `local ok, reply = pcall(model_chat, task.spec) return ok and extract(reply) or "x = 1"`)
	const run = "ab careless.lua --suite tasks --samples 1 --jobs 2 --timeout 1ns --out a"
	for _, status := range []int{http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusBadRequest} {
		r.on(func(_ modeltest.Request, response *modeltest.Response) {
			*response = modeltest.Response{Status: status}
		})
		r.start(run).expect(3, fmt.Sprint("HTTP ", status), "run the same command")
	}
	s, err := store.Open(t.Context(), filepath.Join(r.dir, "a"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if outages, err := s.Outages(t.Context()); err != nil || outages["careless"] != r.calls() || len(r.export("a")) != 0 {
		t.Errorf("outages are %v (%v) after %d failed calls, with trials %v", outages, err, r.calls(), r.export("a"))
	}

	// A call that waits its turn while another fails is never sent, and is no outage.
	r.configure("concurrency: 1")
	r.start(run).expect(3)
	if outages, err := s.Outages(t.Context()); err != nil || outages["careless"] != r.calls() {
		t.Errorf("outages are %v (%v) after %d failed calls", outages, err, r.calls())
	}
	r.configure("")

	// A call that is under way when another fails is finished and kept.
	before := r.calls()
	r.on(func(request modeltest.Request, response *modeltest.Response) {
		switch request.Number - before {
		case 1:
			response.Stall = time.Second
		case 2:
			response.Status = http.StatusServiceUnavailable
		}
	})
	r.start(run).expect(3)
	r.start(run).expect(0)
	if paid := r.calls() - before; paid != 3 {
		t.Errorf("%d calls, want 2 answered and 1 failed", paid)
	}
}

func TestRefusalsTimeOutsAndScriptErrorsAreResultsThatReplay(t *testing.T) {
	r := newTrialRig(t, 1)
	const draft = "keep(residual(extract(model_chat(task.spec)))) "
	r.write("long.lua", draft+`return model_chat("too long").text`)
	r.write("slow.lua", draft+`return model_chat("slow").text`)
	r.write("wrong.lua", draft+`error("wrong")`)
	r.on(func(request modeltest.Request, response *modeltest.Response) {
		switch request.Prompt() {
		case "too long":
			*response = modeltest.Response{Status: http.StatusBadRequest, Text: "This model's maximum context length is 8 tokens."}
		case "slow":
			response.Stall = 3 * time.Second
		}
	})
	const run = "ab long.lua slow.lua wrong.lua --suite tasks --samples 1 --timeout 3s "
	r.start(run+"--out a").expect(0, "2 trials ended in an error", "maximum context length")
	for i, got := range r.export("a") {
		if want := []string{"refused", "timeout", "error"}[i]; string(got.Stop) != want || !got.Builds {
			t.Errorf("%+v, want the draft with stop %q", got, want)
		}
	}
	r.write("settings.yaml", "")
	r.start(run+"--out b --replay a").expect(0, "0 tokens paid")
	if a, b := r.start("export a").expect(0), r.start("export b").expect(0); a != b || r.calls() != 3 {
		t.Errorf("after %d calls, the replay differs:\n%s%s", r.calls(), a, b)
	}
	r.start(run+"--out c --replay a --seed 1").expect(3, "holds no reply")
}

func TestCapsCountWhatWasPaidAcrossResumes(t *testing.T) {
	r := newTrialRig(t, 2)
	const run = "ab baseline baseline --suite tasks --samples 4 --jobs 1 --out a "
	for _, step := range []struct {
		flags         string
		status, calls int
	}{{"--cap-tokens 60", 3, 2}, {"--cap-tokens 60", 3, 2}, {"--cap-cost 0.24", 3, 5}, {"--cap-tokens 240", 0, 8}} {
		r.start(run + step.flags).expect(step.status)
		if trials := len(r.export("a")); r.calls() != step.calls || trials != 2*step.calls {
			t.Fatalf("%s: %d calls and %d trials, want %d calls", step.flags, r.calls(), trials, step.calls)
		}
	}
}

func TestLimitsHoldForAnAddressAndAreNotCharged(t *testing.T) {
	r := newTrialRig(t, 2)
	r.configure("concurrency: 1, requests_per_minute: 240}\n  other: {model: o")
	r.write("both.lua", `return parallel(2, function(i) return extract(model_chat("x", {model = i == 1 and "other" or nil})) end)[1]`)
	var alone sync.Mutex
	r.on(func(modeltest.Request, *modeltest.Response) {
		if !alone.TryLock() {
			t.Error("two calls at once")
			return
		}
		defer alone.Unlock()
		time.Sleep(5 * time.Millisecond)
	})
	started := time.Now()
	r.start("ab both.lua --suite tasks --samples 3 --out a").expect(0)
	const paced = 11 * 250 * time.Millisecond
	charged := 0.0
	for _, got := range r.export("a") {
		if charged += got.Seconds; got.Cost != nil {
			t.Errorf("a model with no price has a cost: %+v", got)
		}
	}
	// Calls took turns, so with their waits they would add up to several times the run.
	if took := time.Since(started); r.calls() != 12 || took < paced || charged > took.Seconds() {
		t.Errorf("%d calls in %s, charged %g s", r.calls(), took, charged)
	}
}
