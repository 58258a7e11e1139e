package vm

import (
	"reflect"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// gopher-lua has no way to ask how large a table or a stack is, which the limits must know. These
// types mirror the start of its private ones, and a test compares them field by field.
type (
	tableLayout struct {
		Metatable lua.LValue
		array     []lua.LValue
		dict      map[lua.LValue]lua.LValue
		strdict   map[string]lua.LValue
		keys      []lua.LValue // of both maps, in order of first use, deleted ones included
		k2i       map[lua.LValue]int
	}
	stackLayout struct {
		array []lua.LValue
		top   int
	}
	frameLayout struct {
		Idx                                                    int
		Fn                                                     *lua.LFunction
		Parent                                                 *frameLayout
		Pc, Base, LocalBase, ReturnBase, NArgs, NRet, TailCall int
	}
)

var (
	stackField, _ = reflect.TypeFor[lua.LState]().FieldByName("reg")
	frameField, _ = reflect.TypeFor[lua.LState]().FieldByName("currentFrame")
)

func layoutOf(table *lua.LTable) *tableLayout {
	return (*tableLayout)(unsafe.Pointer(table)) //nolint:gosec // The layouts are tested.
}

func stackOf(state *lua.LState) *stackLayout {
	return *(**stackLayout)(unsafe.Add(unsafe.Pointer(state), stackField.Offset)) //nolint:gosec // The layouts are tested.
}

func frameOf(state *lua.LState) **frameLayout {
	return (**frameLayout)(unsafe.Add(unsafe.Pointer(state), frameField.Offset)) //nolint:gosec // The layouts are tested.
}

// stringIdentity is equal for strings that share their bytes.
type stringIdentity struct {
	data   *byte
	length int
}

func identify(s string) stringIdentity {
	return stringIdentity{unsafe.StringData(s), len(s)} //nolint:gosec // The pointer is only compared.
}
