package taint

import (
	"regexp"
	"slices"

	"harness/instruments/rule"
	"harness/instruments/taint/ir"
)

func (a *analysis) holds(p *pattern, s *site) bool {
	for i := range p.When {
		if !p.When[i].Holds(p.Arg, func(c *rule.Condition, arg string) bool { return a.test(p, s, c, arg) }) {
			return false
		}
	}
	return true
}

func (a *analysis) test(p *pattern, s *site, c *rule.Condition, arg string) bool {
	compiled := a.rules.conditions[c]
	if len(c.Nearby) > 0 && !a.witnessed(compiled.nearby, a.frame.function()) ||
		len(c.Anywhere) > 0 && !a.witnessed(compiled.anywhere, nil) {
		return false
	}
	found, certain := a.operands(s, arg)
	if c.Present != nil && (*c.Present != (len(found) > 0) || !certain) {
		return false
	}
	if c.Is == "" && c.Below == nil && c.Bits == nil && c.Constant == nil && c.Text == "" && c.Before == "" && len(c.From) == 0 &&
		c.Tainted == nil && c.Named == "" {
		return true
	}
	return slices.ContainsFunc(found, func(v *value) bool { return a.passes(p, c, compiled, v) })
}

func (a *analysis) passes(p *pattern, c *rule.Condition, compiled *condition, v *value) bool {
	number := func(test func(int64) bool) bool {
		return slices.ContainsFunc(v.consts, func(c any) bool {
			n, ok := c.(int64)
			return ok && test(n)
		})
	}
	switch {
	case c.Is != "" && !slices.ContainsFunc(v.names, compiled.is.MatchString) &&
		!slices.ContainsFunc(v.consts, func(c any) bool { return compiled.is.MatchString(spell(c)) }),
		c.Below != nil && !number(func(n int64) bool { return n < *c.Below }),
		c.Bits != nil && !number(func(n int64) bool { return n&*c.Bits != 0 }),
		c.Constant != nil && *c.Constant != a.isFixed(v, 0),
		c.Tainted != nil && *c.Tainted != a.flows(v).meets(p.flows):
		return false
	}
	if c.Text != "" && !compiled.reads(a.texts(v, p), compiled.text) ||
		c.Before != "" && !compiled.reads(a.textsBeforeInput(v, p), compiled.before) {
		return false
	}
	if c.Tainted != nil && *c.Tainted && !compiled.from.empty() {
		// A resolved folder with input put under it is not a resolved path.
		marks, _ := a.deep(&a.state, v)
		if slices.ContainsFunc(marks, func(m mark) bool { return m.flows.meets(p.flows) && !m.trail.through.meets(compiled.from) }) {
			return false
		}
	}
	if wanted := compiled.from.or(compiled.named); !wanted.empty() {
		_, tags := a.reach(&a.state, v)
		return wanted.minus(tags).empty()
	}
	return true
}

func (c *condition) reads(texts []string, expression *regexp.Regexp) bool {
	misses := func(text string) bool { return !expression.MatchString(text) }
	return slices.ContainsFunc(texts, expression.MatchString) && (!c.reassuring || !slices.ContainsFunc(texts, misses))
}

// topLevel stands for the code outside any function.
var topLevel = &ir.Function{}

func (a *analysis) witnessed(patterns []*pattern, in *ir.Function) bool {
	if slices.ContainsFunc(patterns, func(p *pattern) bool { return a.seen[sighting{p, in}] }) {
		return true
	}
	for _, p := range patterns {
		a.seen[sighting{p, in}] = false
	}
	return false
}
