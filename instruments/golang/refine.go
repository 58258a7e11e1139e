package golang

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/passes/buildssa"
	"golang.org/x/tools/go/ssa"
)

// safeForm is a way of calling a sink that is safe although gosec reports it.
type safeForm struct {
	suffix string
	rules  []string
	sinks  *regexp.Regexp
	holds  func(*callIndex, ssa.CallInstruction) bool
}

// safeForms errs one way: a form that is not recognised keeps its blocking rule.
var safeForms = []safeForm{
	{"argv", []string{"G204", "G702"}, commandSinks, (*callIndex).fixedProgram},
	{"local", []string{"G304", "G703"}, pathSinks, (*callIndex).localPaths},
	{"fixed-host", []string{"G107", "G704"}, requestSinks, (*callIndex).fixedHost},
	{"quoted", []string{"G706"}, regexp.MustCompile(`^log\.(Print|Fatal|Panic)f$`), (*callIndex).quotedLog},
	{"limited", []string{"G120"}, regexp.MustCompile(`^\(\*net/http\.Request\)\.ParseMultipartForm$`), (*callIndex).limitedBody},
}

// callIndex finds the SSA calls behind a finding.
type callIndex struct {
	all []ssa.CallInstruction
	// at holds each call under its start, where AST rules report, and its parenthesis, where SSA rules do.
	at        map[token.Position][]ssa.CallInstruction
	starts    map[token.Pos]token.Pos
	functions []*ssa.Function
}

func indexCalls(u *unit, program *buildssa.SSA) *callIndex {
	index := &callIndex{at: map[token.Position][]ssa.CallInstruction{}, starts: map[token.Pos]token.Pos{}}
	for _, file := range u.files {
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok {
				index.starts[call.Lparen] = call.Pos()
			}
		}
	}
	index.functions = append(slices.Clone(program.SrcFuncs), program.Pkg.Func("init"))
	for instruction := range index.instructions {
		call, ok := instruction.(ssa.CallInstruction)
		if !ok || !call.Common().Pos().IsValid() {
			continue
		}
		index.all = append(index.all, call)
		for _, pos := range []token.Pos{call.Common().Pos(), index.starts[call.Common().Pos()]} {
			at := u.fset.Position(pos)
			at.Offset = 0
			index.at[at] = append(index.at[at], call)
		}
	}
	return index
}

func (c *callIndex) instructions(yield func(ssa.Instruction) bool) {
	for _, function := range c.functions {
		for _, block := range function.Blocks {
			for _, instruction := range block.Instrs {
				if !yield(instruction) {
					return
				}
			}
		}
	}
}

// refine names the safe form that a finding is about, if there is one, as in "G204/argv".
func (c *callIndex) refine(rule string, at token.Position) string {
	for _, form := range safeForms {
		if !slices.Contains(form.rules, rule) {
			continue
		}
		calls := slices.DeleteFunc(slices.Clone(c.at[at]), func(call ssa.CallInstruction) bool { return !form.sinks.MatchString(callee(call)) })
		if len(calls) > 0 && every(calls, func(call ssa.CallInstruction) bool { return form.holds(c, call) }) {
			return rule + "/" + form.suffix
		}
	}
	return rule
}

// quotedLog holds when nothing that a log call prints can start a new line.
func (*callIndex) quotedLog(call ssa.CallInstruction) bool {
	pieces, ok := formatted(call.Common().Args)
	return ok && every(pieces, func(p piece) bool { return p.value == nil || p.verb == "q" && isText(p.value) || isNumber(p) })
}

// limitedBody holds when the request's body has been wrapped in http.MaxBytesReader on the way to the call.
func (*callIndex) limitedBody(call ssa.CallInstruction) bool {
	limited := false
	for _, store := range fieldStores(call.Common().Args[0])["Body"] {
		if resultOf(store.Val, "net/http.MaxBytesReader") == nil {
			return false
		}
		order := store.Block().Instrs
		limited = limited || store.Block().Dominates(call.Block()) &&
			(store.Block() != call.Block() || slices.Index(order, ssa.Instruction(store)) < slices.Index(order, ssa.Instruction(call)))
	}
	return limited
}

// callee is the full name of the function that is called, or "" if it is not known.
func callee(call ssa.CallInstruction) string {
	if function := call.Common().StaticCallee(); function != nil {
		if object, ok := function.Object().(*types.Func); ok && function.Signature.Recv() == object.Signature().Recv() {
			return object.FullName()
		}
	}
	return ""
}

// resultOf returns the call whose first result is v, if it calls one of names.
func resultOf(v ssa.Value, names ...string) *ssa.Call {
	if extract, ok := v.(*ssa.Extract); ok && extract.Index == 0 {
		v = extract.Tuple
	}
	if call, ok := v.(*ssa.Call); ok && slices.Contains(names, callee(call)) {
		return call
	}
	return nil
}

func constantText(v ssa.Value) (string, bool) {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
		return constant.StringVal(c.Value), true
	}
	return "", false
}

func isConstant(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

// loaded returns the address that v was read from, or nil.
func loaded(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

func referrers(v ssa.Value) []ssa.Instruction {
	if list := v.Referrers(); list != nil {
		return *list
	}
	return nil
}

func fieldName(field *ssa.FieldAddr) string {
	if pointer, ok := field.X.Type().Underlying().(*types.Pointer); ok {
		if record, ok := pointer.Elem().Underlying().(*types.Struct); ok {
			return record.Field(field.Field).Name()
		}
	}
	return ""
}

// fieldStores lists the assignments to the fields of the struct that pointer points to.
func fieldStores(pointer ssa.Value) map[string][]*ssa.Store {
	stores := map[string][]*ssa.Store{}
	for _, use := range referrers(pointer) {
		if field, ok := use.(*ssa.FieldAddr); ok {
			for _, use := range referrers(field) {
				if store, ok := use.(*ssa.Store); ok && store.Addr == field {
					stores[fieldName(field)] = append(stores[fieldName(field)], store)
				}
			}
		}
	}
	return stores
}

// elements returns the values in a variadic argument or a slice literal, if nothing else can change them.
func elements(v ssa.Value) ([]ssa.Value, bool) {
	if isConstant(v) {
		return nil, true
	}
	slice, ok := v.(*ssa.Slice)
	if !ok || slice.Low != nil || slice.High != nil || len(referrers(slice)) != 1 {
		return nil, false
	}
	array, ok := slice.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" && array.Comment != "slicelit" {
		return nil, false
	}
	var values []ssa.Value
	for _, use := range referrers(array) {
		if address, ok := use.(*ssa.IndexAddr); ok {
			index, isFixed := address.Index.(*ssa.Const)
			store, isStored := referrers(address)[0].(*ssa.Store)
			if !isFixed || !isStored || index.Int64() != int64(len(values)) {
				return nil, false
			}
			value := store.Val
			if boxed, ok := value.(*ssa.MakeInterface); ok {
				value = boxed.X
			}
			values = append(values, value)
		}
	}
	return values, true
}

// piece is a part of a string: fixed text, or a value with the verb that prints it.
type piece struct {
	text  string
	value ssa.Value
	verb  string
}

var verbs = regexp.MustCompile(`%[-+# 0-9.]*(.|$)`)

// formatted splits the format and operands of a Printf-like call.
func formatted(args []ssa.Value) ([]piece, bool) {
	format, isFixed := constantText(args[0])
	operands, isKnown := elements(args[1])
	if !isFixed || !isKnown {
		return nil, false
	}
	var pieces []piece
	end := 0
	for _, match := range verbs.FindAllStringSubmatchIndex(format, -1) {
		pieces = append(pieces, piece{text: format[end:match[0]]})
		end = match[1]
		verb := format[match[2]:match[3]]
		if verb == "%" {
			pieces = append(pieces, piece{text: verb})
			continue
		}
		if len(operands) == 0 || verb == "[" || verb == "*" {
			return nil, false
		}
		if text, ok := constantText(operands[0]); ok {
			pieces = append(pieces, piece{text: text})
		} else {
			pieces = append(pieces, piece{value: operands[0], verb: verb})
		}
		operands = operands[1:]
	}
	return append(pieces, piece{text: format[end:]}), len(operands) == 0
}

// concatenated splits a string that is built with + or fmt.Sprintf.
func concatenated(v ssa.Value) []piece {
	if text, ok := constantText(v); ok {
		return []piece{{text: text}}
	}
	if sum, ok := v.(*ssa.BinOp); ok && sum.Op == token.ADD {
		return append(concatenated(sum.X), concatenated(sum.Y)...)
	}
	if call := resultOf(v, "fmt.Sprintf"); call != nil {
		if pieces, ok := formatted(call.Call.Args); ok {
			return pieces
		}
	}
	return []piece{{value: v, verb: "s"}}
}

// isText reports whether %q is sure to quote v. A type of the code's own could have a Format method.
func isText(v ssa.Value) bool {
	if widened, ok := v.(*ssa.ChangeInterface); ok {
		v = widened.X
	}
	return slices.Contains([]string{"string", "[]string", "[]byte", "error", "*net/url.URL"}, v.Type().String())
}

func isNumber(p piece) bool {
	basic, ok := p.value.Type().(*types.Basic)
	return ok && basic.Info()&(types.IsNumeric|types.IsBoolean) != 0 && strings.Contains("dvftxg", p.verb) ||
		p.value.Type().String() == "time.Duration" && p.verb != "c"
}

// guarded reports whether every path from v's definition to block takes a branch that vouches for v.
// vouches says, of a condition, whether it does so when true and when false.
func guarded(v ssa.Value, block *ssa.BasicBlock, vouches func(condition ssa.Value) (whenTrue, whenFalse bool)) bool {
	start := block.Parent().Blocks[0]
	if instruction, ok := v.(ssa.Instruction); ok {
		start = instruction.Block()
	}
	seen := map[*ssa.BasicBlock]bool{start: true}
	for queue := []*ssa.BasicBlock{start}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		var closed [2]bool
		if branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If); ok {
			if not, ok := branch.Cond.(*ssa.UnOp); ok && not.Op == token.NOT {
				closed[1], closed[0] = vouches(not.X)
			} else {
				closed[0], closed[1] = vouches(branch.Cond)
			}
		}
		for n, to := range from.Succs {
			if !closed[n] && !seen[to] {
				seen[to], queue = true, append(queue, to)
			}
		}
	}
	return start.Parent() == block.Parent() && start.Dominates(block) && !seen[block]
}
