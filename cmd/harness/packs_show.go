package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harness/instruments/pack"
	"harness/instruments/spell"
)

// listedPack is one row of "packs list".
type listedPack struct {
	Path     string    `json:"path"`
	Tier     pack.Tier `json:"tier"`
	Rules    int       `json:"rules"`
	Controls int       `json:"controls"`
	Heldout  bool      `json:"heldout,omitempty"`
	Summary  string    `json:"summary"`
	Limits   string    `json:"limits"`
}

// shownRule is a rule as one runtime has it.
type shownRule struct {
	Runtime string `json:"runtime"`
	State   string `json:"state"`
	pack.Rule
}

func (r *packsRun) table(rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = inert(strings.Join(strings.Fields(cell), " "))
		}
	}
	r.stdout.printTable(rows)
	return r.stdout.err
}

func (r *packsRun) list(context.Context, []string) error {
	policies, err := r.policies()
	if err != nil {
		return err
	}
	var packs []listedPack
	rows := [][]string{{"PACK", "RULES", "CONTROLS", "SUMMARY"}}
	for i, policy := range policies {
		for _, p := range policy.Packs {
			if i == 0 || p.Tier != pack.General {
				packs = append(packs, listedPack{p.Path, p.Tier, len(p.Rules), len(p.Controls), p.Heldout, p.Summary, p.Limits})
				rows = append(rows, []string{p.Path, fmt.Sprint(len(p.Rules)), fmt.Sprint(len(p.Controls)), p.Summary})
			}
		}
	}
	if r.json {
		return writeJSON(r.stdout, packs)
	}
	return r.table(rows)
}

func (r *packsRun) resolve(context.Context, []string) error {
	policies, err := r.policies()
	if err != nil {
		return err
	}
	var rules []shownRule
	rows := [][]string{{"RUNTIME", "RULE", "CWE", "SEVERITY", "STATE", "LAST CHANGED BY"}}
	for _, policy := range policies {
		for _, id := range slices.Sorted(maps.Keys(policy.Rules)) {
			rule := shownRule{policy.Runtime, policy.State(id), *policy.Rules[id]}
			last := rule.History[len(rule.History)-1]
			rules = append(rules, rule)
			rows = append(rows, []string{rule.Runtime, id, cweOf(rule), severityOf(rule), rule.State, string(last.Tier) + " " + last.Place.String()})
		}
	}
	if r.json {
		return writeJSON(r.stdout, map[string]any{"policy": r.tools.Policy(), "rules": rules})
	}
	r.stdout.printf("policy %s\n", r.tools.Policy())
	return r.table(rows)
}

func cweOf(rule shownRule) string {
	if rule.CWE == 0 {
		return "-"
	}
	return fmt.Sprintf("CWE-%d", rule.CWE)
}

func severityOf(rule shownRule) string { return cmp.Or(string(rule.Severity), "the scanner's") }

func (r *packsRun) explain(_ context.Context, args []string) error {
	if namesGuard(args[0]) {
		return r.explainGuard(args[0])
	}
	policies, err := r.policies()
	if err != nil {
		return err
	}
	// A finding names a rule without its scanner, and lists those merged into it with theirs.
	name := strings.TrimPrefix(args[0], pack.Tool+"/")
	var rules []shownRule
	var known []string
	for _, policy := range policies {
		for _, id := range slices.Sorted(maps.Keys(policy.Rules)) {
			if known = append(known, id); id == name || id == policy.Rules[id].Instrument+"/"+name {
				rules = append(rules, shownRule{policy.Runtime, policy.State(id), policy.Explain(id)})
			}
		}
	}
	if len(rules) == 0 {
		return spell.Unknown("rule", name, known)
	}
	if r.json {
		return writeJSON(r.stdout, rules)
	}
	for i, rule := range rules {
		if i > 0 {
			r.stdout.printf("\n")
		}
		r.printRule(rule)
	}
	return nil
}

func (r *packsRun) printRule(rule shownRule) {
	r.stdout.printf("%s in %s: %s, severity %s, %s\n", r.stdout.paint(bold, oneLine(rule.ID)), rule.Runtime, cweOf(rule), severityOf(rule), rule.State)
	field := func(label, text string) {
		if text != "" {
			r.stdout.printf("  %-10s %s\n", label, strings.ReplaceAll(inert(strings.TrimSpace(text)), "\n", "\n"+strings.Repeat(" ", 13)))
		}
	}
	field("message", rule.Message)
	field("attack", rule.Attack)
	field("failure", rule.Failure)
	field("remedy", rule.Remedy)
	field("overreach", rule.Overreach)
	field("quarantine", rule.Quarantine)
	field("reference", rule.Reference)
	var history strings.Builder
	for _, change := range rule.History {
		fmt.Fprintf(&history, "%s %s (%s)\n", change.Tier, change.Action, change.Place)
		if change.Reason != "" {
			fmt.Fprintf(&history, "  because: %s\n", change.Reason)
		}
	}
	field("history", history.String())
}
