// Package vm runs Lua 5.1 in a sandbox with limits, on gopher-lua with its faults mended.
//
// It keeps gopher-lua's parser, values and instruction loop. The code generator and the libraries
// are its own, since gopher-lua's give wrong answers silently and cannot count time or memory.
//
// A built-in must run Lua through Machine.Call and never LState.PCall, which would catch an abort.
// It must never wait on LState.Context, which is the step counter.
package vm

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
)

var errClosed = errors.New("the Lua machine is closed")

// Options configures a machine.
type Options struct {
	// Seed starts math.random.
	Seed int64
	// Print receives each line that print writes, without a newline. It may call Abort. Nil discards them.
	Print  func(string)
	Limits Limits
}

// Error is an error that Lua code raised and did not catch.
type Error struct {
	// Value is what was raised.
	Value lua.LValue
	where string
}

// Error gives the raised text, or the position and type of a value that is not text.
func (e *Error) Error() string {
	switch v := e.Value.(type) {
	case lua.LString:
		return string(v)
	case lua.LNumber:
		return e.where + FormatNumber(v)
	}
	return e.where + "error raised with a " + e.Value.Type().String() + " value"
}

// Machine is one Lua world. Only one goroutine may use it at a time, but a built-in that blocks
// may hand it to another.
type Machine struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	options Options
	random  *rand.Rand

	// factory has no context, so the threads that it makes are not tied to one another.
	factory *lua.LState
	root    *thread
	idle    []*thread
	calls   map[*thread]bool
	started map[*coroutine]bool

	// returned holds the objects that Call gave to Go, which may keep them out of a census's sight.
	returned map[lua.LValue]bool
	// cleared holds the globals that were assigned nil, and so are not misspelt.
	cleared map[lua.LValue]bool
	// serials stand in for addresses, which differ between runs.
	serials    map[lua.LValue]int
	lastSerial int

	steps     int64
	allowance int64 // bytes that may be allocated before the next census
	buffered  int64 // bytes in strings that built-ins have not finished
}

// New makes a machine that runs until ctx ends or a limit is reached. Close it after use.
func New(ctx context.Context, o Options) *Machine {
	o.Limits.Steps = cmp.Or(o.Limits.Steps, defaultSteps)
	o.Limits.Memory = cmp.Or(o.Limits.Memory, defaultMemory)
	m := &Machine{
		options:   o,
		allowance: o.Limits.Memory,
		calls:     map[*thread]bool{},
		started:   map[*coroutine]bool{},
		returned:  map[lua.LValue]bool{},
		cleared:   map[lua.LValue]bool{},
		serials:   map[lua.LValue]int{},
		factory: lua.NewState(lua.Options{
			SkipOpenLibs:        true,
			MinimizeStackMemory: true,
			// Both are past this package's limits, so that its errors come first.
			CallStackSize:    maxDepth + 64,
			RegistryMaxSize:  4 * maxStack,
			RegistrySize:     128,
			RegistryGrowStep: 1024,
		}),
	}
	m.ctx, m.stop = context.WithCancelCause(ctx)
	m.seed(o.Seed)
	m.root = m.newThread()
	m.openLibraries()
	return m
}

// Close ends the machine's suspended coroutines. No Call may be in progress.
func (m *Machine) Close() {
	m.stop(errClosed)
	for co := range m.started {
		co.stop()
	}
}

// State is for making tables and functions and setting globals. Run code with Call.
func (m *Machine) State() *lua.LState { return m.root.LState }

// Load makes a function of a chunk, bound to this machine's globals.
func (m *Machine) Load(c *Chunk) *lua.LFunction {
	fn := m.root.NewFunctionFromProto(c.proto)
	fn.Upvalues[0] = &lua.Upvalue{}
	fn.Upvalues[0].SetValue(m.root.G.Global)
	return fn
}

// Call runs fn on a thread of its own, so calls may nest or interleave. The error is an *Error,
// a *LimitError, the cause given to Abort, or the cause of the context's end.
func (m *Machine) Call(fn lua.LValue, args ...lua.LValue) ([]lua.LValue, error) {
	t := m.takeThread()
	m.calls[t] = true
	results, err := t.run(fn, args)
	delete(m.calls, t)
	var aborted abort
	switch {
	case m.ctx.Err() != nil:
		return nil, context.Cause(m.ctx)
	case errors.As(err, &aborted):
		return nil, aborted.error
	case err != nil:
		return nil, err
	}
	m.releaseThread(t)
	for _, v := range results {
		if isObject(v) {
			m.returned[v] = true
		}
	}
	return results, nil
}

// Abort unwinds from a built-in to the enclosing Call, which returns cause. Lua cannot catch it.
func (m *Machine) Abort(cause error) { panic(abort{cause}) }

// Charge counts bytes that a built-in is about to allocate, and ends the run if they do not fit.
func (m *Machine) Charge(L *lua.LState, bytes int) { threadOf(L).charge(bytes) }

// Spend counts a built-in's work, in the time of so many instructions, and ends the run at the step limit.
func (m *Machine) Spend(L *lua.LState, steps int) { threadOf(L).spend(steps) }

// ReadOnly freezes fields and returns it. Lua reads it as any table, and a write is an error that
// gives name. Tables inside it are not frozen. Go's raw setters still work.
func (m *Machine) ReadOnly(name string, fields *lua.LTable) lua.LValue {
	meta := m.root.CreateTable(0, 2)
	if old, ok := fields.Metatable.(*lua.LTable); ok {
		old.ForEach(meta.RawSet)
	}
	meta.RawSetString("__metatable", lua.LString("read-only"))
	meta.RawSetH(readOnlyKey, lua.LString(name))
	fields.Metatable = meta
	return fields
}

func (m *Machine) seed(seed int64) {
	m.random = rand.New(rand.NewPCG(uint64(seed), 0)) //nolint:gosec // A replay needs the same numbers.
}
