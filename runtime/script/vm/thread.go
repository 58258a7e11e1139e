package vm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// thread is one Lua stack. Every protected call has its own, because gopher-lua detaches all the
// locals of a stack from their closures when it raises an error there.
type thread struct {
	*lua.LState
	m     *Machine
	stack *stackLayout
	frame **frameLayout

	parent, child *thread // the pcall or resume that this runs under, and the one that it waits for
	co            *coroutine
	nesting       int

	deepest, slots int // the frames and stack slots already charged for
	top            int // the stack's height at the last step
}

// abort is the panic that Lua code cannot catch.
type abort struct{ error }

// meter counts steps: gopher-lua asks its context for Done before every instruction.
type meter struct {
	context.Context
	t *thread
}

// Done ends the run by panicking, so it has no channel to return.
func (c *meter) Done() <-chan struct{} {
	c.t.step()
	c.t.weighInstruction()
	return nil
}

func threadOf(state *lua.LState) *thread { return state.Context().(*meter).t }

func (m *Machine) newThread() *thread {
	state, _ := m.factory.NewThread()
	t := &thread{LState: state, m: m, stack: stackOf(state), frame: frameOf(state), deepest: -1}
	state.SetContext(&meter{m.ctx, t})
	state.Panic = func(*lua.LState) {
		value := t.Get(-1)
		if text, ok := value.(lua.LString); ok && t.position() == "" {
			// RaiseError puts a space after the position even when it has none.
			value = lua.LString(strings.TrimPrefix(string(text), " "))
		}
		t.throw(value)
	}
	return t
}

func (m *Machine) takeThread() *thread {
	if len(m.idle) == 0 {
		return m.newThread()
	}
	t := m.idle[len(m.idle)-1]
	m.idle = m.idle[:len(m.idle)-1]
	return t
}

// releaseThread keeps a small thread for reuse. Its call must have returned normally.
func (m *Machine) releaseThread(t *thread) {
	if len(m.idle) < 8 && t.size() < 4*threadBytes {
		t.parent, t.co, t.nesting = nil, nil, 0
		m.idle = append(m.idle, t)
	}
}

// run calls fn as the first function of this thread. The error is an *Error or an abort.
func (t *thread) run(fn lua.LValue, args []lua.LValue) (results []lua.LValue, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		case abort:
			err = r
		default:
			err = abort{fmt.Errorf("%sinternal error: %v", t.nearest(), r)}
		}
	}()
	t.Push(fn)
	t.give(args...)
	if t.nesting > maxNesting {
		t.exceed("nesting", "more than %d pcalls or coroutines inside one another", maxNesting)
	}
	t.weighCall(fn)
	t.Call(len(args), lua.MultRet)
	results = t.from(1)
	t.SetTop(0)
	return results, nil
}

// protect calls fn, and returns its results or the error that it raised.
func (t *thread) protect(fn lua.LValue, args []lua.LValue) ([]lua.LValue, *Error) {
	t.spend(callSteps + len(args))
	inner := t.m.takeThread()
	inner.parent, inner.co, inner.nesting = t, t.co, t.nesting+1
	t.child = inner
	results, err := inner.run(fn, args)
	t.child = nil
	if err != nil {
		return nil, t.caught(err)
	}
	t.m.releaseThread(inner)
	return results, nil
}

// caught returns the Lua error that ended another thread, or carries its abort on through this one.
func (t *thread) caught(err error) *Error {
	var raised *Error
	if !errors.As(err, &raised) {
		panic(err)
	}
	t.spend(errorSteps)
	return raised
}

// call calls fn unprotected and returns its first result.
func (t *thread) call(fn lua.LValue, args ...lua.LValue) lua.LValue {
	t.spend(callSteps)
	t.step()
	t.Push(fn)
	t.give(args...)
	t.Call(len(args), 1)
	result := t.Get(-1)
	t.Pop(1)
	return result
}

// give pushes values and returns their count, as a built-in must.
func (t *thread) give(values ...lua.LValue) int {
	for _, v := range values {
		t.Push(v)
	}
	return len(values)
}

// from copies the arguments from the nth on.
func (t *thread) from(n int) []lua.LValue {
	values := make([]lua.LValue, max(0, t.GetTop()-n+1))
	for i := range values {
		values[i] = t.Get(n + i)
	}
	return values
}

func (t *thread) throw(value lua.LValue) {
	if text, ok := value.(lua.LString); ok {
		t.charge(len(text))
	}
	panic(&Error{Value: value, where: t.nearest()})
}

// fail raises a message at the line that called the running built-in.
func (t *thread) fail(format string, args ...any) {
	t.throw(lua.LString(t.nearest() + fmt.Sprintf(format, args...)))
}

// position gives "file:line: " for the innermost Lua function of this thread, if it has one.
func (t *thread) position() string {
	for f := *t.frame; f != nil; f = f.Parent {
		if !f.Fn.IsG {
			return f.position()
		}
	}
	return ""
}

// nearest is like position, but looks through pcall and resume.
func (t *thread) nearest() string {
	for ; t != nil; t = t.parent {
		if position := t.position(); position != "" {
			return position
		}
	}
	return ""
}

// positionAt gives the position of a level, counted as the error function counts them.
func (t *thread) positionAt(level int) string {
	for f := *t.frame; f != nil && level >= 0; f = f.Parent {
		t.spend(1)
		switch {
		case isOperator(f.Fn):
		case level == 0:
			return f.position()
		default:
			level -= 1 + f.TailCall
		}
	}
	if level < 0 || t.parent == nil || t.parent.co != t.co {
		return ""
	}
	return t.parent.positionAt(level)
}

func (f *frameLayout) position() string {
	if f.Fn.IsG {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", f.Fn.Proto.SourceName, f.Fn.Proto.DbgSourcePositions[max(0, f.Pc-1)])
}

// calledAs gives the name by which Lua code called the running built-in, or "?".
func (t *thread) calledAs() string {
	if caller := (*t.frame).Parent; caller != nil && !caller.Fn.IsG {
		for _, call := range caller.Fn.Proto.DbgCalls {
			if call.Pc == caller.Pc-1 {
				return call.Name
			}
		}
	}
	return "?"
}
