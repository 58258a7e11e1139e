package vm

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// listBatch is the most items of a table constructor that wait in registers.
const listBatch = 50

var arithmeticOpcodes = map[string]int{
	"+": lua.OP_ADD, "-": lua.OP_SUB, "*": lua.OP_MUL, "/": lua.OP_DIV, "^": lua.OP_POW,
}

// push evaluates e into the next register, which it returns.
func (g *generator) push(e ast.Expr) int {
	defer g.enter(e)()
	target := g.free
	if v, ok := g.literal(e); ok {
		return g.pushConstant(v)
	}
	switch e := e.(type) {
	case *ast.IdentExpr:
		g.name(e.Value)
	case *ast.Comma3Expr, *ast.FuncCallExpr:
		g.pushMany(e, 1)
	case *ast.AttrGetExpr:
		g.emit(lua.OP_GETTABLE, target, g.register(e.Object), g.operand(e.Key))
	case *ast.TableExpr:
		g.table(e.Fields)
	case *ast.FunctionExpr:
		g.closure(e)
	case *ast.LogicalOpExpr:
		end := g.jumpIf(g.push(e.Lhs), e.Operator == "or")
		g.free = target
		g.push(e.Rhs)
		g.aim(end, g.here())
	case *ast.RelationalOpExpr:
		g.compare(e)
	case *ast.StringConcatOpExpr:
		g.concat(e)
	case *ast.ArithmeticOpExpr:
		if op, ok := arithmeticOpcodes[e.Operator]; ok {
			g.emit(op, target, g.operand(e.Lhs), g.operand(e.Rhs))
		} else {
			g.emit(lua.OP_MOVE, target, g.operate(moduloOperator, 1, g.operand(e.Lhs), g.operand(e.Rhs)), 0)
		}
	case *ast.UnaryMinusOpExpr:
		g.emit(lua.OP_UNM, target, g.register(e.Expr), 0)
	case *ast.UnaryNotOpExpr:
		g.emit(lua.OP_NOT, target, g.register(e.Expr), 0)
	case *ast.UnaryLenOpExpr:
		g.emit(lua.OP_LEN, target, g.register(e.Expr), 0)
	}
	g.free = target
	return g.reserve(1)
}

func (g *generator) literal(e ast.Expr) (lua.LValue, bool) {
	switch e := e.(type) {
	case *ast.NilExpr:
		return lua.LNil, true
	case *ast.TrueExpr:
		return lua.LTrue, true
	case *ast.FalseExpr:
		return lua.LFalse, true
	case *ast.StringExpr:
		return lua.LString(e.Value), true
	case *ast.NumberExpr:
		n, ok := parseNumber(e.Value)
		if !ok || e.Value[len(e.Value)-1] <= ' ' {
			g.refuse("malformed number near %.40q", e.Value)
		}
		return n, true
	}
	return nil, false
}

// register is push, but reads a local where it is.
func (g *generator) register(e ast.Expr) int {
	if name, ok := e.(*ast.IdentExpr); ok {
		if v := g.lookup(name.Value); v != nil && v.owner == g {
			return v.register
		}
	}
	return g.push(e)
}

// operand is register, but may name a constant.
func (g *generator) operand(e ast.Expr) int {
	if v, ok := g.literal(e); ok {
		return g.constantOperand(v)
	}
	return g.register(e)
}

func (g *generator) name(name string) {
	if v := g.lookup(name); v != nil {
		g.pushVariable(v)
		return
	}
	g.chunk.reads = append(g.chunk.reads, globalRead{name, g.line, g.scope})
	target := g.pushVariable(g.lookup(globalsName))
	key := g.constantOperand(lua.LString(name))
	g.emit(lua.OP_GETTABLE, target, target, key)
	defined := g.jumpIf(target, true)
	g.operate(checkGlobalOperator, 0, key, target)
	g.aim(defined, g.here())
}

// isOpen reports whether e gives any number of values at the end of a list.
func isOpen(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// pushMany evaluates a call or "..." to count values.
func (g *generator) pushMany(e ast.Expr, count int) {
	defer g.enter(e)()
	if call, ok := e.(*ast.FuncCallExpr); ok {
		g.call(call, count)
		return
	}
	if g.proto.IsVarArg == 0 {
		g.refuse("cannot use '...' outside a vararg function")
	}
	g.emit(lua.OP_VARARG, g.reserve(max(count, 0)), count+1, 0)
}

// pushAll evaluates a list, and reports whether its values run on to the top of the stack.
func (g *generator) pushAll(list []ast.Expr) bool {
	for i, e := range list {
		if i == len(list)-1 && isOpen(e) {
			g.pushMany(e, all)
			return true
		}
		g.push(e)
	}
	return false
}

// pushExactly evaluates a whole list, and cuts or pads it to count values.
func (g *generator) pushExactly(list []ast.Expr, count int) {
	end := g.free + count
	for i, e := range list {
		if i == len(list)-1 && isOpen(e) {
			g.pushMany(e, max(0, end-g.free))
		} else {
			g.push(e)
		}
	}
	for g.free < end {
		g.pushConstant(lua.LNil)
	}
	g.free = end
}

func (g *generator) call(e *ast.FuncCallExpr, results int) {
	base, name := g.free, e.Method
	if e.Func == nil {
		g.push(e.Receiver)
		g.emit(lua.OP_SELF, base, base, g.pushConstant(lua.LString(name)))
	} else {
		g.push(e.Func)
		name = calleeName(e.Func)
	}
	pc := g.invoke(base, g.pushAll(e.Args), results)
	g.proto.DbgCalls = append(g.proto.DbgCalls, lua.DbgCall{Name: name, Pc: pc})
}

func calleeName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.IdentExpr:
		return e.Value
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return key.Value
		}
	}
	return "?"
}

func (g *generator) compare(e *ast.RelationalOpExpr) {
	target := g.free
	left, right := g.operand(e.Lhs), g.operand(e.Rhs)
	op, operator, negate := lua.OP_LT, lessOperator, 0
	switch e.Operator {
	case "==":
		op = lua.OP_EQ
	case "~=":
		op, negate = lua.OP_EQ, 1
	case "<=", ">=":
		op, operator = lua.OP_LE, lessEqualOperator
	}
	if e.Operator[0] == '>' {
		left, right = right, left
	}
	// Ordering two strings takes time that must be counted. A number on the right rules that out.
	if _, number := e.Rhs.(*ast.NumberExpr); op != lua.OP_EQ && !number {
		g.emit(lua.OP_MOVE, target, g.operate(operator, 1, left, right), 0)
		return
	}
	g.emit(op, negate, left, right)
	g.emit(lua.OP_LOADBOOL, target, 0, 1)
	g.emit(lua.OP_LOADBOOL, target, 1, 0)
}

func (g *generator) concat(e *ast.StringConcatOpExpr) {
	base := g.pushConstant(concatOperator)
	var rest ast.Expr = e
	for more := true; more; e, more = rest.(*ast.StringConcatOpExpr) {
		g.push(e.Lhs)
		rest = e.Rhs
	}
	g.push(rest)
	g.invoke(base, false, 1)
}

func (g *generator) table(fields []*ast.Field) {
	table := g.operate(tableOperator, 1)
	stored, waiting := 0, 0
	flush := func(open bool) {
		g.invoke(table+1, open, 0)
		stored, waiting = stored+waiting, 0
	}
	for i, field := range fields {
		if field.Key != nil {
			free := g.free
			g.operate(setOperator, 0, table, g.operand(field.Key), g.operand(field.Value))
			g.free = free
			continue
		}
		if waiting == 0 {
			g.pushConstant(listOperator)
			g.pushOperand(table)
			g.pushConstant(lua.LNumber(stored))
		}
		if i == len(fields)-1 && isOpen(field.Value) {
			g.pushMany(field.Value, all)
			flush(true)
			return
		}
		g.push(field.Value)
		if waiting++; waiting == listBatch {
			flush(false)
		}
	}
	if waiting > 0 {
		flush(false)
	}
}

func (g *generator) closure(e *ast.FunctionExpr) {
	inner := &generator{chunk: g.chunk, scope: g.scope, visible: g.visible, line: g.line, depth: g.depth, proto: &lua.FunctionProto{
		SourceName: g.proto.SourceName, LineDefined: e.Line(), LastLineDefined: e.LastLine(),
	}}
	inner.body(e.ParList, e.Stmts)
	inner.forget(g.scope)
	g.emit(lua.OP_CLOSURE, g.reserve(1), len(g.proto.FunctionPrototypes), 0)
	g.proto.FunctionPrototypes = append(g.proto.FunctionPrototypes, inner.proto)
	for _, v := range inner.upvalues {
		if v.owner == g {
			g.emit(lua.OP_MOVE, 0, v.register, 0)
		} else {
			g.emit(lua.OP_GETUPVAL, 0, g.upvalue(v), 0)
		}
	}
	g.operate(chargeOperator, 0, g.constantOperand(lua.LNumber(closureBytes+upvalueBytes*len(inner.upvalues))))
}
