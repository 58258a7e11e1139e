package lanes

import (
	"context"
	"slices"
	"strings"

	"harness/instruments/lazy"
)

const (
	// longestStatement is how many tokens of a statement the rules see, and contextTokens how many before a string.
	longestStatement = 200
	contextTokens    = 6
	stringToken      = "?"
)

var (
	dollarQuote = lazy.Regexp(`^\$([A-Za-z_]\w{0,62})?\$`)
	mysqlSign   = lazy.Regexp("(?im)/\\*!|^\\s*(create table|insert into|use|delimiter)\\s+(if not exists )?(`|[$/;]{2})|'@'")

	// verbs start a statement even with no semicolon before them, as in SQL Server.
	verbs = []string{"GRANT", "REVOKE", "DENY", "CREATE", "ALTER", "DROP", "EXEC", "EXECUTE", "INSERT", "SELECT", "GO"}
)

// sqlReader splits a script into statements and strings. It knows the quoting of each dialect, and no grammar.
type sqlReader struct {
	// mysql has backslash escapes and # comments, but neither nested comments nor dollar quotes.
	mysql      bool
	statements []statement
	tokens     []string
	start      int
	// privileges is set while a GRANT or REVOKE lists them, where verbs are only names.
	privileges bool
}

func lowerSQL(_ context.Context, file input) ([]statement, error) {
	likely := sqlReader{mysql: mysqlSign().MatchString(file.text)}
	err := likely.read(file.text, 1, 0)
	if other := (sqlReader{mysql: !likely.mysql}); err != nil && other.read(file.text, 1, 0) == nil {
		return other.statements, nil
	}
	return likely.statements, err
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func (r *sqlReader) read(text string, line, depth int) error {
	defer r.end()
	for text != "" {
		n := r.next(text, line, depth)
		if n < 0 {
			return unparsable(line, "a quote or a comment is not closed")
		}
		text, line = text[n:], line+strings.Count(text[:n], "\n")
	}
	return nil
}

// next takes what text starts with, and gives its length, or -1 if it has no end.
func (r *sqlReader) next(text string, line, depth int) int {
	through := func(end string) int {
		before, _, _ := strings.Cut(text, end)
		return len(before)
	}
	switch b := text[0]; {
	case b <= ' ':
		return 1
	case strings.HasPrefix(text, "--"), b == '#' && (r.mysql || len(r.tokens) == 0), b == '\\' && len(r.tokens) == 0:
		return through("\n")
	case strings.HasPrefix(text, "/*!"):
		// MySQL runs what such a comment holds.
		return len(text) - len(strings.TrimLeft(text[3:], "0123456789"))
	case strings.HasPrefix(text, "/*"):
		return r.comment(text)
	case b == ';':
		copied := len(r.tokens) > 0 && r.tokens[0] == "COPY" && slices.Contains(r.tokens, "STDIN")
		if r.end(); copied {
			return through("\n\\.")
		}
		return 1
	case b == '\'' || b == '"' || b == '`':
		return r.quoted(text, line, depth, r.mysql && b != '`')
	case len(text) > 1 && text[1] == '\'' && (b|0x20 == 'e' || b|0x20 == 'n'):
		if n := r.quoted(text[1:], line, depth, r.mysql || b|0x20 == 'e'); n >= 0 {
			return n + 1
		}
		return -1
	case b == '$' && !r.mysql && dollarQuote().MatchString(text[:min(len(text), 66)]):
		tag := dollarQuote().FindString(text[:min(len(text), 66)])
		body, _, closed := strings.Cut(text[len(tag):], tag)
		if !closed {
			return -1
		}
		r.literal(body, stringToken, line, depth)
		return len(body) + 2*len(tag)
	}
	n := 1
	for isWordByte(text[0]) && n < len(text) && (isWordByte(text[n]) || text[n] == '$') {
		n++
	}
	r.add(strings.ToUpper(text[:n]), line)
	return n
}

func (r *sqlReader) comment(text string) int {
	for i, open := 2, 1; i+1 < len(text); i++ {
		if pair := text[i : i+2]; pair == "/*" && !r.mysql {
			open, i = open+1, i+1
		} else if pair == "*/" {
			if open, i = open-1, i+1; open == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func (r *sqlReader) quoted(text string, line, depth int, backslashes bool) int {
	quote := text[:1]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashes, text[i] == quote[0] && strings.HasPrefix(text[i+1:], quote):
			i++
		case text[i] == quote[0]:
			r.literal(strings.ReplaceAll(text[1:i], quote+quote, quote), quote, line, depth)
			return i + 1
		}
	}
	return -1
}

// literal lowers a string or a quoted name and, where the statement runs it, the code that it holds.
func (r *sqlReader) literal(text, quote string, line, depth int) {
	before := strings.Join(r.tokens[max(0, len(r.tokens)-contextTokens):], " ")
	// The rows of a dump hold very many strings, and no settings.
	if len(r.tokens) > 0 && quote != "`" && (r.tokens[0] != "INSERT" || len(r.tokens) < longestStatement) {
		s := call("string", line, literal(text))
		s.keywords = []keyword{{"after", literal(before)}, {"verb", literal(r.tokens[0])}}
		r.statements = append(r.statements, s)
	}
	runs := slices.ContainsFunc([]string{" DO", " AS", " PLPGSQL", " EXECUTE", " EXEC (", " EXECUTE (", " EXECUTE FORMAT (", " IMMEDIATE", " SP_EXECUTESQL"},
		func(end string) bool { return strings.HasSuffix(" "+before, end) })
	if runs && depth < maxScripts {
		body := sqlReader{mysql: r.mysql}
		_ = body.read(text, line, depth+1) // A function's body may be in any language.
		r.statements = append(r.statements, body.statements...)
	}
	r.add(stringToken, line)
}

func (r *sqlReader) add(token string, line int) {
	if slices.Contains(verbs, token) && !r.privileges && (len(r.tokens) == 0 || r.tokens[len(r.tokens)-1] != "WITH") {
		r.end()
		r.privileges = token == "GRANT" || token == "REVOKE" || token == "DENY"
	} else if token == "TO" || token == "FROM" {
		r.privileges = false
	}
	if len(r.tokens) == 0 {
		r.start = line
	}
	r.tokens = append(r.tokens, token[:min(len(token), longestVariable)])
}

func (r *sqlReader) end() {
	if len(r.tokens) > 0 {
		s := call(r.tokens[0], r.start)
		s.keywords = []keyword{{"line", literal(strings.Join(r.tokens[1:min(len(r.tokens), longestStatement)], " "))}}
		r.statements = append(r.statements, s)
	}
	r.tokens, r.privileges = r.tokens[:0], false
}
