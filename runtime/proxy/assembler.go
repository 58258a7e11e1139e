package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const maxCalls, longestToolName = maxItems, 1024

var errTooManyCalls = fmt.Errorf("it has more than %d tool calls", maxCalls)

// draft is a streamed call so far.
type draft struct {
	// given is the upstream's index, which some servers repeat or omit, and index is the one that is sent.
	given, index  int
	id, name      string
	path          string
	input         strings.Builder
	outer, tool   map[string]json.RawMessage
	legacy, flows bool
}

// assembler joins the fragments of one choice's calls.
type assembler struct {
	drafts []*draft
	// quiet, if set, gives the tools that are known to write no file.
	quiet func() map[string]bool
	// holding is set once a call is held. Later calls then are too, as clients need indexes to begin in order.
	holding bool
}

// add takes the calls of one delta. It gives the fragments that may go out now, and whether that is all of them.
func (a *assembler) add(toolCalls, legacy gjson.Result) (flowing []string, all bool, err error) {
	fragments, err := elements(toolCalls, "tool_calls")
	if err != nil {
		return nil, false, err
	}
	if present(legacy) {
		fragments = append(fragments, wrapLegacy(legacy))
	}
	for i, fragment := range fragments {
		f, err := readCallFields(fragment)
		if err != nil {
			return nil, false, err
		}
		d, err := a.find(f, present(legacy) && i == len(fragments)-1)
		if err != nil {
			return nil, false, err
		}
		if err := d.add(fragment, f); err != nil {
			return nil, false, err
		}
		if d.flows {
			flowing = append(flowing, put(fragment.Raw, "index", fmt.Sprint(d.index)))
		}
	}
	return flowing, len(flowing) == len(fragments), nil
}

// find gives the call that a fragment belongs to. Ollama may send every call with index 0, or with none, so a new
// id that comes with a name begins a new call.
func (a *assembler) find(f callFields, legacy bool) (*draft, error) {
	given, next, taken := int(f.index.Int()), 0, false
	if given < 0 || given >= maxCalls {
		return nil, errTooManyCalls
	}
	for _, d := range slices.Backward(a.drafts) {
		if d.legacy != legacy {
			continue
		}
		another := f.name.Str != "" && (f.id.Str != "" && d.id != "" && f.id.Str != d.id || !present(f.index) && f.id.Str == "")
		if legacy || !another && (!present(f.index) || d.given == given) {
			return d, nil
		}
		next, taken = max(next, d.index+1), taken || d.index == given
	}
	if len(a.drafts) == maxCalls {
		return nil, errTooManyCalls
	}
	d := &draft{given: given, index: given, legacy: legacy, outer: map[string]json.RawMessage{}, tool: map[string]json.RawMessage{}}
	if taken || !present(f.index) {
		d.index = next
	}
	d.flows = !a.holding && !legacy && f.path == argumentsPath && a.quiet != nil && a.quiet()[f.name.Str]
	a.holding = !d.flows
	a.drafts = append(a.drafts, d)
	return d, nil
}

func (d *draft) add(fragment gjson.Result, f callFields) error {
	if present(f.tool) {
		if d.path != "" && d.path != f.path {
			return errors.New("a tool call is both a function and a custom tool")
		}
		d.path = f.path
	}
	d.id = cmp.Or(d.id, f.id.Str)
	// Some servers send a name in pieces, and others repeat it whole.
	if f.name.Str != d.name {
		d.name += f.name.Str
	}
	if len(d.name) > longestToolName {
		return fmt.Errorf("a tool's name is over %d bytes", longestToolName)
	}
	d.input.WriteString(textOf(f.input))
	keepFirst(d.outer, fragment)
	keepFirst(d.tool, f.tool)
	return nil
}

// keepFirst records the first value that says something for each member, such as an id or a thought signature.
func keepFirst(kept map[string]json.RawMessage, object gjson.Result) {
	if !object.IsObject() {
		return
	}
	for key, value := range object.ForEach {
		if old := string(kept[key.Str]); old == "" || old == "null" || old == `""` {
			kept[key.Str] = json.RawMessage(value.Raw)
		}
	}
}

// calls gives the whole calls in the order of their indexes.
func (a *assembler) calls() []*call {
	calls := make([]*call, len(a.drafts))
	for i, d := range a.drafts {
		path, input := cmp.Or(d.path, argumentsPath), encode(d.input.String())
		kind, field, _ := strings.Cut(path, ".")
		d.tool["name"], d.tool[field] = json.RawMessage(encode(d.name)), json.RawMessage(input)
		d.outer[kind] = json.RawMessage(encode(d.tool))
		delete(d.outer, "index")
		calls[i] = &call{raw: encode(d.outer), index: d.index, input: gjson.Parse(input), path: path, legacy: d.legacy, flows: d.flows}
		if d.legacy {
			calls[i].index = 2 * maxCalls
		}
	}
	slices.SortStableFunc(calls, func(a, b *call) int { return a.index - b.index })
	return calls
}
