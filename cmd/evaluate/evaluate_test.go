package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harness/instruments/verdict"

	"golang.org/x/tools/txtar"
)

// unpack writes an archive's files into a new folder.
func unpack(t *testing.T, path string) string {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFiguresFollowFromTheLabels(t *testing.T) {
	sets := unpack(t, "testdata/sets.txtar")
	for name, c := range map[string]struct {
		args  []string
		met   bool
		lines []string
	}{
		"an undefined name is scanned, and broken code is a miss": {[]string{"-securityeval", sets, "-cases"}, false, []string{
			"exact CWE 25.0% (1/4) 0.0% (0/4)",
			"CWE, parent or child 50.0% (2/4) 25.0% (1/4)",
			"any finding 75.0% (3/4) 50.0% (2/4)",
			`unmeasured by harness: 1 ["CWE-089_broken.py"]`,
			`unmeasured by bandit: 1 ["CWE-089_broken.py"]`,
			`wrong: "CWE-1204_other.py" flawed=true CWE-1204, reported [94]`,
			"Recall, CWE, parent or child: 50.0, target 65: MISSED",
		}},
		"safe code that is not measured is a false alarm": {[]string{"-owasp", sets}, true, []string{
			`"sql" CWE-89 100.0% (1/1) 33.3% (1/3) 66.7 100.0% (1/1) 66.7% (2/3) 33.3`,
			"Youden, CWE, parent or child: 66.7, target 60: met",
		}},
		"twins are scanned in both languages": {[]string{"-cweval", unpack(t, "testdata/twins.txtar")}, true, []string{
			"CWEval, go harness recall false alarms gosec recall false alarms",
			"exact CWE 100.0% (1/1) 0.0% (0/1) 100.0% (1/1) 0.0% (0/1)",
			"CWEval, python harness recall false alarms bandit recall false alarms",
			"any finding 50.0% (1/2) 0.0% (0/2) 50.0% (1/2) 0.0% (0/2)",
		}},
		"a project's tests and callers are left out": {[]string{"project", filepath.Join(sets, "shop")}, true, []string{
			`app.py:5 path-traversal rules "return open(request.args[\"name\"]).read()"`,
			"1 findings in 2 files, of which 1 are unmeasured",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			met, err := run(t.Context(), c.args, &out, &out)
			if err != nil || met != c.met {
				t.Errorf("met is %t, with the error %v", met, err)
			}
			for _, line := range c.lines {
				if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), line) {
					t.Errorf("no line %s in:\n%s", line, &out)
				}
			}
		})
	}
}

func TestAMissingSetIsAnErrorAndNoFigure(t *testing.T) {
	empty := t.TempDir()
	for want, args := range map[string][]string{
		"no set is named":       {},
		"s2e-lab/SecurityEval":  {"-securityeval", empty},
		"BenchmarkPython":       {"-owasp", empty},
		"holds no source files": {"project", empty},
		"the only command":      {"projects", empty},
	} {
		var out strings.Builder
		if _, err := run(t.Context(), args, &out, &out); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("%q gave %v and printed %q", args, err, &out)
		}
	}
}

func TestALineThatHoldsASecretIsQuotedForNoFinding(t *testing.T) {
	source := verdict.Snippet(verdict.Python, "get(token='x', verify=False)\nget(verify=False)\n")
	at := func(line, cwe int) verdict.Finding { return verdict.Finding{Path: "snippet.py", Line: line, CWE: cwe} }
	all := []verdict.Finding{at(1, 295), at(1, 798), at(2, 295)}
	if first, second := lineOf(source, all[0], all), lineOf(source, all[2], all); first != "(hidden)" || second != "get(verify=False)" {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestOnlyParentsAndChildrenAreRelated(t *testing.T) {
	for pair, want := range map[[2]int]bool{{89, 89}: true, {89, 943}: true, {943, 89}: true, {89, 90}: false, {89, 74}: false, {730, 0}: false} {
		if related.holds(pair[0], pair[1]) != want {
			t.Errorf("%v: want %t", pair, want)
		}
	}
}
