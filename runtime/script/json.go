package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"harness/instruments/jsonsize"
	"harness/instruments/spell"
)

const (
	maxJSONDepth = 200
	// maxJSONBytes also stops a small table that shares its parts from growing exponentially.
	maxJSONBytes = 16 << 20
	// maxDecodedBytes is all the memory that a script has.
	maxDecodedBytes = 128 << 20
	// Rough sizes in memory, for the machine's limit.
	valueBytes, tableBytes = 64, 400
)

var jsonFunctions = []string{"encode", "decode", "null"}

func (r *run) jsonTable() lua.LValue {
	table := r.machine.State().NewTable()
	table.RawSetString("encode", r.bind("json.encode", (*run).jsonEncode))
	table.RawSetString("decode", r.bind("json.decode", (*run).jsonDecode))
	table.RawSetString("null", r.null)
	return r.strict(table, "json field", jsonFunctions)
}

func (r *run) jsonEncode(c call) int {
	text, err := r.encode(c, c.Get(1))
	if err != nil {
		c.fail("%v", err)
	}
	return c.give(lua.LString(text))
}

// jsonDecode returns its complaint, since bad text from a model is a value.
func (r *run) jsonDecode(c call) int {
	text := c.text("its argument", c.Get(1))
	if len(text) > maxJSONBytes {
		return c.give(lua.LNil, lua.LString("the text is over the limit of 16 MiB"))
	}
	value, err := r.decode(c, []byte(text))
	if err != nil {
		return c.give(lua.LNil, lua.LString(err.Error()))
	}
	return c.give(value)
}

// decode charges for the whole value first, since the machine cannot see a table that is still being built.
func (r *run) decode(c call, data []byte) (lua.LValue, error) {
	c.spend(len(data) / bytesPerStep)
	counted := jsonsize.Of(data)
	values := counted.Values + counted.Keys
	size := len(data) + values*valueBytes + counted.Containers*tableBytes
	if size > maxDecodedBytes {
		return nil, fmt.Errorf("the values would take more than the limit of %d MiB", maxDecodedBytes>>20)
	}
	c.charge(size)
	c.spend(values * valueSteps)
	var decoded any
	if err := json.Unmarshal(data, &decoded); err != nil {
		return nil, err
	}
	return r.fromJSON(c, decoded), nil
}

// value gives Lua a Go struct in its JSON shape, so that a script and a user of --json see the same names.
func (r *run) value(c call, value any) lua.LValue {
	c.spend(viewSteps)
	data, err := json.Marshal(value)
	r.check(err)
	table, err := r.decode(c, data)
	if err != nil {
		r.machine.Abort(fmt.Errorf("%s %s: %w", c.Where(1), c.name, err))
	}
	// Scripts may add fields of their own, so only a near miss of a real one is an error.
	valid := jsonFields(value)
	return r.guard(table.(*lua.LTable), "field", valid, func(name string) bool { return spell.Slip(name, valid) })
}

func jsonFields(value any) []string {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

func (r *run) fromJSON(c call, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		table := c.CreateTable(len(value), 0)
		for _, item := range value {
			if item == nil {
				table.Append(r.null) // nil would end the list early.
			} else {
				table.Append(r.fromJSON(c, item))
			}
		}
		return table
	case map[string]any:
		table := c.CreateTable(0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(key, r.fromJSON(c, value[key]))
		}
		return table
	}
	return lua.LNil
}

func (r *run) encode(c call, value lua.LValue) (string, error) {
	e := encoding{call: c, null: r.null}
	plain, err := e.toJSON(value, 0)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(plain); err != nil {
		return "", err
	}
	c.charge(text.Len())
	c.spend(text.Len() / bytesPerStep)
	return strings.TrimSuffix(text.String(), "\n"), nil
}

// encoding is one conversion from Lua, with the bytes that it has produced.
type encoding struct {
	call
	null lua.LValue
	size int
}

func (e *encoding) toJSON(value lua.LValue, depth int) (any, error) {
	if e.size > maxJSONBytes {
		return nil, errors.New("the result is over the limit of 16 MiB")
	}
	switch value := value.(type) {
	case lua.LBool:
		return bool(value), nil
	case lua.LNumber:
		return float64(value), nil
	case lua.LString:
		e.size += len(value)
		return string(value), nil
	case *lua.LTable:
		if depth == maxJSONDepth {
			return nil, fmt.Errorf("a table contains itself, or is nested over %d deep", maxJSONDepth)
		}
		return e.tableToJSON(value, depth+1)
	}
	if value == lua.LNil || value == e.null {
		return nil, nil
	}
	return nil, fmt.Errorf("cannot encode %s", describe(value))
}

func (e *encoding) tableToJSON(table *lua.LTable, depth int) (_ any, err error) {
	keys := e.keys(table)
	// The items count before any is entered: a table that holds itself would else be copied at every depth.
	e.size += 8 * len(keys)
	e.spend(valueSteps + keySteps*len(keys))
	if items, isList := sequence(table, len(keys)); isList {
		list := make([]any, len(items))
		for i, item := range items {
			if list[i], err = e.toJSON(item, depth); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	object := map[string]any{}
	for _, key := range keys {
		if key.Type() != lua.LTString && key.Type() != lua.LTNumber {
			return nil, fmt.Errorf("cannot encode %s as a key", describe(key))
		}
		e.size += len(key.String())
		if object[key.String()], err = e.toJSON(table.RawGet(key), depth); err != nil {
			return nil, err
		}
	}
	return object, nil
}
