// Package termtext keeps other people's text from acting on a terminal.
package termtext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Inert spells out the characters that a terminal would obey, or that would reorder or break a line. Line feeds and tabs stay.
func Inert(text string) string {
	return spellOut(text, func(r rune) string {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return fmt.Sprintf(`\u%04x`, r)
		}
		return ""
	})
}

// OneLine is inert text that cannot pass for a second line of our output.
func OneLine(text string) string { return strings.ReplaceAll(Inert(text), "\n", `\n`) }

// Visible goes further than Inert, for text that a person approves or compares: it spells out all that does not show.
func Visible(text string) string {
	return spellOut(text, func(r rune) string {
		if !strconv.IsPrint(r) {
			return strings.Trim(strconv.QuoteRune(r), "'")
		}
		return ""
	})
}

var blanks = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// VisibleLine also spells out line feeds and tabs.
func VisibleLine(text string) string { return blanks.Replace(Visible(text)) }

// spellOut keeps a character whose spelling is empty.
func spellOut(text string, spelling func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if spelt := spelling(r); spelt != "" && r != '\n' && r != '\t' {
			out.WriteString(spelt)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
