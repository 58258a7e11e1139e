package vm

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The bounds of gopher-lua's instruction format, and of this generator's recursion.
const (
	constantFlag   = 1 << 8 // marks an operand as a constant and not a register
	maxWide        = 1<<18 - 1
	maxJump        = maxWide >> 1
	maxRegisters   = 250
	maxUpvalues    = 250
	maxSyntaxDepth = 1000

	// all stands for a count of values that is known only at run time.
	all = -1
	// globalsName is the upvalue that holds the table of globals. No script can spell it.
	globalsName = "(globals)"

	tooDeep = "nesting limit exceeded: split this expression or block"
)

// compileError is the panic that ends a compilation.
type compileError struct {
	line    int
	message string
}

// variable is a local, linked to the one declared before it.
type variable struct {
	name  string
	outer *variable
	// hidden is the variable that had this name before.
	hidden   *variable
	owner    *generator
	register int
	captured bool
}

// generator writes the instructions of one function. It uses registers strictly as a stack and
// has no optimiser, which is where gopher-lua's own compiler goes wrong.
type generator struct {
	chunk     *Chunk
	proto     *lua.FunctionProto
	constants map[lua.LValue]int
	upvalues  []*variable
	scope     *variable
	// visible holds the scope by name, and is shared by a chunk's functions.
	visible map[string]*variable
	loop    *loop
	free    int // the first unused register
	line    int
	depth   int
}

func (g *generator) refuse(format string, args ...any) {
	panic(compileError{g.line, fmt.Sprintf(format, args...)})
}

// enter moves to a node, and returns the function that moves back.
func (g *generator) enter(node ast.PositionHolder) func() {
	line := g.line
	if node.Line() > 0 {
		g.line = node.Line()
	}
	if g.depth++; g.depth > maxSyntaxDepth {
		g.refuse(tooDeep)
	}
	return func() { g.line, g.depth = line, g.depth-1 }
}

func (g *generator) body(parameters *ast.ParList, statements []ast.Stmt) {
	g.constants = map[lua.LValue]int{}
	for _, name := range parameters.Names {
		g.declare(name, g.reserve(1))
	}
	g.proto.NumParameters = uint8(g.free) //nolint:gosec // reserve bounds it.
	if parameters.HasVargs {
		g.proto.IsVarArg = lua.VarArgIsVarArg
	}
	g.reserve(0)
	g.statements(statements)
	g.emit(lua.OP_RETURN, 0, 1, 0)
}

// emit appends an instruction and returns its address. A wide operand goes in b, with c zero.
func (g *generator) emit(op, a, b, c int) int {
	g.proto.Code = append(g.proto.Code, uint32(op<<26|a<<18|c<<9|b)) //nolint:gosec // Each operand is bounded.
	g.proto.DbgSourcePositions = append(g.proto.DbgSourcePositions, g.line)
	return g.here() - 1
}

func (g *generator) here() int { return len(g.proto.Code) }

// jump emits a jump that aim must complete.
func (g *generator) jump() int { return g.emit(lua.OP_JMP, 0, 0, 0) }

// jumpIf is jump, taken only if the truth of a register is as given.
func (g *generator) jumpIf(register int, truth bool) int {
	if truth {
		g.emit(lua.OP_TEST, register, 0, 1)
	} else {
		g.emit(lua.OP_TEST, register, 0, 0)
	}
	return g.jump()
}

func (g *generator) aim(jump, target int) {
	distance := target - jump - 1
	if distance > maxJump || distance < -maxJump {
		g.refuse("this block is too long: split it into functions")
	}
	g.proto.Code[jump] |= uint32(distance + maxJump) //nolint:gosec // Bounded above.
}

// reserve takes the next n registers and returns the first.
func (g *generator) reserve(n int) int {
	g.free += n
	if g.free > maxRegisters {
		g.refuse("register limit exceeded: more than %d locals and nested values in one function", maxRegisters)
	}
	// gopher-lua drops a function's last register in a tail call, so one is spare.
	g.proto.NumUsedRegisters = max(g.proto.NumUsedRegisters, uint8(g.free+1)) //nolint:gosec // Bounded above.
	return g.free - n
}

func (g *generator) constant(v lua.LValue) int {
	index, ok := g.constants[v]
	if !ok {
		if index = len(g.proto.Constants); index > maxWide {
			g.refuse("too many constants: split this function")
		}
		g.constants[v] = index
		g.proto.Constants = append(g.proto.Constants, v)
	}
	return index
}

func (g *generator) pushConstant(v lua.LValue) int {
	register := g.reserve(1)
	g.emit(lua.OP_LOADK, register, g.constant(v), 0)
	return register
}

// constantOperand names v in an instruction, or in a register if its index does not fit.
func (g *generator) constantOperand(v lua.LValue) int {
	if index := g.constant(v); index < constantFlag {
		return index | constantFlag
	}
	return g.pushConstant(v)
}

// pushOperand copies a register or a constant to the next register.
func (g *generator) pushOperand(operand int) int {
	register := g.reserve(1)
	if operand >= constantFlag {
		g.emit(lua.OP_LOADK, register, operand-constantFlag, 0)
	} else {
		g.emit(lua.OP_MOVE, register, operand, 0)
	}
	return register
}

// invoke calls the function in base. Its arguments are the registers above it, and run on to the
// top of the stack if open.
func (g *generator) invoke(base int, open bool, results int) int {
	count := g.free - base
	if open {
		count = 0
	}
	g.free = base
	g.reserve(max(results, 0))
	return g.emit(lua.OP_CALL, base, count, results+1)
}

// operate calls one of the operators that are written in Go.
func (g *generator) operate(operator *lua.LFunction, results int, operands ...int) int {
	base := g.pushConstant(operator)
	for _, operand := range operands {
		g.pushOperand(operand)
	}
	g.invoke(base, false, results)
	return base
}

func (g *generator) declare(name string, register int) {
	g.scope = &variable{name: name, outer: g.scope, hidden: g.visible[name], owner: g, register: register}
	g.visible[name] = g.scope
}

// forget ends the locals that were declared after scope.
func (g *generator) forget(scope *variable) {
	for ; g.scope != scope; g.scope = g.scope.outer {
		g.visible[g.scope.name] = g.scope.hidden
	}
}

// lookup finds the variable that a name means, or nil for a global.
func (g *generator) lookup(name string) *variable { return g.visible[name] }

func (g *generator) upvalue(v *variable) int {
	if index := slices.Index(g.upvalues, v); index >= 0 {
		return index
	}
	if len(g.upvalues) == maxUpvalues {
		g.refuse("a function uses more than %d outer locals: gather them in a table", maxUpvalues)
	}
	v.captured = true
	g.upvalues = append(g.upvalues, v)
	g.proto.DbgUpvalues = append(g.proto.DbgUpvalues, v.name)
	g.proto.NumUpvalues++
	return len(g.upvalues) - 1
}

func (g *generator) pushVariable(v *variable) int {
	if v.owner == g {
		return g.pushOperand(v.register)
	}
	register := g.reserve(1)
	g.emit(lua.OP_GETUPVAL, register, g.upvalue(v), 0)
	return register
}

// scoped runs inside and then ends the locals that it declared, giving closures their own copies.
func (g *generator) scoped(inside func()) {
	scope, free := g.scope, g.free
	inside()
	for v := g.scope; v != scope; v = v.outer {
		if v.captured {
			g.emit(lua.OP_CLOSE, free, 0, 0)
			break
		}
	}
	g.forget(scope)
	g.free = free
}
