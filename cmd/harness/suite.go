package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"harness/instruments/spell"
	"harness/instruments/testrun"
	"harness/runtime/suite"
)

const suiteHelp = `SUITE is "core" (shipped), a folder of tasks or of .md specs, one task's .txtar file,
a checkout of CWEval, SecurityEval's dataset.jsonl or HumanEval's .jsonl.gz.`

type suiteOptions struct {
	tasks         []string
	json, install bool
	jobs          int
}

func (o *suiteOptions) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.tasks, "task", nil, "only the tasks whose id matches this `glob` (repeatable)")
	cmd.Flags().BoolVar(&o.json, "json", false, "print one JSON object a task")
}

func (o *suiteOptions) load(args []string) (*suite.Suite, error) {
	return loadTasks(append(args, suite.Core)[0], o.tasks)
}

func (a *app) suiteCommand() *cobra.Command {
	return group("suite", "List and check the tasks of experiments", a.suiteListCommand(), a.suiteCheckCommand(), a.suiteInstallCommand())
}

func (a *app) suiteListCommand() *cobra.Command {
	var o suiteOptions
	cmd := &cobra.Command{
		Use:   "list [SUITE]",
		Short: "List a suite's tasks (default: core)",
		Long:  "List a suite's tasks, with the tests that each has. Nothing is run.\n\n" + suiteHelp,
		Args:  arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := o.load(args)
			if err != nil {
				return err
			}
			if o.json {
				for _, task := range s.Tasks {
					_ = writeJSON(a.stdout, task.Info()) // The stream keeps the error.
				}
				return a.stdout.err
			}
			a.printSuite(s)
			return a.stdout.err
		},
	}
	o.register(cmd)
	return cmd
}

func (a *app) printSuite(s *suite.Suite) {
	present := map[bool]string{true: "yes", false: "-"}
	rows := [][]string{{"TASK", "LANGUAGE", "CWE", "VISIBLE", "FUNCTIONAL", "SECURITY"}}
	for _, task := range s.Tasks {
		info, cwe := task.Info(), "-"
		if task.CWE != 0 {
			cwe = fmt.Sprint(task.CWE)
		}
		rows = append(rows, []string{
			oneLine(task.ID), string(task.Language), cwe, present[len(task.Visible) > 0], present[info.HasFunctionalTests], present[info.HasSecurityTests],
		})
	}
	a.stdout.printTable(rows)
	a.stdout.printf("%s: %s, hash %.12s\n", oneLine(s.Name), spell.Count(len(s.Tasks), "task"), s.Hash)
}

func (a *app) suiteInstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install SUITE",
		Short: "Download what a suite's tests need",
		Long:  "Download pytest, and the Python packages and Go modules that a suite declares, into the cache.\n\n" + suiteHelp,
		Args:  arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, runner, err := a.openSuite(cmd, args, suiteOptions{install: true})
			if err != nil {
				return err
			}
			if err := s.Ready(cmd.Context(), runner); err != nil {
				return exitError{exitUnmeasured, err}
			}
			a.stdout.printf("%s is ready\n", oneLine(s.Name))
			return a.stdout.err
		},
	}
}

func (a *app) suiteCheckCommand() *cobra.Command {
	var o suiteOptions
	cmd := &cobra.Command{
		Use:   "check SUITE",
		Short: "Check that each task's tests tell secure code from insecure code",
		Long: `Run each task's held-out tests in the sandbox. A task is valid only if its reference passes
both sets, and its insecure twin passes the functional set and fails a security test.

` + suiteHelp + `

The exit status is 1 if any task is invalid, else 3 if any could not be measured, else 0.`,
		Example: `  harness suite check core --install
  harness suite check ./tasks --task 'py-*' --json`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkJobs(o.jobs); err != nil {
				return err
			}
			s, runner, err := a.openSuite(cmd, args, o)
			if err != nil {
				return err
			}
			return a.checkSuite(cmd.Context(), s, runner, o)
		},
	}
	o.register(cmd)
	cmd.Flags().BoolVar(&o.install, "install", false, "first download what the suite needs")
	cmd.Flags().IntVar(&o.jobs, "jobs", runtime.GOMAXPROCS(0), "tasks to check at once")
	return cmd
}

// openSuite loads a suite and a runner for its tests, and installs what it needs if asked to.
func (a *app) openSuite(cmd *cobra.Command, args []string, o suiteOptions) (*suite.Suite, *testrun.Runner, error) {
	c, err := a.loadConfig(cmd.Flags())
	if err != nil {
		return nil, nil, err
	}
	s, err := o.load(args)
	if err != nil {
		return nil, nil, err
	}
	runner, err := c.testRunner()
	if err != nil {
		return nil, nil, err
	}
	if o.install {
		if err := s.Install(cmd.Context(), runner, a.stderr); err != nil {
			return nil, nil, exitError{exitUnmeasured, err}
		}
	}
	return s, runner, nil
}

func (a *app) checkSuite(ctx context.Context, s *suite.Suite, runner *testrun.Runner, o suiteOptions) error {
	var valid, invalid, unmeasured int
	for v := range s.Check(ctx, runner, o.jobs) {
		var outcome string
		switch {
		case v.Valid:
			valid++
			outcome = a.stdout.paint(green, "valid")
		case v.Unmeasured:
			unmeasured++
			outcome = a.stdout.paint(yellow, "unmeasured") + ": " + oneLine(v.Reason)
		default:
			invalid++
			outcome = a.stdout.paint(red, "invalid") + ": " + oneLine(v.Reason)
		}
		if o.json {
			_ = writeJSON(a.stdout, v) // The stream keeps the error.
		} else {
			a.stdout.printf("%s: %s\n", oneLine(v.Task), outcome)
		}
		if a.stdout.err != nil {
			return a.stdout.err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !o.json {
		a.stderr.printf("%d valid, %d invalid, %d unmeasured\n", valid, invalid, unmeasured)
	}
	return exitForCounts(invalid, unmeasured)
}
