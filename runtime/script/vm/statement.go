package vm

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// loop collects the breaks out of one loop.
type loop struct {
	base   int // the first register of the loop's locals
	breaks []int
}

func (g *generator) statements(list []ast.Stmt) {
	for _, s := range list {
		g.statement(s)
	}
}

func (g *generator) block(list []ast.Stmt) { g.scoped(func() { g.statements(list) }) }

func (g *generator) statement(s ast.Stmt) {
	defer g.enter(s)()
	switch s := s.(type) {
	case *ast.LocalAssignStmt:
		g.local(s)
	case *ast.AssignStmt:
		g.assign(s.Lhs, s.Rhs)
	case *ast.FuncDefStmt:
		g.define(s)
	case *ast.FuncCallStmt:
		g.call(s.Expr.(*ast.FuncCallExpr), 0)
	case *ast.DoBlockStmt:
		g.block(s.Stmts)
	case *ast.IfStmt:
		g.branch(s)
	case *ast.WhileStmt:
		g.breakable(func() { g.while(s) })
	case *ast.RepeatStmt:
		g.breakable(func() { g.repeat(s) })
	case *ast.NumberForStmt:
		g.breakable(func() { g.numericFor(s) })
	case *ast.GenericForStmt:
		g.breakable(func() { g.genericFor(s) })
	case *ast.BreakStmt:
		if g.loop == nil {
			g.refuse("no loop to break")
		}
		g.emit(lua.OP_CLOSE, g.loop.base, 0, 0)
		g.loop.breaks = append(g.loop.breaks, g.jump())
	case *ast.ReturnStmt:
		g.leave(s.Exprs)
	default:
		g.refuse("Lua 5.1 has no goto or labels: use if or break")
	}
}

func (g *generator) local(s *ast.LocalAssignStmt) {
	base := g.free
	// Only "local function f" has a last line. Unlike "local f = function", it can see itself.
	if s.LastLine() != 0 {
		g.declare(s.Names[0], base)
		g.push(s.Exprs[0])
		return
	}
	g.pushExactly(s.Exprs, len(s.Names))
	for i, name := range s.Names {
		g.declare(name, base+i)
	}
}

// assign evaluates the targets' tables and keys, then every value, and stores from right to left.
func (g *generator) assign(targets, values []ast.Expr) {
	base := g.free
	// In "t[i], i = 1, 2" the key is the old i.
	stable := func(e ast.Expr) int {
		if name, ok := e.(*ast.IdentExpr); ok && slices.ContainsFunc(targets, func(target ast.Expr) bool {
			other, ok := target.(*ast.IdentExpr)
			return ok && other.Value == name.Value
		}) {
			return g.push(e)
		}
		return g.operand(e)
	}
	if len(targets) > maxRegisters {
		g.reserve(len(targets))
	}
	tables, keys := make([]int, len(targets)), make([]int, len(targets))
	for i, target := range targets {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			tables[i] = stable(field.Object)
			keys[i] = stable(field.Key)
		}
	}
	first := g.free
	g.pushExactly(values, len(targets))
	for i, target := range slices.Backward(targets) {
		if name, ok := target.(*ast.IdentExpr); ok {
			g.assignName(name.Value, first+i)
		} else {
			g.operate(setOperator, 0, tables[i], keys[i], first+i)
		}
		g.free = first + i
	}
	g.free = base
}

func (g *generator) assignName(name string, value int) {
	switch v := g.lookup(name); {
	case v == nil:
		g.chunk.assigned[name] = true
		g.operate(setGlobalOperator, 0, g.constantOperand(lua.LString(name)), value)
	case v.owner == g:
		g.emit(lua.OP_MOVE, v.register, value, 0)
	default:
		g.emit(lua.OP_SETUPVAL, value, g.upvalue(v), 0)
	}
}

func (g *generator) define(s *ast.FuncDefStmt) {
	target := s.Name.Func
	if target == nil {
		target = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: &ast.StringExpr{Value: s.Name.Method}}
		s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
	}
	g.assign([]ast.Expr{target}, []ast.Expr{s.Func})
}

// unless evaluates a condition, and returns the jump that is taken if it is false.
func (g *generator) unless(condition ast.Expr) int {
	base := g.free
	jump := g.jumpIf(g.register(condition), false)
	g.free = base
	return jump
}

func (g *generator) branch(s *ast.IfStmt) {
	skip := g.unless(s.Condition)
	g.block(s.Then)
	if len(s.Else) > 0 {
		end := g.jump()
		g.aim(skip, g.here())
		g.block(s.Else)
		skip = end
	}
	g.aim(skip, g.here())
}

func (g *generator) breakable(inside func()) {
	outer := g.loop
	g.loop = &loop{base: g.free}
	inside()
	for _, jump := range g.loop.breaks {
		g.aim(jump, g.here())
	}
	g.free, g.loop = g.loop.base, outer
}

func (g *generator) while(s *ast.WhileStmt) {
	start := g.here()
	exit := g.unless(s.Condition)
	g.block(s.Stmts)
	g.aim(g.jump(), start)
	g.aim(exit, g.here())
}

func (g *generator) repeat(s *ast.RepeatStmt) {
	start, condition := g.here(), 0
	g.scoped(func() {
		g.statements(s.Stmts)
		condition = g.register(s.Condition)
	})
	g.aim(g.jumpIf(condition, false), start)
}

func (g *generator) numericFor(s *ast.NumberForStmt) {
	base, step := g.free, s.Step
	if step == nil {
		step = &ast.NumberExpr{Value: "1"}
	}
	g.pushConstant(boundsOperator)
	g.pushExactly([]ast.Expr{s.Init, s.Limit, step}, 3)
	g.invoke(base, false, 3)
	prepare := g.emit(lua.OP_FORPREP, base, 0, 0)
	g.scoped(func() {
		g.declare(s.Name, g.reserve(1))
		g.statements(s.Stmts)
	})
	g.aim(prepare, g.here())
	g.aim(g.emit(lua.OP_FORLOOP, base, 0, 0), prepare+1)
}

func (g *generator) genericFor(s *ast.GenericForStmt) {
	base := g.free
	g.pushExactly(s.Exprs, 3)
	enter := g.jump()
	g.scoped(func() {
		for _, name := range s.Names {
			g.declare(name, g.reserve(1))
		}
		g.statements(s.Stmts)
	})
	g.aim(enter, g.here())
	g.emit(lua.OP_TFORLOOP, base, 0, len(s.Names))
	g.aim(g.jump(), enter+1)
}

func (g *generator) leave(values []ast.Expr) {
	base := g.free
	if !g.pushAll(values) {
		g.emit(lua.OP_RETURN, base, len(values)+1, 0)
	} else {
		if _, tail := values[0].(*ast.FuncCallExpr); tail && len(values) == 1 {
			g.proto.Code[g.here()-1] ^= uint32(lua.OP_CALL^lua.OP_TAILCALL) << 26
		}
		g.emit(lua.OP_RETURN, base, 0, 0)
	}
	g.free = base
}
