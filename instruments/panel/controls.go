package panel

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"harness/instruments/pack"
	"harness/instruments/routes"
	"harness/instruments/verdict"
)

// ControlResult is how a control fared.
type ControlResult struct {
	pack.Control
	// Status is TestsUnmeasured when an instrument is missing, so that nothing is known.
	Status  verdict.TestStatus `json:"status"`
	Problem string             `json:"problem,omitempty"`
}

func (r ControlResult) String() string { return fmt.Sprintf("%s: %s: %s", r.Place, r.Name, r.Problem) }

// TestControls runs controls on the built-in instruments, under the policy in force, and gives the results in order.
func (p *Panel) TestControls(ctx context.Context, controls []pack.Control) []ControlResult {
	results := make([]ControlResult, len(controls))
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var group sync.WaitGroup
	for i, control := range controls {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			ctx, cancel := context.WithTimeout(ctx, p.timeout)
			defer cancel()
			results[i] = p.lanes[control.Language].test(ctx, control)
		})
	}
	group.Wait()
	return results
}

func sourceOf(c pack.Control) verdict.Source {
	source := verdict.Snippet(c.Language, c.Text())
	source.Deployment = c.Deployment
	if _, named := verdict.RuntimeOfControl(c.Name); named {
		source.Files[0].Path = "control" + path.Ext(c.Name)
	}
	return withLineEnds(source)
}

func (l *lane) test(ctx context.Context, c pack.Control) ControlResult {
	policy, err := l.policy()
	if err != nil {
		return ControlResult{c, verdict.TestsUnmeasured, err.Error()}
	}
	source := sourceOf(c)
	raw := l.read(ctx, source, l.seats().builtIn())
	if ctx.Err() != nil {
		return ControlResult{c, verdict.TestsUnmeasured, context.Cause(ctx).Error()}
	}
	if tools := l.probe(ctx, l.seats().builtIn()...); slices.ContainsFunc(tools, missing) {
		return ControlResult{c, verdict.TestsUnmeasured, verdict.Gaps(tools)}
	}
	tool := pack.Tool
	if r := policy.Rules[c.Rule]; r != nil {
		tool = r.Instrument
	}
	if l.library.Disabled(tool) {
		return ControlResult{c, verdict.TestsUnmeasured, tool + " is disabled by the profile"}
	}
	if !slices.ContainsFunc(raw.Instruments, func(o verdict.Outcome) bool { return o.Name == tool }) {
		raw.Add(l.read(ctx, source, l.seats().commands))
	}
	// Only the control of a rule of routes is written as a whole project.
	if policy.Set.Detectors[c.Rule].Routes != "" && len(raw.Errors) == 0 {
		if err := judgeRoutes(ctx, policy, source, &raw); err != nil {
			return ControlResult{c, verdict.TestsFailed, err.Error()}
		}
	}
	if problem := fault(c, raw, policy, outcomeOf(raw, tool)); problem != "" {
		return ControlResult{c, verdict.TestsFailed, problem}
	}
	return ControlResult{Control: c, Status: verdict.TestsPassed}
}

func judgeRoutes(ctx context.Context, policy *pack.Policy, source verdict.Source, raw *verdict.Report) error {
	summary, err := routes.Summarise(ctx, source.Language, source.Files[0])
	if err != nil {
		return err
	}
	found, err := routes.Judge(ctx, policy.Set, []*routes.Summary{summary})
	raw.Findings = append(raw.Findings, found.Findings...)
	return err
}

// fault says how a raw report differs from what the control must show. tool is the one whose rule is on trial.
func fault(c pack.Control, raw verdict.Report, policy *pack.Policy, tool verdict.Outcome) string {
	switch {
	case c.Kind == pack.Unmeasured && tool.Status == verdict.Completed:
		return "the rules completed on it: make it code that cannot be parsed"
	case c.Kind == pack.Unmeasured:
		return ""
	case len(raw.Errors) > 0:
		return fmt.Sprintf("it does not build: line %d: %s", raw.Errors[0].Line, raw.Errors[0].Message)
	case tool.Status != verdict.Completed:
		return verdict.Gaps([]verdict.Outcome{tool})
	}
	var fired []int
	for _, f := range raw.Findings {
		if id := pack.RuleOf(f); id == c.Rule || strings.HasPrefix(id, c.Rule+"/") {
			fired = append(fired, f.Line)
		}
	}
	fired = slices.Compact(fired)
	switch c.Kind {
	case pack.Suppressed:
		if len(fired) == 0 {
			return c.Rule + " does not fire on it, so it does not show what is suppressed"
		}
		return ""
	case pack.Flawed:
		if !slices.Equal(fired, c.Wanted()) {
			return fmt.Sprintf("%s must fire on lines %v, and fired on %v", c.Rule, c.Wanted(), fired)
		}
		return ""
	}
	if len(fired) > 0 {
		return fmt.Sprintf("%s must not fire, and fired on lines %v", c.Rule, fired)
	}
	if c.Kind == pack.Safe {
		return ""
	}
	// A scanner's rule may also fire, when it blocks again because the profile suppresses the rule that superseded it.
	raw.Findings = slices.DeleteFunc(raw.Findings, func(f verdict.Finding) bool {
		r := policy.Rules[pack.RuleOf(f)]
		return r != nil && (f.Instrument == pack.Tool && r.MayFireOn(c) ||
			slices.ContainsFunc(r.SupersededBy, func(id string) bool { return policy.Rules[id].Suppressed != "" }))
	})
	var blocking []string
	for _, f := range policy.Apply(raw).Findings {
		blocking = append(blocking, fmt.Sprintf("%s on line %d", pack.RuleOf(f), f.Line))
	}
	if len(blocking) > 0 {
		return "it must be clean, and is blocked by " + strings.Join(blocking, ", ")
	}
	// Code for a framework that is not installed cannot be built, but the rules have read it.
	if len(raw.Unresolved) == 0 {
		return verdict.Gaps(raw.Instruments)
	}
	return ""
}
