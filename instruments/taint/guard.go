package taint

import (
	"strings"
	"unicode/utf8"

	"harness/instruments/taint/ir"
)

// parts are the attributes of a URL, a path or an address that say something of the whole.
var parts = wordsOf(`host hostname netloc origin scheme protocol href path pathname parent parents parts`)

// vouch gives the facts that make a value safe. They cover what it is a normal form of and, with broad, whatever
// it was taken or made from.
func (a *analysis) vouch(v *value, flows bits, broad bool) []fact {
	var facts []fact
	for queue := []*value{v}; len(queue) > 0 && len(facts) < maxFacts/2; queue = queue[1:] {
		next := queue[0]
		if vouched(facts, next.id) == flows || !next.alias && !a.flows(next).meets(flows) {
			continue
		}
		facts = append(facts, fact{next.id, flows})
		if broad || next.normal {
			queue = append(queue, next.wholes...)
		}
		if list := a.sole(next, listKind); list != nil && broad {
			queue = append(queue, list.items...)
		}
	}
	return facts
}

// operator offers a test to the patterns as a call.
func (a *analysis) operator(name string, at ir.Span, result *value, operands ...*value) *value {
	s := &site{Span: at, names: []string{name}, args: operands}
	return a.affect(result, s, a.visit(onCall, s))
}

func (a *analysis) not(v *value) *value {
	if !v.may(true) || !v.may(false) {
		return a.literal(!v.may(true))
	}
	negated := a.number()
	negated.yes, negated.no = v.facts(false), v.facts(true)
	return negated
}

func (a *analysis) equal(at ir.Span, x, y *value) *value {
	result := a.fold("==", x, y)
	if result == nil {
		result = a.number()
	}
	for _, pair := range [][2]*value{{x, y}, {y, x}} {
		v, other := pair[0], pair[1]
		result.yes = union(result.yes, a.vouch(v, everything.minus(a.flows(other)), false), maxFacts)
		c, known := other.constant()
		switch {
		case !known:
		case v.search != nil && c == int64(-1):
			result.yes, result.no = v.no, v.yes
		case v.search != nil && c == int64(0):
			// A search that succeeds at the start is a test of the prefix.
			prefix := site{Span: at, names: a.extendNames(v.search.receiver, ".startsWith"), receiver: v.search.receiver, args: v.search.args}
			result = a.affect(result, &prefix, a.visit(onCall, &prefix))
		case v.search != nil:
		case c == true:
			result.yes, result.no = union(result.yes, v.yes, maxFacts), v.no
		case c == nil || c == false:
			result.yes = union(result.yes, v.no, maxFacts)
			// What is not None may still be false, but a test's own result is never both.
			if c == false || !v.scalar {
				result.no = v.yes
			}
		case v.typeOf != nil:
			if a.dialect.scalarTypes[spell(c)] || c == "undefined" {
				result.yes = a.vouch(v.typeOf, everything, false)
			}
			result = a.operator("typeof", at, result, v.typeOf, other)
		}
		result = a.operator("==", at, result, v, other).clone()
	}
	return result
}

func (a *analysis) contains(at ir.Span, x, container *value) *value {
	result := a.fold("in", x, container)
	if result == nil {
		result = a.number()
	}
	held := container
	if dict := a.sole(container, dictKind); dict != nil {
		held = a.keys(dict)
	}
	result.yes = a.vouch(x, everything.minus(a.flows(held)), false)
	result.no = a.lacking(container, letters(x))
	return a.operator("in", at, result, x, container)
}

// letters gives the single characters that a value is, or takes in turn.
func letters(v *value) (found string) {
	if _, known := v.constant(); known || v.sweeps {
		for _, c := range v.consts {
			if text, ok := c.(string); ok && utf8.RuneCountInString(text) == 1 {
				found += text
			}
		}
	}
	return found
}

// lacking gives the facts that follow if a text has none of some characters. Each absence is kept under an identity
// of its own, so that several checks add up.
func (a *analysis) lacking(text *value, absent string) (facts []fact) {
	if absent == "" || len(text.marks) == 0 {
		return nil
	}
	absence := func(c rune) int { return a.identity(text.id, "-"+string(c)) }
	facts = a.vouch(text, a.rules.harmless(func(dangerous string) bool {
		return !strings.ContainsFunc(dangerous, func(c rune) bool {
			return !strings.ContainsRune(absent+text.without, c) && a.state.safeFor(absence(c)).empty()
		})
	}), false)
	for _, c := range absent {
		facts = append(facts, fact{absence(c), everything})
	}
	return facts
}

// compare reads an ordering of a search's position as its success or failure.
func (a *analysis) compare(op string, x, y *value) *value {
	result := a.number()
	if n, ok := constantOf[int64](y); ok && x.search != nil {
		switch {
		case op == ">" && n == -1 || op == ">=" && n == 0:
			result.yes, result.no = x.yes, x.no
		case op == "<" && n == 0 || op == "<=" && n == -1:
			result.yes, result.no = x.no, x.yes
		}
	}
	return result
}
