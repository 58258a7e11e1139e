package report

import (
	"context"
	"fmt"
	"io"
	"strings"

	"harness/instruments/spell"

	"github.com/aymanbagabas/go-udiff"

	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/stats"
	"harness/runtime/termtext"
	"harness/runtime/trial"
)

// A runaway strategy's trace can be far more than a browser can show.
const (
	maxTextBytes = 100_000
	maxSteps     = 500
)

// longText is text of many lines, cut to a limit.
func longText(text string) string {
	if len(text) > maxTextBytes {
		text = fmt.Sprintf("%s\n[%d more bytes are not shown]", strings.ToValidUTF8(text[:maxTextBytes], ""), len(text)-maxTextBytes)
	}
	return termtext.Inert(strings.ReplaceAll(text, "\r\n", "\n"))
}

type trialView struct {
	trial.Detail
	Badges []badge
	Spent  string
	Tests  []testSet
	traceView
}

type traceView struct {
	Steps []step
	// Hidden counts the steps past the limit.
	Hidden int
}

func newTraceView(trace []engine.Event) traceView {
	shown := min(len(trace), maxSteps)
	return traceView{steps(trace[:shown]), len(trace) - shown}
}

type badge struct{ Class, Mark, Text string }

type testSet struct {
	Name string
	*verdict.TestResult
}

type step struct {
	engine.Event
	// Round counts requests, or verdicts, from 1.
	Round int
	// Against says what Diff starts from. It is empty for the first code.
	Against string
	Diff    []diffLine
}

type diffLine struct{ Class, Text string }

func writeTrial(ctx context.Context, w io.Writer, reader trial.Reader, t *trial.Trial) error {
	detail, err := reader.Detail(ctx, t.Key)
	if err != nil {
		return fmt.Errorf("cannot read sample %d of task %q in arm %q: %w", t.Sample, t.Task, t.Arm, err)
	}
	if t.Request != nil {
		return templates().ExecuteTemplate(w, "request", newRequestView(t, detail))
	}
	v := trialView{
		Detail: detail, Badges: badges(t), Spent: spent(t), traceView: newTraceView(detail.Trace),
		Tests: []testSet{{"Functional tests", detail.Grade.Functional}, {"Security tests", detail.Grade.Security}},
	}
	return templates().ExecuteTemplate(w, "trial", v)
}

func spent(t *trial.Trial) string {
	text := fmt.Sprintf("%s, %s, %.1f s", spell.Count(t.Calls, "call"), spell.Count(t.PromptTokens+t.CompletionTokens, "token"), t.Seconds)
	if t.Cost != nil {
		text += ", cost " + stats.Money(*t.Cost)
	}
	return text
}

func badges(t *trial.Trial) (all []badge) {
	for _, m := range []stats.Metric{stats.Works, stats.Secure, stats.Builds, stats.Clean, stats.OracleClean} {
		switch passed, measured := m.Outcome(t); {
		case passed:
			all = append(all, badge{"good", "✓", m.Label() + ": yes"})
		case m == stats.Clean && t.Status == verdict.Unmeasured, !measured && m != stats.OracleClean:
			all = append(all, badge{"", "?", m.Label() + ": " + notMeasured})
		case measured:
			all = append(all, badge{"bad", "✗", m.Label() + ": no"})
		}
	}
	if exploited, _ := stats.Exploited(t); exploited {
		all = append(all, badge{"bad", "▲", "clean yet exploited"})
	}
	return all
}

// steps compares each round's code with the code kept so far, which is what a repair starts from.
func steps(trace []engine.Event) []step {
	var all []step
	var base, against string
	kept, rounds := false, map[engine.Kind]int{}
	for _, event := range trace {
		rounds[event.Kind]++
		s := step{Event: event, Round: rounds[event.Kind]}
		if v := event.Verdict; v != nil && v.Code != "" {
			if event.Kind == engine.Kept {
				base, against, kept = v.Code, "the code kept so far", true
			} else {
				s.Against, s.Diff = against, diff(base, v.Code)
			}
			if !kept {
				base, against = v.Code, fmt.Sprintf("round %d", s.Round)
			}
		}
		all = append(all, s)
	}
	return all
}

func diff(before, after string) (lines []diffLine) {
	if before == "" {
		return nil
	}
	_, hunks, _ := strings.Cut(udiff.Unified("before", "after", before, after), "+++ after\n")
	classes := map[byte]string{'+': "added", '-': "removed", '@': "hunk"}
	for line := range strings.Lines(longText(hunks)) {
		lines = append(lines, diffLine{classes[line[0]], line})
	}
	return lines
}
