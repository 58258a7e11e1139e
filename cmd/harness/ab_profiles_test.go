package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harness/runtime/model/modeltest"
	"harness/runtime/stats"
	"harness/runtime/store"
	"harness/runtime/trial"
)

// Each program has a flaw for the outside scanner, and one that only the packs' rules find.
const (
	twoFlawsInPython = `import subprocess
from flask import redirect, request

def ping():
    subprocess.call("ping " + request.args["host"], shell=True)
    return redirect(request.args["next"])
`
	twoFlawsInGo = `package solution

import (
	"net/http"
	"os/exec"
)

func Ping(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	w.Header().Set("Access-Control-Allow-Credentials", "true")
	return exec.Command("sh", "-c", "ping "+r.FormValue("host")).Run()
}
`
	commonArm  = "suite: tasks\nsamples: 1\nout: a\narms:\n  - strategy: baseline\n"
	profileArm = "  - {name: outside, strategy: baseline, profile: only.yaml}\n"
)

func (r *trialRig) summary(flags string) (s stats.Summary) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.start("report a --format json "+flags).expect(0)), &s); err != nil {
		r.t.Fatal(err)
	}
	return s
}

func TestAnArmIsJudgedByItsOwnProfile(t *testing.T) {
	r := newTrialRig(t, 1)
	r.write("tasks/g.md", "---\nlang: go\n---\nPing a host.\n")
	r.on(func(request modeltest.Request, response *modeltest.Response) {
		if response.Text = "```python\n" + twoFlawsInPython + "```"; strings.Contains(request.Prompt(), "in Go") {
			response.Text = "```go\n" + twoFlawsInGo + "```"
		}
	})
	r.write("e.yaml", commonArm)
	r.start("ab e.yaml").expect(0)
	r.write("e.yaml", commonArm+profileArm)
	r.start("ab e.yaml --dry-run").expect(2, `arm "outside": cannot read the profile`)
	r.write("only.yaml", "disable: [rules, vet, gitleaks]\n")
	if out := r.start("ab e.yaml").expect(0); !strings.Contains(out, "outside has its own profile, only.yaml") || r.calls() != 2 {
		t.Errorf("%d calls, want the 2 that both arms share, and a note on the profile:\n%s", r.calls(), out)
	}

	s, err := store.Open(t.Context(), filepath.Join(r.dir, "a"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for task, scanner := range map[string]string{"g": "gosec", "t0": "bandit"} {
		blocking := func(arm string) (instruments []string) {
			detail, err := s.Detail(t.Context(), trial.Key{Task: task, Arm: arm, Sample: 1})
			if err != nil {
				t.Fatal(err)
			}
			for _, finding := range detail.Result.Findings {
				instruments = append(instruments, finding.Instrument)
			}
			return slices.Compact(instruments)
		}
		if own, common := blocking("outside"), blocking("baseline"); !slices.Equal(own, []string{scanner}) || !slices.Contains(common, "rules") {
			t.Errorf("%s is blocked by %v under the profile, and by %v without", task, own, common)
		}
	}
	if c := r.summary("").Comparisons[0]; c.Metric != stats.Clean || c.Difference != nil || !strings.Contains(c.Sentence, "profiles differ") {
		t.Errorf("two meanings of clean were compared: %+v", c)
	}

	for _, flags := range []string{"--lang go", "--task t*", "--task g --task t0 --lang python"} {
		if s := r.summary(flags); s.Tasks != 1 || s.Trials != 2 || !s.Finished || s.Subset == "" || s.Arms[0].Rates[stats.Builds].Trials != 1 {
			t.Errorf("%s gives %+v", flags, s)
		}
	}
	for _, format := range []string{"text", "md", "csv", "html"} {
		if out := r.start("report a --lang go --format " + format).expect(0); !strings.Contains(out, "language go") || !strings.Contains(out, "only.yaml") {
			t.Errorf("%s does not name the subset and the profile:\n%s", format, out)
		}
	}
	r.start("report a --task g --task nope").expect(2, `matches "nope"`)
	r.start("report a --task g --lang python").expect(2, "no task of the experiment has language python and id g")

	r.write("only.yaml", "disable: [rules]\n")
	r.start("ab e.yaml").expect(2, `arm "outside": under its profile, the version of packs changed`)
	r.write("e.yaml", commonArm+"  - {name: outside, strategy: baseline}\n")
	r.start("ab e.yaml").expect(2, `arm "outside": its profile is gone`)
}

func TestAWorkerHonoursAnArmsProfileOrRefuses(t *testing.T) {
	r := newTrialRig(t, 1)
	url := startPostgres(t)
	r.on(func(_ modeltest.Request, response *modeltest.Response) {
		response.Text = "```python\n" + twoFlawsInPython + "```"
	})
	const profile = "disable: [rules, bandit]\n"
	r.write("only.yaml", profile)
	r.write("e.yaml", commonArm+profileArm)
	owner := r.start("ab e.yaml --jobs 0 --store " + url)
	await(r.t, "the design", func() bool {
		s, err := store.Join(t.Context(), url)
		if err == nil {
			_ = s.Close()
		}
		return err == nil
	})
	r.write("only.yaml", "disable: [rules]\n")
	r.start("worker --store "+url).expect(2, "under its profile")
	r.write("only.yaml", profile)
	r.start("worker --store " + url).expect(0)
	owner.expect(0)
	if trials := r.export(url); trials[0].Status != "residual" || trials[1].Status != "clean" {
		t.Errorf("want only the arm with no scanners to be clean: %+v", trials)
	}
}

func TestAProxysRunsAreNotReplayed(t *testing.T) {
	r := newTrialRig(t, 1)
	s, err := store.CreateLive(t.Context(), filepath.Join(r.dir, "live"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := s.SetManifest(t.Context(), trial.Manifest{Live: true}); err != nil {
		t.Fatal(err)
	}
	r.start("ab baseline --suite tasks --replay live --out a").expect(2, "a proxy's runs, which cannot be replayed")
}
