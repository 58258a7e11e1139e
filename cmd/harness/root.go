package main

import (
	"io"

	"github.com/spf13/cobra"
)

// app is the process as commands see it.
type app struct {
	stdin          io.Reader
	stdout, stderr *stream
	configFile     string
	// profile and packs are the flags of those names.
	profile, packs string
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "harness",
		Short: "Make code written by language models secure and working",
		Long: `harness generates code, builds it, scans it, feeds the problems back and repairs it.
A Lua strategy decides how; harness measures the result itself.

Exit status: 0 clean, 1 residual (errors or findings remain), 2 wrong usage,
configuration or script, 3 unmeasured or the model failed.`,
		Example: `  harness doctor --install
  export SECURE_HARNESS_MODEL_URL=http://127.0.0.1:8080/v1 SECURE_HARNESS_MODEL=my-model
  harness run repair spec.md -o main.go
  harness check main.go`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetOut(a.stdout.w)
	root.SetErr(a.stderr.w)
	root.SetFlagErrorFunc(flagError)
	root.PersistentFlags().StringVar(&a.configFile, "config", "", "read settings from this `file`, and trust it")
	root.PersistentFlags().StringVar(&a.profile, "profile", "", "add the rules and weights of this profile's file or `folder` (or HARNESS_PROFILE)")
	root.PersistentFlags().StringVar(&a.packs, "packs", "", "read the shipped packs from this `folder` (or HARNESS_PACKS)")
	root.AddCommand(
		a.runCommand(), a.checkCommand(), a.scriptsCommand(),
		a.abCommand(), a.workerCommand(), a.gradeCommand(), a.reportCommand(), a.viewCommand(), a.exportCommand(), a.suiteCommand(),
		a.scanCommand(), a.explainCommand(), a.verifyCommand(), a.packsCommand(),
		a.proxyCommand(), a.mcpCommand(), a.guardCommand(), a.setupCommand(),
		a.doctorCommand(), a.versionCommand(), a.manPagesCommand(),
	)
	addStrictBuiltins(root)
	return root
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: chooseCommand}
	cmd.AddCommand(commands...)
	return cmd
}
