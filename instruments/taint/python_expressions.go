package taint

import (
	"slices"
	"strconv"
	"strings"

	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

func (p *pythonScope) expression(n *syntax.Node) ir.Node {
	switch n.Kind {
	case "identifier":
		return &ir.Name{Span: n.Span, ID: n.Text}
	case "true", "false":
		return &ir.Const{Span: n.Span, Value: n.Kind == "true"}
	case "none":
		return &ir.Const{Span: n.Span}
	case "integer", "float":
		if number, err := strconv.ParseInt(n.Text, 0, 64); err == nil {
			return &ir.Const{Span: n.Span, Value: number}
		}
		if number, err := strconv.ParseFloat(n.Text, 64); err == nil {
			return &ir.Const{Span: n.Span, Value: number}
		}
		return &ir.Unary{Span: n.Span}
	case "string":
		return p.text(n)
	case "concatenated_string":
		return &ir.Text{Span: n.Span, Parts: p.all(n.Parts())}
	case "parenthesized_expression", "await", "type", "as_pattern_target":
		if n.First() == nil {
			return &ir.Name{Span: n.Span, ID: n.Text}
		}
		if n.Kind == "await" {
			return ir.Awaited(p.lower(n.First()))
		}
		return p.lower(n.First())
	case "attribute":
		return &ir.Attr{Span: n.Span, Object: p.lower(n.Field("object")), Name: n.Field("attribute").Text}
	case "subscript":
		return p.subscript(n)
	case "generic_type":
		return &ir.Index{Span: n.Span, Object: p.lower(n.First()), Key: &ir.List{Span: n.Span, Items: p.items(n.Child("type_parameter").Parts())}}
	case "union_type":
		return &ir.Binary{Span: n.Span, Op: "|", Left: p.lower(n.First()), Right: p.lower(n.Parts()[1])}
	case "call":
		arguments := n.Field("arguments")
		call := &ir.Call{Span: n.Span, Callee: p.lower(n.Field("function"))}
		if arguments.Kind == "generator_expression" {
			call.Args = []ir.Item{{Value: p.lower(arguments)}}
		} else {
			call.Args = p.items(arguments.Parts())
		}
		return call
	case "list", "set", "list_pattern":
		return &ir.List{Span: n.Span, Items: p.items(n.Parts())}
	case "tuple", "expression_list", "pattern_list", "tuple_pattern":
		return &ir.List{Span: n.Span, Items: p.items(n.Parts()), Tuple: true}
	case "dictionary":
		return &ir.Dict{Span: n.Span, Items: p.items(n.Parts())}
	case "list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression":
		return p.comprehension(n)
	case "binary_operator", "boolean_operator":
		return &ir.Binary{Span: n.Span, Op: n.Field("operator").Kind, Left: p.lower(n.Field("left")), Right: p.lower(n.Field("right"))}
	case "comparison_operator":
		return p.comparison(n)
	case "not_operator":
		return &ir.Unary{Span: n.Span, Op: "not", Operand: p.lower(n.Field("argument"))}
	case "unary_operator":
		return &ir.Unary{Span: n.Span, Op: n.Field("operator").Kind, Operand: p.lower(n.Field("argument"))}
	case "conditional_expression":
		parts := p.all(n.Parts())
		return &ir.If{Span: n.Span, Then: parts[0], Test: parts[1], Else: parts[2]}
	case "named_expression":
		return p.assign(n.Span, p.lower(n.Field("name")), p.lower(n.Field("value")))
	case "as_pattern":
		return p.assign(n.Span, p.lower(n.Field("alias")), p.lower(n.First()))
	case "lambda":
		return &ir.Function{Span: n.Span, Params: p.parameters(n.Field("parameters")), Private: true,
			Body: &ir.Return{Span: n.Span, Value: (&pythonScope{}).lower(n.Field("body"))}}
	case "yield":
		if n.Child("from") != nil {
			return &ir.Yield{Span: n.Span, Value: &ir.Opaque{Span: n.Span, Parts: p.all(n.Parts())}}
		}
		return &ir.Yield{Span: n.Span, Value: p.lower(n.First())}
	case "exec_statement", "print_statement":
		return &ir.Call{Span: n.Span, Callee: &ir.Name{Span: n.Span, ID: n.Children[0].Text}, Args: p.items(n.Parts())}
	}
	return &ir.Opaque{Span: n.Span, Parts: p.all(n.Parts())}
}

func (p *pythonScope) items(nodes []*syntax.Node) []ir.Item {
	items := make([]ir.Item, len(nodes))
	for i, n := range nodes {
		switch n.Kind {
		case "list_splat", "list_splat_pattern":
			items[i] = ir.Item{Value: p.lower(n.First()), Spread: true}
		case "dictionary_splat":
			items[i] = ir.Item{Value: p.lower(n.First()), Keywords: true}
		case "keyword_argument":
			items[i] = ir.Item{Key: &ir.Const{Span: n.Span, Value: n.Field("name").Text}, Value: p.lower(n.Field("value"))}
		case "pair":
			items[i] = ir.Item{Key: p.lower(n.Field("key")), Value: p.lower(n.Field("value"))}
		default:
			items[i].Value = p.lower(n)
		}
	}
	return items
}

func (p *pythonScope) subscript(n *syntax.Node) ir.Node {
	object, keys := p.lower(n.Field("value")), n.Parts()[1:]
	if len(keys) > 1 {
		return &ir.Index{Span: n.Span, Object: object, Key: &ir.List{Span: n.Span, Items: p.items(keys), Tuple: true}}
	}
	if keys[0].Kind != "slice" {
		return &ir.Index{Span: n.Span, Object: object, Key: p.lower(keys[0])}
	}
	var bounds [3]ir.Node
	i := 0
	for _, child := range keys[0].Children {
		if child.Named {
			bounds[i] = p.lower(child)
		} else {
			i++
		}
	}
	return &ir.Slice{Span: n.Span, Object: object, Low: bounds[0], High: bounds[1], Step: bounds[2]}
}

func (p *pythonScope) comparison(n *syntax.Node) ir.Node {
	operands := p.all(n.Parts())
	var chain ir.Node
	for _, child := range n.Children {
		if child.Role != "operators" || len(operands) < 2 {
			continue
		}
		test := &ir.Binary{Span: n.Span, Op: child.Kind, Left: operands[0], Right: operands[1]}
		operands = operands[1:]
		var link ir.Node = test
		switch child.Kind {
		case "is":
			test.Op = "=="
		case "is not", "<>":
			test.Op = "!="
		case "not in":
			test.Op, link = "in", &ir.Unary{Span: n.Span, Op: "not", Operand: test}
		}
		if chain != nil {
			link = &ir.Binary{Span: n.Span, Op: "and", Left: chain, Right: link}
		}
		chain = link
	}
	return chain
}

func (p *pythonScope) comprehension(n *syntax.Node) ir.Node {
	yield := &ir.Yield{Span: n.Span}
	if each := n.Field("body"); n.Kind == "dictionary_comprehension" {
		yield.Value = &ir.Dict{Span: each.Span, Items: p.items([]*syntax.Node{each})}
	} else {
		yield.Value = p.lower(each)
	}
	var body ir.Node = yield
	for _, clause := range slices.Backward(n.Parts()) {
		switch clause.Kind {
		case "for_in_clause":
			body = &ir.Loop{Span: clause.Span, Target: p.lower(clause.Field("left")), Over: p.lower(clause.Field("right")), Body: body}
		case "if_clause":
			body = &ir.If{Span: clause.Span, Test: p.lower(clause.First()), Then: body}
		}
	}
	var result ir.Node = &ir.Comprehension{Span: n.Span, Body: body}
	if n.Kind == "dictionary_comprehension" {
		result = &ir.Dict{Span: n.Span, Items: []ir.Item{{Value: result, Spread: true}}}
	}
	return result
}

func (p *pythonScope) text(n *syntax.Node) ir.Node {
	prefix := strings.ToLower(n.Children[0].Text)
	text := &ir.Text{Span: n.Span}
	for _, part := range n.Children {
		switch part.Kind {
		case "string_content":
			content := part.Text
			if strings.Contains(prefix, "f") {
				content = strings.NewReplacer("{{", "{", "}}", "}").Replace(content)
			}
			if !strings.Contains(prefix, "r") {
				content = unescapePython(content)
			}
			text.Parts = append(text.Parts, &ir.Const{Span: n.Span, Value: content})
		case "interpolation":
			value := p.lower(part.Field("expression"))
			if conversion := part.Field("type_conversion"); conversion != nil && conversion.Text != "!s" {
				value = &ir.Call{Span: part.Span, Callee: &ir.Name{Span: conversion.Span, ID: "repr"}, Args: []ir.Item{{Value: value}}}
			}
			if format := part.Field("format_specifier"); format != nil {
				value = &ir.Opaque{Span: part.Span, Parts: append(p.all(format.Parts()), value)}
				if strings.ContainsAny(format.Text[len(format.Text)-1:], "dfx") {
					value = &ir.Unary{Span: part.Span, Operand: value}
				}
			}
			text.Parts = append(text.Parts, value)
		}
	}
	if n.Child("interpolation") == nil && len(text.Parts) == 1 {
		return text.Parts[0]
	}
	return text
}

// unescapePython keeps the backslash of an escape that Python does not know, as Python does.
func unescapePython(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found || after == "" {
			return out.String() + text
		}
		out.WriteString(before)
		r, _, tail, err := strconv.UnquoteChar(text[len(before):], 0)
		switch {
		case err == nil:
			out.WriteRune(r)
			text = tail
		case after[0] == '\n':
			text = after[1:]
		case after[0] == '0':
			out.WriteByte(0)
			text = after[1:]
		case after[0] == '\'' || after[0] == '"':
			out.WriteByte(after[0])
			text = after[1:]
		default:
			out.WriteByte('\\')
			text = after
		}
	}
}
