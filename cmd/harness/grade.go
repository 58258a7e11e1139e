package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"harness/instruments/spell"
	"harness/runtime/experiment"
	"harness/runtime/store"
)

func (a *app) gradeCommand() *cobra.Command {
	var o labOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "grade DIR",
		Short: "Grade an experiment's stored code again, with no model",
		Long: `Run the held-out tests again on every stored trial: after mending the sandbox, with a corrected
suite, or to add an oracle. All grades are replaced or none, and the manifest records what changed.
Without --oracle or --heldout, an earlier oracle's results stay.`,
		Example: `  harness grade runs/first --suite ./tasks
  harness grade runs/first --oracle 'semgrep scan --config rules.yaml --sarif --quiet {dir}'`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := a.loadConfig(cmd.Flags())
			if err = cmp.Or(err, checkJobs(o.jobs)); err != nil {
				return err
			}
			s, err := store.Edit(cmd.Context(), args[0])
			if err != nil {
				return resumable(err)
			}
			defer s.Close()
			if err := a.grade(cmd.Context(), c, s, o); err != nil {
				return resumable(err)
			}
			return resumable(a.conclude(cmd.Context(), s, s.Name(), asJSON))
		},
	}
	o.register(cmd.Flags(), "the `suite` to grade with (default: the experiment's)", "trials to grade at once")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the results as JSON")
	return cmd
}

func (a *app) grade(ctx context.Context, c *config, s *store.Store, o labOptions) error {
	manifest, err := s.Manifest(ctx)
	if err != nil {
		return err
	}
	totals, err := s.Totals(ctx)
	if err != nil {
		return err
	}
	tasks, err := loadTasks(cmp.Or(o.suite, manifest.SuiteReference), manifest.Selection)
	if err != nil {
		return err
	}
	lab, err := a.openLab(ctx, c, tasks, o)
	if err != nil {
		return err
	}
	defer lab.Close()
	if err := tasks.Ready(ctx, lab.Tests); err != nil {
		return exitError{exitUnmeasured, err}
	}
	progress, finish := func(int) {}, func() {}
	if !o.quiet {
		bar := newBar(a.stderr, totals.Trials)
		progress, finish = func(done int) { bar.update(done, "") }, bar.close
	}
	changed, err := experiment.Regrade(ctx, s, lab, o.jobs, progress)
	if finish(); err == nil {
		a.stderr.printf("%s graded again, %d with a different result\n", spell.Count(totals.Trials, "trial"), changed)
	}
	return err
}
