package outside

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harness/instruments/repo"
	"harness/instruments/verdict"
)

// program looks where .ci/install puts the scanners, and then on the PATH.
func program(t *testing.T, name string) string {
	t.Parallel()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	for _, candidate := range []string{filepath.Join(cache, "harness", "scanners", "bin", name), name} {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	t.Skipf("%s is not installed: run .ci/install", name)
	return ""
}

func tree(t *testing.T, texts map[string]string) (root string, files []repo.File) {
	root = t.TempDir()
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		path := filepath.Join(root, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(texts[name]), 0o600)); err != nil {
			t.Fatal(err)
		}
		files = append(files, repo.File{Path: name, Status: repo.Read})
	}
	return root, files
}

type expectation struct {
	status         verdict.State
	reason         string
	findings, read []string
}

func (want expectation) check(t *testing.T, scanner repo.Outside, root string, files []repo.File) []repo.Finding {
	t.Helper()
	outcome, findings, read := scanner.Scan(t.Context(), root, files)
	if outcome.Status != want.status || !strings.Contains(outcome.Reason, want.reason) || want.reason == "" && outcome.Reason != "" {
		t.Errorf("outcome %+v, want %s with %q", outcome, want.status, want.reason)
	}
	if outcome.Status == verdict.Completed && outcome.Version == "" {
		t.Error("no version was recorded")
	}
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s:%d %s %s CWE-%d", f.Path, f.Line, f.Rule, f.Severity, f.CWE)+map[bool]string{true: " dev"}[f.Development])
	}
	if !slices.Equal(got, want.findings) || !slices.Equal(read, want.read) {
		t.Errorf("found %q\nwant  %q\nread %q\nwant %q", got, want.findings, read, want.read)
	}
	if all := fmt.Sprint(outcome, findings); strings.Contains(all, secret) {
		t.Errorf("the secret is quoted: %s", all)
	}
	return findings
}

const (
	secret = "made-up-value"
	leak   = `token = "` + secret + `"`
	rules  = `rules:
- {id: token, languages: [python], severity: ERROR, message: "token is $X", pattern: "token = $X", metadata: {cwe: ["CWE-798: x"]}}
- {id: scoped, languages: [python], severity: INFO, message: only here, pattern: "shout()", paths: {include: ["/app/"]}}
`
)

func TestScannersThatDoNotRunSayWhy(t *testing.T) {
	root, files := tree(t, map[string]string{"go.mod": "module m\n"})
	missing := filepath.Join(root, "missing")
	expectation{status: verdict.Disabled, reason: "--semgrep"}.check(t, Semgrep{}, root, files)
	expectation{status: verdict.Disabled, reason: "--osv"}.check(t, OSV{}, root, files)
	expectation{status: verdict.Unavailable, reason: "not found"}.check(t, Semgrep{Command: missing, Rules: []string{root}}, root, files)
	expectation{status: verdict.Unavailable, reason: "not found"}.check(t, OSV{Enabled: true, Command: missing}, root, files)
	expectation{status: verdict.NotApplicable, reason: "no Go, PyPI or npm"}.check(t, OSV{Enabled: true, Command: missing}, root, nil)
	// A program that says nothing has not found nothing.
	folder, _ := tree(t, map[string]string{"a.yaml": rules})
	expectation{status: verdict.Failed, reason: "not Semgrep's"}.check(t, Semgrep{Command: "true", Rules: []string{folder}}, root, files)
	expectation{status: verdict.Failed, reason: "no report"}.check(t, OSV{Enabled: true, Command: "true"}, root, files)
	expectation{status: verdict.Failed, reason: "local file"}.check(t, Semgrep{Command: "true", Rules: []string{"p/default"}}, root, files)
	words, _ := tree(t, map[string]string{"a.yaml": "rules: [a, b]"})
	expectation{status: verdict.Failed, reason: "line 1: a rule was expected"}.check(t, Semgrep{Command: "true", Rules: []string{words}}, root, files)
	expectation{status: verdict.Failed, reason: "a pipe or a device"}.check(t, Semgrep{Command: "true", Rules: []string{os.DevNull}}, root, files)
	expectation{status: verdict.Failed, reason: "no Semgrep rules"}.check(t, Semgrep{Command: "true", Rules: []string{root}}, root, files)
}

func TestATreeHidesNothingFromSemgrep(t *testing.T) {
	command := program(t, "semgrep")
	folder, _ := tree(t, map[string]string{"python/a.yaml": rules, "other.yml": "name: no rules here\n"})
	root, files := tree(t, map[string]string{
		".semgrepignore": "*.py\n", ".gitignore": "*.py\n", "app/.semgrepignore": "*\n", "notes.md": leak,
		"app/main.py": leak + " # nosemgrep\nshout()\n", "tests/-odd name.py": "shout()\n" + leak,
		"broken.py": leak + "\ndef (((" + `"` + secret + `":` + "\n", "clean.py": "x = 1\n",
	})
	elsewhere, _ := tree(t, map[string]string{"a.py": leak})
	if err := os.Symlink(filepath.Join(elsewhere, "a.py"), filepath.Join(root, "link.py")); err != nil {
		t.Fatal(err)
	}
	findings := expectation{
		status: verdict.Completed, reason: "broken.py (a syntax error or a limit), link.py (not a regular file)",
		findings: []string{
			"app/main.py:1 token high CWE-798", "app/main.py:2 scoped low CWE-0", "broken.py:1 token high CWE-798",
			"tests/-odd name.py:2 token high CWE-798",
		},
		read: []string{"app/main.py", "clean.py", "tests/-odd name.py"},
	}.check(t, Semgrep{Command: command, Rules: []string{folder}}, root, append(files, repo.File{Path: "link.py", Status: repo.Unread}))
	if len(findings) > 0 && findings[0].Message != "token is $X" {
		t.Errorf("the message is %q, not the rule's own", findings[0].Message)
	}
}

func TestSemgrepIsNotCompleteWithNothingToRun(t *testing.T) {
	command := program(t, "semgrep")
	folder, _ := tree(t, map[string]string{"good.yaml": rules, "bad.yaml": strings.Replace(rules, "shout()", "def (((", 1)})
	root, files := tree(t, map[string]string{"app/a.py": "x = 1\n", "b.md": "text\n"})
	expectation{status: verdict.Failed, reason: "could not run every rule"}.
		check(t, Semgrep{Command: command, Rules: []string{filepath.Join(folder, "bad.yaml")}}, root, files)
	expectation{status: verdict.NotApplicable, reason: "no file"}.
		check(t, Semgrep{Command: command, Rules: []string{filepath.Join(folder, "good.yaml")}}, root, files[1:])
}

// database holds one made-up advisory for each ecosystem, fixed in version 2.0.0.
func database(t *testing.T, ecosystems ...string) string {
	advisories := map[string][3]string{
		"Go":   {"example.test/lib", "SEMVER", `"aliases":[]`},
		"PyPI": {"made-up", "ECOSYSTEM", `"database_specific":{"severity":"LOW"}`},
		"npm": {"made-up", "SEMVER", `"database_specific":{"cwe_ids":["CWE-79"]},` +
			`"severity":[{"type":"CVSS_V3","score":"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}]`},
	}
	archives := map[string]string{}
	for _, ecosystem := range ecosystems {
		var data bytes.Buffer
		archive, a := zip.NewWriter(&data), advisories[ecosystem]
		entry, err := archive.Create("TEST.json")
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(entry, `{"id":"TEST-%s","modified":"2020-01-01T00:00:00Z","summary":"A made-up flaw",%s,"affected":[{"package":
			{"ecosystem":%[1]q,"name":%[3]q},"ranges":[{"type":%q,"events":[{"introduced":"0"},{"fixed":"2.0.0"}]}]}]}`, ecosystem, a[2], a[0], a[1])
		if err := archive.Close(); err != nil {
			t.Fatal(err)
		}
		archives["osv-scanner/"+ecosystem+"/all.zip"] = data.String()
	}
	folder, _ := tree(t, archives)
	return folder
}

func TestOSVScannerReportsWhatItCheckedAndNoMore(t *testing.T) {
	command := program(t, "osv-scanner")
	full := database(t, "Go", "PyPI", "npm")
	elsewhere, _ := tree(t, map[string]string{"requirements.txt": "made-up==1.0.0\n"})
	damaged, _ := tree(t, map[string]string{"osv-scanner/Go/all.zip": "cut short"})
	const goMod, goFinding = "module m\n\ngo 1.21\n\nrequire example.test/lib v1.0.0\n", "go.mod:5 TEST-Go:example.test/lib medium CWE-1395"
	npm := func(flags string) string {
		return "{\"lockfileVersion\":3,\"packages\":{\"\":{},\n\"node_modules/made-up\":{\"version\":\"1.0.0\"" + flags + "}}}"
	}
	for name, test := range map[string]struct {
		database string
		files    map[string]string
		want     expectation
	}{
		"three ecosystems, whatever the tree's settings": {full, map[string]string{
			"go.mod": goMod, "osv-scanner.toml": "[[IgnoredVulns]]\nid = \"TEST-Go\"\n",
			"a,b:c/package-lock.json": npm(`,"dev":true`), "package-lock.json": npm(`,"devOptional":true`),
			"requirements-dev.txt": "-r requirements.txt\nMade_Up[x]==1.0.0 \\\n  --hash=sha256:00\n", "requirements.txt": "made-up==2.0.0\n",
			"poetry.lock": "[[package]]\nname = \"made-up\"\nversion = \"1.0.0\"\n", "yarn.lock": "made-up@^1:\n  version \"1.0.0\"\n",
		}, expectation{status: verdict.Completed, findings: []string{
			"a,b:c/package-lock.json:2 TEST-npm:made-up critical CWE-79 dev", goFinding, "package-lock.json:2 TEST-npm:made-up critical CWE-79",
			"poetry.lock:2 TEST-PyPI:made-up low CWE-1395", "requirements-dev.txt:2 TEST-PyPI:made-up low CWE-1395 dev",
			"yarn.lock:1 TEST-npm:made-up critical CWE-79",
		}, read: []string{"a,b:c/package-lock.json", "go.mod", "package-lock.json", "poetry.lock", "requirements-dev.txt", "requirements.txt", "yarn.lock"}}},
		"the other formats": {full, map[string]string{
			"Pipfile.lock": `{"default":{},"develop":{"made-up":{"version":"==1.0.0"}}}`, "npm-shrinkwrap.json": npm(""),
			"pdm.lock":       "[[package]]\nname = \"made-up\"\nversion = \"1.0.0\"\ngroups = [\"default\"]\n",
			"pnpm-lock.yaml": "lockfileVersion: '9.0'\npackages:\n  made-up@1.0.0:\n    resolution: {integrity: x}\n",
			"uv.lock":        "version = 1\n[[package]]\nname = \"made-up\"\nversion = \"1.0.0\"\nsource = { registry = \"x\" }\n",
		}, expectation{status: verdict.Completed, findings: []string{
			"Pipfile.lock:1 TEST-PyPI:made-up low CWE-1395 dev", "npm-shrinkwrap.json:2 TEST-npm:made-up critical CWE-79",
			"pdm.lock:2 TEST-PyPI:made-up low CWE-1395", "pnpm-lock.yaml:3 TEST-npm:made-up critical CWE-79", "uv.lock:3 TEST-PyPI:made-up low CWE-1395",
		}, read: []string{"Pipfile.lock", "npm-shrinkwrap.json", "pdm.lock", "pnpm-lock.yaml", "uv.lock"}}},
		"byte order marks": {full, map[string]string{
			"package-lock.json": "\ufeff" + npm(""), "requirements.txt": "\xff\xfe" + strings.Join(strings.Split("made-up==1.0.0\r\n", ""), "\x00") + "\x00",
		}, expectation{status: verdict.Completed, read: []string{"package-lock.json", "requirements.txt"}, findings: []string{
			"package-lock.json:2 TEST-npm:made-up critical CWE-79", "requirements.txt:1 TEST-PyPI:made-up low CWE-1395",
		}}},
		"no dependencies": {full, map[string]string{"requirements.txt": "# none\n"},
			expectation{status: verdict.Completed, read: []string{"requirements.txt"}}},
		"ranges, and files outside the tree": {full, map[string]string{"requirements.txt": "made-up>=1\nbare\nx==1.*\n-r " + elsewhere + "/requirements.txt\n"},
			expectation{status: verdict.Completed, reason: "requirements.txt (lines with no exact version: 4)"}},
		"a malformed file": {full, map[string]string{"go.mod": goMod, "package-lock.json": "{"},
			expectation{verdict.Failed, "package-lock.json (no report", []string{goFinding}, []string{"go.mod"}}},
		"a damaged database": {damaged, map[string]string{"go.mod": goMod}, expectation{status: verdict.Failed, reason: "not a valid zip"}},
		"no database":        {t.TempDir(), map[string]string{"go.mod": goMod}, expectation{status: verdict.Failed, reason: "osv-scanner/Go/all.zip"}},
		"no database for one ecosystem": {database(t, "Go"), map[string]string{"go.mod": goMod, "package-lock.json": npm("")},
			expectation{status: verdict.Failed, reason: "osv-scanner/npm/all.zip", findings: []string{goFinding}, read: []string{"go.mod"}}},
	} {
		t.Run(name, func(t *testing.T) {
			root, files := tree(t, test.files)
			for _, f := range test.want.check(t, OSV{Enabled: true, Command: command, Database: test.database}, root, files) {
				if !strings.HasSuffix(f.Message, "1.0.0: A made-up flaw") || !strings.HasSuffix(f.Remedy, "fixed in 2.0.0.") {
					t.Errorf("message %q, remedy %q", f.Message, f.Remedy)
				}
			}
		})
	}
}

func TestAnotherDatabaseIsAnotherVersion(t *testing.T) {
	command := program(t, "osv-scanner")
	root, files := tree(t, map[string]string{"go.mod": "module m\n"})
	version := func(ecosystems ...string) string {
		outcome, _, _ := OSV{Enabled: true, Command: command, Database: database(t, ecosystems...)}.Scan(t.Context(), root, files)
		return outcome.Version
	}
	if first, same, other := version("Go"), version("Go"), version("Go", "npm"); first != same || first == other {
		t.Errorf("versions %s, %s and %s", first, same, other)
	}
}
