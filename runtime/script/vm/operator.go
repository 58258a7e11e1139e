package vm

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Generated code calls these in place of instructions that allocate or are wrong. They are
// constants of a chunk that hold no state, and no script can get at them.
var (
	setOperator         = newOperator(func(t *thread) int { t.set(t.Get(1), t.Get(2), t.Get(3)); return 0 })
	chargeOperator      = newOperator(func(t *thread) int { t.charge(t.integer(1)); return 0 })
	lessOperator        = newOperator(func(t *thread) int { return t.give(lua.LBool(t.less(t.Get(1), t.Get(2)))) })
	lessEqualOperator   = newOperator(lessEqual)
	moduloOperator      = newOperator(arithmetic("__mod", modulo))
	concatOperator      = newOperator(concat)
	tableOperator       = newOperator(newTable)
	listOperator        = newOperator(storeList)
	boundsOperator      = newOperator(forBounds)
	setGlobalOperator   = newOperator(setGlobal)
	checkGlobalOperator = newOperator(checkGlobal)
)

// fallbacks are the metamethods of strings, numbers, nil and the like. They replace gopher-lua's
// coercion, which reads "010" as 8, and its messages, which can hold an address.
var fallbacks = []entry{
	{"__add", arithmetic("__add", func(a, b float64) float64 { return a + b })},
	{"__sub", arithmetic("__sub", func(a, b float64) float64 { return a - b })},
	{"__mul", arithmetic("__mul", func(a, b float64) float64 { return a * b })},
	{"__div", arithmetic("__div", func(a, b float64) float64 { return a / b })},
	{"__pow", arithmetic("__pow", math.Pow)},
	{"__unm", func(t *thread) int { return t.give(-t.operand(t.Get(1))) }},
	{"__len", func(t *thread) int { t.fail("attempt to get length of a %s value", t.Get(1).Type()); return 0 }},
	{"__index", func(t *thread) int { t.failIndex(t.Get(1), t.Get(2)); return 0 }},
	{"__call", failCall},
}

func newOperator(fn builtin) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: fn.run} }

// isOperator tells the operators, which are no level of the stack, from functions made by a state.
func isOperator(fn *lua.LFunction) bool { return fn.Env == nil }

// metamethod finds a handler in a script's own metatable.
func metamethod(v lua.LValue, event string) lua.LValue {
	if meta, ok := metatable(v).(*lua.LTable); ok {
		return meta.RawGetString(event)
	}
	return lua.LNil
}

func metatable(v lua.LValue) lua.LValue {
	switch v := v.(type) {
	case *lua.LTable:
		return v.Metatable
	case *lua.LUserData:
		return v.Metatable
	}
	return lua.LNil
}

func eitherMetamethod(a, b lua.LValue, event string) lua.LValue {
	if handler := metamethod(a, event); handler != lua.LNil {
		return handler
	}
	return metamethod(b, event)
}

func failCall(t *thread) int {
	if name := t.calledAs(); name != "?" {
		t.fail("attempt to call '%s' (a %s value)", name, t.Get(1).Type())
	}
	t.throw(lua.LString(t.position() + "attempt to call a " + t.Get(1).Type().String() + " value"))
	return 0
}

func (t *thread) failIndex(object, key lua.LValue) {
	if name, ok := key.(lua.LString); ok {
		t.fail("attempt to index a %s value with key '%.60s'", object.Type(), string(name))
	}
	t.fail("attempt to index a %s value", object.Type())
}

func (t *thread) operand(v lua.LValue) lua.LNumber {
	n, ok := t.asNumber(v)
	if !ok {
		t.fail("attempt to perform arithmetic on a %s value", v.Type())
	}
	return n
}

func arithmetic(event string, apply func(a, b float64) float64) builtin {
	return func(t *thread) int {
		a, b := t.Get(1), t.Get(2)
		if handler := eitherMetamethod(a, b, event); handler != lua.LNil {
			return t.give(t.call(handler, a, b))
		}
		return t.give(lua.LNumber(apply(float64(t.operand(a)), float64(t.operand(b)))))
	}
}

// modulo follows the manual's formula. The conversion forbids a fused multiply-add.
func modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }

func (t *thread) less(a, b lua.LValue) bool {
	if x, y, ok := both[lua.LString](a, b); ok {
		t.spend(min(len(x), len(y)) / copiedPerStep)
		return x < y
	}
	return t.LessThan(a, b)
}

func lessEqual(t *thread) int {
	a, b := t.Get(1), t.Get(2)
	if x, y, ok := both[lua.LNumber](a, b); ok {
		return t.give(lua.LBool(x <= y))
	}
	if a.Type() != b.Type() {
		t.fail("attempt to compare %s with %s", a.Type(), b.Type())
	}
	if handler := metamethod(a, "__le"); handler != lua.LNil && handler == metamethod(b, "__le") {
		return t.give(lua.LBool(lua.LVAsBool(t.call(handler, a, b))))
	}
	return t.give(lua.LBool(!t.less(b, a)))
}

func both[T lua.LValue](a, b lua.LValue) (T, T, bool) {
	x, first := a.(T)
	y, second := b.(T)
	return x, y, first && second
}

// concat joins its arguments from the right, each run of strings and numbers at once.
func concat(t *thread) int {
	for top := t.GetTop(); top > 1; top = t.GetTop() {
		first := top + 1
		for first > 1 && lua.LVCanConvToString(t.Get(first-1)) {
			first--
		}
		var joined lua.LValue
		if first < top {
			joined = t.join(first, top)
		} else {
			first = top - 1
			joined = t.concatObjects(t.Get(first), t.Get(top))
		}
		t.SetTop(first)
		t.Replace(first, joined)
	}
	return 1
}

func (t *thread) join(first, last int) lua.LValue {
	parts, size := make([]string, 0, 8), stringBytes
	for i := first; i <= last; i++ {
		part := t.text(i)
		parts, size = append(parts, part), size+len(part)
	}
	t.charge(size)
	t.spend(callSteps)
	return lua.LString(strings.Join(parts, ""))
}

func (t *thread) concatObjects(a, b lua.LValue) lua.LValue {
	handler := eitherMetamethod(a, b, "__concat")
	if handler == lua.LNil {
		if lua.LVCanConvToString(a) {
			a = b
		}
		t.fail("attempt to concatenate a %s value", a.Type())
	}
	return t.call(handler, a, b)
}

func forBounds(t *thread) int {
	for i, part := range [...]string{"initial value", "limit", "step"} {
		n, ok := t.asNumber(t.Get(i + 1))
		if !ok {
			t.fail("'for' %s must be a number", part)
		}
		t.Push(n)
	}
	return 3
}

func setGlobal(t *thread) int {
	name, value := t.Get(1), t.Get(2)
	if value == lua.LNil {
		t.m.cleared[name] = true
	}
	t.set(t.G.Global, name, value)
	return 0
}

// checkGlobal is called with the name and value of a global that read as nil or false.
func checkGlobal(t *thread) int {
	if t.Get(2) != lua.LNil || t.m.cleared[t.Get(1)] {
		return 0
	}
	var known []string
	for key := range layoutOf(t.G.Global).strdict {
		t.spend(numberSteps * len(key))
		known = append(known, key)
	}
	t.fail("%s", unknownGlobal(t.text(1), known))
	return 0
}
