package taint_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"gopkg.in/yaml.v3"

	"harness/instruments/rule"
	"harness/instruments/taint"
	"harness/instruments/verdict"
)

func fromYAML(text []byte, language verdict.Language) (*taint.Instrument, error) {
	var set rule.Set
	if err := yaml.Unmarshal(text, &set); err != nil {
		return nil, err
	}
	instrument, err := taint.New(&set, language)
	if err != nil {
		return nil, err
	}
	return instrument, instrument.Validate()
}

func engine(t testing.TB, language verdict.Language) *taint.Instrument {
	t.Helper()
	text, err := os.ReadFile("testdata/" + string(language) + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	instrument, err := fromYAML(text, language)
	if err != nil {
		t.Fatal(err)
	}
	return instrument
}

func examples(t testing.TB, language verdict.Language) map[string]verdict.Source {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + string(language) + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	sources := map[string]verdict.Source{}
	for _, f := range archive.Files {
		name, _, _ := strings.Cut(f.Name, "/")
		sources[name] = verdict.Source{Language: language, Files: append(sources[name].Files, verdict.File{Path: f.Name, Text: string(f.Data)})}
	}
	return sources
}

func findsWhatIsWanted(t *testing.T, language verdict.Language) {
	instrument := engine(t, language)
	for name, source := range examples(t, language) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := instrument.Measure(t.Context(), source)
			if !report.Finished(verdict.Scan) {
				t.Fatal(report.Instruments)
			}
			for _, f := range source.Files {
				for i, line := range strings.Split(f.Text, "\n") {
					found := slices.ContainsFunc(report.Findings, func(x verdict.Finding) bool { return x.Path == f.Path && x.Line == i+1 })
					if found != strings.HasSuffix(line, " want") {
						t.Errorf("%s:%d: found is %t: %s", f.Path, i+1, found, line)
					}
				}
			}
			if again := instrument.Measure(t.Context(), source); !reflect.DeepEqual(report, again) {
				t.Error("a second run gave another report")
			}
		})
	}
}

func TestPythonFindingsAreOnTheWantedLines(t *testing.T) { findsWhatIsWanted(t, verdict.Python) }

func TestAFindingIsReportedOnceWithItsFlow(t *testing.T) {
	code := "def use(text):\n    sink(text)\nname = source()\nquery = 'hunter2' + name\nuse(query)\nuse(name)\n"
	findings := engine(t, verdict.Python).Measure(t.Context(), verdict.Snippet(verdict.Python, code)).Findings
	if len(findings) != 1 {
		t.Fatal(findings)
	}
	var flow []string
	for _, step := range findings[0].Flow {
		flow = append(flow, fmt.Sprint(step.Line, " ", step.Text))
	}
	if want := []string{"3 source", "3 name", "4 query", "1 text", "2 sink"}; !slices.Equal(flow, want) {
		t.Errorf("flow is %q, want %q", flow, want)
	}
}

func TestParametersAreNotEntriesInALargerProgram(t *testing.T) {
	source := verdict.Snippet(verdict.Python, "def run(command):\n    sink(command)\n")
	for dir, want := range map[string]int{"": 1, "app": 0} {
		source.Dir = dir
		if got := engine(t, verdict.Python).Measure(t.Context(), source).Findings; len(got) != want {
			t.Errorf("with Dir %q: %v", dir, got)
		}
	}
}

func TestBadRulesAreRefusedByName(t *testing.T) {
	for detector, want := range map[string]string{
		`{regex: "("}`:                                         "missing closing )",
		`{query: "(nope) @finding"}`:                           "nope",
		`{query: "(call) @other"}`:                             "@finding",
		`{query: "((call) @finding (#like? @finding \"x\"))"}`: "#like?",
		`{query: "((call) @finding (#resolves? @finding))"}`:   "#resolves?",
		`{match: [{call: [f], when: [{not: {is: "["}}]}]}`:     "missing closing ]",
		`{match: [{call: [f], when: [{named: colours}]}]}`:     "colours",
		`{match: [{literal: [T]}]}`:                            "Go alone",
		`{taint: [{guards: [{call: [f]}]}]}`:                   "outcome",
	} {
		_, err := fromYAML([]byte("detectors: {mine: "+detector+"}"), verdict.Python)
		if err == nil || !strings.Contains(err.Error(), "rule mine") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", detector, err)
		}
	}
}

func TestCodeThatCannotBeReadIsNeverASuccess(t *testing.T) {
	instrument := engine(t, verdict.Python)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx          context.Context
		code, reason string
	}{
		{t.Context(), "x = 1\ndef f(:\n", "line 2 cannot be parsed"},
		{t.Context(), "x = " + strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000), "nested"},
		{t.Context(), strings.Repeat("x = 1\n", 200_000), "larger"},
		{t.Context(), "if a: pass\n" + strings.Repeat("elif a: pass\n", 20_001), "too involved"},
		{t.Context(), "def f(x):\n if x:\n  return\n \\\n sink(x)\n", "line 4 holds only a backslash"},
		{cancelled, "x = 1\n", "canceled"},
	} {
		outcome := instrument.Measure(c.ctx, verdict.Snippet(verdict.Python, c.code)).Instruments[0]
		if outcome.Status != verdict.Failed || !strings.Contains(outcome.Reason, c.reason) {
			t.Errorf("want %q, got %+v", c.reason, outcome)
		}
	}
}

func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestCostlyCodeKeepsItsFinding(t *testing.T) {
	instrument := engine(t, verdict.Python)
	loops := "x = source()\n"
	for depth := range 18 {
		loops += fmt.Sprintf("%[1]sn%[2]d = 0\n%[1]sfor x in x:\n%[1]s n%[2]d += 1\n", strings.Repeat(" ", depth), depth)
	}
	for name, code := range map[string]string{
		"calls that double": repeated(40, "def f%[1]d(x):\n f%[2]d(x)\n f%[2]d(x)\n") + "def f40(x):\n sink(x)\nf0(source())\n",
		"a deep source":     repeated(40, "def f%d():\n return f%d()\n") + "def f40():\n return source()\nsink(f0())\n",
		"text that doubles": "x = 'ab'\n" + strings.Repeat("x = x + x\n", 200) + "sink(x + source())\n",
		"many branches":     "v0 = source()\n" + repeated(2000, "v%[2]d = ''\nif c():\n v%[2]d = v%[1]d\n") + "sink(v2000)\n",
		"many returns":      "def f():\n v0 = source()\n" + repeated(2000, " v%[2]d = v%[1]d\n if c(): return\n") + " sink(v2000)\n",
		"a long try":        "v0 = source()\ntry:\n" + repeated(2000, " v%[2]d = g(v%[1]d)\n") + "except E:\n sink(v2000)\n",
		"a large table":     "d = {}\n" + repeated(2000, "d['k%d'] = %d\n") + "d['z'] = source()\nsink(d['z'])\n",
		"many checks":       "def ok(x):\n return valid(x)\n" + repeated(2000, "v%d = source()\nif ok(v%[1]d): sink(v%[1]d, %d)\n") + "sink(v0)\n",
		"a shared table": "T = [" + strings.Repeat("["+strings.Repeat("[1,2,3],", 90)+"],", 30) + "]\n" + strings.Repeat("g(T)\n", 6000) +
			"T[0][0][0] = source()\nsink(T)\n",
		"a cycle":      "a = []\na.append(a)\na.append(source())\nsink(a)\n",
		"nested loops": loops + strings.Repeat(" ", 18) + "sink(x)\n",
	} {
		if report := instrument.Measure(t.Context(), verdict.Snippet(verdict.Python, code)); !report.Finished(verdict.Scan) || len(report.Findings) != 1 {
			t.Errorf("%s: %v, with %d findings", name, report.Instruments, len(report.Findings))
		}
	}
}

func BenchmarkMeasure(b *testing.B) {
	instrument, code := engine(b, verdict.Python), examples(b, verdict.Python)["functions.py"].Files[0].Text
	for _, copies := range []int{1, 10, 100} {
		source := verdict.Snippet(verdict.Python, strings.Repeat(code, copies))
		b.Run(fmt.Sprint(copies), func(b *testing.B) {
			for b.Loop() {
				instrument.Measure(b.Context(), source)
			}
		})
	}
}

func TestMangledCodeNeverBreaksTheEngine(t *testing.T) {
	instrument := engine(t, verdict.Python)
	tokens := regexp.MustCompile(`\w+|\S`)
	for name, source := range examples(t, verdict.Python) {
		random, code := rand.New(rand.NewPCG(1, 2)), source.Files[0].Text
		places := tokens.FindAllStringIndex(code, -1)
		for range 30 {
			at, from := places[random.IntN(len(places))], places[random.IntN(len(places))]
			mangled := code[:at[0]] + code[from[0]:from[1]] + code[at[1]:]
			reason := instrument.Measure(t.Context(), verdict.Snippet(verdict.Python, mangled)).Instruments[0].Reason
			if reason != "" && !strings.Contains(reason, "cannot be parsed") {
				t.Errorf("%s with byte %d changed: %s", name, at[0], reason)
			}
		}
	}
}
