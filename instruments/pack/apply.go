package pack

import (
	"cmp"
	"slices"

	"harness/instruments/verdict"
)

// RuleOf is the id by which a policy knows a finding's rule.
func RuleOf(f verdict.Finding) string {
	if f.Instrument == Tool {
		return f.Rule
	}
	return f.Instrument + "/" + f.Rule
}

// Apply words and weighs raw findings, sets aside those that do not block, and merges those of one flaw.
// The report's outcomes must be final, since a scanner's rule gives way only to rules that completed.
func (p *Policy) Apply(report verdict.Report) verdict.Report {
	completed := slices.ContainsFunc(report.Instruments, func(o verdict.Outcome) bool { return o.Name == Tool && o.Status == verdict.Completed })
	var blocking, superseded []verdict.Finding
	advisories := slices.Clone(report.Advisories)
	for _, f := range report.Findings {
		r := p.Rules[RuleOf(f)]
		if r == nil {
			blocking = append(blocking, f)
			continue
		}
		f.CWE, f.Severity = cmp.Or(r.CWE, f.CWE), cmp.Or(r.Severity, f.Severity)
		f.Message, f.Remedy, f.Quarantine = cmp.Or(r.Message, f.Message), cmp.Or(r.Remedy, f.Remedy), r.Quarantine
		if r.Suppressed != "" {
			f.Quarantine = "Suppressed: " + r.Suppressed
		}
		switch heir := p.heir(r); {
		case f.Quarantine != "":
			advisories = append(advisories, f)
		case completed && heir != "":
			f.Quarantine = "Superseded by " + heir + ", which is more exact and found no flaw here."
			superseded = append(superseded, f)
		default:
			blocking = append(blocking, f)
		}
	}
	report.Findings, superseded = p.merge(blocking, superseded)
	report.Advisories = append(advisories, superseded...)
	slices.SortStableFunc(report.Findings, InOrder)
	slices.SortStableFunc(report.Advisories, InOrder)
	return report
}

// InOrder compares findings by their place.
func InOrder(a, b verdict.Finding) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
		cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
}
