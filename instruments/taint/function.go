package taint

import (
	"slices"

	"harness/instruments/rule"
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
	// nested is set for a function that is defined inside another.
	nested bool
}

// job is a run of a function on its own.
type job struct {
	*closure
	// safe is what guards had vouched for where it was defined.
	safe *table[bits]
	// call holds the arguments of a call that was not followed.
	call *site
}

type class struct {
	scope *scope
	bases []*class
	// foreign names its bases outside the source.
	foreign []string
	// self is the object that its methods share when they run on their own.
	self *value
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
			callee, s := a.prepare(call)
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
		decorators: a.decoratorNames(n.Decorators), nested: a.frame.closure != nil}
	for c.scope.isClass {
		c.scope = c.scope.parent
	}
	for _, p := range n.Params {
		c.defaults = append(c.defaults, a.optional(p.Default))
	}
	a.pending = append(a.pending, job{closure: c, safe: a.state.safe})
	v := a.unknown()
	v.funcs = []*closure{c}
	return v
}

func (a *analysis) defineClass(n *ir.Class) *value {
	a.decoratorNames(n.Decorators)
	c := &class{scope: newScope(a.frame.scope)}
	for _, base := range a.evalAll(n.Bases) {
		if base.class != nil {
			c.bases, c.foreign = append(c.bases, base.class), union(c.foreign, base.class.foreign, maxChoices)
		} else if !slices.Contains(base.names, "object") {
			c.foreign = union(c.foreign, base.names, maxChoices)
		}
	}
	f := a.frame
	outerScope, outerClass := f.scope, f.class
	c.scope.isClass, f.scope, f.class = true, c.scope, c
	a.eval(n.Body)
	f.scope, f.class = outerScope, outerClass
	v := a.unknown(c.foreign...)
	v.class = c
	c.self = a.instance(v)
	return v
}

func (a *analysis) instance(of *value) *value {
	v := a.allocate(&object{kind: instanceKind})
	if v.class, v.instance = of.class, true; len(of.names) > 0 {
		v.names = a.extendNames(of, "()")
	}
	return v
}

func (a *analysis) inherited(c *class, name string) *value {
	a.spend(1)
	if slot := c.scope.slots[name]; slot != 0 {
		return a.state.vars.get(slot)
	}
	for _, base := range c.bases {
		if v := a.inherited(base, name); v != nil {
			return v
		}
	}
	return nil
}

// bound ties a method to the object that it was read from, and calls it if it is a getter.
func (a *analysis) bound(method, self *value, at ir.Span, bind bool) *value {
	if len(method.funcs) == 0 || !bind {
		return method
	}
	v := method.clone()
	v.funcs = nil
	for _, c := range method.funcs {
		unbound := a.dialect == python && !self.instance && !slices.Contains(c.decorators, "classmethod")
		if c.self == nil && !unbound {
			tied := *c
			tied.self, c = self, &tied
		}
		if c.Getter && self.instance {
			return a.follow(c, &site{Span: at})
		}
		v.funcs = append(v.funcs, c)
	}
	return v
}

func isConstructor(name string) bool { return name == "__init__" || name == "constructor" }

// runJobs runs each function from the state that the others leave, and then the functions that it defines.
func (a *analysis) runJobs(jobs []job) {
	rank := func(j job) int {
		switch {
		case isConstructor(j.Name):
			return 0
		case j.Private:
			return 2
		}
		return 1
	}
	jobs = slices.Clone(jobs)
	slices.SortStableFunc(jobs, func(x, y job) int { return rank(x) - rank(y) })
	started := map[*ir.Function]bool{}
	for _, j := range jobs {
		if j.call == nil {
			if started[j.Function] || j.nested && a.ran[j.Function] && len(j.decorators) == 0 && j.class == nil {
				continue
			}
			started[j.Function] = true
		}
		before := a.state
		a.pending, a.thrown, a.floor, a.runStart = nil, &state{}, a.ids, a.steps
		a.frame = &frame{file: j.file, scope: j.scope}
		a.state.safe = j.safe
		shared := a.shared
		result := a.execute(j.closure, j.call, j.call == nil)
		if j.call == nil {
			a.gives(j.Function, result)
		}
		a.arrive(a.merge(a.state, *a.thrown))
		if a.state.live = true; isConstructor(j.Name) {
			a.shared = shared
		} else {
			a.state = a.merge(before, a.state)
		}
		a.runJobs(a.pending)
	}
}

func (a *analysis) gives(n *ir.Function, result *value) {
	f := a.about(n)
	marks, _ := a.deep(&a.state, result)
	for _, m := range marks {
		if m.flows = m.flows.minus(flowsOf(f.gives)); !m.flows.empty() && !m.trail.origin.parameter {
			// Ids mean nothing in another pass.
			f.gives, a.stale = append(f.gives, mark{m.flows, m.trail.origin}), a.stale || f.askedGives
		}
	}
}

// follow runs a call of one of the source's functions, or summarises it if that would cost too much.
func (a *analysis) follow(c *closure, s *site) *value {
	a.use(c)
	if a.dialect == python && c.Receiver != "" && c.self == nil && len(s.args) > 0 {
		tied, shifted := *c, *s
		tied.self, shifted.args = s.args[0], s.args[1:]
		c, s = &tied, &shifted
	}
	if a.affordable(c) {
		return a.execute(c, s, false)
	}
	return a.summarise(c, s)
}

func (a *analysis) affordable(c *closure) bool {
	for f := a.frame; f != nil; f = f.caller {
		if f.function() == c.Function {
			return false
		}
	}
	return a.frame.depth < maxCallDepth && a.steps-a.runStart < stepsPerRun && a.steps < a.following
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
	result := a.derive(s.arguments()...)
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
	next := 0
	for i, p := range c.Params {
		switch {
		case p.Rest:
			given[i] = a.allocate(&object{kind: listKind, items: s.args[next:], sized: s.more == nil, rest: s.more}, a.dialect.list)
			next = len(s.args)
		case p.Keywords:
			rest := slices.DeleteFunc(slices.Clone(s.keywords), func(f field) bool {
				return slices.ContainsFunc(c.Params, func(p ir.Param) bool { return targetName(p.Target) == f.key })
			})
			given[i] = a.allocate(&object{kind: dictKind, fields: rest, rest: s.moreKeywords}, a.dialect.dict)
		case next < len(s.args):
			given[i], next = s.args[next], next+1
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
	a.ran[c.Function] = true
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
	a.state.result = a.literal(nil)
	result := a.arrive(a.merge(a.state, f.returned))
	if f.yielded != nil {
		// A generator may also be a context manager or a fixture, which stands for what it yields.
		result = a.listOf(f.yielded)
		result.names = union(result.names, f.yielded.names, maxChoices)
		a.state.live = true
	}
	a.frame, a.destination = f.caller, f.destination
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

// parameter gives a parameter as code outside the source may pass it. v is what is known of it already, or nil.
func (a *analysis) parameter(c *closure, i int, v *value, alone bool) *value {
	p := c.Params[i]
	if v == nil {
		v = a.unknown()
		if fallback := c.defaults[i]; fallback != nil {
			v.consts, v.names, v.regex = fallback.consts, fallback.names, fallback.regex
		}
	}
	v = v.clone()
	types, of := a.annotation(p.Type)
	if len(types) > 0 && !slices.ContainsFunc(types, func(name string) bool { return !a.dialect.scalarTypes[name] }) {
		v.marks, v.scalar = nil, true
		return v
	}
	if of != nil {
		v.class, v.instance, types = of, true, union(types, of.foreign, maxChoices)
	}
	for _, name := range types {
		v.names = union(v.names, []string{name + "()"}, maxChoices)
	}
	name := targetName(p.Target)
	decorators := slices.Concat(c.decorators, a.decoratorNames(p.Decorators))
	s := &site{Span: p.Span, subject: a.tagged(v, a.wordTags(name))}
	var e effect
	var given []string
	for _, pattern := range a.rules.parameters {
		f := pattern.Parameter
		if (f.Index == nil || *f.Index == i) && (f.Name == "" || a.rules.expressions[f.Name].MatchString(name)) &&
			(len(f.Type) == 0 || fits(f.Type, types)) && (alone || !f.Entry) && a.describes(f, c, decorators) {
			if pattern.As != "" && a.holds(pattern, s) {
				given = union(given, []string{pattern.As}, maxChoices)
			}
			a.apply(pattern, s, name, &e)
		}
	}
	if added := e.sources.minus(flowsOf(v.marks)); !added.empty() {
		if name == "" {
			name = "parameter"
		}
		v.marks, v.raw = addMarks(v.marks, a.origin(added, p.Line, name, true)), true
	}
	if v.marks = lessMarks(v.marks, e.sanitized); len(given) > 0 {
		v.names = union(given, v.names, maxChoices)
		v = a.read(v, nil, p.Span)
	}
	return v
}

// annotation gives the qualified names of a type, and its class if the source defines it.
func (a *analysis) annotation(n ir.Node) (names []string, of *class) {
	switch n := n.(type) {
	case nil, *ir.Const:
		return nil, nil
	case *ir.Binary:
		left, leftClass := a.annotation(n.Left)
		right, rightClass := a.annotation(n.Right)
		if leftClass == nil {
			leftClass = rightClass
		}
		return slices.Concat(left, right), leftClass
	case *ir.Index:
		outer, of := a.annotation(n.Object)
		if !fits([]string{"*Optional", "*Annotated"}, outer) {
			return outer, of
		}
		if list, ok := n.Key.(*ir.List); ok && len(list.Items) > 0 {
			return a.annotation(list.Items[0].Value)
		}
		return a.annotation(n.Key)
	}
	v := a.eval(n)
	return v.names, v.class
}

// describes reports whether a pattern's description fits a function, leaving its parameters aside.
func (a *analysis) describes(f *rule.Function, c *closure, decorators []string) bool {
	if f.Function != "" && !a.rules.expressions[f.Function].MatchString(c.Name) ||
		len(f.Decorator) > 0 && !fits(f.Decorator, decorators) ||
		len(f.Base) > 0 && (c.class == nil || !fits(f.Base, c.class.foreign)) || f.Entry && !a.snippet {
		return false
	}
	known := a.about(c.Function)
	if len(f.PassedTo) > 0 && !fits(f.PassedTo, known.passedTo) {
		known.askedPassing = true
		return false
	}
	if f.Entry && (c.Private || c.nested || c.Name == "") {
		known.askedUse = true
		return !known.used
	}
	return true
}

// returning offers a returned value to the Return patterns.
func (a *analysis) returning(v *value, at ir.Span) {
	c := a.frame.closure
	s := &site{Span: at, subject: v, keywords: []field{{"value", v}}}
	for _, p := range a.rules.returns {
		if c != nil && a.describes(p.Return, c, c.decorators) {
			a.apply(p, s, "return", &effect{})
		}
	}
}
