package taint

import (
	"slices"

	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

// jsLowerer lowers one tree of the TypeScript or TSX grammar.
type jsLowerer struct {
	// exported holds the names that the file exports. It is empty for a script, all of whose functions are public.
	exported map[string]bool
	// depth counts the functions around the node at hand.
	depth int
	// readsArguments is set once the function at hand names "arguments".
	readsArguments bool
}

func lowerJavaScript(root *syntax.Node) ir.Node {
	l := &jsLowerer{exported: jsExported(root)}
	return l.body(root.Span, root.Parts())
}

// body lowers statements with imports and function declarations first, since both are hoisted.
func (l *jsLowerer) body(at ir.Span, statements []*syntax.Node) *ir.Block {
	var imports, functions, rest []ir.Node
	for _, s := range statements {
		switch jsUnexported(s).Kind {
		case "import_statement":
			imports = append(imports, l.statement(s))
		case "function_declaration", "generator_function_declaration":
			functions = append(functions, l.statement(s))
		default:
			rest = append(rest, l.statement(s))
		}
	}
	return &ir.Block{Span: at, Body: slices.Concat(imports, functions, rest)}
}

func jsUnexported(n *syntax.Node) *syntax.Node {
	if declaration := n.Field("declaration"); declaration != nil {
		return declaration
	}
	return n
}

// jsScoped lists the names that statements declare for their block alone.
func jsScoped(statements ...*syntax.Node) []string {
	var names []string
	for _, s := range statements {
		switch {
		case s == nil:
		case s.Kind == "lexical_declaration":
			for _, declarator := range s.Parts() {
				names = jsBound(names, declarator.Field("name"))
			}
		case s.Kind == "class_declaration":
			names = append(names, s.Field("name").Text)
		}
	}
	return names
}

func (l *jsLowerer) statement(n *syntax.Node) ir.Node {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case "expression_statement":
		return ir.Dropped(l.statement(n.First()))
	case "else_clause", "finally_clause":
		return l.statement(n.First())
	case "statement_block":
		block := l.body(n.Span, n.Parts())
		block.Scoped = jsScoped(n.Parts()...)
		return block
	case "lexical_declaration", "variable_declaration":
		return l.variables(n)
	case "function_declaration", "generator_function_declaration", "class_declaration", "abstract_class_declaration", "enum_declaration":
		name := n.Field("name")
		return jsDeclare(n.Span, name, l.stored(n, name.Text))
	case "import_statement":
		return jsImports(n)
	case "export_statement":
		return l.export(n)
	case "if_statement":
		return &ir.If{Span: n.Span, Test: l.expression(n.Field("condition")),
			Then: l.statement(n.Field("consequence")), Else: l.statement(n.Field("alternative"))}
	case "for_statement", "for_in_statement", "while_statement", "do_statement":
		return l.loop(n, "")
	case "switch_statement":
		return l.cases(n)
	case "labeled_statement":
		return l.labelled(n)
	case "break_statement", "continue_statement":
		return &ir.Jump{Span: n.Span, Continue: n.Kind == "continue_statement", Label: jsText(n.Field("label"))}
	case "return_statement":
		return &ir.Return{Span: n.Span, Value: l.expression(n.First())}
	case "throw_statement":
		return &ir.Raise{Span: n.Span, Value: l.expression(n.First())}
	case "try_statement":
		return l.try(n)
	case "with_statement":
		return &ir.Block{Span: n.Span, Body: []ir.Node{l.expression(n.Field("object")), l.statement(n.Field("body"))}}
	case "internal_module", "module":
		return l.statement(n.Field("body"))
	case "ambient_declaration":
		// With a line break after it, "declare" is only a variable, and what follows runs.
		if declaration := n.First(); declaration != nil && declaration.Line > n.Line {
			return l.statement(declaration)
		}
		return nil
	case "empty_statement", "hash_bang_line", "interface_declaration", "type_alias_declaration", "function_signature":
		return nil
	}
	return l.expression(n)
}

func jsText(n *syntax.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

func jsDeclare(at ir.Span, name *syntax.Node, value ir.Node) ir.Node {
	return &ir.Assign{Span: at, Target: &ir.Name{Span: name.Span, ID: name.Text}, Value: value, Declare: true}
}

func (l *jsLowerer) variables(n *syntax.Node) ir.Node {
	block := &ir.Block{Span: n.Span}
	for _, declarator := range n.Parts() {
		name := declarator.Field("name")
		var value ir.Node
		switch given := declarator.Field("value"); {
		case given != nil:
			value = l.stored(given, jsStoredName(name))
		case n.Kind == "variable_declaration":
			value = l.target(name) // A repeated "var x" keeps what x holds.
		default:
			value = &ir.Const{Span: declarator.Span}
		}
		block.Body = append(block.Body, &ir.Assign{Span: declarator.Span, Target: l.target(name), Value: value, Declare: true})
	}
	return block
}

func (l *jsLowerer) loop(n *syntax.Node, label string) ir.Node {
	loop := &ir.Loop{Span: n.Span, Label: label, Body: l.statement(n.Field("body"))}
	test := l.statement(n.Field("condition"))
	switch n.Kind {
	case "do_statement":
		loop.Step = &ir.If{Span: n.Span, Test: test, Else: &ir.Jump{Span: n.Span}}
	case "for_in_statement":
		left, right := n.Field("left"), n.Field("right")
		loop.Target, loop.Over = l.target(left), l.expression(right)
		if jsText(n.Field("operator")) == "in" {
			keys := &ir.Attr{Span: right.Span, Object: &ir.Name{Span: right.Span, ID: "Object"}, Name: "keys"}
			loop.Over = &ir.Call{Span: right.Span, Callee: keys, Args: []ir.Item{{Value: loop.Over}}}
		}
		if kind := jsText(n.Field("kind")); kind == "let" || kind == "const" {
			return &ir.Block{Span: n.Span, Body: []ir.Node{loop}, Scoped: jsBound(nil, left)}
		}
	case "for_statement":
		start := n.Field("initializer")
		loop.Test, loop.Step = test, l.expression(n.Field("increment"))
		return &ir.Block{Span: n.Span, Body: []ir.Node{l.statement(start), loop}, Scoped: jsScoped(start)}
	default:
		loop.Test = test
	}
	return loop
}

func (l *jsLowerer) labelled(n *syntax.Node) ir.Node {
	label, body := n.Field("label").Text, n.Field("body")
	switch body.Kind {
	case "for_statement", "for_in_statement", "while_statement", "do_statement":
		return l.loop(body, label)
	}
	return &ir.Switch{Span: n.Span, Label: label, Cases: []ir.Case{{Body: l.statement(body)}}}
}

func (l *jsLowerer) cases(n *syntax.Node) ir.Node {
	choice := &ir.Switch{Span: n.Span, Subject: l.expression(n.Field("value"))}
	block := &ir.Block{Span: n.Span, Body: []ir.Node{choice}}
	for _, clause := range n.Field("body").Parts() {
		statements := slices.DeleteFunc(clause.Parts(), func(part *syntax.Node) bool { return part.Role == "value" })
		block.Scoped = append(block.Scoped, jsScoped(statements...)...)
		choice.Cases = append(choice.Cases, ir.Case{Value: l.expression(clause.Field("value")), Body: l.body(clause.Span, statements)})
	}
	return block
}

func (l *jsLowerer) try(n *syntax.Node) ir.Node {
	try := &ir.Try{Span: n.Span, Body: l.statement(n.Field("body")), Finally: l.statement(n.Field("finalizer"))}
	if clause := n.Field("handler"); clause != nil {
		try.Handlers = []ir.Handler{{Target: l.target(clause.Field("parameter")), Body: l.statement(clause.Field("body"))}}
	}
	return try
}
