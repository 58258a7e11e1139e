// Package spell words the parts that messages share: the valid name that a misspelt one was meant to be, and counts.
package spell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// longest bounds the quadratic distance: no valid name comes near it.
	longest = 100
	// listed is the most names that a hint spells out.
	listed = 12
)

// Hint words the way from a wrong name to a valid one, to follow "unknown … name: ".
func Hint(name string, valid []string) string {
	if len(valid) == 0 {
		return "there are none"
	}
	valid = slices.Sorted(slices.Values(valid))
	name = strings.ToLower(name[:min(len(name), longest)])
	distance := func(candidate string) int { return levenshtein.ComputeDistance(name, strings.ToLower(candidate)) }
	// A tie goes to the name with the same letters, since swapping two is the commonest slip.
	shuffled := func(candidate string) int { return levenshtein.ComputeDistance(letters(name), letters(candidate)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return cmp.Or(distance(a)-distance(b), shuffled(a)-shuffled(b)) })
	if distance(nearest) <= max(2, len(name)/2) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(valid) <= listed {
		return "use one of " + strings.Join(valid, ", ")
	}
	// A part of a name, such as "sql" of "sql-injection", is far by edits. Any other guess would mislead.
	if i := slices.IndexFunc(valid, func(v string) bool { return len(name) > 2 && strings.Contains(strings.ToLower(v), name) }); i >= 0 {
		return fmt.Sprintf("did you mean %q?", valid[i])
	}
	return fmt.Sprintf("no name is near it; the %d valid ones begin %s", len(valid), strings.Join(valid[:listed], ", "))
}

// Unknown is the error for a name that is not among the valid ones.
func Unknown(noun, name string, valid []string) error {
	return fmt.Errorf("unknown %s %q: %s", noun, name, Hint(name, valid))
}

// OneOf refuses a word that is not valid. An empty word among the valid ones makes it optional.
func OneOf[T ~string](noun string, word T, valid ...T) error {
	if slices.Contains(valid, word) {
		return nil
	}
	var names []string
	for _, name := range valid {
		if name != "" {
			names = append(names, string(name))
		}
	}
	return Unknown(noun, string(word), names)
}

// Slip reports whether name is not valid, but within two edits of a name that is.
func Slip(name string, valid []string) bool {
	return len(name) > 3 && len(name) < longest && !slices.Contains(valid, name) &&
		slices.ContainsFunc(valid, func(candidate string) bool {
			return levenshtein.ComputeDistance(name, candidate) <= min(2, len(name)/3)
		})
}

func letters(name string) string {
	return string(slices.Sorted(slices.Values([]rune(strings.ToLower(name)))))
}
