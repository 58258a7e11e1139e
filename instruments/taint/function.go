package taint

import (
	"slices"

	"harness/instruments/taint/ir"
)

// function is what all passes have learnt of a function.
type function struct {
	// used is set once other code calls it or hands it on.
	used     bool
	passedTo []string
	// gives has the taint that it returns from sources of its own.
	gives []mark
	// These say that a pass has relied on the fields above.
	askedUse, askedPassing, askedGives bool
}

// closure is a function with the variables that it sees.
type closure struct {
	*ir.Function
	file       *file
	scope      *scope
	class      *class
	decorators []string
	defaults   []*value
	// self is the object that a method was read from.
	self *value
	// leading are the arguments that bind has put before those of a call.
	leading []*value
	// nested is set for a function that is defined inside another.
	nested bool
	// ran is set once it has been called. Its bound copies share it.
	ran *bool
}

func (a *analysis) about(f *ir.Function) *function {
	if a.functions[f] == nil {
		a.functions[f] = &function{}
	}
	return a.functions[f]
}

func (a *analysis) use(c *closure) {
	if f := a.about(c.Function); !f.used && a.frame.function() != c.Function {
		f.used, a.stale = true, a.stale || f.askedUse
	}
}

func (a *analysis) decoratorNames(decorators []ir.Node) (names []string) {
	for _, d := range decorators {
		if call, ok := d.(*ir.Call); ok {
			callee, s := a.callee(call)
			a.pass(call.Args, s)
			a.invoke(callee, s, methodName(call))
			names = append(names, s.names...)
		} else {
			names = append(names, a.eval(d).names...)
		}
	}
	return names
}

func (a *analysis) define(n *ir.Function) *value {
	c := &closure{Function: n, file: a.frame.file, scope: a.frame.scope, class: a.frame.class,
		decorators: a.decoratorNames(n.Decorators), nested: a.frame.closure != nil, ran: new(bool)}
	if a.costs[n] == nil {
		a.costs[n] = &cost{}
	}
	c.scope.capture()
	for c.scope.isClass {
		c.scope = c.scope.parent
	}
	for _, p := range n.Params {
		c.defaults = append(c.defaults, a.optional(p.Default))
	}
	a.pending = append(a.pending, job{closure: c, safe: a.state.safe})
	v := a.unknown()
	v.funcs = []*closure{c}
	if n.Self != "" {
		slot := a.fresh().id
		c.scope = &scope{parent: c.scope, slots: map[string]int{n.Self: slot}}
		a.state.vars = a.state.vars.with(slot, v)
	}
	return v
}

// follow runs a call of one of the source's functions, or summarises it if that would cost too much.
func (a *analysis) follow(c *closure, s *site) *value {
	a.use(c)
	if a.dialect == python && c.Receiver != "" && c.self == nil && len(s.args) > 0 {
		tied, shifted := *c, *s
		tied.self, shifted.args = s.args[0], s.args[1:]
		c, s = &tied, &shifted
	}
	if !a.affordable(c) {
		return a.summarise(c, s)
	}
	before := a.state
	result := a.execute(c, s, false)
	detached := c.Async && !s.awaited
	switch {
	case !a.state.live && (detached || c.wrapped()):
		// It never returns, but its caller need not wait: it may be a task, or have been put in a thread.
		a.state, result = before, a.unknown()
	case detached && s.dropped:
		// A check that nothing awaits protects nothing.
		a.state = a.merge(before, a.state)
	}
	return result
}

// wrapped reports whether a decorator may have changed how the function runs.
func (c *closure) wrapped() bool {
	return len(c.Decorators) > 0 && !slices.Contains(c.decorators, "staticmethod") && !slices.Contains(c.decorators, "classmethod")
}

// cost is what a function has taken in this pass.
type cost struct {
	// last is the steps of its latest run. dear counts the calls that were not cheap, and runs its runs on its own.
	last, dear, runs int
	// alone is the closure that last ran on its own, and captured the taint that those have held, by variable.
	alone    *closure
	captured map[string]bits
}

// affordable always allows a cheap function, so that a validator is still understood late in a long file.
func (a *analysis) affordable(c *closure) bool {
	for f := a.frame; f != nil; f = f.caller {
		if f.function() == c.Function {
			return false
		}
	}
	switch spent := a.costs[c.Function]; {
	case a.frame.depth >= maxCallDepth:
		return false
	case spent.last == 0 || spent.last <= cheapSteps && a.steps < a.limit/2:
		return true
	default:
		return spent.dear < maxRepeats && a.steps-a.runStart < stepsPerRun && a.steps < a.following
	}
}

// summarise passes all of a call's taint to its result, and queues a run of the function if that taint is new to it.
func (a *analysis) summarise(c *closure, s *site) *value {
	seen := a.summarised[c.Function]
	if seen == nil {
		seen = make([]bits, len(c.Params)+1)
		a.summarised[c.Function] = seen
	}
	given := append(a.match(c, s), c.self)
	novel := false
	for i, v := range given {
		if v != nil {
			flows := a.flows(v)
			novel, seen[i] = novel || !flows.minus(seen[i]).empty(), seen[i].or(flows)
		}
	}
	if novel {
		a.pending = append(a.pending, job{closure: c, safe: a.state.safe, call: s})
	}
	result := a.derive(append(s.arguments(), c.leading...)...)
	if c.self != nil {
		result = a.derive(result, c.self)
	}
	f := a.about(c.Function)
	f.askedGives, result.marks, result.wholes = true, addMarks(result.marks, f.gives), nil
	a.mayRaise()
	return result
}

// match pairs a call's arguments with the parameters. One that is not given is nil.
func (a *analysis) match(c *closure, s *site) []*value {
	given := make([]*value, len(c.Params))
	args, next := s.args, 0
	if len(c.leading) > 0 {
		args = slices.Concat(c.leading, args)
	}
	for i, p := range c.Params {
		switch {
		case p.Rest:
			given[i] = a.allocate(&object{kind: listKind, items: args[next:], sized: s.more == nil, rest: s.more}, a.dialect.list)
			next = len(args)
		case p.Keywords:
			rest := slices.DeleteFunc(slices.Clone(s.keywords), func(f field) bool {
				return slices.ContainsFunc(c.Params, func(p ir.Param) bool { return targetName(p.Target) == f.key })
			})
			given[i] = a.allocate(&object{kind: dictKind, fields: rest, rest: s.moreKeywords}, a.dialect.dict)
		case next < len(args):
			given[i], next = args[next], next+1
		default:
			if given[i] = s.keyword(targetName(p.Target)); given[i] == nil && (s.more != nil || s.moreKeywords != nil) {
				given[i] = a.either(a.vague(a.either(s.more, s.moreKeywords)), c.defaults[i])
			}
		}
	}
	return given
}

// execute runs a function's body. s may be nil. outside says that its caller is not in the source, so that
// Parameter patterns apply.
func (a *analysis) execute(c *closure, s *site, outside bool) *value {
	*c.ran = true
	start := a.steps
	given := make([]*value, len(c.Params))
	if s != nil {
		given = a.match(c, s)
	}
	f := &frame{caller: a.frame, file: c.file, scope: newScope(c.scope), closure: c, depth: a.frame.depth + 1, destination: a.destination}
	a.frame, a.destination = f, bits{}
	a.bindReceiver(c)
	for i, p := range c.Params {
		v := given[i]
		switch {
		case outside:
			v = a.parameter(c, i, v, s == nil)
		case v == nil && c.defaults[i] != nil:
			v = c.defaults[i]
		case v == nil:
			v = a.unknown()
		}
		if name, ok := p.Target.(*ir.Name); ok {
			a.bind(name.ID, a.shown(a.state.refine(v), p.Line, name.ID), true)
		} else {
			a.assign(p.Target, v, true, p.Span)
		}
	}
	a.eval(c.Body)
	a.state.result = a.null
	result := a.arrive(a.merge(a.state, f.returned))
	if f.yielded != nil {
		// A generator may also be a context manager or a fixture, which stands for what it yields.
		result = a.listOf(f.yielded)
		result.names = union(result.names, f.yielded.names, maxChoices)
		a.state.live = true
	}
	f.release(&a.state)
	f.release(a.thrown)
	a.frame, a.destination = f.caller, f.destination
	spent := a.costs[c.Function]
	if spent.last = a.steps - start; spent.last > cheapSteps && s != nil {
		spent.dear++
	}
	return result
}

func (a *analysis) bindReceiver(c *closure) {
	if c.Receiver == "" {
		return
	}
	self := c.self
	switch {
	case self != nil:
	case c.class != nil && c.class.self != nil:
		self = c.class.self
	default:
		self = a.unknown()
	}
	if slices.Contains(c.decorators, "classmethod") && self.instance {
		self = self.clone()
		self.instance = false
	}
	a.bind(c.Receiver, self, true)
	if c.class != nil {
		parent := self.clone()
		parent.class = &class{scope: &scope{}, bases: c.class.bases, foreign: c.class.foreign}
		a.bind("super", parent, true)
	}
}
