package reply

import (
	"path"
	"strings"

	"harness/instruments/lazy"
)

// This file reads the forms in which an agent has its model write files as text: tags, and search-and-replace blocks.

// holds is what lies between an agent's marks.
type holds int

const (
	wholeFile holds = iota + 1
	newText
	// oldText must match the file as it is, so it is never checked or changed.
	oldText
	searchAndReplace
)

// agentTags stand on a line of their own, as <name> or <parameter=name>, after a file's path.
var agentTags = []struct {
	name string
	holds
}{
	{"content", wholeFile}, {"file_text", wholeFile},
	{"new_string", newText}, {"new_str", newText}, {"old_string", oldText}, {"old_str", oldText},
}

// marked is a block between an agent's marks.
type marked struct {
	holds
	// closer is the closing tag, if it began with a tag.
	closer string
}

// IsMarker reports whether a line is a marker such as "<<<<<<< SEARCH" or "+++++++ REPLACE".
func IsMarker(line, word string) bool {
	run, ok := strings.CutSuffix(strings.TrimSpace(line), " "+word)
	return ok && len(run) >= 3 && strings.Trim(run, "<>-+") == ""
}

// IsDivider reports whether a line parts the text to search for from its replacement.
func IsDivider(line string) bool {
	return strings.HasPrefix(line, "===") && strings.Trim(line, "=\r\n ") == ""
}

var pathLine = lazy.Regexp("^(?:<\\w*path>([^<]+)</\\w*path>|[#*` ]*([\\w@~:./\\\\\\[\\]()-]+\\.\\w+)[*`: ]*)$")

// pathIn gives the file that a line names, if it says nothing else.
func pathIn(line string) string {
	const longest = 300
	if line = strings.TrimSpace(line); len(line) <= longest && strings.Contains(line, ".") {
		if match := pathLine().FindStringSubmatch(line); match != nil {
			return strings.TrimSpace(match[1]) + match[2]
		}
	}
	return ""
}

// remember keeps what a line of prose says of the next block.
func (s *Splitter) remember(line string) {
	if line = strings.TrimSpace(line); line == "" {
		return
	}
	if named := pathIn(line); named != "" || line[0] != '<' {
		s.path = named
	}
	s.lead = line
	s.watchCall(line)
}

// codeInJSON is a member whose string has both a call and a line end.
var codeInJSON = lazy.Regexp(`": ?"(?:[^"\\]|\\.)*(?:\w\((?:[^"\\]|\\.)*\\n|\\n(?:[^"\\]|\\.)*\w\()`)

// watchCall reports a tool call or a file that is written out as JSON, whose strings may hold code.
func (s *Splitter) watchCall(text string) {
	if strings.Contains(text, `"arguments":`) {
		s.noteUnchecked("tool-call")
	} else if strings.Contains(text, `\n`) && codeInJSON().MatchString(text) {
		s.noteUnchecked("json-string")
	}
}

// tagAt gives the first tag that a line may still become, and whether it is complete.
func (s *Splitter) tagAt(line string) (tag marked, complete bool) {
	if line = strings.TrimSuffix(line, "\r"); s.path == "" || s.distrust || !strings.HasPrefix(line, "<") {
		return marked{}, false
	}
	for _, t := range agentTags {
		if opener := "<" + t.name + ">"; strings.HasPrefix(opener, line) {
			return marked{t.holds, "</" + t.name + ">"}, opener == line
		}
		if opener := "<parameter=" + t.name + ">"; strings.HasPrefix(opener, line) {
			return marked{t.holds, "</parameter>"}, opener == line
		}
	}
	return marked{}, false
}

// openMarked starts the block that a line opens, and reports whether there is one. A tag is held with its block, so
// that an agent finds no content where the code was withheld, and does not write the stand-in to the file.
func (s *Splitter) openMarked(whole, line string, sent int) bool {
	tag, complete := s.tagAt(line)
	switch {
	case complete && sent == 0:
		s.open = &openBlock{block: block{start: len(whole)}, marked: &tag}
		s.open.text.WriteString(whole)
	case IsMarker(line, "SEARCH") && !s.distrust:
		s.prose.WriteString(whole[sent:])
		s.open = &openBlock{marked: &marked{holds: searchAndReplace}}
	default:
		return false
	}
	return true
}

// continueMarked gives the open block its next line.
func (s *Splitter) continueMarked(whole, line string) {
	o := s.open
	if _, fenced := fenceOf(line); fenced && o.marked.holds == wholeFile && o.text.Len() == o.start {
		// The model put a fence around the file, which is then read as any other.
		s.prose.WriteString(o.text.String())
		s.open = nil
		s.feed(whole)
		return
	}
	code, closed := "", IsMarker(line, "REPLACE")
	if o.marked.closer != "" {
		code, closed = strings.CutSuffix(strings.TrimRight(line, " \t"), o.marked.closer)
	}
	o.end = o.text.Len() + len(code)
	if o.text.WriteString(whole); !closed {
		return
	}
	s.open = nil
	text := o.text.String()
	found := &Block{Path: s.path, Closed: true, Bare: true, text: text, place: o.block}
	switch body := text[o.start:o.end]; o.marked.holds {
	case wholeFile:
		found.Code = o.code(text)
	case newText:
		found.setChange(afterReplace(body, false))
	case searchAndReplace:
		found.setChange(afterReplace(body, true))
	case oldText:
	}
	if strings.TrimSpace(found.Code) == "" {
		s.prose.WriteString(text)
		return
	}
	found.findLanguage()
	s.deliver(found, strings.TrimPrefix(path.Ext(s.path), "."))
}

// replacesIn gives the search-and-replace blocks that a fence holds, with any path that stands before them.
func replacesIn(code string) (blocks, name string) {
	first, next := lineAt(code, 0)
	if name = pathIn(first); name != "" {
		code = code[next:]
		first, _ = lineAt(code, 0)
	}
	if !IsMarker(first, "SEARCH") {
		return "", ""
	}
	return code, name
}

// afterReplace leaves out the markers and the text to search for, within which text begins if searching is set.
func afterReplace(text string, searching bool) string {
	var code strings.Builder
	for at := 0; at < len(text); {
		var line string
		switch line, at = lineAt(text, at); {
		case searching:
			searching = !IsDivider(line)
		case IsMarker(line, "SEARCH"):
			searching = true
			code.WriteString(hunkBreak)
		case !IsMarker(line, "REPLACE"):
			code.WriteString(line + "\n")
		}
	}
	return code.String()
}
