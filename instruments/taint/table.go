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
	return t.combineAt(u, 0, 0, pick)
}

func (t *table[T]) combineAt(u *table[T], key, shift int, pick func(int, *T, *T) *T) *table[T] {
	if t == u {
		return t
	}
	x, y := t.node(), u.node()
	merged := table[T]{item: x.item}
	if x.item != y.item {
		merged.item = pick(key, x.item, y.item)
	}
	for i := range merged.kids {
		merged.kids[i] = x.kids[i].combineAt(y.kids[i], key|i<<shift, shift+2, pick)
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
