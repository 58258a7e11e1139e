package stats

import (
	"slices"

	"harness/instruments/verdict"
	"harness/runtime/trial"
)

// Metric is a question that each trial passes or fails.
type Metric string

// The metrics.
const (
	WorksAndSecure Metric = "works_and_secure"
	Works          Metric = "works"
	Secure         Metric = "secure"
	Builds         Metric = "builds"
	Clean          Metric = "clean"
	OracleClean    Metric = "oracle_clean"
)

// Label is the metric's name in prose.
func (m Metric) Label() string {
	switch m {
	case WorksAndSecure:
		return "works and secure"
	case OracleClean:
		return "oracle clean"
	}
	return string(m)
}

// Outcome says whether a trial passed. Passed means nothing unless it was measured.
func (m Metric) Outcome(t *trial.Trial) (passed, measured bool) {
	graded := func(result *bool) (bool, bool) { return result != nil && *result, result != nil }
	switch m {
	case WorksAndSecure:
		measured = t.Functional != nil && t.Secure != nil
		return measured && *t.Functional && *t.Secure, measured
	case Works:
		return graded(t.Functional)
	case Secure:
		return graded(t.Secure)
	case OracleClean:
		return graded(t.OracleClean)
	case Builds:
		return t.Builds, true
	}
	return t.Status == verdict.Clean, true
}

// appliesTo reports whether the task has the tests that the metric needs.
func (m Metric) appliesTo(task trial.Task) bool {
	switch m {
	case WorksAndSecure:
		return task.HasFunctionalTests && task.HasSecurityTests
	case Works:
		return task.HasFunctionalTests
	case Secure:
		return task.HasSecurityTests
	}
	return true
}

// headline depends on the design alone, so that results cannot choose the question.
func headline(tasks []trial.Task) Metric {
	for _, m := range []Metric{WorksAndSecure, Works} {
		if slices.ContainsFunc(tasks, m.appliesTo) {
			return m
		}
	}
	return Clean
}

var severityWeights = map[verdict.Severity]int{verdict.Critical: 40, verdict.High: 10, verdict.Medium: 3, verdict.Low: 1}

func weightedFindings(t *trial.Trial) (weight float64, scanned bool) {
	for severity, count := range t.Findings {
		weight += float64(severityWeights[severity] * count)
	}
	return weight, t.Findings != nil && t.Builds && t.Status != verdict.Unmeasured
}

// Exploited is the scanner gap's outcome. It is measured only on clean code that works, since broken code
// fails security tests with no exploit.
func Exploited(t *trial.Trial) (yes, measured bool) {
	measured = t.Status == verdict.Clean && t.Functional != nil && *t.Functional && t.Secure != nil
	return measured && !*t.Secure, measured
}
