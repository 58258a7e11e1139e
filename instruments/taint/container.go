package taint

import (
	"slices"
	"strings"
)

func (a *analysis) containerMethod(method string, s *site) *value {
	self := s.receiver
	if self.alias && !a.is(self, listKind) && !a.is(self, dictKind) {
		return nil
	}
	if a.is(self, listKind) {
		if v := a.listMethod(method, s); v != nil {
			return v
		}
	}
	dict := a.sole(self, dictKind)
	switch {
	case (method == "get" || method == "pop" || method == "getlist" || method == "getItem") && len(s.args) > 0:
		return a.get(method, s)
	case (method == "set" || method == "put") && len(s.args) >= 2:
		key, known := compoundKey(s.args[:len(s.args)-1])
		a.change(self, func(o *object) {
			if stored := s.args[len(s.args)-1]; known {
				a.put(o, key, stored)
			} else {
				a.store(o, a.derive(s.args[:len(s.args)-1]...), stored)
			}
		})
		return self
	case dict != nil && method == "update":
		a.change(self, func(o *object) {
			for _, from := range s.args {
				a.update(o, from)
			}
			a.update(o, a.emptyBuiltin("dict", s))
		})
		return a.nothing
	case dict != nil && method == "setdefault" && len(s.args) == 2:
		entry, _ := a.stored(self, nil, false)
		if c, known := s.args[0].constant(); known {
			entry, _ = a.stored(self, c, true)
		}
		entry = a.either(entry, s.args[1])
		a.change(self, func(o *object) { a.store(o, s.args[0], entry) })
		return entry
	case dict != nil && method == "copy":
		return a.allocate(dict, self.names...)
	case dict != nil && method == "keys":
		return a.listOf(a.keys(dict))
	case dict != nil && method == "values":
		return a.listOf(a.item(self, a.fresh()))
	case dict != nil && (method == "items" || method == "entries"):
		return a.listOf(a.pair(a.keys(dict), a.item(self, a.fresh())))
	case fills[method] && len(s.arguments()) > 0:
		if stored := a.derive(s.arguments()...); len(stored.marks) > 0 || dict != nil || self.fixed {
			a.change(self, func(o *object) { o.rest = a.either(o.rest, stored) })
		}
	case dict != nil && (method == "clear" || method == "delete" || method == "popitem"):
		a.change(self, func(o *object) { o.open = true })
	}
	return nil
}

func compoundKey(args []*value) (string, bool) {
	var parts []string
	for _, arg := range args {
		c, known := arg.constant()
		if !known {
			return "", false
		}
		parts = append(parts, spell(c))
	}
	return strings.Join(parts, hole), true
}

// get reads an entry of a dictionary, or of any object that was set under the same keys.
func (a *analysis) get(method string, s *site) *value {
	self := s.receiver
	if key, known := compoundKey(s.args); known && len(s.args) > 1 {
		if found, whole := a.stored(self, key, true); whole && !a.is(self, dictKind) {
			return found
		}
	}
	c, known := s.args[0].constant()
	var v *value
	switch _, whole := a.stored(self, c, known); {
	case whole || a.is(self, dictKind):
		v = a.item(self, s.args[0])
		if method == "pop" {
			a.change(self, func(o *object) { o.open = true })
		}
		if dict := a.sole(self, dictKind); known && dict != nil && !dict.open && v.exact && dict.field(spell(c)) != nil {
			return v
		}
		return a.vague(a.either(v, s.arg(1, "default")))
	case self.raw && len(self.marks) > 0 && !a.is(self, foreignKind):
		v = a.item(self, s.args[0]).clone()
		v.names = a.result(s).names
		if convert := s.keyword("type"); convert != nil && a.dialect.scalarTypes.any(convert.names) {
			return a.number()
		}
		if fallback := s.arg(1, "default"); fallback != nil {
			v.marks = addMarks(v.marks, a.derive(fallback).marks)
		}
		return v
	}
	return nil
}

func (a *analysis) listMethod(method string, s *site) *value {
	self := s.receiver
	var taken *value
	var edit func(o *object)
	switch method {
	case "append", "push", "add":
		edit = func(o *object) {
			for _, arg := range s.args {
				a.push(o, arg)
			}
			if s.more != nil {
				o.sized, o.rest = false, a.either(o.rest, s.more)
			}
		}
	case "extend":
		edit = func(o *object) { a.extend(o, a.either(s.arg(0, ""), s.more)) }
		if len(s.args) == 0 && s.more == nil {
			return nil
		}
	case "insert", "unshift", "appendleft":
		at, added := any(int64(0)), s.args
		if method == "insert" && len(s.args) == 2 {
			at, _ = s.args[0].constant()
			added = s.args[1:]
		}
		edit = func(o *object) {
			if i, ok := o.position(at); ok && s.more == nil && len(o.items) < maxMembers {
				o.items = slices.Insert(o.items, i, added...)
			} else {
				a.shuffle(o)
				a.push(o, a.derive(s.arguments()...))
			}
		}
	case "pop", "shift", "popleft":
		at := a.literal(int64(0))
		if len(s.args) > 0 {
			at = s.args[0]
		} else if method == "pop" {
			at = a.literal(int64(-1))
		}
		taken = a.item(self, at)
		edit = func(o *object) {
			c, _ := at.constant()
			if i, ok := o.position(c); ok {
				o.items = slices.Delete(o.items, i, i+1)
			} else {
				a.shuffle(o)
			}
		}
	case "remove", "sort", "reverse", "splice", "clear", "fill", "rotate":
		stored := a.derive(s.arguments()...)
		a.change(self, func(o *object) {
			if a.shuffle(o); method == "splice" || method == "fill" {
				a.push(o, stored)
			}
		})
		return nil
	case "copy", "concat":
		o := &object{kind: listKind, sized: true}
		a.extend(o, self)
		for _, arg := range s.arguments() {
			a.extend(o, arg)
		}
		return a.allocate(o, self.names...)
	default:
		return nil
	}
	if a.change(self, edit); taken == nil {
		return a.nothing
	}
	return taken
}
