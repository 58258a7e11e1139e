package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harness/instruments/panel"
	"harness/runtime/guard"
	"harness/runtime/setup"
)

func (a *app) setupCommand() *cobra.Command {
	cmd := group("setup", "Put a coding agent under the harness", a.setupCheckCommand(), a.setupApplyCommand(),
		a.setupRemoveCommand(), a.setupPluginCommand())
	cmd.Long = `Claude Code gets deny rules (enforcement), the guard's hooks and the MCP server (tooling), and a
context file (advice). Cursor, Qwen Code and Codex get the MCP server.

Exit status: 0 complete, 1 something is missing, blocked or declined, 2 wrong usage or a file
that cannot be used, in which case nothing was written.`
	cmd.Example = `  harness setup apply
  harness setup apply --agent codex --scope project --profile security/profile
  harness setup check
  harness setup plugin ../team-plugins`
	return cmd
}

func (a *app) setupCheckCommand() *cobra.Command {
	var o setupOptions
	var remind bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "List what is missing, and exit with 1 if anything is",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, _, err := a.planSetup(cmd.Context(), cmd.Flags(), &o)
			if remind {
				return a.remind(plan, err)
			} else if err != nil {
				return err
			}
			a.printItems(plan.Items)
			if slices.ContainsFunc(plan.Lacks(), mendable) {
				a.stderr.printf("To mend this, run \"harness setup apply\" with the same flags.\n")
			}
			if len(plan.Lacks()) > 0 {
				return exitError{status: exitResidual}
			}
			return a.stdout.err
		},
	}
	o.registerTarget(cmd)
	o.registerSources(cmd.Flags())
	cmd.Flags().BoolVar(&remind, "remind", false, "answer as a SessionStart hook: a message if anything is missing, and exit status 0")
	return cmd
}

func mendable(item setup.Item) bool { return item.State != setup.Blocked }

func (a *app) remind(plan *setup.Plan, err error) error {
	var reasons []string
	if err != nil {
		reasons = append(reasons, err.Error())
	} else {
		for _, item := range plan.Lacks() {
			reasons = append(reasons, fmt.Sprintf("%s (%s)", item.What, item.State))
		}
	}
	if len(reasons) > 0 {
		a.stdout.printf("%s\n", setup.Reminder(oneLine(strings.Join(reasons, "; "))))
	}
	return a.stdout.err
}

func (a *app) setupApplyCommand() *cobra.Command {
	var o setupOptions
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Show the changes, ask, make them, and try the hook",
		Args:  arguments(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.applySetup(cmd.Context(), cmd.Flags(), &o) },
	}
	o.registerTarget(cmd)
	o.registerSources(cmd.Flags())
	o.registerConsent(cmd.Flags())
	return cmd
}

func (a *app) applySetup(ctx context.Context, flags *pflag.FlagSet, o *setupOptions) error {
	plan, target, err := a.planSetup(ctx, flags, o)
	if err != nil {
		return err
	}
	changed, err := a.carryOut(ctx, plan, o)
	if err != nil {
		return err
	}
	if o.dryRun {
		a.printItems(slices.DeleteFunc(plan.Lacks(), mendable))
		return nil
	}
	// What is reported and tried is what the files now hold.
	if plan, _, err = a.planSetup(ctx, flags, o); err != nil {
		return exitError{exitResidual, err}
	}
	a.printItems(plan.Items)
	if plan.Hook != "" {
		if err := setup.TryHook(ctx, plan.Hook, target.Dir); err != nil {
			return exitError{exitResidual, fmt.Errorf("the installed hook does not work: %w. Mend that, or run \"harness setup remove\"", err)}
		}
		a.stdout.printf("Tried the hook: it passes %q and denies %q.\n", setup.HarmlessCommand, setup.DeniedCommand)
	}
	if len(plan.Lacks()) > 0 {
		return exitError{exitResidual, errors.New("set-up is incomplete: see the lines above")}
	}
	if changed && target.Project {
		a.stdout.printf("Commit the files, unless they hold keys. Restart the agent, and let it trust this project and its server.\n")
	} else if changed {
		a.stdout.printf("Restart the agent.\n")
	}
	return nil
}

func (a *app) setupRemoveCommand() *cobra.Command {
	var o setupOptions
	cmd := &cobra.Command{
		Use:   "remove",
		Short: "Take out what apply added, and nothing else",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			target, err := o.target()
			if err != nil {
				return err
			}
			plan, err := setup.Remove(target)
			if err == nil {
				_, err = a.carryOut(cmd.Context(), plan, &o)
			}
			return err
		},
	}
	o.registerTarget(cmd)
	o.registerConsent(cmd.Flags())
	return cmd
}

func (a *app) setupPluginCommand() *cobra.Command {
	var o setupOptions
	plugin := setup.Plugin{Hooks: guard.Hooks()}
	cmd := &cobra.Command{
		Use:   "plugin DIR",
		Short: "Write a Claude Code plugin and its marketplace, for a team to host in git",
		Args:  arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if a.configFile+a.packs != "" {
				return errors.New("a plugin is published, so it carries no --config or --packs: put the team's rules in a --profile")
			}
			if plugin.Dir, err = filepath.Abs(args[0]); err != nil {
				return err
			}
			if a.profile != "" {
				if plugin.Profile, err = filepath.Abs(a.profile); err != nil {
					return err
				}
			}
			plan, marketplace, err := plugin.Plan()
			if err != nil {
				return err
			}
			if plugin.Profile != "" {
				if err := checkProfileCopy(cmd.Context(), plugin.Profile); err != nil {
					return err
				}
			}
			// There is nothing to ask where nothing can be lost.
			o.yes = o.yes || !slices.ContainsFunc(plan.Changes(), func(c setup.Change) bool { return !c.Created })
			if _, err = a.carryOut(cmd.Context(), plan, &o); err != nil || o.dryRun {
				return err
			}
			a.stdout.printf("Push %s as a git repository. Then, in Claude Code:\n  /plugin marketplace add REPOSITORY\n"+
				"  /plugin install harness@%s\n  /harness:setup\n", oneLine(args[0]), oneLine(marketplace))
			return nil
		},
	}
	cmd.Flags().StringVar(&plugin.Name, "name", "", "the `name` of a new marketplace (default: harness-plugins)")
	cmd.Flags().StringVar(&plugin.Context, "context", "", "ship the team's context `file`, in place of the built-in one")
	o.registerConsent(cmd.Flags())
	return cmd
}

// checkProfileCopy loads the profile away from its neighbours, as it will be in the plugin.
func checkProfileCopy(ctx context.Context, folder string) error {
	if _, err := denyRules(ctx, panel.Options{Profile: folder}); err != nil {
		return err
	}
	apart, err := os.MkdirTemp("", "harness-profile-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(apart)
	apart = filepath.Join(apart, "profile")
	if err := setup.CopyProfile(apart, folder); err != nil {
		return err
	}
	if _, err := denyRules(ctx, panel.Options{Profile: apart}); err != nil {
		return fmt.Errorf("a copy of %s does not load, so move all that it names into it: %w", folder, err)
	}
	return nil
}
