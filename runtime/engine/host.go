package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/runtime/model"
	"harness/runtime/script"
	"harness/runtime/toolgate"
)

// maxMeasurements ends an endless loop that spends its time in the instruments rather than in Lua.
const maxMeasurements = 5000

// spentError reports a budget with nothing left for the next call.
type spentError struct{ error }

// host is one run's state. It needs no lock: see script.Host.
type host struct {
	engine  Engine
	job     Job
	started time.Time

	calls        int
	branchCalls  map[string]int
	usage        model.Usage
	measurements int

	judged map[script.Answer]verdict.Verdict
	// answered marks the branches with a reply not yet judged: the trace shows its verdict even if it is a repeat.
	answered map[string]bool
	kept     *verdict.Verdict
	tested   map[[2]string]verdict.TestResult
	// failure is the first error of a model call or a tool use. Under parallel, another may end the script.
	failure error
	// unready holds the tools, when one of them was found missing before a call.
	unready []verdict.Outcome

	// tools starts at the first use.
	tools      *toolgate.Session
	branchUses map[string]int

	trace      []Event
	traceBytes int
}

func newHost(engine Engine, job Job) *host {
	return &host{
		engine: engine, job: job, started: time.Now(),
		branchCalls: map[string]int{}, judged: map[script.Answer]verdict.Verdict{}, answered: map[string]bool{},
		tested: map[[2]string]verdict.TestResult{},
	}
}

func (h *host) key(branch string, call int) model.Key {
	return model.Key{Seed: h.job.Seed, Task: h.job.TaskID, Sample: h.job.Sample, Branch: branch, Call: call}
}

func (h *host) Roles() []string { return h.engine.Model.Roles() }

func (h *host) Budget() script.Budget {
	limit := h.job.Budget
	left := script.Budget{Calls: float64(limit.Calls - h.calls), Tokens: math.Inf(1), Seconds: math.Inf(1)}
	if limit.Tokens > 0 {
		left.Tokens = float64(max(0, limit.Tokens-h.usage.Total()))
	}
	if limit.Time > 0 {
		left.Seconds = max(0, limit.Time-time.Since(h.started)).Seconds()
	}
	return left
}

func (h *host) Chat(ctx context.Context, turn script.Turn, request model.Request) (model.Reply, error) {
	if err := h.admit(ctx); err != nil {
		return model.Reply{}, err
	}
	h.calls++
	h.branchCalls[turn.Branch]++
	request.Key = h.key(turn.Branch, h.branchCalls[turn.Branch])
	if h.job.Budget.Tokens > 0 {
		request.TokensLeft = h.job.Budget.Tokens - h.usage.Total()
	}
	if err := h.record(Event{Kind: Asked, Branch: turn.Branch, Request: &request}); err != nil {
		return model.Reply{}, err
	}
	var reply model.Reply
	var err error
	turn.Await(func() { reply, err = h.engine.Model.Chat(ctx, request) })
	if err != nil {
		switch {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case errors.Is(err, context.DeadlineExceeded): // A recording of a run whose time ran out.
			err = errTimedOut
		default:
			h.failure = cmp.Or(h.failure, err)
		}
		return reply, err
	}
	h.usage.Add(reply.Usage)
	h.answered[turn.Branch] = true
	return reply, h.record(Event{Kind: Answered, Branch: turn.Branch, Reply: &reply})
}

// admit refuses a call that the budget does not cover, or whose answer could not be measured.
func (h *host) admit(ctx context.Context) error {
	switch left := h.Budget(); {
	case left.Calls <= 0:
		return spentError{fmt.Errorf("the budget of %d model calls is spent", h.job.Budget.Calls)}
	case left.Tokens <= 0:
		return spentError{fmt.Errorf("the budget of %d tokens is spent", h.job.Budget.Tokens)}
	}
	tools := h.engine.Judge.Ready(ctx, h.job.Task.Language)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if verdict.Gaps(tools) != "" {
		h.unready = tools
		return errors.New(`the model was not called, since its code could not be checked: see "harness doctor"`)
	}
	return nil
}

func (h *host) count() error {
	if h.measurements++; h.measurements > maxMeasurements {
		return script.Errorf("%s measured code more than %d times in one run: look for an endless loop", h.job.Strategy.Name, maxMeasurements)
	}
	return nil
}

func (h *host) Judge(ctx context.Context, turn script.Turn, answer script.Answer) (verdict.Verdict, error) {
	if err := h.count(); err != nil {
		return verdict.Verdict{}, err
	}
	v, seen := h.judged[answer]
	if seen && !h.answered[turn.Branch] {
		return v, nil
	}
	if !seen {
		turn.Await(func() { v = h.measure(ctx, answer) })
		// A measurement that the clock cut short says nothing about the code.
		if ctx.Err() != nil {
			return v, context.Cause(ctx)
		}
		h.judged[answer] = v
	}
	delete(h.answered, turn.Branch)
	return v, h.record(Event{Kind: Judged, Branch: turn.Branch, Verdict: &v})
}

func (h *host) measure(ctx context.Context, answer script.Answer) verdict.Verdict {
	task, judge := h.job.Task, h.engine.Judge
	if answer.Code == "" && answer.Why != "" {
		return verdict.New(task.Language, "", verdict.Report{}).With(verdict.Error{Message: answer.Why})
	}
	v := judge.Judge(ctx, task.Language, "", answer.Code)
	var given verdict.Verdict
	if task.Code != "" && v.Builds {
		given = judge.Judge(ctx, task.Language, "", task.Code)
		// Without the given code's functions, an answer that has deleted them would be clean.
		if given.Status == verdict.Unmeasured && len(given.Declarations) == 0 {
			v.Instruments = append(slices.Clip(v.Instruments), verdict.Outcome{
				Name: "harness", Stage: verdict.Scan, Status: verdict.Failed,
				Reason: "the given code could not be read, to compare their functions (" + verdict.Gaps(given.Instruments) + ")",
			})
		}
	}
	return v.With(v.Shortfall(task.Spec, given.Declarations)...)
}

func (h *host) Fix(ctx context.Context, turn script.Turn, code string) (string, error) {
	if err := h.count(); err != nil {
		return "", err
	}
	turn.Await(func() { code = h.engine.Judge.Fix(ctx, h.job.Task.Language, code) })
	return code, context.Cause(ctx)
}

func (h *host) Test(ctx context.Context, turn script.Turn, code, tests string) (verdict.TestResult, error) {
	if err := h.count(); err != nil {
		return verdict.TestResult{}, err
	}
	result, seen := h.tested[[2]string{code, tests}]
	if seen {
		return result, nil
	}
	var files []verdict.File
	if tests != "" {
		files = append(files, verdict.File{Path: "script_test" + h.job.Task.Language.Extension(), Text: tests})
	}
	result = verdict.TestResult{Status: verdict.TestsUnmeasured, Reason: "this run cannot run tests"}
	if h.job.Test != nil {
		turn.Await(func() { result = h.job.Test(ctx, code, files) })
	}
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	// The trace does not hold the code again, but the cache does.
	h.traceBytes += len(code)
	h.tested[[2]string{code, tests}] = result
	return result, h.record(Event{Kind: Tested, Branch: turn.Branch, Tests: &result, Text: tests})
}

func (h *host) Guidance(id string, cwe int) ([]pack.Guidance, error) {
	rules, err := h.engine.Judge.Guidance(h.job.Task.Language)
	if err != nil || id == "" && cwe == 0 {
		return rules, err
	}
	if i := slices.IndexFunc(rules, func(g pack.Guidance) bool { return g.ID == id }); i >= 0 {
		return rules[i : i+1], nil
	}
	return slices.DeleteFunc(slices.Clone(rules), func(g pack.Guidance) bool { return g.CWE != cwe }), nil
}

// Keep measures now, so that a run whose time is up already has its verdict.
func (h *host) Keep(ctx context.Context, turn script.Turn, answer script.Answer) error {
	v, err := h.Judge(ctx, turn, answer)
	if err != nil {
		return err
	}
	if h.kept != nil && h.kept.HasCode() && !v.HasCode() {
		return nil // Having no code is never the better answer.
	}
	unchanged := h.kept != nil && h.kept.Code == v.Code
	h.kept = &v
	if unchanged {
		return nil
	}
	return h.record(Event{Kind: Kept, Branch: turn.Branch, Verdict: &v})
}

func (h *host) Log(turn script.Turn, text string) error {
	return h.record(Event{Kind: Noted, Branch: turn.Branch, Text: text})
}

func (h *host) final() verdict.Verdict {
	if h.kept != nil {
		return *h.kept
	}
	// Only the tools at fault are listed: the others measured nothing.
	var report verdict.Report
	for _, tool := range h.unready {
		if tool.Status != verdict.Completed {
			report.Instruments = append(report.Instruments, tool)
		}
	}
	return verdict.New(h.job.Task.Language, "", report)
}
