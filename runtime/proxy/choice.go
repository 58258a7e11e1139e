package proxy

import (
	"fmt"
	"slices"
	"strings"

	"harness/runtime/proxy/review"
	"harness/runtime/reply"
)

// choice makes every decision about one of a reply's choices, whether it is streamed or not: write its text, end
// it, send each part when it is ready, and conclude.
type choice struct {
	x        *exchange
	index    int
	splitter reply.Splitter
	// structured gathers content that can only be read whole.
	structured strings.Builder
	checks     []*check
	calls      []*call
	unchecked  []string
	blocks     int
	overflowed bool
	ended      bool
	finish     string
	// changed is set once the model's own text has been replaced, and spoke once any has been sent.
	changed, spoke bool
	// open is the check of a block that the reply left open, and closing the fence that ends it.
	open    *check
	closing string
	// barred is set if all the content must be withheld.
	barred bool
}

// part is a stretch of text, and the checks that decide what is sent for it.
type part struct {
	text   string
	checks []*check
	// rewrite gives the text with the repairs made. It is nil if there can be none.
	rewrite func() string
	// standIn replaces the part if it is withheld.
	standIn string
	// entire is set if the part cannot be withheld apart from the rest of the content.
	entire bool
}

func (p part) ready() bool    { return allReady(p.checks) }
func (p part) withheld() bool { return slices.ContainsFunc(p.checks, (*check).withheld) }

func allReady(checks []*check) bool {
	return !slices.ContainsFunc(checks, func(c *check) bool { return !c.ready() })
}

func (p part) repaired() string {
	if p.rewrite == nil || !slices.ContainsFunc(p.checks, func(c *check) bool { return c.outcome.Status != review.Clean }) {
		return p.text
	}
	return p.rewrite()
}

func (x *exchange) newChoice(index int) *choice {
	c := &choice{x: x, index: index}
	x.choices = append(x.choices, c)
	return c
}

// begin starts a check. The pieces past the limit share one, so that they cost no memory.
func (c *choice) begin(place string, piece review.Piece, obstacle string) *check {
	if c.x.reviewed++; c.x.reviewed <= maxPieces {
		c.checks = append(c.checks, c.x.begin(place, piece, obstacle))
	} else if !c.overflowed {
		c.overflowed = true
		c.checks = append(c.checks, c.x.begin("further code", review.Piece{}, fmt.Sprintf("the reply holds over %d pieces", maxPieces)))
	}
	return c.checks[len(c.checks)-1]
}

// flood is an error if the content has so many blocks that the rest was not read.
func (c *choice) flood() error {
	if c.splitter.Flooded() {
		return errTooManyBlocks
	}
	return nil
}

// skip records a kind of content that goes out unread.
func (c *choice) skip(kinds ...string) {
	const most = 32
	for _, kind := range kinds {
		if len(c.unchecked) < most && !slices.Contains(c.unchecked, kind) {
			c.unchecked = append(c.unchecked, kind)
		}
	}
}

func (c *choice) write(text string) []part {
	if c.x.request.structured {
		c.structured.WriteString(text)
		return nil
	}
	return c.parts(c.splitter.Write(text), false)
}

// ownEnds are the finish reasons of a model that ended by itself. "eos" is Together's, and the last two are those of
// Text Generation Inference. Ollama gives none when it stops a loop.
var ownEnds = []string{"stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence"}

// end takes the choice's whole tool calls and its finish reason, and gives the last parts of its content.
func (c *choice) end(calls []*call, finish string) []part {
	c.ended, c.finish, c.calls = true, finish, calls
	cut := !slices.Contains(ownEnds, finish)
	var parts []part
	if c.structured.Len() > 0 {
		parts = []part{c.readStructured(c.structured.String(), cut)}
	} else {
		parts = c.parts(c.splitter.End(), cut)
	}
	for i, call := range calls {
		call.part = c.readCall(call, cut && i == len(calls)-1)
	}
	return parts
}

// parts starts a check for each block. cut says that the model was stopped, and did not just omit a fence.
func (c *choice) parts(spans []reply.Span, cut bool) []part {
	parts := make([]part, len(spans))
	for i, span := range spans {
		if span.Block != nil {
			c.blocks++
		}
		parts[i] = readSpan(span, cut, func(piece review.Piece) *check {
			started := c.begin(placeOf(piece, fmt.Sprintf("block %d", c.blocks)), piece, "")
			if b := span.Block; !b.Closed && !b.Bare && !b.Released {
				c.open, c.closing = started, closingFence(span.Text)
			}
			return started
		})
	}
	return parts
}

func readSpan(span reply.Span, cut bool, begin func(review.Piece) *check) part {
	block := span.Block
	if block == nil || strings.TrimSpace(block.Code) == "" {
		return part{text: span.Text}
	}
	p := part{text: span.Text, standIn: withheldText, entire: block.Released}
	for _, code := range block.Hunks() {
		started := begin(review.Piece{
			Language: block.Language, Guessed: block.Guessed, Path: block.Path, Code: code, Edit: block.Edit,
			Cut: cut && (!block.Closed || block.Bare), Fixed: block.Released || block.Exhibit,
		})
		// The pieces past the limit share one check.
		if len(p.checks) == 0 || p.checks[len(p.checks)-1] != started {
			p.checks = append(p.checks, started)
		}
	}
	p.rewrite = func() string { return block.With(p.checks[0].codeFor(block.Code)) }
	return p
}

// closingFence is a line that ends the block which text opens.
func closingFence(text string) string {
	start := max(0, strings.IndexAny(text, "`~"))
	fence := text[start : len(text)-len(strings.TrimLeft(text[start:], "`~"))]
	margin := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	if strings.Trim(margin, " \t>") != "" {
		margin = ""
	}
	return "\n" + margin + fence
}

// send gives the text to send for a part that is ready.
func (c *choice) send(p part) string {
	text := p.repaired()
	if p.withheld() {
		text, c.barred = p.standIn, c.barred || p.entire
	}
	for _, check := range p.checks {
		check.sent = true
	}
	c.changed, c.spoke = c.changed || text != p.text || c.barred, c.spoke || text != ""
	return text
}

// ending is what follows a choice's content.
type ending struct {
	// notes are added to the content. refusal holds them instead when structured output is withheld.
	notes, refusal string
	calls          []*call
	// finish is set if the finish reason changes.
	finish string
	// late is set if code that must be withheld or replaced has, in a stream, already gone out.
	late bool
}

// conclude needs every check to be ready, and every part sent.
func (c *choice) conclude() ending {
	e := ending{late: c.barred && !c.x.request.structured}
	dropped := 0
	for _, call := range c.calls {
		for _, check := range call.part.checks {
			check.sent = true
		}
		input := call.part.repaired()
		touched := call.part.withheld() || input != call.part.text
		c.changed, e.late = c.changed || touched, e.late || touched && call.flows
		if call.part.withheld() {
			dropped++
			continue
		}
		if touched {
			call.setInput(input)
		}
		// Clients keep calls in an array by index, so a withheld one must leave no gap.
		call.index -= dropped
		e.calls = append(e.calls, call)
	}
	noCalls := dropped > 0 && len(e.calls) == 0
	switch {
	case c.barred || noCalls && c.x.request.structured:
		e.finish = "content_filter"
	case noCalls && (c.finish == "tool_calls" || c.finish == "function_call"):
		e.finish = "stop"
	}
	c.spoke = c.spoke && !c.barred
	if !c.x.request.structured {
		e.notes = c.notes()
	} else if e.finish != "" {
		e.refusal = strings.Join(c.lines(), "\n\n")
	}
	return e
}

func (c *choice) lines() []string {
	var lines []string
	for _, check := range c.checks {
		if check.sent && check.outcome.Status != review.Clean && !slices.Contains(lines, check.line()) {
			lines = append(lines, check.line())
		}
	}
	return lines
}

// notes is the text that ends the content. Within it they would break lists and the tags that some agents parse.
func (c *choice) notes() string {
	notes := strings.Join(c.lines(), "\n\n")
	if notes == "" || !c.spoke {
		return notes
	}
	if c.open != nil && c.open.sent && !c.open.withheld() {
		return c.closing + "\n\n" + notes
	}
	return "\n\n" + notes
}
