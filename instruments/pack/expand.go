package pack

import (
	"cmp"
	"reflect"
	"regexp/syntax"
	"slices"

	"harness/instruments/lazy"
	"harness/instruments/rule"
)

// never stands in for an empty list in a condition, which an engine would take for no condition at all.
var never = []rule.Pattern{{Call: []string{"no such call"}}}

var (
	operand   = lazy.Regexp(`^(\d+\.\.|(\*|[\w$-]+)(\.[^.]+)*)$`)
	predicate = lazy.Regexp(`"(?:[^"\\]|\\.)*"|;.*|\(\s*#([^\s()]+)`)

	predicates = []string{"resolves?", "eq?", "not-eq?", "any-eq?", "any-not-eq?", "match?", "not-match?", "any-match?", "any-not-match?", "any-of?", "not-any-of?"}
	outcomes   = []string{"true", "false", "returns"}
)

// part is one pack's share of a fact.
type part struct {
	patterns    []rule.Pattern
	place       *place
	lacksRoutes bool
}

// expander checks patterns, and replaces each use of a fact with its patterns.
type expander struct {
	facts map[string][]part
	words map[string][]string

	expanded        map[string][]rule.Pattern
	open            map[string]bool
	used, usedWords map[string]bool
	names           []rule.Pattern
	routing         map[string][]string
	size            int
	faults
}

func newExpander(packs []*Pack, words map[string][]string) *expander {
	e := &expander{
		facts: map[string][]part{}, words: words, expanded: map[string][]rule.Pattern{},
		open: map[string]bool{}, used: map[string]bool{}, usedWords: map[string]bool{},
	}
	for _, pack := range packs {
		for name, patterns := range pack.Facts {
			e.facts[name] = append(e.facts[name], part{patterns, pack.place.at("facts", name), pack.lacksRoutes})
		}
	}
	return e
}

// grow counts parts, and reports whether there is room for them.
func (e *expander) grow(parts int, at *place) bool {
	if e.size += parts; e.size > maxParts && !e.full {
		e.stop(at.errorf("the rules expand to more than %d parts: use fewer facts inside each other, or smaller regular expressions", maxParts))
	}
	return !e.full
}

func (e *expander) fact(name string, at *place) []rule.Pattern {
	patterns, done := e.expanded[name]
	switch {
	case done || e.full:
	case e.facts[name] == nil:
		e.add(at.unknown("fact", name, sortedKeys(e.facts)))
	case e.open[name]:
		e.add(at.errorf("the fact %q uses itself", name))
	default:
		e.open[name] = true
		for _, part := range e.facts[name] {
			patterns = append(patterns, e.patterns(part.patterns, part.place)...)
		}
		e.expanded[name] = patterns
	}
	return patterns
}

func (e *expander) patterns(patterns []rule.Pattern, list *place) []rule.Pattern {
	var all []rule.Pattern
	for i, p := range patterns {
		at := list.at(i)
		if !e.grow(1, at) {
			break
		}
		e.checkPattern(p, at)
		p.When = e.conditions(p.When, at.at("when"))
		if p.Use == "" {
			if all = append(all, p); p.As != "" {
				e.names = append(e.names, p)
			}
			continue
		}
		e.used[p.Use] = true
		used := e.fact(p.Use, at.at("use"))
		if len(used) == 0 || !e.grow(weigh(used...)+len(used)*(weighConditions(p.When...)+weighTexts(p.Arg)), at) {
			continue
		}
		for _, q := range used {
			q.When, q.Outcome = slices.Concat(q.When, p.When), cmp.Or(p.Outcome, q.Outcome)
			if p.Arg != nil {
				q.Arg = p.Arg
			}
			all = append(all, q)
		}
	}
	return all
}

func (e *expander) checkPattern(p rule.Pattern, at *place) {
	kinds := []bool{p.Use != "", len(p.Call) > 0, len(p.Value) > 0, len(p.Assign) > 0, len(p.Literal) > 0, p.Parameter != nil, p.Return != nil}
	if len(slices.DeleteFunc(kinds, func(set bool) bool { return !set })) != 1 {
		e.add(at.errorf("a pattern has exactly one of use, call, value, assign, literal, parameter and return"))
	}
	if p.Outcome != "" && !slices.Contains(outcomes, p.Outcome) {
		e.add(at.at("outcome").unknown("outcome", p.Outcome, outcomes))
	}
	if p.As != "" && p.Parameter == nil {
		e.add(at.at("as").errorf("only a parameter pattern takes \"as\""))
	}
	e.checkOperands(p.Arg, at)
	if f := cmp.Or(p.Parameter, p.Return); f != nil {
		e.checkRegexp(f.Function, at)
		e.checkRegexp(f.Name, at)
	}
}

func (e *expander) checkOperands(operands []string, at *place) {
	for _, name := range operands {
		if !e.full && !operand().MatchString(name) {
			e.add(at.at("arg").errorf("%q is no operand: write a position (0, 1..), a keyword, receiver or *", name))
		}
	}
}

func (e *expander) checkRegexp(expression string, at *place) {
	if expression == "" || e.full {
		return
	}
	if tree, err := syntax.Parse(expression, syntax.Perl); err != nil {
		e.add(at.errorf("%.300s", err.Error()))
	} else {
		e.grow(weighRegexp(tree), at)
	}
}

func (e *expander) conditions(conditions []rule.Condition, list *place) []rule.Condition {
	conditions = slices.Clone(conditions)
	for i, c := range conditions {
		conditions[i] = e.condition(c, list.at(i))
	}
	return conditions
}

func (e *expander) condition(c rule.Condition, at *place) rule.Condition {
	if !e.grow(1, at) {
		return c
	}
	if reflect.DeepEqual(c, rule.Condition{Arg: c.Arg}) {
		e.add(at.errorf("the condition tests nothing: quote a value such as \"null\", or write \"^$\" for the empty string"))
	}
	e.checkOperands(c.Arg, at)
	e.checkRegexp(c.Is, at.at("is"))
	e.checkRegexp(c.Text, at.at("text"))
	e.checkRegexp(c.Before, at.at("before"))
	if e.usedWords[c.Named] = true; c.Named != "" && e.words[c.Named] == nil {
		e.add(at.at("named").unknown("word list", c.Named, sortedKeys(e.words)))
	}
	c.Nearby, c.Anywhere = e.alternatives(c.Nearby, at.at("nearby")), e.alternatives(c.Anywhere, at.at("anywhere"))
	c.Any = e.conditions(c.Any, at.at("any"))
	if c.Not != nil {
		c.Not = new(e.condition(*c.Not, at.at("not")))
	}
	return c
}

func (e *expander) alternatives(patterns []rule.Pattern, at *place) []rule.Pattern {
	if expanded := e.patterns(patterns, at); patterns == nil || len(expanded) > 0 {
		return expanded
	}
	return never
}

func (e *expander) detector(d rule.Detector, at *place) rule.Detector {
	d.Match, d.Taint = e.patterns(d.Match, at.at("match")), slices.Clone(d.Taint)
	for i, t := range d.Taint {
		at := at.at("taint", i)
		if e.full {
			break
		}
		if len(t.Sources) == 0 || len(t.Sinks) == 0 {
			e.add(at.errorf("taint needs sources and sinks"))
		}
		t.Sources, t.Sinks = e.patterns(t.Sources, at.at("sources")), e.patterns(t.Sinks, at.at("sinks"))
		t.Sanitizers, t.Guards = e.patterns(t.Sanitizers, at.at("sanitizers")), e.patterns(t.Guards, at.at("guards"))
		d.Taint[i] = t
	}
	e.checkRegexp(d.Regex, at.at("regex"))
	if d.Routes != "" {
		e.routes(d.Routes, at.at("routes"))
	}
	// tree-sitter lets a predicate that it does not know match everything.
	for _, match := range predicate().FindAllStringSubmatch(d.Query, -1) {
		if !e.full && match[1] != "" && !slices.Contains(predicates, match[1]) {
			e.add(at.at("query").unknown("predicate", match[1], predicates))
		}
	}
	return d
}
