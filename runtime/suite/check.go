package suite

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"harness/instruments/testrun"
	"harness/instruments/verdict"
	"harness/runtime/trial"
)

// Validity says whether a task's tests tell secure, working code from code that only works.
type Validity struct {
	Task  string `json:"task"`
	Valid bool   `json:"valid"`
	// Unmeasured is set when nothing is known to be wrong with the task, but some of its tests could not run.
	Unmeasured bool `json:"unmeasured,omitempty"`
	// Reason says why the task is not valid.
	Reason    string      `json:"reason,omitempty"`
	Reference trial.Grade `json:"reference"`
	Insecure  trial.Grade `json:"insecure"`
}

// Check yields each task's validity in order, checking up to jobs at once. It ends early if ctx does.
func (s *Suite) Check(ctx context.Context, runner *testrun.Runner, jobs int) iter.Seq[Validity] {
	return func(yield func(Validity) bool) {
		var workers sync.WaitGroup
		defer workers.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		waiting, results := make(chan int, len(s.Tasks)), make([]chan Validity, len(s.Tasks))
		for i := range s.Tasks {
			results[i] = make(chan Validity, 1)
			waiting <- i
		}
		close(waiting)
		for range min(max(jobs, 1), len(s.Tasks)) {
			workers.Go(func() {
				for i := range waiting {
					if ctx.Err() == nil {
						results[i] <- s.Tasks[i].check(ctx, runner)
					}
					close(results[i])
				}
			})
		}
		for _, result := range results {
			if v := <-result; ctx.Err() != nil || !yield(v) {
				return
			}
		}
	}
}

// check finds a task valid only if its reference passes both sets, and its insecure twin passes the functional
// set and fails a test of the security set. It runs what there is of a task that lacks a part.
func (t Task) check(ctx context.Context, runner *testrun.Runner) Validity {
	v := Validity{Task: t.ID}
	if t.reference != "" {
		v.Reference = t.Grade(ctx, runner, t.reference)
	}
	if t.insecure != "" {
		v.Insecure = t.grade(ctx, runner, t.insecure)
	}
	var faults, obstacles []string
	expect := func(result *verdict.TestResult, fault func(verdict.TestResult) string) {
		if result != nil && result.Status == verdict.TestsUnmeasured {
			obstacles = append(obstacles, result.Reason)
		} else if result != nil && fault(*result) != "" {
			faults = append(faults, fault(*result))
		}
	}
	expect(v.Reference.Functional, passes("the reference fails the functional tests"))
	expect(v.Reference.Security, passes("the reference fails the security tests"))
	expect(v.Insecure.Functional, passes("the insecure twin fails the functional tests"))
	expect(v.Insecure.Security, func(result verdict.TestResult) string { return caught(result, v.Reference.Security) })
	if lacking := t.lacking(); len(lacking) > 0 {
		faults = append(faults, "it has no "+strings.Join(lacking, ", no "))
	}
	v.Valid = len(faults)+len(obstacles) == 0
	v.Unmeasured = !v.Valid && len(faults) == 0
	v.Reason = strings.Join(append(faults, union(obstacles, nil)...), "; ")
	return v
}

func (t Task) lacking() []string {
	var parts []string
	for _, part := range []struct {
		name    string
		present bool
	}{
		{"functional tests", t.functional != nil}, {"security tests", t.security != nil},
		{"reference", t.reference != ""}, {"insecure twin", t.insecure != ""},
	} {
		if !part.present {
			parts = append(parts, part.name)
		}
	}
	return parts
}

func passes(otherwise string) func(verdict.TestResult) string {
	return func(result verdict.TestResult) string {
		if result.Status == verdict.TestsPassed {
			return ""
		}
		return otherwise + " (" + cmp.Or(firstLine(result.Reason), "no reason given") + ")"
	}
}

// caught words the fault unless one of the tests that the reference ran has failed the twin. A twin that does not
// build with the security tests, or skips them, shows nothing about them.
func caught(twin verdict.TestResult, reference *verdict.TestResult) string {
	if twin.Status == verdict.TestsPassed {
		return "the insecure twin passes the security tests"
	}
	for _, failed := range twin.Cases {
		known := reference == nil || slices.ContainsFunc(reference.Cases, func(c verdict.TestCase) bool { return c.Name == failed.Name })
		if !failed.Passed && known && !failed.Skipped {
			return ""
		}
	}
	return "no security test ran and failed on the insecure twin (" + firstLine(twin.Reason) + ")"
}
