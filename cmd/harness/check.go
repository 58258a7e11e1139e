package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"harness/instruments/panel"
	"harness/instruments/verdict"
)

type checkOptions struct {
	language         languageFlag
	json, advisories bool
}

// checked is one line of "check --json".
type checked struct {
	Path string `json:"path"`
	verdict.Verdict
	err error
}

func (a *app) checkCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Build and scan files, with no model",
		Long: `Build and scan each file on its own, as the loop does. FILE may be - for standard input.

The exit status is 2 if a file could not be read, else 1 if any has errors or findings,
else 3 if any could not be measured, else 0.`,
		Example: `  harness check main.go app.py
  harness check --json generated/*.py
  git show HEAD:app.py | harness check --lang python -`,
		Args: arguments(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := checkInputs(paths...); err != nil {
				return err
			}
			c, err := a.loadConfig(cmd.Flags())
			if err != nil {
				return err
			}
			tools, err := panel.Standard(cmd.Context(), c.tools)
			if err != nil {
				return err
			}
			defer tools.Close()
			return a.check(cmd.Context(), tools, paths, o)
		},
	}
	o.language.register(cmd, "the files' language (default: by extension)")
	cmd.Flags().BoolVar(&o.json, "json", false, "print one JSON verdict a line")
	cmd.Flags().BoolVar(&o.advisories, "advisories", false, "also list the findings that do not block")
	return cmd
}

func (a *app) check(ctx context.Context, tools *panel.Panel, paths []string, o checkOptions) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Results wait in order in a short queue, so memory does not grow with the number of files.
	queue := make(chan chan checked, 4*runtime.GOMAXPROCS(0))
	go func() {
		defer close(queue)
		slots := make(chan struct{}, runtime.GOMAXPROCS(0))
		for _, path := range paths {
			result := make(chan checked, 1)
			select {
			case queue <- result:
			case <-ctx.Done():
				return
			}
			slots <- struct{}{}
			go func() {
				result <- a.checkFile(ctx, tools, path, o.language.Language)
				<-slots
			}()
		}
	}()

	counts, unread := map[verdict.Status]int{}, 0
	for pending := range queue {
		result := <-pending
		if ctx.Err() != nil {
			break
		}
		counts[result.Status]++
		if result.err != nil {
			unread++
			a.stderr.printf("%s %s\n", a.stderr.paint(red, "harness:"), oneLine(result.err.Error()))
		}
		if o.json {
			_ = writeJSON(a.stdout, result) // The stream keeps the error.
		} else if result.err == nil {
			a.stdout.printProblems(result.Path, result.Verdict, o.advisories)
			a.stdout.printf("%s: %s\n", oneLine(result.Path), a.stdout.note(result.Verdict))
		}
		if a.stdout.err != nil {
			return a.stdout.err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if len(paths) > 1 && !o.json {
		a.stderr.printf("%d clean, %d residual, %d unmeasured\n", counts[verdict.Clean], counts[verdict.Residual], counts[verdict.Unmeasured])
	}
	if unread > 0 {
		return exitError{status: exitUsage}
	}
	return exitForCounts(counts[verdict.Residual], counts[verdict.Unmeasured])
}

func (a *app) checkFile(ctx context.Context, tools *panel.Panel, path string, language verdict.Language) checked {
	byExtension, _ := verdict.LanguageOf(path)
	language = cmp.Or(language, byExtension)
	code, err := a.readInput(ctx, path)
	if errors.Is(err, syscall.EISDIR) {
		err = fmt.Errorf(`%s is a folder: name its files, or use "harness scan"`, path)
	} else if err == nil && language == "" {
		err = fmt.Errorf("%s: %w", path, errUnknownLanguage)
	}
	if err != nil {
		unread := verdict.Outcome{Name: "harness", Stage: verdict.Build, Status: verdict.Failed, Reason: err.Error()}
		return checked{path, verdict.New(language, "", verdict.Report{Instruments: []verdict.Outcome{unread}}), err}
	}
	return checked{Path: path, Verdict: tools.Judge(ctx, language, path, code)}
}

var errUnknownLanguage = errors.New("its extension names no supported language: pass --lang")
