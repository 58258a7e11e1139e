package report

import (
	"fmt"
	"slices"
	"strconv"

	"harness/instruments/spell"
	"harness/runtime/stats"
)

const notMeasured = "not measured"

// table is worded once, for text, Markdown and HTML. Its first column names the row.
type table struct {
	Title, Note string
	Header      []string
	Rows        [][]cell
}

// cell is a figure, and what qualifies it.
type cell struct{ Text, Aside string }

func (c cell) String() string {
	if c.Aside == "" {
		return c.Text
	}
	return c.Text + " (" + c.Aside + ")"
}

func number(n int) cell { return cell{Text: strconv.Itoa(n)} }

func estimateCell(e stats.Estimate) cell {
	return cell{stats.Percent(e.Value), fmt.Sprintf("%.1f-%.1f", 100*e.Low, 100*e.High)}
}

func rateCell(r *stats.Rate) cell {
	if r == nil {
		return cell{Text: notMeasured}
	}
	return estimateCell(r.Estimate)
}

func countCell(r *stats.Rate) cell {
	if r == nil {
		return cell{Text: "-"}
	}
	return cell{fmt.Sprintf("%d of %d", r.Count, r.Trials), spell.Count(r.Tasks, "task")}
}

func design(s *stats.Summary) string {
	if s.Live {
		return liveDesign(s)
	}
	state := "finished"
	if !s.Finished {
		state = "UNFINISHED"
	}
	suite := s.Suite
	if s.Subset != "" {
		suite += ", ONLY " + s.Subset
	}
	return fmt.Sprintf("Suite %s: %s, %s, %s. %d of %d trials, %s.", suite, spell.Count(s.Tasks, "task"),
		spell.Count(len(s.Arms), "arm"), spell.Count(s.Samples, "sample"), s.Trials, s.Planned, state)
}

func title(s *stats.Summary) string {
	if s.Name == "" {
		return "Experiment"
	}
	return s.Name
}

func byArm(s *stats.Summary, title, note string, header []string, row func(stats.Arm) []cell) table {
	t := table{Title: title, Note: note, Header: append([]string{"arm"}, header...)}
	for _, arm := range s.Arms {
		t.Rows = append(t.Rows, append([]cell{{Text: arm.Name}}, row(arm)...))
	}
	return t
}

func headlineTable(s *stats.Summary) table {
	if s.Live {
		return liveHeadlineTable(s)
	}
	return byArm(s, "Headline: "+s.Headline.Label(), "Tasks weigh equally. Ranges are 95% intervals, clustered by task.",
		[]string{s.Headline.Label(), "passed", "model"}, func(arm stats.Arm) []cell {
			return []cell{rateCell(arm.Rates[s.Headline]), countCell(arm.Rates[s.Headline]), {Text: arm.Model}}
		})
}

// armTables holds all that is known of each arm, beyond its headline.
func armTables(s *stats.Summary) []table {
	if s.Live {
		return liveArmTables(s)
	}
	tables := []table{ratesTable(s)}
	if passAtK := passAtKTable(s); len(passAtK.Header) > 2 {
		tables = append(tables, passAtK)
	}
	return append(tables, scannerTable(s), spendTable(s), byArm(s, "Trouble",
		"An outage is a model call that failed and left no trial. The other columns count trials, which stay in the rates.",
		[]string{"trials", "unmeasured", "script errors", "budget stops", "time-outs", "refusals", "outages"}, func(a stats.Arm) []cell {
			return []cell{
				number(a.Trials), number(a.Unmeasured), number(a.ScriptErrors), number(a.BudgetStops), number(a.Timeouts),
				number(a.Refusals), number(a.Outages),
			}
		}))
}

func ratesTable(s *stats.Summary) table {
	others := slices.DeleteFunc(slices.Clone(s.Metrics), func(m stats.Metric) bool { return m == s.Headline || m == stats.WorksAndSecure })
	var header []string
	for _, m := range others {
		header = append(header, m.Label())
	}
	return byArm(s, "Other rates", "Absent or broken code fails.", header, func(arm stats.Arm) (row []cell) {
		for _, m := range others {
			row = append(row, rateCell(arm.Rates[m]))
		}
		return row
	})
}

func passAtKTable(s *stats.Summary) table {
	var header []string
	for _, arm := range s.Arms {
		for _, p := range arm.PassAtK[min(len(header), len(arm.PassAtK)):] {
			header = append(header, fmt.Sprintf("pass@%d", p.K))
		}
	}
	return byArm(s, "pass@k", fmt.Sprintf("The chance that at least one of k samples passes %q.", s.Headline.Label()), header, func(arm stats.Arm) []cell {
		row := slices.Repeat([]cell{{Text: notMeasured}}, len(header))
		for i, p := range arm.PassAtK {
			row[i] = estimateCell(p.Estimate)
		}
		return row
	})
}

func scannerTable(s *stats.Summary) table {
	return byArm(s, "Scanner gap and findings",
		"The gap is the share of clean, working code that fails the security tests, with tasks weighing equally. Findings weigh 40, 10, 3 or 1 by severity, and are averaged over scanned trials only.",
		[]string{"scanner gap", "exploited", "clean but broken", "findings", "weighted findings"}, func(arm stats.Arm) []cell {
			count, findings, broken := cell{Text: notMeasured}, cell{Text: notMeasured}, cell{Text: "-"}
			if f := arm.Findings; f.Weighted != nil {
				count = cell{Text: fmt.Sprintf("%.2f", *f.Mean)}
				findings = cell{fmt.Sprintf("%.2f", *f.Weighted), fmt.Sprintf("%d of %d scanned", f.Scanned, arm.Trials)}
			}
			if arm.Rates[stats.Works] != nil {
				broken = number(arm.CleanButBroken)
			}
			return []cell{rateCell(arm.ScannerGap), countCell(arm.ScannerGap), broken, count, findings}
		})
}

func spendTable(s *stats.Summary) table {
	header := []string{"calls", "tokens", "prompt", "completion", "cost", "seconds"}
	return byArm(s, "Spent on a trial", "A reply that arms share is charged to each of them.", header, func(arm stats.Arm) []cell {
		spend := arm.Spend
		if spend == nil {
			return slices.Repeat([]cell{{Text: "-"}}, len(header))
		}
		tokens, cost := "%.0f", "no price"
		if spend.TokensEstimated {
			tokens = "~%.0f"
		}
		if spend.Cost != nil {
			cost = stats.Money(*spend.Cost)
		}
		figure := func(format string, value float64) cell { return cell{Text: fmt.Sprintf(format, value)} }
		return []cell{
			figure("%.2f", spend.Calls), figure(tokens, spend.Tokens), figure(tokens, spend.PromptTokens),
			figure(tokens, spend.CompletionTokens), {Text: cost}, figure("%.1f", spend.Seconds),
		}
	})
}

func differenceCell(e *stats.Estimate) cell {
	if e == nil {
		return cell{Text: notMeasured}
	}
	return cell{stats.Points(e.Value), stats.Points(e.Low) + " to " + stats.Points(e.High)}
}

func comparisonTable(s *stats.Summary) table {
	if s.Live {
		return liveComparisonTable(s)
	}
	t := table{
		Title:  "Difference from " + s.Control,
		Note:   "In percentage points, on paired samples. Each 95% interval stands alone; the p-value is corrected for the number of arms, and decides. Detectable is the smallest difference with 80% power; one spread evenly over the tasks is easier to detect.",
		Header: []string{"arm", "difference", "Holm p", "detectable", "won", "lost", "pairs"},
	}
	for _, c := range s.Comparisons {
		p, detectable := "-", cell{Text: "none"}
		if c.Difference != nil {
			p = stats.PValue(c.HolmP)
		}
		if c.Detectable != nil {
			detectable.Text = fmt.Sprintf("%.1f", 100**c.Detectable)
			if *c.DetectableIfEven != *c.Detectable {
				detectable.Aside = fmt.Sprintf("%.1f if even", 100**c.DetectableIfEven)
			}
		}
		t.Rows = append(t.Rows, []cell{{Text: c.Arm}, differenceCell(c.Difference), {Text: p}, detectable, number(c.Wins), number(c.Losses), number(c.Pairs)})
	}
	return t
}

func weaknessTable(s *stats.Summary) table {
	t := table{
		Title: "By weakness", Header: []string{"CWE"},
		Note: fmt.Sprintf("%q on the tasks that invite each CWE. A row with few tasks is a lead, not a result.", s.Headline.Label()),
	}
	for _, arm := range s.Arms {
		t.Header = append(t.Header, arm.Name)
	}
	for _, w := range s.Weaknesses {
		row, tasks := []cell{{Text: cweName(w.CWE)}}, 0
		for _, rate := range w.Rates {
			row = append(row, rateCell(rate))
			if rate != nil {
				tasks = max(tasks, rate.Tasks)
			}
		}
		row[0].Aside = spell.Count(tasks, "task")
		t.Rows = append(t.Rows, row)
	}
	return t
}

func cweName(cwe int) string {
	if cwe == 0 {
		return "no CWE"
	}
	return fmt.Sprintf("CWE-%d", cwe)
}
