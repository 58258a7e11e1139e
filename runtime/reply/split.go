package reply

import (
	"slices"
	"strings"
)

// Splitter divides a reply into prose and code as it arrives. It decides byte by byte, so the way in which the reply
// is cut into parts changes neither the blocks nor the prose between them. The zero value is ready.
//
// Reasoning flows as prose. If its opening tag is absent, nothing marks it until it ends, so its blocks count as code.
type Splitter struct {
	reading
	// line is the current line, of which the first sent bytes have been released.
	line strings.Builder
	sent int
	scan lineScan

	open *openBlock
	// wrapper holds the marks of an open block whose content is read as the reply itself.
	wrapper string
	thought *thought
	// spoke is set once there has been more than reasoning.
	spoke bool
	// lead is the last line of prose since a block, and path the file that the prose has just named.
	lead, path string

	// loose gathers the code that was released as prose, and inLoose is set while its lines go on.
	loose     strings.Builder
	inLoose   bool
	unchecked []string

	prose  strings.Builder
	spans  []Span
	blocks int
}

// lineScan is what the bytes so far show of a line of prose.
type lineScan struct {
	// indent and margin count its leading white space, and its leading marginBytes.
	indent, margin int
	// marks counts the fence marks at the front of what is held.
	marks int
	// notCode is set once it cannot begin unfenced code.
	notCode bool
	// toEnd is set once only the whole line can tell what it is.
	toEnd bool
}

// thought is reasoning that has not ended.
type thought struct {
	closer string
	text   strings.Builder
	// late is set if it began within the answer, where the tag may only have been mentioned.
	late bool
}

// longestLook is how many bytes of a line are examined one at a time, which keeps the work linear.
const longestLook = 64

// Write takes the next part of the reply, and returns what can be released.
func (s *Splitter) Write(text string) []Span {
	s.feed(text)
	return s.take()
}

// End returns all that is still held, and then any code that was recognised only after its release.
func (s *Splitter) End() []Span {
	for !s.Flooded() && (s.line.Len() > 0 || s.open != nil) {
		if s.line.Len() > 0 {
			s.endLine(true)
		} else {
			s.endOpen()
		}
	}
	if t := s.thought; t != nil && t.late {
		for line := range strings.Lines(t.text.String()) {
			s.watchLoose(strings.TrimRight(line, "\r\n"))
		}
	}
	s.reportReleased(s.loose.String())
	s.thought = nil
	s.loose.Reset()
	return s.take()
}

// Flooded reports whether the reply has over MaxBlocks blocks. The rest of it is then dropped unread.
func (s *Splitter) Flooded() bool { return s.blocks > MaxBlocks }

// holding reports whether a block of code is being held.
func (s *Splitter) holding() bool { return s.open != nil && !s.open.flows }

// Unchecked names the languages of the code that flowed as prose because nothing here can check it. A name is a
// fence's label, of letters, digits and "_.+#/-", or else "unlabelled".
func (s *Splitter) Unchecked() []string { return slices.Clone(s.unchecked) }

func (s *Splitter) feed(text string) {
	for i := 0; i < len(text) && !s.Flooded(); i++ {
		c := text[i]
		if c != '\n' && strings.HasSuffix(s.line.String(), "\r") {
			s.endLine(false)
		}
		if s.thought != nil && s.think(c) {
			continue
		}
		s.line.WriteByte(c)
		switch {
		case c == '\n':
			s.endLine(false)
		case !s.holding() && !s.scan.toEnd:
			s.look(c)
		}
	}
}

// think releases a byte of reasoning, or reports that the reasoning ended before it.
func (s *Splitter) think(c byte) bool {
	t := s.thought
	if text := t.text.String(); strings.HasSuffix(text, t.closer) &&
		afterTag(text[max(len(text)-len(t.closer)-1, 0):]+string(c), t.closer) >= 0 {
		s.thought, s.reasoned = nil, true
		return false
	}
	t.text.WriteByte(c)
	s.prose.WriteByte(c)
	return true
}

// look releases the newest byte of a line, unless it may be part of the start of a block.
func (s *Splitter) look(c byte) {
	line, scan := s.line.String(), &s.scan
	at := len(line) - 1
	if scan.indent == at && (c == ' ' || c == '\t') {
		scan.indent++
	}
	if scan.margin == at && strings.IndexByte(marginBytes, c) >= 0 {
		scan.margin++
	}
	if !scan.notCode {
		if tag, _ := s.tagAt(line); s.open == nil && (tag.holds != 0 || mayBeginCode(line)) {
			scan.toEnd = len(line) > longestLook
			return
		}
		if scan.notCode = true; at > 0 {
			s.release(at)
		}
	}
	if held := line[s.sent:]; scan.marks > 0 {
		switch info := held[scan.marks:]; {
		case len(info) == 1 && c == held[0]:
			scan.marks++
			return
		case scan.marks < shortestFence:
		case s.sent == scan.margin || len(info) > longestLook:
			scan.toEnd = true
			return
		case c != ' ' || strings.TrimSpace(info) == "":
			return
		case isOurs(labelOf(info)) || strings.HasSuffix(strings.TrimRight(line[:s.sent], " *"), ":"):
			scan.toEnd = true
			return
		}
		scan.marks = 0
		s.release(at)
	}
	if c == '`' && s.open == nil || (c == '`' || c == '~') && at == scan.margin {
		scan.marks = 1
		return
	}
	s.release(len(line))
	switch {
	case line == "\uFEFF":
		s.newLine()
	case s.open == nil && (c == '>' || c == ']' || c >= 0x80):
		s.watchTags(line)
	}
}

// watchTags acts on a reasoning tag that the line ends with. What follows one starts a line.
func (s *Splitter) watchTags(line string) {
	if closer := opensReasoning(line[s.scan.indent:]); closer != "" {
		s.thought = &thought{closer: closer, late: s.spoke}
		s.newLine()
	} else if !s.reasoned && slices.ContainsFunc(reasoningTags, func(tag [2]string) bool { return line[s.scan.indent:] == tag[1] }) {
		s.reasoned, s.wrapper = true, ""
		s.loose.Reset()
		s.newLine()
	}
}

func (s *Splitter) release(upTo int) {
	s.prose.WriteString(s.line.String()[s.sent:upTo])
	s.sent = upTo
}

func (s *Splitter) newLine() {
	s.line.Reset()
	s.sent, s.scan = 0, lineScan{}
}

// endLine reads the finished line, of which only whole[sent:] is still to be released.
func (s *Splitter) endLine(last bool) {
	whole, sent, fenced := s.line.String(), s.sent, s.scan.marks >= shortestFence
	s.newLine()
	line := strings.TrimRight(whole, "\r\n")
	s.spoke = s.spoke || strings.TrimSpace(line) != ""
	switch {
	case s.open != nil && s.open.marked != nil:
		s.continueMarked(whole, line)
	case s.open != nil:
		s.continueBlock(whole, line, sent, last)
	case fenced && s.openFenced(whole, line, sent):
	case sent == 0 && startsWithKeyword(line) && s.openBare(whole, line):
	case s.openMarked(whole, line, sent):
	default:
		s.prose.WriteString(whole[sent:])
		s.remember(line)
		s.watchLoose(line)
	}
}

// reread takes text that a block has handed back. Its first sent bytes, a margin, are out already.
func (s *Splitter) reread(text string, sent int) {
	s.line.WriteString(text[:sent])
	s.sent, s.scan = sent, lineScan{margin: sent, notCode: sent > 0}
	s.feed(text[sent:])
}

// watchLoose keeps a released line if it is code, so that a reply with no fence is not taken to have none.
func (s *Splitter) watchLoose(line string) {
	continues := s.inLoose && (line == "" || strings.IndexByte(" \t})]", line[0]) >= 0)
	if s.inLoose = continues || looksLikeCode(line); s.inLoose {
		s.loose.WriteString(line + "\n")
	}
}

func (s *Splitter) reportReleased(text string) {
	if text == "" {
		return
	}
	found := &Block{Code: block{end: len(text)}.code(text), Closed: true, Bare: true, Released: true}
	if found.findLanguage(); found.Language != "" {
		s.emit(Span{Block: found})
	} else {
		s.noteUnchecked("")
	}
}

func (s *Splitter) emit(span Span) { s.spans, s.blocks = append(s.take(), span), s.blocks+1 }

func (s *Splitter) take() []Span {
	spans := s.spans
	if s.prose.Len() > 0 {
		spans = append(spans, Span{Text: s.prose.String()})
	}
	s.spans = nil
	s.prose.Reset()
	return spans
}
