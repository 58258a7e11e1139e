package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harness/instruments/spell"
	"harness/runtime/experiment"
	"harness/runtime/store"
	"harness/runtime/suite"
	"harness/runtime/trial"
)

type abOptions struct {
	labOptions
	// flagged holds the flags that are also keys of an experiment's file.
	flagged       experiment.Design
	settings      []string
	store, replay string
	dryRun, json  bool
}

func (a *app) abCommand() *cobra.Command {
	var o abOptions
	cmd := &cobra.Command{
		Use:   "ab STRATEGY... --out DIR | EXPERIMENT.yaml",
		Short: "Compare strategies on a suite's held-out tests",
		Long: `Run each strategy on each task several times, grade the code on tests that the loop never
saw, and compare the strategies with the first. Flags override an experiment's file.

The same command resumes a run that stopped, and pays for no finished call again. More
samples or arms may be added; any other change is refused.

The exit status is 0 when every trial is finished and graded, 2 for wrong usage or a changed
design, and 3 if the run stopped early or something could not be measured.`,
		Example: `  harness ab baseline guided repair --suite core --samples 5 --out runs/first
  harness ab repair mine.lua --task 'py-*' --set rounds=4 --dry-run
  harness ab experiment.yaml --cap-cost 20
  harness ab baseline repair --replay runs/first --out runs/again`,
		Args: arguments(1, -1),
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return completeStrategy(cmd, nil, prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := a.loadConfig(cmd.Flags())
			if err != nil {
				return err
			}
			design, err := o.design(cmd.Flags(), c, args)
			if err != nil {
				return err
			}
			return resumable(a.ab(cmd.Context(), c, design, o))
		},
	}
	flags := cmd.Flags()
	o.register(flags, "the `suite` of tasks: a folder, a file, or core (default: core)", "samples to run at once (0, with --store: leave them to workers)")
	flags.StringArrayVar(&o.flagged.Tasks, "task", nil, "only the tasks whose id matches this `glob` (repeatable)")
	o.flagged.Samples = flags.Int("samples", experiment.DefaultSamples, "runs of each arm on each task")
	flags.Int64Var(&o.flagged.Seed, "seed", 0, "the seed of every request, and of math.random")
	flags.StringArrayVar(&o.settings, "set", nil, "set a parameter in every arm that has it, as `NAME=VALUE`")
	flags.StringVar(&o.flagged.Out, "out", "", "keep the experiment in this `folder`")
	flags.Int64Var(&o.flagged.Caps.Tokens, "cap-tokens", 0, "stop once the experiment has paid for this many tokens")
	flags.Float64Var(&o.flagged.Caps.Cost, "cap-cost", 0, "stop once the experiment has cost this much")
	flags.StringVar(&o.store, "store", "", "keep the experiment in PostgreSQL, at this `URL`")
	flags.StringVar(&o.replay, "replay", "", "answer from the experiment in this `folder`, with no model")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the plan, and run nothing")
	flags.BoolVar(&o.json, "json", false, "print the plan or the results as JSON")
	addModelFlags(flags)
	timeout := flags.Lookup("timeout")
	timeout.Usage, timeout.DefValue = "most time that the model may take in a trial (default: no limit)", "0"
	return cmd
}

// design is the file or the strategies named, with the flags that were given laid over it.
func (o abOptions) design(flags *pflag.FlagSet, c *config, args []string) (d experiment.Design, err error) {
	switch {
	case !slices.ContainsFunc(args, experiment.IsFile):
		for _, strategy := range args {
			d.Arms = append(d.Arms, experiment.ArmSet{Strategy: strategy})
		}
	case len(args) > 1:
		return d, errors.New("give either strategies or one experiment's file")
	default:
		if d, err = experiment.Read(args[0]); err != nil {
			return d, err
		}
	}
	for name, apply := range map[string]func(){
		"task":       func() { d.Tasks = o.flagged.Tasks },
		"samples":    func() { d.Samples = o.flagged.Samples },
		"seed":       func() { d.Seed = o.flagged.Seed },
		"cap-tokens": func() { d.Caps.Tokens = o.flagged.Caps.Tokens },
		"cap-cost":   func() { d.Caps.Cost = o.flagged.Caps.Cost },
		"oracle":     func() { d.Oracle = o.oracle },
		"heldout":    func() { d.Heldout = o.heldout },
		"max-calls":  func() { d.Budget.Calls = &c.budget.Calls },
		"max-tokens": func() { d.Budget.Tokens = &c.budget.Tokens },
		"timeout":    func() { d.Budget.Time = &c.budget.Time },
	} {
		if flags.Changed(name) {
			apply()
		}
	}
	d.Suite, d.Out = cmp.Or(o.suite, d.Suite, suite.Core), cmp.Or(o.flagged.Out, d.Out)
	d.Name = cmp.Or(d.Name, filepath.Base(cmp.Or(d.Out, "experiment")))
	settings, err := parseSettings(o.settings)
	if err != nil {
		return d, err
	}
	if d.Set == nil {
		d.Set = map[string]string{}
	}
	maps.Copy(d.Set, settings)
	switch {
	case d.Out == "" && !o.dryRun:
		return d, errors.New("say where to keep the experiment: --out DIR")
	case o.replay != "" && sameFile(o.replay, d.Out):
		return d, errors.New("--replay and --out name the same experiment: choose another --out")
	case o.jobs == 0 && o.store != "" && o.replay == "":
		return d, nil
	}
	return d, checkJobs(o.jobs)
}

func (a *app) ab(ctx context.Context, c *config, d experiment.Design, o abOptions) error {
	runner := experiment.Runner{Jobs: o.jobs, Owner: true}
	models, err := c.models()
	if err != nil {
		return err
	}
	if runner.Tools, err = c.toolGate("ab"); err != nil {
		return err
	}
	defer runner.Tools.Close()
	if o.replay != "" {
		if runner.Replay, err = store.Open(ctx, o.replay); err != nil {
			return err
		}
		defer runner.Replay.Close()
		old, err := runner.Replay.Manifest(ctx)
		if err != nil {
			return err
		}
		if old.Live {
			return fmt.Errorf("%s holds a proxy's runs, which cannot be replayed: give --replay the --out of an earlier \"harness ab\"", runner.Replay.Name())
		}
		models = old.Models
	}
	tasks, err := loadTasks(d.Suite, d.Tasks)
	if err != nil {
		return err
	}
	plan, err := experiment.Plan(ctx, d, tasks, models, c.budget)
	if err != nil {
		return err
	}
	if o.dryRun {
		if err := checkProfiles(c.tools, plan.Arms); err != nil {
			return err
		}
		return a.printPlan(plan, o.json)
	}
	if o.replay == "" && o.jobs > 0 {
		if runner.Client, err = c.clientFor(models); err != nil {
			return err
		}
	}
	o.oracle, o.heldout, o.arms = d.Oracle, d.Heldout, plan.Arms
	if runner.Lab, err = a.openLab(ctx, c, tasks, o.labOptions); err != nil {
		return err
	}
	defer runner.Lab.Close()
	if err := runner.Lab.Stamp(ctx, &plan); err != nil {
		return err
	}
	if err := a.checkTests(ctx, runner.Lab); err != nil {
		return err
	}

	if runner.Store, err = store.Create(ctx, d.Out, o.store); err != nil {
		return err
	}
	defer runner.Store.Close()
	if runner.Manifest, err = experiment.Begin(ctx, runner.Store, plan); err != nil {
		return err
	}
	totals, err := runner.Store.Totals(ctx)
	if err != nil {
		return err
	}
	runner.Design = totals.Design
	if err := a.runExperiment(ctx, runner, o.quiet); err != nil {
		return err
	}
	return a.conclude(ctx, runner.Store, d.Out, o.json)
}

func (a *app) printPlan(plan trial.Manifest, asJSON bool) error {
	// The product may pass what an int holds.
	mostCalls := float64(experiment.Size(plan)) * float64(plan.Arms[0].Budget.Calls)
	if asJSON {
		return writeJSON(a.stdout, struct {
			trial.Manifest
			Trials    int     `json:"trials"`
			MostCalls float64 `json:"most_calls"`
		}{plan, experiment.Size(plan), mostCalls})
	}
	a.stdout.printf("%s: %s × %s × %s = %s\n", oneLine(plan.Suite), spell.Count(len(plan.Tasks), "task"), spell.Count(len(plan.Arms), "arm"),
		spell.Count(plan.Samples, "sample"), spell.Count(experiment.Size(plan), "trial"))
	for _, arm := range plan.Arms {
		words := []string{arm.Strategy, "on", cmp.Or(arm.Model, "the "+arm.Role+" model")}
		for _, name := range slices.Sorted(maps.Keys(arm.Params)) {
			words = append(words, name+"="+arm.Params[name])
		}
		if arm.Profile != nil {
			words = append(words, "with the profile", arm.Profile.Path)
		}
		a.stdout.printf("  %s: %s\n", a.stdout.paint(bold, oneLine(arm.Name)), oneLine(strings.Join(words, " ")))
	}
	a.stdout.printf("at most %.0f model calls, by the budget of %d a trial (--max-calls)\n", mostCalls, plan.Arms[0].Budget.Calls)
	return a.stdout.err
}
