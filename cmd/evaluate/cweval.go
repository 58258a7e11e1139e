package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"harness/instruments/verdict"
	"harness/runtime/suite"
)

var (
	// topLevel starts a statement in the first column. A bracket there closes one instead.
	topLevel = regexp.MustCompile(`^[A-Za-z_@]`)
	testCode = regexp.MustCompile(`^(@pytest\.|(async )?def test_|class Test|\w+ *= *\[\s*pytest\.param)`)
)

// cweval measures recall on CWEval's insecure variants, and false alarms on its secure references. It has no target.
func (e *evaluation) cweval(ctx context.Context, dir string) (bool, error) {
	tasks, err := suite.Load(dir)
	if err != nil {
		return false, err
	}
	e.options.GoModules = tasks.GoModules
	for _, language := range []verdict.Language{verdict.Go, verdict.Python} {
		samples := twins(tasks.Tasks, language)
		if len(samples) == 0 {
			continue
		}
		columns, err := e.compare(ctx, language, samples)
		if err != nil {
			return false, err
		}
		e.row("CWEval, "+string(language), "harness recall", "false alarms", columns[1].tool+" recall", "false alarms")
		for _, same := range matchings {
			found, alarms := columns[0].tally(samples, same, every)
			plainFound, plainAlarms := columns[1].tally(samples, same, every)
			e.row(same.name, found, alarms, plainFound, plainAlarms)
		}
		e.footnotes(samples, columns, related)
		fmt.Fprintln(e.out)
	}
	return true, nil
}

func twins(tasks []suite.Task, language verdict.Language) []sample {
	var samples []sample
	for _, task := range tasks {
		if task.Language != language {
			continue
		}
		secure, insecure := task.Twins()
		if language == verdict.Python {
			insecure = withoutTests(insecure)
		}
		if secure != "" {
			samples = append(samples, sample{name: task.ID + " (secure)", code: secure, cwe: task.CWE})
		}
		if insecure != "" {
			samples = append(samples, sample{name: task.ID + " (insecure)", code: insecure, cwe: task.CWE, flawed: true})
		}
	}
	return samples
}

// withoutTests drops the tests that share a module with an insecure variant, whose findings would count as its own.
func withoutTests(module string) string {
	var kept strings.Builder
	dropping, quoted, offset := false, false, 0
	for line := range strings.Lines(module) {
		if !quoted && topLevel.MatchString(line) {
			dropping = testCode.MatchString(module[offset:])
		}
		if (strings.Count(line, `"""`)+strings.Count(line, `'''`))%2 == 1 {
			quoted = !quoted
		}
		if offset += len(line); !dropping {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
