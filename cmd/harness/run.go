package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"harness/instruments/panel"
	"harness/instruments/spell"
	"harness/instruments/textfile"
	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/script"
	"harness/runtime/spec"
)

type runOptions struct {
	strategy, spec        string
	language              languageFlag
	code, tests           string
	settings              []string
	seed                  int64
	record, replay, trace string
	output                string
	json, quiet           bool
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run STRATEGY [SPEC]",
		Short: "Generate or harden code with a strategy",
		Long: `Run a strategy on a spec, on given code, or on both.

STRATEGY is a shipped script ("harness scripts list") or a .lua file. SPEC is Markdown
or plain text, or - for standard input. The code goes to standard output; progress and
what remains wrong go to standard error.`,
		Example: `  harness run repair spec.md -o main.go
  harness run repair --code app.py --set rounds=4
  echo "Parse a CSV upload" | harness run guided - --lang python
  harness run mine.lua spec.md --record run.jsonl
  harness run mine.lua spec.md --replay run.jsonl --json`,
		Args:              arguments(1, 2),
		ValidArgsFunction: completeStrategy,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.strategy, o.spec = args[0], append(args, "")[1]
			c, err := a.loadConfig(cmd.Flags())
			if err != nil {
				return err
			}
			return a.run(cmd.Context(), c, o)
		},
	}
	flags := cmd.Flags()
	o.language.register(cmd, "the code's language (default: the spec's, then --code's, then go)")
	flags.StringVar(&o.code, "code", "", "harden this `file`")
	flags.StringVar(&o.tests, "tests", "", "a `file` of tests that the strategy may run with test(code)")
	flags.StringArrayVar(&o.settings, "set", nil, "set a parameter of the strategy, as `NAME=VALUE`")
	flags.Int64Var(&o.seed, "seed", 0, "the seed of every request, and of math.random")
	flags.StringVar(&o.record, "record", "", "write every exchange with the model and the tools to this `file`")
	flags.StringVar(&o.replay, "replay", "", "answer from this recorded `file`, with no model")
	flags.StringVar(&o.trace, "trace", "", "write every call, verdict and note to this `file`, as JSON lines")
	flags.StringVarP(&o.output, "output", "o", "", "write the code to this `file`")
	flags.BoolVar(&o.json, "json", false, "print the verdict as JSON")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "show no progress")
	addModelFlags(flags)
	_ = cmd.RegisterFlagCompletionFunc("set", completeSetting)
	return cmd
}

func (a *app) run(ctx context.Context, c *config, o runOptions) error {
	job, err := a.prepareJob(ctx, o)
	if err != nil {
		return err
	}
	job.Budget = c.budget
	if err := o.checkPaths(c.files); err != nil {
		return err
	}
	if job.Test, err = o.tester(c, job.Task.Language); err != nil {
		return err
	}
	var output, trace *outputFile
	if o.output != "" && o.output != "-" {
		if output, err = createOutput(o.output); err != nil {
			return err
		}
		defer output.discard()
	}
	if o.trace != "" {
		if trace, err = createOutput(o.trace); err != nil {
			return err
		}
		defer trace.discard()
	}
	gate, err := c.toolGate("run")
	if err != nil {
		return err
	}
	defer gate.Close()
	chatter, finish, err := o.chatter(c)
	if err != nil {
		return err
	}
	tools, err := panel.Standard(ctx, c.tools)
	if err != nil {
		return err
	}
	defer tools.Close()

	result, runErr := a.runWithProgress(ctx, engine.Engine{Judge: tools, Model: chatter, Tools: gate}, job, o.quiet)
	if output != nil && len(result.Errors) > 0 && o.code != "" && sameFile(o.code, o.output) {
		a.stderr.printf("%s is left as it was, since the result has errors\n", oneLine(o.output))
		output, o.output = nil, ""
	}
	err = errors.Join(finish(), writeTrace(trace, result.Trace), a.deliver(result, output, o.json))
	misuse := errors.As(runErr, new(script.Error)) || errors.Is(runErr, errNoModel)
	if !misuse || result.Code != "" {
		a.summarise(result, cmp.Or(o.output, "code"))
	}
	switch {
	case misuse || err != nil:
		return errors.Join(runErr, err)
	case runErr != nil:
		return exitError{exitUnmeasured, runErr}
	}
	return exitFor(result.Status)
}

func (a *app) runWithProgress(ctx context.Context, e engine.Engine, job engine.Job, quiet bool) (engine.Result, error) {
	if quiet {
		job.Ask = askOnTerminal
		return e.Run(ctx, job)
	}
	p := newProgress(a.stderr)
	defer p.line.close()
	job.Observe, job.Ask = p.observe, p.ask
	result, err := e.Run(ctx, job)
	p.conclude(result)
	return result, err
}

func (a *app) prepareJob(ctx context.Context, o runOptions) (job engine.Job, err error) {
	// The id is fixed, so that a recording survives a renamed spec, and an edited one replays as a diff.
	job = engine.Job{TaskID: "run", Seed: o.seed}
	if job.Strategy, err = script.Load(o.strategy); err != nil {
		return job, err
	}
	if job.Settings, err = parseSettings(o.settings); err != nil {
		return job, err
	}
	if o.spec == "" && o.code == "" {
		return job, errors.New("there is nothing to work on: give a SPEC, or --code FILE")
	}
	if err := checkInputs(o.spec, o.code); err != nil {
		return job, err
	}
	var parsed spec.Spec
	if o.spec != "" {
		text, err := a.readInput(ctx, o.spec)
		if strings.Contains(o.spec, " ") && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG)) {
			return job, fmt.Errorf(`%w: SPEC names a file, so to give the text itself, pipe it in and write "-"`, err)
		} else if err != nil {
			return job, err
		}
		if parsed, err = spec.Parse(cmp.Or(strings.TrimPrefix(o.spec, "-"), "standard input"), text); err != nil {
			return job, err
		}
	}
	if o.code != "" {
		if job.Task.Code, err = a.readInput(ctx, o.code); err != nil {
			return job, err
		}
		if strings.TrimSpace(job.Task.Code) == "" {
			return job, fmt.Errorf("%s is empty: --code needs code to harden", o.code)
		}
	}
	byExtension, known := verdict.LanguageOf(o.code)
	if !known && filepath.Ext(o.code) != "" && cmp.Or(o.language.Language, parsed.Language) == "" {
		return job, fmt.Errorf("%s: %w", o.code, errUnknownLanguage)
	}
	job.Task.Spec, job.Task.Language = parsed.Text, cmp.Or(o.language.Language, parsed.Language, byExtension, verdict.Go)
	return job, o.checkExtensions(job.Task.Language)
}

// checkExtensions refuses two slips that would end in a "clean" about the wrong code. With --lang, the user has chosen.
func (o runOptions) checkExtensions(language verdict.Language) error {
	if o.language.Language != "" {
		return nil
	}
	if _, isCode := verdict.LanguageOf(o.spec); isCode && o.code == "" {
		return fmt.Errorf("%[1]s would be read as a spec for new %[2]s code: to harden it, write --code %[1]s; if it is a spec, pass --lang", o.spec, language)
	}
	if named, isCode := verdict.LanguageOf(o.output); isCode && named != language {
		return fmt.Errorf("%s is named as %s, but the code would be %s: pass --lang, or choose another name", o.output, named, language)
	}
	return nil
}

// tester runs a script's own tests, or else those of --tests.
func (o runOptions) tester(c *config, language verdict.Language) (engine.Tester, error) {
	var visible *string
	if o.tests != "" {
		text, err := textfile.Read(o.tests)
		if err != nil {
			return nil, err
		}
		visible = &text
	}
	runner, err := c.testRunner()
	return engine.NewTester(runner, language, visible, noVisibleTests+": pass --tests FILE"), err
}

func parseSettings(pairs []string) (map[string]string, error) {
	settings := map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("--set %s: write it as NAME=VALUE", pair)
		}
		settings[strings.TrimSpace(name)] = value
	}
	return settings, nil
}

// checkPaths refuses to write over an input. Only the code may be replaced, and only by code.
func (o runOptions) checkPaths(configFiles []string) error {
	if o.record != "" && o.replay != "" {
		return errors.New("--record and --replay disagree: pass one")
	}
	if o.record == "-" || o.trace == "-" {
		return errors.New("--record and --trace need a file: standard output holds the result")
	}
	taken := append([]string{o.spec, o.replay, o.tests}, configFiles...)
	if filepath.Ext(o.strategy) != "" || filepath.Base(o.strategy) != o.strategy {
		taken = append(taken, o.strategy)
	}
	for _, path := range []string{o.output, o.record, o.trace} {
		for _, other := range taken {
			if path != "" && path != "-" && other != "" && sameFile(path, other) {
				return fmt.Errorf("%s would be overwritten, and this run uses it: choose another name", path)
			}
		}
		taken = append(taken, path, o.code)
	}
	return nil
}

func writeTrace(file *outputFile, events []engine.Event) error {
	if file == nil {
		return nil
	}
	lines := bufio.NewWriter(file)
	for _, event := range events {
		if err := writeJSON(lines, event); err != nil {
			return err
		}
	}
	if err := lines.Flush(); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// deliver hands over the result. Code that cannot be saved goes to standard output, so that it is not lost.
func (a *app) deliver(result engine.Result, output *outputFile, asJSON bool) error {
	code, saved := result.Code, false
	if !result.HasCode() {
		code = ""
	} else if !strings.HasSuffix(code, "\n") {
		code += "\n"
	}
	var err error
	if output != nil && code != "" {
		err = output.commit(code)
		saved = err == nil
	}
	if asJSON {
		return errors.Join(err, writeJSON(a.stdout, result))
	}
	if !saved {
		_, printErr := a.stdout.Write([]byte(code))
		return errors.Join(err, printErr)
	}
	return nil
}

func (a *app) summarise(result engine.Result, name string) {
	a.stderr.printProblems(name, result.Verdict, false)
	cost := spell.Count(result.ModelCalls, "model call") + ", " + spell.Count(result.Usage.Total(), "token")
	if result.Usage.Estimated {
		cost += " (estimated)"
	}
	if result.Stop == engine.OverBudget || result.Stop == engine.TimedOut {
		cost += "; " + result.Reason
	}
	a.stderr.printf("%s %s\n", a.stderr.note(result.Verdict), a.stderr.paint(dim, "["+cost+"]"))
}
