package golang

import (
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"
)

var pathSinks = regexp.MustCompile(`^((os|io/ioutil|path/filepath)\.\w+|net/http\.ServeFile)$`)

// localPaths holds when each path of the call has passed filepath.IsLocal, or joins such a path to a settled folder.
func (c *callIndex) localPaths(call ssa.CallInstruction) bool {
	return every(call.Common().Args, func(arg ssa.Value) bool {
		return arg.Type().String() != "string" || c.isLocal(arg, call.Block())
	})
}

func (c *callIndex) isLocal(path ssa.Value, at *ssa.BasicBlock) bool {
	if isConstant(path) || guarded(path, at, func(condition ssa.Value) (bool, bool) {
		check := resultOf(condition, "path/filepath.IsLocal")
		return check != nil && check.Call.Args[0] == path, false
	}) {
		return true
	}
	if clean := resultOf(path, "path/filepath.Clean"); clean != nil {
		return c.isLocal(clean.Call.Args[0], at)
	}
	join := resultOf(path, "path/filepath.Join", "path.Join")
	if join == nil {
		return false
	}
	parts, ok := elements(join.Call.Args[0])
	local := func(part ssa.Value) bool { return c.isLocal(part, at) }
	if !ok || len(parts) == 0 || !every(parts[1:], local) {
		return false
	}
	// With only constants after it, the first part is the input, however it arrives.
	return local(parts[0]) || !every(parts[1:], isConstant) && c.isSettled(parts[0], 0)
}

// isSettled reports whether v comes from the program or whoever set it up, as opposed to a request.
func (c *callIndex) isSettled(v ssa.Value, depth int) bool {
	const deepest = 6
	if depth > deepest {
		return false
	}
	settled := func(v ssa.Value) bool { return c.isSettled(v, depth+1) }
	switch v := v.(type) {
	case *ssa.Const:
		return true
	case *ssa.Parameter:
		n := slices.Index(v.Parent().Params, v)
		return every(c.all, func(call ssa.CallInstruction) bool {
			return call.Common().StaticCallee() != v.Parent() || settled(call.Common().Args[n])
		})
	case *ssa.UnOp:
		return loaded(v) != nil && c.holdsSettled(v.X, settled)
	}
	return resultOf(v, "os.Getenv", "os.TempDir", "os.Getwd", "os.UserHomeDir") != nil
}

// holdsSettled reports whether all that the package stores at an address is settled.
func (c *callIndex) holdsSettled(address ssa.Value, settled func(ssa.Value) bool) bool {
	same := func(other ssa.Value) bool { return other == address }
	switch address := address.(type) {
	case *ssa.Global:
	case *ssa.FieldAddr:
		function := address.Parent()
		if function.Signature.Recv() == nil || address.X != function.Params[0] {
			return false
		}
		same = func(other ssa.Value) bool {
			field, ok := other.(*ssa.FieldAddr)
			return ok && field.Field == address.Field && field.X.Type().String() == address.X.Type().String()
		}
	default:
		return false
	}
	for instruction := range c.instructions {
		if store, ok := instruction.(*ssa.Store); ok && same(store.Addr) && !settled(store.Val) {
			return false
		}
	}
	return true
}
