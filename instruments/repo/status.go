package repo

import (
	"slices"

	"harness/instruments/spell"
	"harness/instruments/verdict"
)

// cover sums up the files and instruments.
func (r *Result) cover() Coverage {
	has := func(status FileStatus) bool {
		return slices.ContainsFunc(r.Files, func(f File) bool { return f.Status == status })
	}
	switch {
	case !has(Read):
		return NoCoverage
	case has(Unread) || r.lacking || r.Broken():
		return Partial
	}
	return Complete
}

// Broken reports whether a required instrument failed or is missing.
func (r *Result) Broken() bool { return slices.ContainsFunc(r.Instruments, broken) }

func broken(o verdict.Outcome) bool {
	return o.Status == verdict.Failed || o.Status == verdict.Unavailable
}

// Fails reports whether any finding does.
func (r *Result) Fails(threshold verdict.Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Fails(threshold) })
}

// Fails reports whether the finding is new, and at the threshold or above. Nothing fails a threshold of "none".
func (f Finding) Fails(threshold verdict.Severity) bool {
	return !f.Known && threshold.Rank() > 0 && f.Severity.Rank() >= threshold.Rank()
}

// Status is Residual if the scan Fails, else Unmeasured if it is Broken or read nothing, else Clean.
func (r *Result) Status(threshold verdict.Severity) verdict.Status {
	switch {
	case r.Fails(threshold):
		return verdict.Residual
	case r.Broken() || r.Coverage == NoCoverage:
		return verdict.Unmeasured
	}
	return verdict.Clean
}

// Threshold reads the least severity that fails a scan. With "none", nothing does.
func Threshold(word string) (verdict.Severity, error) {
	if words := []string{"low", "medium", "high", "critical", "none"}; !slices.Contains(words, word) {
		return "", spell.Unknown("severity", word, words)
	}
	return verdict.Severity(word), nil
}
