package taint

import (
	"slices"

	"harness/instruments/taint/ir"
)

func (a *analysis) unary(op string, v *value) *value {
	switch op {
	case "not":
		return a.not(v)
	case "-", "+":
		if folded := a.fold(op, a.literal(int64(0)), v); folded != nil {
			return folded
		}
	case "typeof":
		kind := a.fresh()
		kind.typeOf = v
		return kind
	case "delete":
		if a.is(v, dictKind) || a.is(v, instanceKind) {
			a.change(v, func(o *object) { o.open = true })
		}
	}
	return a.number()
}

func (a *analysis) binary(n *ir.Binary) *value {
	x := a.eval(n.Left)
	right := func() *value { return a.eval(n.Right) }
	switch n.Op {
	case "and":
		return a.branch(x, right, func() *value { return a.narrowed(x, false) })
	case "or":
		return a.branch(x, func() *value { return a.narrowed(x, true) }, right)
	case "??":
		if c, known := x.constant(); known && c == nil {
			return right()
		}
		return a.branch(a.nothing, func() *value { return x }, right)
	}
	y := right()
	switch n.Op {
	case "==":
		return a.equal(n.Span, x, y)
	case "!=":
		return a.not(a.equal(n.Span, x, y))
	case "in":
		return a.contains(n.Span, x, y)
	}
	if folded := a.fold(n.Op, x, y); folded != nil {
		return folded
	}
	switch n.Op {
	case "<", "<=", ">", ">=":
		return a.compare(n.Op, x, y)
	case "+", "*", "/", "%", "|", "&", "-", "^":
		if (!x.scalar || !y.scalar) && (a.dialect == python || n.Op == "+") {
			return a.combine(n, x, y)
		}
	}
	result := a.number()
	result.tags, result.fixed = x.tags.or(y.tags), x.fixed && y.fixed
	return result
}

// narrowed is a value on the path where it was found true, or false.
func (a *analysis) narrowed(v *value, truth bool) *value {
	v = a.state.refine(v).clone()
	if v.exact {
		v.consts = slices.DeleteFunc(slices.Clone(v.consts), func(c any) bool { return truthy(c) != truth })
	}
	// No path on which it has the other truth leads through here.
	v.always = 1
	if !truth {
		v.always = -1
	}
	return v
}

// combine applies an operator to strings, containers or objects.
func (a *analysis) combine(n *ir.Binary, x, y *value) *value {
	switch {
	case n.Op == "+" && n.InPlace && a.sole(x, listKind) != nil && !slices.Contains(x.names, "tuple()"):
		a.change(x, func(o *object) { a.extend(o, y) })
		return x
	case n.Op == "+" && a.dialect == python && (a.is(x, listKind) || a.is(y, listKind)):
		o := &object{kind: listKind, sized: true}
		a.extend(o, x)
		a.extend(o, y)
		return a.allocate(o, a.dialect.list)
	case n.Op == "+":
		return a.concat(x, y)
	case n.Op == "%":
		s := &site{Span: n.Span, args: []*value{y}}
		if list := a.sole(y, listKind); list != nil && list.sized && slices.Contains(y.names, "tuple()") {
			s.args = list.items
		} else if dict := a.sole(y, dictKind); dict != nil && dict.rest == nil {
			s.keywords = dict.fields
		}
		result := a.format(x, percentField(), s)
		if result == nil {
			result = a.derive(x, y)
		}
		return a.operator("%", n.Span, result, x, y)
	}
	v := a.derive(x, y)
	v.fixed = a.isFixed(x, 0) && a.isFixed(y, 0)
	switch n.Op {
	case "*":
		// A fixed text is as easy to guess however often it is repeated.
		v.fixed = v.fixed || len(v.marks) == 0 && (x.fixed && !x.scalar || y.fixed && !y.scalar)
	case "|":
		// A union of flags or types is each of them.
		v.names = union(x.names, y.names, maxChoices)
	case "/":
		if v.names = x.names; !y.scalar {
			v.names = union(v.names, []string{"pathlib.Path()"}, maxChoices)
			return a.joinPath(v, x, y)
		}
	}
	return v
}
