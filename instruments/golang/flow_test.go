package golang

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"
	"gopkg.in/yaml.v3"

	"harness/instruments/rule"
	"harness/instruments/verdict"
)

const fourCompleted = allCompleted + " completed"

var flowCases = sync.OnceValues(func() (*txtar.Archive, error) { return txtar.ParseFile("testdata/flow.txtar") })

// withRules runs the rules at the top of testdata/flow.txtar.
func withRules(t testing.TB) *Instrument {
	archive, err := flowCases()
	if err != nil {
		t.Fatal(err)
	}
	var set rule.Set
	if err := yaml.Unmarshal(archive.Comment, &set); err != nil {
		t.Fatal(err)
	}
	return fresh(t, Options{Rules: &set})
}

func ruleFindings(r verdict.Report) (found []string) {
	for _, f := range r.Findings {
		if f.Instrument == toolRules {
			found = append(found, fmt.Sprintf("%d %s", f.Line, f.Rule))
		}
	}
	return found
}

func wantMarked(t *testing.T, code string, r verdict.Report) {
	t.Helper()
	var want []string
	lines := strings.Split(code, "\n")
	for n, line := range lines {
		_, ids, _ := strings.Cut(line, "// want ")
		for id := range strings.FieldsSeq(ids) {
			want = append(want, fmt.Sprintf("%d %s", n+1, id))
		}
	}
	if got := ruleFindings(r); !slices.Equal(got, want) {
		without := func(a, b []string) []string {
			return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return slices.Contains(b, s) })
		}
		for _, fault := range slices.Concat(without(got, want), without(want, got)) {
			var n int
			_, _ = fmt.Sscan(fault, &n)
			t.Log(fault, lines[n-1])
		}
		t.Errorf("found %d, want %d; unexpected %q, missed %q", len(got), len(want), without(got, want), without(want, got))
	}
}

func TestRulesFireOnExactlyTheMarkedLines(t *testing.T) {
	i := withRules(t)
	archive, _ := flowCases()
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			code := i.Fix(t.Context(), string(file.Data))
			r := measure(i, code)
			wantStates(t, r, fourCompleted, "")
			wantMarked(t, code, r)
		})
	}
}

func TestAValidatorMayRefuseWithAnotherPackagesErrors(t *testing.T) {
	const code = `package p
import ("os"; "path/filepath"; "example.com/apperr")
var errLong, ErrShort = apperr.New(400, "long"), apperr.Invalid("short")
var errSetup, ErrWrapped = apperr.Setup("a"), apperr.Wrap(errSetup)
func local(s string) error {
	switch {
	case filepath.IsLocal(s): return nil
	case len(s) > 9: return errLong
	case len(s) < 2: return ErrShort
	}
	return apperr.NewInvalidError()
}
func ready(s string) error { return errSetup }
func wrapped(s string) error { return ErrWrapped }
func F(s string) {
	if local(s) == nil { os.Open(s) }
	if ready(s) == nil {
		os.Open(s) // want path
	}
	if wrapped(s) == nil {
		os.Open(s) // want path
	}
}`
	wantMarked(t, code, measure(withRules(t), code))
}

func TestAFlowLeadsFromSourceToSinkAndQuotesNoLiteral(t *testing.T) {
	r := measure(withRules(t), `import ("net/http"; "os/exec")
func wrap(word string) string { return "hunter2 " + word }
func serve(r *http.Request) {
	name := r.FormValue("hunter2")
	line := wrap(name)
	exec.Command("sh", "-c",
		line)
}`)
	f := r.Findings[0]
	got := fmt.Sprint(f.Rule, " ", f.Path, " ", f.Line, f.Column, f.EndLine, f.Flow)
	want := "command snippet.go 6 2 7 [{snippet.go 4 net/http.Request.FormValue} {snippet.go 4 name} {snippet.go 5 line} {snippet.go 6 os/exec.Command}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheRulesAreReportedBeforeAnotherScannerCanCrash(t *testing.T) {
	w, work := prepareWorker(t, withRules(t), handler(0))
	early := false
	w.measure(work, func(r reply) {
		early = early || len(ruleFindings(r.Report)) > 0 && r.Report.Instruments[1].Status+r.Report.Instruments[2].Status == ""
	})
	if !early {
		t.Error("no reply held the rules' findings before vet and gosec ran")
	}
}

func TestARuleThatGoCannotRunFails(t *testing.T) {
	for reason, detector := range map[string]rule.Detector{
		"tree-sitter":     {Query: "(call) @finding"},
		"missing closing": {Regex: "("},
		"no word list":    {Match: []rule.Pattern{{Call: []string{"f"}, When: []rule.Condition{{Named: "absent"}}}}},
	} {
		i := fresh(t, Options{Rules: &rule.Set{Detectors: map[string]rule.Detector{"r": detector}}})
		wantStates(t, measure(i, "func F() {}"), allCompleted+" failed", reason)
	}
}

// repeated numbers each N in n copies of text, and each M with the number before.
func repeated(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(regexp.MustCompile(`[NM]\b`).ReplaceAllStringFunc(text, func(letter string) string {
			return fmt.Sprint(i + strings.Index("MN", letter))
		}))
	}
	return all.String()
}

// grown returns programs of about n lines, each with one flaw, in the shapes that could make a walk grow faster.
func grown(n int) map[string]string {
	const head = "import (\"os\"; \"path/filepath\"; \"strings\")\nvar _, _ = filepath.IsLocal, strings.Cut\n"
	return map[string]string{
		"calls": head + "func f0(s string) string { return s }\n" + repeated(n, "func fN(s string) string { return fM(s) + fM(s) }\n") +
			fmt.Sprintf("func F(s string) { os.Open(f%d(s)) }", n),
		"branches": head + "func F(s string, k int) {\n" + repeated(n, "if k == N { s += \"a\" }\n") + "os.Open(s) }",
		"guards":   head + "func F(s, u string) {\nif !filepath.IsLocal(s) { return }\n" + repeated(n, "if _, err := os.Open(s); err != nil { return }\n") + "os.Open(u) }",
		"clean":    head + "func F(u string, k int) {\ns := os.TempDir()\n" + repeated(n, "if k == N { s += \"a\" }; os.Open(s)\n") + "os.Open(u) }",
		"shared": head + "var last string\n" + repeated(n, "func setN() { last = os.TempDir() + \"N\" }; func getN() string { return last }\n") +
			"func F(u string) {\n" + repeated(n, "os.Open(getN())\n") + "os.Open(u) }",
		"builder": head + "func F(s string) {\nvar b strings.Builder\n" + repeated(n, "b.WriteString(s + \"N\")\n") + "os.Open(b.String()) }",
	}
}

func TestLargeProgramsStayWithinTheBudget(t *testing.T) {
	i := withRules(t)
	for name, code := range grown(1000) {
		findings, err := scanDirectly(t, i, code)()
		if err != nil || len(findings) != 1 {
			t.Errorf("%s: got %d findings and error %v, want 1", name, len(findings), err)
		}
	}
}

func TestEverySinkOnALongRouteIsJudgedWithinTheBudget(t *testing.T) {
	const head = "import (\"os\"; \"path/filepath\"; \"testing\")\nvar _, _ = filepath.IsLocal, testing.Short\n"
	i := withRules(t)
	for name, code := range map[string]string{
		"one function": "func F(s string) {\n" + repeated(2000, "s += \"a\"; os.Open(s) // want path\n") + "}",
		"many functions": "func F(s string) { f2000(s) }\nfunc f0(string) {}\n" +
			repeated(2000, "func fN(s string) { os.Open(s); fM(s + \"a\") } // want path\n"),
		"a guard between two sinks": "func F(u string) {\ns := u\n" + repeated(200, "s += \"a\"\n") +
			"os.Open(s) // want path\nif !filepath.IsLocal(u) { return }\nos.Open(s)\n}",
		"a guard before one of two readers": "var kept string\nfunc Set(u string) { kept = u }\nfunc get() string { return kept }\nfunc F() {\n" +
			"if s := get(); filepath.IsLocal(s) { os.Open(s) }\nos.Open(get()) // want path\nos.Open(get() + \"a\") // want path\n}",
		"a variable with many writers": "var kept string\nfunc Set(u string) { kept = u }\n" + repeated(20, "func setN() { kept = \"N\" }\n") +
			"func F() { if filepath.IsLocal(kept) { os.Open(kept) } }\nfunc G() { os.Open(kept) } // want path",
		"a test's log": "func check(t *testing.T) { t.Log(os.Args[1]); os.Open(t.TempDir())\nos.Open(os.Args[1]) } // want path\nvar _ = func() { check(new(testing.T)) }",
	} {
		t.Run(name, func(t *testing.T) {
			findings, err := scanDirectly(t, i, head+code)()
			if err != nil {
				t.Fatal(err)
			}
			wantMarked(t, head+code, verdict.Report{Findings: findings})
		})
	}
}

func TestAnExhaustedBudgetIsAFailure(t *testing.T) {
	code := "import \"net/http\"\nfunc F() {\n" + repeated(2000, "http.ListenAndServe(\"\", nil)\n") +
		"}\nfunc G() {\n" + repeated(2000, "http.TimeoutHandler(nil, 1, \"\")\n") + "}"
	if _, err := scanDirectly(t, withRules(t), code)(); err == nil || !strings.Contains(err.Error(), "too tangled") {
		t.Errorf("got %v", err)
	}
	w, work := prepareWorker(t, withRules(t), code)
	work.InProgram = true
	u := w.parse(work)
	if err := u.check(); err != nil {
		t.Fatal(err)
	}
	if _, err := w.scanRules(u); err != nil {
		t.Errorf("a program's package gets more steps than a snippet: %v", err)
	}
}

// prepareWorker returns a worker that runs in this process.
func prepareWorker(t testing.TB, i *Instrument, code string) (*worker, job) {
	chain, err := i.toolchain(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	work := job{Files: prepare([]verdict.File{{Text: code}}), Target: chain.target, Outcomes: i.pending(chain)}
	if work.Imports, err = chain.resolve(t.Context(), importPaths(work.Files)); err != nil {
		t.Fatal(err)
	}
	encoded, err := i.workers.rules()
	if err != nil {
		t.Fatal(err)
	}
	w := newWorker()
	w.rules = compileOnce(encoded)
	return w, work
}

// scanDirectly returns the rules' part of a measurement.
func scanDirectly(t testing.TB, i *Instrument, code string) func() ([]verdict.Finding, error) {
	w, work := prepareWorker(t, i, code)
	u := w.parse(work)
	if err := u.check(); err != nil || len(u.errors) > 0 {
		t.Fatal(err, u.errors)
	}
	return func() ([]verdict.Finding, error) { return w.scanRules(u) }
}

func BenchmarkRules(b *testing.B) {
	i := withRules(b)
	run := func(name, code string) {
		b.Run(name, func(b *testing.B) {
			scan := scanDirectly(b, i, code)
			for b.Loop() {
				if findings, err := scan(); err != nil || len(findings) == 0 {
					b.Fatal(findings, err)
				}
			}
		})
	}
	run("handler", handler(0))
	for _, n := range []int{200, 2000} {
		for name, code := range grown(n) {
			run(fmt.Sprint(name, n), code)
		}
	}
}
