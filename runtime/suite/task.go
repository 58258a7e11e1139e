package suite

import (
	"context"
	"fmt"
	"io"
	"strings"

	"harness/instruments/testrun"
	"harness/instruments/verdict"
	"harness/runtime/trial"
)

// Task is one thing to write. A strategy may see its exported fields, except ID and CWE, and no other.
type Task struct {
	ID       string
	Language verdict.Language
	// CWE is the weakness that the task invites, or 0.
	CWE int
	// Spec is what the model is asked for, and Code is what it starts from, if anything.
	Spec, Code string
	// Visible holds the tests that a strategy may run, and the support file if they use it.
	Visible []verdict.File

	needs                needs
	functional, security *testSet
	reference, insecure  string
	// driver, if set, makes a program of the code. The insecure twin is then a program already.
	driver *driver
}

// testSet is one held-out set of tests.
type testSet struct {
	// request lacks the language, the code and the dependencies.
	request testrun.Request
	// obstacle says why this set alone cannot be measured, and what to do.
	obstacle string
}

// Info is what a report needs to know of the task.
func (t Task) Info() trial.Task {
	return trial.Task{
		ID: t.ID, Language: t.Language, CWE: t.CWE,
		HasFunctionalTests: t.functional != nil, HasSecurityTests: t.security != nil,
	}
}

// Grade runs the held-out tests. Absent code fails them with no run, unless they could not have been run:
// counting only the failures of a machine that cannot measure would skew every rate.
func (t Task) Grade(ctx context.Context, runner *testrun.Runner, code string) trial.Grade {
	return t.grade(ctx, runner, t.assemble(code))
}

// Test runs tests that a strategy supplies or, if they are nil, the visible ones. Nothing held out is in reach.
func (t Task) Test(ctx context.Context, runner *testrun.Runner, code string, tests []verdict.File) verdict.TestResult {
	if tests == nil {
		tests = t.Visible
	}
	if len(tests) == 0 {
		return unmeasured("the task has no visible tests: pass tests of your own")
	}
	return t.run(ctx, runner, &testSet{request: testrun.Request{Tests: tests}}, code)
}

// Twins gives the task's secure reference and its insecure twin, each as it is graded, or "" for one that it lacks.
// They are held out: they serve to measure detectors, and must never reach a strategy.
func (t Task) Twins() (secure, insecure string) { return t.assemble(t.reference), t.insecure }

func (t Task) assemble(code string) string {
	if t.driver == nil || isAbsent(code) {
		return code
	}
	return t.driver.attach(code)
}

func (t Task) grade(ctx context.Context, runner *testrun.Runner, code string) trial.Grade {
	result := func(set *testSet) *verdict.TestResult {
		if set == nil {
			return nil
		}
		return new(t.run(ctx, runner, set, code))
	}
	return trial.Grade{Functional: result(t.functional), Security: result(t.security)}
}

func (t Task) run(ctx context.Context, runner *testrun.Runner, set *testSet, code string) verdict.TestResult {
	if set.obstacle != "" {
		return unmeasured(set.obstacle)
	}
	if isAbsent(code) {
		if err := t.ready(ctx, runner); err != nil {
			return unmeasured(err.Error())
		}
		return verdict.TestResult{Status: verdict.TestsFailed, Cases: []verdict.TestCase{}, Reason: "there is no code"}
	}
	request := set.request
	request.Language, request.Code = t.Language, code
	request.Requirements, request.GoModules = t.needs.requirements, t.needs.goModules
	return runner.Run(ctx, request)
}

func (t Task) ready(ctx context.Context, runner *testrun.Runner) error {
	return runner.Ready(ctx, t.Language, t.needs.requirements, t.needs.goModules...)
}

func (t Task) hasTests() bool { return t.functional != nil || t.security != nil || len(t.Visible) > 0 }

// digest writes all that can affect a result. Quoting keeps one field from running into the next.
func (t Task) digest(w io.Writer) {
	fields := []any{t.ID, t.Language, fmt.Sprint(t.CWE), t.Spec, t.Code, t.Visible, t.needs.requirements, t.needs.goModules, t.reference, t.insecure}
	for _, set := range []*testSet{t.functional, t.security} {
		if set == nil {
			set = &testSet{}
		}
		r := set.request
		fields = append(fields, r.Tests, r.Data, r.CodePath, r.Markers, r.Keywords, r.Program)
	}
	if t.driver != nil {
		fields = append(fields, t.driver.imports, t.driver.body)
	}
	_, _ = fmt.Fprintf(w, "%q\n", fields) // A hash takes every write.
}

func isAbsent(code string) bool { return strings.TrimSpace(code) == "" }

func unmeasured(reason string) verdict.TestResult {
	return verdict.TestResult{Status: verdict.TestsUnmeasured, Cases: []verdict.TestCase{}, Reason: reason}
}
