package proxy

import (
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// spread turns a whole reply into events, for an upstream that ignored "stream".
func spread(body string) (iter.Seq2[string, error], error) {
	c, err := readChunk(body, nil)
	if err != nil {
		return nil, err
	}
	if len(c.deltas) == 0 {
		return nil, errors.New("it has no choices")
	}
	// A line end in valid JSON is only white space.
	oneLine := strings.NewReplacer("\n", "", "\r", "").Replace
	envelope := put(drop(put(body, "choices", "[]"), "usage"), "object", `"chat.completion.chunk"`)
	return func(yield func(string, error) bool) {
		for i, d := range c.deltas {
			choice := d.object.Raw
			if !d.object.Get("index").Exists() {
				choice = put(choice, "index", strconv.Itoa(i))
			}
			if present(d.message) {
				choice = drop(choice, "delta")
			}
			if !yield(oneLine(put(envelope, "choices", "["+choice+"]")), nil) {
				return
			}
		}
		if !present(c.usage) || yield(oneLine(put(envelope, "usage", c.usage.Raw)), nil) {
			yield(doneData, nil)
		}
	}, nil
}

// gathered is a choice that is being put together from its deltas.
type gathered struct {
	fields, message merged
	logprobs        merged
	assembler       assembler
	finished        bool
}

// merged is an object whose members come in pieces, each as its JSON.
type merged map[string][]string

func (m merged) add(object gjson.Result, except ...string) {
	if !object.IsObject() {
		return
	}
	for key, value := range object.ForEach {
		if !slices.Contains(except, key.Str) && (present(value) || m[key.Str] == nil) {
			m[key.Str] = append(m[key.Str], value.Raw)
		}
	}
}

// latest keeps the last value of each member.
func (m merged) latest() map[string]json.RawMessage {
	object := make(map[string]json.RawMessage, len(m))
	for name, values := range m {
		object[name] = json.RawMessage(values[len(values)-1])
	}
	return object
}

// joined concatenates the strings and arrays of each member, as clients do with deltas.
func (m merged) joined() string {
	object := m.latest()
	for name, values := range m {
		var text strings.Builder
		var lists []string
		for _, raw := range values {
			value := gjson.Parse(raw)
			if text.WriteString(decode(value)); value.IsArray() && value.Get("0").Exists() {
				lists = append(lists, raw[1:len(raw)-1])
			}
		}
		if len(lists) > 0 {
			object[name] = json.RawMessage(list(lists))
		} else if text.Len() > 0 && name != "role" {
			object[name] = json.RawMessage(encode(text.String()))
		}
	}
	return encode(object)
}

// gather turns events into a whole reply, for an upstream that streamed unasked.
func gather(source iter.Seq2[string, error]) (string, error) {
	top, choices, size, done := merged{}, map[int]*gathered{}, 0, false
	for data, err := range source {
		if err != nil {
			return "", err
		}
		if done = data == doneData; done {
			break
		}
		if data == "" {
			continue
		}
		if size += len(data); size > MaxBytes {
			return "", errTooLong
		}
		c, err := readChunk(data, nil)
		if err != nil {
			return "", err
		}
		top.add(gjson.Parse(data), "choices")
		for _, d := range c.deltas {
			if choices[d.index] == nil {
				choices[d.index] = &gathered{fields: merged{}, message: merged{}, logprobs: merged{}}
			}
			if err := choices[d.index].add(d); err != nil {
				return "", err
			}
		}
	}
	var raws []string
	for _, index := range slices.Sorted(maps.Keys(choices)) {
		g := choices[index]
		if !done && !g.finished {
			return "", errCutShort
		}
		raw := put(encode(g.fields.latest()), "message", withCalls(g.message.joined(), g.assembler.calls()))
		if len(g.logprobs) > 0 {
			raw = put(raw, "logprobs", g.logprobs.joined())
		}
		raws = append(raws, raw)
	}
	if len(raws) == 0 {
		return "", errCutShort
	}
	return put(put(encode(top.latest()), "object", `"chat.completion"`), "choices", list(raws)), nil
}

func (g *gathered) add(d delta) error {
	g.finished = g.finished || d.finish != ""
	g.fields.add(d.object, "delta", "message", "logprobs")
	g.logprobs.add(d.object.Get("logprobs"))
	g.message.add(d.body, "content", "tool_calls", "function_call")
	content := "null"
	if present(d.content) {
		content = encode(d.text)
	}
	g.message.add(gjson.Parse(`{"content":` + content + `}`))
	_, _, err := g.assembler.add(d.calls, d.legacy)
	return err
}
