package vm

import (
	"maps"

	lua "github.com/yuin/gopher-lua"
)

// Estimates of what gopher-lua's objects take on a 64-bit machine.
const (
	slotBytes     = 16
	stringBytes   = 24
	tableBytes    = 160
	hashBytes     = 600 // the two maps that a table's first key brings
	keyBytes      = 130
	closureBytes  = 64
	upvalueBytes  = 56
	threadBytes   = 20 << 10 // with a coroutine's goroutine
	hostCallBytes = 4 << 10
	frameBytes    = 1 << 10 // with the Go frames of a metamethod or callback

	// sharedLength is the length from which a string held in many places is counted once.
	sharedLength = 64
)

// census adds up the objects that a script can reach.
type census struct {
	bytes   int64
	visits  int
	objects map[lua.LValue]bool
	strings map[stringIdentity]bool
	pending []lua.LValue
}

// census returns the bytes in use, and lets go of what only the machine's own records keep alive.
func (t *thread) census() int64 {
	m := t.m
	c := census{bytes: m.buffered, objects: map[lua.LValue]bool{}, strings: map[stringIdentity]bool{}}
	c.add(m.root.LState, m.root.G.Global, m.root.G.Registry)
	for call := range m.calls {
		c.add(call.LState)
	}
	for v := range m.returned {
		c.add(v)
	}
	for len(c.pending) > 0 {
		v := c.pending[len(c.pending)-1]
		c.pending = c.pending[:len(c.pending)-1]
		c.open(v)
	}
	maps.DeleteFunc(m.serials, func(v lua.LValue, _ int) bool { return !c.objects[v] })
	for co := range m.started {
		if co.status == suspended && !c.objects[co.thread.LState] {
			co.stop()
		}
	}
	t.spend(c.visits/4 + 4*len(c.objects))
	return c.bytes
}

func (c *census) add(values ...lua.LValue) {
	c.visits += len(values)
	for _, v := range values {
		if s, ok := v.(lua.LString); ok {
			c.addString(string(s))
		} else if isObject(v) && !c.objects[v] {
			c.objects[v] = true
			c.pending = append(c.pending, v)
		}
	}
}

func (c *census) addString(s string) {
	if len(s) >= sharedLength {
		id := identify(s)
		if c.strings[id] {
			return
		}
		c.strings[id] = true
	}
	c.bytes += int64(stringBytes + len(s))
}

// open counts an object and queues what it refers to.
func (c *census) open(v lua.LValue) {
	switch v := v.(type) {
	case *lua.LTable:
		table := layoutOf(v)
		c.bytes += int64(tableBytes + slotBytes*cap(table.array) + keyBytes*len(table.keys))
		if table.keys != nil {
			c.bytes += hashBytes
		}
		c.add(table.Metatable)
		c.add(table.array...)
		c.add(table.keys...)
		for _, value := range table.strdict {
			c.add(value)
		}
		for _, value := range table.dict {
			c.add(value)
		}
	case *lua.LFunction:
		c.bytes += int64(closureBytes + upvalueBytes*len(v.Upvalues))
		for _, upvalue := range v.Upvalues {
			c.add(upvalue.Value())
		}
	case *lua.LState:
		t := threadOf(v)
		c.bytes += int64(t.size())
		c.add(t.stack.array[:t.stack.top]...)
		if t.child != nil {
			c.add(t.child.LState)
		}
	case *lua.LUserData:
		c.bytes += closureBytes
		c.add(v.Metatable)
	}
}

func (t *thread) size() int { return threadBytes + frameBytes*t.deepest + slotBytes*t.slots }

// isObject reports whether v has an identity.
func isObject(v lua.LValue) bool {
	switch v.(type) {
	case *lua.LTable, *lua.LFunction, *lua.LState, *lua.LUserData:
		return true
	}
	return false
}
