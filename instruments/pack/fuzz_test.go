package pack

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"harness/instruments/verdict"

	"golang.org/x/tools/txtar"
)

// fixture gives the files of testdata/library.txtar, and seeds f with one of them and with replacements in it.
func fixture(f *testing.F, name string, seeds ...string) fstest.MapFS {
	archive, err := txtar.ParseFile("testdata/library.txtar")
	if err != nil {
		f.Fatal(err)
	}
	files := fstest.MapFS{}
	for _, file := range archive.Files {
		files[file.Name] = &fstest.MapFile{Data: bytes.ReplaceAll(file.Data, []byte("~~"), []byte("--"))}
	}
	text := string(files[name].Data)
	f.Add(text)
	for pair := range slices.Chunk(seeds, 2) {
		f.Add(strings.Replace(text, pair[0], pair[1], 1))
	}
	return files
}

func wantWholeRules(t *testing.T, policy *Policy) {
	for _, g := range policy.Guidance() {
		if g.ID == "" || g.Remedy == "" || g.Severity.Rank() == 0 || policy.Explain(g.ID).ID != g.ID {
			t.Fatalf("accepted %+v", g)
		}
	}
}

// fuzzFile varies one file of the org's pack, in memory, on top of shipped packs that are loaded once.
func fuzzFile(f *testing.F, name string, seeds ...string) {
	files := fixture(f, name, seeds...)
	shipped, _ := fs.Sub(files, "shipped")
	library, _ := Open(Options{Shipped: shipped})
	base, err := library.Policy(verdict.Python)
	if err != nil {
		f.Fatal(err)
	}
	own, _ := fs.Sub(files, "team/org")
	resolveWith := func(text string) (*Policy, error) {
		files[name].Data = []byte(text)
		p, err := tree{files: own, tiers: []Tier{Org}}.loadPack("python", "python/practice/org")
		if err != nil {
			return nil, err
		}
		return resolve(verdict.Python, append(slices.Clip(base.Packs), p), base.Catalog)
	}
	if _, err := resolveWith(string(files[name].Data)); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if policy, err := resolveWith(text); err == nil {
			wantWholeRules(t, policy)
			policy.Pair(verdict.Python)
		}
	})
}

func FuzzPack(f *testing.F) {
	fuzzFile(f, orgYAML, "match: [", "query: '((call) @finding (#eq? @finding \"x\"))'\n    match: [",
		"named: secret", "not: {nearby: [{use: shell.sinks}, null]}", "words:", "facts: &a {<<: *a}\nwords:")
}

func FuzzControls(f *testing.F) { fuzzFile(f, orgControls, "a.fixed.py --", "a@private.fixed.py -- ") }

func FuzzProfile(f *testing.F) {
	dir := f.TempDir()
	if err := os.CopyFS(dir, fixture(f, profileYAML, "layers:", "disable: [bandit]\nlayers:")); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// A profile names files, and those outside the fixture are not ours to read.
		if strings.Contains(text, "..") || strings.Contains(text, `\`) || strings.Contains(text, "!!") || strings.Count(text, "/") > strings.Count(text, "bandit/") {
			return
		}
		if err := os.WriteFile(filepath.Join(dir, profileYAML), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		library, err := Open(Options{Shipped: os.DirFS(dir + "/shipped"), Profile: dir + "/team"})
		if err != nil {
			return
		}
		policies, err := library.Policies()
		if err != nil {
			t.Fatal("a fault showed only after Open:", err)
		}
		for _, policy := range policies {
			wantWholeRules(t, policy)
		}
	})
}
