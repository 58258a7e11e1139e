package golang

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis/passes/buildssa"
	"golang.org/x/tools/go/ssa"
)

// gosec reports every ParseMultipartForm, so the safe form gets a name of its own, which the catalogue makes an advisory.
const (
	multipartRule        = "G120"
	limitedMultipartRule = "G120/limited"
)

// limitedForms finds the calls of ParseMultipartForm whose request has been wrapped in http.MaxBytesReader on every route.
func limitedForms(u *unit, program *buildssa.SSA) map[token.Position]bool {
	limited := map[token.Position]bool{}
	for _, function := range program.SrcFuncs {
		for _, block := range function.Blocks {
			for _, instruction := range block.Instrs {
				if call, ok := instruction.(*ssa.Call); ok && callee(call) == "(*net/http.Request).ParseMultipartForm" {
					at := u.fset.Position(call.Pos())
					at.Offset = 0
					limited[at] = isLimited(call)
				}
			}
		}
	}
	return limited
}

func isLimited(call *ssa.Call) (limited bool) {
	for _, store := range bodyStores(call.Call.Args[0]) {
		if wrap, ok := store.Val.(*ssa.Call); !ok || callee(wrap) != "net/http.MaxBytesReader" {
			return false
		}
		order := store.Block().Instrs
		limited = limited || store.Block().Dominates(call.Block()) &&
			(store.Block() != call.Block() || slices.Index(order, ssa.Instruction(store)) < slices.Index(order, ssa.Instruction(call)))
	}
	return limited
}

// callee is the full name of the function that is called, or "" if it is not known.
func callee(call *ssa.Call) string {
	if function := call.Call.StaticCallee(); function != nil {
		if object, ok := function.Object().(*types.Func); ok && function.Signature.Recv() == object.Signature().Recv() {
			return object.FullName()
		}
	}
	return ""
}

// bodyStores lists the assignments to the Body of a *http.Request.
func bodyStores(request ssa.Value) (stores []*ssa.Store) {
	if request.Referrers() == nil {
		return nil
	}
	fields := request.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Struct)
	for _, use := range *request.Referrers() {
		if field, ok := use.(*ssa.FieldAddr); ok && fields.Field(field.Field).Name() == "Body" {
			for _, use := range *field.Referrers() {
				if store, ok := use.(*ssa.Store); ok && store.Addr == field {
					stores = append(stores, store)
				}
			}
		}
	}
	return stores
}
