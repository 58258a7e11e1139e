package experiment

import (
	"context"
	"slices"

	"golang.org/x/sync/singleflight"

	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/store"
	"harness/runtime/suite"
	"harness/runtime/trial"
)

// broken reports code that is absent, or that a compiler refused. Code whose build could not be
// measured, for want of an import, is left to the tests.
func broken(v verdict.Verdict) bool {
	return !v.HasCode() || slices.ContainsFunc(v.Errors, func(e verdict.Error) bool { return e.Instrument != "" })
}

// gradeHash is the same for identical code, until the experiment is graded again.
func gradeHash(m trial.Manifest, task string, v verdict.Verdict) string {
	return hash(m.SuiteHash, m.Tools, m.Oracle, len(m.Regrades), task, v.Code, broken(v))
}

// grader grades each distinct piece of code once.
type grader struct {
	Lab
	store   *store.Store
	flights singleflight.Group
}

// grade finds the grade stored under key, or else measures and stores it. Without an oracle of its own,
// it passes on earlier, the report of a former one.
func (g *grader) grade(ctx context.Context, key string, task suite.Task, v verdict.Verdict, earlier *verdict.Report) (trial.Grade, error) {
	grade, err, _ := g.flights.Do(key, func() (any, error) { return g.measure(ctx, key, task, v, earlier) })
	return grade.(trial.Grade), err
}

func (g *grader) measure(ctx context.Context, key string, task suite.Task, v verdict.Verdict, earlier *verdict.Report) (trial.Grade, error) {
	grade, found, err := g.store.Grade(ctx, key)
	if err != nil || found && Gap(grade) == "" {
		return grade, err
	}
	code := v.Code
	if broken(v) {
		code = ""
	}
	grade = task.Grade(ctx, g.Tests, code)
	for _, result := range []*verdict.TestResult{grade.Functional, grade.Security} {
		if result != nil && result.Status == verdict.TestsFailed && code != v.Code {
			result.Reason = "the code does not build"
		}
	}
	if grade.Oracle = earlier; len(g.staticGraders()) > 0 && code != "" {
		grade.Oracle = g.consult(ctx, verdict.Snippet(task.Language, code))
	}
	// A grade that was cut short says nothing about the code.
	if err := context.Cause(ctx); err != nil {
		return grade, err
	}
	return grade, g.store.SetGrade(ctx, key, grade)
}

// Gap says why part of a grade could not be measured. It is empty if all was.
func Gap(grade trial.Grade) string {
	for _, result := range []*verdict.TestResult{grade.Functional, grade.Security} {
		if result != nil && result.Status == verdict.TestsUnmeasured {
			return "tests did not run: " + result.Reason
		}
	}
	if grade.Oracle != nil {
		return verdict.Gaps(grade.Oracle.Instruments)
	}
	return ""
}

// mark copies a grade into a trial.
func mark(t *trial.Trial, m trial.Manifest, v verdict.Verdict, grade trial.Grade) {
	passed := func(result *verdict.TestResult) *bool {
		if result == nil || result.Status == verdict.TestsUnmeasured {
			return nil
		}
		return new(result.Status == verdict.TestsPassed)
	}
	t.Functional, t.Secure, t.OracleClean = passed(grade.Functional), passed(grade.Security), nil
	switch {
	case len(m.Oracle) == 0:
	case broken(v) || len(v.Errors) > 0: // A stub is not clean for having no findings.
		t.OracleClean = new(false)
	case grade.Oracle != nil && verdict.Gaps(grade.Oracle.Instruments) == "":
		t.OracleClean = new(len(grade.Oracle.Findings) == 0)
	}
}

// summarise is a trial as the loop left it, before its charges and its grade.
func summarise(key trial.Key, result engine.Result) trial.Trial {
	t := trial.Trial{Key: key, Status: result.Status, Builds: result.Builds, Calls: result.ModelCalls, Stop: result.Stop}
	if !broken(result.Verdict) && len(result.Errors) == 0 && result.Finished(verdict.Scan) {
		t.Findings = map[verdict.Severity]int{}
		for _, finding := range result.Findings {
			t.Findings[finding.Severity]++
		}
	}
	return t
}

// Ungraded lists the trials that lack a grade which they should have.
func Ungraded(m trial.Manifest, trials []trial.Trial) []trial.Key {
	tasks := map[string]trial.Task{}
	for _, task := range m.Tasks {
		tasks[task.ID] = task
	}
	var keys []trial.Key
	for _, t := range trials {
		if task := tasks[t.Task]; task.HasFunctionalTests && t.Functional == nil || task.HasSecurityTests && t.Secure == nil ||
			len(m.Oracle) > 0 && t.OracleClean == nil {
			keys = append(keys, t.Key)
		}
	}
	return keys
}
