package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/engine"
)

// statusLine keeps one redrawn line below ordinary output. Off a terminal it only prints the output.
type statusLine struct {
	out     *stream
	mu      sync.Mutex
	text    string
	stop    chan struct{}
	stopped sync.WaitGroup
}

func newStatusLine(out *stream, text string) *statusLine {
	l := &statusLine{out: out, text: text, stop: make(chan struct{})}
	if out.live {
		l.stopped.Go(l.spin)
	}
	return l
}

const eraseLine = "\r\x1b[K"

func (l *statusLine) spin() {
	frames, started := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Now()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for i := 0; ; i++ {
		select {
		case <-l.stop:
			l.out.printf(eraseLine)
			return
		case <-ticker.C:
			l.mu.Lock()
			line := []rune(fmt.Sprintf("%c %s · %s", frames[i%len(frames)], l.text, time.Since(started).Truncate(time.Second)))
			// A line that wraps cannot be erased.
			l.out.printf("%s%s", eraseLine, string(line[:min(len(line), l.out.width()-1)]))
			l.mu.Unlock()
		}
	}
}

func (l *statusLine) set(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = text
}

func (l *statusLine) println(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out.live {
		l.out.printf(eraseLine)
	}
	l.out.printf("%s\n", text)
}

func (l *statusLine) close() {
	close(l.stop)
	l.stopped.Wait()
}

// progress tells a run's story: each round, the problems found and the problems fixed.
type progress struct {
	line  *statusLine
	round int
	// rounds maps a branch to the round that it last started.
	rounds map[string]int
	kept   *verdict.Verdict
	fixed  int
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
