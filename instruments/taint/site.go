package taint

import (
	"slices"
	"strconv"
	"strings"

	"harness/instruments/taint/ir"
)

// site is a place that patterns may match, with its operands.
type site struct {
	ir.Span
	names    []string
	receiver *value
	args     []*value
	// keywords also holds the "value" and "key" of a write or a return.
	keywords []field
	// more and moreKeywords stand for spread arguments of unknown number.
	more, moreKeywords *value
	// subject is the operand of a pattern that names none.
	subject *value
	// awaited and dropped are those of an ir.Call.
	awaited, dropped bool
}

func (s *site) keyword(key string) *value { return (&object{fields: s.keywords}).field(key) }

// arg gives an argument by its position or its keyword, or nil.
func (s *site) arg(i int, keyword string) *value {
	if i < len(s.args) {
		return s.args[i]
	}
	return s.keyword(keyword)
}

func (s *site) arguments() []*value {
	all := slices.Clone(s.args)
	for _, k := range s.keywords {
		all = append(all, k.value)
	}
	return slices.DeleteFunc(append(all, s.more, s.moreKeywords), func(v *value) bool { return v == nil })
}

// operands resolves an operand's spelling. certain is false if it may or may not be given.
func (a *analysis) operands(s *site, spelling string) (found []*value, certain bool) {
	spelling, onwards := strings.CutSuffix(spelling, "..")
	head, steps, nested := strings.Cut(spelling, ".")
	certain = true
	var one, maybe *value
	switch i, err := strconv.Atoi(head); {
	case head == "":
		one = s.subject
	case head == "*":
		found = s.arguments()
	case head == "receiver":
		one = s.receiver
	case head == "result":
		one = &value{tags: a.destination}
	case head == "function":
		one = &value{}
		if f := a.frame.closure; f != nil {
			one = &value{tags: a.wordTags(f.Name), names: []string{f.Name}}
		}
	case err != nil || i < 0:
		if one = s.keyword(head); one == nil {
			maybe = s.moreKeywords
		}
	case onwards && !nested:
		found, maybe = slices.Clone(s.args[min(i, len(s.args)):]), s.more
	case i < len(s.args):
		one = s.args[i]
	default:
		maybe = s.more
	}
	if one != nil {
		found = append(found, one)
	} else if maybe != nil {
		found, certain = append(found, maybe), len(found) > 0
	}
	for nested {
		head, steps, nested = strings.Cut(steps, ".")
		var inner []*value
		for _, v := range found {
			members, sure := a.inside(v, head, onwards && !nested)
			inner, certain = append(inner, members...), certain && sure
		}
		found = inner
	}
	return found, certain
}

// inside steps into a container, by a key, a position, or with onwards all positions from one.
func (a *analysis) inside(v *value, key string, onwards bool) (found []*value, certain bool) {
	i, err := strconv.Atoi(key)
	certain = true
	built := len(v.texts) > 0 && !slices.ContainsFunc(v.texts, isGap)
	foreign := len(v.marks) > 0 && !built
	for _, ref := range v.refs {
		o := a.state.heap.get(ref)
		if o == nil || o.kind == foreignKind {
			foreign = foreign || !built && len(v.funcs) == 0
		}
		switch {
		case o == nil:
		case key == "*":
			o.each(func(member *value) { found = append(found, member) })
		case err == nil && i >= 0 && i < len(o.items) && !onwards:
			found = append(found, o.items[i])
		case o.field(key) != nil:
			found, foreign = append(found, o.field(key)), foreign && len(v.refs) > 1
		default:
			if onwards && i >= 0 {
				found = append(found, o.items[min(i, len(o.items)):]...)
			}
			if o.rest != nil && (err == nil) == (o.kind == listKind) {
				found, certain = append(found, o.rest), false
			}
		}
	}
	if foreign {
		return append(found, a.member(v, "[]", "."+key)), false
	}
	return found, certain
}

// chosen gives the operands that a pattern is about.
func (a *analysis) chosen(p *pattern, s *site) []*value {
	switch {
	case len(p.Arg) > 0:
	case s.subject != nil:
		return []*value{s.subject}
	default:
		return s.arguments()
	}
	var all []*value
	for _, spelling := range p.Arg {
		found, _ := a.operands(s, spelling)
		all = append(all, found...)
	}
	return all
}

// effect is what the patterns that match a site say of its result.
type effect struct {
	sources, sanitized, tags bits
	yes, no, returns         []fact
}

// visit applies the patterns that name a site.
func (a *analysis) visit(on event, s *site) (e effect) {
	a.last = s.Span
	for _, name := range s.names {
		l := a.listing(name)
		e.tags = e.tags.or(l.tags)
		for _, p := range l.patterns[on] {
			a.apply(p, s, name, &e)
		}
	}
	return e
}

func (a *analysis) apply(p *pattern, s *site, name string, e *effect) {
	if p.role == sink {
		a.check(p, s, name)
		return
	}
	if !a.state.live || !a.holds(p, s) {
		return
	}
	switch p.role {
	case match:
		a.found.add(p.rule, a.frame.file, s.Span, a.literalTrail(p, s, name))
	case source:
		if len(p.Arg) == 0 || len(p.Call) == 0 {
			e.sources = e.sources.or(p.flows)
			return
		}
		for _, buffer := range a.chosen(p, s) {
			filling := a.fresh()
			filling.marks = a.origin(p.flows, s.Line, name, false)
			a.change(buffer, func(o *object) { o.rest = a.either(o.rest, filling) })
		}
	case sanitizer:
		e.sanitized = e.sanitized.or(p.flows)
	case guard:
		checked := a.chosen(p, s)
		if len(p.Value) > 0 && len(p.Arg) == 0 && s.receiver != nil {
			checked = []*value{s.receiver}
		}
		for _, v := range checked {
			switch facts := a.vouch(v, p.flows, true); p.Outcome {
			case "true":
				e.yes = append(e.yes, facts...)
			case "false":
				e.no = append(e.no, facts...)
			default:
				e.returns = append(e.returns, facts...)
			}
		}
	case witness:
		for _, at := range []sighting{{p, a.frame.function()}, {p, nil}} {
			if seen, asked := a.seen[at]; !seen {
				a.seen[at], a.stale = true, a.stale || asked
			}
		}
	}
}

// literalTrail leads from a string that is written on an earlier line to the match that requires it to be constant.
func (a *analysis) literalTrail(p *pattern, s *site, name string) *step {
	for _, c := range p.When {
		if c.Constant == nil || !*c.Constant {
			continue
		}
		for _, spelling := range c.Arg {
			found, _ := a.operands(s, spelling)
			for _, v := range found {
				if v.writtenIn != nil && !v.scalar && (v.writtenIn != a.frame.file || v.writtenAt < s.Line) {
					first := &step{file: v.writtenIn, line: v.writtenAt, text: literalStep}
					first.origin = first
					return first.then(step{file: a.frame.file, line: s.Line, text: label(name)})
				}
			}
		}
	}
	return nil
}

const literalStep = "a literal"

// check reports a sink that input reaches.
func (a *analysis) check(p *pattern, s *site, name string) {
	for _, v := range a.chosen(p, s) {
		if a.flows(v).meets(p.flows) {
			if a.state.live && a.holds(p, s) {
				marks, _ := a.deep(&a.state, v)
				i := slices.IndexFunc(marks, func(m mark) bool { return m.flows.meets(p.flows) })
				a.found.add(p.rule, a.frame.file, s.Span, marks[i].trail.then(step{file: a.frame.file, line: s.Line, text: label(name)}))
			}
			return
		}
	}
}

func label(name string) string { return strings.TrimPrefix(name, "?.") }

func (a *analysis) origin(flows bits, line int32, text string, parameter bool) []mark {
	first := &step{file: a.frame.file, line: line, text: label(text), parameter: parameter}
	first.origin = first
	return []mark{{flows: flows, trail: first}}
}

// unseen offers a value that code outside the source made, and that holds no input, to the sources as "<unseen>".
func (a *analysis) unseen(v *value, s *site) *value {
	if v.scalar || v.fixed || v.exact || len(v.marks) > 0 {
		return v
	}
	if e := a.visit(onValue, &site{Span: s.Span, names: []string{"<unseen>"}, subject: v}); !e.sources.empty() {
		v = v.clone()
		v.marks = a.origin(e.sources, s.Line, s.names[0], false)
	}
	return a.state.refine(v)
}

// asData is for a value that is printed or iterated: an import that is used so is a variable, not a module.
func (a *analysis) asData(v *value) *value {
	if v == nil || !v.alias || len(v.names) == 0 {
		return v
	}
	return a.unseen(v, &site{Span: a.last, names: v.names})
}

// affect gives a site's result as its patterns leave it.
func (a *analysis) affect(v *value, s *site, e effect) *value {
	a.state.learn(e.returns)
	if !e.tags.empty() && len(v.marks) > 0 {
		v = v.clone()
		v.marks = slices.Clone(v.marks)
		for i, m := range v.marks {
			v.marks[i].trail = m.trail.then(step{through: e.tags})
		}
	}
	if e.sources.or(e.sanitized).empty() && len(e.yes)+len(e.no) == 0 {
		return a.tagged(v, e.tags)
	}
	if !e.sanitized.empty() && a.flows(v) != flowsOf(v.marks) {
		names := v.names
		v = a.derive(v)
		v.names = names
	}
	v = v.clone()
	if added := e.sources.minus(flowsOf(v.marks)); !added.empty() {
		v.marks, v.raw = addMarks(v.marks, a.origin(added, s.Line, s.names[0], false)), true
		v.exact, v.fixed, v.alias, v.always, v.wholes, v.texts = false, false, false, 0, nil, nil
	}
	v.marks, v.tags = lessMarks(v.marks, e.sanitized), v.tags.or(e.tags)
	v.yes, v.no = union(v.yes, e.yes, maxFacts), union(v.no, e.no, maxFacts)
	return a.state.refine(v)
}
