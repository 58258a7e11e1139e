package taint

import "slices"

// state is what is known at one point of one path. Copying it is cheap.
type state struct {
	vars *table[value]
	heap *table[object]
	// safe holds, by a value's id, the flows for which guards have vouched.
	safe *table[bits]
	// result is the value that the path gives to the expression or call where it ends.
	result *value
	// live is false where no path leads.
	live bool
}

func (s *state) safeFor(id int) bits {
	if flows := s.safe.get(id); flows != nil {
		return *flows
	}
	return bits{}
}

func (s *state) learn(facts []fact) {
	for _, f := range facts {
		flows := s.safeFor(f.id).or(f.flows)
		s.safe = s.safe.with(f.id, &flows)
	}
}

// assume narrows the path to where a value is true, or false.
func (s *state) assume(v *value, truth bool) {
	s.live = s.live && v.may(truth)
	s.learn(v.facts(truth))
}

// refine drops the taint that guards have cleared: of the value, or of one that it was made from.
func (s *state) refine(v *value) *value {
	if v == nil {
		return nil
	}
	if marks, changed := s.unguarded(v); changed {
		v = v.clone()
		v.marks = marks
	}
	return v
}

// unguarded gives the marks that refine keeps. It copies them only if they change.
func (s *state) unguarded(v *value) (kept []mark, changed bool) {
	if s.safe == nil || len(v.marks) == 0 {
		return v.marks, false
	}
	own := s.safeFor(v.id)
	for i, m := range v.marks {
		if m.flows = s.remaining(m).minus(own); !changed && m.flows != v.marks[i].flows {
			kept, changed = slices.Clone(v.marks[:i]), true
		}
		if changed && !m.flows.empty() {
			kept = append(kept, m)
		}
	}
	if !changed {
		return v.marks, false
	}
	return kept, true
}

// remaining gives the flows of a mark that no guard of its earlier values has cleared.
func (s *state) remaining(m mark) bits {
	for at, n := m.lineage, 0; at != nil && n < maxLineage; at, n = at.prev, n+1 {
		if safe := s.safe.get(at.id); safe != nil {
			m.flows = m.flows.minus(*safe)
		}
	}
	return m.flows
}

// merger joins the states of two paths.
type merger struct {
	*analysis
	x, y         *state
	onlyX, onlyY []fact
	// widen makes values that change vague, so that a loop settles. grew then says that it has not yet, and counts
	// only the new variables and objects below floor.
	widen, grew bool
	floor       int
}

func (a *analysis) merge(x, y state) state {
	m := merger{analysis: a, x: &x, y: &y}
	return m.run()
}

func (m *merger) run() state {
	switch {
	case !m.y.live:
		return *m.x
	case !m.x.live:
		return *m.y
	}
	safe := m.x.safe.combine(m.y.safe, func(id int, _, _ *bits) *bits {
		m.spend(1)
		x, y := m.x.safeFor(id), m.y.safeFor(id)
		both := x.and(y)
		if x != both {
			m.onlyX = append(m.onlyX, fact{id, x})
		}
		if y != both {
			m.onlyY = append(m.onlyY, fact{id, y})
		}
		if both.empty() {
			return nil
		}
		return &both
	})
	merged := state{live: true, safe: safe, vars: m.x.vars.combine(m.y.vars, m.values)}
	if m.widen && !m.grew {
		merged.heap = m.x.heap.combine(m.y.heap, m.objects) // A new object may be news.
	} else {
		merged.heap = m.x.heap.unite(m.y.heap, m.objects)
	}
	merged.result = m.join(m.x.refine(m.x.result), m.y.refine(m.y.result), m.onlyX, m.onlyY)
	return merged
}

func (m *merger) values(key int, x, y *value) *value {
	if x == y {
		return x
	}
	m.spend(1)
	v := m.join(m.x.refine(x), m.y.refine(y), m.onlyX, m.onlyY)
	if !m.widen || y == nil || x == nil && key > m.floor {
		return v
	}
	if x != nil && len(v.consts) > len(x.consts) && v.exact && !isFlag(y) {
		v.texts, v.exact = append(m.shapes(v), hole), false
	}
	m.grew = m.grew || m.grows(x, y, v)
	return v
}

// grows reports whether v, the join of x and y, says more than x, which may be nil.
func (m *merger) grows(x, y, v *value) bool {
	var before bits
	if x != nil {
		if x.exact && (!v.exact || len(v.consts) > len(x.consts)) || v.tags != x.tags ||
			len(v.funcs) > 0 && len(x.funcs) == 0 || len(v.names) > 0 && len(x.names) == 0 {
			return true
		}
		before, _ = m.reach(m.x, x)
	}
	after, _ := m.reach(m.y, y)
	return !after.minus(before).empty()
}

// isFlag picks the values that a loop cannot count through, and that so stay exact.
func isFlag(v *value) bool {
	return !slices.ContainsFunc(v.consts, func(c any) bool { return c != nil && c != true && c != false })
}

func (m *merger) objects(key int, x, y *object) *object {
	m.spend(1)
	if x == nil || y == nil {
		if y == nil {
			return x
		}
		if m.widen && key <= m.floor {
			m.grew = m.grew || len(y.fields) > 0 || y.rest != nil
		}
		return y
	}
	o := &object{kind: x.kind, open: x.open || y.open, sized: x.sized && y.sized && len(x.items) == len(y.items)}
	m.grew = m.grew || o.sized != x.sized || o.open != x.open
	shared := min(len(x.items), len(y.items))
	o.items, o.fields = make([]*value, 0, shared), make([]field, 0, max(len(x.fields), len(y.fields)))
	for i := range shared {
		o.items = append(o.items, m.values(key, x.items[i], y.items[i]))
	}
	restX, restY := x.rest, y.rest
	for _, item := range x.items[shared:] {
		restX = m.join(restX, item, nil, nil)
	}
	for _, item := range y.items[shared:] {
		restY = m.join(restY, item, nil, nil)
	}
	for i, f := range x.fields {
		other := y.fieldAt(i, f.key)
		if other == nil && y.kind == dictKind {
			f.value = m.vague(f.value)
		}
		o.fields = append(o.fields, field{f.key, m.values(key, f.value, other)})
	}
	for i, f := range y.fields {
		if x.fieldAt(i, f.key) == nil {
			m.grew = m.grew || key <= m.floor
			o.fields = append(o.fields, field{f.key, m.vague(m.y.refine(f.value))})
		}
	}
	o.rest = m.values(key, restX, restY)
	// A copy would differ from both, and be merged again wherever paths meet.
	for _, side := range []*object{x, y} {
		if o.same(side) {
			return side
		}
	}
	return o
}

// vague is a value that may also be something else.
func (a *analysis) vague(v *value) *value {
	if v != nil && v.exact {
		v = v.clone()
		v.texts, v.exact = a.shapes(v), false
	}
	return v
}

// branch runs two paths from a test, and gives the value of either.
func (a *analysis) branch(test *value, yes, no func() *value) *value {
	start := a.state
	run := func(truth bool, path func() *value) state {
		a.state = start
		if a.state.assume(test, truth); a.state.live {
			result := path()
			a.state.result = result
		}
		return a.state
	}
	return a.arrive(a.merge(run(true, yes), run(false, no)))
}

// arrive continues from a state, and gives its result.
func (a *analysis) arrive(s state) *value {
	a.state = s
	a.state.result = nil
	if s.result == nil {
		return a.nothing
	}
	return s.result
}

// leave ends the current path at an exit.
func (a *analysis) leave(exit *state) {
	*exit = a.merge(*exit, a.state)
	a.state.live = false
}
