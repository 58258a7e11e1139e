package taint

import (
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

// stored lowers a value that is kept under a name, which an anonymous function or class takes for its own.
func (l *jsLowerer) stored(n *syntax.Node, name string) ir.Node {
	value := l.expression(n)
	switch v := value.(type) {
	case *ir.Function:
		if v.Name == "" {
			v.Name = name
		}
		v.Private = l.depth > 0 || strings.HasPrefix(name, "_") || len(l.exported) > 0 && !l.exported[name]
	case *ir.Class:
		if v.Name == "" {
			v.Name = name
		}
	}
	return value
}

func jsStoredName(target *syntax.Node) string {
	if target.Kind == "identifier" {
		return target.Text
	}
	return jsText(target.Field("property"))
}

// jsAbstract finds the complaint of a method that a subclass must supply.
var jsAbstract = lazy.Regexp(`(?i)implement|overrid|abstract`)

func (l *jsLowerer) function(n *syntax.Node) *ir.Function {
	f := &ir.Function{Span: n.Span, Name: jsKeyName(n.Field("name")), Private: true, Getter: n.Child("get") != nil,
		Async: n.Child("async") != nil}
	if n.Kind != "arrow_function" {
		f.Receiver = "this"
		outer := l.readsArguments
		l.readsArguments = false
		defer func() { l.readsArguments = outer }()
	}
	l.depth++
	defer func() { l.depth-- }()
	if only := n.Field("parameter"); only != nil {
		f.Params = []ir.Param{{Span: only.Span, Target: l.target(only)}}
	}
	var prologue []ir.Node
	for _, p := range n.Field("parameters").Parts() {
		pattern := p.Field("pattern")
		if pattern == nil || pattern.Kind == "this" {
			continue
		}
		f.Params = append(f.Params, ir.Param{Span: p.Span, Target: l.target(pattern), Default: l.expression(p.Field("value")),
			Type: jsType(p.Field("type")), Decorators: l.decorators(p), Rest: pattern.Kind == "rest_pattern"})
		// A default is worked out at each call, when it can see earlier parameters and later variables.
		param := &f.Params[len(f.Params)-1]
		if _, fixed := param.Default.(*ir.Const); !fixed && param.Default != nil && pattern.Kind == "identifier" {
			prologue, param.Default = append(prologue, jsUpdate(p.Span, param.Target, "??", param.Default)), nil
		}
		// constructor(private db: Pool) also stores db in the object.
		if p.Child("accessibility_modifier") != nil || p.Child("readonly") != nil {
			field := &ir.Attr{Span: p.Span, Object: &ir.Name{Span: p.Span, ID: "this"}, Name: pattern.Text}
			prologue = append(prologue, &ir.Assign{Span: p.Span, Target: field, Value: l.target(pattern)})
		}
	}
	switch body := n.Field("body"); {
	case body.Kind != "statement_block":
		f.Body = &ir.Return{Span: body.Span, Value: l.expression(body)}
	case n.Kind == "method_definition" && len(body.Parts()) == 1 && body.First().Kind == "throw_statement" && jsAbstract().MatchString(body.Text):
		f.Body = passThrough(body.Span, f.Params)
	default:
		f.Body = l.body(body.Span, body.Parts())
	}
	if len(prologue) > 0 {
		f.Body = &ir.Block{Span: n.Span, Body: append(prologue, f.Body)}
	}
	if l.readsArguments && f.Receiver != "" {
		jsBindArguments(f)
	}
	return f
}

// jsBindArguments declares "arguments" as a list of the parameters and of whatever else is passed.
func jsBindArguments(f *ir.Function) {
	name := &ir.Name{Span: f.Span, ID: "arguments"}
	if !slices.ContainsFunc(f.Params, func(p ir.Param) bool { return p.Rest }) {
		f.Params = append(f.Params, ir.Param{Span: f.Span, Target: name, Rest: true})
	}
	all := &ir.List{Span: f.Span}
	for _, p := range f.Params {
		all.Items = append(all.Items, ir.Item{Value: p.Target, Spread: p.Rest})
	}
	f.Body = &ir.Block{Span: f.Span, Body: []ir.Node{&ir.Assign{Span: f.Span, Target: name, Value: all, Declare: true}, f.Body}}
}

// jsType lowers an annotation that names one type, apart from null and undefined.
func jsType(n *syntax.Node) ir.Node {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case "type_annotation", "parenthesized_type", "generic_type", "intersection_type":
		return jsType(n.First())
	case "identifier", "type_identifier", "predefined_type":
		return &ir.Name{Span: n.Span, ID: n.Text}
	case "nested_type_identifier":
		return &ir.Attr{Span: n.Span, Object: jsType(n.Field("module")), Name: n.Field("name").Text}
	case "union_type":
		parts := slices.DeleteFunc(n.Parts(), func(p *syntax.Node) bool { return p.Text == "null" || p.Text == "undefined" })
		if len(parts) == 1 {
			return jsType(parts[0])
		}
	}
	return nil
}

func (l *jsLowerer) decorators(n *syntax.Node) []ir.Node {
	var found []ir.Node
	for _, child := range n.Children {
		if child.Kind == "decorator" {
			found = append(found, l.expression(child.First()))
		}
	}
	return found
}

func (l *jsLowerer) class(n *syntax.Node) ir.Node {
	body := &ir.Block{Span: n.Field("body").Span}
	class := &ir.Class{Span: n.Span, Name: jsText(n.Field("name")), Decorators: l.decorators(n), Body: body}
	if base := n.Child("class_heritage").Child("extends_clause"); base != nil {
		class.Bases = []ir.Node{l.expression(base.Field("value"))}
	}
	var decorators []ir.Node // The grammar puts those of a method before it, not inside it.
	for _, member := range n.Field("body").Parts() {
		var value ir.Node
		if key := member.Field("name"); key != nil && key.Kind == "computed_property_name" {
			body.Body = append(body.Body, l.key(key))
		}
		switch member.Kind {
		case "decorator":
			decorators = append(decorators, l.expression(member.First()))
			continue
		case "class_static_block":
			body.Body = append(body.Body, l.statement(member.Field("body")))
		case "method_definition":
			value = l.function(member)
		case "public_field_definition":
			value = l.expression(member.Field("value"))
		}
		if value != nil {
			name := jsKeyName(member.Field("name"))
			if f, ok := value.(*ir.Function); ok {
				f.Name, f.Decorators = name, append(decorators, l.decorators(member)...)
				f.Private = strings.IndexAny(name, "_#") == 0 || jsText(member.Child("accessibility_modifier")) == "private"
				f.Receiver = "this" // An arrow function in a field has the object too.
				if member.Child("set") != nil {
					name = "set " + name // It must not replace the getter.
				}
			}
			body.Body = append(body.Body, &ir.Assign{Span: member.Span, Target: &ir.Name{Span: member.Span, ID: name}, Value: value, Declare: true})
		}
		decorators = nil
	}
	return class
}

// target lowers the left side of an assignment, or a parameter.
func (l *jsLowerer) target(n *syntax.Node) ir.Node {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case "rest_pattern":
		return l.target(n.First())
	case "assignment_pattern", "object_assignment_pattern":
		return &ir.Default{Span: n.Span, Target: l.target(n.Field("left")), Value: l.expression(n.Field("right"))}
	case "array_pattern":
		return &ir.List{Span: n.Span, Items: jsItems(n, l.target)}
	case "object_pattern":
		dict := &ir.Dict{Span: n.Span}
		for _, part := range n.Parts() {
			var item ir.Item
			switch part.Kind {
			case "rest_pattern":
				item = ir.Item{Value: l.target(part), Spread: true}
			case "pair_pattern":
				item = ir.Item{Key: l.key(part.Field("key")), Value: l.target(part.Field("value"))}
			case "object_assignment_pattern":
				item = ir.Item{Key: l.key(part.Field("left")), Value: l.target(part)}
			default:
				item = ir.Item{Key: l.key(part), Value: l.target(part)}
			}
			dict.Items = append(dict.Items, item)
		}
		return dict
	}
	return l.expression(n)
}

// jsBound appends the variables that a pattern binds.
func jsBound(names []string, n *syntax.Node) []string {
	switch n.Kind {
	case "identifier", "shorthand_property_identifier_pattern":
		return append(names, n.Text)
	case "pair_pattern":
		return jsBound(names, n.Field("value"))
	case "assignment_pattern", "object_assignment_pattern":
		return jsBound(names, n.Field("left"))
	}
	for _, part := range n.Parts() {
		names = jsBound(names, part)
	}
	return names
}
