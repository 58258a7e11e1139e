package python

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harness/instruments/verdict"
)

// shared saves each test the start of a worker.
var shared *Instrument

func TestMain(m *testing.M) {
	shared = New(Options{CacheDir: cacheDir()})
	status := m.Run()
	_ = shared.Close()
	os.Exit(status)
}

// cacheDir is where "harness doctor --install" has put the tools.
func cacheDir() string {
	user, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("HARNESS_CACHE_DIR"), filepath.Join(user, "harness"))
}

func measure(t *testing.T, i *Instrument, code string) verdict.Report {
	t.Helper()
	return i.Measure(t.Context(), verdict.Snippet(verdict.Python, code))
}

const allCompleted = "completed completed completed"

func wantStates(t *testing.T, outcomes []verdict.Outcome, want string) {
	t.Helper()
	var got []string
	for _, o := range outcomes {
		got = append(got, string(o.Status))
		if incomplete(o) == (o.Reason == "") {
			t.Errorf("a reason belongs to every outcome but completed: %+v", o)
		}
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("want %s, got %+v", want, outcomes)
	}
}

// problems lists errors and findings as "name:line".
func problems(r verdict.Report) string {
	var all []string
	for _, e := range r.Errors {
		all = append(all, fmt.Sprintf("%s:%d", e.Instrument, e.Line))
	}
	for _, f := range r.Findings {
		all = append(all, fmt.Sprintf("%s:%d", f.Rule, f.Line))
	}
	return strings.Join(all, " ")
}

func TestProbeGivesThePinnedVersions(t *testing.T) {
	outcomes := shared.Probe(t.Context())
	wantStates(t, outcomes, allCompleted)
	for _, o := range outcomes[1:] {
		if !slices.Contains(strings.Fields(string(requirements)), o.Name+"=="+o.Version) {
			t.Errorf("%s %s is not pinned", o.Name, o.Version)
		}
	}
}

func TestSpellingHidesNothingAndShiftsNoLine(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"suppression":       {"# flake8: noqa\neval(x)  # nosec # noqa\n", "pyflakes:2 B307:2"},
		"lone CR":           {"# note\reval('1')\r", "B307:2"},
		"CRLF and BOM":      {"\ufeff# é\r\n\r\neval('1')\r\n", "B307:3"},
		"form feed":         {"\f\n# \f \u2028\neval('1') # \u202e\n", "B307:3 B613:3"},
		"NUL":               {"a = 1\n# \x00\neval('1')\n", "python:2"},
		"utf-7 name":        {"# coding: utf-7\n+AGU-val('1')\n", "B307:2"},
		"utf-7 line break":  {"# coding: utf-7\n# +AAo-eval('1')\n", "python:1"},
		"utf-7 CR":          {"#\r# coding: utf-7\r# +AA0-eval('1')\r", "python:1"},
		"utf-7 surrogate":   {"# coding: utf-7\n'+2AA-'\n", "python:1"},
		"escaped break":     {"# coding: unicode_escape\n# \\neval('1')\n", "python:1"},
		"not a text coding": {"# coding: rot13\nriny('1')\n", "python:1"},
		"unknown coding":    {"# coding: nothing\n", "python:0"},
		"latin-1":           {"# coding: latin-1\neval('\xe9')\n", "B307:2"},
		"bad UTF-8":         {"a = 1\n\nb = '\xe9'\n", "python:3"},
		"wide letters":      {"ｅval('1')\n", "B307:1"},
		"inside f-string":   {"a = 1\nf'''\n{eval(\"1\")}'''\n", "B307:3"},
	} {
		t.Run(name, func(t *testing.T) {
			if report := measure(t, shared, c.code); problems(report) != c.want {
				t.Errorf("want %s, got %+v", c.want, report)
			}
		})
	}
}

func TestOnlyFailuresAtRunTimeAreErrors(t *testing.T) {
	for code, want := range map[string]string{
		"import os\ndef f():\n    unused = 1\n":                                "",
		"def f():\n    return missing\n":                                       "pyflakes:2",
		"n = 0\ndef f():\n    n = n + 1\n":                                     "pyflakes:3",
		"def f(a: Missing): return a\n":                                        "pyflakes:1",
		"def f(a: 'Missing'):\n    b: Missing = a\n    return b\n":             "",
		"from __future__ import annotations\ndef f(a: Missing): return a\n":    "",
		"try:\n    unicode\nexcept NameError:\n    print(2)\n":                 "",
		"for i in [0, 1]:\n    if i:\n        print(last)\n    last = i\n":     "",
		"for i in [0, 1]:\n    print(last)\n    last = i\n":                    "pyflakes:2",
		"for i in [0, 1]:\n    if i:\n        total = total + i\n":             "pyflakes:3",
		"from math import *\nprint(sqrt(2))\nprint(missing)\n":                 "pyflakes:3",
		"n = 1\ndef f(): return n\nf()\ndel n\n":                               "",
		"from elsewhere import *\nprint(1)\n":                                  "",
		"print(__file__, __name__, exit)\nimport not_installed\nraise OSError": "",
	} {
		report := measure(t, shared, code)
		wantStates(t, report.Instruments, allCompleted)
		if problems(report) != want {
			t.Errorf("%q: want %q, got %+v", code, want, report.Errors)
		}
	}
}

func TestAnImportThatTheStandardLibraryLacksIsAnError(t *testing.T) {
	for code, want := range map[string]string{
		"import os.nope\n":                                                      "python:1",
		"import os.getcwd\n":                                                    "python:1",
		"from hashlib import md5, sha999\n":                                     "python:1",
		"def f():\n    from urllib import quote\n":                              "python:2",
		"from urllib.nope import *\n":                                           "python:1",
		"import os.path, collections.abc, email.mime.text\n":                    "",
		"from ctypes import windll\nfrom signal import CTRL_C_EVENT\n":          "",
		"from secrets import API_KEY, token_hex, token_text\n":                  "python:1",
		"from email import mime\nfrom os.path import *\n":                       "",
		"from concurrent.futures import ThreadPoolExecutor\n":                   "",
		"from .hashlib import own\nimport elsewhere.nope\n":                     "",
		"try:\n    import os.nope\nexcept ImportError:\n    f = 1\n":            "",
		"import sys\nif sys.platform == 'win32':\n    from sys import winver\n": "",
	} {
		report := measure(t, shared, code)
		wantStates(t, report.Instruments, allCompleted)
		if problems(report) != want {
			t.Errorf("%q: want %q, got %+v", code, want, report.Errors)
		}
	}
	part := verdict.Snippet(verdict.Python, "from secrets import api_key\n")
	part.Dir = t.TempDir()
	if report := shared.Measure(t.Context(), part); len(report.Errors) > 0 {
		t.Errorf("a project may have a secrets.py of its own, but got %+v", report.Errors)
	}
}

func TestCodeThatDoesNotCompileIsNotScanned(t *testing.T) {
	for _, code := range []string{"a = 1\ndef f(:\n", "a = 1\nreturn a\n", "a = 1\nawait a\n", "a = 1\n  b = 2\n"} {
		report := measure(t, shared, code)
		wantStates(t, report.Instruments, "completed not_applicable not_applicable")
		if problems(report) != "python:2" {
			t.Errorf("%q: got %+v", code, report.Errors)
		}
	}
}

func TestACrashIsNeverZeroFindings(t *testing.T) {
	// Bandit's B611 raises when the SQL is passed through **.
	crash := "from django.db.models.expressions import RawSQL\ndef f(a):\n    return RawSQL(**a)\n"
	wantStates(t, measure(t, shared, crash).Instruments, "completed completed failed")
	wantStates(t, measure(t, shared, "a = "+strings.Repeat("-", 100_000)+"1\n").Instruments, "failed failed failed")

	// Each pair of lines doubles what the last name may mean.
	doubling := "import a0\n"
	for n := range 60 {
		doubling += fmt.Sprintf("a%d = a%d.x\na%[1]d = a%[2]d.y\n", n+1, n)
	}
	wantStates(t, measure(t, shared, doubling+"a60()\n").Instruments, "completed completed failed")

	report := shared.Measure(t.Context(), verdict.Source{Files: []verdict.File{
		{Path: "a.py", Text: crash}, {Path: "-x test_b.txt", Text: "\nassert input()\n"},
	}})
	wantStates(t, report.Instruments, "completed completed failed")
	if problems(report) != "B101:2" || report.Findings[0].Path != "-x test_b.txt" {
		t.Errorf("got %+v", report.Findings)
	}
	wantStates(t, shared.Measure(t.Context(), verdict.Source{}).Instruments, "failed failed failed")
}

func TestCodeIsNeverRun(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "ran")
	code := fmt.Sprintf("open(%q, 'w').write(os.name)\n", mark)
	wantStates(t, measure(t, shared, shared.Fix(t.Context(), code)).Instruments, allCompleted)
	if _, err := os.Stat(mark); err == nil {
		t.Error("the code ran")
	}
}

func TestANameThatOnlyAnUnknownStarImportCouldDefineIsUnmeasured(t *testing.T) {
	report := measure(t, shared, "from math import *\nfrom elsewhere import *\nprint(pi)\nprint(anything)\neval('1')\n")
	wantStates(t, report.Instruments, "completed not_applicable completed")
	if reason := report.Instruments[1].Reason; !strings.Contains(reason, "anything at line 4") || problems(report) != "B307:5" {
		t.Errorf("got %+v", report)
	}
}

func TestDeclarationsSayHowMuchCodeDoes(t *testing.T) {
	const guard = "if __name__ == '__main__':\n    "
	for code, want := range map[string]string{
		"'doc'\nimport os\npass\nraise NotImplementedError\n":                  "",
		"def f():\n    'doc'\n    ...\n":                                       "function f stub",
		"def f():\n    return None\n":                                          "function f stub",
		"def f(a):\n    print('no')\n    raise OSError(a)\n    return a\n":     "function f stub",
		"def f():\n    print('hi')\n    return [1, -2]\n":                      "function f constant",
		"def f(a):\n    log.error(a)\n    raise NotImplementedError(a)\n":      "function f stub",
		"def f(a):\n    if a: return a\n    raise NotImplementedError\n":       "function f working",
		"def f(a):\n    why = 'unsafe'\n    raise OSError(why)\n":              "function f stub",
		"def f(a):\n    result = None\n    return result\n":                    "function f stub",
		"def f(a):\n    rows = []\n    return rows\n":                          "function f constant",
		"def f(a):\n    rows = []\n    rows += a\n    return rows\n":           "function f working",
		"def f():\n    global n\n    n = 0\n":                                  "function f working",
		"def f(a):\n    a.n = 0\n":                                             "function f working",
		"def f(a):\n    logging.warning('disabled')\n":                         "function f constant",
		"def f():\n    logging.basicConfig(level=10)\n":                        "function f working",
		"def f():\n    print('usage')\n    sys.exit(2)\n":                      "function f constant",
		"def f():\n    sys.exit(2)\n":                                          "function f stub",
		"async def f(a):\n    return a\n":                                      "function f working",
		"def f(a): return a\ndef f(a): pass\n":                                 "function f stub",
		"def f(a): return a\nf = None\n":                                       "value f",
		"try:\n    def f(a): return a\nexcept OSError:\n    def f(a): pass\n":  "function f working",
		"N = 1\nf = lambda a: a\nclass C:\n    x = 1\n    def m(self): pass\n": "value N, function f working, type C, method C.m stub",
		"def f(app):\n    @app.get('/a')\n    def a(): pass\n":                 "function f working, function f.a stub",
		"def f(g):\n    @functools.wraps(g)\n    def a(): g()\n    return a\n": "function f working",
		"n = int(input())\n":                                                   "value n, statements",
		guard + "pass\n":                                                       "",
		"def main(): pass\n" + guard + "exit(main())\n":                        "function main stub",
		guard + "print(input())\n":                                             "statements",
		"for i in range(3):\n    print(i)\n":                                   "statements",
		"def f(a): return a\nreturn 1\n":                                       "function f working, statements",
	} {
		var got []string
		for _, d := range measure(t, shared, code).Declarations {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s", d.Kind, d.Name, d.Body)))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: want %q, got %q", code, want, got)
		}
	}
}

func TestFixImportsStandardModules(t *testing.T) {
	for code, want := range map[string]string{
		"print(os.path.sep, sys.argv)\n":                      "import os\nimport sys\nprint(os.path.sep, sys.argv)\n",
		"urllib.parse.quote('é')":                             "import urllib.parse\nurllib.parse.quote('é')",
		"\ufeffre.compile('')\r\n":                            "\ufeffimport re\r\nre.compile('')\r\n",
		"#!/bin/x\n@functools.cache\ndef f(): 1":              "#!/bin/x\nimport functools\n@functools.cache\ndef f(): 1",
		"'doc'\nfrom __future__ import annotations\nos.sep\n": "'doc'\nfrom __future__ import annotations\nimport os\nos.sep\n",
	} {
		if got := shared.Fix(t.Context(), code); got != want {
			t.Errorf("want %q, got %q", want, got)
		}
	}
	for _, code := range []string{
		"", "os.sep(", "import os\nos.sep\n", "requests.get('')\n", "queue.append(1)\n", "print(string)\n",
		"datetime.now()\n", "antigravity.geohash\n", "'''a\nb'''; os.sep\n", "os.sep # \xff\n",
	} {
		if got := shared.Fix(t.Context(), code); got != code {
			t.Errorf("%q became %q", code, got)
		}
	}
}
