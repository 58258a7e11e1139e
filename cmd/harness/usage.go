package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harness/instruments/spell"
)

// kindredFlags maps a flag of some commands to the one that does its job in others.
var kindredFlags = map[string]string{
	"format": "json", "o": "out", "output": "out", "port": "http", "model-url": "upstream", "upstream": "model-url",
}

// valueAdvice replaces the words of Go's parsers, by a flag's type.
var valueAdvice = map[string]string{
	"int": "a whole number", "int64": "a whole number", "uint16": "a whole number up to 65535", "float64": "a number, such as 2.5",
	"duration": "a time with its unit, such as 90s or 5m", "bool": "true or false, or no value",
}

func seeHelp(cmd *cobra.Command) string { return fmt.Sprintf(`see "%s --help"`, cmd.CommandPath()) }

func flagError(cmd *cobra.Command, err error) error {
	if unknown := new(pflag.NotExistError); errors.As(err, &unknown) {
		given := "--" + unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			given = "-" + letters
		}
		given, _, _ = strings.Cut(given, "=")
		return fmt.Errorf("unknown flag %s: %s", given, flagHint(cmd, strings.TrimLeft(given, "-")))
	}
	if invalid := new(pflag.InvalidValueError); errors.As(err, &invalid) {
		flag := invalid.GetFlag()
		if advice, known := valueAdvice[flag.Value.Type()]; known {
			return fmt.Errorf("--%s is %q: give %s", flag.Name, invalid.GetValue(), advice)
		}
		return fmt.Errorf("--%s: %w", flag.Name, invalid.Unwrap())
	}
	return fmt.Errorf("%w: %s", err, seeHelp(cmd))
}

// flagHint names the flag that word was meant to be. A far guess would mislead, so it makes none.
func flagHint(cmd *cobra.Command, word string) string {
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	given := "--" + strings.ToLower(word)
	i := slices.Index(names, "--"+kindredFlags[word])
	if i < 0 && len(word) > 1 {
		i = slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, given) })
	}
	switch {
	case i >= 0:
		return fmt.Sprintf("did you mean %q?", names[i])
	case spell.Slip(given, names):
		return spell.Hint(given, names)
	}
	return seeHelp(cmd)
}

// arguments accepts from least to most arguments, and shows the usage line otherwise. A negative most is no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing: %s\nusage: %s", seeHelp(cmd), cmd.UseLine())
		case most >= 0 && len(args) > most:
			// The argument is not shown: it may be an address with its password.
			return fmt.Errorf("there are too many arguments: %s\nusage: %s", flagHint(cmd, args[most]), cmd.UseLine())
		}
		return nil
	}
}

// chooseCommand runs a command that only holds others. Unlike cobra's default, it fails on an unknown one.
func chooseCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	var names []string
	for _, command := range cmd.Commands() {
		names = append(names, command.Name())
	}
	return spell.Unknown("command", args[0], names)
}

// addStrictBuiltins adds cobra's help and completion commands, which would answer a wrong word with exit status 0.
func addStrictBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.Args, cmd.RunE = cobra.ArbitraryArgs, chooseCommand
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		}
	}
}
