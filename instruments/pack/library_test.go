package pack

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"harness/instruments/verdict"
)

const (
	profileYAML = "team/profile.yaml"
	orgYAML     = "team/org/python/practice/org/pack.yaml"
	orgControls = "team/org/python/practice/org/controls.txtar"
)

// edit replaces old in a file of the fixture. With no old it writes the whole file, and with no new either removes it.
type edit struct{ file, old, new string }

func open(t *testing.T, edits ...edit) (*Library, error) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/library.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	for _, e := range edits {
		switch {
		case e.old+e.new == "":
			delete(files, e.file)
		case e.old == "":
			files[e.file] = e.new
		case !strings.Contains(files[e.file], e.old):
			t.Fatalf("%s has no %q", e.file, e.old)
		default:
			files[e.file] = strings.ReplaceAll(files[e.file], e.old, e.new)
		}
	}
	dir := t.TempDir()
	for name, text := range files {
		_ = os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "~~", "--")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Open(Options{Shipped: os.DirFS(dir + "/shipped"), Profile: dir + "/team", Scanners: []string{"mine"}})
}

func policyOf(t *testing.T, edits ...edit) *Policy {
	t.Helper()
	library, err := open(t, edits...)
	if err != nil {
		t.Fatal(err)
	}
	policy, _ := library.Policy(verdict.Python)
	return policy
}

func TestFaultsAreNamedWithFileAndLine(t *testing.T) {
	bomb := "facts:\n  f0: [{call: [a]}]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("  f%d: [{call: [a], when: [{nearby: [{use: f%d}, {use: f%[2]d}]}]}]\n", i+1, i)
	}
	const match = `match: [{call: [print], when: [{arg: ["0"], named: secret}]}]`
	const identity = "id: no-print\n    cwe: 532\n    severity: low"
	for want, e := range map[string]edit{
		`pack.yaml:1: "limits" is missing`:                                      {orgYAML, "limits: Few.\n", ""},
		`pack.yaml:8: "attack" is missing`:                                      {orgYAML, "    failure: It ends in the logs.\n", ""},
		`pack.yaml:14: "overreach" is missing`:                                  {orgYAML, "Setup tools must show it once.", `" "`},
		`pack.yaml:8: "remedy" is missing`:                                      {orgYAML, "    remedy: Leave it out.\n", ""},
		`pack.yaml:8: the rule has no detector`:                                 {orgYAML, match, ""},
		`pack.yaml:8: no-print has no controls`:                                 {orgControls, "no-print/", "shell/"},
		`controls.txtar:1: no-print/a.flawed.py has no twin`:                    {orgControls, "a.fixed", "a.safe"},
		`controls.txtar:1: no-print/a.flawed.py: a flawed control`:              {orgControls, "# want", ""},
		`controls.txtar:3: no-print/a.fixed.py is empty`:                        {orgControls, `print("done")`, ""},
		`controls.txtar:5: name the control "unmeasured.go"`:                    {orgControls, "unmeasured.py", "unmeasured.go"},
		`controls.txtar: add unmeasured.EXT`:                                    {orgControls, "unmeasured.py", "shell/b.safe.py"},
		`controls.txtar:5: unknown rule "shel": did you mean "shell"?`:          {orgControls, "~~ unm", "~~ shel/b.safe.py ~~\nx\n~~ unm"},
		`every pack needs its controls`:                                         {file: orgControls},
		`pack.yaml:3: a held-out pack loads only as an experiment's grader`:     {orgYAML, "words:", "heldout: true\nwords:"},
		`pack.yaml:13: unknown key "remdy": did you mean "remedy"?`:             {orgYAML, "remedy", "remdy"},
		`pack.yaml:10: unknown severity "lwo": did you mean "low"?`:             {orgYAML, "low", "lwo"},
		`pack.yaml:15: unknown word list "secrte": did you mean "secret"?`:      {orgYAML, "named: secret", "named: secrte"},
		`pack.yaml:4: unknown word list "secrets", which no rule uses`:          {orgYAML, "secret: [", "secrets: ["},
		`pack.yaml:15: unknown fact "reqest": did you mean "request"?`:          {orgYAML, match, "match: [{use: reqest}]"},
		`pack.yaml:6: unknown fact "shell.sink", which no rule uses: did you`:   {orgYAML, "shell.sinks", "shell.sink"},
		`pack.yaml:6: the fact "shell.sinks" uses itself`:                       {orgYAML, "call: [corp.run]", "use: shell.sinks"},
		`the rules expand to more than`:                                         {orgYAML, "facts:\n", bomb},
		`pack.yaml:15: unknown predicate "eqq?": did you mean "eq?"?`:           {orgYAML, match, `query: '((call) @finding (#eqq? @finding "(#x"))'`},
		`pack.yaml:15: error parsing regexp`:                                    {orgYAML, match, `regex: "("`},
		`pack.yaml:15: the condition tests nothing`:                             {orgYAML, "named: secret", "is: null"},
		`pack.yaml:6: a pattern has exactly one of`:                             {orgYAML, "call: [corp.run]", "call: [a], value: [b]"},
		`pack.yaml:6: "0 1" is no operand`:                                      {orgYAML, `run], arg: ["0"]`, `run], arg: [0 1]`},
		`pack.yaml:8: shell is already defined at packs/python/security/commod`: {orgYAML, "rules:\n", "rules:\n  - {bind: shell, remedy: r, overreach: o, regex: x}\n"},
		`pack.yaml:8: no-print has one cwe and severity in every language`:      {orgYAML, "id:", "bind:"},
		`pack.yaml:8: unknown general rule "no-print"`:                          {orgYAML, identity, "bind: no-print"},
		`pack.yaml:15: only a shipped rule supersedes another`:                  {orgYAML, "    match", "    supersedes: [bandit/B104]\n    match"},
		`general/pack.yaml:3: shell is already defined at packs/general/`:       {"team/org/general/pack.yaml", "", "summary: s\nlimits: l\nrules: [{id: shell, cwe: 1, severity: low, message: m, attack: a}]"},
		`general/pack.yaml:3: only the shipped general pack sets this`:          {"team/org/general/pack.yaml", "", "summary: s\nlimits: l\nweaknesses: [[78, 89]]"},
		`pack.yaml:11: unknown scanner rule "bandit/B650"`:                      {"shipped/python/security/commodity/pack.yaml", "B605", "B650"},
		`"pyton" is no runtime: did you mean "python"?`:                         {"team/org/pyton/practice/org/pack.yaml", "", "x"},
		`unknown axis "securty"`:                                                {"team/org/python/securty/org/pack.yaml", "", "x"},
		`cannot have the tier "commodity"`:                                      {"team/org/python/security/commodity/pack.yaml", "", "x"},
		`pack.yml is no part of a pack: did you mean "pack.yaml"?`:              {"team/org/python/security/org/pack.yml", "", "x"},
		`pack.yml is no part of a pack`:                                         {"team/org/pyton/security/org/pack.yml", "", "x"},
		`bandit.yaml redefines a scanner's rules`:                               {"team/org/python/scanners/bandit.yaml", "", "x"},
		`pack.yaml.txt is no part of a pack`:                                    {"team/org/python/security/org/pack.yaml.txt", "", "x"},
		`"Python" is no runtime`:                                                {"team/org/Python/security/org/Pack.YAML", "", "x"},
		"pack.yaml:9: YAML reads `022` as octal":                                {orgYAML, "532", "022"},
		`holds no pack`:                                                         {profileYAML, "packs: org", "packs: nowhere"},
		`profile.yaml:1: the profile changes nothing`:                           {profileYAML, "", "\n"},
		`profile.yaml:1: unknown deployment "privat"`:                           {profileYAML, "private", "privat"},
		`profile.yaml:3: unknown tier "commodity"`:                              {profileYAML, "tier: org", "tier: commodity"},
		`profile.yaml:5: unknown rule "shel": did you mean "shell"?`:            {profileYAML, "rule: shell", "rule: shel"},
		`profile.yaml:5: "reason" is missing`:                                   {profileYAML, ", reason: We run in a jail.", ""},
		`profile.yaml:8: unknown rule "bandit/B3033"`:                           {profileYAML, "B303", "B3033"},
		`profile.yaml:8: "justification" is missing`:                            {profileYAML, "Checksums only.", `""`},
		`profile.yaml:8: "control" is missing`:                                  {profileYAML, ", control: sum.py", ""},
		`sum.py: no such file`:                                                  {file: "team/sum.py"},
		`profile.yaml:1: a rule cannot be deleted`:                              {profileYAML, "deployment: private", "disable: [shell]"},
		`profile.yaml:1: unknown scanner "pyflakes"`:                            {profileYAML, "deployment: private", "disable: [pyflakes]"},
	} {
		edits := []edit{e}
		if strings.Contains(e.new, "bind: shell") {
			edits = append(edits, edit{orgControls, "~~ unm", "~~ shell/a.flawed.py ~~\nx # want\n~~ shell/a.fixed.py ~~\ny\n~~ unm"})
		}
		if _, err := open(t, edits...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestStraySpacesHideNoControl(t *testing.T) {
	for _, line := range []string{"~~ shell/b.safe.py ~~ ", "\t~~ shell/b.safe.py ~~", "~~shell/b.safe.py~~"} {
		controls := policyOf(t, edit{orgControls, "~~ unm", line + "\nx\n~~ unm"}).Controls
		if !slices.ContainsFunc(controls, func(c Control) bool { return c.Name == "shell/b.safe.py" && c.Code == "x\n" }) {
			t.Errorf("%q starts no control", line)
		}
	}
}

func TestControlsMayHaveAnyLineEnd(t *testing.T) {
	want := policyOf(t).Controls
	for _, end := range []string{"\r", "\r\n"} {
		got := policyOf(t, edit{orgControls, "\n", end}).Controls
		if !slices.EqualFunc(got, want, func(a, b Control) bool { return a.Name == b.Name && a.Code == b.Code }) {
			t.Errorf("%q: got %+v", end, got)
		}
	}
}

func TestTheLoopKeepsTheRestOfAPackOfRoutes(t *testing.T) {
	policy := policyOf(t,
		edit{orgYAML, "facts:\n", "facts:\n  routes.guards: [{use: ours}]\n  ours: [{use: routes.roles}]\n"},
		edit{orgYAML, "rules:\n", "rules:\n  - {id: open, cwe: 306, severity: low, message: m, attack: a, remedy: r, overreach: o, routes: anonymous}\n"},
		edit{orgControls, "~~ unm", "~~ open/a.flawed.py ~~\nx # want\n~~ open/a.fixed.py ~~\ny\n~~ unm"})
	if policy.Rules["no-print"] == nil || len(policy.Set.Detectors["shell"].Taint[0].Sinks) != 2 {
		t.Error("the pack's other rule or its sink is lost")
	}
	if policy.Rules["open"] != nil || slices.ContainsFunc(policy.Controls, func(c Control) bool { return c.Rule == "open" }) {
		t.Error("the rule of routes is in the loop")
	}
}

func TestLayersAddInOrder(t *testing.T) {
	policy := policyOf(t)
	sinks := policy.Set.Detectors["shell"].Taint[0].Sinks
	if len(sinks) != 2 || sinks[1].Call[0] != "corp.run" || !slices.Equal(policy.Set.Words["secret"], []string{"token", "badge"}) {
		t.Fatalf("the org's facts and words are not added: %+v", policy.Set)
	}
	if len(sinks[1].When[0].Not.Nearby) == 0 {
		t.Error("an empty fact left a condition that always holds")
	}
	var story []string
	for _, change := range policy.Explain("shell").History {
		story = append(story, fmt.Sprint(change.Tier, " ", change.Action, " ", filepath.Base(change.Place.String())))
	}
	want := []string{
		"general defines it as critical pack.yaml:9", "commodity binds it to a detector pack.yaml:8",
		"commodity supplies the fact request pack.yaml:4", "commodity supplies the fact shell.sinks pack.yaml:5", "org supplies the fact shell.sinks pack.yaml:6",
		"org reweights it to high profile.yaml:5", "project reweights it to medium profile.yaml:7",
	}
	if !slices.Equal(story, want) || policy.Rules["shell"].Severity != verdict.Medium {
		t.Errorf("%s, after %q", policy.Rules["shell"].Severity, story)
	}
}

func TestADeploymentRepricesOnlyWhenChosen(t *testing.T) {
	chosen, other := policyOf(t).Rules["bandit/B104"], policyOf(t, edit{profileYAML, "deployment: private", ""}).Rules["bandit/B104"]
	if chosen.Severity != verdict.Low || chosen.History[1].Reason != "Nobody else can reach it." || other.Severity != verdict.Medium {
		t.Errorf("%+v\n%+v", chosen, other)
	}
}

func TestGuidanceHoldsTheRulesInForce(t *testing.T) {
	for want, edits := range map[string][]edit{
		"no-print shell": nil,
		"no-print":       {{profileYAML, "bandit/B303", "shell"}},
		"":               {{profileYAML, "deployment: private", "disable: [rules]"}},
	} {
		var ids []string
		for _, g := range policyOf(t, edits...).Guidance() {
			if ids = append(ids, g.ID); g.CWE == 0 || g.Attack+g.Failure == "" || g.Overreach == "" {
				t.Errorf("incomplete: %+v", g)
			}
		}
		if strings.Join(ids, " ") != want {
			t.Errorf("got %q, want %q", ids, want)
		}
	}
}

func TestTheHashFollowsContentAndNotLocation(t *testing.T) {
	hash := func(edits ...edit) string {
		library, err := open(t, edits...)
		if err != nil {
			t.Fatal(err)
		}
		policy, _ := library.Policy(verdict.Python)
		return library.Hash() + policy.Set.Hash
	}
	base := hash()
	if again := hash(); again != base {
		t.Error("a copy has another hash")
	}
	for _, e := range []edit{{profileYAML, "medium", "low"}, {"team/sum.py", "data", "text"}, {orgYAML, "badge", "pass"}, {orgControls, "done", "ok"}} {
		if changed := hash(e); changed[:16] == base[:16] || changed[16:] == base[16:] {
			t.Errorf("the hash misses %+v", e)
		}
	}
}
