package taint

import "harness/instruments/taint/ir"

// towards evaluates an expression whose result is stored under a name.
func (a *analysis) towards(name string, n ir.Node) *value {
	outer := a.destination
	a.destination = outer.or(a.wordTags(name))
	v := a.eval(n)
	a.destination = outer
	return v
}

func targetName(target ir.Node) string {
	switch target := target.(type) {
	case *ir.Name:
		return target.ID
	case *ir.Attr:
		return target.Name
	case *ir.Index:
		if key, ok := target.Key.(*ir.Const); ok {
			return spell(key.Value)
		}
		return targetName(target.Object)
	case *ir.Default:
		return targetName(target.Target)
	}
	return ""
}

// written offers a write to the Assign patterns, and gives what is stored.
func (a *analysis) written(names []string, at ir.Span, receiver, key, v *value) *value {
	s := site{Span: at, names: names, receiver: receiver, subject: v, keywords: []field{{"value", v}, {"key", key}}}
	return a.affect(v, &s, effect{sanitized: a.visit(onAssign, &s).sanitized})
}

func (a *analysis) assign(target ir.Node, v *value, declare bool, at ir.Span) {
	switch target := target.(type) {
	case *ir.Name:
		v = a.shown(a.state.refine(v), target.Line, target.ID)
		a.written([]string{target.ID}, at, nil, nil, v)
		a.bind(target.ID, v, declare)
	case *ir.Attr:
		owner, key := a.eval(target.Object), a.literal(target.Name)
		v = a.shown(v, target.Line, target.Name)
		a.written(a.extendNames(owner, "."+target.Name), at, owner, key, v)
		a.change(owner, func(o *object) {
			if a.put(o, target.Name, v); o.kind == listKind && target.Name == "length" {
				a.shuffle(o)
			}
		})
	case *ir.Index:
		owner, key := a.eval(target.Object), a.eval(target.Key)
		names := a.extendNames(owner, "[]")
		if text, ok := constantOf[string](key); ok {
			if v = a.tagged(v, a.wordTags(text)); a.dialect == javascript && plainKey(text) {
				names = append(names, a.extendNames(owner, "."+text)...)
			}
		}
		a.written(names, at, owner, key, v)
		a.change(owner, func(o *object) { a.store(o, key, v) })
	case *ir.Slice:
		a.change(a.eval(target.Object), func(o *object) {
			a.shuffle(o)
			a.extend(o, v)
		})
	case *ir.Default:
		a.assign(target.Target, a.either(v, a.eval(target.Value)), declare, at)
	case *ir.List:
		spread := false
		for i, item := range target.Items {
			switch spread = spread || item.Spread; {
			case item.Spread:
				a.assign(item.Value, a.slice(v, a.literal(int64(i)), nil), declare, at)
			case spread:
				a.assign(item.Value, a.element(v), declare, at)
			default:
				a.assign(item.Value, a.item(v, a.literal(int64(i))), declare, at)
			}
		}
	case *ir.Dict:
		for _, item := range target.Items {
			if item.Spread {
				a.assign(item.Value, v, declare, at)
			} else {
				a.assign(item.Value, a.index(v, a.eval(item.Key), at), declare, at)
			}
		}
	}
}
