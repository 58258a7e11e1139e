package flow

import (
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// cannotBe reports whether a value is sure not to have an outcome at a point.
func (s *scan) cannotBe(v ssa.Value, o outcome, at point) bool {
	v = s.forward(v)
	if c := s.fold(v); c != nil {
		switch {
		case isError(v.Type()):
			return (c.Value == nil) == (o == fails)
		case c.Value == nil || exact(c) == `""`:
			return o == isTrue
		}
		return c.Value.Kind() == constant.Bool && exact(c) != string(o)
	}
	return o == succeeds && s.isFailure(v, 0) || s.isRuledOut(v, o, at)
}

// isRuledOut reports whether every route to a point has tested v, and found another outcome.
func (s *scan) isRuledOut(v ssa.Value, o outcome, at point) bool {
	from, to := at.instr.Block(), at.to
	for ; from != nil && s.spend(); from, to = from.Idom(), from {
		if to == nil || len(to.Preds) > 1 && to != at.to {
			continue
		}
		tested, found := branchOutcome(from, to)
		if test, ok := tested.(*ssa.BinOp); ok && tested != v {
			tested, found = s.comparison(test, found)
		}
		if tested != nil && s.forward(tested) == v {
			return found != o
		}
	}
	return false
}

// isFailure recognises an error that is never nil. A function that returns only those vouches for any input, so a
// doubt counts as no.
func (s *scan) isFailure(v ssa.Value, depth int) bool {
	if depth > deepest || !s.spend() {
		return false
	}
	switch v := v.(type) {
	case *ssa.MakeInterface:
		return true
	case *ssa.UnOp:
		global, ok := v.X.(*ssa.Global)
		return ok && s.isSentinel(global, depth)
	case *ssa.Call:
		at := s.siteOf[v]
		if at == nil || len(at.callees) == 0 {
			return at != nil && s.makesFailure(at, depth)
		}
		return !at.outside && len(at.callees) == 1 &&
			!slices.ContainsFunc(s.returns(at.callees[0]), func(r *ssa.Return) bool { return !s.isFailure(r.Results[0], depth+1) })
	}
	return false
}

// isSentinel picks another package's variable, such as io.EOF, and one of this package that starts as a failure and stays one.
func (s *scan) isSentinel(global *ssa.Global, depth int) bool {
	if global.Pkg.Pkg != s.Types {
		return true
	}
	isInitial := func(w *write) bool {
		name := w.instr.Parent().Name()
		return name == "init" || strings.HasPrefix(name, "init#")
	}
	return slices.ContainsFunc(s.writes[global], isInitial) && !slices.ContainsFunc(s.writes[global], func(w *write) bool {
		return w.value == nil || !s.isFailure(w.value, depth+1) && (!isInitial(w) || !s.declaresSentinel(global, w.value))
	})
}

// declaresSentinel goes by custom for a maker that is out of sight, as in errBad = apperr.New(…) or ErrBad = apperr.Invalid(…).
func (s *scan) declaresSentinel(global *ssa.Global, v ssa.Value) bool {
	call, _ := v.(*ssa.Call)
	at := s.siteOf[call]
	return at != nil && len(at.callees) == 0 && len(wrappedBy(at)) == 0 && (memberOf(at) == "New" || strings.HasPrefix(global.Name(), "Err"))
}

// makesFailure judges a library's call by its name. One that wraps errors, as errors.Join does, gives nil for nil.
func (s *scan) makesFailure(at *site, depth int) bool {
	if !makesError(at) && !strings.Contains(memberOf(at), "Error") {
		return false
	}
	if len(at.args) == 0 { // Any other, such as ErrorOrNil, reports a state.
		return strings.HasPrefix(memberOf(at), "New")
	}
	if memberOf(at) == "Errorf" {
		return true
	}
	wrapped := wrappedBy(at)
	return len(wrapped) == 0 || slices.ContainsFunc(wrapped, func(v ssa.Value) bool {
		v = s.forward(v)
		return s.isFailure(v, depth+1) || s.isRuledOut(v, succeeds, point{instr: at.instr})
	})
}

// wrappedBy lists the arguments that are errors, or lists of them.
func wrappedBy(at *site) []ssa.Value {
	return slices.DeleteFunc(slices.Clone(at.args), func(v ssa.Value) bool {
		list, isList := v.Type().Underlying().(*types.Slice)
		return !isError(v.Type()) && (!isList || !isError(list.Elem()))
	})
}
