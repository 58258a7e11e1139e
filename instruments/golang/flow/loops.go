package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/ssa"
)

// checkedEach reports whether a loop over the subject runs to its end only if every item or character is safe.
func (t *tracker) checkedEach(head *ssa.BasicBlock, c claim) bool {
	if !slices.ContainsFunc(head.Preds, head.Dominates) {
		return false
	}
	whole, index := t.loopOver(c.value)
	if whole == nil {
		return false
	}
	rest, how, ok := t.ties(whole, c, 0)
	if !ok || how != normalForm {
		return false
	}
	n := t.locate(node{value: whole})
	if isText(whole.Type()) {
		return c.subject.tie == normalForm && t.isHarmless(func(r rune) bool {
			run := trial{tracker: t, head: head, text: whole, index: index, character: constant.MakeInt64(int64(r))}
			return !run.continues(head, head.Succs[0], map[ssa.Value]constant.Value{})
		})
	}
	_, rest = rest.split()
	item := subject{t.twin(n.value), n.path + step(anyItem+index.Name()) + rest, c.subject.tie}
	if _, isMap := whole.Type().Underlying().(*types.Map); isMap && !strings.HasPrefix(string(c.subject.path), string(n.path)+anyItem) {
		return false // its keys are unchecked
	}
	return !slices.ContainsFunc(head.Preds, func(back *ssa.BasicBlock) bool {
		return head.Dominates(back) && t.isLiveEdge(back, head) && !t.isGuardedAt(item, onEdge(back, head))
	})
}

// loopOver recognises the condition of a loop that visits all of something, and returns that and its counter.
func (s *scan) loopOver(condition ssa.Value) (whole, index ssa.Value) {
	switch v := condition.(type) {
	case *ssa.Extract:
		if next, ok := v.Tuple.(*ssa.Next); ok {
			return next.Iter.(*ssa.Range).X, next
		}
	case *ssa.BinOp:
		if size := s.siteOf[v.Y]; v.Op == token.LSS && size.name() == "len" && (v.Block().Comment == "rangeindex.loop" || s.countsUp(v.X)) {
			return size.args[0], v.X
		}
	}
	return nil, nil
}

func (s *scan) countsUp(v ssa.Value) bool {
	is := func(v ssa.Value, want int64) bool { n, ok := s.integerOf(v); return ok && n == want }
	counter, ok := v.(*ssa.Phi)
	return ok && !slices.ContainsFunc(counter.Edges, func(edge ssa.Value) bool {
		sum, ok := edge.(*ssa.BinOp)
		return !is(edge, 0) && (!ok || sum.Op != token.ADD || sum.X != v || !is(sum.Y, 1))
	})
}

// trial runs one round of a loop over a text, on one character.
type trial struct {
	*tracker
	head        *ssa.BasicBlock
	text, index ssa.Value
	character   constant.Value
	steps       int
	// results gathers what a function that the loop calls may return.
	results []constant.Value
}

var classes = map[string]func(rune) bool{
	"unicode.IsLetter": unicode.IsLetter, "unicode.IsDigit": unicode.IsDigit, "unicode.IsNumber": unicode.IsNumber,
	"unicode.IsLower": unicode.IsLower, "unicode.IsUpper": unicode.IsUpper, "unicode.IsSpace": unicode.IsSpace,
	"unicode.IsControl": unicode.IsControl, "unicode.IsPrint": unicode.IsPrint, "unicode.IsPunct": unicode.IsPunct,
}

// continues reports whether the next round may be reached from an edge.
func (r *trial) continues(from, block *ssa.BasicBlock, known map[ssa.Value]constant.Value) bool {
	const mostBlocks = 200
	if r.steps++; block == r.head || r.steps > mostBlocks || !r.spend() {
		return true
	}
	for _, instr := range block.Instrs {
		switch instr := instr.(type) {
		case *ssa.Phi:
			known[instr] = r.valueOf(instr.Edges[slices.Index(block.Preds, from)], known)
		case *ssa.Return:
			if len(instr.Results) == 1 && block.Parent() != r.head.Parent() {
				r.results = append(r.results, r.valueOf(instr.Results[0], known))
			}
		case *ssa.If:
			if c := r.valueOf(instr.Cond, known); c != nil && constant.BoolVal(c) {
				return r.continues(block, block.Succs[0], known)
			} else if c != nil {
				return r.continues(block, block.Succs[1], known)
			}
		}
	}
	return slices.ContainsFunc(block.Succs, func(next *ssa.BasicBlock) bool { return r.continues(block, next, maps.Clone(known)) })
}

func (r *trial) valueOf(v ssa.Value, known map[ssa.Value]constant.Value) constant.Value {
	if c, ok := known[v]; ok {
		return c
	}
	if c := r.fold(v); c != nil || !r.spend() {
		return valueOf(c)
	}
	switch v := v.(type) {
	case *ssa.Extract:
		if v.Tuple == r.index && v.Index == 2 {
			return r.character
		}
		if lookup, ok := v.Tuple.(*ssa.Lookup); ok && isBasic(v.Type(), types.IsBoolean) {
			return r.listed(lookup, known)
		}
	case *ssa.Lookup:
		if isBasic(v.Type(), types.IsBoolean) {
			return r.listed(v, known)
		}
	case *ssa.Index:
		if v.X == r.text && v.Index == r.index {
			return r.character
		}
	case *ssa.Call:
		return r.resultOf(r.siteOf[v], known)
	case *ssa.UnOp:
		if item, ok := v.X.(*ssa.IndexAddr); ok && item.X == r.text && item.Index == r.index {
			return r.character
		}
	}
	return compute(v, func(operand ssa.Value) constant.Value { return r.valueOf(operand, known) })
}

// listed takes a set that input cannot fill to lack the character unless the code puts it there, so only a loop that
// refuses the unlisted is a guard.
func (r *trial) listed(lookup *ssa.Lookup, known map[ssa.Value]constant.Value) constant.Value {
	key := r.valueOf(lookup.Index, known)
	set := node{value: lookup.X, when: point{instr: lookup}}
	if key == nil || key.ExactString() != r.character.ExactString() || r.isTainted(set) {
		return nil
	}
	for _, l := range append(r.leaves(set, nil), leaf{node: r.locate(set)}) {
		if slices.ContainsFunc(r.writes[l.value], func(w *write) bool { return w.path == l.path+step(key.ExactString()) }) {
			return nil
		}
	}
	return constant.MakeBool(false)
}

func (r *trial) resultOf(at *site, known map[ssa.Value]constant.Value) constant.Value {
	if at == nil || len(at.args) == 0 {
		return nil
	}
	last := r.valueOf(at.args[len(at.args)-1], known)
	if last == nil || last.Kind() != constant.Int {
		return nil
	}
	number, _ := constant.Int64Val(last)
	if class := classes[at.name()]; class != nil {
		return constant.MakeBool(class(rune(number)))
	}
	if set, ok := r.stringOf(at.args[0]); ok && at.name() == "strings.ContainsRune" {
		return constant.MakeBool(strings.ContainsRune(set, rune(number)))
	}
	if at.outside || len(at.callees) != 1 || len(at.callees[0].Params) != 1 || at.callees[0] == r.head.Parent() {
		return nil
	}
	inner, fn := *r, at.callees[0]
	inner.results = nil
	gaveUp := inner.continues(nil, fn.Blocks[0], map[ssa.Value]constant.Value{fn.Params[0]: last})
	if r.steps = inner.steps; gaveUp || len(inner.results) != 1 {
		return nil
	}
	return inner.results[0]
}
