package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harness/instruments/repo"
	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/scanreport"
)

type scanOptions struct {
	format                   formatFlag
	output, failOn, baseline string
	all                      bool
}

func (a *app) scanCommand() *cobra.Command {
	var o scanOptions
	cmd := &cobra.Command{
		Use:   "scan [DIR]",
		Short: "Audit a whole repository, with no model",
		Long: `Scan every file under DIR, and say what could not be read. It runs none of the code,
fetches nothing, and writes nothing into the tree.

The exit status is 2 for a missing folder or a bad profile, else 1 for findings at the
threshold, else 3 if a required instrument failed or nothing was read, else 0.`,
		Example: `  harness scan
  harness scan -o scan.sarif src/
  harness scan --json -o baseline.json
  harness scan --baseline baseline.json --fail-on high`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.format.resolve(cmd.Flags(), o.output); err != nil {
				return err
			}
			threshold, err := repo.Threshold(o.failOn)
			if err != nil {
				return fmt.Errorf("--fail-on: %w", err)
			}
			t, err := a.openTree(cmd, args)
			if err != nil {
				return err
			}
			return a.scan(cmd.Context(), t, o, threshold)
		},
	}
	flags := cmd.Flags()
	o.format.register(cmd, scanreport.Formats, "; the extension of --output also sets it")
	flags.StringVarP(&o.output, "output", "o", "", "write the report to this `file`")
	flags.StringVar(&o.failOn, "fail-on", "low", "the least `severity` that fails the scan: low, medium, high, critical, none")
	flags.StringVar(&o.baseline, "baseline", "", "fail only on findings that are not in this earlier JSON `file`")
	flags.BoolVar(&o.all, "all", false, "list every finding and blind spot")
	addTreeFlags(cmd)
	return cmd
}

func (a *app) scan(ctx context.Context, t *repo.Tree, o scanOptions, threshold verdict.Severity) error {
	var baseline repo.Baseline
	var file *outputFile
	var err error
	if o.baseline != "" {
		if baseline, err = repo.ReadBaseline(o.baseline); err != nil {
			return err
		}
	}
	if o.output != "" && o.output != "-" {
		// A bad path is refused now. The file is made after the scan, which would list it.
		if file, err = createReport(o.output); err != nil {
			return err
		}
		file.discard()
	}
	result, err := t.Scan(ctx, ".")
	if err != nil {
		return err
	}
	result.Accept(baseline)
	options := scanreport.Options{All: o.all, FailOn: threshold, Baseline: baseline != nil, Guidance: result.Guidance()}
	if file == nil {
		options.Colour = a.stdout.coloured
		err = scanreport.Write(a.stdout.w, result, o.format.name, options)
	} else if file, err = createReport(o.output); err == nil {
		defer file.discard()
		if err = scanreport.Write(file, result, o.format.name, options); err == nil {
			err = file.CloseAtomicallyReplace()
		}
		if err == nil {
			a.stderr.printf("wrote %s: %s, coverage %s\n", oneLine(o.output), spell.Count(len(result.Findings), "finding"), result.Coverage)
		}
	}
	if err != nil {
		return err
	}
	return exitFor(result.Status(threshold))
}

func addTreeFlags(cmd *cobra.Command) {
	cmd.Flags().Bool("no-cache", false, "read every file again")
	addOutsideFlags(cmd.Flags())
}

// openTree opens the folder that args name, or else the working directory.
func (a *app) openTree(cmd *cobra.Command, args []string) (*repo.Tree, error) {
	c, err := a.loadConfig(cmd.Flags())
	if err != nil {
		return nil, err
	}
	settings, err := a.treeSettings(c, cmd.Flags())
	if err != nil {
		return nil, err
	}
	return repo.Open(append(args, ".")[0], settings)
}

// treeSettings is how a command that has addTreeFlags scans.
func (a *app) treeSettings(c *config, flags *pflag.FlagSet) (settings repo.Settings, err error) {
	settings = repo.Settings{Tools: c.tools, Version: version(), Warn: func(err error) { a.warn("%s", oneLine(err.Error())) }}
	settings.NoCache, _ = flags.GetBool("no-cache")
	settings.Outside, err = c.outsideScanners(flags)
	return settings, err
}

// aboutFinding makes cmd take an id and a folder, and --json.
func (a *app) aboutFinding(cmd *cobra.Command, run func(ctx context.Context, tree *repo.Tree, id string, json bool) error) *cobra.Command {
	json := cmd.Flags().Bool("json", false, "print the answer as JSON")
	addTreeFlags(cmd)
	cmd.Args = arguments(1, 2)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		tree, err := a.openTree(cmd, args[1:])
		if err != nil {
			return err
		}
		return run(cmd.Context(), tree, args[0], *json)
	}
	return cmd
}
