package script

import (
	"fmt"
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"harness/instruments/spell"
	"harness/runtime/script/vm"
)

// What a primitive's work costs, in the machine's steps.
const (
	keySteps     = 5
	valueSteps   = 10
	viewSteps    = 1500
	branchSteps  = 500
	bytesPerStep = 4
)

// call is one call of a primitive. Its checks raise errors that carry the script's file and line.
type call struct {
	*lua.LState
	machine *vm.Machine
	name    string
	// taken counts the bytes read for a model or a tool, since one long string can be given many times.
	taken *int
}

func (r *run) bind(name string, primitive func(*run, call) int) *lua.LFunction {
	return r.machine.State().NewFunction(func(L *lua.LState) int { return primitive(r, call{L, r.machine, name, new(int)}) })
}

// charge counts bytes that are about to be allocated, and spend counts work.
func (c call) charge(bytes int) { c.machine.Charge(c.LState, bytes) }
func (c call) spend(steps int)  { c.machine.Spend(c.LState, steps) }

func (c call) fail(format string, args ...any) {
	c.RaiseError("%s: %s", c.name, fmt.Sprintf(format, args...))
}

func (c call) give(values ...lua.LValue) int {
	for _, value := range values {
		c.Push(value)
	}
	return len(values)
}

func (c call) text(what string, value lua.LValue) string {
	text, ok := value.(lua.LString)
	if !ok {
		c.fail("%s must be a string, not %s", what, describe(value))
	}
	return string(text)
}

// unicode is text that JSON can hold. Lua cuts strings by bytes, and mending a split character here keeps a
// request equal to its recording.
func (c call) unicode(what string, value lua.LValue) string {
	text := c.text(what, value)
	c.take(len(text))
	c.spend(len(text) / (4 * bytesPerStep))
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (c call) take(bytes int) {
	if *c.taken += bytes; *c.taken > maxPromptBytes {
		c.fail("its input is over the limit of %d MiB", maxPromptBytes>>20)
	}
}

func (c call) optional(what string, value lua.LValue) string {
	if value == lua.LNil {
		return ""
	}
	return c.unicode(what, value)
}

func (c call) number(what string, value lua.LValue) float64 {
	number, ok := value.(lua.LNumber)
	if !ok || math.IsNaN(float64(number)) {
		c.fail("%s must be a number, not %s", what, describe(value))
	}
	return float64(number)
}

func (c call) integer(what string, value lua.LValue, least, most int) int {
	number := c.number(what, value)
	if number != math.Trunc(number) || number < float64(least) || number > float64(most) {
		c.fail("%s must be a whole number from %d to %d, not %s", what, least, most, value)
	}
	return int(number)
}

func (c call) table(what string, value lua.LValue) *lua.LTable {
	table, ok := value.(*lua.LTable)
	if !ok {
		c.fail("%s must be a table, not %s", what, describe(value))
	}
	return table
}

func (c call) oneOf(noun, name string, valid []string) string {
	if !slices.Contains(valid, name) {
		c.fail("unknown %s %q: %s", noun, name, spell.Hint(name, valid))
	}
	return name
}

// record is a table whose keys are all among valid.
func (c call) record(what string, value lua.LValue, noun string, valid ...string) *lua.LTable {
	table := c.table(what, value)
	for _, key := range c.keys(table) {
		c.oneOf(noun, key.String(), valid)
	}
	return table
}

// list is the items of a table that has no other keys, and no holes.
func (c call) list(what string, value lua.LValue) []lua.LValue {
	table := c.table(what, value)
	items, ok := sequence(table, len(c.keys(table)))
	if !ok {
		c.fail("%s must be a list, with no named fields and no nil items", what)
	}
	c.take(itemBytes * len(items))
	return items
}

// keys lists a table's keys in the order of pairs.
func (c call) keys(table *lua.LTable) []lua.LValue {
	var all []lua.LValue
	for key, _ := table.Next(lua.LNil); key != lua.LNil; key, _ = table.Next(key) {
		c.spend(keySteps)
		all = append(all, key)
	}
	return all
}

// sequence is the items of a table with so many keys, if those are 1, 2 and so on.
func sequence(table *lua.LTable, keys int) ([]lua.LValue, bool) {
	items := make([]lua.LValue, keys)
	for i := range items {
		if items[i] = table.RawGet(lua.LNumber(i + 1)); items[i] == lua.LNil {
			return nil, false
		}
	}
	return items, true
}

func describe(value lua.LValue) string {
	if value == lua.LNil {
		return "nil"
	}
	if table, ok := value.(*lua.LTable); ok {
		switch {
		case table.RawGetString("finish_reason") != lua.LNil:
			return "a reply (use extract(reply) or reply.text)"
		case table.RawGetString("code") != lua.LNil && table.RawGetString("instruments") != lua.LNil:
			return "a verdict (use verdict.code)"
		case table.RawGetString("status") != lua.LNil:
			return "a table with a status and no code"
		}
	}
	return "a " + value.Type().String()
}
