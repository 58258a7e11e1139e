package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harness/instruments/pack"
	"harness/instruments/panel"
	"harness/instruments/secrets"
	"harness/instruments/spell"
	"harness/packs"
	"harness/runtime/audit"
	"harness/runtime/guard"
	"harness/runtime/setup"
)

var setupScopes = []string{"user", "project"}

type setupOptions struct {
	agent, scope    string
	context, plugin string
	yes, dryRun     bool
}

func (o *setupOptions) registerTarget(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.agent, "agent", "claude", "the agent's `name`: "+strings.Join(setup.Agents(), ", "))
	cmd.Flags().StringVar(&o.scope, "scope", "user", "the settings' `scope`: user, or project for those of the working directory")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(setup.Agents(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions(setupScopes, cobra.ShellCompDirectiveNoFileComp))
}

func (o *setupOptions) registerSources(flags *pflag.FlagSet) {
	flags.StringVar(&o.context, "context", "", "import the team's context `file`, in place of the shipped one")
	flags.StringVar(&o.plugin, "plugin", "", "the installed plugin in this `folder` brings the hooks and the server")
}

func (o *setupOptions) registerConsent(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.yes, "yes", "y", false, "make the changes without asking")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show the changes, and stop")
}

func (o *setupOptions) target() (setup.Target, error) {
	scope := strings.ToLower(strings.TrimSpace(o.scope))
	if scope != "user" && scope != "project" {
		return setup.Target{}, spell.Unknown("scope", o.scope, setupScopes)
	}
	dir, err := os.Getwd()
	return setup.Target{Agent: o.agent, Project: scope == "project", Dir: dir, Getenv: os.Getenv}, err
}

func (a *app) planSetup(ctx context.Context, flags *pflag.FlagSet, o *setupOptions) (plan *setup.Plan, target setup.Target, err error) {
	if target, err = o.target(); err != nil {
		return nil, target, err
	}
	want := setup.Want{Hooks: guard.Hooks()}
	if want.Sources, err = a.setupSources(flags, o, target); err != nil {
		return nil, target, err
	}
	tools, err := setupTools(want.Sources, target)
	if err != nil {
		return nil, target, err
	}
	if want.Deny, err = denyRules(ctx, tools); err != nil {
		return nil, target, err
	}
	if !target.Project {
		if want.Program, err = installedProgram(); err != nil {
			return nil, target, err
		}
	}
	plan, err = setup.Apply(target, want)
	return plan, target, err
}

// setupSources takes each source from its flag, or else from the last apply, so that an upgrade drops no team's rules.
func (a *app) setupSources(flags *pflag.FlagSet, o *setupOptions, target setup.Target) (setup.Sources, error) {
	sources := setup.Sources{Config: a.configFile, Profile: a.profile, Packs: a.packs, Context: o.context, Plugin: o.plugin}
	last, err := setup.Installed(target)
	if err != nil {
		return sources, err
	}
	// An agent that starts from the desktop lacks the shell's variables. They are no concern of a project's or a plugin's.
	variables := map[string]string{"profile": os.Getenv("HARNESS_PROFILE"), "packs": os.Getenv("HARNESS_PACKS")}
	if target.Project || o.plugin != "" || last.Plugin != "" && !flags.Changed("plugin") {
		clear(variables)
	}
	for i, source := range sources.All() {
		path, remembered := *source.Path, *last.All()[i].Path
		switch {
		case flags.Changed(source.Flag) || o.plugin != "":
		case target.Project && remembered != "":
			return sources, fmt.Errorf("this project was set up with --%[1]s %[2]q, which could be a stranger's choice: "+
				"give that flag if you trust it, or --%[1]s= to do without", source.Flag, remembered)
		default:
			path = cmp.Or(variables[source.Flag], remembered)
		}
		if path == "" {
			continue
		}
		if *source.Path, err = filepath.Abs(path); err != nil {
			return sources, err
		}
		if _, err := os.Stat(path); err != nil {
			return sources, fmt.Errorf("--%[1]s: %[2]w: name another, or give --%[1]s= to do without", source.Flag, err)
		}
	}
	return sources, nil
}

// setupTools is the settings that the installed hook will load. A user's own never reach a project's files.
func setupTools(sources setup.Sources, target setup.Target) (panel.Options, error) {
	var c config
	installed := app{configFile: sources.Config}
	for _, source := range installed.configSources() {
		if !source.trusted || sources.Config == "" && target.Project {
			continue
		}
		file, err := source.read()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err == nil {
			err = c.mergeInstruments(source.path, file)
		}
		if err != nil {
			return c.tools, err
		}
	}
	if sources.Plugin != "" {
		sources.Profile = setup.PluginProfile(sources.Plugin)
	}
	c.tools.Profile, c.tools.Packs = cmp.Or(sources.Profile, c.tools.Profile), sources.Packs
	return c.tools, nil
}

// denyRules also refuses a profile that the hook or the server would.
func denyRules(ctx context.Context, tools panel.Options) ([]string, error) {
	if tools.Profile != "" {
		scanners := []string{secrets.Tool}
		for _, scanner := range tools.Scanners {
			scanners = append(scanners, scanner.Name)
		}
		if _, err := pack.Open(pack.Options{Shipped: packs.Files, Dir: tools.Packs, Profile: tools.Profile, Scanners: scanners}); err != nil {
			return nil, err
		}
	}
	policy, err := guard.Load(guard.Options{Profile: tools.Profile, Packs: tools.Packs})
	if err != nil {
		return nil, err
	}
	admitted := ""
	if log, err := audit.DefaultPath("guard"); err == nil {
		admitted = filepath.Join(filepath.Dir(log), "guard")
	}
	return policy.DenyRules(), policy.Admit(ctx, admitted)
}

var goRunProgram = regexp.MustCompile(`/go-build\d*/(b\d+/exe|[0-9a-f]{2}/[0-9a-f]+-d)/`)

// installedProgram prefers the name on PATH, since a package manager's link outlives the version that it points to.
func installedProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, name := range []string{"harness", os.Args[0]} {
		if path, err := exec.LookPath(name); err == nil && sameFile(path, self) {
			self = path
			break
		}
	}
	if goRunProgram.MatchString(self) {
		return "", fmt.Errorf("%s is a temporary build: install harness, and run that", self)
	}
	return filepath.Abs(self)
}
