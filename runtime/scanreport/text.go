package scanreport

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"harness/instruments/repo"
	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/termtext"
)

const (
	// Past longReport findings, each rule shows only placesPerRule of them.
	longReport    = 40
	placesPerRule = 5
	// A rule of low severity shows fewer.
	placesIfLow  = 2
	reasonsShown = 8
	kindsShown   = 40
	pathsShown   = 3
	stepsShown   = 6
	lineWidth    = 100
)

const bold, dim, red, green, yellow = "1", "2", "31", "32", "33"

var severityColours = map[verdict.Severity]string{verdict.Critical: "1;" + red, verdict.High: red, verdict.Medium: yellow}

// page is a terminal report. Text from the tree or an instrument reaches it only through paint and wrap.
type page struct {
	Options
	w *bufio.Writer
}

func writeText(w io.Writer, result *repo.Result, options Options) error {
	p := page{options, bufio.NewWriter(w)}
	spots := findBlindSpots(result)
	p.findings(result)
	p.blindSpots(spots, result.Instruments)
	p.summary(result, spots)
	return p.w.Flush()
}

func (p page) paint(colour, text string) string {
	if text = termtext.OneLine(text); p.Colour && colour != "" {
		return "\x1b[" + colour + "m" + text + "\x1b[0m"
	}
	return text
}

// wrap writes a paragraph after a label of ours. Later lines are indented, so none can pass for a heading.
func (p page) wrap(label, text string) {
	line, quoted := label, false
	for i, word := range strings.Fields(text) {
		word = termtext.OneLine(word)
		if i > 0 && !quoted && utf8.RuneCountInString(line+word) >= lineWidth {
			fmt.Fprintln(p.w, line)
			line = strings.Repeat(" ", len(label))
		} else if i > 0 {
			line += " "
		}
		line += word
		quoted = quoted != (strings.Count(word, "`")%2 == 1) // What is to be copied stays on one line.
	}
	fmt.Fprintln(p.w, line)
}

func (p page) limit(n int) int {
	if p.All {
		return math.MaxInt
	}
	return n
}

func (p page) findings(result *repo.Result) {
	var shown []repo.Finding
	var known, tests int
	for _, f := range result.Findings {
		switch {
		case p.All || f.Fails(p.FailOn) || !f.Known && !f.Test:
			shown = append(shown, f)
		case f.Known:
			known++
		default:
			tests++
		}
	}
	remedied := map[string]bool{}
	for _, group := range byRule(shown) {
		places := placesPerRule
		if group[0].Severity == verdict.Low {
			places = placesIfLow
		}
		if p.All || len(shown) <= longReport || len(group) == places+1 {
			places = len(group)
		}
		p.rule(group, string(group[0].Severity), places, remedied)
	}
	var folded []string
	if known > 0 {
		folded = append(folded, spell.Count(known, "finding")+" in the baseline")
	}
	if tests > 0 {
		folded = append(folded, spell.Count(tests, "finding")+" in tests and fixtures")
	}
	if p.All {
		for _, group := range byRule(result.Advisories) {
			p.rule(group, "advisory", len(group), remedied)
		}
	} else if len(result.Advisories) > 0 {
		count := spell.Count(len(result.Advisories), "advisory") + " (doubtful or minor, and never failing)"
		if routes := slices.DeleteFunc(slices.Clone(result.Advisories), func(f repo.Finding) bool { return !f.OfRoutes }); len(routes) > 0 {
			count += ", among them " + spell.Count(len(routes), "route") + " that only you can judge"
		}
		folded = append(folded, count)
	}
	if len(folded) > 0 {
		p.wrap("Not listed (--all lists them): ", strings.Join(folded, ", ")+".")
		fmt.Fprintln(p.w)
	}
}

// byRule groups findings of one rule and severity, worst first.
func byRule(findings []repo.Finding) (groups [][]repo.Finding) {
	order := func(a, b repo.Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), strings.Compare(a.Instrument, b.Instrument), strings.Compare(a.Rule, b.Rule))
	}
	sorted := slices.Clone(findings)
	slices.SortStableFunc(sorted, func(a, b repo.Finding) int {
		return cmp.Or(order(a, b), strings.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	for i, f := range sorted {
		if i == 0 || order(sorted[i-1], f) != 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	return groups
}

func (p page) rule(group []repo.Finding, label string, places int, remedied map[string]bool) {
	first := group[0]
	about := first.Instrument
	if first.CWE > 0 {
		about = fmt.Sprintf("CWE-%d, %s", first.CWE, about)
	}
	fmt.Fprintln(p.w, p.paint(severityColours[verdict.Severity(label)], strings.ToUpper(label)), p.paint(bold, first.Rule),
		p.paint(dim, fmt.Sprintf("(%s; %s)", about, spell.Count(len(group), "place"))))
	alike := !slices.ContainsFunc(group, func(f repo.Finding) bool { return f.Message != first.Message })
	if alike {
		p.wrap("  ", first.Message)
	}
	oneDoubt := !slices.ContainsFunc(group, func(f repo.Finding) bool { return f.Quarantine != first.Quarantine })
	if oneDoubt && first.Quarantine != "" {
		p.wrap("  ", first.Quarantine)
	}
	// A rule has a remedy for each kind of file, which follows the places that it is for.
	remedy := func(f repo.Finding) string { return cmp.Or(f.Remedy, p.guidance(f).Remedy) }
	listed := slices.Clone(group[:min(places, len(group))])
	slices.SortStableFunc(listed, func(a, b repo.Finding) int { return strings.Compare(remedy(a), remedy(b)) })
	several := remedy(listed[0]) != remedy(listed[len(listed)-1])
	for i, f := range listed {
		fmt.Fprintf(p.w, "    %s  %s\n", p.paint(bold, place(f)), p.paint(dim, f.ID+marks(f)))
		if !alike {
			p.wrap("      ", f.Message)
		}
		if !oneDoubt {
			p.wrap("      ", f.Quarantine)
		}
		if len(f.Flow) > 0 {
			p.wrap("      flow: ", flow(f, p.limit(stepsShown)))
		}
		last := i == len(listed)-1
		if rest := len(group) - len(listed); last && rest > 0 {
			fmt.Fprintf(p.w, "    and %d more (--all lists them)\n", rest)
		}
		key := ruleID(f) + "\x00" + remedy(f)
		if (last || remedy(listed[i+1]) != remedy(f)) && remedy(f) != "" && (several || !remedied[key]) {
			remedied[key] = true
			p.wrap("  Remedy: ", remedy(f))
		}
	}
	fmt.Fprintln(p.w)
}

// place is in the file:line:column form that editors follow.
func place(f repo.Finding) string {
	if f.Line < 1 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d:%d", f.Path, f.Line, max(f.Column, 1))
}

func marks(f repo.Finding) (text string) {
	if f.Test {
		text += " [test]"
	}
	if f.Development {
		text += " [development only]"
	}
	if f.Known {
		text += " [known]"
	}
	return text
}

func flow(f repo.Finding, limit int) string {
	var steps []string
	for _, step := range f.Flow {
		if step.Path == "" || step.Path == f.Path {
			steps = append(steps, fmt.Sprintf("%s (line %d)", step.Text, step.Line))
		} else {
			steps = append(steps, fmt.Sprintf("%s (%s:%d)", step.Text, step.Path, step.Line))
		}
	}
	if len(steps) > limit {
		steps = slices.Replace(steps, limit/2, len(steps)-limit/2, "("+spell.Count(len(steps)-limit, "step")+")")
	}
	return strings.Join(steps, " -> ")
}

func (p page) blindSpots(spots blindSpots, instruments []verdict.Outcome) {
	var disabled []string
	switches := map[string]string{"osv-scanner": " (--osv checks dependencies)", "semgrep": " (--semgrep PATH runs your rules)"}
	for _, o := range instruments {
		if o.Status == verdict.Disabled && !slices.Contains(disabled, o.Name+switches[o.Name]) {
			disabled = append(disabled, o.Name+switches[o.Name])
		}
	}
	if len(spots.unread)+len(spots.limited)+len(spots.unclaimed)+len(spots.leftOut)+len(disabled) == 0 &&
		!slices.ContainsFunc(instruments, gapped) {
		return
	}
	fmt.Fprintln(p.w, p.paint(bold, "Blind spots"))
	for _, o := range instruments {
		if gapped(o) {
			p.wrap("  Instrument ", fmt.Sprintf("%s %s: %s", o.Name, o.Status, o.Reason))
		}
	}
	p.reasons("Unread", "file", spots.unread)
	p.reasons("Read with limits", "file", spots.limited)
	if p.All {
		p.reasons("Unclaimed", "file", spots.unclaimed)
	} else if len(spots.unclaimed) > 0 {
		var kinds []string
		for _, spot := range spots.unclaimed {
			kinds = append(kinds, fmt.Sprintf("%s (%d)", spot.reason, len(spot.paths)))
		}
		fmt.Fprintf(p.w, "  Unclaimed: %s of kinds that no rule reads (text is only searched for secrets)\n", spell.Count(countPaths(spots.unclaimed), "file"))
		p.wrap("    ", some(kinds, kindsShown))
	}
	p.reasons("Left out", "path", spots.leftOut)
	if len(disabled) > 0 {
		p.wrap("  Disabled: ", strings.Join(disabled, ", "))
	}
	fmt.Fprintln(p.w)
}

func (p page) reasons(title, noun string, spots []blindSpot) {
	if len(spots) == 0 {
		return
	}
	fmt.Fprintf(p.w, "  %s: %s\n", title, spell.Count(countPaths(spots), noun))
	listed := spots[:min(len(spots), p.limit(reasonsShown))]
	for _, spot := range listed {
		p.wrap("    ", spot.reason+":")
		if !p.All {
			fmt.Fprintln(p.w, "     ", p.paint(dim, some(spot.paths, pathsShown)))
			continue
		}
		for _, path := range spot.paths {
			fmt.Fprintln(p.w, "     ", p.paint(dim, path))
		}
	}
	if rest := spots[len(listed):]; len(rest) > 0 {
		fmt.Fprintf(p.w, "    and %s for other reasons (--all lists them)\n", spell.Count(countPaths(rest), noun))
	}
}

func (p page) summary(result *repo.Result, spots blindSpots) {
	unread, unclaimed := countPaths(spots.unread), countPaths(spots.unclaimed)
	read := len(result.Files) - unread - unclaimed
	switch {
	case len(result.Findings) > 0:
		p.tally(result.Findings)
	case read == 0:
		fmt.Fprintln(p.w, p.paint(yellow, "No file was read, so this scan says nothing of the code."))
	case result.Coverage == repo.Complete && read == len(result.Files) && !slices.ContainsFunc(result.Instruments, gapped):
		fmt.Fprintln(p.w, p.paint(green, "No findings in the "+spell.Count(read, "file")+" read."))
	default:
		fmt.Fprintln(p.w, p.paint(yellow, "No findings in the "+spell.Count(read, "file")+" read."))
	}
	fmt.Fprintf(p.w, "Coverage: %s. Read %d of %s", p.paint(bold, string(result.Coverage)), read, spell.Count(len(result.Files), "file"))
	var rest []string
	if unread > 0 {
		rest = append(rest, fmt.Sprintf("%d unread", unread))
	}
	if unclaimed > 0 {
		rest = append(rest, fmt.Sprintf("%d unclaimed", unclaimed))
	}
	if len(rest) > 0 {
		fmt.Fprintf(p.w, "; the rest (%s) may hold flaws", strings.Join(rest, ", "))
	}
	fmt.Fprintln(p.w, ".")
	if len(result.Findings) > 0 {
		fmt.Fprintln(p.w, p.paint(dim, `Next: "harness explain ID" describes a finding, and "harness verify ID" checks its fix.`))
	}
}

func (p page) tally(findings []repo.Finding) {
	counts, failing, known := map[verdict.Severity]int{}, 0, 0
	for _, f := range findings {
		counts[f.Severity]++
		if f.Known {
			known++
		} else if f.Fails(p.FailOn) {
			failing++
		}
	}
	var parts []string
	for _, severity := range []verdict.Severity{verdict.Critical, verdict.High, verdict.Medium, verdict.Low} {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	line, colour := spell.Count(len(findings), "finding")+": "+strings.Join(parts, ", ")+".", yellow
	if p.Baseline {
		line += fmt.Sprintf(" %d new, %d known.", len(findings)-known, known)
	}
	if p.FailOn.Rank() > 0 {
		line += fmt.Sprintf(" Failing the scan (%s or worse): %d.", p.FailOn, failing)
	}
	if failing > 0 {
		colour = red
	}
	fmt.Fprintln(p.w, p.paint(colour, line))
}
