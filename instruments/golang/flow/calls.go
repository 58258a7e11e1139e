package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"harness/instruments/rule"
)

func memberOf(at *site) string { return rule.LastName(at.name()) }

func (s *scan) addCall(instr ssa.CallInstruction) {
	call := instr.Common()
	at := &site{kind: callKind, call: call, signature: call.Signature(), args: call.Args, pos: call.Pos()}
	if value := instr.Value(); value != nil {
		at.value = value
	}
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		at.names, at.outside = []string{callee.Name()}, true
	case *ssa.Function:
		if callee.Synthetic == "package initializer" {
			return
		}
	}
	if call.IsInvoke() {
		at.receiver, at.names = call.Value, []string{functionName(call.Method)}
	} else if at.signature.Recv() != nil {
		at.receiver, at.args = call.Args[0], call.Args[1:]
	}
	if callee := call.StaticCallee(); callee != nil {
		s.link(at, call.Value)
	}
	if at.signature.Variadic() {
		last := len(at.args) - 1
		items, ok := packed(at.args[last])
		if at.spread = !ok; ok {
			at.args = slices.Concat(at.args[:last], items)
		}
	}
	if e := s.callAt[call.Pos()]; e != nil {
		at.pos, at.end = e.Pos(), e.End()
		if selector, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok {
			if selection := s.Info.Selections[selector]; selection != nil {
				at.addNames(memberNames(selection)...)
			}
			// In a chain of calls over several lines, each call is on the line of its own name.
			if s.Fset.Position(selector.Sel.Pos()).Line != s.Fset.Position(e.Pos()).Line {
				at.pos = selector.Sel.Pos()
			}
		}
		for n, arg := range e.Args[:min(len(e.Args), len(at.args))] {
			s.nameConstant(at.args[n], arg)
		}
	}
	s.calls = append(s.calls, at)
	s.addSite(at, instr)
}

func (at *site) addNames(names ...string) {
	for _, name := range names {
		if !slices.Contains(at.names, name) {
			at.names = append(at.names, name)
		}
	}
}

// packed returns the arguments from which the compiler made a variadic parameter's slice.
func packed(v ssa.Value) (items []ssa.Value, ok bool) {
	if c, ok := v.(*ssa.Const); ok {
		return nil, c.IsNil()
	}
	slice, ok := v.(*ssa.Slice)
	if !ok {
		return nil, false
	}
	array, ok := slice.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return nil, false
	}
	for _, user := range *array.Referrers() {
		if item, ok := user.(*ssa.IndexAddr); ok {
			items = append(items, (*item.Referrers())[0].(*ssa.Store).Val)
		}
	}
	return items, true
}

// functionOf returns the function that a value is, and the receiver that is bound to it.
func functionOf(v ssa.Value) (fn *ssa.Function, receiver ssa.Value) {
	if closure, ok := v.(*ssa.MakeClosure); ok {
		if v = closure.Fn; strings.HasSuffix(v.Name(), "$bound") {
			receiver = closure.Bindings[0]
		}
	}
	fn, _ = v.(*ssa.Function)
	return fn, receiver
}

// body looks through wrappers and instances. It is nil for a function whose code is not in the package.
func body(fn *ssa.Function) *ssa.Function {
	if fn == nil { // A method of a package that is imported only indirectly has no value.
		return nil
	}
	if object, ok := fn.Object().(*types.Func); ok {
		fn = fn.Prog.FuncValue(object.Origin())
	} else if fn.Origin() != nil {
		fn = fn.Origin()
	}
	if fn == nil || len(fn.Blocks) == 0 {
		return nil
	}
	return fn
}

// link records that a call may run a value, and reports whether that is a function.
func (s *scan) link(at *site, v ssa.Value) bool {
	fn, receiver := functionOf(v)
	if fn == nil {
		return false
	}
	if at.receiver == nil && receiver != nil {
		at.receiver = receiver
	} else if at.receiver == nil && strings.HasSuffix(fn.Name(), "$thunk") {
		at.receiver, at.args = at.args[0], at.args[1:]
	}
	if object, ok := fn.Object().(*types.Func); ok {
		at.addNames(functionName(object))
		at.signature = object.Signature()
		if object.Pkg() == s.Types && at.receiver == nil {
			at.addNames(object.Name())
		}
	}
	s.linkBody(at, body(fn))
	return true
}

func (s *scan) linkBody(at *site, fn *ssa.Function) {
	if fn == nil {
		at.outside = true
	} else if !slices.Contains(at.callees, fn) {
		at.callees, s.callers[fn] = append(at.callees, fn), append(s.callers[fn], at)
	}
}

// linkCalls resolves function values and interfaces. The second round sees the callers that the first one found.
func (s *scan) linkCalls() {
	methods := map[string][]*ssa.Function{}
	for _, fn := range s.functions {
		if fn.Signature.Recv() != nil {
			methods[fn.Name()] = append(methods[fn.Name()], fn)
		}
	}
	for round := range 2 {
		for _, at := range s.calls {
			if _, isBuiltin := at.call.Value.(*ssa.Builtin); isBuiltin || at.call.StaticCallee() != nil {
				continue
			}
			if at.call.IsInvoke() {
				s.linkMethod(at, methods[at.call.Method.Name()])
			} else {
				for _, l := range s.leaves(at.node(at.call.Value), nil) {
					if !s.link(at, l.value) && !l.isZero() && round == 1 {
						at.outside = true
					}
				}
			}
			at.outside = at.outside || round == 1 && len(at.callees) == 0
		}
	}
	for _, at := range s.calls {
		for _, arg := range at.args {
			if _, ok := unboxed(arg).Type().Underlying().(*types.Signature); !ok {
				continue
			}
			for _, l := range s.leaves(at.node(arg), nil) {
				if fn, _ := functionOf(l.value); fn != nil && body(fn) != nil {
					s.passedTo[body(fn)], at.callbacks = append(s.passedTo[body(fn)], at), append(at.callbacks, body(fn))
				}
			}
		}
	}
}

func (s *scan) linkMethod(at *site, candidates []*ssa.Function) {
	method, program := at.call.Method, at.instr.Parent().Prog
	known := true
	for _, l := range s.leaves(at.node(at.call.Value), nil) {
		t := typeAt(l.value.Type(), l.path)
		var found types.Object
		if t != nil && !types.IsInterface(pointee(t)) {
			found, _, _ = types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
		}
		if concrete, ok := found.(*types.Func); ok && !types.IsInterface(concrete.Signature().Recv().Type()) {
			at.addNames(functionName(concrete))
			s.linkBody(at, body(program.FuncValue(concrete.Origin())))
		} else {
			known = false
		}
	}
	contract, ok := at.call.Value.Type().Underlying().(*types.Interface)
	if known || !ok {
		return
	}
	if method.Pkg() != s.Types {
		at.outside = true
		return
	}
	for _, fn := range candidates {
		if types.Implements(types.NewPointer(pointee(fn.Signature.Recv().Type())), contract) {
			s.linkBody(at, fn)
		}
	}
	s.linkLibraryType(at, contract)
}

// linkLibraryType sees through an interface that the package declares to stand for a library's type, such as *sql.DB.
// The method's signature must mention that library, or every Get(string) string would be a request's.
func (s *scan) linkLibraryType(at *site, contract *types.Interface) {
	signature := at.call.Method.Signature()
	for _, v := range slices.Concat(slices.Collect(signature.Params().Variables()), slices.Collect(signature.Results().Variables())) {
		named, ok := pointee(v.Type()).(*types.Named)
		if !ok || named.Obj().Pkg() == nil || named.Obj().Pkg() == s.Types {
			continue
		}
		scope := named.Obj().Pkg().Scope()
		for _, name := range scope.Names() {
			t, ok := scope.Lookup(name).Type().(*types.Named)
			if ok && t.NumMethods() > 0 && t.TypeParams() == nil && t.Obj().Exported() && types.Implements(types.NewPointer(t), contract) {
				at.addNames(qualified(t.Obj()) + "." + at.call.Method.Name())
				method, _, _ := types.LookupFieldOrMethod(t, true, nil, at.call.Method.Name())
				if method, ok := method.(*types.Func); ok {
					at.signature = method.Signature()
				}
				at.outside = true
			}
		}
	}
}

// typeAt knows a value's own type and that of one of a call's results, and is otherwise nil.
func typeAt(t types.Type, p path) types.Type {
	if results, ok := t.(*types.Tuple); ok {
		index, rest := p.result()
		if index < 0 || index >= results.Len() {
			return nil
		}
		t, p = results.At(index).Type(), rest
	}
	if p != "" {
		return nil
	}
	return t
}

// argument returns what a call passes for a parameter of one of its callees, or nil.
func (at *site) argument(parameter *ssa.Parameter) ssa.Value {
	all := parameter.Parent().Params
	index := slices.Index(all, parameter) - (len(all) - len(at.call.Args))
	if index < 0 {
		return at.receiver
	}
	return at.call.Args[index]
}

// data lists the receiver and the arguments.
func (at *site) data() []ssa.Value {
	if at.receiver == nil {
		return at.args
	}
	return append([]ssa.Value{at.receiver}, at.args...)
}

// parameter is the declared parameter that takes the nth argument.
func (at *site) parameter(n int) *types.Var {
	declared := at.signature.Params()
	return declared.At(min(n, declared.Len()-1))
}

func (s *scan) returns(fn *ssa.Function) (all []*ssa.Return) {
	for _, block := range fn.Blocks {
		if r, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok && s.live[block] {
			all = append(all, r)
		}
	}
	return all
}
