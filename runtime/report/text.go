package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"harness/runtime/stats"
	"harness/runtime/termtext"
)

const textWidth = 100

// oneLine spells out tabs too, which would start a table's next cell.
func oneLine(text string) string { return strings.ReplaceAll(termtext.OneLine(text), "\t", `\t`) }

func text(s *stats.Summary) string {
	var out strings.Builder
	paragraph := func(lead, words string) {
		line := lead
		for i, word := range strings.Fields(oneLine(words)) {
			if i > 0 && utf8.RuneCountInString(line+word) >= textWidth {
				out.WriteString(line + "\n")
				line = strings.Repeat(" ", len(lead))
			} else if i > 0 {
				line += " "
			}
			line += word
		}
		out.WriteString(line + "\n")
	}
	show := func(t table) {
		out.WriteString("\n" + oneLine(t.Title) + "\n")
		columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, row := range t.lines(oneLine) {
			fmt.Fprintln(columns, "  "+strings.Join(row, "\t"))
		}
		_ = columns.Flush() // A strings.Builder cannot fail.
		paragraph("  ", t.Note)
	}

	paragraph("", title(s))
	paragraph("", design(s))
	for _, note := range s.Notes {
		paragraph("Note: ", note)
	}
	show(headlineTable(s))
	for _, t := range armTables(s) {
		show(t)
	}
	if len(s.Comparisons) > 0 {
		show(comparisonTable(s))
	}
	// The answer comes last, where a terminal leaves the reader.
	for _, c := range s.Comparisons {
		out.WriteString("\n")
		paragraph("", c.Sentence)
	}
	return out.String()
}

// lines is the header and the rows, with every cell escaped.
func (t table) lines(escape func(string) string) [][]string {
	lines := make([][]string, 1+len(t.Rows))
	for _, name := range t.Header {
		lines[0] = append(lines[0], escape(name))
	}
	for i, row := range t.Rows {
		for _, c := range row {
			lines[i+1] = append(lines[i+1], escape(c.String()))
		}
	}
	return lines
}
