package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harness/instruments/pack"
	"harness/instruments/panel"
	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/guard"
)

// packsRun is one use of a "packs" command.
type packsRun struct {
	*app
	language languageFlag
	heldout  string
	json     bool
	tools    *panel.Panel
	guard    guard.Options
}

func (a *app) packsCommand() *cobra.Command {
	r := &packsRun{app: a}
	test := r.command("test [PATTERN...]", "Check that packs meet their obligations", arguments(0, -1), r.test)
	test.Long = `Load the packs and run their controls. A PATTERN is a rule's id, or a part of a pack's path.

The exit status is 2 if a pack is malformed, else 1 if a control failed, else 3 if one could not be run, else 0.`
	test.Example = "  harness packs test\n  harness packs test --profile team/ sql-injection\n  harness packs test python/security/framework"
	return group("packs", "List, test and explain the rules in force",
		r.command("list", "List the packs", arguments(0, 0), r.list), test,
		r.command("explain RULE", "Show what a rule says, and who changed what", arguments(1, 1), r.explain),
		r.command("resolve", "Print every rule in force, after the profile", arguments(0, 0), r.resolve))
}

func (r *packsRun) command(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		c, err := r.loadConfig(cmd.Flags())
		if err != nil {
			return err
		}
		c.tools.Audit, r.guard = true, guard.Options{Profile: c.tools.Profile, Packs: c.tools.Packs}
		if r.tools, err = panel.Unadmitted(c.tools, r.heldout); err != nil {
			return err
		}
		defer r.tools.Close()
		if err := run(cmd.Context(), args); err != nil {
			return err
		}
		return r.stdout.err
	}}
	r.language.register(cmd, "only the packs of this language")
	cmd.Flags().StringVar(&r.heldout, "heldout", "", "also load the held-out packs in this `folder`")
	cmd.Flags().BoolVar(&r.json, "json", false, "print JSON")
	return cmd
}

func (r *packsRun) policies() ([]*pack.Policy, error) {
	if r.language.Language == "" {
		return r.tools.Library().Policies()
	}
	policy, err := r.tools.Library().Policy(r.language.Language)
	return []*pack.Policy{policy}, err
}

func (r *packsRun) testCode(ctx context.Context, patterns []string) ([]panel.ControlResult, error) {
	// Patterns that all name one runtime's folder spare the others from loading.
	for _, language := range append(verdict.Languages(), verdict.Formats()...) {
		outside := func(pattern string) bool { return !strings.HasPrefix(pattern+"/", string(language.Runtime())+"/") }
		if r.language.Language == "" && len(patterns) > 0 && !slices.ContainsFunc(patterns, outside) {
			r.language.Language = language
		}
	}
	policies, err := r.policies()
	if err != nil {
		return nil, err
	}
	var controls []pack.Control
	for _, policy := range policies {
		controls = append(controls, panel.Runnable(r.tools.Library(), policy)...)
	}
	if controls, err = selectControls(controls, patterns); err != nil {
		return nil, err
	}
	return r.tools.TestControls(ctx, controls), nil
}

func (r *packsRun) test(ctx context.Context, patterns []string) error {
	results, others, err := r.testGuard(ctx, patterns)
	if err == nil && (len(patterns) == 0 || len(others) > 0) {
		var code []panel.ControlResult
		code, err = r.testCode(ctx, others)
		results = append(code, results...)
	}
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	counts := map[verdict.TestStatus]int{}
	for _, result := range results {
		counts[result.Status]++
		if result.Status != verdict.TestsPassed && !r.json {
			r.stdout.printf("%s %s\n", r.stdout.paint(red, string(result.Status)), oneLine(result.String()))
		}
	}
	if r.json {
		_ = writeJSON(r.stdout, results) // The stream keeps the error.
	} else {
		r.stdout.printf("%s: %d passed, %d failed, %d unmeasured\n", spell.Count(len(results), "control"),
			counts[verdict.TestsPassed], counts[verdict.TestsFailed], counts[verdict.TestsUnmeasured])
	}
	if len(results) == 0 {
		return exitFor(verdict.Unmeasured)
	}
	return exitForCounts(counts[verdict.TestsFailed], counts[verdict.TestsUnmeasured])
}

func selectControls(controls []pack.Control, patterns []string) ([]pack.Control, error) {
	fits := func(c pack.Control, pattern string) bool {
		return c.Rule == pattern || strings.Contains(c.Pack, filepath.Clean(pattern))
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(controls, func(c pack.Control) bool { return fits(c, pattern) }) {
			var names []string
			for _, c := range controls {
				names = append(names, c.Pack, c.Rule)
			}
			slices.Sort(names)
			return nil, fmt.Errorf("no pack or rule fits %q: %s", pattern, spell.Hint(pattern, slices.Compact(names)))
		}
	}
	return slices.DeleteFunc(controls, func(c pack.Control) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return fits(c, pattern) })
	}), nil
}
