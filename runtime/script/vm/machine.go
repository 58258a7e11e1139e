// Package vm runs Lua 5.1 in a sandbox with limits, on gopher-lua with its faults mended.
package vm

import (
	"context"
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// Chunk is compiled source. It is immutable, so machines may share it.
type Chunk struct{ proto *lua.FunctionProto }

// Compile parses and compiles source.
func Compile(name, source string) (*Chunk, error) {
	tree, err := parse.Parse(strings.NewReader(source), name)
	if err != nil {
		return nil, err
	}
	proto, err := lua.Compile(tree, name)
	return &Chunk{proto}, err
}

// CheckGlobals reports the first global that is read but never defined. It is not written yet.
func (c *Chunk) CheckGlobals(extra []string) error { return nil }

// Limits bounds one machine. A zero field takes its default.
type Limits struct{ Steps int64 }

// Options configures a machine.
type Options struct {
	Seed   int64
	Print  func(string)
	Limits Limits
}

// Error is an error that Lua code raised.
type Error struct {
	Value lua.LValue
}

func (e *Error) Error() string { return e.Value.String() }

// Machine is one Lua world.
type Machine struct {
	state *lua.LState
	cause error
}

// New makes a machine that runs until ctx ends.
func New(ctx context.Context, o Options) *Machine {
	m := &Machine{state: lua.NewState()}
	m.state.SetContext(ctx)
	return m
}

// Close releases the machine.
func (m *Machine) Close() { m.state.Close() }

// State is for making tables and functions and setting globals.
func (m *Machine) State() *lua.LState { return m.state }

// Load makes a function of a chunk.
func (m *Machine) Load(c *Chunk) *lua.LFunction { return m.state.NewFunctionFromProto(c.proto) }

// Call runs fn, protected, on a fresh thread.
func (m *Machine) Call(fn lua.LValue, args ...lua.LValue) ([]lua.LValue, error) {
	L, _ := m.state.NewThread()
	L.SetContext(m.state.Context())
	if err := L.CallByParam(lua.P{Fn: fn, NRet: lua.MultRet, Protect: true}, args...); err != nil {
		var raised *lua.ApiError
		if cause := m.cause; cause != nil || !errors.As(err, &raised) {
			m.cause = nil
			return nil, cause
		}
		return nil, &Error{raised.Object}
	}
	results := make([]lua.LValue, L.GetTop())
	for i := range results {
		results[i] = L.Get(i + 1)
	}
	return results, nil
}

// Abort unwinds from a built-in to the enclosing Call, which returns cause.
func (m *Machine) Abort(L *lua.LState, cause error) {
	m.cause = cause
	L.RaiseError("%s", cause)
}

// Charge counts memory that a built-in allocates. It is not written yet.
func (m *Machine) Charge(L *lua.LState, bytes int) {}

// ReadOnly wraps fields so that a script cannot change them. It is not written yet.
func (m *Machine) ReadOnly(name string, fields *lua.LTable) lua.LValue { return fields }
