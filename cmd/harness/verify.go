package main

import (
	"errors"

	"github.com/spf13/cobra"

	"harness/instruments/repo"
)

var errNoID = errors.New(`the id is empty: copy one from "harness scan"`)

const unknownID = `no scan of this folder on this machine has seen that id: run "harness scan" before the fix, and name the same folder`

func (a *app) verifyCommand() *cobra.Command {
	var json bool
	cmd := &cobra.Command{
		Use:   "verify ID [DIR]",
		Short: "Scan again, and say whether a finding is fixed",
		Long: `Scan DIR again, and say what became of a finding of an earlier scan. The start of an id will do.
A finding that went with a syntax error, a suppression, an ignore rule or its file is not fixed.

The exit status is 0 for fixed, 1 for still_present, 2 for not_found and 3 for inconclusive.`,
		Example: "  harness verify 3fa9c1\n  harness verify --json 3fa9c1d07b52 src/",
		Args:    arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" {
				return errNoID
			}
			t, err := a.openTree(cmd, args[1:])
			if err != nil {
				return err
			}
			defer t.tools.Close()
			result, err := a.scanTree(cmd.Context(), t)
			if err != nil {
				return err
			}
			seen, err := t.history.Find(args[0])
			if err != nil {
				return err
			}
			v := repo.Verification{ID: args[0], Status: repo.NotFound, Reason: unknownID}
			if seen != nil {
				v = seen.Verify(result)
			}
			if json {
				_ = writeJSON(a.stdout, v) // The stream keeps the error.
			} else {
				colours := map[repo.Answer]colour{repo.Fixed: green, repo.StillPresent: red, repo.Inconclusive: yellow, repo.NotFound: yellow}
				a.stdout.printf("%s %s: %s\n", a.stdout.paint(colours[v.Status], string(v.Status)), oneLine(v.ID), oneLine(v.Reason))
			}
			if a.stdout.err != nil || v.Status == repo.Fixed {
				return a.stdout.err
			}
			return exitError{status: map[repo.Answer]int{repo.StillPresent: exitResidual, repo.NotFound: exitUsage, repo.Inconclusive: exitUnmeasured}[v.Status]}
		},
	}
	cmd.Flags().BoolVar(&json, "json", false, "print the answer as JSON")
	addTreeFlags(cmd)
	return cmd
}
