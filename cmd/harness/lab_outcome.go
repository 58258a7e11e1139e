package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"harness/instruments/spell"
	"harness/runtime/engine"
	"harness/runtime/experiment"
	"harness/runtime/report"
	"harness/runtime/stats"
	"harness/runtime/store"
	"harness/runtime/trial"
)

func (a *app) runExperiment(ctx context.Context, runner experiment.Runner, quiet bool) error {
	if !quiet {
		bar := newBar(a.stderr, experiment.Size(runner.Manifest))
		defer bar.close()
		runner.Progress = func(totals store.Totals) { bar.update(totals.Trials, describePaid(totals.Paid)) }
	}
	err := runner.Run(ctx)
	if err == nil || errors.Is(err, experiment.ErrRedesigned) {
		return err
	}
	return fmt.Errorf("%w\nFinished trials and paid replies are kept: run the same command to resume", cmp.Or(context.Cause(ctx), err))
}

func describePaid(paid trial.Spend) string {
	text := spell.Count(int(paid.Tokens), "token") + " paid"
	if paid.Cost > 0 {
		text += ", cost " + stats.Money(paid.Cost)
	}
	return text
}

// resumable gives exit status 3 to what is not the user's mistake.
func resumable(err error) error {
	if errors.As(err, new(experiment.Stopped)) || errors.As(err, new(store.Failure)) {
		return exitError{exitUnmeasured, err}
	}
	return err
}

// conclude prints the results, and what a reader of them must know.
func (a *app) conclude(ctx context.Context, s *store.Store, location string, asJSON bool) error {
	manifest, err := s.Manifest(ctx)
	if err != nil {
		return err
	}
	trials, err := s.Trials(ctx)
	if err != nil {
		return err
	}
	format := "text"
	if asJSON {
		format = "json"
	}
	if err := report.Write(ctx, a.stdout, s, format, "", stats.Subset{}); err != nil {
		return err
	}
	// explain names the first of some trials, with the reason that its detail gives.
	explain := func(keys []trial.Key, what string, reason func(trial.Detail) string) string {
		detail, detailErr := s.Detail(ctx, keys[0])
		err = errors.Join(err, detailErr)
		return oneLine(fmt.Sprintf("%s %s, such as %s on %s: %s", spell.Count(len(keys), "trial"), what, keys[0].Arm, keys[0].Task, reason(detail)))
	}
	var failed []trial.Key
	for _, t := range trials {
		if t.Stop == engine.Errored || t.Stop == trial.Refused {
			failed = append(failed, t.Key)
		}
	}
	if len(failed) > 0 {
		a.warn("%s", explain(failed, "ended in an error", func(d trial.Detail) string { return d.Result.Reason }))
	}
	if keys := experiment.Ungraded(manifest, trials); len(keys) > 0 {
		text := explain(keys, "could not be graded", func(d trial.Detail) string { return experiment.Gap(d.Grade) })
		if len(manifest.Oracle) > 0 {
			location += " (with the same --oracle or --heldout)"
		}
		return exitError{exitUnmeasured, errors.Join(fmt.Errorf("%s\nOnce that is mended, run: harness grade %s", text, location), err)}
	}
	return err
}
