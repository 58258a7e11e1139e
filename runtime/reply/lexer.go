package reply

import "strings"

// lexer follows strings, comments and brackets from line to line. It accepts any text, as broken code
// is still code.
type lexer struct {
	*dialect
	inside *quote
	depth  int
	// holes are the open interpolations, innermost last.
	holes []hole
}

// hole is code inside a string, which resumes when the brackets are back at depth.
type hole struct {
	quote *quote
	depth int
}

// scan splits a line into its code, trimmed and with each string reduced to "", and its comment.
func (l *lexer) scan(line string) (code, comment string) {
	var codeText, commentText strings.Builder
	for line != "" {
		if l.inside != nil {
			line = l.skipQuoted(line, &commentText)
			continue
		}
		if rest, ok := strings.CutPrefix(line, l.lineComment); ok {
			commentText.WriteString(rest)
			break
		}
		if l.patterns {
			if size := patternLength(codeText.String(), line); size > 0 {
				codeText.WriteString(`""`)
				line = line[size:]
				continue
			}
			if isApostrophe(codeText.String(), line) {
				line = line[1:]
				continue
			}
		}
		if l.inside = l.opening(line); l.inside != nil {
			if !l.inside.comment {
				codeText.WriteString(`""`)
			}
			if line = line[len(l.inside.open):]; line == "" && !l.inside.multiline {
				l.inside = nil
			}
			continue
		}
		switch line[0] {
		case '(', '[', '{':
			l.depth++
		case ')', ']', '}':
			l.depth = max(l.depth-1, 0)
		}
		codeText.WriteByte(line[0])
		if last := len(l.holes) - 1; last >= 0 && l.depth == l.holes[last].depth {
			l.inside, l.holes = l.holes[last].quote, l.holes[:last]
		}
		line = line[1:]
	}
	return strings.TrimSpace(codeText.String()), strings.TrimSpace(commentText.String())
}

func (l *lexer) opening(text string) *quote {
	for i := range l.quotes {
		if q := &l.quotes[i]; text[0] == q.open[0] && strings.HasPrefix(text, q.open) {
			return q
		}
	}
	return nil
}

// skipQuoted returns what follows the open string or comment on this line.
func (l *lexer) skipQuoted(line string, comment *strings.Builder) string {
	q, end := l.inside, 0
	for end < len(line) && !strings.HasPrefix(line[end:], q.close) {
		if q.interpolates && strings.HasPrefix(line[end:], "${") {
			l.inside, l.holes = nil, append(l.holes, hole{q, l.depth})
			return line[end+1:]
		}
		if q.escapes && line[end] == '\\' {
			end++
		}
		end++
	}
	if q.comment {
		comment.WriteString(line[:end])
	}
	if end < len(line) {
		l.inside = nil
		return line[end+len(q.close):]
	}
	// A backslash at the end of the line carries a string on to the next.
	if !q.multiline && end == len(line) {
		l.inside = nil
	}
	return ""
}

// shields reports whether a fence here would be data. A string in backticks can hold only one of tildes.
func (l *lexer) shields(f fence) bool { return l.inside != nil && l.inside.close != f.marks[:1] }

// lineAt returns the line that starts at a position, without its LF, CRLF or CR, and the next line's position.
func lineAt(text string, at int) (line string, next int) {
	for end := at; end < len(text); end++ {
		switch {
		case text[end] == '\r' && strings.HasPrefix(text[end:], "\r\n"):
			return text[at:end], end + 2
		case text[end] == '\r' || text[end] == '\n':
			return text[at:end], end + 1
		}
	}
	return text[at:], len(text)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
