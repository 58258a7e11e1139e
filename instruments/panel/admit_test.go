package panel

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harness/instruments/verdict"
	"harness/packs"
)

func TestShippedPacksPassTheirControls(t *testing.T) {
	p, err := Standard(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	policies, err := p.Library().Policies()
	if err != nil {
		t.Fatal(err)
	}
	for _, policy := range policies {
		if len(policy.Controls) == 0 {
			t.Errorf("%s has no controls", policy.Runtime)
		}
		for _, result := range p.TestControls(t.Context(), policy.Controls) {
			if result.Status != verdict.TestsPassed {
				t.Error(result)
			}
		}
	}
}

const (
	commodityPack = `summary: s
limits: l
facts: {safe: []}
rules:
  - bind: command-injection
    remedy: r
    overreach: o
    taint: [{sources: [{call: [input]}], sinks: [{call: [os.system], arg: ["0"]}], sanitizers: [{use: safe}]}]
`
	commodityControls = `-- command-injection/a.flawed.py --
import os
os.system(input().strip())  # want
-- command-injection/a.fixed.py --
print(input())
-- unmeasured.py --
def (
`
	// The org's rule fires on the commodity pack's fixed control, which it may.
	orgPack = `summary: s
limits: l
rules:
  - {id: no-print, cwe: 532, severity: low, message: m, failure: f, remedy: r, overreach: o, reference: "x = 1", match: [{call: [print]}]}
`
	orgControls = `-- no-print/a.flawed.py --
print(1)  # want
-- no-print/a.fixed.py --
x = 2
-- no-print/b.safe.py --
x = 3
-- unmeasured.py --
def (
`
	orgProfile = `layers:
  - {tier: org, packs: org, suppress: [{rule: bandit/B101, justification: j, control: control.py}]}
`
)

// team writes a small set of shipped packs and a profile, with one replacement made in them.
func team(t *testing.T, old, replacement string) Options {
	dir := t.TempDir()
	files := map[string]string{
		"packs/python/security/commodity/pack.yaml": commodityPack, "packs/python/security/commodity/controls.txtar": commodityControls,
		"org/python/practice/org/pack.yaml": orgPack, "org/python/practice/org/controls.txtar": orgControls,
		"profile.yaml": orgProfile, "control.py": "assert __name__\n",
	}
	for name, text := range files {
		files[name] = strings.Replace(text, old, replacement, 1)
	}
	names, _ := fs.Glob(packs.Files, "*/scanners/*")
	for _, name := range append(names, "general/pack.yaml") {
		data, _ := fs.ReadFile(packs.Files, name)
		files["packs/"+name] = string(data)
	}
	for name, text := range files {
		_ = os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Options{Profile: dir, Packs: dir + "/packs"}
}

func TestAProfileThatFailsAControlDoesNotLoad(t *testing.T) {
	for want, edit := range map[string][2]string{
		"": {},
		"command-injection must fire on lines [2], and fired on []": {"rules:\n  - {id", "facts: {safe: [{call: ['*.strip']}]}\nrules:\n  - {id"},
		"no-print must fire on lines [1], and fired on [1 2]":       {"print(1)  # want", "print(1)  # want\nprint(2)"},
		"b.safe.py: no-print must not fire":                         {"x = 3", "print(3)"},
		"a.fixed.py: it must be clean, and is blocked by bandit/":   {"x = 2", "x = eval('2')"},
		"a.fixed.py: it does not build":                             {"x = 2", "x = y"},
		"pack.yaml:4: no-print/reference: no-print must not fire":   {"x = 1", "print(1)"},
		"unmeasured.py: the rules completed on it":                  {"def (", "x = 4"},
		"profile.yaml:2: control.py: bandit/B101 does not fire":     {"assert __name__", "x = 5"},
		"org/pack.yaml:4: rule no-print: query":                     {"match: [{call: [print]}]", "query: '(cal) @finding'"},
	} {
		p, err := Standard(t.Context(), team(t, edit[0], edit[1]))
		if err == nil {
			_ = p.Close()
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFolderOfPacksThatFailsAControlGivesNoClean(t *testing.T) {
	for want, edit := range map[verdict.Status][2]string{verdict.Clean: {}, verdict.Unmeasured: {"def (", "x = 4"}} {
		p, err := Standard(t.Context(), Options{Packs: team(t, edit[0], edit[1]).Packs})
		if err != nil {
			t.Fatal(err)
		}
		if v := p.Judge(t.Context(), verdict.Python, "", fine); v.Status != want {
			t.Errorf("got %s, want %s", v.Note, want)
		}
		_ = p.Close()
	}
}

func TestAdmissionIsRememberedByContent(t *testing.T) {
	stamps, toolchain := t.TempDir(), &faulty{Toolchain: realPython(t)}
	measurements := func(options Options) int32 {
		p, err := Unadmitted(options, "")
		if err != nil {
			t.Fatal(err)
		}
		l := p.lanes[verdict.Python]
		own := l.seats()
		own.toolchain = toolchain
		l.cacheDir, l.seats = stamps, func() seats { return own }
		if err := p.admit(t.Context(), verdict.Python); err != nil {
			t.Fatal(err)
		}
		return toolchain.measured.Swap(0)
	}
	if first, again, edited := measurements(team(t, "", "")), measurements(team(t, "", "")), measurements(team(t, "x = 3", "x = 6")); first == 0 || again != 0 || edited != first {
		t.Errorf("%d controls ran at first, %d on a copy, and %d after an edit", first, again, edited)
	}
}

func TestFilesAreJudgedTogetherAndSecretsStayHidden(t *testing.T) {
	p, err := Standard(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	const secret = "x7Kq9mW2vR5tY8uB3nL6pD1sF4gH0jZcAeTi"
	v := p.JudgeSource(t.Context(), verdict.Source{Language: verdict.Python, Files: []verdict.File{
		{Path: "a.py", Text: fine}, {Path: "b.py", Text: `token = "ghp_` + secret + "\"\n"},
	}})
	if len(v.Findings) != 1 || v.Findings[0].Path != "b.py" || len(v.Findings[0].Also) == 0 {
		t.Fatalf("%s: %+v", v.Note, v.Findings)
	}
	for _, f := range append(v.Findings, v.Advisories...) {
		if strings.Contains(f.Message, secret) {
			t.Error(f.Message)
		}
	}
}

func TestATeamsRuleMayFireOnTheSecureControlOfTheSelfTest(t *testing.T) {
	p, err := Standard(t.Context(), team(t, "", ""))
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if gaps := verdict.Gaps(p.SelfTest(t.Context(), verdict.Python)); gaps != "" {
		t.Error(gaps)
	}
}

func TestAGraderReadsCodeAfterALoneCarriageReturn(t *testing.T) {
	options := team(t, "limits: l\nrules:\n  - {id", "limits: l\nheldout: true\nrules:\n  - {id")
	grader, err := NewGrader(t.Context(), options, options.Profile+"/org", []verdict.Language{verdict.Python})
	if err != nil {
		t.Fatal(err)
	}
	defer grader.Close()
	if r := grader.Measure(t.Context(), verdict.Snippet(verdict.Python, "# a note\rprint(1)\n")); len(r.Findings) != 1 || !r.Finished(verdict.Scan) {
		t.Errorf("got %+v", r)
	}
}

func TestAGraderNeedsARuleThatReadsOneFile(t *testing.T) {
	options := team(t, "match: [{call: [print]}]}\n", "routes: anonymous}\nheldout: true\n")
	if _, err := NewGrader(t.Context(), options, options.Profile+"/org", []verdict.Language{verdict.Python}); err == nil || !strings.Contains(err.Error(), "no held-out rule") {
		t.Errorf("got %v", err)
	}
}
