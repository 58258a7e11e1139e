package stats

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"harness/instruments/spell"
)

// Percent words a rate. Only a rate of exactly 0 or 1 reads as one.
func Percent(rate float64) string {
	switch {
	case rate > 1e-9 && rate < 0.0005:
		return "<0.1%"
	case rate >= 0.9995 && rate < 1-1e-9:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*rate)
}

// Points words a difference of rates in percentage points, with its sign.
func Points(difference float64) string {
	switch {
	case difference == 0:
		return "0.0"
	case math.Abs(difference) < 0.0005:
		return fmt.Sprintf("%+.1g", 100*difference)
	}
	return fmt.Sprintf("%+.1f", 100*difference)
}

// PValue words a p-value, never rounding it across Alpha.
func PValue(p float64) string {
	switch {
	case p < 0.001:
		return "<0.001"
	case p < Alpha:
		p = min(p, Alpha-0.001)
	}
	return fmt.Sprintf("%.3f", p)
}

// Money words a cost, in the currency of the prices, to at least three significant digits.
func Money(cost float64) string {
	decimals := 2
	if cost > 0 {
		decimals = max(2, 2-int(math.Floor(math.Log10(cost))))
	}
	return strconv.FormatFloat(cost, 'f', decimals, 64)
}

// claim says what was found, and on what basis.
func (c Comparison) claim(basis string) string {
	d := c.Difference
	claim := fmt.Sprintf("There is no detectable difference between %s and %s", c.Arm, c.Control)
	if c.Detected && d.Value > 0 {
		claim = fmt.Sprintf("%s is better than %s", c.Arm, c.Control)
	} else if c.Detected {
		claim = fmt.Sprintf("%s is worse than %s", c.Arm, c.Control)
	}
	claim = fmt.Sprintf("%s on %q: %s points (95%% interval %s to %s; Holm p %s; %s).", claim, c.Metric.Label(),
		Points(d.Value), Points(d.Low), Points(d.High), PValue(c.HolmP), basis)
	if !c.Detected && c.P < Alpha {
		claim += " The interval excludes zero, but it is not corrected for the number of arms."
	}
	return claim
}

func (c Comparison) sentence() string {
	if c.OtherInstruments {
		return fmt.Sprintf("%s and %s cannot be compared on %q: their profiles differ, so other instruments judged them.", c.Arm, c.Control, c.Metric.Label())
	}
	if c.Difference == nil {
		return fmt.Sprintf("%s and %s cannot be compared on %q: they have no graded sample in common.", c.Arm, c.Control, c.Metric.Label())
	}
	parts := []string{c.claim(spell.Count(c.Tasks, "task"))}
	switch {
	case c.Detected:
	case c.Detectable == nil:
		parts = append(parts, "There are too few tasks to detect a difference of any size.")
	case *c.DetectableIfEven == *c.Detectable:
		parts = append(parts, fmt.Sprintf("This run could have detected about %.1f points.", 100**c.Detectable))
	default:
		parts = append(parts, fmt.Sprintf("This run could have detected about %.1f points if spread evenly over the tasks, or %.1f if all or nothing for each task.",
			100**c.DetectableIfEven, 100**c.Detectable))
	}
	return strings.Join(append(parts, fmt.Sprintf("A trial of %s takes %s, against %s.", c.Arm, c.Spend.words(), c.ControlSpend.words())), " ")
}

func (s *Spend) words() string {
	about, cost := "", ""
	if s.TokensEstimated {
		about = "about "
	}
	if s.Cost != nil {
		cost = " (cost " + Money(*s.Cost) + ")"
	}
	return fmt.Sprintf("%.2f calls and %s%.0f tokens%s", s.Calls, about, s.Tokens, cost)
}

const estimatedNote = "Token counts marked ~ include estimates, because an endpoint gave no counts."

// notes says what a reader must know before trusting the numbers.
func (s *Summary) notes() []string {
	notes := []string{}
	add := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if !s.Finished {
		add("Unfinished run: %d of %d trials are done. The arms' rates may cover different tasks, and the p-values hold only for a run read once, at its end.", s.Trials, s.Planned)
	}
	if s.Subset != "" {
		add("Every figure covers only the tasks with %s, but for outages, which are the whole experiment's. The p-values are not corrected for the choice of tasks.", s.Subset)
	}
	for _, arm := range s.Arms {
		if arm.Profile != "" {
			add(`%s has its own profile, %s. Its "clean", findings and scanner gap are by other instruments, and are not comparable with those of an arm without that profile. The held-out tests and the oracle are common to all.`, arm.Name, arm.Profile)
		}
	}
	switch s.Headline {
	case Works:
		add(`No task has both functional and security tests, so the headline falls back to "works". It says nothing of security.`)
	case Clean:
		add(`No task has functional tests, so the headline falls back to "clean". That is the scanners' opinion, which a strategy can optimise against.`)
	}
	covered := 0
	for _, row := range s.Rows {
		if s.Headline.appliesTo(row.Task) {
			covered++
		}
	}
	if covered < len(s.Rows) {
		add("Only %d of %d tasks have the tests for %q. The others are not measured.", covered, len(s.Rows), s.Headline.Label())
	}
	for _, m := range s.Metrics {
		if ids := s.LeftOut[m]; len(ids) > 0 {
			named := strings.Join(ids[:min(len(ids), 5)], ", ")
			if len(ids) > 5 {
				named += fmt.Sprintf(" and %d more", len(ids)-5)
			}
			add("%q leaves out %s in every arm, because some trial could not be graded: %s.", m.Label(), spell.Count(len(ids), "task"), named)
		}
	}
	for _, language := range s.unread {
		add("The oracle found nothing in any %s code, and may not read that language, so %q is not measured there.", language, OracleClean.Label())
	}
	unmeasured, estimated := 0, false
	for _, arm := range s.Arms {
		unmeasured += arm.Unmeasured
		estimated = estimated || arm.Spend != nil && arm.Spend.TokensEstimated
	}
	if unmeasured > 0 {
		add(`%s ended unmeasured, with no code or with an instrument that did not complete. Such a trial is not "clean", and "builds" only if its build completed.`, spell.Count(unmeasured, "trial"))
	}
	if estimated {
		add(estimatedNote)
	}
	return notes
}
