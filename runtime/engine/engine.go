// Package engine runs one strategy on one task: it enforces the budgets, keeps the trace and gives the final verdict.
package engine

import (
	"context"
	"errors"
	"time"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/runtime/model"
	"harness/runtime/script"
	"harness/runtime/toolgate"
)

// Judge measures code.
type Judge interface {
	Judge(ctx context.Context, language verdict.Language, path, code string) verdict.Verdict
	Ready(ctx context.Context, language verdict.Language) []verdict.Outcome
	Guidance(language verdict.Language) ([]pack.Guidance, error)
	Fix(ctx context.Context, language verdict.Language, code string) string
}

// Engine runs jobs. It is safe for concurrent use.
type Engine struct {
	Judge Judge
	// Model also records and replays tool uses, if it is a model.ToolMemory.
	Model model.Chatter
	// Tools may be nil, and every tool is then denied.
	Tools *toolgate.Gate
}

// Budget bounds one run.
type Budget struct {
	// Calls is the most model calls. Zero allows none.
	Calls int `json:"calls"`
	// Tokens bounds prompt and completion tokens together. Zero is no limit.
	Tokens int `json:"tokens"`
	// Time bounds the run's wall-clock time. Zero is no limit.
	Time time.Duration `json:"time"`
}

// DefaultBudget is ample for every shipped strategy, and finite for one that never stops.
var DefaultBudget = Budget{Calls: 32, Time: 30 * time.Minute}

// Job is one run's input.
type Job struct {
	Strategy *script.Strategy
	Settings map[string]string
	Task     script.Task
	// TaskID, Sample and Seed decide every request's seed and its key in a recording.
	TaskID string
	Sample int
	Seed   int64
	Budget Budget
	// Test may be nil, and tests are then unmeasured.
	Test Tester
	// Ask may be nil, and a tool call that needs consent is then refused.
	Ask toolgate.Asker
	// Observe, if set, sees each event as it happens, one at a time.
	Observe func(Event)
}

// Stop says why a run ended, apart from what its code is worth.
type Stop string

// The ways in which a run ends.
const (
	Returned   Stop = "returned"
	OverBudget Stop = "budget"
	TimedOut   Stop = "timeout"
	Errored    Stop = "error"
)

// Result is the host's verdict on a run's answer, and what the run cost.
type Result struct {
	verdict.Verdict
	ModelCalls int         `json:"model_calls"`
	Usage      model.Usage `json:"usage"`
	Stop       Stop        `json:"stop"`
	// Reason explains any stop but Returned.
	Reason string  `json:"reason,omitempty"`
	Trace  []Event `json:"-"`
}

var errTimedOut = errors.New("the time budget is spent")

// Run always gives a result: at worst the last answer kept, or else an unmeasured one. The error is set
// exactly when Stop is Errored, and is a script.Error if the strategy is at fault.
func (e Engine) Run(ctx context.Context, job Job) (Result, error) {
	if job.Budget.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, job.Budget.Time, errTimedOut)
		defer cancel()
	}
	h := newHost(e, job)
	answer, err := job.Strategy.Run(ctx, h, script.Input{Task: job.Task, Settings: job.Settings, Seed: h.key("", 0).Number()})
	if err == nil && answer != nil {
		err = h.Keep(ctx, script.Turn{}, *answer)
	}
	// A branch that finds the budget spent fails at once, ahead of one whose call is still on its way to failing.
	if errors.As(err, new(spentError)) && h.failure != nil {
		err = h.failure
	}

	result := Result{Verdict: h.final(), ModelCalls: h.calls, Usage: h.usage, Stop: Returned, Trace: h.trace}
	if err == nil {
		return result, nil
	}
	result.Reason = err.Error()
	switch {
	case errors.Is(err, errTimedOut):
		result.Stop = TimedOut
	case errors.As(err, new(spentError)):
		result.Stop = OverBudget
	default:
		result.Stop = Errored
		return result, err
	}
	return result, nil
}
