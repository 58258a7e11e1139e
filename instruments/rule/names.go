package rule

import (
	"slices"
	"strings"
	"unicode"
)

// Glob reports whether a qualified name fits a pattern's name, in which "*" stands for any text.
func Glob(pattern, name string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, head)
	for ok {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

// GlobAny reports whether a qualified name fits any of a pattern's names.
func GlobAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Glob(pattern, name) })
}

// LastName is what follows the last dot of a name. A pattern whose last name has no "*" fits only names that end alike.
func LastName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// SplitWords gives the parts of an identifier in lower case: api_key, apiKey and APIKey2 all start "api", "key".
func SplitWords(name string) []string {
	var words []string
	for _, run := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		letters, start := []rune(run), 0
		for i := 1; i < len(letters); i++ {
			endsAcronym := i+1 < len(letters) && unicode.IsLower(letters[i+1])
			if unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || endsAcronym) {
				words, start = append(words, strings.ToLower(string(letters[start:i]))), i
			}
		}
		words = append(words, strings.ToLower(string(letters[start:])))
	}
	return words
}

// HoldsWord reports whether one part of an identifier, or up to four in a row, spell a word of the list.
func HoldsWord(name string, list []string) bool {
	parts := SplitWords(name)
	for i := range parts {
		joined := ""
		for _, part := range parts[i:min(i+4, len(parts))] {
			if joined += part; slices.Contains(list, joined) {
				return true
			}
		}
	}
	return false
}

// Holds applies the logic of Arg, Not and Any. An engine supplies test, which checks the condition's other fields
// on one way to write the operand, or on "" if there is none. inherited is the Arg of the pattern.
//
// Present: false holds only if the operand is given in none of its ways.
func (c *Condition) Holds(inherited []string, test func(c *Condition, arg string) bool) bool {
	args := c.Arg
	if len(args) == 0 {
		args = inherited
	}
	if c.Not != nil && c.Not.Holds(args, test) {
		return false
	}
	if len(c.Any) > 0 {
		held := false
		for i := 0; i < len(c.Any) && !held; i++ {
			held = c.Any[i].Holds(args, test)
		}
		if !held {
			return false
		}
	}
	if len(args) == 0 {
		return test(c, "")
	}
	if c.Present != nil && !*c.Present {
		return !slices.ContainsFunc(args, func(arg string) bool { return !test(c, arg) })
	}
	return slices.ContainsFunc(args, func(arg string) bool { return test(c, arg) })
}
