package flow

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// subject is the data that a guard must vouch for.
type subject struct {
	root ssa.Value
	path path
	// tie is how loosely it stands for the data that is really at stake, inside a validator.
	tie tie
}

// outcome is what a value was found to be. Other than an error, a nil counts as false.
type outcome string

const (
	isTrue   outcome = "true"
	isFalse  outcome = "false"
	succeeds outcome = "returns"
	fails    outcome = "fails"
)

var opposites = map[outcome]outcome{isTrue: isFalse, isFalse: isTrue, succeeds: fails, fails: succeeds}

func (o outcome) opposite() outcome {
	return opposites[o]
}

// claim says that if value has an outcome at a point, then the subject is safe.
type claim struct {
	value   ssa.Value
	outcome outcome
	subject subject
	at      point
}

func (c claim) about(v ssa.Value, o outcome) claim {
	c.value, c.outcome = v, o
	return c
}

func branchOutcome(from, to *ssa.BasicBlock) (condition ssa.Value, o outcome) {
	branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If)
	switch {
	case !ok || from.Succs[0] == from.Succs[1]:
		return nil, ""
	case from.Succs[0] == to:
		return branch.Cond, isTrue
	}
	return branch.Cond, isFalse
}

// closes reports whether the program takes an edge only when the subject is safe.
func (t *tracker) closes(from, to *ssa.BasicBlock, x subject) bool {
	condition, o := branchOutcome(from, to)
	c := claim{condition, o, x, point{instr: from.Instrs[len(from.Instrs)-1]}}
	return condition != nil && (t.holds(c) || o == isFalse && t.checkedEach(from, c))
}

// lastCheck finds a call in a block that comes back only if the subject is safe, and returns its position or -1.
func (t *tracker) lastCheck(block *ssa.BasicBlock, before int, x subject) int {
	for _, at := range slices.Backward(t.checks[block]) {
		if t.spend() && t.order[at.instr] < before && t.callHolds(at, -1, claim{at.value, succeeds, x, point{instr: at.instr}}) {
			return t.order[at.instr]
		}
	}
	return -1
}

// mayAbort picks the calls that can say no only by not coming back.
func (t *tracker) mayAbort(at *site) bool {
	results := at.signature.Results()
	if results.Len() > 0 && isError(results.At(results.Len()-1).Type()) {
		return false
	}
	return t.plays(guardRole, at, func(p *pattern) bool { return p.Outcome == string(succeeds) }) ||
		slices.ContainsFunc(at.callees, func(fn *ssa.Function) bool {
			return slices.ContainsFunc(fn.Blocks, panics)
		})
}

func (t *tracker) holds(c claim) bool {
	if known, ok := t.claims[c]; ok || !t.spend() {
		return known
	}
	t.claims[c] = false
	t.claims[c] = t.decide(c)
	return t.claims[c]
}

func (t *tracker) decide(c claim) bool {
	switch v := t.forward(c.value).(type) {
	case *ssa.UnOp:
		return v.Op == token.NOT && t.holds(c.about(v.X, c.outcome.opposite()))
	case *ssa.BinOp:
		return t.comparisonHolds(v, c)
	case *ssa.Phi:
		return t.mergeHolds(v, c, map[*ssa.Phi]bool{})
	case *ssa.Lookup:
		return c.outcome == isTrue && t.isMember(v.Index, v.X, c)
	case *ssa.Call:
		return t.callHolds(t.siteOf[v], 0, c)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			return t.callHolds(t.siteOf[call], v.Index, c)
		}
		return t.holds(c.about(v.Tuple, c.outcome))
	}
	return false
}

// comparison restates x == nil, x != "", x == true and the like as an outcome of x.
func (s *scan) comparison(v *ssa.BinOp, o outcome) (ssa.Value, outcome) {
	x, c := v.X, s.fold(v.Y)
	if c == nil {
		x, c = v.Y, s.fold(v.X)
	}
	if c == nil || v.Op != token.EQL && v.Op != token.NEQ {
		return nil, ""
	}
	if v.Op == token.NEQ {
		o = o.opposite()
	}
	switch {
	case isError(x.Type()) && c.Value != nil: // A constant such as syscall.EINVAL is one failure of many.
		return nil, ""
	case isError(x.Type()) && o == isTrue:
		return x, succeeds
	case isError(x.Type()):
		return x, fails
	case c.Value == nil || exact(c) == `""` || exact(c) == "false":
		return x, o.opposite()
	case exact(c) == "true":
		return x, o
	}
	return nil, ""
}

func (t *tracker) comparisonHolds(v *ssa.BinOp, c claim) bool {
	if x, o := t.comparison(v, c.outcome); x != nil && t.holds(c.about(x, o)) {
		return true
	}
	isEqual := v.Op == token.EQL && c.outcome == isTrue || v.Op == token.NEQ && c.outcome == isFalse
	return isEqual && (t.isMember(v.X, v.Y, c) || t.isMember(v.Y, v.X, c))
}

// isMember reports whether finding v equal to, or among, allowed makes the subject safe.
func (t *tracker) isMember(v, allowed ssa.Value, c claim) bool {
	// The error of a call, or its lack of a result, is no form of what the call was given.
	fixed := t.fold(allowed)
	if !isText(unboxed(v).Type()) && typeName(v.Type()) != "any" || fixed != nil && fixed.Value == nil {
		return false
	}
	loosest := normalForm
	if t.trustsHosts && (fixed == nil || exact(fixed) != `""`) { // "///a.example" has no host
		loosest = host
	}
	return t.covers(v, c, loosest) && !t.isTainted(node{value: allowed, when: c.at})
}

// mergeHolds asks, of each route that can give the outcome, that it was guarded or that its own value vouches.
func (t *tracker) mergeHolds(phi *ssa.Phi, c claim, seen map[*ssa.Phi]bool) bool {
	seen[phi] = true
	for n, v := range phi.Edges {
		before := phi.Block().Preds[n]
		inner, isPhi := v.(*ssa.Phi)
		if !t.isLiveEdge(before, phi.Block()) || isPhi && seen[inner] {
			continue
		}
		route := c.about(v, c.outcome)
		if route.at = onEdge(before, phi.Block()); t.routeHolds(route, !isPhi) {
			continue
		}
		if !isPhi || !t.mergeHolds(inner, route, seen) {
			return false
		}
	}
	return t.unchanged(node{value: c.subject.root, path: c.subject.path, when: point{instr: phi}}, c.at)
}

func (t *tracker) routeHolds(c claim, askValue bool) bool {
	return c.value != nil && (t.cannotBe(c.value, c.outcome, c.at) || askValue && t.holds(c)) || t.isGuardedAt(c.subject, c.at)
}

func (t *tracker) isGuardedAt(x subject, at point) bool {
	return t.reachTied(reachKey{node{value: x.root, path: x.path, when: at}, t, x.tie}).isGuarded()
}

// callHolds decides a claim about one result of a call or, for -1, about its coming back at all.
func (t *tracker) callHolds(at *site, result int, c claim) bool {
	if at == nil {
		return false
	}
	if t.plays(guardRole, at, func(p *pattern) bool {
		return (p.Outcome == string(c.outcome) || p.Outcome == "" && c.outcome == isTrue) &&
			slices.ContainsFunc(t.subjects(p, at), func(n node) bool { return t.covers(n.value, c, part) })
	}) || result == 0 && t.libraryHolds(at, c) {
		return true
	}
	return !at.outside && len(at.callees) > 0 && !slices.ContainsFunc(at.callees, func(fn *ssa.Function) bool {
		return !slices.ContainsFunc(fn.Params, func(parameter *ssa.Parameter) bool {
			rest, how, ok := t.ties(at.argument(parameter), c, 0)
			return ok && t.validates(fn, result, c.outcome, subject{parameter, rest, max(how, c.subject.tie)})
		})
	})
}

// mayRecover reports whether a panic could make a function come back as if all were well.
func mayRecover(fn *ssa.Function, o outcome) bool {
	return fn.Recover != nil && o != isTrue && slices.ContainsFunc(fn.Blocks, panics)
}

func panics(b *ssa.BasicBlock) bool {
	_, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Panic)
	return ok
}

// validates reports whether a function gives an outcome only for a safe subject.
func (t *tracker) validates(fn *ssa.Function, result int, o outcome, x subject) bool {
	key := claim{fn, o + outcome(numbered(result)), x, point{}}
	if known, ok := t.claims[key]; ok {
		return known
	}
	t.claims[key] = false
	t.claims[key] = !mayRecover(fn, o) && !slices.ContainsFunc(t.returns(fn), func(r *ssa.Return) bool {
		c := claim{nil, o, x, point{instr: r}}
		if result >= 0 {
			c.value = r.Results[result]
		}
		return !t.routeHolds(c, true)
	})
	return t.claims[key]
}
