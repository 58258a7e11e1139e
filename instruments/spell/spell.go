// Package spell finds the valid name that a misspelt one was meant to be.
package spell

import (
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
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > max(2, len(name)/2) && len(valid) <= listed {
		return "use one of " + strings.Join(valid, ", ")
	}
	return fmt.Sprintf("did you mean %q?", nearest)
}
