package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harness/instruments/spell"
	"harness/instruments/verdict"
)

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := err.(*pflag.NotExistError); ok && unknown.GetSpecifiedShortnames() == "" { //nolint:errorlint // pflag does not wrap it.
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		given := "--" + unknown.GetSpecifiedName()
		hint := spell.Hint(given, names)
		// The start of a name, as --out is of --output, is nearer than any slip.
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, given) }); i >= 0 {
			hint = fmt.Sprintf("did you mean %q?", names[i])
		}
		return fmt.Errorf("%w: %s", err, hint)
	}
	return fmt.Errorf("%w: see \"%s --help\"", err, cmd.CommandPath())
}

// arguments accepts from least to most arguments, and shows the usage line otherwise. A negative most is no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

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

// resolve settles name. With neither flag, implied counts if it is a format.
func (f *formatFlag) resolve(flags *pflag.FlagSet, implied string) error {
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
