package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"harness/instruments/repo"
)

func (a *app) explainCommand() *cobra.Command {
	var json bool
	cmd := &cobra.Command{
		Use:   "explain ID [DIR]",
		Short: "Say what a finding means, and how to fix it",
		Long: `Explain a finding of a scan of DIR: the flaw, the attack, the remedy and a reference.
The start of an id will do. It never prints the code, or the value of a secret.`,
		Example: "  harness explain 3fa9c1\n  harness explain --json 3fa9c1d07b52 src/",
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
			seen, err := t.history.Find(args[0])
			if seen == nil && err == nil { // The id may come from a scan on another machine.
				if _, err = a.scanTree(cmd.Context(), t); err == nil {
					seen, err = t.history.Find(args[0])
				}
			}
			if err != nil {
				return err
			} else if seen == nil {
				return fmt.Errorf(`no finding in %s has the id %q: copy one from "harness scan", and name the same folder`, t.root, args[0])
			}
			if e := repo.Explain(t.tools.Library(), seen.Finding); json {
				_ = writeJSON(a.stdout, e) // The stream keeps the error.
			} else {
				a.stdout.printExplanation(e)
			}
			return a.stdout.err
		},
	}
	cmd.Flags().BoolVar(&json, "json", false, "print the explanation as JSON")
	addTreeFlags(cmd)
	return cmd
}

func (s *stream) printExplanation(e repo.Explanation) {
	s.printf("%s %s: %s\n", s.paint(bold, fmt.Sprintf("%s:%d:", oneLine(e.Path), e.Line)), e.Severity, oneLine(e.Message))
	s.printf("%s\n", s.paint(dim, fmt.Sprintf("%s, from %s %s, as last scanned", e.ID, oneLine(e.Instrument), oneLine(e.Rule))))
	var flow []string
	for _, step := range e.Flow {
		flow = append(flow, oneLine(fmt.Sprintf("%s:%d: %s", step.Path, step.Line, step.Text)))
	}
	for _, part := range [][2]string{
		{"Why it does not block", e.Quarantine}, {"How the input gets there", strings.Join(flow, "\n")}, {"Attack", e.Attack},
		{"What goes wrong", e.Failure}, {"Remedy", e.Remedy}, {"Rotate it", e.Rotation}, {"When the rule is wrong", e.Overreach},
		{"Reference", strings.TrimSpace(strings.TrimSpace(e.Reference) + "\n\n" + e.Link)},
	} {
		if part[1] != "" {
			s.printf("\n%s\n  %s\n", s.paint(bold, part[0]), strings.ReplaceAll(inert(part[1]), "\n", "\n  "))
		}
	}
	s.printf("\nAfter the fix: harness verify %s\n", e.ID)
}
