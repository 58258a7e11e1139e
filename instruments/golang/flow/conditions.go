package flow

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"harness/instruments/rule"
)

type matchKey struct {
	pattern *pattern
	site    *site
}

// matches finishes what a name began. A pattern whose conditions depend on itself does not match there.
func (s *scan) matches(p *pattern, at *site) bool {
	if p.Parameter != nil && !s.fits(p.Parameter, at) || p.Return != nil && !s.fits(p.Return, at) {
		return false
	}
	if len(p.When) == 0 {
		return true
	}
	key := matchKey{p, at}
	if known, ok := s.matched[key]; ok {
		return known
	}
	s.matched[key] = false
	for n := range p.When {
		negated := map[*rule.Condition]bool{}
		markNegated(&p.When[n], p.role == sanitizerRole || p.role == guardRole, negated)
		if !p.When[n].Holds(p.Arg, func(c *rule.Condition, arg string) bool { return s.passes(p, at, c, arg, negated[c]) }) {
			return false
		}
	}
	s.matched[key] = true
	return true
}

// markNegated notes the Text conditions that excuse code by holding. Those must hold for every shape of a string.
func markNegated(c *rule.Condition, isNegated bool, into map[*rule.Condition]bool) {
	if isNegated && c.Text != "" {
		into[c] = true
	}
	if c.Not != nil {
		markNegated(c.Not, !isNegated, into)
	}
	for n := range c.Any {
		markNegated(&c.Any[n], isNegated, into)
	}
}

// fits tests a parameter, or a return statement, against a description.
func (s *scan) fits(f *rule.Function, at *site) bool {
	fn := at.instr.Parent()
	if f.Entry && !s.isEntry(fn) || f.Function != "" && !s.rules.regexps[f.Function].MatchString(s.ownName(fn)) {
		return false
	}
	if len(f.PassedTo) > 0 && !slices.ContainsFunc(s.passedTo[fn], func(call *site) bool { return anyFits(f.PassedTo, call.names) }) {
		return false
	}
	if len(f.Base) > 0 && !anyFits(f.Base, embeddedIn(fn.Signature.Recv())) {
		return false
	}
	if at.kind == returnKind && f.Index == nil && f.Name == "" && len(f.Type) == 0 {
		return true
	}
	for n, parameter := range parameters(fn) {
		if (at.kind == returnKind || at.value == parameter) && (f.Index == nil || *f.Index == n) &&
			(f.Name == "" || s.rules.regexps[f.Name].MatchString(parameter.Name())) &&
			(len(f.Type) == 0 || anyFits(f.Type, []string{typeName(parameter.Type())})) {
			return true
		}
	}
	return false
}

// isEntry leaves out function literals, unless a package's variable gives one a name.
func (s *scan) isEntry(fn *ssa.Function) bool {
	if fn.Parent() != nil && (fn.Parent().Synthetic == "" || s.variableOf(fn) == "") {
		return false
	}
	// A snippet's main is usually an example, whose arguments say nothing of the real callers'.
	isInternal := slices.ContainsFunc(s.callers[fn], func(at *site) bool {
		return at.instr.Parent() != fn && at.instr.Parent().Name() != "main"
	})
	return s.Snippet && (token.IsExported(s.ownName(fn)) || !isInternal)
}

// ownName is a function's name or, for a literal, that of its variable or of the function around it.
func (s *scan) ownName(fn *ssa.Function) string {
	for ; fn.Parent() != nil; fn = fn.Parent() {
		if name := s.variableOf(fn); name != "" {
			return name
		}
	}
	return fn.Name()
}

func (s *scan) variableOf(literal *ssa.Function) string {
	if users := literal.Referrers(); users != nil {
		for _, user := range *users {
			if store, ok := user.(*ssa.Store); ok {
				if global, ok := store.Addr.(*ssa.Global); ok {
					return global.Name()
				}
			}
		}
	}
	return ""
}

func embeddedIn(receiver *types.Var) (names []string) {
	if receiver == nil {
		return nil
	}
	if fields, ok := pointee(receiver.Type()).Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Embedded() {
				names = append(names, typeName(field.Type()))
			}
		}
	}
	return names
}

// passes tests a condition's own fields on one way to write the operand.
func (s *scan) passes(p *pattern, at *site, c *rule.Condition, arg string, everyShape bool) bool {
	if len(c.Nearby) > 0 && !s.isAround(c.Nearby, at) || len(c.Anywhere) > 0 && !s.isAround(c.Anywhere, nil) {
		return false
	}
	words := s.rules.set.Words[c.Named]
	named := func(name string) bool { return rule.HoldsWord(name, words) }
	if arg == "function" {
		return at.instr != nil && (c.Named == "" || named(s.ownName(at.instr.Parent())))
	}
	if arg == "result" && c.Named != "" {
		if !slices.ContainsFunc(s.destinations(at), named) {
			return false
		}
		rest := *c
		rest.Named, c = "", &rest
	}
	operands := s.operands(at, arg)
	if c.Present != nil && *c.Present != slices.ContainsFunc(operands, s.isPresent) {
		return false
	}
	if c.Is == "" && c.Below == nil && c.Bits == nil && c.Constant == nil && c.Text == "" && c.Before == "" &&
		len(c.From) == 0 && len(c.Type) == 0 && c.Tainted == nil && c.Named == "" {
		return true
	}
	if len(operands) == 0 {
		// What is not given is not tainted, and is nothing else either.
		return c.Tainted != nil && !*c.Tainted && c.Is+c.Text+c.Before+c.Named == "" && c.Below == nil && c.Bits == nil &&
			c.Constant == nil && len(c.From)+len(c.Type) == 0
	}
	return slices.ContainsFunc(operands, func(n node) bool {
		return (len(c.Type) == 0 || anyFits(c.Type, []string{typeName(unboxed(n.value).Type()), typeName(n.value.Type())})) &&
			s.mayBe(n, c) &&
			(c.Constant == nil || *c.Constant == s.isConstant(n)) &&
			(c.Named == "" || s.isNamed(n, c.Named)) &&
			(len(c.From) == 0 || s.isFrom(n, c.From)) &&
			(c.Tainted == nil || *c.Tainted == s.isReached(p, n, n.when)) &&
			(c.Text == "" || s.hasText(n, c.Text, everyShape)) &&
			(c.Before == "" || s.hasTextBeforeInput(p, n, c.Before))
	})
}

func (s *scan) isPresent(n node) bool {
	return n.path == "" || slices.ContainsFunc(s.leaves(n, nil), func(l leaf) bool { return !l.isZero() || l.path == "" })
}

// isAround looks in the functions that hold a site and in those that its own holds or, with no site, everywhere.
func (s *scan) isAround(patterns []rule.Pattern, at *site) bool {
	holds := func(outer, inner ast.Node) bool { return outer.Pos() <= inner.Pos() && inner.End() <= outer.End() }
	for n := range patterns {
		for _, other := range s.sitesOf[&patterns[n]] {
			isNear := at == nil || at.scope == other.scope ||
				at.scope != nil && other.scope != nil && (holds(at.scope, other.scope) || holds(other.scope, at.scope))
			if s.spend() && isNear && slices.ContainsFunc(other.patterns, func(p *pattern) bool { return p.Pattern == &patterns[n] && s.matches(p, other) }) &&
				!s.isIdle(other, 0) {
				return true
			}
		}
	}
	return false
}

// mayBe tests Is, Below and Bits, all on one value.
func (s *scan) mayBe(n node, c *rule.Condition) bool {
	if c.Is == "" && c.Below == nil && c.Bits == nil {
		return true
	}
	return slices.ContainsFunc(s.leaves(n, nil), func(l leaf) bool {
		if c.Is != "" && !slices.ContainsFunc(s.spellings(l), s.rules.regexps[whole(c.Is)].MatchString) {
			return false
		}
		if c.Below == nil && c.Bits == nil {
			return true
		}
		number := valueOf(s.fold(l.value))
		if number == nil || number.Kind() != constant.Int && number.Kind() != constant.Float {
			return false
		}
		bits, _ := constant.Int64Val(constant.ToInt(number))
		return (c.Below == nil || constant.Compare(number, token.LSS, constant.MakeInt64(*c.Below))) && (c.Bits == nil || bits&*c.Bits != 0)
	})
}

func (s *scan) isReached(p *pattern, n node, anchor point) bool {
	if p.taint != nil {
		return s.tracker(p.taint).trace(n, anchor) != nil
	}
	taints := s.rules.set.Detectors[p.id].Taint
	for i := range taints {
		if s.tracker(&taints[i]).trace(n, anchor) != nil {
			return true
		}
	}
	return false
}

func (s *scan) hasText(n node, expression string, everyShape bool) bool {
	return everyShape != slices.ContainsFunc(s.shapes(n), func(sh shape) bool {
		return everyShape != s.rules.regexps[expression].MatchString(sh.String())
	})
}

func (s *scan) hasTextBeforeInput(p *pattern, n node, expression string) bool {
	for _, sh := range s.shapes(n) {
		for i, part := range sh {
			if part.value != nil && s.rules.regexps[expression].MatchString(sh[:i].String()) && s.isReached(p, part.node, n.when) {
				return true
			}
		}
	}
	return false
}
