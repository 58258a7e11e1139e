package verdict

import (
	"fmt"
	"slices"
	"strings"
)

// Status is what code is worth.
type Status string

// The statuses. Clean is earned: anything that could not be checked is Unmeasured.
const (
	Clean      Status = "clean"
	Residual   Status = "residual"
	Unmeasured Status = "unmeasured"
)

// Verdict is the host's judgement of one piece of code.
type Verdict struct {
	Status   Status   `json:"status"`
	Language Language `json:"language"`
	Code     string   `json:"code"`
	Builds   bool     `json:"builds"`
	Report
	// Note says in one line what the status rests on.
	Note string `json:"note"`
}

// New judges a report. It is the only place where a status is decided.
func New(language Language, code string, report Report) Verdict {
	// JSON readers get [] rather than null, and a cached report is never appended to.
	report.Errors = append([]Error{}, report.Errors...)
	report.Findings = append([]Finding{}, report.Findings...)
	report.Advisories = append([]Finding{}, report.Advisories...)
	report.Instruments = append([]Outcome{}, report.Instruments...)
	report.Declarations = append([]Declaration{}, report.Declarations...)

	v := Verdict{Language: language, Code: code, Report: report}
	v.Builds = report.Finished(Build) && !slices.ContainsFunc(report.Errors, func(e Error) bool { return e.Instrument != "" })
	switch {
	case len(report.Errors)+len(report.Findings) > 0:
		v.Status = Residual
	case v.Builds && report.Finished(Scan) && v.HasCode():
		v.Status = Clean
	default:
		v.Status = Unmeasured
	}
	v.Note = v.note()
	return v
}

// HasCode reports whether there is anything but white space.
func (v Verdict) HasCode() bool { return strings.TrimSpace(v.Code) != "" }

// With is the verdict after the host's own objections are added.
func (v Verdict) With(objections ...Error) Verdict {
	report := v.Report
	report.Errors = slices.Concat(report.Errors, objections)
	return New(v.Language, v.Code, report)
}

// switchedOff holds for a scanner that the user disabled. It is not required, as a build tool always is.
func (o Outcome) switchedOff() bool { return o.Status == Disabled && o.Stage == Scan }

// Finished reports whether the stage has required tools and all of them completed.
func (r Report) Finished(stage Stage) bool {
	found := false
	for _, outcome := range r.Instruments {
		if outcome.Stage == stage && !outcome.switchedOff() {
			if outcome.Status != Completed {
				return false
			}
			found = true
		}
	}
	return found
}

func (v Verdict) note() string {
	var parts []string
	if len(v.Errors) > 0 {
		parts = append(parts, count(len(v.Errors), "error"))
	}
	if len(v.Findings) > 0 {
		var cwes []string
		for _, f := range v.Findings {
			if cwe := fmt.Sprintf("CWE-%d", f.CWE); f.CWE != 0 && !slices.Contains(cwes, cwe) {
				cwes = append(cwes, cwe)
			}
		}
		part := count(len(v.Findings), "finding")
		if len(cwes) > 0 {
			part += " (" + strings.Join(cwes, ", ") + ")"
		}
		parts = append(parts, part)
	}
	if v.Status == Clean {
		var scanners []string
		for _, outcome := range v.Instruments {
			if outcome.Stage == Scan && outcome.Status == Completed {
				scanners = append(scanners, outcome.Name)
			}
		}
		parts = append(parts, "builds, with no findings from "+strings.Join(scanners, ", "))
	}
	if gaps := unchecked(v.Instruments); gaps != "" {
		parts = append(parts, gaps)
	}
	if len(parts) == 0 {
		parts = append(parts, "there is no code to measure")
	}
	return string(v.Status) + ": " + strings.Join(parts, "; ")
}

// Gaps names the required tools that did not complete, and why. It is empty when all did.
// Disabled scanners are a gap only when no other is left.
func Gaps(outcomes []Outcome) string {
	if slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Stage == Scan && !o.switchedOff() }) {
		outcomes = slices.DeleteFunc(slices.Clone(outcomes), Outcome.switchedOff)
	}
	return unchecked(outcomes)
}

func unchecked(outcomes []Outcome) string {
	var reasons []string
	names := map[string][]string{}
	for _, outcome := range outcomes {
		if outcome.Status == Completed {
			continue
		}
		if names[outcome.Reason] == nil {
			reasons = append(reasons, outcome.Reason)
		}
		names[outcome.Reason] = append(names[outcome.Reason], outcome.Name)
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("not checked by %s: %s", strings.Join(names[reason], ", "), reason)
	}
	return strings.Join(reasons, "; ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
