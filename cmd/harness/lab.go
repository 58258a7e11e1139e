package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/pflag"

	"harness/instruments/panel"
	"harness/instruments/sandbox"
	"harness/instruments/verdict"
	"harness/runtime/experiment"
	"harness/runtime/store"
	"harness/runtime/suite"
	"harness/runtime/trial"
)

// labOptions are the flags of every command that grades.
type labOptions struct {
	suite, heldout string
	oracle         commandFlag
	jobs           int
	install, quiet bool
	// arms are those that will run, whose profiles need instruments of their own.
	arms []trial.Arm
}

func (o *labOptions) register(flags *pflag.FlagSet, suiteUsage, jobsUsage string) {
	flags.StringVar(&o.suite, "suite", "", suiteUsage)
	flags.Var(&o.oracle, "oracle", "also grade with this command, which writes SARIF")
	flags.StringVar(&o.heldout, "heldout", "", "also grade with the held-out packs in this `folder`")
	flags.IntVar(&o.jobs, "jobs", 8, jobsUsage)
	flags.BoolVar(&o.install, "install", false, "first download what the instruments and the suite need")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "show no progress")
}

func checkJobs(jobs int) error {
	if jobs < 1 || jobs > store.MaxJobs {
		return fmt.Errorf("--jobs must be from 1 to %d", store.MaxJobs)
	}
	return nil
}

// commandFlag is split into words as a shell would, and run without one.
type commandFlag []string

func (f *commandFlag) String() string { return strings.Join(*f, " ") }
func (f *commandFlag) Type() string   { return "command" }

func (f *commandFlag) Set(line string) (err error) {
	*f, err = shlex.Split(line)
	return err
}

func loadTasks(reference string, patterns []string) (*suite.Suite, error) {
	whole, err := suite.Load(reference)
	if err != nil {
		return nil, err
	}
	return whole.Select(patterns)
}

// openLab seats the instruments for a suite. The caller closes the lab.
func (a *app) openLab(ctx context.Context, c *config, tasks *suite.Suite, o labOptions) (experiment.Lab, error) {
	lab, options := experiment.Lab{Suite: tasks, Oracle: o.oracle}, c.tools
	var err error
	if lab.Tests, err = c.testRunner(); err != nil {
		return lab, err
	}
	options.GoModules = slices.Concat(options.GoModules, tasks.GoModules)
	if lab.Panel, err = panel.Standard(ctx, options); err != nil {
		return lab, err
	}
	err = lab.SeatProfiles(ctx, options, o.arms)
	if err == nil && o.install {
		err = a.installLab(ctx, lab)
	}
	if err == nil && o.heldout != "" {
		lab.Heldout, err = panel.NewGrader(ctx, options, o.heldout, lab.Languages())
	}
	if err != nil {
		return lab, errors.Join(err, lab.Close())
	}
	return lab, nil
}

func (a *app) installLab(ctx context.Context, lab experiment.Lab) (err error) {
	for _, language := range lab.Languages() {
		for _, p := range lab.Panels() {
			if verdict.Gaps(p.Ready(ctx, language)) != "" {
				err = errors.Join(err, p.Install(ctx, language, a.stderr))
				break
			}
		}
	}
	if err = errors.Join(err, lab.Suite.Install(ctx, lab.Tests, a.stderr)); err != nil {
		return exitError{exitUnmeasured, err}
	}
	return nil
}

// checkTests refuses a suite whose dependencies are missing. With no sandbox it only warns, since the
// code can be graded later, elsewhere.
func (a *app) checkTests(ctx context.Context, lab experiment.Lab) error {
	err := lab.Suite.Ready(ctx, lab.Tests)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sandbox.ErrUnavailable):
		a.warn("%s\nThe run goes on, with tests unmeasured.", inert(err.Error()))
		return nil
	}
	return exitError{exitUnmeasured, err}
}

// checkProfiles reads the arms' profiles, and starts no instrument.
func checkProfiles(options panel.Options, arms []trial.Arm) error {
	read := map[string]bool{}
	for _, arm := range arms {
		if arm.Profile != nil && !read[arm.Profile.Path] {
			options.Profile, read[arm.Profile.Path] = arm.Profile.Path, true
			if _, err := panel.Unadmitted(options, ""); err != nil {
				return fmt.Errorf("arm %q: %w", arm.Name, err)
			}
		}
	}
	return nil
}
