package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"harness/instruments/pack"
	"harness/instruments/panel"
	"harness/instruments/spell"
	"harness/runtime/guard"
)

func namesGuard(pattern string) bool { return strings.HasPrefix(pattern+"/", pack.Guard+"/") }

// testGuard runs the guard's controls that the patterns choose, and gives back the patterns that are for other packs.
func (r *packsRun) testGuard(ctx context.Context, patterns []string) (results []panel.ControlResult, others []string, err error) {
	others = slices.DeleteFunc(slices.Clone(patterns), namesGuard)
	if len(patterns) == len(others) && (len(patterns) > 0 || r.language.Language != "") {
		return nil, others, nil
	}
	policy, err := guard.Load(r.guard)
	if err != nil {
		return nil, nil, err
	}
	controls, err := policy.Controls()
	if err != nil {
		return nil, nil, err
	}
	fits := func(c guard.Control, pattern string) bool {
		return c.Rule == pattern || strings.TrimSuffix(pattern, "/") == pack.Guard
	}
	for _, pattern := range patterns {
		if namesGuard(pattern) && !slices.ContainsFunc(controls, func(c guard.Control) bool { return fits(c, pattern) }) {
			return nil, nil, fmt.Errorf("no pack or rule fits %q: %s", pattern, spell.Hint(pattern, policy.IDs()))
		}
	}
	for _, c := range controls {
		if len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return namesGuard(pattern) && fits(c, pattern) }) {
			c = policy.Test(ctx, c)
			control := pack.Control{Pack: c.Pack, Name: c.Name, Rule: c.Rule, Kind: c.Kind, Place: place(c.Place), Language: pack.Guard}
			results = append(results, panel.ControlResult{Control: control, Status: c.Status, Problem: c.Problem})
		}
	}
	return results, others, nil
}

type place string

func (p place) String() string { return string(p) }

// explainGuard shows one of the guard's rules, or for "guard" all of them.
func (r *packsRun) explainGuard(id string) error {
	policy, err := guard.Load(r.guard)
	if err != nil {
		return err
	}
	rules := slices.DeleteFunc(slices.Clone(policy.Rules), func(rule *guard.Rule) bool { return id != pack.Guard && rule.ID != id })
	if len(rules) == 0 {
		return spell.Unknown("rule", id, policy.IDs())
	}
	if r.json {
		return writeJSON(r.stdout, rules)
	}
	for _, rule := range rules {
		r.stdout.printf("%s: %s, from %s\n", r.stdout.paint(bold, rule.ID), rule.Action, oneLine(rule.Pack))
		for _, field := range [][2]string{{"message", rule.Message}, {"remedy", rule.Remedy}, {"enforce", strings.Join(rule.Enforce, ", ")}, {"suppressed", rule.Suppressed}} {
			if field[1] != "" {
				r.stdout.printf("  %-10s %s\n", field[0], oneLine(strings.TrimSpace(field[1])))
			}
		}
	}
	return nil
}
