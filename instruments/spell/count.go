package spell

import (
	"fmt"
	"strings"
)

// Count words a number of things, such as "1 file" or "2 advisories".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok && strings.TrimRight(stem, "aeiou") == stem {
		noun = stem + "ie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
