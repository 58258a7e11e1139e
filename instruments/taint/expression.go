package taint

import (
	"strings"

	"harness/instruments/taint/ir"
)

// eval runs a node, and gives its value. It never gives nil.
func (a *analysis) eval(n ir.Node) *value {
	if n == nil || !a.state.live {
		return a.nothing
	}
	a.spend(1)
	if a.nesting++; a.nesting > maxNesting {
		panic(stop{errBudget})
	}
	v := a.expression(n)
	a.nesting--
	if a.rules.resolves && len(v.names) > 0 {
		names := a.frame.file.names
		names[n.Place()] = union(names[n.Place()], v.names, maxChoices)
	}
	return v
}

func (a *analysis) optional(n ir.Node) *value {
	if n == nil {
		return nil
	}
	return a.eval(n)
}

func (a *analysis) evalAll(nodes []ir.Node) []*value {
	values := make([]*value, len(nodes))
	for i, n := range nodes {
		values[i] = a.eval(n)
	}
	return values
}

func (a *analysis) expression(n ir.Node) *value {
	switch n := n.(type) {
	case *ir.Const:
		if a.literals[n] == nil {
			v := a.literal(n.Value)
			v.writtenIn, v.writtenAt, a.literals[n] = a.frame.file, n.Line, v
		}
		return a.literals[n]
	case *ir.Regex:
		v := a.unknown("RegExp()")
		v.regex, v.fixed, v.texts = a.newRegex(n.Pattern, n.Flags), true, []string{n.Pattern}
		return v
	case *ir.Name:
		return a.name(n)
	case *ir.Import:
		v := a.imported(n.Module)
		if n.Star {
			a.frame.scope.stars = append(a.frame.scope.stars, v)
		}
		return v
	case *ir.Attr:
		object := a.eval(n.Object)
		if _, isImport := n.Object.(*ir.Import); isImport {
			return a.lookup(object, n.Name, n.Span)
		}
		return a.attribute(object, n.Name, n.Span)
	case *ir.Index:
		object := a.eval(n.Object)
		skipped := a.state
		key := a.eval(n.Key)
		if n.Optional {
			key = a.rejoin(skipped, key)
		}
		return a.index(object, key, n.Span)
	case *ir.Slice:
		v, low, high := a.eval(n.Object), a.optional(n.Low), a.optional(n.High)
		if a.optional(n.Step) != nil {
			low = a.nothing
		}
		return a.slice(v, low, high)
	case *ir.Call:
		return a.call(n)
	case *ir.List:
		return a.list(n)
	case *ir.Dict:
		return a.dict(n)
	case *ir.Text:
		return a.concat(a.evalAll(n.Parts)...)
	case *ir.Binary:
		return a.binary(n)
	case *ir.Unary:
		return a.unary(n.Op, a.eval(n.Operand))
	case *ir.Opaque:
		return a.derive(a.evalAll(n.Parts)...)
	case *ir.Element:
		for _, attribute := range n.Attributes {
			if v := a.eval(attribute.Value); attribute.Name != "" {
				a.written([]string{n.Tag + "." + attribute.Name}, attribute.Span, nil, nil, v)
			}
		}
		a.evalAll(n.Children)
		return a.unknown()
	case *ir.Comprehension:
		return a.comprehension(n)
	case *ir.Function:
		return a.define(n)
	case *ir.Class:
		return a.defineClass(n)
	case *ir.Assign:
		v := a.towards(targetName(n.Target), n.Value)
		a.assign(n.Target, v, n.Declare, n.Span)
		return v
	}
	return a.statement(n)
}

func (a *analysis) name(n *ir.Name) *value {
	v := a.variable(a.frame.scope, n.ID)
	if v == nil {
		v = a.free(n.ID)
	}
	if v.alias {
		v = a.read(v, nil, n.Span)
	}
	return a.tagged(v, a.wordTags(n.ID))
}

// read offers a value to the Value patterns.
func (a *analysis) read(v, receiver *value, at ir.Span) *value {
	s := site{Span: at, names: v.names, receiver: receiver, subject: v}
	return a.affect(v, &s, a.visit(onValue, &s))
}

func (a *analysis) attribute(v *value, name string, at ir.Span) *value {
	found := a.lookup(v, name, at)
	s := site{Span: at, names: a.extendNames(v, "."+name), receiver: v, subject: found}
	if len(found.funcs) > 0 {
		return found
	}
	if v.instance && len(s.names) > 0 && found.id == a.identity(v.id, "."+name) {
		found = a.unseen(found, &s)
	}
	e := a.visit(onValue, &s)
	if found.alias && v.module != nil {
		found = a.read(found, nil, at)
	}
	return a.tagged(a.affect(found, &s, e), a.wordTags(name))
}

// lookup finds an attribute: in what was stored, in a module or a class, or else as an unknown part.
func (a *analysis) lookup(v *value, name string, at ir.Span) *value {
	var found *value
	whole := false
	if a.dialect == javascript && name == "length" {
		return a.length(v)
	}
	if a.dialect == javascript || !a.is(v, dictKind) && !a.is(v, listKind) {
		found, whole = a.stored(v, name, true)
	}
	if whole {
		if v.class != nil && v.class.self != nil && v.class.self.id == v.id && found.scalar {
			// Code outside the source may have set the object's flags.
			found = a.vague(found)
		}
		return a.bound(found, v, at, a.dialect == javascript)
	}
	if v.module != nil {
		if own := a.variable(v.module.scope, name); own != nil {
			return own
		}
	}
	if v.class != nil {
		if own := a.inherited(v.class, name); own != nil {
			if len(own.funcs) > 0 || own.class != nil || own.scalar && !own.exact {
				return a.bound(own, v, at, true)
			}
			if found = a.either(own, found); len(v.marks) == 0 {
				if v.instance && found.scalar {
					return a.vague(found)
				}
				return found
			}
		}
	}
	if v.alias && a.dialect == python && len(v.names) == 1 {
		qualified := v.names[0] + "." + name
		if strings.HasSuffix(v.names[0], ".") {
			qualified = v.names[0] + name
		}
		if a.find(qualified) != nil {
			return a.imported(qualified)
		}
	}
	m := a.member(v, "."+name, "."+name)
	m.alias = v.alias && len(m.marks) == 0
	if parts[name] && !v.raw {
		m.wholes = []*value{v}
	}
	if mode, ok := fileModes[m.names[0]]; ok {
		m.consts, m.exact, m.fixed, m.scalar = []any{mode}, true, true, true
	}
	return a.either(m, found)
}

// fileModes holds the constants that permissions are built from.
var fileModes = map[string]int64{
	"stat.S_IRWXU": 0o700, "stat.S_IRUSR": 0o400, "stat.S_IWUSR": 0o200, "stat.S_IXUSR": 0o100,
	"stat.S_IREAD": 0o400, "stat.S_IWRITE": 0o200, "stat.S_IEXEC": 0o100,
	"stat.S_IRWXG": 0o70, "stat.S_IRGRP": 0o40, "stat.S_IWGRP": 0o20, "stat.S_IXGRP": 0o10,
	"stat.S_IRWXO": 0o7, "stat.S_IROTH": 0o4, "stat.S_IWOTH": 0o2, "stat.S_IXOTH": 0o1,
}

func (a *analysis) index(v, key *value, at ir.Span) *value {
	if text, ok := constantOf[string](key); ok && a.dialect == javascript && plainKey(text) {
		return a.attribute(v, text, at)
	}
	found := a.item(v, key)
	s := site{Span: at, names: a.extendNames(v, "[]"), receiver: v, subject: found, keywords: []field{{"key", key}}}
	return a.affect(found, &s, a.visit(onValue, &s))
}

// plainKey picks the keys that may appear in a name, and so in a finding.
func plainKey(key string) bool {
	return key != "" && len(key) <= 32 && !strings.ContainsFunc(key, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '_' && r != '$' && r != '-'
	})
}

func (a *analysis) list(n *ir.List) *value {
	o := &object{kind: listKind, sized: true}
	for _, item := range n.Items {
		if v := a.eval(item.Value); item.Spread {
			a.extend(o, v)
		} else {
			a.push(o, v)
		}
	}
	if n.Tuple {
		return a.allocate(o, "tuple()")
	}
	return a.allocate(o, a.dialect.list)
}

func (a *analysis) dict(n *ir.Dict) *value {
	o := &object{kind: dictKind}
	for _, item := range n.Items {
		if _, entries := item.Value.(*ir.Comprehension); entries && item.Spread {
			// Each turn of the loop gives a dictionary of one entry.
			entry := a.element(a.eval(item.Value))
			for _, ref := range entry.refs {
				if a.state.heap.get(ref) != nil || len(entry.marks) > 0 {
					a.update(o, &value{id: ref, refs: []int{ref}, marks: entry.marks})
				}
			}
			continue
		}
		if item.Spread || item.Keywords {
			a.update(o, a.eval(item.Value))
			continue
		}
		key := a.eval(item.Key)
		name, _ := constantOf[string](key)
		v := a.tagged(a.towards(name, item.Value), a.wordTags(name))
		if a.dialect == javascript && plainKey(name) && item.Value != nil {
			v = a.written([]string{"?." + name}, item.Value.Place(), nil, key, v)
		}
		a.store(o, key, v)
	}
	return a.allocate(o, a.dialect.dict)
}
