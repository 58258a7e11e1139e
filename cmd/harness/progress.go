package main

import (
	"fmt"
	"strings"

	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/engine"
)

// progress tells a run's story: each round, the problems found and the problems fixed.
type progress struct {
	line  *statusLine
	round int
	// rounds maps a branch to the round that it last started.
	rounds map[string]int
	kept   *verdict.Verdict
	fixed  int
	// sawClean is set once a round is clean.
	sawClean bool
}

func newProgress(out *stream) *progress {
	return &progress{line: newStatusLine(out, "starting"), rounds: map[string]int{}}
}

func (p *progress) observe(event engine.Event) {
	out := p.line.out
	switch event.Kind {
	case engine.Asked:
		p.round++
		p.rounds[event.Branch] = p.round
		p.show("asking the model")
	case engine.Answered:
		p.show("measuring")
	case engine.Judged:
		p.sawClean = p.sawClean || event.Verdict.Status == verdict.Clean
		p.line.println(fmt.Sprintf("round %d: %s", p.rounds[event.Branch], out.note(*event.Verdict)))
	case engine.Kept:
		if p.kept != nil {
			fixed := countFixed(*p.kept, *event.Verdict)
			p.fixed += fixed
			p.line.println(out.paint(dim, "  kept: "+spell.Count(fixed, "problem")+" fixed"))
		}
		p.kept = event.Verdict
	case engine.Tested:
		p.line.println(out.paint(dim, oneLine(strings.TrimSuffix(fmt.Sprintf("  tests %s: %s", event.Tests.Status, event.Tests.Reason), ": "))))
	case engine.ToolAsked:
		p.show("using a tool")
	case engine.ToolAnswered:
		p.line.println(out.paint(dim, toolProgress(event)))
	case engine.Noted:
		p.line.println(out.paint(dim, "  "+oneLine(event.Text)))
	}
}

// conclude explains a clean round that is followed by another verdict, which would look like a fault.
func (p *progress) conclude(result engine.Result) {
	if p.sawClean && result.Status != verdict.Clean {
		p.line.println(p.line.out.paint(dim, "  the strategy did not answer with the code of a clean round: --trace FILE shows that code"))
	}
}

func (p *progress) show(activity string) {
	text := fmt.Sprintf("round %d · %s", p.round, activity)
	if p.kept != nil {
		text += fmt.Sprintf(" · %s open, %d fixed", spell.Count(len(p.kept.Errors)+len(p.kept.Findings), "problem"), p.fixed)
	}
	p.line.set(text)
}

// countFixed counts the problems that are shown to be gone. Code that was not scanned has fixed no finding.
func countFixed(before, after verdict.Verdict) int {
	fixed := 0
	if after.Finished(verdict.Build) {
		fixed = max(0, len(before.Errors)-len(after.Errors))
	}
	if !after.Finished(verdict.Scan) || len(after.Errors) > 0 {
		return fixed
	}
	remaining := map[string]int{}
	for _, f := range after.Findings {
		remaining[f.Rule]++
	}
	for _, f := range before.Findings {
		if remaining[f.Rule]--; remaining[f.Rule] < 0 {
			fixed++
		}
	}
	return fixed
}
