package script

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"harness/instruments/spell"
)

var primitives map[string]func(*run, call) int

// require refers back to this table, which a plain initialiser does not allow.
func init() {
	primitives = map[string]func(*run, call) int{
		"model_chat": (*run).modelChat,
		"tool":       (*run).tool,
		"tools":      (*run).tools,
		"extract":    (*run).extract,
		"build":      (*run).build,
		"scan":       (*run).scan,
		"residual":   (*run).residual,
		"fix":        (*run).fix,
		"test":       (*run).test,
		"guidance":   (*run).guidance,
		"keep":       (*run).keep,
		"params":     (*run).declare,
		"parallel":   (*run).parallel,
		"budget":     (*run).budget,
		"roles":      (*run).roles,
		"log":        (*run).log,
		"require":    (*run).require,
	}
}

var taskFields = []string{"spec", "lang", "code"}

func (r *run) taskTable() lua.LValue {
	fields := r.machine.State().NewTable()
	fields.RawSetString("spec", lua.LString(r.input.Task.Spec))
	fields.RawSetString("lang", lua.LString(r.input.Task.Language))
	if r.input.Task.Code != "" {
		fields.RawSetString("code", lua.LString(r.input.Task.Code))
	}
	return r.machine.ReadOnly("task", r.strict(fields, "task field", taskFields))
}

// strict makes a misspelt key an error, where Lua would give nil.
func (r *run) strict(table *lua.LTable, noun string, valid []string) *lua.LTable {
	return r.guard(table, noun, valid, func(name string) bool { return !slices.Contains(valid, name) })
}

// guard raises an error when a script reads an absent key that is wrong.
func (r *run) guard(table *lua.LTable, noun string, valid []string, wrong func(name string) bool) *lua.LTable {
	L := r.machine.State()
	meta := L.NewTable()
	meta.RawSetString("__index", L.NewFunction(func(L *lua.LState) int {
		if name := L.Get(2).String(); wrong(name) {
			L.RaiseError("unknown %s %q: %s", noun, name, spell.Hint(name, valid))
		}
		return 0
	}))
	table.Metatable = meta
	return table
}

func (r *run) budget(c call) int {
	left, table := r.host.Budget(), c.NewTable()
	table.RawSetString("calls", lua.LNumber(left.Calls))
	table.RawSetString("tokens", lua.LNumber(left.Tokens))
	table.RawSetString("seconds", lua.LNumber(left.Seconds))
	return c.give(r.strict(table, "budget field", []string{"calls", "tokens", "seconds"}))
}

func (r *run) roles(c call) int {
	table := c.NewTable()
	for _, role := range r.host.Roles() {
		table.RawSetString(role, lua.LTrue)
	}
	return c.give(table)
}

func (r *run) require(c call) int {
	name := c.text("the module's name", c.Get(1))
	if value, seen := r.loaded[name]; seen {
		if value == nil {
			c.fail("module %q is still loading: modules cannot require each other in a circle", name)
		}
		return c.give(value)
	}
	m, err := r.strategy.module(name)
	if err != nil {
		r.blameSetting(name, err)
		c.fail("%v", err)
	}
	r.loaded[name] = nil
	results, err := r.machine.Call(r.machine.Load(m.chunk), lua.LString(name))
	if err != nil {
		delete(r.loaded, name)
		r.raise(c, err)
	}
	r.loaded[name] = lua.LTrue
	if len(results) > 0 && results[0] != lua.LNil {
		r.loaded[name] = results[0]
	}
	return c.give(r.loaded[name])
}
