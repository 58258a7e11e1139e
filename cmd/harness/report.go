package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"harness/runtime/report"
	"harness/runtime/stats"
	"harness/runtime/store"
	"harness/runtime/trial"
)

const controlUsage = "compare with this `arm` (default: the first)"

func (a *app) reportCommand() *cobra.Command {
	var format formatFlag
	var output, control string
	var subset stats.Subset
	var language languageFlag
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Show the rates, intervals and differences of an experiment or a proxy",
		Example: `  harness report results
  harness report results -o report.html
  harness report results --format json --control guided
  harness report results --lang go`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := format.resolve(cmd.Flags(), output); err != nil {
				return err
			}
			s, err := store.Open(cmd.Context(), args[0])
			if err != nil {
				return resumable(err)
			}
			defer s.Close()
			subset.Language = language.Language
			if output == "" || output == "-" {
				return resumable(report.Write(cmd.Context(), a.stdout, s, format.name, control, subset))
			}
			return resumable(saveReport(cmd.Context(), output, s, format.name, control, subset))
		},
	}
	format.register(cmd, report.Formats(), "; the extension of --output also sets it")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the report to this `file`")
	cmd.Flags().StringVar(&control, "control", "", controlUsage)
	cmd.Flags().StringArrayVar(&subset.Tasks, "task", nil, "only the tasks whose id matches this `glob` (repeatable)")
	language.register(cmd, "only the tasks in this language")
	return cmd
}

func saveReport(ctx context.Context, path string, reader trial.Reader, format, control string, subset stats.Subset) error {
	file, err := createReport(path)
	if err != nil {
		return err
	}
	defer file.discard()
	var text strings.Builder
	if err := report.Write(ctx, &text, reader, format, control, subset); err != nil {
		return err
	}
	if err := file.commit(text.String()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
