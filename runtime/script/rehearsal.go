package script

import (
	"cmp"
	"context"
	"errors"
	"math"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/runtime/model"
	"harness/runtime/script/vm"
)

// stepsAfterRunaway spares an endless loop its full time in every shape of task.
const stepsAfterRunaway = 2_000_000

// Params runs the strategy up to its first model or tool call, and returns what it has declared by then. It
// finds a bad setting or a missing module with no model and no instrument.
func (s *Strategy) Params(ctx context.Context, roles []string, settings map[string]string) ([]Param, error) {
	var params []Param
	var failure error
	var limits vm.Limits
	passed := false
	// A strategy may branch on the task, or need given code, so every shape of task is tried.
	for _, language := range verdict.Languages() {
		for _, code := range []string{"", "code"} {
			r := s.start(ctx, rehearsal{roles}, Input{Task: Task{Spec: "A task.", Language: language, Code: code}, Settings: settings}, limits)
			if _, err := r.finish(); err != nil && !errors.Is(err, errRehearsed) {
				if failure = cmp.Or(failure, err); errors.As(err, new(*vm.LimitError)) {
					limits.Steps = stepsAfterRunaway
				}
				continue
			}
			passed = true
			for _, p := range r.params {
				if !declares(params, p.Name) {
					params = append(params, p)
				}
			}
		}
	}
	if !passed {
		return nil, failure
	}
	return params, nil
}

var errRehearsed = errors.New("the rehearsal reached a model call")

// rehearsal is a host that measures nothing, and stops at the first call of a model or a tool.
type rehearsal struct{ roles []string }

func (rehearsal) Chat(context.Context, Turn, model.Request) (model.Reply, error) {
	return model.Reply{}, errRehearsed
}

func (rehearsal) Tool(context.Context, Turn, model.ToolUse) (model.ToolResult, error) {
	return model.ToolResult{}, errRehearsed
}

func (rehearsal) Judge(_ context.Context, _ Turn, answer Answer) (verdict.Verdict, error) {
	return verdict.New(verdict.Go, answer.Code, verdict.Report{}), nil
}

func (rehearsal) Test(context.Context, Turn, string, string) (verdict.TestResult, error) {
	return verdict.TestResult{Status: verdict.TestsUnmeasured}, nil
}

func (rehearsal) Guidance(id string, cwe int) ([]pack.Guidance, error) {
	return []pack.Guidance{{ID: id, CWE: cwe, Severity: verdict.Low, Attack: "An attack.", Reference: "code"}}, nil
}

func (h rehearsal) Roles() []string                                          { return h.roles }
func (rehearsal) Fix(_ context.Context, _ Turn, code string) (string, error) { return code, nil }
func (rehearsal) Keep(context.Context, Turn, Answer) error                   { return nil }
func (rehearsal) Log(Turn, string) error                                     { return nil }
func (rehearsal) Budget() Budget                                             { return Budget{1, math.Inf(1), math.Inf(1)} }
