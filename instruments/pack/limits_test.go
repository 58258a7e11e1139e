package pack

import (
	"fmt"
	"strings"
	"testing"
)

func numbered(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

func TestRuleDataPastALimitIsRefusedInAFewLines(t *testing.T) {
	const match = `match: [`
	uses := edit{orgYAML, match, match + strings.Repeat("{use: big},", 1000)}
	for _, c := range []struct {
		want  string
		edits []edit
	}{
		{"200000 parts", []edit{uses, {orgYAML, "facts:\n", "facts:\n  big: [{call: [" + strings.Repeat("a,", 1000) + "]}]\n"}}},
		{"200000 parts", []edit{uses, {orgYAML, "facts:\n", "facts:\n  big: [{call: [a], when: [" + strings.Repeat("{present: true},", 1000) + "]}]\n"}}},
		{"200000 parts", []edit{{orgYAML, match, "regex: '" + strings.Repeat("x{1000}", 600) + "'\n    " + match}}},
		{"there are more faults", []edit{uses}},
		{"there are more faults", []edit{{orgYAML, "rules:\n", "rules:\n" + strings.Repeat("  - {bind: a, id: a, regex: x, remedy: r, overreach: o}\n", 100)}}},
		{"there are more faults", []edit{{orgControls, "~~ unm", numbered(100, "~~ r%d/a.safe.py ~~\nx\n") + "~~ unm"}}},
		{"10000 controls", []edit{{orgControls, "~~ unm", numbered(maxControls, "~~ shell/%d.safe.py ~~\nx\n") + "~~ unm"}}},
		{"1000 rules", []edit{
			{orgYAML, "rules:\n", "rules:\n" + numbered(maxRules, "  - {id: r%d, cwe: 1, severity: low, message: m, attack: a, remedy: r, overreach: o, regex: x}\n")},
			{orgControls, "~~ unm", numbered(maxRules, "~~ r%d/a.flawed.py ~~\nx # want\n~~ r%[1]d/a.fixed.py ~~\ny\n") + "~~ unm"},
		}},
		{"1000 layers", []edit{{profileYAML, "layers:\n", "layers:\n" + strings.Repeat("  - {tier: org}\n", maxEntries)}}},
		{"1000 files", []edit{{profileYAML, "layers:\n", "layers:\n" + strings.Repeat("  - {tier: org, packs: org}\n", maxFiles/2)}}},
		{"4 MiB", []edit{
			{"team/sum.py", "", strings.Repeat("x", 1<<20)},
			{profileYAML, "suppress: [", "suppress: [" + strings.Repeat("{rule: shell, justification: j, control: sum.py},", 4)},
		}},
		{"stubs.txtar is not a plain file", []edit{{"team/org/python/practice/org/stubs.txtar/x", "", "x"}}},
	} {
		if _, err := open(t, c.edits...); err == nil || !strings.Contains(err.Error(), c.want) || strings.Count(err.Error(), "\n") > maxFaults {
			t.Errorf("got %.2000v\nwant %s", err, c.want)
		}
	}
}
