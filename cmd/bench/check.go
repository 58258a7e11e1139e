package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"harness/instruments/verdict"
)

// check times one "harness check" of all the snippets, and fails unless its verdicts are right.
// watch may be nil.
func (w *workspace) check(ctx context.Context, snippets []snippet, watch watcher) (time.Duration, error) {
	dir, err := w.write(snippets...)
	if err != nil {
		return 0, err
	}
	args := []string{"check", "--json"}
	for _, s := range snippets {
		args = append(args, s.name)
	}
	p := command(ctx, dir, w.harness(), args...)
	p.reportsFindings, p.watch = true, watch
	if err := p.run(); err != nil {
		return 0, err
	}
	return p.took, verify(&p.stdout, snippets)
}

// checked is a line of "harness check --json".
type checked struct {
	Path   string `json:"path"`
	Status string `json:"status"`
	Builds bool   `json:"builds"`
	verdict.Report
}

// verify demands exactly one right verdict for each snippet: a fast wrong answer is no result.
func verify(output io.Reader, snippets []snippet) error {
	waiting := make(map[string]snippet, len(snippets))
	for _, s := range snippets {
		waiting[s.name] = s
	}
	for lines := json.NewDecoder(output); lines.More(); {
		var got checked
		if err := lines.Decode(&got); err != nil {
			return fmt.Errorf("reading verdicts: %w", err)
		}
		s, ok := waiting[got.Path]
		if !ok {
			return fmt.Errorf("unexpected verdict for %q", got.Path)
		}
		delete(waiting, got.Path)
		if fault := got.fault(s); fault != "" {
			return fmt.Errorf("%s %s:\n%s\n%+v", s.name, fault, s.code, got)
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("%d of %d snippets have no verdict", len(waiting), len(snippets))
	}
	return nil
}

// fault says what is wrong with the verdict, if anything.
func (c checked) fault(s snippet) string {
	incomplete := func(o verdict.Outcome) bool {
		return o.Status != verdict.Completed && o.Status != verdict.NotApplicable
	}
	planted := func(f verdict.Finding) bool { return f.CWE == s.cwe }
	switch {
	case len(c.Instruments) == 0 || slices.ContainsFunc(c.Instruments, incomplete):
		return "was not fully measured"
	case !c.Builds:
		return "should build"
	case s.cwe == 0 && c.Status != "clean":
		return "should be clean"
	case s.cwe != 0 && (c.Status != "residual" || !slices.ContainsFunc(c.Findings, planted)):
		return fmt.Sprintf("should be residual with CWE-%d", s.cwe)
	}
	return ""
}
