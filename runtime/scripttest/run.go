package scripttest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"harness/instruments/testrun"
	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/model"
	"harness/runtime/script"
)

// Runner runs cases.
type Runner struct {
	Judge engine.Judge
	Tests *testrun.Runner
}

// Outcome is how a case fared. It passed only if both fields are empty.
type Outcome struct {
	// NotRun says what this machine lacks to judge the case.
	NotRun string
	// Failures may span lines, and hold text from the script and the case.
	Failures []string
}

// Run runs one case and checks it. Once ctx has ended, the outcome means nothing.
func (r Runner) Run(ctx context.Context, strategy *script.Strategy, c Case) Outcome {
	if gaps := verdict.Gaps(r.Judge.Ready(ctx, c.Language)); gaps != "" {
		return Outcome{NotRun: gaps}
	}
	result, lack, err := r.play(ctx, strategy, c)
	if lack != nil {
		return Outcome{NotRun: *lack}
	}
	return Outcome{Failures: c.failures(result, err)}
}

// play sets lack if the strategy ran tests that this machine cannot.
func (r Runner) play(ctx context.Context, strategy *script.Strategy, c Case) (_ engine.Result, lack *string, _ error) {
	var lacking atomic.Pointer[string]
	chatter := &scripted{c: &c, turns: map[model.Key]int{}}
	test := engine.NewTester(r.Tests, c.Language, c.Tests, `the case has no visible tests: give it "tests"`)
	budget := engine.DefaultBudget
	budget.Calls, budget.Tokens = *cmp.Or(c.Budget.Calls, &budget.Calls), c.Budget.Tokens
	result, err := engine.Engine{Judge: r.Judge, Model: chatter}.Run(ctx, engine.Job{
		Strategy: strategy, Settings: c.Set, Task: script.Task{Spec: c.Spec, Language: c.Language, Code: c.Code},
		TaskID: "test", Seed: c.Seed, Budget: budget, Observe: chatter.observe,
		Test: func(ctx context.Context, code string, tests []verdict.File) verdict.TestResult {
			result := test(ctx, code, tests)
			if result.Status == verdict.TestsUnmeasured && (tests != nil || c.Tests != nil) {
				if err := r.Tests.Ready(ctx, c.Language, nil); err != nil {
					lacking.Store(new(err.Error()))
				}
			}
			return result
		},
	})
	return result, lacking.Load(), err
}

func (c *Case) failures(result engine.Result, runErr error) (failures []string) {
	fail := func(format string, args ...any) { failures = append(failures, fmt.Sprintf(format, args...)) }
	var notes []string
	calls := 0
	for _, event := range result.Trace {
		switch event.Kind {
		case engine.Noted:
			notes = append(notes, event.Text)
		case engine.Asked:
			if calls++; calls > len(c.Replies) {
				fail("call %d has no reply. Its prompt is:\n%s", calls, transcript(event.Request))
				return failures
			}
			reply, role := c.Replies[calls-1], cmp.Or(event.Request.Role, model.DefaultRole)
			if reply.Role != "" && reply.Role != role {
				fail("call %d went to the role %q, want %q", calls, role, reply.Role)
			}
			failures = append(failures, reply.Prompt.failures(fmt.Sprintf("prompt %d", calls), transcript(event.Request))...)
		}
	}
	e := c.Expect
	switch fault, ofScript := errors.AsType[script.Error](runErr); {
	case fault.BadSetting != nil: // "stop: error" must not excuse a slip in the case itself.
		fail(`the case's "set" is wrong: %v`, fault.BadSetting)
		if !strings.Contains(fault.BadSetting.Error(), runErr.Error()) {
			fail("the run failed: %v", runErr)
		}
		return failures
	case runErr != nil && (e.Stop != engine.Errored || !ofScript):
		fail("the run failed: %v", runErr)
		return failures
	}
	if calls < len(c.Replies) {
		fail("only %d of the %d replies were asked for", calls, len(c.Replies))
	}
	if e.Status != "" && e.Status != result.Status {
		fail("the status is %s, want %s: %s", result.Status, e.Status, result.Note)
	}
	if e.Stop != "" && e.Stop != result.Stop {
		fail("the stop is %s, want %s", result.Stop, e.Stop)
	}
	if e.Calls != nil && *e.Calls != result.ModelCalls {
		fail("the calls are %d, want %d", result.ModelCalls, *e.Calls)
	}
	failures = append(failures, e.Reason.failures("the reason", result.Reason)...)
	failures = append(failures, e.Code.failures("the code", result.Code)...)
	return append(failures, e.Log.failures("the log", strings.Join(notes, "\n"))...)
}

// transcript is what a prompt is matched against.
func transcript(request *model.Request) string {
	turns := make([]string, len(request.Messages))
	for i, message := range request.Messages {
		turns[i] = message.Role + ": " + message.Content
	}
	return strings.Join(turns, "\n")
}

// failures shows the text once, however many of its checks fail.
func (m Match) failures(what, text string) []string {
	var faults []string
	if m.Is != nil && strings.TrimSpace(*m.Is) != strings.TrimSpace(text) {
		faults = append(faults, fmt.Sprintf("be %q", *m.Is))
	}
	for _, part := range m.Has {
		if !strings.Contains(text, part) {
			faults = append(faults, fmt.Sprintf("hold %q", part))
		}
	}
	for _, part := range m.Lacks {
		if strings.Contains(text, part) {
			faults = append(faults, fmt.Sprintf("not hold %q", part))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s should %s. It is:\n%s", what, strings.Join(faults, ", and "), cmp.Or(text, "(empty)"))}
}
