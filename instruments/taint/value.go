package taint

import (
	"slices"

	"harness/instruments/verdict"
)

// Bounds on what one value remembers. Past them it grows vaguer, and keeps its taint.
const (
	maxChoices = 8
	maxMarks   = 6
	maxFacts   = 32
	maxText    = 2048
	maxLineage = 24
	maxFlow    = 12
)

// value is what an expression may be. It is never changed once it is shared.
type value struct {
	// id is the identity that a guard vouches for. Copies share it, and a new assignment does not.
	id    int
	names []string
	// consts are constants that it may be, and exact says that it is one of them.
	consts []any
	// texts are the shapes of a string that is being built.
	texts []string
	marks []mark
	tags  bits
	// refs are the keys of its contents in the heap.
	refs  []int
	funcs []*closure
	// wraps are the functions that were given to the unseen code that made it.
	wraps []*closure
	// class is the class that it is, or with instance, that it belongs to.
	class  *class
	module *module
	regex  *regex
	// yes and no are what is learnt from finding it true or false.
	yes, no []fact
	// wholes are the values that it is a part or a form of.
	wholes []*value
	// holder is the container that it was read from under key, if the code did not store it there.
	holder, key *value
	// without lists characters that were stripped from it.
	without string
	// typeOf is the operand of the typeof that gave it.
	typeOf *value
	// search is the call of which it is the resulting position, where -1 counts as false.
	search *site

	// writtenIn and writtenAt are the file and line of the literal that it is.
	writtenIn *file
	writtenAt int32

	// always is 1 for a value that was found true, and -1 for one that was found false. It lasts until a join.
	always int8

	exact, instance bool
	// fixed values come from the source text alone, and scalar ones are numbers or booleans.
	fixed, scalar bool
	// alias marks an import, which Value patterns see wherever it is read.
	alias bool
	// raw marks a source or a field of one. Its other fields are separate inputs.
	raw bool
	// normal marks a form that differs from its whole only in case or spacing.
	normal bool
	// sweeps marks the item of a loop over constants, which takes each of consts in turn.
	sweeps bool
	// collects marks a promise's resolve function, which stores its argument in refs.
	collects bool
}

// mark says that the sources of some flows reach a value, and how.
type mark struct {
	flows bits
	trail *step
	// lineage leads back through the values that the input passed, so that a guard of one of them clears it.
	lineage *link
}

type link struct {
	id   int
	prev *link
}

func (l *link) endsAt(id int) bool { return l != nil && l.id == id }

// fact says that a value is safe for some flows.
type fact struct {
	id    int
	flows bits
}

// step is a link of a mark's history. One with text is a place to show.
type step struct {
	// shown leads back through the places.
	shown, origin *step
	file          *file
	line          int32
	text          string
	// parameter is set on an origin that is a function's parameter.
	parameter bool
	// through holds the From tags of all that the input has passed so far.
	through bits
}

func (s *step) then(next step) *step {
	next.origin, next.shown = s.origin, s.shown
	next.through = next.through.or(s.through)
	if s.text != "" {
		next.shown = s
	}
	return &next
}

// flow lists the source and the last places before the sink.
func (s *step) flow() []verdict.Step {
	var steps []verdict.Step
	for at := s; at != nil; at = at.shown {
		if len(steps) == maxFlow-1 {
			at = at.origin
		}
		steps = append(steps, verdict.Step{Path: at.file.Path, Line: int(at.line), Text: at.text})
	}
	slices.Reverse(steps)
	return slices.Compact(steps)
}

func flowsOf(marks []mark) (flows bits) {
	for _, m := range marks {
		flows = flows.or(m.flows)
	}
	return flows
}

func lessMarks(marks []mark, flows bits) []mark {
	if !flowsOf(marks).meets(flows) {
		return marks
	}
	var kept []mark
	for _, m := range marks {
		if m.flows = m.flows.minus(flows); !m.flows.empty() {
			kept = append(kept, m)
		}
	}
	return kept
}

// passed gives marks as they leave the value with an id.
func passed(marks []mark, id int) []mark {
	if !slices.ContainsFunc(marks, func(m mark) bool { return !m.lineage.endsAt(id) }) {
		return marks
	}
	next := slices.Clone(marks)
	var last *link
	for i, m := range next {
		if !m.lineage.endsAt(id) {
			if last == nil || last.prev != m.lineage {
				last = &link{id, m.lineage}
			}
			next[i].lineage = last
		}
	}
	return next
}

func addMarks(x, y []mark) []mark {
	added := 0
	for _, m := range y {
		if !slices.Contains(x, m) {
			added++
		}
	}
	switch {
	case len(x)+added > maxMarks:
		return collapsed(collapsed(nil, x), y)
	case added == 0:
		return x
	case len(x) == 0:
		return y
	}
	all := append(make([]mark, 0, len(x)+added), x...)
	for _, m := range y {
		if !slices.Contains(x, m) {
			all = append(all, m)
		}
	}
	return all
}

// collapsed appends one mark for each flow that kept lacks. It forgets their lineage, so that a guard of one input
// cannot clear the others.
func collapsed(kept, marks []mark) []mark {
	seen := flowsOf(kept)
	for _, m := range marks {
		if flows := m.flows.minus(seen); !flows.empty() {
			if kept == nil {
				kept = make([]mark, 0, len(marks))
			}
			kept, seen = append(kept, mark{flows: flows, trail: m.trail}), seen.or(flows)
		}
	}
	return kept
}

func union[T comparable](x, y []T, limit int) []T {
	if len(x) == 0 && len(y) <= limit {
		return y
	}
	x = slices.Clip(x)
	for _, item := range y {
		if len(x) >= limit {
			break
		}
		if !slices.Contains(x, item) {
			x = append(x, item)
		}
	}
	return slices.Clip(x)
}

func (v *value) clone() *value {
	c := *v
	return &c
}

func (v *value) constant() (any, bool) {
	if v.exact && len(v.consts) == 1 {
		return v.consts[0], true
	}
	return nil, false
}

func constantOf[T any](v *value) (T, bool) {
	c, _ := v.constant()
	typed, ok := c.(T)
	return typed, ok
}

// may reports whether the value can count as true, or as false.
func (v *value) may(truth bool) bool {
	if v.always != 0 {
		return truth == (v.always > 0)
	}
	return !v.exact || slices.ContainsFunc(v.consts, func(c any) bool { return truthy(c) == truth })
}

// facts gives what is learnt from an outcome. An empty value is harmless.
func (v *value) facts(truth bool) []fact {
	switch {
	case v.search != nil:
		return nil
	case truth:
		return v.yes
	case len(v.marks) > 0:
		return append(slices.Clip(v.no), fact{v.id, everything})
	}
	return v.no
}

func (a *analysis) fresh() *value {
	a.ids++
	return &value{id: a.ids}
}

// unknown is an untainted object of which nothing is known but its names.
func (a *analysis) unknown(names ...string) *value {
	v := a.fresh()
	v.names, v.refs = names, []int{v.id}
	return v
}

func (a *analysis) literal(c any) *value {
	v := a.fresh()
	text, isText := c.(string)
	if len(text) > maxText {
		v.texts, v.fixed = fewShapes([]string{text}), true
		return v
	}
	v.consts, v.exact, v.fixed, v.scalar = []any{c}, true, true, !isText
	return v
}

func (a *analysis) number() *value {
	v := a.fresh()
	v.scalar = true
	return v
}

// derive gives an unknown value that is made from others, contents and all.
func (a *analysis) derive(parts ...*value) *value {
	v := a.unknown()
	for _, part := range parts {
		marks, tags := a.deep(&a.state, part)
		v.tags = v.tags.or(tags)
		if len(marks) > 0 {
			v.marks, v.wholes = addMarks(v.marks, passed(marks, part.id)), append(v.wholes, part)
		}
	}
	return v
}

// shown records that a tainted value passes a named place.
func (a *analysis) shown(v *value, line int32, text string) *value {
	tags := a.wordTags(text)
	if len(v.marks) == 0 && tags.minus(v.tags).empty() {
		return v
	}
	v = v.clone()
	v.marks, v.tags = slices.Clone(v.marks), v.tags.or(tags)
	for i, m := range v.marks {
		v.marks[i].trail = m.trail.then(step{file: a.frame.file, line: line, text: text})
	}
	return v
}

// either is a value that may be x or y. Either may be nil.
func (a *analysis) either(x, y *value) *value {
	return a.join(a.state.refine(x), a.state.refine(y), nil, nil)
}

// join merges the values of two paths, given the facts that hold on only the first or the second.
func (a *analysis) join(x, y *value, onlyX, onlyY []fact) *value {
	switch {
	case x == nil:
		return y
	case y == nil || x == y:
		return x
	}
	a.spend(1)
	v := a.fresh()
	if x.id == y.id {
		v.id = x.id
	}
	v.names, v.consts = union(x.names, y.names, maxChoices), union(x.consts, y.consts, maxChoices+1)
	v.exact = x.exact && y.exact && len(v.consts) <= maxChoices
	if !v.exact && len(x.texts)+len(y.texts)+len(v.consts) > 0 && (!x.scalar || !y.scalar) {
		v.texts = fewShapes(slices.Concat(a.shapes(x), a.shapes(y)))
	}
	if v.tags = x.tags.or(y.tags); x.id != y.id && len(x.marks)+len(y.marks) > maxMarks {
		v.marks = collapsed(collapsed(nil, x.marks), y.marks)
	} else {
		v.marks = addMarks(passed(x.marks, x.id), passed(y.marks, y.id))
	}
	v.refs, v.funcs = union(x.refs, y.refs, 2*maxChoices), union(x.funcs, y.funcs, 4*maxChoices)
	if len(v.refs) == 2*maxChoices && slices.ContainsFunc(y.refs, func(ref int) bool { return !slices.Contains(v.refs, ref) }) {
		// Some contents were left out, so their taint moves to the value itself.
		marks, _ := a.deep(&a.state, y)
		v.marks = addMarks(v.marks, passed(marks, y.id))
	}
	v.fixed, v.scalar, v.alias, v.raw = x.fixed && y.fixed, x.scalar && y.scalar, x.alias || y.alias, x.raw || y.raw
	for _, side := range []*value{y, x} {
		if side.class != nil {
			v.class, v.instance = side.class, side.instance
		}
		if side.module != nil {
			v.module = side.module
		}
	}
	if x.regex == y.regex {
		v.regex = x.regex
	}
	learnt := func(truth bool) []fact {
		fromX, fromY := union(x.facts(truth), onlyX, maxFacts), union(y.facts(truth), onlyY, maxFacts)
		switch {
		case !x.may(truth):
			return fromY
		case !y.may(truth):
			return fromX
		}
		return common(fromX, fromY)
	}
	v.yes, v.no = learnt(true), learnt(false)
	return v
}

func common(x, y []fact) []fact {
	var both []fact
	for _, f := range x {
		if f.flows = f.flows.and(vouched(y, f.id)); !f.flows.empty() {
			both = append(both, f)
		}
	}
	return both
}

func vouched(facts []fact, id int) (flows bits) {
	for _, f := range facts {
		if f.id == id {
			flows = flows.or(f.flows)
		}
	}
	return flows
}
