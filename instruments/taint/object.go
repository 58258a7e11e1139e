package taint

import "slices"

// maxMembers is how many items or fields of an object are told apart.
const maxMembers = 96

type kind int

const (
	// foreignKind holds what the code wrote to an object that it did not build.
	foreignKind kind = iota
	listKind
	dictKind
	instanceKind
)

// object is the contents of a container. It is never changed once it is in the heap.
type object struct {
	kind kind
	// items are the first elements, and with sized, all of them.
	items  []*value
	fields []field
	// rest is whatever is stored at an unknown position or key.
	rest  *value
	sized bool
	// open is set once unseen code may have changed it.
	open bool
	// digest is filled in by the first walk that reaches it, and is the only thing that changes.
	digest *digest
}

func (o *object) same(p *object) bool {
	return o.kind == p.kind && o.rest == p.rest && o.sized == p.sized && o.open == p.open &&
		slices.Equal(o.items, p.items) && slices.Equal(o.fields, p.fields)
}

type field struct {
	key   string
	value *value
}

// keysField holds the keys of a dictionary that are not constants.
const keysField = hole

func (o *object) field(key string) *value { return o.fieldAt(0, key) }

func (o *object) fieldAt(guess int, key string) *value {
	if guess < len(o.fields) && o.fields[guess].key == key {
		return o.fields[guess].value
	}
	for _, f := range o.fields {
		if f.key == key {
			return f.value
		}
	}
	return nil
}

func (o *object) each(visit func(*value)) {
	for _, item := range o.items {
		visit(item)
	}
	for _, f := range o.fields {
		visit(f.value)
	}
	if o.rest != nil {
		visit(o.rest)
	}
}

func (a *analysis) fill(key int, o *object) {
	a.filled.add(key)
	a.state.heap = a.state.heap.with(key, o)
}

func (a *analysis) allocate(o *object, names ...string) *value {
	v := a.unknown(names...)
	a.fill(v.id, o)
	return v
}

// listOf is a list of unknown length. element may be nil.
func (a *analysis) listOf(element *value) *value {
	return a.allocate(&object{kind: listKind, rest: element}, a.dialect.list)
}

// sole gives the contents of a value that is certainly one container of a kind.
func (a *analysis) sole(v *value, k kind) *object {
	if len(v.refs) == 1 && len(v.marks) == 0 {
		if o := a.state.heap.get(v.refs[0]); o != nil && o.kind == k {
			return o
		}
	}
	return nil
}

// is reports whether the value may be a container of a kind.
func (a *analysis) is(v *value, k kind) bool {
	return slices.ContainsFunc(v.refs, func(ref int) bool {
		o := a.state.heap.get(ref)
		return o != nil && o.kind == k
	})
}

// change edits a copy of each container that the value may be. What guards said of it no longer holds.
func (a *analysis) change(v *value, edit func(o *object)) {
	for _, ref := range v.refs {
		o := &object{}
		old := a.state.heap.get(ref)
		if old != nil {
			a.spend((len(old.items) + len(old.fields)) / 32)
			*o = *old
			o.items, o.fields, o.digest = slices.Clone(o.items), slices.Clone(o.fields), nil
		}
		edit(o)
		if len(v.refs) > 1 && old != nil {
			o = (&merger{analysis: a, x: &a.state, y: &a.state}).objects(ref, old, o)
		}
		a.fill(ref, o)
		for _, id := range []int{ref, v.id} {
			if a.state.safe.get(id) != nil && len(v.marks) == 0 {
				a.state.safe = a.state.safe.with(id, nil)
			}
		}
	}
	if v.holder != nil {
		// An item that appeared on being read, as in a defaultdict, is now part of its container.
		a.change(v.holder, func(o *object) { a.store(o, v.key, v) })
	}
}

func (a *analysis) put(o *object, key string, v *value) {
	switch i := slices.IndexFunc(o.fields, func(f field) bool { return f.key == key }); {
	case i >= 0:
		o.fields[i].value = v
	case len(o.fields) < maxMembers || key == keysField:
		o.fields = append(o.fields, field{key, v})
	default:
		o.rest = a.either(o.rest, v)
	}
}

func (a *analysis) push(o *object, v *value) {
	if o.sized && len(o.items) < maxMembers {
		o.items = append(o.items, v)
	} else {
		o.sized, o.rest = false, a.either(o.rest, v)
	}
}

func (a *analysis) extend(o *object, from *value) {
	if list := a.sole(from, listKind); list != nil {
		for _, item := range list.items {
			a.push(o, item)
		}
		o.sized, o.rest = o.sized && list.sized, a.either(o.rest, list.rest)
		return
	}
	o.sized, o.rest = false, a.either(o.rest, a.element(from))
}

// update copies another dictionary's entries.
func (a *analysis) update(o *object, from *value) {
	if dict := a.sole(from, dictKind); dict != nil {
		for _, f := range dict.fields {
			if f.key == keysField {
				f.value = a.either(o.field(keysField), f.value)
			}
			a.put(o, f.key, f.value)
		}
		o.rest, o.open = a.either(o.rest, dict.rest), o.open || dict.open
	} else if !from.exact {
		o.rest = a.either(o.rest, a.derive(from))
	}
}

// shuffle forgets the positions of a list's items.
func (a *analysis) shuffle(o *object) {
	for _, item := range o.items {
		o.rest = a.either(o.rest, item)
	}
	o.items, o.sized = nil, false
}

// store writes an item.
func (a *analysis) store(o *object, key, v *value) {
	c, known := key.constant()
	i, isIndex := o.position(c)
	switch {
	case isIndex:
		o.items[i] = v
	case o.kind == listKind:
		for i, item := range o.items {
			o.items[i] = a.either(item, v)
		}
		o.rest = a.either(o.rest, v)
	case known:
		a.put(o, spell(c), v)
	default:
		o.rest = a.either(o.rest, v)
		a.put(o, keysField, a.either(o.field(keysField), key))
	}
}
