package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"
)

const deltaPath = "choices.0.delta"

// lane is one choice of a stream. What cannot go out yet waits in its queue, in order.
type lane struct {
	*choice
	s         *stream
	assembler assembler
	queue     []entry
	// begun is set once it has taken a chunk.
	begun bool
	// owed counts the bytes of text that the choice has taken and not yet given back.
	owed int
	// tokens are chunks of logprobs for text that has not been queued.
	tokens    []entry
	concluded bool
	newFinish string
}

// entry is a whole chunk, or else a part of the content.
type entry struct {
	data string
	part part
	// bare, if the chunk has logprobs, gives what to send once they are no longer true: "" for nothing.
	bare func() string
}

// take handles a chunk that holds only this choice.
func (l *lane) take(data string, d delta, usage bool) error {
	first := !l.begun
	l.begun, l.s.latest = true, data
	if d.message.Exists() {
		data = drop(data, "choices.0.message")
		if present(d.body) {
			data = put(data, deltaPath, d.body.Raw)
		}
	}
	if l.ended {
		if d.text != "" || d.hasCalls() {
			return errors.New("a choice goes on after its finish_reason")
		}
		later := last{data: withoutTokens(data, "choices.0."), usage: usage}
		if d.finish != "" {
			later.lane = l
		}
		l.s.keep(later)
		return nil
	}

	parts, lead := l.write(d.text), ""
	l.owed += len(d.text)
	for _, p := range parts {
		l.owed -= len(p.text)
	}
	for len(parts) > 0 && len(parts[0].checks) == 0 {
		lead, parts = lead+parts[0].text, parts[1:]
	}
	l.spoke = l.spoke || lead != ""
	flowing, allFlow, err := l.assembler.add(d.calls, d.legacy)
	if err != nil {
		return err
	}
	l.s.held += len(d.text) + len(d.calls.Raw) + len(d.legacy.Raw)
	intact := lead == d.text && allFlow

	// Tokens go with their own text. Those of text that is held, or that the server has yet to show, must wait.
	shown := intact && l.owed == 0 && len(parts) == 0 && !l.assembler.holding && (d.text != "" || d.saysMore() || len(flowing) > 0)
	if d.tokens && (!shown || len(l.tokens) > 0 || d.finish != "") {
		tokens := put(put(drop(data, "usage"), deltaPath, "{}"), "choices.0.finish_reason", "null")
		l.tokens = append(l.tokens, entry{data: tokens, bare: func() string { return "" }})
		l.s.held += len(tokens)
		data, d.tokens = withoutTokens(data, "choices.0."), false
	}
	says := first || lead != "" || len(flowing) > 0 || d.saysMore()
	if d.finish != "" {
		finishing := data
		if says || !intact {
			finishing = put(data, deltaPath, "{}")
			data = put(drop(data, "usage"), "choices.0.finish_reason", "null")
		}
		l.s.keep(last{data: finishing, lane: l, usage: usage})
	}
	if says || intact && d.finish == "" {
		e := entry{data: carry(data, d, lead, flowing)}
		if d.tokens {
			e.bare = func() string { return withoutTokens(e.data, "choices.0.") }
		}
		l.push(e)
	}
	for _, p := range parts {
		l.push(entry{part: p})
	}
	if shown || len(parts) > 0 && l.owed == 0 && !l.assembler.holding {
		l.queue, l.tokens = append(l.queue, l.tokens...), nil
	}
	if d.finish != "" {
		l.close(d.finish)
	}
	return nil
}

// carry leaves in a chunk only the text and calls that may go out now.
func carry(data string, d delta, lead string, flowing []string) string {
	switch {
	case d.content.IsArray():
		if lead != "" {
			d.others = append(d.others, fmt.Sprintf(`{"type":"text","text":%s}`, encode(lead)))
		}
		data = put(data, deltaPath+".content", list(d.others))
	case lead != d.text:
		data = put(data, deltaPath+".content", encode(lead))
	}
	if present(d.legacy) {
		data = drop(data, deltaPath+".function_call")
	}
	if len(flowing) > 0 {
		return put(data, deltaPath+".tool_calls", list(flowing))
	}
	if d.hasCalls() {
		return drop(data, deltaPath+".tool_calls")
	}
	return data
}

func (l *lane) push(e entry) {
	if len(l.queue) == 0 && e.part.ready() {
		l.emit(e)
		return
	}
	l.s.held += len(e.data)
	l.queue = append(l.queue, e)
}

func (l *lane) close(finish string) {
	for _, p := range l.end(l.assembler.calls(), finish) {
		l.push(entry{part: p})
	}
}

func (l *lane) holding() bool {
	return !l.concluded && (l.owed > 0 || len(l.queue) > 0 || l.assembler.holding || l.ended)
}

func (l *lane) emit(e entry) {
	switch {
	case e.data == "":
		l.say("content", l.send(e.part))
	case e.bare == nil || !l.changed:
		l.s.send(e.data)
	default:
		if data := e.bare(); data != "" {
			l.s.send(data)
		}
	}
}

// advance sends all that has become ready.
func (l *lane) advance() error {
	if err := l.flood(); err != nil {
		return err
	}
	for len(l.queue) > 0 && l.queue[0].part.ready() {
		l.emit(l.queue[0])
		l.queue[0], l.queue = entry{}, l.queue[1:]
	}
	if !l.ended || l.concluded || len(l.queue) > 0 || !allReady(l.checks) {
		return nil
	}
	e := l.conclude()
	if e.late {
		l.spoke = true
		return fail(http.StatusUnprocessableEntity, "code_already_sent",
			"code that did not pass its check was recognised only after it had been streamed: discard this reply")
	}
	l.concluded, l.newFinish = true, e.finish
	// The Node client takes the first call as the end of the content.
	l.say("content", e.notes)
	l.say("refusal", e.refusal)
	for _, c := range e.calls {
		if !c.flows {
			c.raw = put(c.raw, "index", strconv.Itoa(c.index))
			l.s.send(l.chunk(withCalls("{}", []*call{c})))
		}
	}
	for _, tokens := range l.tokens {
		l.emit(tokens)
	}
	return nil
}

// abandon drops what is held, but still gives the notes on the code that was sent.
func (l *lane) abandon() {
	if !l.concluded && !l.x.request.structured {
		l.say("content", l.notes())
	}
}

func (l *lane) say(field, text string) {
	if text != "" {
		l.s.send(l.chunk(`{"` + field + `":` + encode(text) + `}`))
	}
}

// chunk makes a chunk of this choice around a delta.
func (l *lane) chunk(delta string) string {
	data := "{"
	for _, name := range []string{"id", "object", "created", "model", "system_fingerprint", "service_tier"} {
		if value := gjson.Get(l.s.latest, name); value.Exists() {
			data += `"` + name + `":` + value.Raw + ","
		}
	}
	return fmt.Sprintf(`%s"choices":[{"index":%d,"delta":%s,"finish_reason":null}]}`, data, l.index, delta)
}
