package reply

import (
	"cmp"
	"slices"
	"strings"

	"harness/instruments/verdict"
)

// openBlock is a block that a Splitter is inside.
type openBlock struct {
	block
	// text begins at the opening marks.
	text strings.Builder
	// One of the readers is set.
	inFence *fencedReader
	bare    *bareReader
	marked  *marked
	// flows is set if it is labelled as something that cannot be checked, and so is not held.
	flows bool
}

var (
	// textLabels are a model's word that a block is no code.
	textLabels  = []string{"text", "txt", "plain", "plaintext"}
	shellLabels = []string{"sh", "bash", "shell", "zsh", "console", "terminal"}
	// inertLabels hold nothing that runs, so there is no check to miss.
	inertLabels = []string{"output", "console", "terminal", "log", "json", "jsonl", "csv", "yaml", "yml", "toml", "ini", "http", "mermaid"}
)

func isOurs(label string) bool { return dialects()[verdict.Language(label)] != nil }

func isDiff(label string) bool { return label == "diff" || label == "patch" }

// openFenced starts the block whose marks are at line[at:], and reports whether they are a fence.
func (s *Splitter) openFenced(whole, line string, at int) bool {
	opener, _ := fenceOf(line[at:])
	atMargin := strings.TrimLeft(line[:at], marginBytes) == ""
	if opener.margin = line[:at]; !atMargin {
		opener.margin = line[:len(line)-len(strings.TrimLeft(line, marginBytes))]
	}
	b := block{start: len(whole) - at, fence: opener, label: labelOf(opener.info)}
	word, rest, _ := strings.Cut(opener.info, " ")
	if code, _, oneLine := strings.Cut(rest, opener.marks); oneLine && isOurs(labelOf(word)) && !strings.Contains(word, `\`) {
		b.label, b.start, b.closed = labelOf(word), len(line)-len(rest)-at, true
		b.end = b.start + len(code)
		end := at + b.end + len(opener.marks)
		s.finish(b, whole[at:end])
		s.afterBlock(whole[end:])
		return true
	}
	d := dialects()[verdict.Language(b.label)]
	if d != nil && d.codeAfter(opener) != "" {
		b.start = len(line) - len(rest) - at
	}
	_, introduced := openerOf(line)
	// In mid-line, a label that a sentence follows is being talked about.
	next, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	named := d != nil && (next == "" || b.start < len(line)-at || strings.ContainsAny(next, "={") || isOurs(labelOf(next)))
	if strings.Contains(opener.info, "```") || !atMargin && !introduced && !named {
		return false
	}
	s.inLoose = false
	switch {
	case isMarkdown(b.label):
		s.wrapper = opener.marks
	case opener.marks == s.wrapper && strings.TrimSpace(opener.info) == "":
		s.wrapper = ""
	default:
		isText := b.label == "" && slices.Contains(textLabels, strings.ToLower(strings.TrimSpace(opener.info)))
		s.open = &openBlock{block: b, flows: isText || d == nil && b.label != "" && !isDiff(b.label)}
		// Of the languages, only Python has strings that can hold a line of backticks.
		s.open.inFence = newFencedReader(&s.reading, b, d != nil, cmp.Or(d, dialects()[verdict.Python]))
		s.open.inFence.lexed = s.open.inFence.lexed && !s.open.flows
		s.open.text.WriteString(whole[at:])
		if s.holding() {
			return true
		}
	}
	s.prose.WriteString(whole[at:])
	return true
}

// afterBlock releases the rest of the line on which a one-line block ended. Reading it again for each further block
// would take quadratic time, so code there is only reported.
func (s *Splitter) afterBlock(rest string) {
	s.prose.WriteString(rest)
	if strings.Contains(rest, "```") {
		s.noteUnchecked("")
	}
}

// openBare starts unfenced code, and reports whether the line is the first of some.
func (s *Splitter) openBare(whole, line string) bool {
	language := signedBy(line)
	if language == "" {
		return false
	}
	s.open = &openBlock{bare: &bareReader{lineReader: lineReader{reading: &s.reading, lex: lexer{dialect: dialects()[language]}}}}
	s.open.bare.stops(line)
	s.open.text.WriteString(whole)
	return true
}

// continueBlock gives the open block its next line.
func (s *Splitter) continueBlock(whole, line string, sent int, last bool) {
	o := s.open
	var end, resume int
	switch inner, isFence := fenceOf(line); {
	case o.bare != nil:
		o.closed = o.bare.stops(line)
	case isFence && !o.inFence.ours && !isDiff(o.label) && isOurs(labelOf(inner.info)) && (o.flows || !o.inFence.lex.shields(inner)):
		// The block was a document, or was left open: either way the code in it is checked.
		if o.closed = true; inner.marks != o.fence.marks {
			s.wrapper = o.fence.marks
		}
	default:
		end, resume, o.closed = o.inFence.read(line, len(whole), last)
	}
	if !o.closed || resume > 0 && strings.TrimSpace(whole[resume:]) == "" {
		resume = len(whole)
	}
	o.end = o.text.Len() + end
	o.text.WriteString(whole[:resume])
	if o.flows {
		resume = max(resume, sent)
		s.prose.WriteString(whole[sent:resume])
	}
	switch {
	case !o.closed:
	case o.flows && resume == sent && strings.TrimLeft(whole[:sent], marginBytes) == "":
		s.closeOpen()
		s.reread(whole, sent)
	case o.flows && resume == sent && endsLine(whole):
		s.closeOpen()
		s.reasoned = true // Only the end of reasoning closes a block in mid-line with no fence.
		s.prose.WriteString(whole[resume:])
	default:
		s.closeOpen()
		s.feed(whole[resume:])
	}
}

// endOpen ends the block that the reply ends in.
func (s *Splitter) endOpen() {
	o := s.open
	if o.marked != nil || o.bare != nil && o.bare.misled() || o.inFence != nil && o.inFence.misled() {
		s.open, s.distrust = nil, true
		s.reread(o.fence.margin+o.text.String(), len(o.fence.margin))
		return
	}
	o.end, o.closed = o.text.Len(), o.bare != nil
	s.closeOpen()
}

func (s *Splitter) closeOpen() {
	o := s.open
	s.open = nil
	text := o.text.String()
	switch {
	case !o.flows:
		s.finish(o.block, text)
	case o.label != "":
		s.noteUnchecked(o.label)
		s.watchCall(text)
		if slices.Contains(inertLabels, o.label) && readsAsCode(o.code(text)) {
			s.noteUnchecked("mislabelled")
		}
		if slices.Contains(shellLabels, o.label) {
			s.reportHeredocs(o.code(text))
		}
	case readsAsCode(o.code(text)):
		s.reportReleased(o.code(text))
	}
	s.lead, s.path = "", ""
}

func (s *Splitter) reportHeredocs(script string) {
	for _, b := range Heredocs(script) {
		b.Released = true
		s.emit(Span{Block: &b})
	}
}

// finish releases a block that was held: as code, or as prose if it turns out to hold none that can be checked.
func (s *Splitter) finish(b block, text string) {
	if !b.fenced() {
		// The blank lines before the next paragraph stay where they are.
		_, b.end = lineAt(text, len(strings.TrimRight(text, " \t\r\n")))
	}
	found := &Block{Language: verdict.Language(b.label), Code: b.code(text), Closed: b.closed, Bare: !b.fenced(), text: text, place: b}
	found.Exhibit, s.lead = exhibits(s.lead, found.Code), ""
	switch blocks, name := replacesIn(found.Code); {
	case strings.TrimSpace(found.Code) == "":
		s.prose.WriteString(text)
		return
	case blocks != "":
		found.Path = cmp.Or(name, s.path)
		found.setChange(afterReplace(blocks, false))
		if !isOurs(b.label) {
			found.findLanguage()
		}
	case isDiff(b.label):
		var parted string
		parted, found.Language = afterChange(found.Code)
		if found.setChange(parted); found.Language == "" {
			found.findLanguage()
		}
	case b.label == "":
		found.findLanguage()
	}
	s.deliver(found, b.label)
}

// deliver releases a block as code if it can be checked, and else as prose of the kind that label names.
func (s *Splitter) deliver(found *Block, label string) {
	if found.Language == "" || strings.TrimSpace(found.Code) == "" {
		s.noteUnchecked(label)
		s.prose.WriteString(found.text)
		return
	}
	s.emit(Span{Text: found.text, Block: found})
}

func (s *Splitter) noteUnchecked(label string) {
	const most, longest = 16, 32
	label = cmp.Or(label[:min(len(label), longest)], "unlabelled")
	if len(s.unchecked) < most && !slices.Contains(inertLabels, label) && !slices.Contains(s.unchecked, label) {
		s.unchecked = append(s.unchecked, label)
	}
}
