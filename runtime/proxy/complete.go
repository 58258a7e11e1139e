package proxy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"harness/runtime/proxy/review"
)

// wholeChoice is a choice of an unstreamed reply.
type wholeChoice struct {
	*choice
	object, message, content gjson.Result
	// texts are the strings of the content, and parts what the choice made of each.
	texts []gjson.Result
	parts [][]part
}

// complete answers an unstreamed request.
func (x *exchange) complete(w *response, status int, body string) error {
	object, err := parse(body)
	if err != nil {
		return err
	}
	m, err := members(object, "choices", "error", "usage", "harness")
	if err != nil {
		return err
	}
	if !present(m[0]) && present(m[1]) {
		w.send(status, x.upstream.hide(body))
		return nil
	}
	if !m[0].IsArray() {
		return errors.New("it has no list of choices")
	}
	var choices []*wholeChoice
	for object := range items(m[0]) {
		c, err := x.readChoice(len(choices), object)
		if err != nil {
			return err
		}
		choices = append(choices, c)
	}
	if x.running.Wait(); x.ctx.Err() != nil {
		return x.ctx.Err()
	}

	raws, touched := make([]string, len(choices)), false
	for i, c := range choices {
		raws[i] = c.render()
		touched = touched || raws[i] != c.object.Raw || len(c.lines()) > 0
	}
	s := x.summary()
	// An upstream's own "harness" field must not pass for this proxy's.
	if touched || s.Status == string(review.Unmeasured) || m[3].Exists() {
		body = put(s.charge(put(body, "choices", list(raws))), "harness", encode(s))
	}
	w.Header().Set(VerdictHeader, s.Status)
	w.send(status, body)
	return nil
}

func (x *exchange) readChoice(position int, object gjson.Result) (*wholeChoice, error) {
	if position >= maxChoices {
		return nil, errTooManyChoices
	}
	m, err := members(object, "message", "finish_reason", "index", "logprobs", "delta", "text")
	if err != nil {
		return nil, err
	}
	if !present(m[0]) && (present(m[4]) || present(m[5])) {
		return nil, errors.New("a choice has no message")
	}
	message, err := members(m[0], "content", "tool_calls", "function_call")
	if err != nil {
		return nil, err
	}
	c := &wholeChoice{choice: x.newChoice(position), object: object, message: m[0], content: message[0]}
	if present(m[2]) {
		c.index = int(m[2].Int())
	}
	if c.texts, err = texts(c.content); err != nil {
		return nil, err
	}
	calls, err := wholeCalls(message[1], message[2])
	if err != nil {
		return nil, err
	}
	c.parts = make([][]part, len(c.texts))
	last := -1
	for i, text := range c.texts {
		if text.Exists() {
			c.parts[i], last = c.write(decode(text)), i
		}
	}
	if rest := c.end(calls, m[1].Str); last >= 0 {
		c.parts[last] = append(c.parts[last], rest...)
	}
	return c, c.flood()
}

// render is the choice as it is sent.
func (c *wholeChoice) render() string {
	sent := make([]string, len(c.parts))
	for i, parts := range c.parts {
		var text strings.Builder
		for _, p := range parts {
			text.WriteString(c.send(p))
		}
		sent[i] = text.String()
	}
	e := c.conclude()
	if !c.changed && e.notes == "" {
		return c.object.Raw
	}
	if c.barred {
		clear(sent)
	}
	message := withCalls(c.message.Raw, e.calls)
	switch {
	case c.content.IsArray():
		parts := c.content.Array()
		raws := make([]string, len(parts))
		for i, p := range parts {
			if raws[i] = p.Raw; c.texts[i].Exists() {
				raws[i] = put(p.Raw, "text", encode(sent[i]))
			}
		}
		if e.notes != "" {
			raws = append(raws, fmt.Sprintf(`{"type":"text","text":%s}`, encode(e.notes)))
		}
		message = put(message, "content", list(raws))
	case e.refusal != "" && c.barred:
		message = put(message, "content", "null")
	case len(sent) > 0 || e.notes != "":
		message = put(message, "content", encode(strings.Join(sent, "")+e.notes))
	}
	if e.refusal != "" {
		message = put(message, "refusal", encode(e.refusal))
	}
	object := put(c.object.Raw, "message", message)
	if e.finish != "" {
		object = put(object, "finish_reason", encode(e.finish))
	}
	if c.changed {
		object = drop(withoutTokens(object, ""), "delta")
	}
	return object
}

// withoutTokens blanks the fields of a choice that spell out its text: logprobs, and vLLM's token ids.
func withoutTokens(object, prefix string) string {
	for _, name := range []string{"logprobs", "token_ids"} {
		if present(gjson.Get(object, prefix+name)) {
			object = put(object, prefix+name, "null")
		}
	}
	return object
}
