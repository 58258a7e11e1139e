package vm

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var baseLibrary = []entry{
	{"assert", baseAssert},
	{"error", baseError},
	{"getmetatable", baseGetMetatable},
	{"next", baseNext},
	{"pcall", basePcall},
	{"print", basePrint},
	{"rawequal", func(t *thread) int { return t.give(lua.LBool(t.RawEqual(t.value(1), t.weighKey(t.value(2))))) }},
	{"rawget", func(t *thread) int { return t.give(t.firstTable().RawGet(t.weighKey(t.value(2)))) }},
	{"rawset", func(t *thread) int { t.store(t.firstTable(), t.value(2), t.value(3)); return t.give(t.Get(1)) }},
	{"select", baseSelect},
	{"setmetatable", baseSetMetatable},
	{"tonumber", baseToNumber},
	{"tostring", func(t *thread) int { return t.give(t.describe(t.value(1))) }},
	{"type", func(t *thread) int { return t.give(lua.LString(t.value(1).Type().String())) }},
	{"unpack", baseUnpack},
	{"xpcall", baseXpcall},
}

func baseAssert(t *thread) int {
	if lua.LVAsBool(t.value(1)) {
		return t.GetTop()
	}
	if t.Get(2) == lua.LNil {
		t.fail("assertion failed!")
	}
	t.throw(lua.LString(t.positionAt(1) + t.text(2)))
	return 0
}

func baseError(t *thread) int {
	value, level := t.Get(1), t.integerOr(2, 1)
	if text, ok := t.asText(value); ok && level > 0 {
		value = lua.LString(t.positionAt(level) + text)
	}
	t.throw(value)
	return 0
}

func basePcall(t *thread) int {
	results, raised := t.protect(t.value(1), t.from(2))
	if raised != nil {
		return t.give(lua.LFalse, raised.Value)
	}
	return t.give(lua.LTrue) + t.give(results...)
}

func baseXpcall(t *thread) int {
	handler := t.value(2)
	results, raised := t.protect(t.Get(1), nil)
	if raised == nil {
		return t.give(lua.LTrue) + t.give(results...)
	}
	results, raised = t.protect(handler, []lua.LValue{raised.Value})
	if raised != nil {
		return t.give(lua.LFalse, lua.LString("error in error handling"))
	}
	return t.give(lua.LFalse, append(results, lua.LNil)[0])
}

func baseGetMetatable(t *thread) int {
	v := t.value(1)
	if v.Type() != lua.LTString && metatable(v) == lua.LNil {
		return t.give(lua.LNil)
	}
	return t.give(t.GetMetatable(v))
}

func baseSetMetatable(t *thread) int {
	table, meta := t.firstTable(), t.Get(2)
	if t.GetTop() < 2 || meta != lua.LNil && meta.Type() != lua.LTTable {
		t.failArgument(2, "nil or table expected")
	}
	if metamethod(table, "__metatable") != lua.LNil {
		t.fail("cannot change a protected metatable")
	}
	table.Metatable = meta
	return t.give(table)
}

func baseNext(t *thread) int {
	key, value := t.next(t.firstTable(), t.weighKey(t.Get(2)))
	if key == lua.LNil {
		return t.give(key)
	}
	return t.give(key, value)
}

func nextItem(t *thread) int {
	index := t.integer(2) + 1
	if value := item(t.firstTable(), index); value != lua.LNil {
		return t.give(lua.LNumber(index), value)
	}
	return 0
}

// iterate makes pairs or ipairs.
func iterate(next, start lua.LValue) builtin {
	return func(t *thread) int { return t.give(next, t.firstTable(), start) }
}

func basePrint(t *thread) int {
	t.spend(printSteps)
	line := t.build(func(b *buffer) {
		for i := 1; i <= t.GetTop(); i++ {
			text, ok := t.asText(t.describe(t.Get(i)))
			if !ok {
				t.fail("'tostring' must return a string to 'print'")
			}
			if i > 1 {
				b.add("\t")
			}
			b.add(text)
		}
	}).String()
	// The host may keep every line, so the steps bound their total.
	t.spend(len(line))
	if t.m.options.Print != nil {
		t.m.options.Print(line)
	}
	return 0
}

// describe is tostring. It numbers objects in the order that it first meets them.
func (t *thread) describe(v lua.LValue) lua.LValue {
	if handler := metamethod(v, "__tostring"); handler != lua.LNil {
		return t.call(handler, v)
	}
	if n, ok := v.(lua.LNumber); ok {
		t.spend(numberSteps)
		return t.newString(FormatNumber(n))
	}
	if !isObject(v) {
		return lua.LString(v.String())
	}
	t.charge(keyBytes)
	t.spend(numberSteps)
	if t.m.serials[v] == 0 {
		t.m.lastSerial++
		t.m.serials[v] = t.m.lastSerial
	}
	return lua.LString(fmt.Sprintf("%s: 0x%08x", v.Type(), t.m.serials[v]))
}

func baseSelect(t *thread) int {
	count := t.GetTop() - 1
	if s, ok := t.Get(1).(lua.LString); ok && strings.HasPrefix(string(s), "#") {
		return t.give(lua.LNumber(count))
	}
	n := t.integer(1)
	if n < 0 {
		n += count + 1
	}
	if n < 1 {
		t.failArgument(1, "index out of range")
	}
	return max(0, count-n+1)
}

func baseToNumber(t *thread) int {
	base := t.integerOr(2, 10)
	if base == 10 {
		if n, ok := t.asNumber(t.value(1)); ok {
			return t.give(n)
		}
		return t.give(lua.LNil)
	}
	text := t.text(1)
	if base < 2 || base > 36 {
		t.failArgument(2, "base out of range")
	}
	t.spend(numberSteps + len(text)/2)
	text = strings.TrimPrefix(strings.ToLower(strings.Trim(text, spaces)), "+")
	if base == 16 {
		text = strings.TrimPrefix(text, "0x")
	}
	n, err := strconv.ParseUint(text, base, 64)
	if err != nil {
		return t.give(lua.LNil)
	}
	return t.give(lua.LNumber(n))
}

func baseUnpack(t *thread) int {
	table := t.firstTable()
	first, last := t.integerOr(2, 1), t.integerOr(3, table.Len())
	count := max(0, last-first+1)
	if count > maxResults {
		t.fail("too many results to unpack")
	}
	t.spend(count)
	for i := first; i <= last; i++ {
		t.Push(item(table, i))
	}
	return count
}
