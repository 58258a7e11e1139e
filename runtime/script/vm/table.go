package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// readOnlyKey holds a frozen table's name in its metatable. No script can get at the key.
var readOnlyKey = &lua.LUserData{Metatable: lua.LNil}

func newTable(t *thread) int {
	t.charge(tableBytes)
	t.spend(callSteps)
	// With no hint, gopher-lua makes room for 32 entries at the first store.
	return t.give(t.CreateTable(1, 1))
}

// storeList takes a table, the count of items that it has, and more items.
func storeList(t *thread) int {
	table, stored := t.firstTable(), t.integer(2)
	for i := 3; i <= t.GetTop(); i++ {
		t.store(table, lua.LNumber(stored+i-2), t.Get(i))
	}
	return 0
}

// set is the assignment object[key] = value.
func (t *thread) set(object, key, value lua.LValue) {
	for range lua.MaxTableGetLoop {
		handler := metamethod(object, "__newindex")
		table, isTable := object.(*lua.LTable)
		switch {
		case isTable && (handler == lua.LNil || table.RawGet(key) != lua.LNil):
			t.store(table, key, value)
			return
		case handler == lua.LNil:
			t.failIndex(object, key)
		case handler.Type() == lua.LTFunction:
			t.call(handler, object, key, value)
			return
		}
		object = handler
	}
	t.fail("loop in settable")
}

// store is the one way in which a script changes a table.
func (t *thread) store(table *lua.LTable, key, value lua.LValue) {
	t.spend(1)
	if meta, ok := table.Metatable.(*lua.LTable); ok {
		if name, frozen := meta.RawGetH(readOnlyKey).(lua.LString); frozen {
			t.fail("%s is read-only: copy what you need into a table of your own", string(name))
		}
	}
	if index, ok := listIndex(key); ok {
		t.storeItem(table, index, value)
		return
	}
	switch key := key.(type) {
	case *lua.LNilType:
		t.fail("table index is nil")
	case lua.LString:
		t.spend(3 * len(key) / hashedPerStep)
	case lua.LNumber:
		if math.IsNaN(float64(key)) {
			t.fail("table index is NaN")
		}
		if key == maxList+1 && value != lua.LNil && table.Len() == maxList {
			t.exceed("list", "more than %d items in one list", maxList)
		}
	}
	if _, known := layoutOf(table).k2i[key]; !known {
		if value == lua.LNil {
			return
		}
		t.makeRoom(table)
	}
	table.RawSetH(key, value)
}

// listIndex reports whether gopher-lua keeps key in a table's array.
func listIndex(key lua.LValue) (int, bool) {
	n, ok := key.(lua.LNumber)
	if !ok || !(n >= 1 && n <= maxList) {
		return 0, false
	}
	return int(n), lua.LNumber(int(n)) == n
}

// storeItem leaves no nil at the end of the array, which the length operator would have to scan.
func (t *thread) storeItem(table *lua.LTable, index int, value lua.LValue) {
	layout := layoutOf(table)
	if added := index - len(layout.array); added > 0 {
		if value == lua.LNil {
			return
		}
		t.charge(added * slotBytes * 2)
	}
	table.RawSetInt(index, value)
	for len(layout.array) > 0 && layout.array[len(layout.array)-1] == lua.LNil {
		layout.array = layout.array[:len(layout.array)-1]
	}
}

// makeRoom prepares for a new key. gopher-lua never forgets a deleted one, so they are dropped
// here, where Lua allows a traversal to be upset.
func (t *thread) makeRoom(table *lua.LTable) {
	layout := layoutOf(table)
	if layout.keys == nil {
		t.charge(hashBytes)
	}
	t.charge(keyBytes)
	t.spend(2 * callSteps)
	if len(layout.keys) < 16+2*(len(layout.dict)+len(layout.strdict)) {
		return
	}
	old := *layout
	layout.keys, layout.k2i, layout.dict, layout.strdict = nil, nil, nil, nil
	for _, key := range old.keys {
		value, live := old.dict[key]
		if name, ok := key.(lua.LString); ok {
			value, live = old.strdict[string(name)]
		}
		if live {
			table.RawSetH(key, value)
		}
	}
}

// next steps through the array, then through the other keys in order of first use.
func (t *thread) next(table *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	layout, start := layoutOf(table), 0
	if index, ok := listIndex(key); ok || key == lua.LNil {
		for i := min(index, len(layout.array)); i < len(layout.array); i++ {
			if layout.array[i] != lua.LNil {
				t.spend((i - index) / scannedPerStep)
				return lua.LNumber(i + 1), layout.array[i]
			}
		}
	} else if position, known := layout.k2i[key]; known {
		start = position + 1
	} else {
		t.fail("invalid key to 'next'")
	}
	for _, key := range layout.keys[start:] {
		t.spend(1)
		if value := table.RawGetH(t.weighKey(key)); value != lua.LNil {
			return key, value
		}
	}
	return lua.LNil, lua.LNil
}

func item(table *lua.LTable, index int) lua.LValue { return table.RawGet(lua.LNumber(index)) }
