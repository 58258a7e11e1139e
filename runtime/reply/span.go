package reply

import (
	"slices"
	"strings"

	"harness/instruments/verdict"
)

// Span is a stretch of a reply: prose, or one whole block of code from its opening marks to the end of its last line.
type Span struct {
	Text  string
	Block *Block
}

// Block is code in a language that can be checked.
type Block struct {
	Language verdict.Language
	// Guessed is set if no label, path or declaration shows the language, so that the code may well be in another.
	Guessed bool
	// Path is the file that an agent is to write, if the reply names one.
	Path string
	// Code has LF line ends and no margin.
	Code string
	// Closed is unset if the reply ended before the closing fence.
	Closed bool
	// Edit is set for a change, whose Code is the side after it. It can be withheld, but not replaced.
	Edit bool
	// Exhibit is set if the reply presents it as an example of a flaw.
	Exhibit bool
	// Bare is set if there is no fence.
	Bare bool
	// Released is set for code that had already gone out as prose when it was recognised. Its span has
	// no text, so it can be checked and noted, but not replaced or withheld.
	Released bool

	// text is the span's, and place says where the code is in it.
	text  string
	place block
	// parted is a change's Code with hunkBreak between its hunks.
	parted string
}

// hunkBreak cannot occur within lines that end in LF.
const hunkBreak = "\r"

func (b *Block) setChange(parted string) {
	b.Edit, b.parted, b.Code = true, parted, strings.ReplaceAll(parted, hunkBreak, "")
}

// Hunks gives Code in the stretches that are apart in the file, and so must be read apart.
func (b *Block) Hunks() []string {
	if b.parted == "" {
		return []string{b.Code}
	}
	return slices.DeleteFunc(strings.Split(b.parted, hunkBreak), func(hunk string) bool { return strings.TrimSpace(hunk) == "" })
}

// With returns the span's text with only the code replaced. The fence grows if the code could close it.
func (b *Block) With(code string) string {
	if code == b.Code || b.Released || b.Edit {
		return b.text
	}
	head, body, tail := b.text[:b.place.start], b.text[b.place.start:b.place.end], b.text[b.place.end:]
	newline := "\n"
	if line, next := lineAt(b.text, 0); next > len(line) {
		newline = b.text[len(line):next]
	}
	// Later lines of a list item are indented in place of its marker.
	margin := strings.Map(func(r rune) rune {
		if r == '>' || r == '\t' {
			return r
		}
		return ' '
	}, b.place.fence.margin)
	prefix := margin
	if b.Bare || endsLine(head) {
		prefix = b.prefix(body)
	} else {
		head = strings.TrimRight(head, " ") + newline
	}
	if marks := b.place.fence.marks; !b.Bare {
		if !endsLine(body) && tail != "" {
			tail = margin + tail
		}
		longer := marksAround(code, marks)
		head = longer + head[len(marks):]
		if !strings.Contains(tail, longer) {
			tail = strings.Replace(tail, marks, longer, 1)
		}
	}
	var out strings.Builder
	out.WriteString(head)
	code = strings.TrimRight(code, "\r\n")
	for at := 0; at < len(code); {
		var line string
		if line, at = lineAt(code, at); line == "" {
			out.WriteString(strings.TrimRight(prefix, " \t") + newline)
		} else {
			out.WriteString(prefix + line + newline)
		}
	}
	return out.String() + tail
}

// prefix is what was taken from the front of each line of body to make Code.
func (b *Block) prefix(body string) string {
	first, _ := lineAt(b.Code, 0)
	first = strings.TrimRight(first, " \t")
	for at := 0; at < len(body); {
		var line string
		line, at = lineAt(body, at)
		if prefix, ok := strings.CutSuffix(strings.TrimRight(line, " \t"), first); ok {
			return prefix
		}
	}
	return ""
}

func endsLine(text string) bool {
	return strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r")
}

// marksAround lengthens marks until no run in code is as long.
func marksAround(code, marks string) string {
	size, run := len(marks), 0
	for i := range len(code) {
		if run++; code[i] != marks[0] {
			run = 0
		}
		size = max(size, run+1)
	}
	return strings.Repeat(marks[:1], size)
}
