package taint

import (
	"slices"
	"strings"

	"harness/instruments/rule"
	"harness/instruments/taint/ir"
)

func methodName(n *ir.Call) string {
	if callee, ok := n.Callee.(*ir.Attr); ok {
		return callee.Name
	}
	return ""
}

func (a *analysis) call(n *ir.Call) *value {
	if name, ok := n.Callee.(*ir.Name); ok && name.ID == "super" && a.dialect == python {
		return a.eval(name)
	}
	callee, s := a.callee(n)
	skipped := a.state
	a.pass(n.Args, s)
	if name, ok := n.Callee.(*ir.Name); ok && name.ID == "super" && callee.class != nil {
		if callee = a.lookup(callee, "constructor", n.Span); len(callee.funcs) == 0 {
			return a.nothing
		}
	}
	result := a.invoke(callee, s, methodName(n))
	if n.Optional {
		return a.rejoin(skipped, result)
	}
	return result
}

// rejoin takes in the path on which "?." skipped the code that gave a value.
func (a *analysis) rejoin(skipped state, v *value) *value {
	v = a.state.refine(v)
	a.state = a.merge(skipped, a.state)
	return v
}

// callee evaluates what is called.
func (a *analysis) callee(n *ir.Call) (*value, *site) {
	s := &site{Span: n.Span, awaited: n.Awaited, dropped: n.Dropped}
	var callee *value
	if method, ok := n.Callee.(*ir.Attr); ok {
		s.receiver = a.eval(method.Object)
		callee = a.attribute(s.receiver, method.Name, method.Span)
		if a.rules.resolves {
			a.frame.file.names[method.Span] = union(a.frame.file.names[method.Span], callee.names, maxChoices)
		}
		if len(callee.funcs) == 0 && callee.class == nil && !callee.alias {
			s.names = a.extendNames(s.receiver, "."+method.Name)
		}
	} else {
		callee = a.eval(n.Callee)
	}
	if s.names = union(s.names, callee.names, 2*maxChoices); len(s.names) == 0 {
		s.names = []string{"?"}
	}
	return callee, s
}

// pass evaluates a call's arguments.
func (a *analysis) pass(args []ir.Item, s *site) {
	for _, arg := range args {
		key := ""
		if c, ok := arg.Key.(*ir.Const); ok {
			key = spell(c.Value)
		}
		switch v := a.towards(key, arg.Value); {
		case arg.Keywords:
			dict := &object{}
			a.update(dict, v)
			s.keywords, s.moreKeywords = append(s.keywords, dict.fields...), a.either(s.moreKeywords, dict.rest)
		case arg.Spread:
			list := &object{items: s.args, sized: s.more == nil, rest: s.more}
			a.extend(list, v)
			s.args, s.more = list.items, list.rest
		case key != "":
			s.keywords = append(s.keywords, field{key, a.tagged(v, a.wordTags(key))})
		case s.more != nil:
			s.more = a.either(s.more, v)
		default:
			s.args = append(s.args, v)
		}
	}
}

func (a *analysis) invoke(callee *value, s *site, method string) *value {
	switch {
	case !a.state.live:
		return a.nothing
	case callee.collects:
		a.change(callee, func(o *object) { o.rest = a.either(o.rest, s.arg(0, "")) })
		return a.nothing
	case callee.class != nil && !callee.instance:
		return a.construct(callee, s)
	case len(callee.funcs) == 0:
		if callee.instance && a.inherited(callee.class, "__call__") != nil {
			if method := a.lookup(callee, "__call__", s.Span); len(method.funcs) > 0 {
				return a.invoke(method, s, "")
			}
		}
		return a.external(callee, s, method)
	}
	if c := callee.funcs[0]; a.dialect == javascript && c.Receiver != "" && c.self == nil && capitalised(c.Name) {
		// A function with a capital may be a constructor.
		self := a.allocate(&object{kind: instanceKind})
		if result := a.invoke(a.bound(callee, self, s.Span, true), s, method); !result.exact || result.may(true) {
			return result
		}
		return self
	}
	start := a.state
	var end state
	for _, c := range callee.funcs {
		a.state = start
		result := a.follow(c, s)
		a.state.result = result
		end = a.merge(a.state, end)
	}
	if len(callee.names) > 0 {
		// On another path it is a library's function.
		a.state = start
		result := a.external(callee, s, method)
		a.state.result = result
		end = a.merge(a.state, end)
	}
	return a.arrive(end)
}

func capitalised(name string) bool { return name != "" && name[0] >= 'A' && name[0] <= 'Z' }

func (a *analysis) construct(of *value, s *site) *value {
	self := a.instance(of)
	for _, name := range []string{"__init__", "constructor"} {
		if init := a.inherited(of.class, name); init != nil && len(init.funcs) > 0 {
			a.invoke(a.bound(init, self, s.Span, true), s, "")
			return self
		}
	}
	if len(of.names) > 0 {
		self = a.affect(self, s, a.visit(onCall, s))
	}
	// With no constructor in sight it is a record of its arguments.
	a.change(self, func(o *object) {
		o.fields = slices.Clone(s.keywords)
		if len(s.arguments()) > len(s.keywords) {
			o.rest = a.derive(s.arguments()...)
		}
	})
	return self
}

// external handles a call of code that is not in the source.
func (a *analysis) external(callee *value, s *site, method string) *value {
	e := a.visit(onCall, s)
	a.mayRaise()
	if a.dialect.exits.any(s.names) {
		a.leave(a.thrown)
		return a.nothing
	}
	var result *value
	for i := 0; i < len(s.names) && result == nil; i++ {
		result = a.builtin(s.names[i], s)
	}
	if result == nil && s.receiver != nil {
		result = a.method(method, s)
	}
	if result == nil {
		if result = a.opaque(callee, s, method, e); !transforms[method] && (s.receiver == nil || !s.receiver.fixed) {
			result = a.unseen(result, s)
		}
	}
	return a.affect(result, s, e)
}

// result is the value of a call that is made from its parts in an unknown way.
func (a *analysis) result(s *site, parts ...*value) *value {
	v := a.derive(parts...)
	v.names = a.extendNames(&value{names: s.names}, "()")
	return v
}

func (a *analysis) opaque(callee *value, s *site, method string, e effect) *value {
	a.delegated(s)
	inputs := s.arguments()
	parts := inputs
	switch {
	case s.receiver == nil || s.receiver.alias:
		parts = append(parts, callee)
	case s.receiver.instance && len(s.receiver.marks) == 0:
		parts = append(parts, callee)
	default:
		parts = append(parts, s.receiver, &value{id: s.receiver.id, tags: callee.tags,
			marks: lessMarks(callee.marks, flowsOf(s.receiver.marks))})
	}
	v := a.result(s, parts...)
	if s.receiver != nil {
		// A sanitizer of the method itself holds for its result.
		if sanitized := flowsOf(a.state.refine(s.receiver).marks).minus(flowsOf(callee.marks)); !sanitized.empty() {
			v.marks = lessMarks(v.marks, sanitized.minus(a.flows(a.derive(inputs...))))
		}
		if !transforms[method] {
			v.raw, v.wholes = s.receiver.raw, slices.DeleteFunc(v.wholes, func(whole *value) bool { return whole.id == s.receiver.id })
		}
		v.fixed = s.receiver.fixed && !slices.ContainsFunc(inputs, func(arg *value) bool { return !arg.fixed })
	}
	for _, c := range callee.wraps {
		v.marks = addMarks(v.marks, a.derive(a.handOver(c, s, v)).marks)
	}
	for _, arg := range inputs {
		handlers := arg.wraps
		if list := a.sole(arg, listKind); list != nil {
			for _, item := range list.items {
				handlers = slices.Concat(handlers, item.funcs, item.wraps)
			}
		}
		for _, c := range handlers {
			a.passTo(c, s)
		}
		for _, c := range arg.funcs {
			v.marks = addMarks(v.marks, a.derive(a.handOver(c, s, a.affect(v, s, effect{sources: e.sources, sanitized: e.sanitized}))).marks)
		}
		v.wraps = union(union(v.wraps, arg.funcs, maxChoices), arg.wraps, maxChoices)
		if lower := strings.ToLower(rule.LastName(s.names[0])); arg.fixed && (strings.Contains(lower, "random") || strings.HasSuffix(lower, "into")) {
			a.change(arg, func(o *object) { o.rest = a.either(o.rest, a.fresh()) })
		}
		if dict := a.sole(arg, dictKind); dict != nil && !dict.open && a.floor < arg.refs[0] {
			a.change(arg, func(o *object) { o.open = true })
		}
	}
	if a.dialect.scalars.any(s.names) || a.dialect.scalarMethods[method] {
		v.marks, v.wholes, v.scalar = nil, nil, true
	}
	return v
}
