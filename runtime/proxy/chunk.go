package proxy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxChoices is OpenAI's limit on n.
const maxChoices = 128

var errTooManyChoices = fmt.Errorf("it has more than %d choices", maxChoices)

// chunk is one event of a streamed reply.
type chunk struct {
	usage, verdict gjson.Result
	deltas         []delta
}

// delta is one choice of a chunk.
type delta struct {
	index                                int
	object, body, content, calls, legacy gjson.Result
	// message is a whole message, which some servers send beside the delta or in its place.
	message      gjson.Result
	text, finish string
	// others are the content parts that hold no text.
	others []string
	// tokens is set if the choice spells out its text in logprobs or token ids.
	tokens bool
}

// readChunk gives an error that the upstream reports as a *failure. It overwrites spare, which may be nil.
func readChunk(data string, spare []delta) (chunk, error) {
	object, err := parse(data)
	if err != nil {
		return chunk{}, err
	}
	var m [5]gjson.Result
	err = fillMembers(m[:], object, "choices", "usage", "error", "object", "harness")
	switch {
	case err != nil:
		return chunk{}, err
	case present(m[2]):
		return chunk{}, reported(m[2])
	case m[3].Str == "error":
		return chunk{}, reported(object)
	}
	choices, err := elements(m[0], "choices")
	if err != nil {
		return chunk{}, err
	}
	c := chunk{usage: m[1], verdict: m[4], deltas: slices.Grow(spare[:0], len(choices))[:len(choices)]}
	for i, choice := range choices {
		if c.deltas[i], err = readDelta(choice); err != nil {
			return chunk{}, err
		}
	}
	return c, nil
}

func readDelta(object gjson.Result) (delta, error) {
	var m [8]gjson.Result
	err := fillMembers(m[:], object, "delta", "message", "index", "finish_reason", "logprobs", "token_ids", "error", "text")
	if err != nil {
		return delta{}, err
	}
	d := delta{object: object, body: m[0], message: m[1], index: int(m[2].Int()), finish: m[3].Str, tokens: present(m[4]) || present(m[5])}
	if !present(d.body) {
		d.body = d.message
	}
	switch {
	case present(m[6]) || d.finish == "error" || d.finish == "abort": // vLLM aborts when its engine is paused or stopped.
		return d, reported(m[6])
	case d.index < 0 || d.index >= maxChoices:
		return d, errTooManyChoices
	case !object.IsObject() || !present(d.body) && m[7].Str != "":
		return d, errors.New("a choice has no delta")
	}
	clear(m[:])
	if err = fillMembers(m[:], d.body, "content", "tool_calls", "function_call"); err != nil {
		return d, err
	}
	d.content, d.calls, d.legacy = m[0], m[1], m[2]
	if d.content.Type == gjson.String {
		d.text = decode(d.content)
		return d, nil
	}
	strs, err := texts(d.content)
	if err != nil {
		return d, err
	}
	var text strings.Builder
	for i, part := range d.content.Array() {
		if text.WriteString(decode(strs[i])); !strs[i].Exists() {
			d.others = append(d.others, part.Raw)
		}
	}
	d.text = text.String()
	return d, nil
}

func (d delta) hasCalls() bool { return present(d.legacy) || d.calls.Get("0").Exists() }

// saysMore reports whether the delta holds anything but its role, text and calls, such as reasoning.
func (d delta) saysMore() bool {
	for key, value := range d.body.ForEach {
		switch key.Str {
		case "role", "content", "tool_calls", "function_call":
		default:
			if present(value) && value.Raw != `""` {
				return true
			}
		}
	}
	return len(d.others) > 0
}
