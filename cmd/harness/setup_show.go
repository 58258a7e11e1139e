package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"harness/instruments/spell"
	"harness/runtime/setup"
	"harness/runtime/termtext"
)

// carryOut shows a plan's changes and, with consent, makes them.
func (a *app) carryOut(ctx context.Context, plan *setup.Plan, o *setupOptions) (changed bool, err error) {
	changes := plan.Changes()
	if len(changes) == 0 {
		a.stdout.printf("Nothing to change.\n")
		return false, a.stdout.err
	}
	for _, change := range changes {
		a.printChange(change)
	}
	if o.dryRun || a.stdout.err != nil {
		return false, a.stdout.err
	}
	if !o.yes {
		if err := a.confirm(ctx, "Change "+spell.Count(len(changes), "file")+"?"); err != nil {
			return false, err
		}
	}
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	backups, err := plan.Commit(time.Now())
	for _, name := range backups {
		a.stdout.printf("Backup: %s\n", termtext.VisibleLine(name))
	}
	if err == nil {
		a.stdout.printf("Changed %s.\n", spell.Count(len(changes), "file"))
	}
	return err == nil, err
}

// confirm takes no answer from a pipe, which could say yes to all.
func (a *app) confirm(ctx context.Context, question string) error {
	if stdin, ok := a.stdin.(*os.File); !ok || !term.IsTerminal(int(stdin.Fd())) {
		return errors.New("nothing was written, as there is no terminal to ask on: to make these changes, add --yes")
	}
	a.stderr.printf("%s [y/N] ", question)
	consent, err := readConsent(ctx, a.stdin, a.stderr)
	if err == nil && !consent {
		return exitError{exitResidual, errors.New("nothing was written")}
	}
	return err
}

func (a *app) printChange(change setup.Change) {
	out, verb := a.stdout, "edit"
	if change.Created {
		verb = "create"
	} else if change.Deleted {
		verb = "delete"
	}
	title := verb + " " + change.Path
	if change.Target != "" {
		title += ", which leads to " + change.Target
	}
	out.printf("%s\n", out.paint(bold, termtext.VisibleLine(title)))
	for _, hunk := range change.Hunks {
		out.printf("%s\n", out.paint(dim, "@@ "+termtext.VisibleLine(hunk.Where)+" @@"))
		for _, line := range hunk.Lines {
			c := green
			if strings.HasPrefix(line, "-") {
				c = red
			}
			out.printf("%s\n", out.paint(c, termtext.VisibleLine(line)))
		}
	}
	if len(change.Hunks) > 0 {
		out.printf("\n")
	}
}

var stateColours = map[setup.State]colour{setup.InPlace: green, setup.Missing: red, setup.Outdated: yellow, setup.Blocked: red}

func (a *app) printItems(items []setup.Item) {
	out := a.stdout
	for _, item := range items {
		place := ""
		if item.Path != "" {
			place = out.paint(dim, " ("+termtext.VisibleLine(item.Path)+")")
		}
		padding := strings.Repeat(" ", len(setup.Outdated)-len(item.State))
		out.printf("%s%s  %-11s  %s%s\n", out.paint(stateColours[item.State], string(item.State)), padding, item.Layer, termtext.VisibleLine(item.What), place)
	}
}
