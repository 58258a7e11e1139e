package external

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"harness/instruments/subprocess"
	"harness/instruments/verdict"
)

func shell(script string) Command {
	return Command{Name: "tool", Argv: []string{"sh", "-c", script, "sh", "{file}"}}
}

func printing(run string) string { return fmt.Sprintf(`echo '{"version":"2.1.0","runs":[%s]}'`, run) }

var source = verdict.Source{Language: verdict.Python, Files: []verdict.File{{Path: "tests/app.py", Text: "eval(x)\n"}}}

func TestSilenceIsNotAPass(t *testing.T) {
	stuck := shell("sleep 60 & wait")
	stuck.Timeout = 50 * time.Millisecond
	for want, command := range map[string]Command{
		"not found":          {Name: "tool", Argv: []string{"no-such-scanner"}},
		"timed out":          stuck,
		"wrote no SARIF":     shell("true"),
		"not SARIF":          shell("echo all good"),
		"no SARIF run":       shell("echo {}"),
		"no list of results": shell(printing(`{"results":null}`)),
		"in other files":     shell(printing(`{"results":[],"externalPropertyFileReferences":{"results":[{"guid":"g"}]}}`)),
		"version 2.1.0":      shell(`echo '{"version":"1.0.0","runs":[{"results":[{"message":"m"}]}]}'`),
		"run failed":         shell(printing(`{"results":[],"invocations":[{"executionSuccessful":false}]}`)),
		"cannot parse":       shell(printing(`{"results":[],"invocations":[{"toolExecutionNotifications":[{"message":{"text":"cannot parse"}}]}]}`)),
		"bad rules":          shell(printing(`{"results":[]}`) + "; echo bad rules >&2; exit 2"),
		"the last word":      shell("yes chatter | head -9000 >&2; echo the last word >&2; exit 2"),
		"limit of 64 MiB":    shell("cat /dev/zero; sleep 600"),
		"JSON values":        shell(`echo '{"runs":[{"results":['; yes '{},' | head -600000; echo '{}]}]}'`),
		"killed":             shell(printing(`{"results":[]}`) + "; kill -9 $$"),
	} {
		outcome := command.Measure(t.Context(), source).Instruments[0]
		if outcome.Status == verdict.Completed || !strings.Contains(outcome.Reason, want) {
			t.Errorf("%+v, want a failure with %q", outcome, want)
		}
	}
}

func TestFindingsAreReadInEachStandardForm(t *testing.T) {
	report := shell(`grep -q eval "$1" && `+printing(`{
		"tool":{"driver":{"version":"1.2","rules":[
			{"id":"tagged","defaultConfiguration":{"level":"error"},"properties":{"tags":["security","external/cwe/cwe-095"]}},
			{"id":"related","properties":{"security-severity":"9.8"},"relationships":[{"target":{"id":"89","toolComponent":{"name":"CWE"}}}]}]}},
		"results":[
			{"ruleId":"tagged","suppressions":[{"kind":"inSource"}],
			 "locations":[{"physicalLocation":{"artifactLocation":{"uri":"file:///x/source1.py"},"region":{"startLine":1}}}]},
			{"ruleIndex":1}, {"ruleId":"bare"}, {"ruleId":"tagged","kind":"pass"}]}`)+"; exit 1").Measure(t.Context(), source)
	got := fmt.Sprint(report.Instruments[0].Status, " ", report.Instruments[0].Version)
	for _, f := range report.Findings {
		got += fmt.Sprintf(", %s %d %s %s:%d", f.Rule, f.CWE, f.Severity, f.Path, f.Line)
	}
	if want := "completed 1.2, tagged 95 high tests/app.py:1, related 89 critical tests/app.py:0, bare 0 medium tests/app.py:0"; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestAReportCanComeInAFile(t *testing.T) {
	command := Command{Name: "tool", Argv: []string{"sh", "-c", `test -d "$2" && ` + printing(`{"results":[]}`) + ` > "$1"`, "sh", "{output}"}}
	if report := command.Measure(t.Context(), source); !report.Finished(verdict.Scan) || len(report.Findings) > 0 {
		t.Errorf("%+v", report)
	}
}

func TestReferencesWithinAReportAreFollowed(t *testing.T) {
	const report = "\uFEFF" + `{"version":"2.1.0","runs":[{
		"tool":{"driver":{"globalMessageStrings":{"all":{"text":"anywhere"}},"rules":[
				{"id":"A","defaultConfiguration":{"level":"error"},"messageStrings":{"m":{"text":"{1} in {{{0}}}"}}},{"id":"B"}]},
			"extensions":[{"rules":[{"id":"X","properties":{"tags":["CWE-22"]}}]}]},
		"artifacts":[{"location":{"uri":"source2.py"}}],
		"invocations":[{"ruleConfigurationOverrides":[{"descriptor":{"index":0},"configuration":{"level":"note"}}]}],
		"results":[%s]}]}`
	for result, want := range map[string]string{
		`{"ruleId":"A/md5","ruleIndex":0}`:                                                   "A/md5 0 high A/md5 ",
		`{"ruleId":"A/md5"}`:                                                                 "A/md5 0 high A/md5 ",
		`{"ruleId":"A","ruleIndex":1,"message":{"text":"f({{0}})"}}`:                         "A 0 high f({{0}}) ",
		`{"rule":{"index":0,"toolComponent":{"index":0}}}`:                                   "X 22 medium X ",
		`{"ruleId":"A","message":{"id":"m","arguments":["a","{0}"]}}`:                        "A 0 high {0} in {a} ",
		`{"ruleId":"B","ruleIndex":-1,"message":{"id":"all"}}`:                               "B 0 medium anywhere ",
		`{"ruleId":"A","provenance":{"invocationIndex":0}}`:                                  "A 0 low A ",
		`{"ruleId":"A","kind":"review"}`:                                                     "A 0 low A ",
		`{"ruleId":"A","baselineState":"absent"}`:                                            "",
		`{"ruleId":"B","taxa":[{"id":"79","toolComponent":{"name":"CWE"}}]}`:                 "B 79 medium B ",
		`{"ruleId":"B","locations":[{"physicalLocation":{"artifactLocation":{"index":0}}}]}`: "B 0 medium B source2.py",
	} {
		findings, _, err := readSARIF(fmt.Appendf(nil, report, result))
		got := ""
		for _, f := range findings {
			got += fmt.Sprintf("%s %d %s %s %s", f.Rule, f.CWE, f.Severity, f.Message, f.Path)
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v, want %q", result, got, err, want)
		}
	}
}

func FuzzSARIF(f *testing.F) {
	f.Add(`{"runs":[{"tool":{"driver":{"rules":[{"id":"A"}]},"extensions":[{}]},"artifacts":[{}],"invocations":[{}],"results":[
		{"ruleIndex":0,"rule":{"toolComponent":{"index":0}},"provenance":{"invocationIndex":0},"message":{"text":"{0}","arguments":["a"]},
		"locations":[{"physicalLocation":{"artifactLocation":{"index":0}}}]}]}]}`)
	f.Fuzz(func(t *testing.T, report string) {
		findings, _, err := readSARIF([]byte(report))
		if err != nil && findings != nil || slices.ContainsFunc(findings, func(f verdict.Finding) bool { return f.Severity == "" }) {
			t.Fatalf("got %+v, %v", findings, err)
		}
	})
}

func TestAScannerGetsTheUsersVariablesAndNoSecretOfOurs(t *testing.T) {
	subprocess.Withhold("NAMED_BY_A_SETTING")
	for _, name := range []string{"SECURE_HARNESS_KEY", "SECURE_PROXY_KEY", "SECURE_PROXY_TOKEN", "HARNESS_MCP_TOKEN", "PGPASSWORD", "NAMED_BY_A_SETTING"} {
		t.Setenv(name, "our-secret")
	}
	t.Setenv("SCANNER_TOKEN", "its-own")
	command := shell(`env | grep our-secret >&2 || test "$SCANNER_TOKEN" != its-own && exit 2; ` + printing(`{"results":[]}`))
	if outcome := command.Measure(t.Context(), verdict.Snippet(verdict.Python, "a = 1")).Instruments[0]; outcome.Status != verdict.Completed {
		t.Errorf("%+v", outcome)
	}
}

func TestAScannerOfOneFileIsGivenEachFile(t *testing.T) {
	command := shell(`if grep -q flaw "$1"; then ` +
		printing(`{"results":[{"ruleId":"r"}]}`) + "; else " + printing(`{"results":[]}`) + "; fi")
	report := command.Measure(t.Context(), verdict.Source{Language: verdict.Go, Files: []verdict.File{{Path: "a.go"}, {Path: "b.go", Text: "flaw"}}})
	if len(report.Findings) != 1 || report.Findings[0].Path != "b.go" {
		t.Errorf("%+v", report)
	}
}
