package flow

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"harness/instruments/rule"
)

// libraryHolds knows the calls that test equality, membership or a regular expression.
func (t *tracker) libraryHolds(at *site, c claim) bool {
	switch at.name() {
	case "slices.Contains", "golang.org/x/exp/slices.Contains":
		return c.outcome == isTrue && t.isMember(at.args[1], at.args[0], c)
	case "strings.EqualFold", "bytes.Equal", "bytes.EqualFold":
		return c.outcome == isTrue && (t.isMember(at.args[0], at.args[1], c) || t.isMember(at.args[1], at.args[0], c))
	case "strings.ContainsAny", "bytes.ContainsAny":
		refused, ok := t.stringOf(at.args[1])
		return ok && c.outcome == isFalse && t.isHarmless(func(r rune) bool { return strings.ContainsRune(refused, r) }) &&
			t.covers(at.args[0], c, normalForm)
	case "regexp.MatchString", "regexp.Match", "regexp.Regexp.MatchString", "regexp.Regexp.Match":
		data := at.data()
		return t.covers(data[1], c, normalForm) && t.everyAlphabet(at.node(data[0]), func(a rule.Alphabet) bool {
			start, end := a.Anchored()
			return c.outcome == isTrue && start && end && a.Excludes(t.taint.Dangerous) || c.outcome == isFalse && a.Strips(t.taint.Dangerous)
		})
	}
	return false
}

// isHarmless reports whether the rule has dangerous characters, and all of them are refused.
func (t *tracker) isHarmless(refuses func(rune) bool) bool {
	return t.taint.Dangerous != "" && !strings.ContainsFunc(t.taint.Dangerous, func(r rune) bool { return !refuses(r) })
}

// everyAlphabet tests each expression that a string or a compiled regular expression may be.
func (s *scan) everyAlphabet(n node, accept func(rule.Alphabet) bool) bool {
	leaves := s.leaves(n, nil)
	return len(leaves) > 0 && !slices.ContainsFunc(leaves, func(l leaf) bool {
		if at := s.siteOf[l.value]; at.name() == "regexp.MustCompile" || at.name() == "regexp.Compile" {
			return !s.everyAlphabet(at.node(at.args[0]), accept)
		}
		text, isFixed := s.stringOf(l.value)
		alphabet, ok := rule.ParseAlphabet(text)
		return !isFixed || !ok || !accept(alphabet)
	})
}

// extracts reports whether a part of a call's result was matched by an expression that admits no dangerous character.
func (t *tracker) extracts(at *site, part path) bool {
	if name := at.name(); name != "regexp.Regexp.FindString" && name != "regexp.Regexp.FindStringSubmatch" {
		return false
	}
	group, _ := part.result()
	return t.everyAlphabet(at.node(at.receiver), func(a rule.Alphabet) bool { return a.Group(group).Excludes(t.taint.Dangerous) })
}

// strips reports whether a call is the last of some replacements that, between them, leave no dangerous character.
func (t *tracker) strips(last *site) bool {
	return t.isHarmless(func(r rune) bool {
		for at := last; at != nil && t.spend(); {
			text, removes, replacements := t.replacement(at, r)
			if text == nil || slices.ContainsFunc(replacements, func(v ssa.Value) bool {
				with, ok := t.stringOf(v)
				return !ok || strings.ContainsRune(with, r) || strings.Contains(with, "$")
			}) {
				return false
			}
			if removes {
				return true
			}
			at = t.siteOf[t.forward(text)]
		}
		return false
	})
}

// replacement describes a call that replaces parts of a text, and whether each r is such a part.
func (s *scan) replacement(at *site, r rune) (text ssa.Value, removes bool, with []ssa.Value) {
	spells := func(v ssa.Value) bool { old, _ := s.stringOf(v); return old == string(r) }
	switch at.name() {
	case "regexp.Regexp.ReplaceAllString", "regexp.Regexp.ReplaceAllLiteralString":
		return at.args[0], s.everyAlphabet(at.node(at.receiver), func(a rule.Alphabet) bool { return a.Strips(string(r)) }), at.args[1:]
	case "strings.ReplaceAll":
		return at.args[0], spells(at.args[1]), at.args[2:]
	case "strings.Replace":
		limit, _ := s.integerOf(at.args[3])
		return at.args[0], limit < 0 && spells(at.args[1]), at.args[2:3]
	case "strings.Replacer.Replace":
		if leaves := s.leaves(at.node(at.receiver), nil); len(leaves) == 1 && s.siteOf[leaves[0].value].name() == "strings.NewReplacer" {
			for pair := range slices.Chunk(s.siteOf[leaves[0].value].args, 2) {
				removes, with = removes || spells(pair[0]), append(with, pair[len(pair)-1])
			}
			return at.args[0], removes, with
		}
	}
	return nil, false, nil
}
