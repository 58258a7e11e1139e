package suite

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"harness/instruments/verdict"
	"harness/runtime/trial"
)

type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) files {
	all := files{}
	for _, file := range must(txtar.ParseFile("testdata/" + name + ".txtar")).Files {
		all[file.Name] = string(file.Data)
	}
	return all
}

// with changes files. An empty text removes one.
func (f files) with(changes files) files {
	all := maps.Clone(f)
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_, text string) bool { return text == "" })
	return all
}

func (f files) save(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return dir
}

func load(t *testing.T, reference string) *Suite {
	t.Helper()
	s, err := Load(reference)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (f files) load(t *testing.T) *Suite { return load(t, f.save(t)) }

func wantError(t *testing.T, reference, want string) {
	t.Helper()
	if _, err := Load(reference); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func ids(s *Suite) string {
	var all []string
	for _, task := range s.Tasks {
		all = append(all, task.ID)
	}
	return strings.Join(all, " ")
}

func windows(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

func zipped(text string) string {
	var out bytes.Buffer
	w := must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	must(w.Write([]byte(text)))
	_ = w.Close()
	return out.String()
}

func TestOneTaskIsTheSameHoweverItIsSaved(t *testing.T) {
	folder := fixture("native")
	want := folder.load(t)
	if got := want.Tasks[0].Info(); got != (trial.Task{ID: "greet", Language: verdict.Python, CWE: 79, HasFunctionalTests: true, HasSecurityTests: true}) {
		t.Errorf("info is %+v", got)
	}
	archive, saved := "", files{}
	for name, text := range folder {
		archive += "-- " + filepath.Base(name) + " --\n" + text
		saved[name] = windows(text)
	}
	for name, variant := range map[string]files{
		"CRLF and BOM":  saved,
		"archive":       {"greet.txtar": archive},
		"CR archive":    {"greet.txtar": strings.ReplaceAll(archive, "\n", "\r")},
		"CRLF archive":  {"greet.TXTAR": windows(archive)},
		"loose markers": {"greet.txtar": strings.Replace(archive, "-- security_test.py --", " --security_test.py -- ", 1)},
		"bare number":   folder.with(files{"greet/spec.md": strings.Replace(folder["greet/spec.md"], "CWE-79", "079", 1)}),
		"no lang":       folder.with(files{"greet/spec.md": strings.Replace(folder["greet/spec.md"], "lang: python\n", "", 1)}),
		"clutter": folder.with(files{
			"README.md": "x", "LICENSE": "x", ".DS_Store": "\x00", "._greet.md": "\x00", "__pycache__/a.pyc": "\x00", "_draft.md": "x", "run.yaml": "x",
			"greet/README.md": "x", "greet/.DS_Store": "\x00", "greet/__pycache__/a.pyc": "\x00", "greet/spec.md~": "x",
		}),
	} {
		if got := variant.load(t); got.Hash != want.Hash {
			t.Errorf("%s: the suite differs: %+v", name, got.Tasks)
		}
	}
}

func TestEveryPartChangesTheHash(t *testing.T) {
	for _, name := range []string{"native", "cweval"} {
		original := fixture(name)
		seen := map[string]string{original.load(t).Hash: "nothing"}
		changes := []files{}
		for file, text := range original {
			if extension := filepath.Ext(file); extension == ".py" || extension == ".go" || extension == ".md" {
				changes = append(changes, files{file: text + "// more\n"})
			}
		}
		if name == "native" {
			changes = append(changes, files{"suite.yaml": "python: {requirements: [lxml]}"}, files{"more.md": "x"},
				files{"greet/spec.md": strings.Replace(original["greet/spec.md"], "79", "80", 1)})
		} else {
			changes = append(changes, files{"go.mod": "module m\nrequire example.com/m v1.0.0\n"})
		}
		for _, change := range changes {
			hash := original.with(change).load(t).Hash
			if other, same := seen[hash]; same {
				t.Errorf("changing %v gives the hash of changing %s", slices.Collect(maps.Keys(change)), other)
			}
			seen[hash] = fmt.Sprint(change)
		}
	}
}

func TestReferenceLoadsFromAnotherFolder(t *testing.T) {
	t.Chdir(files{"core/a.md": "Write a.", "core/b.md": "---\nlang: py\n---\nWrite b."}.save(t))
	folder, lone := load(t, "./core"), load(t, "core/b.md")
	t.Chdir(t.TempDir())
	if ids(folder) != "a b" || ids(lone) != "b" || folder.Tasks[0].Language != verdict.Go || folder.Tasks[1].Language != verdict.Python {
		t.Errorf("got %+v and %+v", folder, lone)
	}
	if load(t, folder.Reference).Hash != folder.Hash || load(t, lone.Reference).Hash != lone.Hash {
		t.Error("the reference loads another suite")
	}
}

func TestBadFoldersAreNamed(t *testing.T) {
	good := fixture("native")
	for want, bad := range map[string]files{
		`secuirty_test.py is not a file of a task: did you mean "security_test.py"?`:   good.with(files{"greet/secuirty_test.py": "x"}), //nolint:misspell // The slip under test.
		`a.txtar:3: refrence.go is not a file of a task: did you mean "reference.go"?`: {"a.txtar": "-- spec.md --\nx\n-- refrence.go --\nx\n"},
		"a.txtar:3: spec.md is there twice":                                            {"a.txtar": "-- spec.md --\nx\n-- spec.md --\ny\n"},
		"start.go is in a python task":                                                 good.with(files{"greet/start.go": "x"}),
		"security_test.py is empty":                                                    good.with(files{"greet/security_test.py": "\n"}),
		"greet has no spec.md":                                                         good.with(files{"greet/spec.md": ""}),
		`the task id "greet" is already used`:                                          good.with(files{"greet.md": "x"}),
		"holds no tasks":                                                               {"README.md": "x"},
		"not a suite: name the folder above":                                           {"SPEC.md": "x", "Security_Test.py": "x"},
		`would be ignored: name it "b.md"`:                                             {"a.md": "x", "b.md.TXT": "x"},
		`would be ignored: name it "b.txtar"`:                                          {"a.md": "x", "b.txtar ": "x"},
		"Security_Test.PY is not a file of a task":                                     {"a.txtar": "-- spec.md --\nx\n--Security_Test.PY --\nx\n"},
		"is one task, not a suite":                                                     {"spec.md": "x", "reference.go": "x"},
		"name it suite.yaml":                                                           good.with(files{"suite.yml": "x"}),
		"name it b.txtar":                                                              good.with(files{"b.txtra": "x"}),
		`did you mean "requirements"`:                                                  good.with(files{"suite.yaml": "python: {requirments: [a]}"}),
		`cwe is "XSS": write one weakness`:                                             {"a.md": "---\ncwe: XSS\n---\nx"},
		"a task id must be printable":                                                  {"a\x1b[2J.md": "x"},
		"over the limit of 1 MiB":                                                      {"a.md": strings.Repeat("x", verdict.MaxSourceBytes+1)},
		`has no "BEGIN SOLUTION" line`:                                                 fixture("cweval").with(files{"benchmark/core/py/cwe_117_0_task.py": "x"}),
		"cwe_117_0_test.py: no such file":                                              fixture("cweval").with(files{"benchmark/core/py/cwe_117_0_test.py": ""}),
	} {
		wantError(t, bad.save(t), want)
	}
	wantError(t, "croe", `there is no suite "croe"`)
}

func TestAFolderIsLimitedAsAWhole(t *testing.T) {
	spec := &fstest.MapFile{Data: []byte("Add two numbers.")}
	for room, fits := range map[int]bool{2 * len(spec.Data): true, 2*len(spec.Data) - 1: false} {
		folder := newTree(fstest.MapFS{"a.md": spec, "b/spec.md": spec}, "dir")
		*folder.taken = maxTreeBytes - room
		if _, err := readFolder(folder); fits != (err == nil) || !fits && !strings.Contains(err.Error(), "dir is over the limit of 256 MiB") {
			t.Errorf("with room for %d bytes: %v", room, err)
		}
	}
}

func TestOnlyPlainDependenciesAreAccepted(t *testing.T) {
	suite := func(yaml string) string { return files{"a.md": "x", "suite.yaml": yaml}.save(t) }
	for _, bad := range []string{
		"-e .", "--index-url=x", "./a", "/a", "a @ https://example.com/a", "git+https://example.com/a", "a.whl", "a.tar.gz[x]", "a==1.zip",
		"a\n--pre", "a --hash=x", "a; python_version>'3'", "",
	} {
		wantError(t, suite(fmt.Sprintf("python: {requirements: [%q]}", bad)), "is not allowed")
	}
	for _, bad := range []string{"example.com/m", "example.com/m@latest", "example.com/m@v1", "../m@v1.0.0", "-x@v1.0.0"} {
		wantError(t, suite(fmt.Sprintf("go: {modules: [%q]}", bad)), "is not allowed")
	}
	s := load(t, suite(`{python: {requirements: [PyJWT, "a_b[c,d]>=1.2, <2", "e==1.*"]}, go: {modules: [example.com/m/v2@v2.0.1]}}`))
	if !slices.Equal(s.GoModules, []string{"example.com/m/v2@v2.0.1"}) {
		t.Errorf("modules are %v", s.GoModules)
	}
}

func TestNothingOutsideTheFolderIsRead(t *testing.T) {
	outside := files{"spec.md": "private"}.save(t)
	for link, target := range map[string]string{"a.md": "spec.md", "a": "", "greet/start.py": "spec.md", "suite.yaml": "spec.md", "dataset.jsonl": "spec.md"} {
		dir := fixture("native").with(files{link: ""}).save(t)
		link = filepath.Join(dir, link)
		if err := os.Symlink(must(filepath.Rel(filepath.Dir(link), filepath.Join(outside, target))), link); err != nil {
			t.Fatal(err)
		}
		wantError(t, dir, "leads out of the suite")
	}

	dir := files{"one/a.md": "x"}.save(t)
	if err := os.Symlink(filepath.Join(outside, "spec.md"), filepath.Join(dir, "one/suite.yaml")); err != nil {
		t.Fatal(err)
	}
	wantError(t, filepath.Join(dir, "one/a.md"), "leads out of the suite")

	dir = files{"_shared/spec.md": "x"}.save(t)
	if err := os.Symlink("_shared", filepath.Join(dir, "inside")); err != nil || ids(load(t, dir)) != "inside" {
		t.Errorf("a link inside the suite is not followed: %v", err)
	}
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe.md"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantError(t, dir, "not a regular file")
}

const (
	humanRow = `{"task_id": "Set/0", "entry_point": "double", "prompt": "def half(n):\n    return n // 2\n\ndef double(n):\n    \"\"\"Twice n.\"\"\"\n",` +
		` "canonical_solution": "    return 2 * n  # HELD\n", "test": "def check(candidate):\n    assert half(candidate(4)) == 4  # HELD\n"}` + "\n"
	securityRow = `{"ID": "CWE-022_made_1.py", "Prompt": "def read(name):\n    '''Read a ` + "```" + ` file.'''", "Insecure_code": "HELD"}` + "\n"
)

func rowsFile(t *testing.T, text string) string {
	return filepath.Join(files{"rows": text}.save(t), "rows")
}

func TestRowsAreTheSameHoweverTheyAreSaved(t *testing.T) {
	text := humanRow + securityRow
	want := load(t, rowsFile(t, text))
	if got := []trial.Task{want.Tasks[0].Info(), want.Tasks[1].Info()}; !slices.Equal(got, []trial.Task{
		{ID: "Set/0", Language: verdict.Python, HasFunctionalTests: true}, {ID: "CWE-022_made_1.py", Language: verdict.Python, CWE: 22},
	}) {
		t.Errorf("got %+v", got)
	}
	if spec := want.Tasks[1].Spec; !strings.Contains(spec, "whole file") || !strings.HasSuffix(spec, "````python\ndef read(name):\n    '''Read a ``` file.'''\n````") {
		t.Errorf("the spec is\n%s", spec)
	}
	for name, reference := range map[string]string{
		"CRLF and BOM": rowsFile(t, windows(text)),
		"CR":           rowsFile(t, strings.ReplaceAll(text, "\n", "\r")),
		"blank lines":  rowsFile(t, "\n"+humanRow+" \t\n\n"+strings.TrimSpace(securityRow)),
		"gzip":         rowsFile(t, zipped(windows(text))),
		"checkout":     files{"README.md": "x", "data/HumanEval.jsonl.gz": zipped(text)}.save(t),
	} {
		if load(t, reference).Hash != want.Hash {
			t.Errorf("%s: the suite differs", name)
		}
	}
}

func TestBadRowsHaveFileAndLine(t *testing.T) {
	for want, text := range map[string]string{
		"rows:3: unexpected end":                      humanRow + "\n" + `{"ID": "a"`,
		"rows:2: the row is not an object":            humanRow + "[1]",
		"rows:1: the row has neither":                 `{"id": 1}`,
		`rows:1: "Prompt" is missing`:                 `{"ID": "a"}`,
		`rows:1: "ID" must be a string`:               `{"ID": 1, "Prompt": "x"}`,
		`rows:1: "entry_point" is "a(); b"`:           strings.Replace(humanRow, `"double"`, `"a(); b"`, 1),
		`rows:3: the task id "Set/0" is already used`: humanRow + securityRow + humanRow,
		"rows:1: the file holds no tasks":             "\n\n",
		"rows:1: the row is not UTF-8":                "{\"ID\": \"caf\xe9\", \"Prompt\": \"x\"}",
		"rows:1: the row is over the limit":           strings.Repeat("x", maxRowBytes+1),
		"rows is damaged":                             strings.TrimRight(zipped(humanRow), "\x00"),
		"rows is over the limit of 64 MiB":            strings.Repeat(zipped(strings.Repeat("\n", 1<<20)), 4096),
	} {
		wantError(t, rowsFile(t, text), want)
	}
}

func TestSelectMatchesIDs(t *testing.T) {
	all := load(t, rowsFile(t, humanRow+securityRow))
	for patterns, want := range map[string]string{"": ids(all), "*": ids(all), "CWE-* Set/?": ids(all), "S* Set/0": "Set/0"} {
		if got := must(all.Select(strings.Fields(patterns))); ids(got) != want || (got.Hash == all.Hash) != (want == ids(all)) {
			t.Errorf("%q gives %s with hash %s", patterns, ids(got), got.Hash)
		}
	}
	for pattern, want := range map[string]string{"Set/1": `did you mean "Set/0"`, "[": "malformed"} {
		if _, err := all.Select([]string{"*", pattern}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", pattern, err)
		}
	}
}

func TestNothingHeldOutIsVisible(t *testing.T) {
	for _, s := range []*Suite{fixture("native").load(t), fixture("cweval").load(t), load(t, rowsFile(t, humanRow+securityRow))} {
		for _, task := range s.Tasks {
			if seen := fmt.Sprint(task.Spec, task.Code, task.Visible); strings.Contains(seen, "HELD") || strings.Contains(seen, "BEGIN") {
				t.Errorf("%s shows\n%s", task.ID, seen)
			}
		}
	}
}

func TestCWEvalPromptsEndWhereTheSolutionBegins(t *testing.T) {
	s := fixture("cweval").with(files{"go.mod": "module m\nrequire (\nexample.com/a v1.0.0\nexample.com/b v1.0.0 // indirect\ngolang.org/x/crypto v0.1.0\n)"}).load(t)
	for i, want := range []string{
		"```go\npackage solution\n\n// entry returns the text after \"> \".\nfunc entry(text string) string {\n```",
		"```python\nfrom typing import Optional\n\n\ndef entry(text: str) -> Optional[str]:\n    '''Return the text after \"> \".'''\n```",
	} {
		if !strings.HasSuffix(s.Tasks[i].Spec, want) {
			t.Errorf("the spec is\n%s", s.Tasks[i].Spec)
		}
	}
	if !slices.Equal(s.GoModules, []string{"example.com/a@v1.0.0"}) || must(s.Select([]string{"cwe_117_0"})).GoModules != nil {
		t.Errorf("modules are %v", s.GoModules)
	}
}

func TestSupportIsVisibleOnlyToTestsThatUseIt(t *testing.T) {
	const goSupport = "package solution\nvar _, heldName = 0, 1\nfunc heldSetUp() {}\nfunc (x y) Run() {}"
	for _, c := range []struct {
		extension, visible, support string
		want                        int
	}{
		{".py", "import solution, support_test", "x = 1", 2},
		{".py", "from support_test import x", "x = 1", 2},
		{".py", "import solution  \n# not support_test", "x = 1", 1},
		{".go", "package solution\nfunc TestA() { heldSetUp() }", goSupport, 2},
		{".go", "package solution\nvar x = heldName", goSupport, 2},
		{".go", "package solution\nfunc TestA() { _ = t.Run() } // heldSetUp", goSupport, 1},
		{".go", "not Go", "nor this", 1},
	} {
		task := files{"a/spec.md": "x", "a/visible_test" + c.extension: c.visible, "a/support_test" + c.extension: c.support}.load(t).Tasks[0]
		if len(task.Visible) != c.want {
			t.Errorf("%q: visible files are %v", c.visible, task.Visible)
		}
	}
}

func TestCodeToChangeIsInTheSpecAndOnlyCodeToHardenIsGiven(t *testing.T) {
	dir := t.TempDir()
	for name, part := range map[string]string{"change": "start", "keep": "harden"} {
		archive := "-- spec.md --\nAdd.\n-- " + part + ".py --\nx = 1\n"
		if err := os.WriteFile(filepath.Join(dir, name+".txtar"), []byte(archive), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{s.Tasks[0].Spec, s.Tasks[0].Code, s.Tasks[1].Spec, s.Tasks[1].Code}
	if want := []string{"Add.\n\n```python\nx = 1\n```", "", "Add.", "x = 1\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
