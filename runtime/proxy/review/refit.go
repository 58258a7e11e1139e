package review

import (
	"slices"
	"strings"

	"harness/instruments/verdict"
)

// refit gives a repair the shape of the piece, so that it can stand in the same place. Asked for a whole file,
// a model adds a header and a function to a fragment. It gives "" if the repair has another shape.
func refit(p Piece, before reading, code string) string {
	was, _ := rowsOf(p.Code, p.Language)
	rows, _ := rowsOf(code, p.Language)
	if opened := opensFile(was, p.Language); opened || !before.fragment {
		if opened && p.Language == verdict.Go && (!opensFile(rows, p.Language) || rows.first().Code != was.first().Code && len(before.Errors) == 0) {
			return "" // Its package has changed.
		}
		return asWritten(p.Code, code)
	}
	if p.Language == verdict.Go {
		rows = refitGo(was, rows, before.hasStatements())
	}
	from, to := indentOf(rows.first().Text), indentOf(was.first().Text)
	for i, r := range rows {
		if !r.Quoted && strings.TrimSpace(r.Text) != "" {
			rows[i].Text = to + strings.TrimPrefix(r.Text, from)
		}
	}
	return asWritten(p.Code, strings.Trim(rows.text(), "\n"))
}

// refitGo takes away the header, and the function around statements, that the fragment did not have.
func refitGo(was, rows frame, statements bool) frame {
	head, _, _ := frameGo(rows)
	imports := slices.ContainsFunc(was, func(r row) bool { return strings.HasPrefix(r.Code, "import") })
	inHead := map[int]bool{}
	for _, r := range head {
		inHead[r.origin] = !imports || strings.HasPrefix(r.Code, "package ")
	}
	rows = slices.DeleteFunc(rows, func(r row) bool { return inHead[r.origin] })
	if _, had, _ := frameGo(was); !statements || had.first().Code != "" {
		return rows
	}
	isFunction := func(r row) bool { return strings.HasPrefix(r.Text, "func ") }
	start := slices.IndexFunc(rows, isFunction)
	end := slices.IndexFunc(rows, func(r row) bool { return r.Text == "}" && !r.Quoted })
	if start < 0 || end < start || rows[:start].first().Code != "" || rows[end+1:].first().Code != "" {
		return rows
	}
	return rows[start+1 : end]
}

// asWritten gives code the line ends of the original, and what the original has after its last line.
func asWritten(original, code string) string {
	code = strings.TrimRight(code, " \t\r\n")
	if strings.Contains(original, "\r\n") {
		code = strings.ReplaceAll(strings.ReplaceAll(code, "\r\n", "\n"), "\n", "\r\n")
	}
	return code + original[len(strings.TrimRight(original, " \t\r\n")):]
}
