package taint

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

// pythonScope lowers the statements of one module, class or function.
type pythonScope struct {
	// outer holds the names that are declared global or nonlocal.
	outer   map[string]bool
	isClass bool
	params  []ir.Param
}

func lowerPython(root *syntax.Node) ir.Node {
	if !norm.NFKC.IsNormalString(root.Text) {
		normaliseNames(root)
	}
	return (&pythonScope{}).block(root)
}

// normaliseNames spells names as Python reads them, so that a wide or bold letter cannot hide a call.
func normaliseNames(n *syntax.Node) {
	if n.Kind == "identifier" || n.Kind == "dotted_name" || n.Kind == "relative_import" {
		n.Text = norm.NFKC.String(n.Text)
	}
	for _, child := range n.Children {
		normaliseNames(child)
	}
}

// after runs a node once the calls in some expressions have run. It is for those whose values do not matter.
func (p *pythonScope) after(at ir.Span, node ir.Node, expressions ...*syntax.Node) ir.Node {
	var calls []ir.Node
	for ; len(expressions) > 0; expressions = expressions[1:] {
		if n := expressions[0]; n != nil && n.Kind == "call" {
			calls = append(calls, p.lower(n))
		} else if n != nil {
			expressions = append(expressions, n.Children...)
		}
	}
	if len(calls) == 0 {
		return node
	}
	return &ir.Block{Span: at, Body: append(calls, node)}
}

func (p *pythonScope) block(n *syntax.Node) ir.Node {
	if n == nil {
		return nil
	}
	return &ir.Block{Span: n.Span, Body: p.all(n.Parts())}
}

func (p *pythonScope) all(nodes []*syntax.Node) []ir.Node {
	lowered := make([]ir.Node, len(nodes))
	for i, n := range nodes {
		lowered[i] = p.lower(n)
	}
	return lowered
}

func (p *pythonScope) assign(at ir.Span, target, value ir.Node) ir.Node {
	return &ir.Assign{Span: at, Target: target, Value: value, Declare: !p.isOuter(target)}
}

func (p *pythonScope) isOuter(target ir.Node) bool {
	if list, ok := target.(*ir.List); ok {
		return slices.ContainsFunc(list.Items, func(item ir.Item) bool { return p.isOuter(item.Value) })
	}
	name, ok := target.(*ir.Name)
	return ok && p.outer[name.ID]
}

func (p *pythonScope) lower(n *syntax.Node) ir.Node {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case "block":
		return p.block(n)
	case "expression_statement":
		body := p.all(n.Parts())
		ir.Dropped(body[0])
		return &ir.Block{Span: n.Span, Body: body}
	case "else_clause", "finally_clause":
		return p.block(n.Child("block"))
	case "import_statement", "import_from_statement":
		return p.imports(n)
	case "future_import_statement", "pass_statement":
		return nil
	case "type_alias_statement":
		// The grammar takes `type(x).y = z` for an alias too.
		if left := n.First(); strings.HasPrefix(left.Text, "(") {
			return p.assign(n.Span, p.lower(left), p.lower(n.Parts()[1]))
		}
		return nil
	case "global_statement", "nonlocal_statement":
		if p.outer == nil {
			p.outer = map[string]bool{}
		}
		for _, name := range n.Parts() {
			p.outer[name.Text] = true
		}
		return nil
	case "assignment":
		return p.after(n.Span, p.assignment(n), n.Field("type"))
	case "augmented_assignment":
		target := p.lower(n.Field("left"))
		return p.assign(n.Span, target, &ir.Binary{Span: n.Span, Op: strings.TrimSuffix(n.Field("operator").Kind, "="),
			InPlace: true, Left: target, Right: p.lower(n.Field("right"))})
	case "delete_statement":
		return p.deletion(n.First())
	case "return_statement":
		return &ir.Return{Span: n.Span, Value: p.lower(n.First())}
	case "raise_statement":
		if strings.HasPrefix(n.Text, "raise NotImplementedError") && p.params != nil {
			return p.after(n.Span, passThrough(n.Span, p.params), n.First())
		}
		return &ir.Raise{Span: n.Span, Value: &ir.Opaque{Span: n.Span, Parts: p.all(n.Parts())}}
	case "assert_statement":
		return &ir.If{Span: n.Span, Test: p.lower(n.First()),
			Else: &ir.Raise{Span: n.Span, Value: &ir.Opaque{Span: n.Span, Parts: p.all(n.Parts()[1:])}}}
	case "break_statement", "continue_statement":
		return &ir.Jump{Span: n.Span, Continue: n.Kind == "continue_statement"}
	case "if_statement":
		return p.conditional(n)
	case "for_statement":
		return &ir.Loop{Span: n.Span, Target: p.lower(n.Field("left")), Over: p.lower(n.Field("right")),
			Body: p.lower(n.Field("body")), Else: p.lower(n.Field("alternative"))}
	case "while_statement":
		return &ir.Loop{Span: n.Span, Test: p.lower(n.Field("condition")), Body: p.lower(n.Field("body")), Else: p.lower(n.Field("alternative"))}
	case "try_statement":
		return p.try(n)
	case "with_statement":
		return p.with(n)
	case "match_statement":
		return p.match(n)
	case "function_definition", "class_definition":
		return p.definition(n, nil)
	case "decorated_definition":
		return p.definition(n.Field("definition"), n.Parts())
	}
	return p.expression(n)
}

func (p *pythonScope) imports(n *syntax.Node) ir.Node {
	block := &ir.Block{Span: n.Span}
	from := n.Field("module_name")
	for _, item := range n.Parts() {
		if item.Kind == "wildcard_import" {
			return &ir.Import{Span: n.Span, Module: from.Text, Star: true}
		}
		if item.Role != "name" {
			continue
		}
		name, local := item.Text, item.Text
		if item.Kind == "aliased_import" {
			name, local = item.Field("name").Text, item.Field("alias").Text
		} else if from == nil {
			name, _, _ = strings.Cut(name, ".")
			local = name
		}
		var value ir.Node = &ir.Import{Span: item.Span, Module: name}
		if from != nil {
			value = &ir.Attr{Span: item.Span, Object: &ir.Import{Span: from.Span, Module: from.Text}, Name: name}
		}
		block.Body = append(block.Body, p.assign(item.Span, &ir.Name{Span: item.Span, ID: local}, value))
	}
	return block
}

func (p *pythonScope) assignment(n *syntax.Node) ir.Node {
	target, value := p.lower(n.Field("left")), p.lower(n.Field("right"))
	if annotation := n.Field("type"); p.isClass && annotation != nil && pythonScalarTypes[annotation.Text] {
		// A record's field of this type holds a number, whatever its default.
		return &ir.Block{Span: n.Span, Body: []ir.Node{p.assign(n.Span, target, value), p.assign(n.Span, target, &ir.Unary{Span: n.Span})}}
	}
	if value == nil {
		return nil
	}
	return p.assign(n.Span, target, value)
}

// deletion lowers `del x[k]` to x.pop(k), which moves the items after it.
func (p *pythonScope) deletion(n *syntax.Node) ir.Node {
	switch n.Kind {
	case "expression_list":
		block := &ir.Block{Span: n.Span}
		for _, part := range n.Parts() {
			block.Body = append(block.Body, p.deletion(part))
		}
		return block
	case "subscript":
		return &ir.Call{Span: n.Span, Callee: &ir.Attr{Span: n.Span, Object: p.lower(n.Field("value")), Name: "pop"},
			Args: []ir.Item{{Value: p.lower(n.Field("subscript"))}}}
	}
	return p.after(n.Span, nil, n)
}

func (p *pythonScope) conditional(n *syntax.Node) ir.Node {
	first := &ir.If{Span: n.Span, Test: p.lower(n.Field("condition")), Then: p.lower(n.Field("consequence"))}
	last := first
	for _, clause := range n.Children {
		switch clause.Kind {
		case "elif_clause":
			next := &ir.If{Span: clause.Span, Test: p.lower(clause.Field("condition")), Then: p.lower(clause.Field("consequence"))}
			last.Else, last = next, next
		case "else_clause":
			last.Else = p.lower(clause)
		}
	}
	return first
}

func (p *pythonScope) try(n *syntax.Node) ir.Node {
	try := &ir.Try{Span: n.Span, Body: p.lower(n.Field("body")), Else: p.lower(n.Child("else_clause")), Finally: p.lower(n.Child("finally_clause"))}
	for _, clause := range n.Children {
		if clause.Kind == "except_clause" || clause.Kind == "except_group_clause" {
			target := clause.Field("alias")
			if target == nil {
				target = clause.Child("as_pattern").Field("alias")
			}
			caught := clause.Parts()
			body := p.after(clause.Span, p.lower(clause.Child("block")), caught[:len(caught)-1]...)
			try.Handlers = append(try.Handlers, ir.Handler{Target: p.lower(target), Body: body})
		}
	}
	return try
}

func (p *pythonScope) with(n *syntax.Node) ir.Node {
	block := &ir.Block{Span: n.Span}
	body := p.lower(n.Field("body"))
	for _, item := range n.Child("with_clause").Parts() {
		block.Body = append(block.Body, p.lower(item.Field("value")))
		if manager, _, _ := strings.Cut(item.Text, "("); strings.HasSuffix(manager, "suppress") || strings.HasSuffix(strings.ToLower(manager), "raises") {
			body = &ir.Try{Span: n.Span, Body: body, Handlers: []ir.Handler{{}}}
		}
	}
	block.Body = append(block.Body, body)
	return block
}
