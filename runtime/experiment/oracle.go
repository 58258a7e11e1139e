package experiment

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"harness/instruments/external"
	"harness/instruments/verdict"
)

// oraclePrefix starts the names of the oracle and its files among the tools.
const oraclePrefix = "the oracle"

func (l Lab) oracle() external.Command { return external.Command{Name: "oracle", Argv: l.Oracle} }

// staticGraders is what the manifest keeps as the oracle. Held-out packs are named by their hash, among the tools.
func staticGraders(command []string, heldout bool) []string {
	if heldout {
		return append(slices.Clip(command), "--heldout")
	}
	return command
}

func (l Lab) staticGraders() []string { return staticGraders(l.Oracle, l.Heldout != nil) }

// consult asks the oracle and the held-out packs, whichever there are.
func (l Lab) consult(ctx context.Context, source verdict.Source) *verdict.Report {
	var report verdict.Report
	if len(l.Oracle) > 0 {
		report = l.oracle().Measure(ctx, source)
	}
	if l.Heldout != nil {
		report.Add(l.Heldout.Measure(ctx, source))
	}
	return &report
}

// oracleTools is the oracle's version, and a hash of each file that its arguments name, such as its rules.
// A version is known only from a report, so the oracle runs once, on a program that does nothing.
func (l Lab) oracleTools(ctx context.Context) (map[string]string, error) {
	tools := map[string]string{}
	if l.Heldout != nil {
		tools[oraclePrefix+"'s held-out packs"] = l.Heldout.Version()
	}
	if len(l.Oracle) == 0 {
		return tools, nil
	}
	var outcomes []verdict.Outcome
	for _, language := range l.Languages() {
		code := "\n"
		if language == verdict.Go {
			code = "package solution\n"
		}
		if outcomes = l.oracle().Measure(ctx, verdict.Snippet(language, code)).Instruments; verdict.Gaps(outcomes) == "" {
			tools[oraclePrefix] = outcomes[0].Version
			break
		}
	}
	if _, works := tools[oraclePrefix]; !works {
		return nil, fmt.Errorf("the oracle does not work: %s", verdict.Gaps(outcomes))
	}
	for _, word := range l.Oracle[1:] {
		path := word[strings.IndexByte(word, '=')+1:]
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("the oracle's file cannot be read: %w", err)
		}
		tools[oraclePrefix+"'s file "+path] = fmt.Sprintf("%.6x", sha256.Sum256(data))
	}
	return tools, nil
}
