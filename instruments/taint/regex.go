package taint

import (
	"slices"
	"strings"

	"harness/instruments/rule"
)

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

// plainFlags widen what an expression matches by case at most.
var plainFlags = wordsOf("re.I re.IGNORECASE re.A re.ASCII re.U re.UNICODE")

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
	if len(flags.names) == 0 || slices.ContainsFunc(flags.names, func(name string) bool { return !plainFlags[name] }) {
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
