package taint

import "iter"

// table is an immutable map from numbers, so that a branch copies nothing and a merge visits only what differs.
// A key's digits, lowest first, are its path. nil is the empty table.
type table[T any] struct {
	item *T
	kids [4]*table[T]
}

func (t *table[T]) get(key int) *T {
	for ; t != nil; t, key = t.kids[key&3], key>>2 {
		if key == 0 {
			return t.item
		}
	}
	return nil
}

func (t *table[T]) with(key int, item *T) *table[T] {
	next := t.node()
	if key == 0 {
		next.item = item
	} else {
		next.kids[key&3] = next.kids[key&3].with(key>>2, item)
	}
	return &next
}

// without leaves no empty node behind, so that a key that came and went costs a merge nothing.
func (t *table[T]) without(key int) *table[T] {
	if t == nil {
		return nil
	}
	next := *t
	if key == 0 {
		next.item = nil
	} else {
		next.kids[key&3] = next.kids[key&3].without(key >> 2)
	}
	switch next {
	case *t:
		return t
	case table[T]{}:
		return nil
	}
	fresh := next
	return &fresh
}

// changes gives the keys at which two tables differ.
func (t *table[T]) changes(u *table[T]) iter.Seq[int] {
	return func(yield func(int) bool) { t.changesAt(u, 0, 0, yield) }
}

func (t *table[T]) changesAt(u *table[T], key, shift int, yield func(int) bool) bool {
	if t == u {
		return true
	}
	x, y := t.node(), u.node()
	if x.item != y.item && !yield(key) {
		return false
	}
	for i := range x.kids {
		if !x.kids[i].changesAt(y.kids[i], key|i<<shift, shift+2, yield) {
			return false
		}
	}
	return true
}

func (t *table[T]) node() (root table[T]) {
	if t != nil {
		root = *t
	}
	return root
}

// combine merges two tables, calling pick for each key where they differ. One of its items may be nil.
func (t *table[T]) combine(u *table[T], pick func(key int, x, y *T) *T) *table[T] {
	return t.combineAt(u, 0, 0, false, pick)
}

// unite is combine for a pick that keeps what only one table has. It may keep that without asking.
func (t *table[T]) unite(u *table[T], pick func(key int, x, y *T) *T) *table[T] {
	return t.combineAt(u, 0, 0, true, pick)
}

func (t *table[T]) combineAt(u *table[T], key, shift int, keep bool, pick func(int, *T, *T) *T) *table[T] {
	switch {
	case t == u || keep && u == nil:
		return t
	case keep && t == nil:
		return u
	}
	x, y := t.node(), u.node()
	merged := table[T]{item: x.item}
	if x.item != y.item {
		merged.item = pick(key, x.item, y.item)
	}
	for i := range merged.kids {
		if merged.kids[i] = x.kids[i]; x.kids[i] != y.kids[i] {
			merged.kids[i] = x.kids[i].combineAt(y.kids[i], key|i<<shift, shift+2, keep, pick)
		}
	}
	switch merged {
	case y:
		return u
	case x:
		return t
	}
	fresh := merged
	return &fresh
}
