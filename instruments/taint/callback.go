package taint

import (
	"slices"

	"harness/instruments/rule"
	"harness/instruments/taint/ir"
)

// passTo notes the calls that are given a function, where a pattern may ask.
func (a *analysis) passTo(c *closure, s *site) {
	a.use(c)
	f := a.about(c.Function)
	for _, name := range s.names {
		wanted := func(p *pattern) bool {
			return p.Parameter != nil && rule.GlobAny(p.Parameter.PassedTo, name) || p.Return != nil && rule.GlobAny(p.Return.PassedTo, name)
		}
		if !slices.Contains(f.passedTo, name) && (slices.ContainsFunc(a.rules.parameters, wanted) || slices.ContainsFunc(a.rules.returns, wanted)) {
			f.passedTo, a.stale = append(f.passedTo, name), a.stale || f.askedPassing
		}
	}
}

// handOver runs a function that is given to unseen code, which may call it with anything that it was given.
func (a *analysis) handOver(c *closure, s *site, given *value) *value {
	a.passTo(c, s)
	if a.frame.closure == nil && len(given.marks) == 0 {
		// It runs later, when the rest of the file is defined.
		return a.nothing
	}
	call := &site{Span: s.Span}
	for range c.Params {
		arg := a.derive(given)
		arg.wholes = nil
		call.args = append(call.args, arg)
	}
	return a.callBack(c, call)
}

// callBack runs a function that may or may not be called.
func (a *analysis) callBack(c *closure, s *site) *value {
	a.use(c)
	if !a.affordable(c) {
		return a.summarise(c, s)
	}
	before := a.state
	result := a.state.refine(a.execute(c, s, true))
	a.state = a.merge(before, a.state)
	return result
}

// each calls back the functions that a value may be.
func (a *analysis) each(callback *value, at ir.Span, args ...*value) *value {
	if len(callback.funcs) == 0 {
		s := &site{Span: at, names: callback.names, args: args[:1]}
		if len(s.names) == 0 {
			s.names = []string{"?"}
		}
		return a.invoke(callback, s, "")
	}
	var result *value
	for _, c := range callback.funcs {
		result = a.either(result, a.callBack(c, &site{Span: at, args: args}))
	}
	return result
}

// callbackMethod models JavaScript's methods that take a function, or that call one.
func (a *analysis) callbackMethod(method string, s *site) *value {
	if len(s.args) == 0 {
		return nil
	}
	self, callback := s.receiver, s.args[0]
	switch method {
	case "bind", "call", "apply":
		return a.functionMethod(method, s)
	case "then":
		if len(s.args) == 1 {
			return a.each(callback, s.Span, self)
		}
	case "catch":
		caught := a.unknown("<caught>")
		caught.alias = true
		return a.either(self, a.each(callback, s.Span, caught))
	case "map", "forEach", "filter", "find", "some", "every":
		if len(callback.funcs) == 0 && (!callback.alias || self.alias) {
			return nil
		}
		item := a.element(self)
		result := a.each(callback, s.Span, item, a.number(), self)
		test, kept := a.number(), item.clone()
		kept.marks = lessMarks(kept.marks, vouched(result.yes, item.id))
		switch method {
		case "map":
			return a.listOf(result)
		case "filter":
			return a.listOf(kept)
		case "find":
			return a.vague(kept)
		case "every":
			test.yes = a.lift(result, item, self).yes
		case "some":
			test.no = a.lift(result, item, self).no
			// Some item passed, so what the test says of other values holds.
			test.yes = slices.DeleteFunc(slices.Clone(result.yes), func(f fact) bool { return f.id == item.id })
		}
		return test
	}
	return nil
}

// functionMethod models bind, call and apply, whose first argument is the function's "this".
func (a *analysis) functionMethod(method string, s *site) *value {
	call := &site{Span: s.Span, names: s.names, args: s.args[1:], more: s.more, awaited: s.awaited, dropped: s.dropped}
	if method == "apply" && len(call.args) > 0 {
		call.args, call.more = a.spread(call.args[0])
	}
	f := a.bound(s.receiver, s.args[0], s.Span, true)
	switch {
	case len(f.funcs) == 0:
		if a.checkCall(f, call); method == "bind" && f.alias && len(s.arguments()) == 1 {
			return f
		}
		return nil
	case method != "bind":
		return a.invoke(f, call, "")
	}
	tied := f.clone()
	tied.funcs = nil
	for _, c := range f.funcs {
		partial := *c
		partial.leading = slices.Concat(c.leading, call.args)
		tied.funcs = append(tied.funcs, &partial)
	}
	return tied
}

// spread gives the arguments that a list stands for.
func (a *analysis) spread(list *value) (args []*value, more *value) {
	o := &object{sized: true}
	a.extend(o, list)
	return o.items, o.rest
}

// delegated checks the library functions that are given to unseen code. That may call one with the arguments after it,
// as to_thread(os.system, command) does, or with those of Thread(target=os.system, args=[command]).
func (a *analysis) delegated(s *site) {
	if len(s.names) == 1 && a.dialect.inspectors[s.names[0]] {
		return
	}
	for i, f := range s.args {
		if f.alias {
			a.checkCall(f, &site{Span: s.Span, args: s.args[i+1:], more: s.more, keywords: s.keywords})
		}
	}
	if f, args := s.keyword("target"), s.keyword("args"); f != nil && args != nil {
		call := &site{Span: s.Span}
		call.args, call.more = a.spread(args)
		if keywords := s.keyword("kwargs"); keywords != nil {
			dict := &object{}
			a.update(dict, keywords)
			call.keywords, call.moreKeywords = dict.fields, dict.rest
		}
		a.checkCall(f, call)
	}
}

// checkCall offers a call of a library function to the sinks alone, since its result is not at hand.
func (a *analysis) checkCall(f *value, s *site) {
	if !f.alias {
		return
	}
	s.names = f.names
	for _, name := range f.names {
		for _, p := range a.listing(name).patterns[onCall] {
			if p.role == sink {
				a.check(p, s, name)
			}
		}
	}
}
