package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"harness/runtime/experiment"
	"harness/runtime/store"
)

func (a *app) workerCommand() *cobra.Command {
	var o labOptions
	var address string
	cmd := &cobra.Command{
		Use:   "worker --store URL",
		Short: "Work on an experiment that is kept in PostgreSQL",
		Long: `Run trials of the experiment that "harness ab --store URL" has started, until all are done.

Scripts and model names come from the store. Addresses, keys and the oracle come only from
this machine's own settings and flags. The suite and the tools must match the experiment's,
and so must an arm's profile, which is read from the same path as there.`,
		Example: `  PGPASSWORD=... harness worker --store postgres://lab@db.example.com/experiment --jobs 16`,
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if address == "" {
				return errors.New("say which experiment to work on: --store postgres://USER@HOST/DATABASE")
			}
			c, err := a.loadConfig(cmd.Flags())
			if err = cmp.Or(err, checkJobs(o.jobs)); err != nil {
				return err
			}
			s, err := a.awaitExperiment(cmd.Context(), address)
			if err != nil {
				return resumable(err)
			}
			defer s.Close()
			for err = experiment.ErrRedesigned; errors.Is(err, experiment.ErrRedesigned); {
				err = a.work(cmd.Context(), c, s, o)
			}
			return resumable(err)
		},
	}
	cmd.Flags().StringVar(&address, "store", "", "the experiment's PostgreSQL `URL`")
	addAddressFlag(cmd.Flags())
	o.register(cmd.Flags(), "this machine's copy of the `suite` (default: the experiment's path)", "samples to run at once")
	return cmd
}

// awaitExperiment lets workers start before the experiment does.
func (a *app) awaitExperiment(ctx context.Context, address string) (*store.Store, error) {
	for first := true; ; first = false {
		s, err := store.Join(ctx, address)
		if !errors.Is(err, store.ErrEmpty) {
			return s, err
		}
		if first {
			a.stderr.printf("waiting for \"harness ab --store\" to start an experiment\n")
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(500 * time.Millisecond):
		}
	}
}

func (a *app) work(ctx context.Context, c *config, s *store.Store, o labOptions) error {
	totals, err := s.Totals(ctx)
	if err != nil {
		return err
	}
	runner := experiment.Runner{Store: s, Design: totals.Design, Jobs: o.jobs}
	if runner.Manifest, err = s.Manifest(ctx); err != nil {
		return err
	}
	if runner.Tools, err = c.toolGate("worker"); err != nil {
		return err
	}
	defer runner.Tools.Close()
	tasks, err := loadTasks(cmp.Or(o.suite, runner.Manifest.SuiteReference), runner.Manifest.Selection)
	if err != nil {
		return errors.Join(err, errors.New("name this machine's copy of the suite with --suite"))
	}
	o.arms = runner.Manifest.Arms
	if runner.Lab, err = a.openLab(ctx, c, tasks, o); err != nil {
		return err
	}
	defer runner.Lab.Close()
	// A worker that cannot run tests would spoil trials that another could have graded.
	if err := tasks.Ready(ctx, runner.Lab.Tests); err != nil {
		return exitError{exitUnmeasured, err}
	}
	models, err := c.models()
	if err != nil {
		return err
	}
	if models, err = experiment.WorkerModels(ctx, runner.Manifest, runner.Lab, models); err != nil {
		return err
	}
	if runner.Client, err = c.clientFor(models); err != nil {
		return err
	}
	return a.runExperiment(ctx, runner, o.quiet)
}
