package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harness/instruments/pack"
	"harness/instruments/panel"
	"harness/instruments/repo"
	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/scanreport"
)

var thresholds = []string{"low", "medium", "high", "critical", "none"}

type scanOptions struct {
	format, output, failOn, baseline string
	json, all                        bool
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
  harness scan --format sarif -o scan.sarif src/
  harness scan --json -o baseline.json
  harness scan --baseline baseline.json --fail-on high`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.json && cmd.Flags().Changed("format") && o.format != "json" {
				return fmt.Errorf("--json and --format %s disagree: pass one", o.format)
			} else if o.json {
				o.format = "json"
			}
			if !slices.Contains(scanreport.Formats, o.format) {
				return fmt.Errorf("unknown format %q: %s", o.format, spell.Hint(o.format, scanreport.Formats))
			}
			if !slices.Contains(thresholds, o.failOn) {
				return fmt.Errorf("unknown severity %q for --fail-on: %s", o.failOn, spell.Hint(o.failOn, thresholds))
			}
			t, err := a.openTree(cmd, args)
			if err != nil {
				return err
			}
			defer t.tools.Close()
			return a.scan(cmd.Context(), t, o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.format, "format", "text", "the report's `format`: "+strings.Join(scanreport.Formats, ", "))
	flags.BoolVar(&o.json, "json", false, "the same as --format json")
	flags.StringVarP(&o.output, "output", "o", "", "write the report to this `file`")
	flags.StringVar(&o.failOn, "fail-on", "low", "the least `severity` that fails the scan: "+strings.Join(thresholds, ", "))
	flags.StringVar(&o.baseline, "baseline", "", "fail only on findings that are not in this earlier JSON `file`")
	flags.BoolVar(&o.all, "all", false, "list every finding and blind spot")
	addTreeFlags(cmd)
	return cmd
}

func (a *app) scan(ctx context.Context, t *tree, o scanOptions) error {
	var baseline *repo.Result
	var file *outputFile
	var err error
	if o.baseline != "" {
		if baseline, err = repo.ReadBaseline(o.baseline); err != nil {
			return err
		}
	}
	if o.output != "" {
		// A bad path is refused now. The file is made after the scan, which would list it.
		if file, err = createOutput(o.output); err != nil {
			return err
		}
		file.discard()
	}
	result, err := a.scanTree(ctx, t)
	if err != nil {
		return err
	}
	if baseline != nil {
		result.Compare(baseline)
	}
	options := scanreport.Options{All: o.all, FailOn: verdict.Severity(o.failOn), Baseline: baseline != nil, Guidance: t.guidance(result)}
	if file == nil {
		options.Colour = a.stdout.coloured
		err = scanreport.Write(a.stdout.w, result, o.format, options)
	} else if file, err = createOutput(o.output); err == nil {
		defer file.discard()
		if err = scanreport.Write(file, result, o.format, options); err == nil {
			err = file.CloseAtomicallyReplace()
		}
		if err == nil {
			a.stderr.printf("wrote %s: %s, coverage %s\n", oneLine(o.output), plural(len(result.Findings), "finding"), result.Coverage)
		}
	}
	switch {
	case err != nil:
		return err
	case result.Fails(options.FailOn):
		return exitFor(verdict.Residual)
	case result.Broken() || result.Coverage == repo.NoCoverage:
		return exitFor(verdict.Unmeasured)
	}
	return nil
}

// tree is a folder with all that a scan of it needs.
type tree struct {
	root    string
	tools   *panel.Panel
	options repo.Options
	history *repo.History
}

func addTreeFlags(cmd *cobra.Command) {
	cmd.Flags().Bool("no-cache", false, "read every file again")
	addOutsideFlags(cmd.Flags())
}

// openTree opens the folder that args name, or else the working directory. The caller closes its tools.
func (a *app) openTree(cmd *cobra.Command, args []string) (*tree, error) {
	root, err := repo.Locate(append(args, ".")[0])
	if err != nil {
		return nil, err
	}
	c, err := a.loadConfig(cmd.Flags())
	if err != nil {
		return nil, err
	}
	cacheDir, err := panel.CacheDir()
	if err != nil {
		return nil, err
	}
	t := &tree{root: root, history: repo.OpenHistory(cacheDir, root), options: repo.Options{Version: version(), Profile: c.tools.Profile}}
	// Nothing says when a command of the user's has changed, so its results are not kept.
	if fresh, _ := cmd.Flags().GetBool("no-cache"); !fresh && len(c.tools.Scanners) == 0 {
		if self, err := os.Executable(); err == nil {
			if info, err := os.Stat(self); err == nil {
				t.options.CacheDir, t.options.Build = cacheDir, fmt.Sprint(self, info.Size(), info.ModTime().UnixNano(), c.tools.GoModules)
			}
		}
	}
	if t.options.Outside, err = c.outsideScanners(cmd.Flags()); err != nil {
		return nil, err
	}
	c.tools.Audit = true
	t.tools, err = panel.Standard(cmd.Context(), c.tools)
	return t, err
}

// scanTree scans, and remembers the findings for verify and explain.
func (a *app) scanTree(ctx context.Context, t *tree) (*repo.Result, error) {
	result, err := repo.Scan(ctx, t.tools, t.root, t.options)
	if err != nil {
		return nil, err
	}
	if err := t.history.Remember(result); err != nil {
		a.stderr.printf("harness: verify will not know of this scan (%s): set HARNESS_CACHE_DIR to a folder that can be written\n", oneLine(err.Error()))
	}
	return result, nil
}

// guidance looks a rule up in the runtime of the first file where it fired.
func (t *tree) guidance(result *repo.Result) func(instrument, rule string) (pack.Guidance, bool) {
	first := map[[2]string]repo.Finding{}
	for _, f := range slices.Backward(slices.Concat(result.Findings, result.Advisories)) {
		first[[2]string{f.Instrument, f.Rule}] = f
	}
	return func(instrument, rule string) (pack.Guidance, bool) {
		return repo.Guidance(t.tools.Library(), first[[2]string{instrument, rule}])
	}
}
