package taint

import (
	"slices"
	"strings"
	"unicode/utf8"

	"harness/instruments/rule"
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
		if vouched(facts, next.id) == flows || !a.flows(next).meets(flows) {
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
		case v.position && c == int64(-1):
			result.yes, result.no = v.no, v.yes
		case v.position:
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
	if n, ok := constantOf[int64](y); ok && x.position {
		switch {
		case op == ">" && n == -1 || op == ">=" && n == 0:
			result.yes, result.no = x.yes, x.no
		case op == "<" && n == 0 || op == "<=" && n == -1:
			result.yes, result.no = x.no, x.yes
		}
	}
	return result
}

// regex is a fixed regular expression of the scanned code.
type regex struct {
	alphabet rule.Alphabet
	// excludes and strips are the flows for which the Alphabet's methods of those names hold.
	excludes, strips bits
	// global is set if a replacement takes every match, and lenient if its end also matches before a last line break.
	global, lenient bool
}

// newRegex gives nil for an expression that cannot be read, which then guards nothing.
func (a *analysis) newRegex(pattern, flags string) *regex {
	key := flags + "/" + pattern
	if r, known := a.regexes[key]; known || len(pattern) > maxText {
		return r
	}
	a.regexes[key] = nil
	prefix := ""
	for _, flag := range "ims" {
		if strings.ContainsRune(flags, flag) {
			prefix += "(?" + string(flag) + ")"
		}
	}
	alphabet, ok := rule.ParseAlphabet(prefix + withoutLookahead(strings.NewReplacer(`\\`, `\\`, `\Z`, `\z`, "{,", "{0,").Replace(pattern)))
	if ok {
		a.regexes[key] = &regex{alphabet: alphabet, excludes: a.rules.harmless(alphabet.Excludes),
			global: a.dialect == python || strings.Contains(flags, "g"), lenient: a.dialect == python && !strings.HasSuffix(pattern, `\Z`)}
		if !strings.Contains(pattern, "(?!") && !strings.Contains(pattern, "(?=") && !strings.Contains(pattern, "(?<") {
			a.regexes[key].strips = a.rules.harmless(alphabet.Strips)
		}
	}
	return a.regexes[key]
}

// withoutLookahead drops simple assertions, which Go cannot read. They only narrow what matches.
func withoutLookahead(pattern string) string {
	for _, opening := range []string{"(?!", "(?=", "(?<!", "(?<="} {
		for {
			before, rest, found := strings.Cut(pattern, opening)
			inside, after, closed := strings.Cut(rest, ")")
			if !found || !closed || strings.Contains(inside, "(") || strings.HasSuffix(inside, `\`) || strings.HasSuffix(before, `\`) ||
				strings.Count(before, "[") != strings.Count(before, "]") {
				break
			}
			pattern = before + after
		}
	}
	return pattern
}

// regexOf reads a compiled expression, or a constant pattern with its flags, which may be nil.
func (a *analysis) regexOf(pattern, flags *value) *regex {
	if pattern == nil {
		return nil
	}
	text, ok := constantOf[string](pattern)
	if !ok {
		return pattern.regex
	}
	if flags == nil {
		return a.newRegex(text, "")
	}
	if letters, ok := constantOf[string](flags); ok {
		return a.newRegex(text, letters)
	}
	harmless := wordsOf("re.I re.IGNORECASE re.A re.ASCII re.U re.UNICODE")
	if len(flags.names) == 0 || slices.ContainsFunc(flags.names, func(name string) bool { return !harmless[name] }) {
		return nil
	}
	return a.newRegex(text, "i")
}

// matched gives the result of matching a text. start and end say which anchors the call itself adds.
func (a *analysis) matched(result *value, r *regex, text *value, start, end bool) *value {
	if r == nil || text == nil {
		return result
	}
	anchoredStart, anchoredEnd := r.alphabet.Anchored()
	if safe := r.excludes; (start || anchoredStart) && (end || anchoredEnd) {
		if !end && r.lenient {
			safe = safe.and(a.rules.harmless(func(dangerous string) bool { return !strings.Contains(dangerous, "\n") }))
		}
		result.yes = a.vouch(text, safe, false)
	}
	if !start && !end {
		result.no = a.vouch(text, r.strips, false)
	}
	result.marks, result.wholes = lessMarks(result.marks, r.excludes), nil
	return result
}

// replaced gives a text in which every match of r, and each of the characters in old, has become with.
func (a *analysis) replaced(text *value, r *regex, old string, with *value) *value {
	result := a.derive(text)
	result.wholes = nil
	replacement, known := constantOf[string](with)
	if known || len(with.funcs) > 0 {
		gone := text.without + old
		copies := r != nil && (strings.Contains(replacement, "$&") || strings.Contains(replacement, "$1") ||
			strings.Contains(replacement, `\1`) || strings.Contains(replacement, `\g`))
		for _, dangerous := range a.rules.dangerous {
			for _, c := range dangerous {
				stripped := strings.ContainsRune(gone, c) || r != nil && r.global && !copies && r.alphabet.Strips(string(c))
				if stripped && !strings.ContainsRune(replacement, c) && !strings.ContainsRune(result.without, c) {
					result.without += string(c)
				}
			}
		}
		result.marks = lessMarks(result.marks, a.rules.harmless(func(dangerous string) bool {
			return strings.Trim(dangerous, result.without) == ""
		}))
	}
	result.marks = addMarks(result.marks, a.derive(with).marks)
	return result
}
