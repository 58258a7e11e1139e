package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harness/instruments/spell"
	"harness/instruments/verdict"
)

// languageFlag is --lang. It is empty until set.
type languageFlag struct{ verdict.Language }

func (f *languageFlag) String() string { return string(f.Language) }
func (f *languageFlag) Type() string   { return "language" }

func (f *languageFlag) Set(name string) (err error) {
	f.Language, err = verdict.ParseLanguage(name)
	return err
}

func (f *languageFlag) register(cmd *cobra.Command, usage string) {
	var names []string
	for _, language := range verdict.Languages() {
		names = append(names, string(language))
	}
	cmd.Flags().Var(f, "lang", usage)
	_ = cmd.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// formatFlag is --format, with --json as a short way to say it.
type formatFlag struct {
	name  string
	json  bool
	valid []string
}

func (f *formatFlag) register(cmd *cobra.Command, valid []string, more string) {
	f.valid = valid
	cmd.Flags().StringVar(&f.name, "format", "text", "the report's `format`: "+strings.Join(valid, ", ")+more)
	cmd.Flags().BoolVar(&f.json, "json", false, "the same as --format json")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(valid, cobra.ShellCompDirectiveNoFileComp))
}

// resolve settles name. With neither flag, the extension of output counts if it names a format.
func (f *formatFlag) resolve(flags *pflag.FlagSet, output string) error {
	implied := strings.ToLower(strings.TrimPrefix(filepath.Ext(output), "."))
	implied = cmp.Or(map[string]string{"htm": "html", "markdown": "md"}[implied], implied)
	switch given := flags.Changed("format"); {
	case f.json && given && f.name != "json":
		return fmt.Errorf("--json and --format %s disagree: pass one", f.name)
	case f.json:
		f.name = "json"
	case !given && slices.Contains(f.valid, implied):
		f.name = implied
	case !slices.Contains(f.valid, f.name):
		return spell.Unknown("format", f.name, f.valid)
	}
	return nil
}

// take sets target from a file or the environment, unless the flag has set it.
func take[T any](flags *pflag.FlagSet, flag string, target, value *T) {
	if value != nil && !flags.Changed(flag) {
		*target = *value
	}
}

func ifSet[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func ifListed(list []string) *[]string {
	if len(list) == 0 {
		return nil
	}
	return &list
}
