// Package inline lifts the JavaScript out of an HTML page, so that it can be judged where it stands.
package inline

import (
	"bytes"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"harness/instruments/lazy"
)

var (
	// scriptType matches the types that a browser runs, and one that a template chooses.
	scriptType = lazy.Regexp(`(?i)^(|module|(text|application)/(x-)?(java|ecma|j|live)script.*|.*___.*)$`)
	// attribute finds where names and values are, which the tokenizer does not tell.
	attribute = lazy.Regexp(`([^\s/>=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?`)
	event     = lazy.Regexp(`(?i)^on[a-z]{3,}$`)
	// address matches the attributes that run a value with the scheme, and idle a value that only keeps a link in its place.
	address = lazy.Regexp(`(?i)^((xlink:)?href|src|(form)?action|data)$`)
	scheme  = lazy.Regexp(`(?i)^\s*javascript:`)
	idle    = lazy.Regexp(`^[\s;#]*(void\s*\(?\s*0?\s*\)?)?[\s;]*$`)
	escapes = lazy.Regexp(`(%[0-9A-Fa-f]{2})+`)
	// topLevel finds the statements that may not stand in a block.
	topLevel = lazy.Regexp(`(?m)(^|[;}]|\*/)\s*(import(\s+[\w$]|\s*[{*"'])|export[\s{*])`)
)

// Scripts returns page with all but its inline scripts, event handlers and javascript: addresses blanked, or "" if it
// has none. Every byte that is kept keeps its offset, except in an attribute that has an escape or no quotes.
// Each script becomes a block, unless it imports or exports, and each attribute becomes a function.
// Server-side template tags become names or blanks. The result does not parse if that is not enough.
func Scripts(page string) string {
	if l := lift(page); len(l.kept) > 0 {
		return string(l.out)
	}
	return ""
}

// lifted is a page whose code is being copied from source to out.
type lifted struct {
	source, out []byte
	// kept lists the extents of source that were copied.
	kept [][2]int
}

func lift(page string) *lifted {
	l := &lifted{source: withoutTemplateTags(page)}
	l.out = bytes.Clone(l.source)
	blank(l.out)
	tokens := html.NewTokenizer(bytes.NewReader(l.source))
	inScript := false
	for start, end := 0, 0; ; start = end {
		kind := tokens.Next()
		if kind == html.ErrorToken { // The end: reading from memory cannot fail.
			return l
		}
		end += len(tokens.Raw())
		if inScript && kind == html.TextToken {
			l.keepScript(start, end)
		}
		inScript = false
		if kind == html.StartTagToken || kind == html.SelfClosingTagToken {
			inScript = runs(tokens.Token())
			l.keepAttributes(start, end)
		}
	}
}

func runs(tag html.Token) bool {
	if tag.Data != "script" {
		return false
	}
	for _, a := range tag.Attr {
		if a.Key == "type" {
			return scriptType().MatchString(strings.TrimSpace(a.Val))
		}
	}
	return true
}

// keepScript copies source[start:end], and writes what sets it apart over the tags around it.
func (l *lifted) keepScript(start, end int) {
	code := l.source[start:end]
	if len(bytes.TrimSpace(code)) == 0 {
		return
	}
	l.kept = append(l.kept, [2]int{start, end})
	copy(l.out[start:], code)
	opening, closing := ";{", "}"
	if topLevel().Match(code) {
		opening, closing = ";", ";"
	}
	// The tag may hold line breaks, but not in its name.
	at := start - len(opening)
	for bytes.ContainsAny(l.out[at:at+len(opening)], "\r\n") {
		at--
	}
	copy(l.out[at:], opening)
	if mayEndInComment(code) {
		// A lone carriage return ends the comment, and does not count as a line.
		closing = "\r" + closing
	}
	copy(l.out[end:], closing)
}

// keepAttributes copies the code in one tag's attributes, each as the body of a function, since it may return.
func (l *lifted) keepAttributes(from, to int) {
	const opening = ";_=>{"
	tag := l.source[from:to]
	for _, at := range attribute().FindAllSubmatchIndex(tag, -1) {
		name, start, end := tag[at[2]:at[3]], max(at[4], at[6], at[8]), max(at[5], at[7], at[9])
		if start == end || end == len(tag) {
			continue
		}
		unquoted := at[8] >= 0
		if event().Match(name) {
			copy(l.out[from+at[2]:], opening)
			l.keepBody(from+start, from+end, unquoted, html.UnescapeString)
		} else if prefix := scheme().Find(tag[start:end]); prefix != nil && address().Match(name) && !idle().Match(tag[start+len(prefix):end]) {
			start += len(prefix)
			copy(l.out[from+start-1-len(opening):], opening)
			l.keepBody(from+start, from+end, unquoted, func(text string) string { return unescapeURL(html.UnescapeString(text)) })
		}
	}
}

func (l *lifted) keepBody(start, end int, unquoted bool, decode func(string) string) {
	l.kept = append(l.kept, [2]int{start, end})
	code, out := l.source[start:end], l.out
	if out[end] != ' ' && unquoted && out[start-1] == ' ' {
		// An unquoted value that ends its line leaves no room for the brace.
		start, end = start-1, end-1
	}
	for line := range bytes.Lines(code) {
		text := strings.TrimRight(string(line), "\r\n")
		// A decoded line break would move every later line.
		copy(out[start:start+len(text)], strings.ReplaceAll(decode(text), "\n", "\r"))
		start += len(line)
	}
	// The brace takes the place of the closing quote, or with none, of the next byte that is not a line break.
	if mayEndInComment(code) && bytes.HasPrefix(out[end:], []byte("  ")) {
		out[end] = '\r'
	}
	out[end+bytes.IndexByte(out[end:], ' ')] = '}'
}

// unescapeURL leaves a malformed escape as it is, as a browser does, so that "a % 2" stays.
func unescapeURL(text string) string {
	return escapes().ReplaceAllStringFunc(text, func(run string) string {
		decoded, _ := url.PathUnescape(run) // Each escape is well formed.
		return strings.ToValidUTF8(decoded, "_")
	})
}

func mayEndInComment(code []byte) bool {
	last := code[bytes.LastIndexByte(code, '\n')+1:]
	return bytes.Contains(last, []byte("//")) || bytes.Contains(last, []byte("-->"))
}

// blank overwrites all but the line breaks with spaces.
func blank(text []byte) {
	for i, b := range text {
		if b != '\n' && b != '\r' {
			text[i] = ' '
		}
	}
}
