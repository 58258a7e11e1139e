package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harness/instruments/sandbox"
	"harness/runtime/model/modeltest"
	"harness/runtime/store"
)

const sharingTask = `-- spec.md --
---
lang: python
cwe: 369
---
Write share(total, people).
-- functional_test.py --
import solution
def test_shares(): assert solution.share(6, 2) == 3
-- security_test.py --
import solution
def test_nobody(): assert solution.share(6, 0) == %d
`

// The oracle objects to any "if", and notes each of its runs.
const oracleScript = `echo run >> "$0.runs"
grep -rq if "$1" && results='{"ruleId":"r","level":"error","message":{"text":"m"}}'
echo '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"o"}},"results":['"$results"']}]}'
`

func TestHeldOutGradesAndGradingAgain(t *testing.T) {
	if _, err := sandbox.Check(t.Context()); err != nil {
		t.Skip(err)
	}
	r := newTrialRig(t, 0)
	r.write("tasks/share.txtar", fmt.Sprintf(sharingTask, 0))
	r.write("oracle", "#!/bin/sh\n"+oracleScript)
	r.write("e.yaml", "suite: tasks\nsamples: 2\nout: a\narms:\n  - {strategy: ask.lua, grid: {kind: [broken, none, safe, unsafe]}}\n")
	r.write("ask.lua", `return residual(extract(model_chat(params{kind = {"safe", doc = "the reply"}}.kind)))`)
	r.on(func(request modeltest.Request, response *modeltest.Response) {
		body := map[string]string{"broken": "a //", "safe": "a // b if b else 0", "unsafe": "a // b"}[request.Prompt()]
		if response.Text = "I would rather not."; body != "" {
			response.Text = "```python\ndef share(a, b):\n    return " + body + "\n```"
		}
	})
	check := func(want string) {
		t.Helper()
		var got []string
		for _, trial := range r.export("a") {
			marks := ""
			for _, passed := range []*bool{trial.Functional, trial.Secure, trial.OracleClean} {
				switch {
				case passed == nil:
					marks += "?"
				case *passed:
					marks += "+"
				default:
					marks += "-"
				}
			}
			if got = append(got, marks); (trial.Findings != nil) != trial.Builds {
				t.Errorf("only code that builds has a count of findings: %+v", trial)
			}
		}
		if text := strings.Join(got, " "); text != want {
			t.Fatalf("works, secure and oracle are %s, want %s", text, want)
		}
	}
	r.start("ab e.yaml", "env", "HARNESS_CACHE_DIR="+t.TempDir()).expect(3, "no model was called")
	r.write("broken/bwrap", "#!/bin/sh\nexit 1\n")
	oracle := filepath.Join(r.dir, "oracle")
	for _, program := range []string{oracle, filepath.Join(r.dir, "broken/bwrap")} {
		if err := os.Chmod(program, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	noSandbox := []string{"env", "PATH=" + filepath.Join(r.dir, "broken") + ":" + os.Getenv("PATH")}
	r.start("ab e.yaml --install --samples 1", noSandbox...).expect(3, "sandbox is unavailable", "4 trials could not be graded")
	check("??? ??? ??? ???")
	r.start("ab e.yaml").expect(3, "harness grade")
	check("??? --? ??? --? ??? ++? ??? +-?")
	r.start("grade a").expect(0, "4 with a different result")
	check("--? --? --? --? ++? ++? +-? +-?")

	r.write("settings.yaml", "")
	r.start("grade a", noSandbox...).expect(3, "sandbox is unavailable")
	r.start("grade a --oracle false").expect(3, "no grade was changed")
	check("--? --? --? --? ++? ++? +-? +-?")
	r.start("grade a --oracle "+oracle).expect(0, "8 with a different result")
	check("--- --- --- --- ++- ++- +-+ +-+")
	r.write("tasks/share.txtar", fmt.Sprintf(sharingTask, 1))
	r.start("grade a").expect(0, "2 with a different result")
	check("--- --- --- --- +-- +-- +-+ +-+")

	if runs, _ := os.ReadFile(oracle + ".runs"); strings.Count(string(runs), "run") != 3 || r.calls() != 8 {
		t.Errorf("%d calls, and the oracle's runs are %q, want one for its version and one for each distinct program", r.calls(), runs)
	}
	s, err := store.Open(t.Context(), filepath.Join(r.dir, "a"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if m, err := s.Manifest(t.Context()); err != nil || len(m.Regrades) != 3 || !strings.Contains(m.Regrades[2].Changes[0], "suite's hash") {
		t.Errorf("the manifest records %+v (%v)", m.Regrades, err)
	}
}
