package taint

import (
	"strings"

	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

func jsModule(name *syntax.Node) ir.Node {
	return &ir.Import{Span: name.Span, Module: strings.TrimPrefix(jsString(name), "node:")}
}

// jsMember is what a module exports under a name.
func jsMember(module ir.Node, name *syntax.Node) ir.Node {
	if key := jsKeyName(name); key != "default" {
		return &ir.Attr{Span: name.Span, Object: module, Name: key}
	}
	return module
}

func jsAlias(specifier *syntax.Node) *syntax.Node {
	if alias := specifier.Field("alias"); alias != nil {
		return alias
	}
	return specifier.Field("name")
}

func jsImports(n *syntax.Node) ir.Node {
	if clause := n.Child("import_require_clause"); clause != nil {
		return jsDeclare(n.Span, clause.First(), jsModule(clause.Field("source")))
	}
	module := jsModule(n.Field("source"))
	block := &ir.Block{Span: n.Span}
	for _, part := range n.Child("import_clause").Parts() {
		switch part.Kind {
		case "identifier":
			block.Body = append(block.Body, jsDeclare(part.Span, part, module))
		case "namespace_import":
			block.Body = append(block.Body, jsDeclare(part.Span, part.First(), module))
		default:
			for _, specifier := range part.Parts() {
				block.Body = append(block.Body, jsDeclare(specifier.Span, jsAlias(specifier), jsMember(module, specifier.Field("name"))))
			}
		}
	}
	return block
}

// jsOffer exports a value under a name.
func jsOffer(at ir.Span, name string, value ir.Node) ir.Node {
	target := &ir.Attr{Span: at, Object: &ir.Name{Span: at, ID: "exports"}, Name: name}
	if name == "default" {
		target = &ir.Attr{Span: at, Object: &ir.Name{Span: at, ID: "module"}, Name: "exports"}
	}
	return &ir.Assign{Span: at, Target: target, Value: value}
}

func (l *jsLowerer) export(n *syntax.Node) ir.Node {
	if declaration := n.Field("declaration"); declaration != nil {
		lowered := l.statement(declaration)
		assign, declares := lowered.(*ir.Assign)
		if !declares {
			return lowered
		}
		if class, ok := assign.Value.(*ir.Class); ok {
			class.Decorators = append(l.decorators(n), class.Decorators...)
		}
		if n.Child("default") != nil {
			return jsOffer(n.Span, "default", assign)
		}
		return assign
	}
	if n.Child("default") != nil || n.Child("=") != nil {
		parts := n.Parts()
		return jsOffer(n.Span, "default", l.stored(parts[len(parts)-1], "default"))
	}
	block, source := &ir.Block{Span: n.Span}, n.Field("source")
	if source != nil && n.Child("*") != nil {
		return &ir.Import{Span: n.Span, Module: jsString(source), Star: true}
	}
	for _, specifier := range n.Child("export_clause").Parts() {
		name := specifier.Field("name")
		var value ir.Node = &ir.Name{Span: name.Span, ID: name.Text}
		if source != nil {
			value = jsMember(jsModule(source), name)
		}
		block.Body = append(block.Body, jsOffer(specifier.Span, jsKeyName(jsAlias(specifier)), value))
	}
	return block
}

// jsExported collects the names in a file's export statements, and in its assignments to exports.
func jsExported(root *syntax.Node) map[string]bool {
	names := map[string]bool{}
	var collect func(n *syntax.Node)
	collect = func(n *syntax.Node) {
		switch n.Kind {
		case "identifier", "shorthand_property_identifier", "property_identifier":
			names[n.Text] = true
		case "statement_block", "class_body", "formal_parameters", "arrow_function":
		default:
			for _, child := range n.Children {
				collect(child)
			}
		}
	}
	for _, s := range root.Children {
		target := jsText(s.First().Field("left"))
		if s.Kind == "export_statement" || strings.HasPrefix(target, "module.exports") || strings.HasPrefix(target, "exports.") {
			names["default"] = true
			collect(s)
		}
	}
	return names
}
