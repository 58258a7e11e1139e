package flow

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// frame is a call that a walk has entered.
type frame struct {
	call  *site
	outer *frame
	depth int
}

// leaf is a value that a node may be, and that is no copy of another.
type leaf struct {
	node
	frame *frame
	// use is the last node on the way to it that is in the same function and has a point.
	use node
	// name is that of a package's variable that the value was read from.
	name string
}

// leaves follows copies through variables, memory and calls. Where it gives up, the node itself is the leaf.
func (s *scan) leaves(start node, in *frame) (all []leaf) {
	const mostCalls = 4
	mostNodes := 2000
	if hasMethods(start.value.Type()) {
		mostNodes = 100 // an interface has its methods to fall back on
	}
	type place struct {
		node
		frame *frame
	}
	seen := map[place]bool{}
	for queue := []leaf{{node: start, frame: in, use: start}}; len(queue) > 0; queue = queue[1:] {
		l := queue[0]
		if seen[place{l.node, l.frame}] {
			continue
		}
		if seen[place{l.node, l.frame}] = true; !l.isBirth() && l.fill == nil && (l.value != s.locate(l.use).value || l.use.isBirth()) {
			l.use = l.node
		}
		if global, ok := l.value.(*ssa.Global); ok && l.path == "" {
			l.name = s.nameOf(global)
		}
		var inputs []input
		if len(seen) < mostNodes && s.spend() && s.fold(l.value) == nil {
			inputs = s.inputsIn(&l)
		}
		if len(inputs) == 0 && !s.isOverwrittenGlobal(l.node) || slices.ContainsFunc(inputs, func(in input) bool { return in.relation != same }) {
			all = append(all, l)
		}
		for _, in := range inputs {
			next := leaf{node: in.node, frame: l.frame, use: l.use, name: l.name}
			switch {
			case in.relation != same:
				continue
			case in.far:
				next.frame = nil
			case in.entered != nil && l.frame == nil:
				next.frame = &frame{call: in.entered}
			case in.entered != nil && l.frame.depth < mostCalls:
				next.frame = &frame{in.entered, l.frame, l.frame.depth + 1}
			case in.entered != nil:
				all = append(all, l)
				continue
			}
			queue = append(queue, next)
		}
	}
	return all
}

// isOverwrittenGlobal picks the zero value of a package's variable that the package sets.
func (s *scan) isOverwrittenGlobal(n node) bool {
	_, ok := n.value.(*ssa.Global)
	return ok && n.isBirth() && len(s.writes[n.value]) > 0
}

// inputsIn leaves l's frame, if it reaches a parameter of the call that was entered.
func (s *scan) inputsIn(l *leaf) []input {
	parameter, ok := l.value.(*ssa.Parameter)
	if !ok || !l.isBirth() {
		return s.inputs(l.node, nil)
	}
	if l.frame == nil || !slices.Contains(l.frame.call.callees, parameter.Parent()) || l.frame.call.argument(parameter) == nil {
		if s.isEntry(parameter.Parent()) {
			// The callers in sight are not the only ones.
			return append(s.passed(l.node, nil), input{relation: unknown})
		}
		return s.passed(l.node, nil)
	}
	n := l.frame.call.node(l.frame.call.argument(parameter))
	n.path, l.frame = l.path, l.frame.outer
	return []input{{node: n}}
}

// spellings lists what Is may match for a leaf.
func (s *scan) spellings(l leaf) []string {
	var all []string
	if c := s.fold(l.value); c != nil {
		all = append(all, spelling(c.Value))
		l.value = c
	} else if at := s.siteOf[l.value]; at != nil && l.isBirth() && at.kind == callKind {
		for _, name := range at.names {
			all = append(all, name+"()")
		}
	} else if at != nil && at.kind == literalKind && l.path == "" {
		all = append(all, at.names...)
	} else if t := zeroType(l.node); t != nil {
		all = append(all, spelling(ssa.NewConst(nil, t).Value))
	}
	if fn, _ := functionOf(l.value); fn != nil {
		l.value = fn
	}
	for _, name := range []string{s.nameOf(l.value), l.name} {
		if name != "" {
			all = append(all, name)
		}
	}
	return all
}

// zeroType is the type of a field that a literal leaves out, or nil.
func zeroType(n node) types.Type {
	if !n.isZero() || n.path == "" {
		return nil
	}
	t := n.value.Type()
	for p := n.path; p != ""; {
		var field *types.Var
		if field, p = fieldAt(t, p, nil); field == nil {
			return nil
		}
		t = field.Type()
	}
	return t
}

func spelling(c constant.Value) string {
	switch {
	case c == nil:
		return "null"
	case c.Kind() == constant.String:
		return constant.StringVal(c)
	case c.Kind() == constant.Int:
		return c.ExactString()
	}
	return c.String()
}
