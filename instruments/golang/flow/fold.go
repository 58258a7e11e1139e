package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// findLive folds constants, and marks the blocks that can run. What comes round a loop is taken to be unknown.
func (s *scan) findLive(fn *ssa.Function) {
	var order []*ssa.BasicBlock
	seen := make([]bool, len(fn.Blocks))
	var descend func(*ssa.BasicBlock)
	descend = func(block *ssa.BasicBlock) {
		seen[block.Index] = true
		for _, next := range block.Succs {
			if !seen[next.Index] {
				descend(next)
			}
		}
		order = append(order, block)
	}
	descend(fn.Blocks[0])
	done := make([]bool, len(fn.Blocks))
	for _, block := range slices.Backward(order) {
		mayArrive := func(from *ssa.BasicBlock) bool {
			return s.isLiveEdge(from, block) || seen[from.Index] && !done[from.Index]
		}
		s.live[block] = block.Index == 0 || slices.ContainsFunc(block.Preds, func(from *ssa.BasicBlock) bool {
			return mayArrive(from) && !block.Dominates(from)
		})
		for _, instr := range block.Instrs {
			if phi, ok := instr.(*ssa.Phi); ok {
				s.foldPhi(phi, mayArrive)
			} else if v, ok := instr.(ssa.Value); ok {
				if c := compute(v, func(operand ssa.Value) constant.Value { return valueOf(s.fold(operand)) }); c != nil {
					s.folded[v] = ssa.NewConst(c, v.Type())
				}
			}
		}
		done[block.Index] = true
	}
}

func (s *scan) foldPhi(phi *ssa.Phi, mayArrive func(*ssa.BasicBlock) bool) {
	var only *ssa.Const
	for n, edge := range phi.Edges {
		if mayArrive(phi.Block().Preds[n]) {
			c := s.fold(edge)
			if c == nil || only != nil && exact(only) != exact(c) {
				return
			}
			only = c
		}
	}
	if only != nil {
		s.folded[phi] = only
	}
}

func (s *scan) isLiveEdge(from, to *ssa.BasicBlock) bool {
	if condition, o := branchOutcome(from, to); condition != nil {
		if c := s.fold(condition); c != nil && exact(c) != string(o) {
			return false
		}
	}
	return s.live[from]
}

// fold returns the constant that v always is, or nil.
func (s *scan) fold(v ssa.Value) *ssa.Const {
	if c, ok := unboxed(v).(*ssa.Const); ok {
		// A nil pointer in an interface is not nil.
		if c.Value == nil && c != v {
			return nil
		}
		return c
	}
	return s.folded[unboxed(v)]
}

func valueOf(c *ssa.Const) constant.Value {
	if c == nil {
		return nil
	}
	return c.Value
}

func exact(c *ssa.Const) string {
	if c.Value == nil {
		return "null"
	}
	return c.Value.ExactString()
}

func (s *scan) stringOf(v ssa.Value) (string, bool) {
	if c := valueOf(s.fold(v)); c != nil && c.Kind() == constant.String {
		return constant.StringVal(c), true
	}
	return "", false
}

func (s *scan) integerOf(v ssa.Value) (int64, bool) {
	if c := valueOf(s.fold(v)); c != nil && c.Kind() == constant.Int {
		return constant.Int64Val(c)
	}
	return 0, false
}

// compute does one instruction on constants. It is nil where the result might differ from the machine's.
func compute(v ssa.Value, operand func(ssa.Value) constant.Value) (result constant.Value) {
	switch v := v.(type) {
	case *ssa.BinOp:
		if x := operand(v.X); x != nil && !types.IsInterface(v.X.Type()) {
			if y := operand(v.Y); y != nil && x.Kind() == y.Kind() {
				result = binary(x, v.Op, y)
			}
		}
	case *ssa.UnOp:
		if v.Op == token.NOT || v.Op == token.SUB {
			if x := operand(v.X); x != nil {
				result = constant.UnaryOp(v.Op, x, 0)
			}
		}
	case *ssa.ChangeType:
		result = operand(v.X)
	case *ssa.Convert:
		if isBasic(v.Type(), types.IsInteger) && isBasic(v.X.Type(), types.IsInteger) {
			result = operand(v.X)
		}
	case *ssa.Call:
		if builtin, ok := v.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "len" {
			if x := operand(v.Call.Args[0]); x != nil && x.Kind() == constant.String {
				result = constant.MakeInt64(int64(len(constant.StringVal(x))))
			}
		}
	}
	if result == nil || !fitsType(result, v.Type()) {
		return nil
	}
	return result
}

func binary(x constant.Value, op token.Token, y constant.Value) constant.Value {
	const longestText = 1 << 12
	if x.Kind() != constant.Int && x.Kind() != constant.String && x.Kind() != constant.Bool {
		return nil
	}
	switch op {
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		return constant.MakeBool(constant.Compare(x, op, y))
	case token.SHL, token.SHR:
		if by, ok := constant.Uint64Val(y); ok && by < 64 {
			return constant.Shift(x, op, uint(by))
		}
		return nil
	case token.QUO, token.REM:
		if constant.Sign(y) == 0 {
			return nil
		}
		if op == token.QUO {
			op = token.QUO_ASSIGN // integer division
		}
	}
	if x.Kind() == constant.String && len(constant.StringVal(x))+len(constant.StringVal(y)) > longestText {
		return nil
	}
	return constant.BinaryOp(x, op, y)
}

func fitsType(c constant.Value, t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	if !ok || c.Kind() != constant.Int {
		return ok && (c.Kind() == constant.String || c.Kind() == constant.Bool)
	}
	limit := int64(math.MaxInt32)
	switch basic.Kind() {
	case types.Int8, types.Uint8:
		limit = math.MaxInt8
	case types.Int16, types.Uint16:
		limit = math.MaxInt16
	}
	n, ok := constant.Int64Val(c)
	return ok && n <= limit && n >= -limit && (n >= 0 || basic.Info()&types.IsUnsigned == 0)
}
