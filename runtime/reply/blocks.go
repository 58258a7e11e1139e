package reply

import (
	"strings"

	"harness/instruments/verdict"
)

// MaxBlocks bounds the work on a reply that repeats itself without end. Finding stops at one more.
const MaxBlocks = 1000

// block is a stretch of a reply that is set apart as code. Finding one says nothing of whether it is the answer.
type block struct {
	// The code is text[start:end] of the reply, with its margin and line ends as they were written.
	start, end int
	// lead is the prose since the block before.
	lead string
	// fence has no marks if the code stands bare.
	fence fence
	label string
	// closed is set if the reply goes on past the code, to a closing fence or to prose.
	closed bool
}

func (b block) fenced() bool { return b.fence.marks != "" }

// layout is the structure of a reply, without its reasoning.
type layout struct {
	blocks []block
	// tail is the prose after the last block.
	tail string
	// inReasoning is set if the reply ends before its reasoning does.
	inReasoning bool
}

// finder reads a reply once, from the start. It needs the language to tell a fence from a line of a string.
type finder struct {
	layout
	reading
	text     string
	language verdict.Language
	dialect  *dialect
	// prose is where the current stretch of prose began.
	prose int
	// wrapper holds the marks of an open "markdown" block, whose content is read as the reply itself.
	wrapper string
}

func findBlocks(text string, language verdict.Language) layout {
	f := &finder{text: trimEndTokens(text), language: language, dialect: dialects()[language]}
	at := len(f.text) - len(strings.TrimPrefix(f.text, "\uFEFF"))
	for at < len(f.text) && len(f.blocks) <= MaxBlocks {
		at = f.step(at)
	}
	f.tail = f.text[f.prose:]
	return f.layout
}

// step reads what begins at a position in prose, and returns the position after it.
func (f *finder) step(at int) int {
	// Reasoning is looked for before the line is, as one line may hold any number of sections.
	if closer := opensReasoning(strings.TrimLeft(f.text[at:], " \t")); closer != "" {
		size := afterTag(f.text[at:], closer)
		if f.inReasoning = size < 0; f.inReasoning {
			return len(f.text)
		}
		f.reasoned, f.prose = true, at+size
		return f.prose
	}
	line, next := lineAt(f.text, at)
	if strings.TrimSpace(line) == "" {
		return next
	}
	if strings.HasPrefix(line, "@@ ") {
		return f.readHunks(at)
	}
	if f.beginsCode(line) {
		return f.readBare(at, indentOf(line))
	}
	if end := afterLoneCloser(line); end >= 0 && !f.reasoned {
		// The opening tag was part of the prompt, so everything up to here was reasoning.
		f.blocks, f.wrapper, f.reasoned, f.prose = nil, "", true, at+end
		return f.prose
	}
	if opener, ok := openerOf(line); ok {
		return f.readFenced(opener, at, at+len(line), next)
	}
	if len(f.blocks) > 0 && endsTurn(line) {
		f.text = f.text[:at] // what follows is a turn that the model made up
	}
	return next
}

// add stores a block whose fence, or first line, is at from, and returns where prose resumes.
func (f *finder) add(b block, from, resume int) int {
	b.lead = f.text[f.prose:from]
	f.blocks, f.prose = append(f.blocks, b), resume
	return resume
}

func (f *finder) readFenced(opener fence, from, lineEnd, next int) int {
	b := block{start: next, fence: opener, label: labelOf(opener.info)}
	switch {
	case isMarkdown(b.label):
		f.wrapper = opener.marks
		return next
	case opener.marks == f.wrapper && strings.TrimSpace(opener.info) == "" && (len(f.blocks) > 0 || len(opener.marks) > shortestFence):
		f.wrapper = ""
		return next
	}
	if code := f.dialect.codeAfter(opener); b.label != "" && code != "" {
		b.start = lineEnd - len(code)
	}
	if opener.margin == "" {
		from = lineEnd - len(opener.info) - len(opener.marks)
	}
	var resume int
	b.end, resume, b.closed = f.closing(b)
	return f.add(b, from, resume)
}

// closing finds where a fenced block's code ends, and where prose resumes.
func (f *finder) closing(b block) (end, resume int, closed bool) {
	r := newFencedReader(&f.reading, b, b.label == string(f.language) || f.dialect.akin(b.label), f.dialect)
	for at, next := b.start, 0; at < len(f.text); at = next {
		var line string
		line, next = lineAt(f.text, at)
		if end, resume, closed := r.read(line, next-at, next == len(f.text)); closed {
			return at + end, at + resume, true
		}
	}
	if r.misled() {
		f.distrust = true
		return f.closing(b)
	}
	return len(f.text), len(f.text), false
}

// opensAnother reports whether the text after fence marks is a label: the model left its last block open.
func opensAnother(info string) bool {
	_, err := verdict.ParseLanguage(info)
	return err == nil || info != "" && info[0] >= 'a' && info[0] <= 'z'
}

// code is the block's text without its margin, with LF line ends and without blank lines at either end.
func (b block) code(text string) string {
	text = text[b.start:b.end]
	depth := strings.Count(b.fence.margin, ">")
	// The first line's indentation goes if every line shares it. Otherwise only that of a list does.
	var indent string
	var quoted strings.Builder
	shared := true
	for at := 0; at < len(text); {
		var line string
		line, at = lineAt(text, at)
		line = unquote(line, depth)
		blank := strings.TrimSpace(line) == ""
		if quoted.Len() == 0 {
			if blank {
				continue
			}
			indent = indentOf(line)
		}
		shared = shared && (blank || strings.HasPrefix(line, indent))
		quoted.WriteString(line)
		quoted.WriteByte('\n')
	}
	if !shared && b.fenced() {
		indent = indent[:min(len(indent), len(b.fence.margin))]
	}
	var code strings.Builder
	for line := range strings.Lines(strings.TrimRight(quoted.String(), " \t\n")) {
		code.WriteString(strings.TrimPrefix(line, indent))
	}
	return code.String() + "\n"
}
