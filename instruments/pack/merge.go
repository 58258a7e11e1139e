package pack

import (
	"cmp"
	"slices"

	"harness/instruments/verdict"
)

// longestExpression is how many lines of one expression count as its place. What is longer holds whole functions.
const longestExpression = 20

// reach is how near two findings are, nearest first.
type reach int

const (
	sameColumn reach = iota
	sameLine
	// covered is a later line of a kept finding's expression, or a line of its flow.
	covered
	reaches
)

type spot struct {
	reach        reach
	path         string
	line, column int
}

func spotOf(f verdict.Finding, r reach) spot {
	if r == sameColumn {
		return spot{r, f.Path, f.Line, f.Column}
	}
	return spot{r, f.Path, f.Line, 0}
}

// merger holds the findings that stand for a flaw, and where each can be reached from.
type merger struct {
	related map[[2]int]bool
	kept    []verdict.Finding
	at      map[spot][]int
}

// merge keeps one finding for each flaw: ours, or else the most severe. A superseded finding can join a flaw,
// but never stands for one, and is returned if it joins none.
func (p *Policy) merge(blocking, superseded []verdict.Finding) (kept, left []verdict.Finding) {
	m := merger{related: p.related, at: map[spot][]int{}}
	for _, findings := range byRule(blocking) {
		for _, f := range m.absorb(findings) {
			m.keep(f)
		}
	}
	for _, findings := range byRule(superseded) {
		left = append(left, m.absorb(findings)...)
	}
	return m.kept, left
}

// byRule groups findings, with the rules that should stand for a flaw first.
func byRule(findings []verdict.Finding) [][]verdict.Finding {
	groups := map[string][]verdict.Finding{}
	for _, f := range findings {
		groups[RuleOf(f)] = append(groups[RuleOf(f)], f)
	}
	var ordered [][]verdict.Finding
	for _, id := range sortedKeys(groups) {
		ordered = append(ordered, groups[id])
	}
	ours := map[string]int{Tool: 1}
	slices.SortStableFunc(ordered, func(a, b []verdict.Finding) int {
		return cmp.Or(ours[b[0].Instrument]-ours[a[0].Instrument], b[0].Severity.Rank()-a[0].Severity.Rank())
	})
	return ordered
}

func (m *merger) keep(f verdict.Finding) {
	spots := []spot{spotOf(f, sameColumn), spotOf(f, sameLine)}
	for line := f.Line + 1; line <= min(f.EndLine, f.Line+longestExpression); line++ {
		spots = append(spots, spot{covered, f.Path, line, 0})
	}
	for _, step := range f.Flow {
		spots = append(spots, spot{covered, step.Path, step.Line, 0})
	}
	for _, s := range spots {
		m.at[s] = append(m.at[s], len(m.kept))
	}
	m.kept = append(m.kept, f)
}

// absorb adds one rule's findings to the flaws that are known, and returns the rest. A flaw takes one finding
// of the rule from each line, so two flaws on a line stay two.
func (m *merger) absorb(findings []verdict.Finding) []verdict.Finding {
	type claim struct {
		flaw int
		line spot
	}
	taken := map[claim]bool{}
	// What one finding has passed over, the next would too. Skipping it keeps a crowded line linear.
	passed := map[spot]int{}
	for r := range reaches {
		findings = slices.DeleteFunc(findings, func(f verdict.Finding) bool {
			at := spotOf(f, r)
			for ; passed[at] < len(m.at[at]); passed[at]++ {
				c := claim{m.at[at][passed[at]], spotOf(f, sameLine)}
				if flaw := &m.kept[c.flaw]; !taken[c] && m.same(*flaw, f, r) {
					if name := f.Instrument + "/" + f.Rule; !slices.Contains(flaw.Also, name) {
						flaw.Also = append(slices.Clip(flaw.Also), name)
					}
					taken[c] = true
					return true
				}
			}
			return false
		})
	}
	return findings
}

// same reports whether f is the kept flaw again. Instruments disagree on columns and CWEs, but each
// agrees with itself.
func (m *merger) same(kept, f verdict.Finding, r reach) bool {
	switch {
	case f.CWE == 0 || f.Line == 0 || kept.CWE != f.CWE && !m.related[[2]int{kept.CWE, f.CWE}]:
		return false
	case r == sameColumn || kept.Instrument != f.Instrument:
		return true
	}
	return f.Instrument != Tool && r == sameLine && kept.CWE == f.CWE
}
