package vm

import (
	"iter"

	lua "github.com/yuin/gopher-lua"
)

const (
	suspended = "suspended"
	running   = "running"
	normal    = "normal"
	dead      = "dead"
)

var coroutineLibrary = []entry{
	{"create", func(t *thread) int { return t.give(t.newCoroutine().thread.LState) }},
	{"resume", coroutineResume},
	{"running", coroutineRunning},
	{"status", func(t *thread) int { return t.give(lua.LString(t.coroutine(1).status)) }},
	{"wrap", coroutineWrap},
	{"yield", coroutineYield},
}

// coroutine runs on a goroutine, because gopher-lua's own cannot yield through a Go function.
type coroutine struct {
	thread *thread
	status string
	passed []lua.LValue // the values on their way in or out
	err    error

	enter func() (struct{}, bool)
	yield func(struct{}) bool
	stop  func()
}

func (t *thread) newCoroutine() *coroutine {
	fn := t.function(1)
	t.charge(threadBytes)
	co := &coroutine{thread: t.m.newThread(), status: suspended}
	co.thread.co = co
	co.thread.Push(fn) // where a census finds it
	return co
}

func (t *thread) coroutine(n int) *coroutine {
	state, ok := t.Get(n).(*lua.LState)
	if !ok {
		t.failArgument(n, "coroutine expected")
	}
	return threadOf(state).co
}

func (co *coroutine) run(yield func(struct{}) bool) {
	t := co.thread
	fn, args := t.Get(1), co.take()
	t.SetTop(0)
	co.yield = yield
	co.passed, co.err = t.run(fn, args)
	co.status = dead
	delete(t.m.started, co)
}

func (co *coroutine) take() []lua.LValue {
	values := co.passed
	co.passed = nil
	return values
}

// resume runs co until it yields or ends, and returns its values or its error.
func (t *thread) resume(co *coroutine, args []lua.LValue) ([]lua.LValue, *Error) {
	if co.status != suspended {
		return nil, &Error{Value: lua.LString("cannot resume " + co.status + " coroutine")}
	}
	t.spend(2*numberSteps + len(args))
	if co.enter == nil {
		co.enter, co.stop = iter.Pull(co.run)
		t.m.started[co] = true
	}
	if t.co != nil {
		t.co.status = normal
	}
	co.status, co.passed = running, args
	t.child, co.thread.parent, co.thread.nesting = co.thread, t, t.nesting+1
	co.enter()
	t.child, co.thread.parent = nil, nil
	if t.co != nil {
		t.co.status = running
	}
	if err := co.err; err != nil {
		co.err = nil
		return nil, t.caught(err)
	}
	return co.take(), nil
}

func coroutineResume(t *thread) int {
	results, raised := t.resume(t.coroutine(1), t.from(2))
	if raised != nil {
		return t.give(lua.LFalse, raised.Value)
	}
	return t.give(lua.LTrue) + t.give(results...)
}

func coroutineWrap(t *thread) int {
	co := t.newCoroutine()
	call := builtin(func(t *thread) int {
		results, raised := t.resume(co, t.from(1))
		if raised == nil {
			return t.give(results...)
		}
		if text, ok := t.asText(raised.Value); ok {
			t.throw(lua.LString(t.positionAt(1) + text))
		}
		panic(raised)
	})
	return t.give(t.newBuiltin(call, co.thread.LState)) // The upvalue is for a census.
}

func coroutineYield(t *thread) int {
	co := t.co
	if co == nil {
		t.fail("attempt to yield from outside a coroutine")
	}
	co.status, co.passed = suspended, t.from(1)
	if !co.yield(struct{}{}) {
		panic(abort{errClosed})
	}
	return t.give(co.take()...)
}

func coroutineRunning(t *thread) int {
	if t.co == nil {
		return t.give(lua.LNil)
	}
	return t.give(t.co.thread.LState)
}
