package taint

import (
	"slices"

	"harness/instruments/taint/ir"
)

// frame is a function that is running, or a file's top level.
type frame struct {
	caller  *frame
	file    *file
	scope   *scope
	closure *closure
	depth   int
	// returned gathers the paths that return, and yielded what a generator or a comprehension gives.
	returned state
	yielded  *value
	// destination has the word tags of what the caller stores the result in.
	destination bits
	exits       []*exit
	blocks      map[*ir.Block]*scope
	// settled holds where each deeply nested loop last settled. It starts there next time, or the rounds would multiply.
	settled map[*ir.Loop]state
	// class is the class whose body is running.
	class *class
}

func (f *frame) function() *ir.Function {
	if f.closure == nil {
		return topLevel
	}
	return f.closure.Function
}

// exit gathers the paths that break out of a loop or a switch, or that continue a loop.
type exit struct {
	label            string
	loop             bool
	broken, repeated state
}

func (a *analysis) statement(n ir.Node) *value {
	switch n := n.(type) {
	case *ir.Block:
		return a.block(n)
	case *ir.If:
		return a.branch(a.eval(n.Test), func() *value { return a.eval(n.Then) }, func() *value { return a.eval(n.Else) })
	case *ir.Loop:
		a.loop(n)
	case *ir.Switch:
		a.choose(n)
	case *ir.Jump:
		for _, e := range slices.Backward(a.frame.exits) {
			if (n.Label == e.label || n.Label == "" && e.loop) && (e.loop || !n.Continue) {
				if n.Continue {
					a.leave(&e.repeated)
				} else {
					a.leave(&e.broken)
				}
				break
			}
		}
	case *ir.Return:
		v := a.null
		if n.Value != nil {
			outer := a.destination
			a.destination = a.frame.destination
			v, a.destination = a.eval(n.Value), outer
		}
		a.returning(v, n.Span)
		a.state.result = v
		a.leave(&a.frame.returned)
	case *ir.Yield:
		v := a.eval(n.Value)
		a.frame.yielded = a.either(a.frame.yielded, v)
	case *ir.Raise:
		v := a.eval(n.Value)
		a.state.result = v
		a.leave(a.thrown)
	case *ir.Try:
		a.try(n)
	}
	return a.nothing
}

func (a *analysis) block(n *ir.Block) *value {
	f := a.frame
	outer := f.scope
	if len(n.Scoped) > 0 {
		// Each round of a loop uses the same variables, so that it can settle.
		if f.blocks[n] == nil {
			s := newScope(outer)
			s.isBlock = true
			for _, name := range n.Scoped {
				s.slots[name] = a.fresh().id
			}
			if f.blocks == nil {
				f.blocks = map[*ir.Block]*scope{}
			}
			f.blocks[n] = s
		}
		f.scope = f.blocks[n]
	}
	v := a.nothing
	for _, statement := range n.Body {
		v = a.eval(statement)
	}
	f.scope = outer
	return v
}

func (a *analysis) enter(label string, loop bool) (e *exit, done func()) {
	f := a.frame
	e = &exit{label: label, loop: loop}
	f.exits = append(f.exits, e)
	return e, func() { f.exits = f.exits[:len(f.exits)-1] }
}

// loop runs the body until another round teaches nothing new.
func (a *analysis) loop(n *ir.Loop) {
	over := a.asData(a.optional(n.Over))
	if !a.state.live {
		return
	}
	if last, ok := a.frame.settled[n]; ok {
		safe := a.state.safe
		a.state = a.merge(a.state, last)
		a.state.safe = safe
	}
	e, done := a.enter(n.Label, true)
	var finished, end state
	// certain is set if the body runs at least once.
	certain := false
	// checked holds the flows for which every round vouched for its item, and so the loop for the collection.
	checked := everything
	// Later rounds make objects afresh, so only those of the first may count as news.
	floor := 0
	for round, grew := 0, true; grew; round++ {
		head := a.state
		var item *value
		yielded := a.frame.yielded
		a.frame.yielded = nil
		if over != nil {
			item = a.element(over)
			certain = item.sweeps
			a.assign(n.Target, item, true, n.Span)
		} else if n.Test != nil {
			test := a.eval(n.Test)
			finished = a.state
			finished.assume(test, false)
			a.state.assume(test, true)
		}
		e.repeated = state{}
		a.eval(n.Body)
		a.state = a.merge(a.state, e.repeated)
		a.eval(n.Step)
		if item != nil {
			if checked = checked.and(a.state.safeFor(item.id)); e.repeated.live {
				checked = bits{}
			}
			a.frame.yielded = a.lift(a.frame.yielded, item, over)
		}
		if a.frame.yielded = a.join(yielded, a.frame.yielded, nil, nil); round == 0 {
			floor = a.ids
		}
		end = a.state
		m := merger{analysis: a, x: &head, y: &end, widen: true, floor: floor}
		a.state = m.run()
		grew = m.grew
	}
	done()
	if len(a.frame.exits) >= 2 {
		if a.frame.settled == nil {
			a.frame.settled = map[*ir.Loop]state{}
		}
		a.frame.settled[n] = a.state
	}
	if over != nil {
		if finished = a.state; certain {
			finished = end
		}
		if !checked.empty() && !skips(n.Body) {
			finished.learn(a.vouch(over, checked, true))
		}
	}
	if finished.live {
		a.state = finished
		a.eval(n.Else)
	} else if a.state.live = false; !e.broken.live {
		// Only an exception ends it.
		last := a.state
		last.live, last.result = true, nil
		*a.thrown = a.merge(*a.thrown, last)
	}
	a.state = a.merge(a.state, e.broken)
}

// skips reports whether a comprehension's body filters its items, which says nothing of the collection.
func skips(body ir.Node) bool {
	test, ok := body.(*ir.If)
	if ok {
		_, ok = test.Then.(*ir.Yield)
	}
	return ok
}

// lift makes what a test says of an item also cover its collection. It holds only if the test is asked of every item.
func (a *analysis) lift(test, item, collection *value) *value {
	if test == nil || len(test.yes)+len(test.no) == 0 {
		return test
	}
	test = test.clone()
	test.yes = union(test.yes, a.vouch(collection, vouched(test.yes, item.id), false), maxFacts)
	test.no = union(test.no, a.vouch(collection, vouched(test.no, item.id), false), maxFacts)
	return test
}

func (a *analysis) comprehension(n *ir.Comprehension) *value {
	f := a.frame
	yielded, outer := f.yielded, f.scope
	f.yielded, f.scope = nil, newScope(outer)
	a.eval(n.Body)
	element := f.yielded
	f.yielded, f.scope = yielded, outer
	if loop, ok := n.Body.(*ir.Loop); element != nil && (!ok || skips(loop.Body)) {
		element = element.clone()
		element.yes, element.no = nil, nil
	}
	return a.listOf(element)
}

func (a *analysis) choose(n *ir.Switch) {
	subject := a.eval(n.Subject)
	entries := make([]state, len(n.Cases))
	for i, c := range n.Cases {
		if c.Value != nil {
			test := a.eval(c.Value)
			if always, _ := constantOf[bool](subject); !always {
				test = a.equal(c.Value.Place(), subject, test)
			}
			entries[i] = a.state
			entries[i].assume(test, true)
			a.state.assume(test, false)
		}
	}
	e, done := a.enter(n.Label, false)
	if i := slices.IndexFunc(n.Cases, func(c ir.Case) bool { return c.Value == nil }); i >= 0 {
		a.leave(&entries[i])
	} else {
		a.leave(&e.broken)
	}
	for i, c := range n.Cases {
		a.state = a.merge(a.state, entries[i])
		a.eval(c.Body)
	}
	done()
	a.state = a.merge(a.state, e.broken)
}

// mayRaise notes that the path can reach a handler from here.
func (a *analysis) mayRaise() {
	if a.catching {
		*a.thrown = a.merge(*a.thrown, a.state)
	}
}

func (a *analysis) try(n *ir.Try) {
	if n.Finally == nil {
		a.handle(n)
		return
	}
	// Every way out passes through the last clause, so each is gathered afresh and led through it.
	exits := []*state{a.thrown, &a.frame.returned}
	for _, e := range a.frame.exits {
		exits = append(exits, &e.broken, &e.repeated)
	}
	earlier := make([]state, len(exits))
	for i, exit := range exits {
		earlier[i], *exit = *exit, state{}
	}
	catching := a.catching
	a.catching = true
	a.handle(n)
	a.catching = catching
	after := a.state
	leaving := make([]state, len(exits))
	for i, exit := range exits {
		leaving[i], *exit = *exit, earlier[i]
	}
	for i, exit := range exits {
		result := a.arrive(leaving[i])
		a.eval(n.Finally)
		a.state.result = result
		a.leave(exit)
	}
	a.state = after
	a.eval(n.Finally)
}

// handle runs a try and its handlers. Any of them may catch an exception, or none.
func (a *analysis) handle(n *ir.Try) {
	outer, catching := a.thrown, a.catching
	raised := a.state
	a.thrown, a.catching = &raised, true
	a.eval(n.Body)
	a.mayRaise()
	a.thrown, a.catching = outer, catching
	a.eval(n.Else)
	after := a.state
	for _, h := range n.Handlers {
		caught := a.derive(a.arrive(raised))
		caught.names, caught.alias = []string{"<caught>"}, true
		a.assign(h.Target, caught, true, n.Span)
		a.eval(h.Body)
		after = a.merge(after, a.state)
	}
	if catching {
		*outer = a.merge(*outer, raised)
	}
	a.state = after
}
