// Package termtext keeps other people's text from acting on a terminal.
package termtext

import (
	"fmt"
	"strings"
	"unicode"
)

// Inert spells out the characters that a terminal would obey, or that would reorder a line.
func Inert(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// OneLine is inert text that cannot pass for a second line of our output.
func OneLine(text string) string { return strings.ReplaceAll(Inert(text), "\n", `\n`) }
