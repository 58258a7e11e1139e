package vm

import (
	"context"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Limits bounds one machine. A zero field takes its default. Both are counted and not sampled, so
// a script reaches them at the same place in every run.
type Limits struct {
	// Steps bounds instructions, and the like amount of work inside built-ins.
	Steps int64
	// Memory bounds the estimated bytes that a script can reach. Garbage does not count.
	Memory int64
}

const (
	defaultSteps  = 50_000_000
	defaultMemory = 128 << 20

	maxDepth   = 10_000  // calls on one thread
	maxStack   = 1 << 18 // values on one thread
	maxNesting = 200     // pcalls and resumes inside one another
	maxCalls   = 4096    // Machine.Calls in progress
	maxResults = 8000    // values from unpack or string.byte
	maxList    = 1 << 21 // items in a list
)

// What work costs, roughly in the time of one instruction.
const (
	callSteps      = 3
	errorSteps     = 500
	printSteps     = 100
	numberSteps    = 10
	hashedPerStep  = 256 // bytes
	copiedPerStep  = 64  // bytes
	scannedPerStep = 8   // bytes
)

// gopher-lua fills a table's array up to any index below MaxArrayIndex, so by default t[6e7] = 1
// takes a gigabyte. It has no setting for one state.
func init() { lua.MaxArrayIndex = maxList + 1 }

// LimitError says which limit ended a run, and where.
type LimitError struct {
	// Limit is "step", "memory", "recursion", "nesting" or "list".
	Limit string
	text  string
}

// Error reads "file:line: NAME limit exceeded: …".
func (e *LimitError) Error() string { return e.text }

// exceed ends every call of the machine.
func (t *thread) exceed(limit, format string, args ...any) {
	t.m.stop(&LimitError{limit, t.nearest() + limit + " limit exceeded: " + fmt.Sprintf(format, args...)})
	panic(abort{context.Cause(t.m.ctx)})
}

// step accounts for one instruction, and for what the last one did to the stack.
func (t *thread) step() {
	// One instruction can copy thousands of varargs.
	pushed := max(0, t.stack.top-t.top)
	t.top = t.stack.top
	t.spend(1 + pushed/4)
	if f := *t.frame; f != nil && (f.Idx > t.deepest || len(t.stack.array) > t.slots) {
		t.grow(f.Idx)
	}
	if len(t.m.calls) > maxCalls {
		t.exceed("nesting", "more than %d calls from the host in progress", maxCalls)
	}
}

// weighInstruction accounts for the instructions that can cost far more than one step.
func (t *thread) weighInstruction() {
	f := *t.frame
	instruction := int(f.Fn.Proto.Code[f.Pc-1])
	switch instruction >> 26 {
	case lua.OP_EQ, lua.OP_GETTABLE:
		if operand := instruction >> 9 & 0x1ff; operand < constantFlag {
			t.weighKey(t.stack.array[f.LocalBase+operand])
		} else {
			t.weighKey(f.Fn.Proto.Constants[operand-constantFlag])
		}
	case lua.OP_CALL, lua.OP_TAILCALL:
		t.weighCall(t.stack.array[f.LocalBase+instruction>>18&0xff])
	}
}

// weighKey accounts for hashing v or testing it for equality, and returns it.
func (t *thread) weighKey(v lua.LValue) lua.LValue {
	if s, ok := v.(lua.LString); ok && len(s) >= hashedPerStep {
		t.spend(len(s) / hashedPerStep)
	}
	return v
}

// weighCall assumes that a host's built-in makes a table, so that it need charge only for more.
func (t *thread) weighCall(v lua.LValue) {
	if fn, ok := v.(*lua.LFunction); ok && fn.IsG && fn.Env == t.G.Global {
		t.charge(hostCallBytes)
	}
}

func (t *thread) grow(depth int) {
	if depth >= maxDepth || t.stack.top > maxStack {
		t.exceed("recursion", "more than %d calls or %d values on the stack; look for a function that always calls itself", maxDepth, maxStack)
	}
	before := t.size()
	if t.slots == 0 {
		before = 0
	}
	if len(t.stack.array) > t.slots {
		t.spend(t.slots * slotBytes / copiedPerStep)
	}
	t.deepest, t.slots = max(t.deepest, depth), len(t.stack.array)
	t.charge(t.size() - before)
}

// spend counts work, and is where a run notices that its context has ended.
func (t *thread) spend(steps int) {
	m := t.m
	m.steps += int64(steps)
	if m.steps > m.options.Limits.Steps {
		t.exceed("step", "more than %d steps; look for an endless loop or a slow pattern", m.options.Limits.Steps)
	}
	if m.ctx.Err() != nil {
		panic(abort{context.Cause(m.ctx)})
	}
}

// charge counts bytes that are about to be allocated. Once they may no longer fit, a census finds
// how much of what was charged is garbage.
func (t *thread) charge(bytes int) {
	m, limit := t.m, t.m.options.Limits.Memory
	if int64(bytes) > m.allowance {
		free := limit - t.census()
		if int64(bytes) > free {
			t.exceed("memory", "more than %.4g MiB in use; look for a string or table that keeps growing", float64(limit)/(1<<20))
		}
		// The floor keeps a script near the limit from taking a census at every allocation.
		m.allowance = max(free, int64(bytes)+limit/4)
	}
	m.allowance -= int64(bytes)
	t.spend(bytes / copiedPerStep)
}

// newString copies s, so that a short piece does not keep a long string alive unseen.
func (t *thread) newString(s string) lua.LValue {
	t.charge(stringBytes + len(s))
	return lua.LString(strings.Clone(s))
}

// buffer is a string that counts as memory in use while it is built.
type buffer struct {
	t    *thread
	text strings.Builder
}

func (b *buffer) add(s string) {
	if room := b.text.Cap(); b.text.Len()+len(s) > room {
		b.t.charge(2*room + len(s))
		b.text.Grow(len(s))
		b.t.m.buffered += int64(b.text.Cap() - room)
	}
	b.text.WriteString(s)
}

// build returns the string that fill writes.
func (t *thread) build(fill func(*buffer)) lua.LValue {
	b := buffer{t: t}
	defer func() { t.m.buffered -= int64(b.text.Cap()) }()
	t.charge(stringBytes)
	fill(&b)
	return lua.LString(b.text.String())
}
