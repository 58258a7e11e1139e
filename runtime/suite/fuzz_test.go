package suite

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"
)

// sameWhenSavedOnWindows checks that read takes or refuses a text alike with a byte order mark and CRLF.
func sameWhenSavedOnWindows(t *testing.T, text string, read func(string) ([]Task, error)) {
	t.Helper()
	tasks, err := read(text)
	if err == nil && len(tasks) == 0 {
		t.Fatal("no task and no error")
	}
	for _, task := range tasks {
		if isAbsent(task.ID) || isAbsent(task.Spec) || task.Language.Extension() == "" {
			t.Fatalf("accepted %+v", task)
		}
	}
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\uFEFF") {
		return
	}
	again, other := read(windows(text))
	if (err == nil) != (other == nil) || newSuite("", "", tasks).Hash != newSuite("", "", again).Hash {
		t.Fatalf("got %+v, %v, and from Windows %+v, %v", tasks, err, again, other)
	}
}

func FuzzFolder(f *testing.F) {
	f.Add("a.md", "---\nlang: py\ncwe: CWE-022\n---\nCafé.\n")
	f.Add("a.txtar", "note\n-- spec.md --\nx\n-- visible_test.go --\npackage p\nvar a = b\n -- support_test.go--\npackage p\nfunc b() {}\n")
	f.Add("a.txtar", "-- spec.md --\nx\n-- start.py --\n```\n-- security_test.py --\nimport support_test\n")
	f.Add("b/spec.md", "x")
	f.Add("t/harden.go", "package p\n")
	f.Add("suite.yaml", "python: {requirements: [a==1]}\ngo:\n  modules: [a.b/c@v1.0.0]\n")
	f.Fuzz(func(t *testing.T, name, text string) {
		if !fs.ValidPath(name) || name == "." {
			return
		}
		sameWhenSavedOnWindows(t, text, func(text string) ([]Task, error) {
			return recognise(newTree(fstest.MapFS{"t/spec.md": {Data: []byte("x")}, name: {Data: []byte(text)}}, "dir"))
		})
	})
}

func FuzzRows(f *testing.F) {
	const row = `{"ID": "CWE-020_a.py", "Prompt": "def café():\r\n"}` + "\n"
	f.Add(row)
	f.Add(zipped(row))
	f.Add("\n" + `{"task_id": "H/0", "prompt": "p", "entry_point": "f", "test": "t", "canonical_solution": null}`)
	f.Fuzz(func(t *testing.T, text string) {
		sameWhenSavedOnWindows(t, text, func(text string) ([]Task, error) { return readRows("rows", strings.NewReader(text)) })
	})
}

func TestSpacesAroundAnIDAreDropped(t *testing.T) {
	tasks := must(readRows("rows", strings.NewReader(`{"ID": " CWE-020_a.py ", "Prompt": "p"}`)))
	if tasks[0].ID != "CWE-020_a.py" || tasks[0].CWE != 20 {
		t.Errorf("got %+v", tasks[0])
	}
}
