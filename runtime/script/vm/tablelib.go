package vm

import lua "github.com/yuin/gopher-lua"

var tableLibrary = []entry{
	{"concat", tableConcat},
	{"getn", func(t *thread) int { return t.give(lua.LNumber(t.firstTable().Len())) }},
	{"insert", tableInsert},
	{"maxn", tableMaxn},
	{"remove", tableRemove},
	{"sort", tableSort},
}

func tableConcat(t *thread) int {
	table, separator := t.firstTable(), ""
	if t.Get(2) != lua.LNil {
		separator = t.text(2)
	}
	first, last := t.integerOr(3, 1), t.integerOr(4, table.Len())
	return t.give(t.build(func(b *buffer) {
		for i := first; i <= last; i++ {
			t.spend(1)
			text, ok := t.asText(item(table, i))
			if !ok {
				t.fail("invalid value (%s) at index %d in table for 'concat'", item(table, i).Type(), i)
			}
			b.add(text)
			if i < last {
				b.add(separator)
			}
		}
	}))
}

func tableInsert(t *thread) int {
	table := t.firstTable()
	position := table.Len() + 1
	switch t.GetTop() {
	case 2:
	case 3:
		end := position
		position = t.integer(2)
		for i := end; i > position; i-- {
			t.store(table, lua.LNumber(i), item(table, i-1))
		}
	default:
		t.fail("wrong number of arguments to 'insert'")
	}
	t.store(table, lua.LNumber(position), t.Get(-1))
	return 0
}

func tableRemove(t *thread) int {
	table := t.firstTable()
	last := table.Len()
	position := t.integerOr(2, last)
	if position < 1 || position > last {
		return 0
	}
	t.Push(item(table, position))
	for i := position; i < last; i++ {
		t.store(table, lua.LNumber(i), item(table, i+1))
	}
	t.store(table, lua.LNumber(last), lua.LNil)
	return 1
}

func tableMaxn(t *thread) int {
	table := t.firstTable()
	largest := lua.LNumber(table.Len())
	for key := range layoutOf(table).dict {
		t.spend(1)
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	}
	return t.give(largest)
}

// sorter is a median-of-three quicksort that compares in the order of Lua 5.1's, so that equal
// items end up where they would there.
type sorter struct {
	t      *thread
	table  *lua.LTable
	before lua.LValue
}

func tableSort(t *thread) int {
	s := sorter{t, t.firstTable(), t.Get(2)}
	if s.before != lua.LNil {
		t.function(2)
	}
	s.sort(1, s.table.Len())
	return 0
}

func (s sorter) less(a, b lua.LValue) bool {
	if s.before == lua.LNil {
		s.t.spend(1)
		return s.t.less(a, b)
	}
	return lua.LVAsBool(s.t.call(s.before, a, b))
}

func (s sorter) swap(i, j int) {
	a, b := item(s.table, i), item(s.table, j)
	s.t.store(s.table, lua.LNumber(i), b)
	s.t.store(s.table, lua.LNumber(j), a)
}

// order swaps two items if the later belongs first, and reports whether it did.
func (s sorter) order(i, j int) bool {
	wrong := s.less(item(s.table, j), item(s.table, i))
	if wrong {
		s.swap(i, j)
	}
	return wrong
}

func (s sorter) sort(low, high int) {
	for low < high {
		s.order(low, high)
		if high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !s.order(low, middle) {
			s.order(middle, high)
		}
		if high-low == 2 {
			return
		}
		// Recursing into the smaller part keeps the depth logarithmic.
		if split := s.partition(low, middle, high); split-low < high-split {
			s.sort(low, split-1)
			low = split + 1
		} else {
			s.sort(split+1, high)
			high = split - 1
		}
	}
}

func (s sorter) partition(low, middle, high int) int {
	pivot := item(s.table, middle)
	s.swap(middle, high-1)
	for i, j := low, high-1; ; s.swap(i, j) {
		for i++; s.less(item(s.table, i), pivot); i++ {
			s.require(i <= high)
		}
		for j--; s.less(pivot, item(s.table, j)); j-- {
			s.require(j >= low)
		}
		if j < i {
			s.swap(high-1, i)
			return i
		}
	}
}

func (s sorter) require(inRange bool) {
	if !inRange {
		s.t.fail("invalid order function for sorting")
	}
}
