package flow

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// subjects lists the operands that a pattern is about.
func (s *scan) subjects(p *pattern, at *site) (all []node) {
	specs := p.Arg
	if len(specs) == 0 {
		specs = []string{""}
	}
	for _, spec := range specs {
		all = append(all, s.operands(at, spec)...)
	}
	if p.role != sinkRole || at.call == nil {
		return all
	}
	return slices.DeleteFunc(all, func(n node) bool { return s.tracker(p.taint).harmless(at, slices.Index(at.args, n.value)) })
}

// operands resolves one entry of Arg. The empty one is the site's arguments or, if it has none, what it yields.
func (s *scan) operands(at *site, spec string) (all []node) {
	head, keys, _ := strings.Cut(spec, ".")
	if from, ok := strings.CutSuffix(spec, ".."); ok && from == head {
		keys = ""
	} else if rest, ok := strings.CutPrefix(spec, head+"..."); ok {
		keys = rest
	}
	values := func(list ...ssa.Value) {
		for _, v := range list {
			if v != nil {
				all = append(all, at.node(v))
			}
		}
	}
	switch position, err := strconv.Atoi(head); {
	case head == "result" || head == "" && (at.kind == valueKind || at.kind == parameterKind):
		if at.value != nil {
			all = []node{{value: at.value, when: s.after(at)}}
		}
	case head == "receiver":
		values(at.receiver)
	case at.kind == literalKind:
		all = s.fields(at, head)
	case at.kind == assignKind && (head == "value" || head == ""):
		values(at.args[0])
	case at.kind == assignKind && head == "key":
		values(at.args[1:]...)
	case head == "*" || head == "" || at.kind == returnKind && head == "value":
		values(at.args...)
	case err == nil && position >= 0:
		all = s.positional(at, position, strings.HasPrefix(spec, head+".."))
	case at.signature != nil:
		for n, v := range at.args {
			if at.parameter(n).Name() == head {
				values(v)
			}
		}
	}
	for n := range all {
		for key := range strings.FieldsFuncSeq(keys, func(r rune) bool { return r == '.' }) {
			if key == "*" {
				key = anyItem
			}
			all[n].path += step(key)
		}
	}
	return all
}

// after is the point at which a site's value exists.
func (s *scan) after(at *site) point {
	if at.instr == nil || at.kind == parameterKind {
		return point{instr: at.instr}
	}
	instrs := at.instr.Block().Instrs
	return point{instr: instrs[min(s.order[at.instr]+1, len(instrs)-1)]}
}

// positional counts the items of a slice that is spread as arguments.
func (s *scan) positional(at *site, first int, andLater bool) (all []node) {
	plain := len(at.args)
	if at.spread {
		plain--
	}
	for n := first; n < plain && (andLater || n == first); n++ {
		all = append(all, at.node(at.args[n]))
	}
	if !at.spread || first < plain && !andLater {
		return all
	}
	item, index := at.node(at.args[plain]), max(first-plain, 0)
	length, isExact := s.length(item.value, 0)
	if !isExact || length > mostPieces {
		if item.path = numbered(index); andLater {
			item.path = someItem
		}
		return append(all, item)
	}
	for n := index; n < length && (andLater || n == index); n++ {
		item.path = numbered(n)
		all = append(all, item)
	}
	return all
}

// fields lists what a function stores in one field, or for "*" in any, of a literal or of the place that it is put in.
func (s *scan) fields(at *site, name string) (all []node) {
	places := []node{{value: at.value}}
	for copies := []ssa.Value{at.value}; len(copies) > 0; copies = copies[1:] {
		for _, user := range *copies[0].Referrers() {
			if store, ok := user.(*ssa.Store); ok && store.Val == copies[0] {
				places = append(places, s.locate(node{value: store.Addr}))
			} else if v, ok := user.(ssa.Value); ok && isLoad(v) && copies[0] == at.value {
				copies = append(copies, v)
			}
		}
	}
	for _, place := range places {
		for _, w := range s.writes[place.value] {
			rest, ok := w.path.within(place.path)
			field, deeper := rest.split()
			isWanted := field == name || (name == "*" || name == "") && rest != "" && !strings.HasPrefix(field, anyKey)
			if s.spend() && ok && isWanted && deeper == "" && w.value != nil && !w.isEcho && s.precedes(at.instr, w.instr) {
				all = append(all, node{value: w.value, when: point{instr: w.instr}})
			}
		}
	}
	return all
}
