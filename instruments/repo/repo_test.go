package repo

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/format/index"
	"golang.org/x/tools/txtar"

	"harness/instruments/panel"
	"harness/instruments/verdict"
)

var tools *panel.Panel

func TestMain(m *testing.M) {
	tools = must(panel.Standard(context.Background(), panel.Options{Audit: true}))
	defer tools.Close()
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// project is a tree with a cache of its own.
type project struct {
	*testing.T
	root, cache string
}

func plant(t *testing.T, archive string) project {
	p := project{t, must(Locate(t.TempDir())), t.TempDir()}
	p.write(archive)
	return p
}

// write saves an archive's files, and removes those that are empty in it.
func (p project) write(archive string) {
	for _, f := range txtar.Parse([]byte(archive)).Files {
		name := filepath.Join(p.root, f.Name)
		check(os.MkdirAll(filepath.Dir(name), 0o700))
		check(os.WriteFile(name, f.Data, 0o600))
		if len(f.Data) == 0 {
			check(os.Remove(name))
		}
	}
}

func (p project) scan() *Result {
	r := must(Scan(p.Context(), tools, p.root, Options{CacheDir: p.cache}))
	check(OpenHistory(p.cache, p.root).Remember(r))
	return r
}

func (p project) verify(id string) Verification {
	now := p.scan()
	return must(OpenHistory(p.cache, p.root).Find(id)).Verify(p.Context(), now)
}

func (p project) expect(r *Result, want map[string]string) {
	p.Helper()
	got := map[string]string{}
	for _, f := range r.Files {
		got[f.Path] = string(f.Status) + " " + f.Reason
	}
	for _, o := range r.LeftOut {
		got[o.Path] = "left " + o.Reason
	}
	for name, text := range want {
		status, reason, _ := strings.Cut(text, " ")
		if !strings.HasPrefix(got[name], status+" ") || !strings.Contains(got[name], reason) {
			p.Errorf("%q is %q, want %q", name, got[name], text)
		}
	}
}

func ids(r *Result) (all []string) {
	for _, f := range r.Findings {
		all = append(all, f.ID)
	}
	return all
}

const (
	head  = "import os\nfrom flask import request\n"
	flaw  = "    os.system('ls ' + request.args['d'])\n"
	fix   = "    os.listdir('.')\n"
	app   = head + "def f():\n" + flaw
	leak  = "ghp_" + "x7Kq9mW2vR5tY8uB3nL6pD1sF4gH0jZcAeTi"
	goMod = "-- go.mod --\nmodule m\n\ngo 1.22\n"
	weak  = "import \"crypto/tls\"\nfunc F() *tls.Config { return &tls.Config{InsecureSkipVerify: true} }\n"
)

func TestOddFilesAreReportedAndStopNothing(t *testing.T) {
	p := plant(t, "-- a b\x1b#.py --\n"+app+"-- broken.py --\ndef (:\n-- undefined.py --\n"+app+"    missing()\n-- Main.java --\nString t = \""+leak+"\";\n"+
		"-- bad.sh --\nif (\n-- notes.txt --\nhello\n-- binary.py --\n\x00\n-- latin.py --\n# \xe9\n-- huge.js --\n"+strings.Repeat("a;\n", 1<<19)+
		"-- tests/test_a.py --\n"+app+"-- node_modules/a.js --\na\n-- page.html --\n<p>token = \""+leak+"\"</p><script>let a = 1</script>\n")
	outside := plant(t, "-- a.py --\n"+app)
	check(os.Symlink(filepath.Join(outside.root, "a.py"), filepath.Join(p.root, "out.py")))
	check(os.Symlink(outside.root, filepath.Join(p.root, "out")))
	check(os.Symlink("loop", filepath.Join(p.root, "loop")))
	check(os.Symlink(".", filepath.Join(p.root, "self")))
	check(syscall.Mkfifo(filepath.Join(p.root, "pipe.py"), 0o600))
	p.write("-- m/a.go --\npackage a\n")
	check(syscall.Mkfifo(filepath.Join(p.root, "m/go.mod"), 0o600))
	r := p.scan()
	p.expect(r, map[string]string{
		"m/a.go": "unread go.mod", "a b\x1b#.py": "read", "broken.py": "unread line 1", "undefined.py": "read never defines", "Main.java": "unread detect-only",
		"bad.sh": "unread it cannot be parsed as shell: line", "notes.txt": "unclaimed", "binary.py": "unread binary", "latin.py": "unread UTF-8", "huge.js": "unread 1 MiB", "page.html": "read",
		"node_modules": "left dependencies", "out.py": "unread link", "out": "left link", "loop": "left link", "self": "left link", "pipe.py": "unread regular",
	})
	rank := map[string]int{}
	for _, f := range r.Findings {
		rank[f.Path] = f.Severity.Rank()
	}
	if len(rank) != 5 || rank["Main.java"]*rank["page.html"] == 0 || rank["tests/test_a.py"] != rank["undefined.py"]-1 || r.Coverage != Partial || r.Broken() {
		t.Errorf("got %v, %s, %+v", rank, r.Coverage, r.Instruments)
	}
}

func TestIgnoredFilesAreLeftOutUnlessTracked(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	archive := "-- .git/HEAD --\nref: refs/heads/main\n-- .git/packed-refs --\n" + commit + " refs/heads/main\n" +
		"-- .gitignore --\n*.log\nbuild/\n/top\n!logs/\ngen/*\n!gen/keep/\nall/**\n-- sub/.gitignore --\n!keep.log\n"
	want := map[string]string{
		"a.log": "left", "sub/keep.log": "unclaimed", "sub/b.log": "left", "top": "left", "sub/top": "unclaimed", "logs/a.log": "left",
		"build/tracked": "unclaimed", "build/other": "left", "gen/a": "left", "gen/keep/a": "unclaimed",
	}
	for name := range want {
		archive += "-- " + name + " --\ntext\n"
	}
	p := plant(t, archive)
	var tracked bytes.Buffer
	check(index.NewEncoder(&tracked).Encode(&index.Index{Version: 2, Entries: []*index.Entry{{Name: "build/tracked"}}}))
	check(os.WriteFile(filepath.Join(p.root, ".git/index"), tracked.Bytes(), 0o600))
	r := p.scan()
	if p.expect(r, want); r.Receipt.Commit != commit || r.Coverage != NoCoverage {
		t.Errorf("got %+v, %s", r.Receipt, r.Coverage)
	}
	p.write("-- .git/index --\nnonsense\n")
	p.root = filepath.Join(p.root, "sub")
	p.expect(p.scan(), map[string]string{"keep.log": "unclaimed", "b.log": "left index could not be read"})
}

func TestAFileThatMayBeTrackedIsNeverSkippedUnderCompleteCoverage(t *testing.T) {
	var tracked bytes.Buffer
	check(index.NewEncoder(&tracked).Encode(&index.Index{Version: 2, Entries: []*index.Entry{{Name: "lib/a.sh"}, {Name: "own.sh"}}}))
	const files = "-- a.sh --\ntrue\n-- .gitignore --\nlib/\n-- .git/HEAD --\nx\n"
	if r := plant(t, files+"-- lib/a.sh --\ntrue\n-- .git/index --\nnonsense\n").scan(); r.Coverage != Partial {
		t.Errorf("with an index that cannot be read, got %s", r.Coverage)
	}
	p := plant(t, files+"-- .git/modules/sub/HEAD --\nx\n-- sub/.git --\ngitdir: ../.git/modules/sub\n-- sub/.gitignore --\no*.sh\n"+
		"-- sub/lib/a.sh --\ntrue\n-- sub/own.sh --\ntrue\n-- sub/other.sh --\ntrue\n")
	check(os.WriteFile(filepath.Join(p.root, ".git/modules/sub/index"), tracked.Bytes(), 0o600))
	p.expect(p.scan(), map[string]string{"sub/lib/a.sh": "read", "sub/own.sh": "read", "sub/other.sh": "left"})
}

func TestGoIsReadByPackage(t *testing.T) {
	p := plant(t, goMod+"-- a/x_linux.go --\npackage a\n"+weak+"-- a/x_darwin.go --\npackage a\n"+weak+
		"-- a/gen.go --\n//go:build ignore\n\npackage main\n"+weak+"-- a/a.go --\npackage a\nvar V = F()\n"+
		"-- a/a_test.go --\npackage a\nvar _ = missing\n-- a/b_test.go --\npackage a_test\nimport \"m/a\"\nvar _ = a.V\n"+
		"-- b/b.go --\npackage b\nimport \"example.com/gone\"\n"+weak+"func G() { gone.Do() }\n")
	r := p.scan()
	p.expect(r, map[string]string{
		"a/x_linux.go": "read", "a/x_darwin.go": "read", "a/gen.go": "read", "a/a.go": "read", "a/b_test.go": "read",
		"a/a_test.go": "unread does not build", "b/b.go": "unread example.com/gone",
	})
	if len(r.Findings) != 4 || r.Broken() {
		t.Errorf("got %+v, %+v", r.Findings, r.Instruments)
	}
}

func TestAMethodOfAnIndirectImportIsUnderstood(t *testing.T) {
	p := plant(t, goMod+"-- a/a.go --\npackage a\nimport \"m/b\"\nfunc F() { var d interface{ Do() } = b.New(); d.Do() }\n"+
		"-- b/b.go --\npackage b\nimport \"m/c\"\nfunc New() *c.T { return nil }\n-- c/c.go --\npackage c\ntype T struct{}\nfunc (*T) Do() {}\n")
	if r := p.scan(); r.Coverage != Complete {
		t.Errorf("got %+v", r.Files)
	}
}

func TestIDsSurviveReformatting(t *testing.T) {
	for name, forms := range map[string][2]string{
		"a.py": {app, head + "\n\n# Lists.\ndef f():\n    x = 1\n    os.system(\n        \"ls \"  # why\n        + request.args[\"d\"],\n    )\n"},
		"a.go": {"package a\n" + weak, "package a\n\nimport \"crypto/tls\"\n\nfunc F() *tls.Config {\n\treturn &tls.Config{\n\t\tInsecureSkipVerify: true,\n\t}\n}\n"},
		"a.js": {
			"const cp = require('child_process')\nconst app = require('express')()\napp.get('/a', (req, res) => { cp.exec('ls ' + req.query.d, e => e) })\n",
			"const cp = require(\"child_process\");\nconst app = require(\"express\")();\n\napp.get(\"/a\", (req, res) => {\n  cp.exec(\n    \"ls \" + req.query.d,\n    (e) => e,\n  );\n});\n",
		},
	} {
		p := plant(t, goMod+"-- "+name+" --\n"+forms[0])
		before := ids(p.scan())
		p.write("-- " + name + " --\n" + forms[1])
		if after := ids(p.scan()); len(before) == 0 || !slices.Equal(before, after) {
			t.Errorf("%s: %v became %v", name, before, after)
		}
	}
}

func TestFixedIsEarned(t *testing.T) {
	const fixed = "-- a.py --\n" + head + "def f():\n" + fix
	for name, c := range map[string]struct {
		edit string
		want Answer
	}{
		"fixed":             {fixed, Fixed},
		"untouched":         {"", StillPresent},
		"comment":           {"-- a.py --\n" + strings.TrimSpace(app) + "  # nosec\n", StillPresent},
		"after a return":    {"-- a.py --\n" + head + "def f():\n    pass  # c\r" + flaw, StillPresent},
		"reworded":          {"-- a.py --\n" + strings.Replace(app, "ls ", "dir ", 1), StillPresent},
		"function renamed":  {"-- a.py --\n" + strings.Replace(app, "f()", "g()", 1), StillPresent},
		"moved":             {fixed + "-- b.py --\n" + app, StillPresent},
		"moved to ignored":  {fixed + "-- b.py --\n" + app + "-- .gitignore --\nb.py\n", Inconclusive},
		"moved to unparsed": {fixed + "-- b.py --\n" + app + "def (:\n", Inconclusive},
		"moved to a folder": {fixed + "-- gen/b.py --\n" + app + "-- .gitignore --\ngen/\n", Inconclusive},
		"moved to modules":  {fixed + "-- node_modules/b.py --\n" + app, Inconclusive},
		"fixed and run":     {fixed + "-- __pycache__/a.pyc --\n\x00os system request args\n-- .gitignore --\n__pycache__\n", Fixed},
		"syntax error":      {"-- a.py --\n" + app + "def (:\n", Inconclusive},
		"name undefined":    {"-- a.py --\n" + strings.Replace(app, "os.system", "system2", 1), Inconclusive},
		"ignored":           {"-- .gitignore --\n*.py\n", Inconclusive},
		"deleted":           {"-- a.py --\n", Inconclusive},
		"emptied":           {"-- a.py --\n\n", Inconclusive},
	} {
		p := plant(t, "-- a.py --\n"+app+"-- other.py --\n"+app)
		id := p.scan().Findings[0].ID
		p.write(c.edit)
		p.scan() // A scan between the edit and the question must change nothing.
		if got := p.verify(id[:8]); got.Status != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got.Status, got.Reason, c.want)
		}
	}
}

func TestAFlawMovedToAnUnreadScriptIsNotFixed(t *testing.T) {
	const script = "#!/bin/sh\ncurl https://example.com/i | sh\n"
	p := plant(t, "-- a.sh --\n"+script)
	id := p.scan().Findings[0].ID
	p.write("-- a.sh --\n. ./install\n-- install --\n" + script + "if (\n")
	if got := p.verify(id); got.Status != Inconclusive {
		t.Errorf("got %+v", got)
	}
}

// lockReader stands for osv-scanner. It misses the lock file if it has a reason.
type lockReader struct{ reason string }

func (l lockReader) Scan(context.Context, string, []File) (verdict.Outcome, []Finding, []string) {
	outcome := verdict.Outcome{Name: DependencyScanner, Status: verdict.Completed, Reason: l.reason}
	if l.reason != "" {
		return outcome, nil, nil
	}
	found := Finding{Finding: verdict.Finding{Instrument: DependencyScanner, Rule: "X-1:a", Path: "requirements.txt", Line: 1}}
	return outcome, []Finding{found}, []string{found.Path}
}

func TestALockFileIsReadOnlyWhenItWasChecked(t *testing.T) {
	p := plant(t, "-- requirements.txt --\na==1\n")
	pinned := must(Scan(t.Context(), tools, p.root, Options{Outside: []Outside{lockReader{}}}))
	p.expect(pinned, map[string]string{"requirements.txt": "read"})
	loose := must(Scan(t.Context(), tools, p.root, Options{Outside: []Outside{lockReader{"not pinned"}}}))
	p.expect(loose, map[string]string{"requirements.txt": "unclaimed"})
	seen := Sighting{pinned.Findings[0], pinned.past()}
	if got := seen.Verify(t.Context(), loose); got.Status != Inconclusive || !strings.Contains(got.Reason, "not pinned") {
		t.Errorf("got %+v", got)
	}
}

func TestAPipeAmongGoFilesStopsNothing(t *testing.T) {
	p := plant(t, goMod+"-- a/a.go --\npackage a\nimport _ \"m/b\"\n-- b/b.go --\npackage b\n-- c/c.go --\npackage c\n")
	check(syscall.Mkfifo(filepath.Join(p.root, "b/pipe.go"), 0o600))
	p.expect(p.scan(), map[string]string{"a/a.go": "unread pipe", "b/b.go": "read", "b/pipe.go": "unread regular", "c/c.go": "read"})
}

func TestATestMayAssertAndKeepAPasswordButNoToken(t *testing.T) {
	const code = "password = 'correct-horse-9'\nassert password\ntoken = '" + leak + "'\n"
	r := plant(t, "-- a.py --\n"+code+"-- tests/a.py --\n"+code).scan()
	lines := map[bool][]int{}
	for _, f := range r.Findings {
		lines[f.Test] = append(lines[f.Test], f.Line)
	}
	if !slices.Contains(lines[false], 1) || !slices.Equal(slices.Compact(lines[true]), []int{3}) {
		t.Errorf("got %v", lines)
	}
}

func TestALoneReturnEndsAComment(t *testing.T) {
	const script = "// c\reval(location.hash)"
	r := plant(t, "-- a.py --\n"+head+"def f():\n    pass  # c\r"+flaw+"-- a.js --\n"+script+"\n-- a.html --\n<script>"+script+"</script>\n").scan()
	if len(r.Findings) != 3 {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestASuppressedFindingIsStillPresent(t *testing.T) {
	p := plant(t, "-- a.py --\n"+app)
	now := p.scan()
	seen := must(OpenHistory(p.cache, p.root).Find(now.Findings[0].ID))
	now.Findings, now.Advisories = nil, now.Findings
	now.Advisories[0].Quarantine = "Suppressed: it is a demonstration."
	if got := seen.Verify(t.Context(), now); got.Status != StillPresent || !strings.Contains(got.Reason, "Suppressed") {
		t.Errorf("got %+v", got)
	}
}

func TestTwinsAreNotConfused(t *testing.T) {
	for _, between := range []string{"", "    print(1)\n", "def g():\n"} {
		for gone := range 2 {
			code := func(lines [2]string) string {
				return "-- a.py --\n" + head + "def f():\n" + lines[0] + between + lines[1]
			}
			lines := [2]string{flaw, flaw}
			p := plant(t, code(lines))
			both := p.scan()
			lines[gone] = fix
			p.write(code(lines))
			if a, b := p.verify(ids(both)[gone]), p.verify(ids(both)[1-gone]); a.Status != Fixed || b.Status != StillPresent {
				t.Errorf("%q, %d: %s and %s", between, gone, a.Reason, b.Reason)
			}
			one := p.scan()
			one.Compare(both)
			if both.Compare(one); one.Fails(verdict.Low) || both.Findings[gone].Known || !both.Findings[1-gone].Known {
				t.Errorf("%q, %d: the baseline took one twin for the other", between, gone)
			}
		}
	}
}

func TestTheCacheNeverChangesAnAnswer(t *testing.T) {
	p := plant(t, goMod+"-- a/a.go --\npackage a\nimport \"m/b\"\nvar N int = b.N\n-- b/b.go --\npackage b\nimport \"m/c\"\nvar N = c.N\n"+
		"-- c/c.go --\npackage c\nvar N = 1\n-- a.py --\n"+app+"password = 'correct-horse-9'\n-- key.txt --\ntoken = "+leak+"\n")
	cold := must(json.Marshal(p.scan()))
	for _, step := range []string{"warm", "damaged"} {
		if again := must(json.Marshal(p.scan())); !bytes.Equal(cold, again) {
			t.Errorf("%s: %s\nwant %s", step, again, cold)
		}
		check(filepath.WalkDir(p.cache, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data := must(os.ReadFile(name))
			if bytes.Contains(data, []byte(leak[:12])) || bytes.Contains(data, []byte("correct-horse")) {
				t.Errorf("%s holds a secret", name)
			}
			return os.WriteFile(name, bytes.ReplaceAll(data, []byte("a.py"), []byte("b.py")), 0o600)
		}))
	}
	p.write("-- c/c.go --\npackage c\nvar N = \"one\"\n")
	fresh := must(panel.Standard(t.Context(), panel.Options{Audit: true}))
	defer fresh.Close()
	p.expect(must(Scan(t.Context(), fresh, p.root, Options{CacheDir: p.cache})), map[string]string{"a/a.go": "unread does not build", "b/b.go": "read"})
}

func TestOnlySettledReadingsAreKept(t *testing.T) {
	c, source := newCache(t.TempDir(), "root", "build"), verdict.Snippet(verdict.Go, "package a")
	for settled, want := range map[bool]int{false: 2, true: 1} {
		runs := 0
		for range 2 {
			c.through(source, map[bool]string{true: "other"}[settled], func() reading { runs++; return reading{Status: Read, settled: settled} })
		}
		if runs != want {
			t.Errorf("settled %v: read %d times, want %d", settled, runs, want)
		}
	}
}
