package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// path leads from a value to a part of it. Each step is a field's name, a constant key or a result's number, and
// ends in stepEnd. Pointers add no step.
type path string

const (
	stepEnd = "\x00"
	// anyItem and anyKey start a step that may be any item or key. The name of the index follows, if there is one,
	// so that a check of list[i] covers list[i] and not list[j].
	anyItem = "\x01"
	anyKey  = "\x02"

	someItem path = anyItem + stepEnd
	// deepest bounds the paths into a recursive type. A path that is cut short stands for all below it.
	deepest = 6
)

func step(text string) path { return path(strings.ReplaceAll(text, stepEnd, "\x03") + stepEnd) }

func (p path) split() (first string, rest path) {
	first, after, _ := strings.Cut(string(p), stepEnd)
	return first, path(after)
}

// result reads the first step as a number, which is -1 if it is none.
func (p path) result() (index int, rest path) {
	first, rest := p.split()
	index, err := strconv.Atoi(first)
	if err != nil {
		return -1, rest
	}
	return index, rest
}

func (p path) bounded() path {
	if strings.Count(string(p), stepEnd) <= deepest {
		return p
	}
	return path(strings.Join(strings.Split(string(p), stepEnd)[:deepest], stepEnd) + stepEnd)
}

// within returns the rest of p if it certainly starts with outer.
func (p path) within(outer path) (path, bool) {
	rest, ok := strings.CutPrefix(string(p), string(outer))
	return path(rest), ok && !strings.Contains(string(outer), string(someItem))
}

// overlap reports whether two paths may lead to the same data, and returns what is left of each.
func overlap(a, b path) (restA, restB path, ok bool) {
	for a != "" && b != "" {
		var x, y string
		x, a = a.split()
		y, b = b.split()
		isKey := strings.HasPrefix(x, anyKey)
		if isKey != strings.HasPrefix(y, anyKey) || x != y && !isKey && !strings.HasPrefix(x, anyItem) && !strings.HasPrefix(y, anyItem) {
			return "", "", false
		}
	}
	return a, b, true
}

// point is just before an instruction or, if to is set, on the edge that leads from its block to that one.
type point struct {
	instr ssa.Instruction
	to    *ssa.BasicBlock
}

// node is a part of a value at a point. With no point, it is that part as the value was made, before any write.
type node struct {
	value ssa.Value
	path  path
	when  point
	// fill, if set, narrows the node to what this call put there.
	fill *write
}

func (at *site) node(v ssa.Value) node { return node{value: v, when: point{instr: at.instr}} }

func (n node) isBirth() bool { return n.when.instr == nil && n.fill == nil }

// isZero reports whether n is memory that nothing has written.
func (n node) isZero() bool {
	switch v := n.value.(type) {
	case *ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeChan:
		return n.isBirth()
	case *ssa.Const:
		return v.Value == nil
	}
	return false
}

func (s *scan) item(index ssa.Value) path {
	c := s.fold(index)
	switch {
	case c == nil || c.Value == nil:
		return step(anyItem + index.Name())
	case c.Value.Kind() == constant.String:
		return step(constant.StringVal(c.Value))
	}
	return step(c.Value.ExactString())
}

// parent returns the value that v is a part, a view or an address of, and the instruction that reads memory to get it.
func (s *scan) parent(v ssa.Value) (outer ssa.Value, by path, read ssa.Instruction) {
	if owner, field := selected(v); field != nil {
		return owner, step(field.Name()), nil
	}
	switch v := v.(type) {
	case *ssa.IndexAddr:
		return v.X, s.item(v.Index), nil
	case *ssa.Index:
		return v.X, s.item(v.Index), nil
	case *ssa.Lookup:
		return v.X, s.item(v.Index), v
	case *ssa.UnOp:
		switch v.Op {
		case token.MUL:
			return v.X, "", v
		case token.ARROW:
			return v.X, step(anyItem + v.Name()), v
		}
	case *ssa.Slice:
		if !isBasic(v.X.Type(), types.IsString) {
			return v.X, "", nil
		}
	case *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.ChangeType, *ssa.TypeAssert, *ssa.SliceToArrayPointer:
		return *v.(ssa.Instruction).Operands(nil)[0], "", nil
	case *ssa.Extract:
		return extracted(v)
	}
	return nil, "", nil
}

func extracted(v *ssa.Extract) (outer ssa.Value, by path, read ssa.Instruction) {
	switch tuple := v.Tuple.(type) {
	case *ssa.Call:
		return tuple, numbered(v.Index), nil
	case *ssa.Next:
		if v.Index > 0 {
			return tuple.Iter.(*ssa.Range).X, step([]string{anyKey, anyItem}[v.Index-1] + tuple.Name()), tuple
		}
	case *ssa.Select:
		index := 2 // after the case's number and ok
		for _, state := range tuple.States {
			if state.Dir == types.RecvOnly {
				if index == v.Index {
					return state.Chan, step(anyItem + v.Name()), tuple
				}
				index++
			}
		}
	default:
		if v.Index == 0 {
			return tuple, "", nil
		}
	}
	return nil, "", nil
}

// locate restates n as a part of its root, which is no part of anything else, at the point where it is read.
func (s *scan) locate(n node) node {
	var last ssa.Instruction
	for {
		outer, by, read := s.parent(n.value)
		if outer == nil {
			break
		}
		if slice, ok := n.value.(*ssa.Slice); ok && slice.Low != nil && n.path != "" {
			_, rest := n.path.split()
			n.path = someItem + rest
		}
		if n.value, n.path = outer, by+n.path; last == nil {
			last = read
		}
	}
	if last != nil {
		n.when = point{instr: last}
	}
	return n
}

// forward returns the one value that v must be, if it was read back from memory, and otherwise v.
func (s *scan) forward(v ssa.Value) ssa.Value {
	for range deepest {
		n := s.locate(node{value: v})
		if n.isBirth() {
			break
		}
		r := s.reach(n, nil)
		if r.open || len(r.writes) != 1 || r.writes[0].value == nil || r.writes[0].path != n.path || len(s.distant(n, r)) > 0 {
			break
		}
		v = r.writes[0].value
	}
	return v
}

func numbered(index int) path { return step(strconv.Itoa(index)) }
