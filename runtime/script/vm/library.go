package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// builtin takes its arguments from the thread, pushes its results and returns their count.
type builtin func(*thread) int

func (fn builtin) run(state *lua.LState) int {
	t := threadOf(state)
	t.spend(1)
	return fn(t)
}

// newBuiltin makes a function whose environment tells it from the host's, which have the globals.
func (t *thread) newBuiltin(fn builtin, upvalues ...lua.LValue) *lua.LFunction {
	function := t.NewClosure(fn.run, upvalues...)
	function.Env = t.G.Registry
	return function
}

// entry names a built-in. Libraries are lists, so that pairs sees them in a fixed order.
type entry struct {
	name string
	fn   builtin
}

var libraries = []struct {
	name    string
	entries []entry
}{
	{"coroutine", coroutineLibrary}, {"math", mathLibrary}, {"string", stringLibrary}, {"table", tableLibrary},
}

func libraryNames() []string {
	names := []string{"_G", "_VERSION", "ipairs", "pairs"}
	for _, e := range baseLibrary {
		names = append(names, e.name)
	}
	for _, library := range libraries {
		names = append(names, library.name)
	}
	return names
}

func (m *Machine) openLibraries() {
	t, globals := m.root, m.root.G.Global
	fill := func(table *lua.LTable, entries []entry) *lua.LTable {
		for _, e := range entries {
			table.RawSetString(e.name, t.newBuiltin(e.fn))
		}
		return table
	}
	create := func(entries []entry) *lua.LTable { return fill(t.CreateTable(0, len(entries)), entries) }

	globals.RawSetString("_G", globals)
	globals.RawSetString("_VERSION", lua.LString(lua.LuaVersion))
	fill(globals, baseLibrary)
	fill(globals, []entry{
		{"ipairs", iterate(t.newBuiltin(nextItem), lua.LNumber(0))},
		{"pairs", iterate(globals.RawGetString("next"), lua.LNil)},
	})
	for _, library := range libraries {
		globals.RawSetString(library.name, create(library.entries))
	}
	numbers := globals.RawGetString("math").(*lua.LTable)
	numbers.RawSetString("huge", lua.LNumber(math.Inf(1)))
	numbers.RawSetString("pi", lua.LNumber(math.Pi))

	hidden := create(fallbacks)
	for _, sample := range []lua.LValue{lua.LNil, lua.LTrue, lua.LNumber(0), &lua.LFunction{}, t.LState} {
		t.SetMetatable(sample, hidden)
	}
	text := create(fallbacks)
	text.RawSetString("__index", globals.RawGetString("string"))
	t.SetMetatable(lua.LString(""), text)
	// A script can hide the metatable of strings behind __metatable, but not from a census.
	t.G.Registry.RawSetString("string metatable", text)
}

func (t *thread) failArgument(n int, problem string) {
	t.fail("bad argument #%d to '%s' (%s)", n, t.calledAs(), problem)
}

func (t *thread) failType(n int, want string) {
	got := "no value"
	if n <= t.GetTop() {
		got = t.Get(n).Type().String()
	}
	t.failArgument(n, want+" expected, got "+got)
}

// value returns the nth argument, which may be nil but must be there.
func (t *thread) value(n int) lua.LValue {
	if n > t.GetTop() {
		t.failArgument(n, "value expected")
	}
	return t.Get(n)
}

func (t *thread) text(n int) string {
	s, ok := t.asText(t.Get(n))
	if !ok {
		t.failType(n, "string")
	}
	return s
}

func (t *thread) number(n int) float64 {
	f, ok := t.asNumber(t.Get(n))
	if !ok {
		t.failType(n, "number")
	}
	return float64(f)
}

// integer truncates the nth argument, and clamps it so that sums of two cannot overflow.
func (t *thread) integer(n int) int {
	const bound = math.MaxInt >> 2
	f := t.number(n)
	if math.IsNaN(f) {
		return 0
	}
	return int(max(-bound, min(f, bound)))
}

func (t *thread) integerOr(n, fallback int) int {
	if t.Get(n) == lua.LNil {
		return fallback
	}
	return t.integer(n)
}

func (t *thread) firstTable() *lua.LTable {
	table, ok := t.Get(1).(*lua.LTable)
	if !ok {
		t.failType(1, "table")
	}
	return table
}

func (t *thread) function(n int) *lua.LFunction {
	fn, ok := t.Get(n).(*lua.LFunction)
	if !ok {
		t.failType(n, "function")
	}
	return fn
}
