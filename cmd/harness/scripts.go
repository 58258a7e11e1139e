package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harness/instruments/spell"
	"harness/runtime/model"
	"harness/runtime/script"
	"harness/runtime/scripttest"
)

func (a *app) scriptsCommand() *cobra.Command {
	var from string
	create := &cobra.Command{
		Use:     "new NAME",
		Short:   "Start your own strategy from a copy of a shipped one, with its tests",
		Example: "  harness scripts new mine\n  harness scripts new one-shot --from guided",
		Args:    arguments(1, 1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.newScript(args[0], from) },
	}
	create.Flags().StringVar(&from, "from", "repair", "the `strategy` to copy")
	_ = create.RegisterFlagCompletionFunc("from", completeStrategy)
	return group("scripts", "List, read, copy and test strategies", create, a.scriptsTestCommand(), &cobra.Command{
		Use:   "list",
		Short: "List the shipped strategies, their parameters and the modules",
		Args:  arguments(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.listScripts(cmd.Context()) },
	}, &cobra.Command{
		Use:       "show NAME",
		Short:     "Print a strategy or a module",
		Example:   "  harness scripts show repair\n  harness scripts show lib.rank\n  harness scripts show types.harness > harness.d.lua",
		Args:      arguments(1, 1),
		ValidArgs: shippedNames(),
		RunE:      func(_ *cobra.Command, args []string) error { return a.showScript(args[0]) },
	})
}

func shippedNames() []string {
	return slices.Concat(script.Shipped(), script.ShippedModules(), []string{"types.harness"})
}

func (a *app) listScripts(ctx context.Context) error {
	out := a.stdout
	out.printf("Strategies\n")
	for _, name := range script.Shipped() {
		strategy, err := script.Load(name)
		if err != nil {
			return err
		}
		params, err := strategy.Params(ctx, []string{model.DefaultRole}, nil)
		if err != nil {
			return err
		}
		out.printf("  %s %s\n", out.paint(bold, fmt.Sprintf("%-16s", name)), script.Summary(strategy.Source()))
		for _, p := range params {
			out.printf("    %-26s %s\n", fmt.Sprintf("%s=%v", p.Name, cmp.Or[any](p.Default, "")), out.paint(dim, p.Doc))
		}
	}
	out.printf("\nModules\n")
	for _, name := range script.ShippedModules() {
		source, _ := script.ShippedSource(name)
		out.printf("  %s %s\n", out.paint(bold, fmt.Sprintf("%-16s", name)), script.Summary(source))
	}
	return out.err
}

func (a *app) showScript(name string) error {
	source, shipped := script.ShippedSource(name)
	if !shipped {
		if !strings.HasSuffix(name, ".lua") {
			return spell.Unknown("script", name, shippedNames())
		}
		strategy, err := script.Load(name)
		if err != nil {
			return err
		}
		source = strategy.Source()
	}
	_, err := a.stdout.Write([]byte(source))
	return err
}

func (a *app) newScript(name, from string) error {
	strategy, err := script.Load(from)
	if err != nil {
		return err
	}
	path := strings.TrimSuffix(name, ".lua") + ".lua"
	if filepath.Base(path) == ".lua" {
		return errors.New(`the strategy needs a name, as in "harness scripts new mine"`)
	}
	testsPath := strings.TrimSuffix(path, ".lua") + scripttest.Suffix
	_, tests, testsErr := scripttest.Source(from)
	if err := writeNew(path, strategy.Source()); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: choose another name", path)
	} else if err != nil {
		return err
	}
	a.stderr.printf("wrote %[1]s: edit it, then try \"harness run %[1]s SPEC\"\n", oneLine(path))
	if testsErr == nil {
		testsErr = writeNew(testsPath, tests)
	}
	switch {
	case errors.Is(testsErr, fs.ErrNotExist):
		a.stderr.printf("%s has no tests to copy\n", oneLine(from))
	case errors.Is(testsErr, fs.ErrExist):
		a.stderr.printf("%s exists already, and is left as it is\n", oneLine(testsPath))
	case testsErr != nil:
		return testsErr
	default:
		a.stderr.printf("wrote %s: run it with \"harness scripts test %s\"\n", oneLine(testsPath), oneLine(path))
	}
	return nil
}

// writeNew never replaces a file.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// completeStrategy offers shipped names for a first argument. The shell falls back to files when none fits.
func completeStrategy(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, name := range script.Shipped() {
		if source, _ := script.ShippedSource(name); len(args) == 0 && strings.HasPrefix(name, prefix) {
			names = append(names, cobra.CompletionWithDesc(name, script.Summary(source)))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

func completeSetting(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if strategy, err := script.Load(append(args, "")[0]); err == nil {
		params, _ := strategy.Params(cmd.Context(), []string{model.DefaultRole}, nil)
		for _, p := range params {
			names = append(names, cobra.CompletionWithDesc(oneLine(p.Name)+"=", oneLine(p.Doc)))
		}
	}
	return names, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}
