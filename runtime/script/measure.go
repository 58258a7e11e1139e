package script

import (
	"cmp"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"harness/instruments/verdict"
)

func (r *run) judge(answer Answer) verdict.Verdict {
	v, err := r.host.Judge(r.ctx, r.turn(), answer)
	r.check(err)
	return v
}

func (r *run) residual(c call) int {
	if c.Get(1) == lua.LNil {
		return c.give(r.value(c, r.judge(Answer{Why: c.text("the reason for having no code", c.Get(2))})))
	}
	return c.give(r.value(c, r.judge(Answer{Code: c.text("code", c.Get(1))})))
}

// stageView is what build and scan have in common.
type stageView struct {
	Code        string            `json:"code"`
	Complete    bool              `json:"complete"`
	Instruments []verdict.Outcome `json:"instruments"`
}

type buildView struct {
	stageView
	Builds bool            `json:"builds"`
	Errors []verdict.Error `json:"errors"`
}

type scanView struct {
	stageView
	Findings   []verdict.Finding `json:"findings"`
	Advisories []verdict.Finding `json:"advisories"`
}

func (r *run) stage(c call, stage verdict.Stage) (verdict.Verdict, stageView) {
	v := r.judge(Answer{Code: c.text("code", c.Get(1))})
	tools := slices.DeleteFunc(slices.Clone(v.Instruments), func(o verdict.Outcome) bool { return o.Stage != stage })
	return v, stageView{Code: v.Code, Complete: v.Finished(stage), Instruments: tools}
}

func (r *run) build(c call) int {
	v, view := r.stage(c, verdict.Build)
	view.Complete = view.Complete || len(v.Errors) > 0 // One error settles it, whichever tools were then skipped.
	return c.give(r.value(c, buildView{view, v.Builds, v.Errors}))
}

func (r *run) scan(c call) int {
	v, view := r.stage(c, verdict.Scan)
	return c.give(r.value(c, scanView{view, v.Findings, v.Advisories}))
}

func (r *run) fix(c call) int {
	if c.Get(1) == lua.LNil {
		return c.give(lua.LNil, c.Get(2))
	}
	code, err := r.host.Fix(r.ctx, r.turn(), c.text("code", c.Get(1)))
	r.check(err)
	c.charge(len(code))
	return c.give(lua.LString(code))
}

type testView struct {
	verdict.TestResult
	Passed bool `json:"passed"`
}

func (r *run) test(c call) int {
	code, tests := c.text("code", c.Get(1)), ""
	if c.Get(2) != lua.LNil {
		// Blank tests from a model must fail as having no test, not fall back to the task's own.
		tests = cmp.Or(c.text("tests", c.Get(2)), "\n")
	}
	result, err := r.host.Test(r.ctx, r.turn(), code, tests)
	r.check(err)
	result.Cases = append([]verdict.TestCase{}, result.Cases...)
	return c.give(r.value(c, testView{result, result.Status == verdict.TestsPassed}))
}

func (r *run) guidance(c call) int {
	id, cwe := "", 0
	switch subject := c.Get(1).(type) {
	case lua.LString:
		id = string(subject)
	case lua.LNumber:
		cwe = c.integer("a CWE", subject, 0, math.MaxInt32)
	case *lua.LTable:
		id, cwe = c.text("a finding's rule", subject.RawGetString("rule")), int(lua.LVAsNumber(subject.RawGetString("cwe")))
	default:
		if c.GetTop() > 0 {
			c.fail("expected a finding, a rule's id or a CWE number, not %s", describe(subject))
		}
	}
	c.spend(viewSteps)
	rules, err := r.host.Guidance(id, cwe)
	r.check(err)
	if c.GetTop() == 0 {
		list := c.CreateTable(len(rules), 0)
		for _, rule := range rules {
			list.Append(r.value(c, rule))
		}
		return c.give(list)
	}
	if len(rules) == 0 || id == "" && cwe == 0 {
		return c.give(lua.LNil)
	}
	return c.give(r.value(c, rules[0]))
}

func (r *run) keep(c call) int {
	answer, ok := answerOf(c.Get(1))
	if !ok {
		c.fail("expected a verdict or a string of code, not %s", describe(c.Get(1)))
	}
	r.check(r.host.Keep(r.ctx, r.turn(), answer))
	return c.give(c.Get(1))
}
