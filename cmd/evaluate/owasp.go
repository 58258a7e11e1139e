package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

const youdenTarget = 60

// owasp measures true and false positives on BenchmarkPython, whose categories each have one CWE.
func (e *evaluation) owasp(ctx context.Context, dir string) (bool, error) {
	samples, categories, err := readOWASP(dir)
	if err != nil {
		return false, err
	}
	columns, err := e.compare(ctx, verdict.Python, samples)
	if err != nil {
		return false, err
	}
	youden := func(found, alarms share) float64 { return found.percent() - alarms.percent() }
	// line prints one row, and gives each tool's Youden index.
	line := func(label string, same matching, keep func(sample) bool) (indices []float64) {
		var cells []any
		for _, c := range columns {
			found, alarms := c.tally(samples, same, keep)
			indices = append(indices, youden(found, alarms))
			cells = append(cells, found, alarms, fmt.Sprintf("%.1f", youden(found, alarms)))
		}
		e.row(label, cells...)
		return indices
	}
	e.row("BenchmarkPython", "harness true", "false", "Youden", "bandit true", "false", "Youden")
	means := make([]float64, len(columns))
	for _, c := range categories {
		for n, index := range line(fmt.Sprintf("%q CWE-%d", c.name, c.cwe), related, func(s sample) bool { return s.cwe == c.cwe }) {
			means[n] += index / float64(len(categories))
		}
	}
	e.row("mean of the categories", "", "", fmt.Sprintf("%.1f", means[0]), "", "", fmt.Sprintf("%.1f", means[1]))
	line("all, "+exact.name, exact, every)
	overall := line("all, "+related.name, related, every)
	e.footnotes(samples, columns, related)
	return e.judge("Youden, "+related.name, overall[0], youdenTarget), nil
}

type category struct {
	name string
	cwe  int
}

func readOWASP(dir string) ([]sample, []category, error) {
	path := filepath.Join(dir, "expectedresults-0.1.csv")
	text, err := textfile.Read(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: name a checkout of OWASP-Benchmark/BenchmarkPython, version 0.1", err)
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comment, reader.FieldsPerRecord = '#', 4
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w: restore the file", path, err)
	}
	if len(rows) == 0 {
		return nil, nil, fmt.Errorf("%s lists no cases: restore the file", path)
	}
	var samples []sample
	var categories []category
	for _, row := range rows {
		flawed, flawedErr := strconv.ParseBool(row[2])
		cwe, cweErr := strconv.Atoi(row[3])
		code, codeErr := textfile.Read(filepath.Join(dir, "testcode", filepath.Base(row[0])+".py"))
		if err := errors.Join(flawedErr, cweErr, codeErr); err != nil {
			return nil, nil, fmt.Errorf("%s: case %q: %w: restore the checkout", path, row[0], err)
		}
		samples = append(samples, sample{name: row[0], code: code, cwe: cwe, flawed: flawed})
		if c := (category{row[1], cwe}); !slices.Contains(categories, c) {
			categories = append(categories, c)
		}
	}
	slices.SortFunc(categories, func(a, b category) int { return strings.Compare(a.name, b.name) })
	return samples, categories, nil
}
