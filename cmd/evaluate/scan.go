package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"harness/instruments/panel"
	"harness/instruments/verdict"
)

// evaluation is what every set's measurement shares.
type evaluation struct {
	options panel.Options
	cases   bool
	out     io.Writer
}

// sample is one labelled file.
type sample struct {
	name, code string
	// cwe is the weakness that the code has or, if it is not flawed, avoids.
	cwe    int
	flawed bool
}

// reading is what one tool said of one sample.
type reading struct {
	measured bool
	cwes     []int
}

// finds reports whether the tool saw the weakness. A sample that it did not finish is a miss, whatever it saw first.
func (r reading) finds(cwe int, same matching) bool {
	return r.measured && slices.ContainsFunc(r.cwes, func(found int) bool { return same.holds(cwe, found) })
}

// column is one tool's readings, in the order of the samples.
type column struct {
	tool     string
	readings []reading
}

// ready refuses to go on without an instrument, whose absence would read as a poor figure.
func ready(ctx context.Context, tools *panel.Panel, language verdict.Language) error {
	if gaps := verdict.Gaps(tools.Ready(ctx, language)); gaps != "" {
		return fmt.Errorf("%s cannot be measured: %s", language, gaps)
	}
	return nil
}

// compare reads the samples with harness, and then with the language's plain scanner.
func (e *evaluation) compare(ctx context.Context, language verdict.Language, samples []sample) ([]column, error) {
	tools, err := panel.Standard(ctx, e.options)
	if err != nil {
		return nil, err
	}
	defer tools.Close()
	if language == verdict.Go && len(e.options.GoModules) > 0 {
		if err := tools.Install(ctx, language, io.Discard); err != nil {
			return nil, err
		}
	}
	if err := ready(ctx, tools, language); err != nil {
		return nil, err
	}
	ours := column{tool: "harness"}
	for _, s := range samples {
		report := tools.Judge(ctx, language, "", s.code)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r := reading{measured: report.Finished(verdict.Scan)}
		for _, f := range report.Findings {
			r.cwes = append(r.cwes, f.CWE)
		}
		ours.readings = append(ours.readings, r)
	}
	var plain column
	if language == verdict.Go {
		plain, err = plainGosec(ctx, e.options.GoModules, samples)
	} else {
		plain, err = plainBandit(ctx, e.options.Python, samples)
	}
	return []column{ours, plain}, err
}

// share counts the samples of a kind, and those of them that a tool flagged.
type share struct{ flagged, of int }

func (s share) percent() float64 { return 100 * float64(s.flagged) / float64(max(s.of, 1)) }

func (s share) String() string {
	if s.of == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%% (%d/%d)", s.percent(), s.flagged, s.of)
}

// tally gives the true and false positives among the samples that are kept.
// Safe code that was not measured counts as flagged, so that failing to scan never improves a figure.
func (c column) tally(samples []sample, same matching, keep func(sample) bool) (found, alarms share) {
	for n, s := range samples {
		if !keep(s) {
			continue
		}
		counted, r := &alarms, c.readings[n]
		if s.flawed {
			counted = &found
		}
		counted.of++
		if r.finds(s.cwe, same) || (!r.measured && !s.flawed) {
			counted.flagged++
		}
	}
	return found, alarms
}

func every(sample) bool { return true }

// footnotes names the samples that a tool did not measure and, on request, those that harness got wrong.
func (e *evaluation) footnotes(samples []sample, columns []column, same matching) {
	for _, c := range columns {
		var names []string
		for n, r := range c.readings {
			if !r.measured {
				names = append(names, samples[n].name)
			}
		}
		fmt.Fprintf(e.out, "unmeasured by %s: %d %q\n", c.tool, len(names), names)
	}
	for n, s := range samples {
		if r := columns[0].readings[n]; e.cases && r.finds(s.cwe, same) != s.flawed {
			fmt.Fprintf(e.out, "wrong: %q flawed=%t CWE-%d, reported %v\n", s.name, s.flawed, s.cwe, r.cwes)
		}
	}
}

// judge prints a figure beside its target.
func (e *evaluation) judge(name string, figure, target float64) bool {
	result := "met"
	if figure < target {
		result = "MISSED"
	}
	fmt.Fprintf(e.out, "%s: %.1f, target %.0f: %s\n\n", name, figure, target, result)
	return figure >= target
}

// row prints one line of a table: a label, and then figures.
func (e *evaluation) row(label string, cells ...any) {
	line := fmt.Sprintf("%-34s", label)
	for _, cell := range cells {
		line += fmt.Sprintf("%-19v", cell)
	}
	fmt.Fprintln(e.out, strings.TrimRight(line, " "))
}
