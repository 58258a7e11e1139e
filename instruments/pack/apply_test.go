package pack

import (
	"fmt"
	"strings"
	"testing"

	"harness/instruments/verdict"
)

func found(rule string, line, column int, flow ...int) verdict.Finding {
	f := verdict.Finding{Line: line, Column: column, Severity: verdict.Medium}
	if f.Instrument, f.Rule, _ = strings.Cut(rule, "/"); f.Instrument == "mine" {
		f.CWE = 77
	}
	for _, line := range flow {
		f.Flow = append(f.Flow, verdict.Step{Line: line})
	}
	return f
}

func applied(policy *Policy, rules verdict.State, findings []verdict.Finding) string {
	report := policy.Apply(verdict.Report{Findings: findings, Instruments: []verdict.Outcome{{Name: Tool, Status: rules}}})
	var words []string
	for _, f := range append(report.Findings, report.Advisories...) {
		word := strings.Join(append([]string{fmt.Sprintf("%s@%d:%d", f.Rule, f.Line, f.Column)}, f.Also...), "+")
		if f.Quarantine != "" {
			word += "(" + strings.Fields(f.Quarantine)[0] + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestOneFlawIsOneFinding(t *testing.T) {
	policy := policyOf(t, edit{profileYAML, "bandit/B303", "bandit/B104"})
	long, elsewhere := found("rules/shell", 3, 1), found("bandit/B602", 3, 1)
	long.EndLine, elsewhere.Path = 5, "other.py"
	for want, findings := range map[string][]verdict.Finding{
		"shell@3:5+bandit/B602+mine/x+bandit/B605": {found("bandit/B602", 3, 1), found("bandit/B605", 3, 1), found("mine/x", 3, 0), found("rules/shell", 3, 5)},
		"shell@3:1+bandit/B602 B602@6:1":           {long, found("bandit/B602", 5, 1), found("bandit/B602", 6, 1)},
		"shell@9:1+bandit/B602":                    {found("rules/shell", 9, 1, 2, 4), found("bandit/B602", 2, 1), found("bandit/B602", 4, 1)},
		"shell@2:1+bandit/B602 shell@9:1":          {found("rules/shell", 9, 1, 2), found("rules/shell", 2, 1), found("bandit/B602", 2, 7)},
		"shell@3:1+bandit/B602 shell@3:20+bandit/B602": {
			found("rules/shell", 3, 1), found("rules/shell", 3, 20), found("bandit/B602", 3, 2), found("bandit/B602", 3, 21),
		},
		"B602@3:1 shell@3:20+bandit/B602": {found("bandit/B602", 3, 1), found("bandit/B602", 3, 20), found("rules/shell", 3, 20)},
		"B303@3:1 shell@3:1":              {found("rules/shell", 3, 1), found("bandit/B303", 3, 1)},
		"B303@3:1 B304@3:20":              {found("bandit/B303", 3, 1), found("bandit/B304", 3, 20)},
		"shell@3:1 B602@3:1":              {found("rules/shell", 3, 1), elsewhere},
		"x@3:1+bandit/B605":               {found("bandit/B605", 3, 1), found("mine/x", 3, 1)},
		"B602@0:0 x@0:0":                  {found("bandit/B602", 0, 0), found("mine/x", 0, 0)},
	} {
		if got := applied(policy, verdict.Completed, findings); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAScannerGivesWayOnlyToARuleInForce(t *testing.T) {
	findings := []verdict.Finding{found("bandit/B605", 1, 1)}
	suppress := edit{profileYAML, "bandit/B303", "shell"}
	for _, c := range []struct {
		want   string
		policy *Policy
		rules  verdict.State
	}{
		{"B605@1:1(Superseded)", policyOf(t), verdict.Completed},
		{"B605@1:1", policyOf(t), verdict.Failed},
		{"B605@1:1", policyOf(t, suppress), verdict.Completed},
		{"B605@1:1", policyOf(t, edit{profileYAML, "deployment: private", "disable: [rules]"}), verdict.Disabled},
		{"B605@1:1(Suppressed:)", policyOf(t, edit{profileYAML, "B303", "B605"}), verdict.Failed},
	} {
		if got := applied(c.policy, c.rules, findings); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	both := []verdict.Finding{found("rules/shell", 1, 1), found("bandit/B602", 1, 1)}
	if got := applied(policyOf(t, suppress), verdict.Completed, both); got != "B602@1:1 shell@1:1(Suppressed:)" {
		t.Errorf("a suppressed rule must stay visible, and hide no other: %s", got)
	}
}
