package rule

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// Alphabet tells which characters a regular expression in the scanned code lets through.
type Alphabet struct{ tree *syntax.Regexp }

// ParseAlphabet reads an expression in Go's syntax. It fails on what that lacks, such as look-ahead.
func ParseAlphabet(expression string) (Alphabet, bool) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	return Alphabet{tree}, err == nil
}

// Anchored reports whether every match must start where the text starts, and whether it must end where it ends.
func (a Alphabet) Anchored() (start, end bool) {
	return anchored(a.tree, syntax.OpBeginText), anchored(a.tree, syntax.OpEndText)
}

func anchored(re *syntax.Regexp, anchor syntax.Op) bool {
	switch re.Op {
	case syntax.OpCapture:
		return anchored(re.Sub[0], anchor)
	case syntax.OpConcat:
		if anchor == syntax.OpBeginText {
			return anchored(re.Sub[0], anchor)
		}
		return anchored(re.Sub[len(re.Sub)-1], anchor)
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !anchored(sub, anchor) })
	}
	return re.Op == anchor
}

// Excludes reports whether no match can hold any of the characters. It is false when there are none.
func (a Alphabet) Excludes(dangerous string) bool {
	return dangerous != "" && !strings.ContainsFunc(dangerous, func(r rune) bool { return admits(a.tree, r) })
}

// Group is the alphabet of the nth capture, where 0 is the whole match. It is the whole match too if there is no such capture.
func (a Alphabet) Group(n int) Alphabet {
	for queue := []*syntax.Regexp{a.tree}; len(queue) > 0; queue = append(queue[1:], queue[0].Sub...) {
		if queue[0].Op == syntax.OpCapture && queue[0].Cap == n {
			return Alphabet{queue[0]}
		}
	}
	return a
}

func admits(re *syntax.Regexp, r rune) bool {
	switch re.Op {
	case syntax.OpAnyChar:
		return true
	case syntax.OpAnyCharNotNL:
		return r != '\n'
	case syntax.OpLiteral:
		return slices.ContainsFunc(re.Rune, func(own rune) bool {
			return own == r || re.Flags&syntax.FoldCase != 0 && unicode.ToLower(own) == unicode.ToLower(r)
		})
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			if re.Rune[i] <= r && r <= re.Rune[i+1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return admits(sub, r) })
}

// Strips reports whether each of the characters is a match on its own, wherever it stands. Then replacing every
// match leaves none of them, and a text with no match has none. It is false when there are no characters.
func (a Alphabet) Strips(dangerous string) bool {
	return dangerous != "" && !strings.ContainsFunc(dangerous, func(r rune) bool { return !catches(a.tree, r) })
}

func catches(re *syntax.Regexp, r rune) bool {
	switch re.Op {
	case syntax.OpCapture, syntax.OpPlus:
		return catches(re.Sub[0], r)
	case syntax.OpStar, syntax.OpRepeat:
		prefersNothing := re.Flags&syntax.NonGreedy != 0 && re.Min == 0
		return !prefersNothing && re.Min <= 1 && (re.Op == syntax.OpStar || re.Max != 0) && catches(re.Sub[0], r)
	case syntax.OpAlternate:
		// The first branch that matches wins, even if it matches nothing.
		first := slices.IndexFunc(re.Sub, func(sub *syntax.Regexp) bool { return catches(sub, r) || !required(sub) })
		return first >= 0 && catches(re.Sub[first], r)
	case syntax.OpConcat:
		// The parser turns `\r\n|\r` into \r followed by an optional part.
		for i, sub := range re.Sub {
			if catches(sub, r) && !slices.ContainsFunc(slices.Concat(re.Sub[:i], re.Sub[i+1:]), required) {
				return true
			}
		}
		return false
	case syntax.OpLiteral:
		return len(re.Rune) == 1 && admits(re, r)
	}
	return len(re.Sub) == 0 && admits(re, r)
}

func required(re *syntax.Regexp) bool {
	if re.Op == syntax.OpAlternate {
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !required(sub) })
	}
	return re.Op != syntax.OpQuest && re.Op != syntax.OpStar && re.Op != syntax.OpEmptyMatch
}
