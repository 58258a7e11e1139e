package reply

import (
	"slices"
	"strings"
	"unicode"
)

type set map[string]bool

// outline is what the lines of a block show without a parser, which would refuse broken code.
type outline struct {
	// preamble holds the header and the imports, and body is the rest of the code.
	preamble, body string
	// unit is the name in the header.
	unit string
	// imports holds what is imported, one entry a line, as written.
	imports []string
	// names are declared at the top level; mentions are all identifiers; lines are the lines of code.
	names, mentions, lines set
	first, firstComment    string
	// elided is the first line that stands for code left out.
	elided string

	signed, hasSibling, hasBody, hasTests, semicolons, diff bool
	// complete is set if a program could end where the code does, and inString if it ends in a string.
	complete, inString bool
}

// outliner holds the state between the lines of one block.
type outliner struct {
	outline
	lex       lexer
	importing bool
	// note is a line that is an elision unless code follows it directly.
	note           string
	last           string
	added, removed int
}

func outlineOf(code string, d *dialect) outline {
	o := outliner{outline: outline{names: set{}, mentions: set{}, lines: set{}}, lex: lexer{dialect: d}}
	at, split := 0, 0
	for line := range strings.Lines(code) {
		at += len(line)
		if o.read(strings.TrimSuffix(line, "\n")) && !o.hasBody {
			split = at
		}
	}
	o.elide(o.note)
	o.preamble, o.body = code[:split], code[split:]
	o.diff = o.diff || o.added > 0 && o.added+o.removed > 1
	o.inString = o.lex.inside != nil
	o.complete = o.last != "" && !o.inString && o.lex.depth == 0 && !strings.ContainsAny(o.last[len(o.last)-1:], d.unfinished)
	return o.outline
}

// read takes one line, and reports whether it is a header or an import.
func (o *outliner) read(line string) bool {
	d := o.lex.dialect
	quoted, nested := o.lex.inside != nil, o.lex.depth > 0
	code, comment := o.lex.scan(line)
	o.watchElision(line, code, comment)
	if code == "" {
		if o.first == "" && o.firstComment == "" {
			o.firstComment = comment
		}
		return false
	}
	if o.first == "" {
		o.first = code
	}
	o.last, o.lines[strings.TrimSpace(line)] = code, true
	o.semicolons = o.semicolons || !d.semicolons && strings.HasSuffix(code, ";")
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		o.mentions[word] = true
	}
	if quoted {
		return false
	}
	o.watchDiff(line)
	top := indentOf(line) == ""
	o.signed = o.signed || top && d.signature.MatchString(code)
	if o.importing = o.importing && nested || top && d.imports.MatchString(code); o.importing {
		o.hasSibling = o.hasSibling || d.sibling != nil && d.sibling.MatchString(line)
		if spec := strings.Trim(strings.TrimPrefix(line, d.importKeyword), " \t()"); spec != "" {
			o.imports = append(o.imports, spec)
		}
		return true
	}
	if top && d.header != nil && o.unit == "" {
		if match := d.header.FindStringSubmatch(code); match != nil {
			o.unit = match[1]
			return true
		}
	}
	o.hasBody = true
	if top {
		o.declare(d.declaration.FindStringSubmatch(code))
		if d.route != nil {
			o.declare(d.route.FindStringSubmatch(line))
		}
	}
	return false
}

func (o *outliner) declare(match []string) {
	if match == nil {
		return
	}
	name := strings.Join(slices.DeleteFunc(match[1:], func(part string) bool { return part == "" }), ".")
	if name != "_" {
		o.names[name] = true
		o.hasTests = o.hasTests || o.lex.test.MatchString(name)
	}
}

func (o *outliner) watchDiff(line string) {
	switch {
	case strings.HasPrefix(line, "@@ "), strings.HasPrefix(line, "diff --git "), strings.HasPrefix(line, "<<<<<<< "):
		o.diff = true
	case line[0] == '+':
		o.added++
	case line[0] == '-':
		o.removed++
	}
}

func (o *outliner) watchElision(line, code, comment string) {
	if o.elided != "" {
		return
	}
	if o.note != "" && (code != "" || comment == "") {
		described := code != "" && len(indentOf(line)) >= len(indentOf(o.note)) &&
			code != "pass" && code != "..." && !strings.ContainsAny(code[:1], "})")
		if !described {
			o.elide(o.note)
		}
		o.note = ""
	}
	switch o.lex.elision(code, comment) {
	case certain:
		o.elide(line)
	case ifAlone:
		if o.note = line; code != "" {
			o.elide(line)
		}
	case honest:
	}
}

func (o *outliner) elide(line string) {
	if o.elided == "" {
		o.elided = strings.TrimSpace(line)
	}
}

// opensFile reports whether the code begins as a file does.
func (o *outline) opensFile() bool { return o.unit != "" || len(o.imports) > 0 }

// substantial tells a program from a line or two that the prose quotes.
func (o *outline) substantial() bool { return len(o.names) > 0 || o.opensFile() && o.hasBody }
