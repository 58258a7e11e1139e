package taint

import (
	"cmp"
	"strings"

	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

// jsOperators holds the operators that the IR spells differently.
var jsOperators = map[string]string{"===": "==", "!==": "!=", "&&": "and", "||": "or", "!": "not", ">>>": ">>"}

func jsOperator(text string) string { return cmp.Or(jsOperators[text], text) }

func (l *jsLowerer) expression(n *syntax.Node) ir.Node {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case "identifier", "this", "super", "import", "shorthand_property_identifier", "shorthand_property_identifier_pattern":
		l.readsArguments = l.readsArguments || n.Text == "arguments"
		return &ir.Name{Span: n.Span, ID: jsIdentifier(n)}
	case "string":
		return &ir.Const{Span: n.Span, Value: jsString(n)}
	case "number":
		return &ir.Const{Span: n.Span, Value: jsNumber(n.Text)}
	case "true", "false":
		return &ir.Const{Span: n.Span, Value: n.Kind == "true"}
	case "null", "undefined":
		return &ir.Const{Span: n.Span}
	case "regex":
		return &ir.Regex{Span: n.Span, Pattern: jsText(n.Field("pattern")), Flags: jsText(n.Field("flags"))}
	case "template_string":
		return l.template(n)
	case "array":
		return &ir.List{Span: n.Span, Items: jsItems(n, l.expression)}
	case "object":
		return l.object(n)
	case "enum_declaration":
		return l.enum(n)
	case "await_expression":
		return ir.Awaited(l.expression(n.First()))
	case "parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression",
		"instantiation_expression", "spread_element", "jsx_expression", "template_substitution":
		return l.expression(n.First())
	case "type_assertion":
		return l.expression(n.Children[len(n.Children)-1])
	case "member_expression":
		return &ir.Attr{Span: n.Span, Object: l.expression(n.Field("object")), Name: jsIdentifier(n.Field("property"))}
	case "subscript_expression":
		return &ir.Index{Span: n.Span, Object: l.expression(n.Field("object")), Key: l.expression(n.Field("index")), Optional: jsOptional(n)}
	case "call_expression":
		return l.call(n)
	case "new_expression":
		return &ir.Call{Span: n.Span, Callee: l.expression(n.Field("constructor")), Args: jsItems(n.Field("arguments"), l.expression)}
	case "arrow_function", "function_declaration", "generator_function_declaration", "method_definition":
		return l.function(n)
	case "function_expression", "generator_function":
		f := l.function(n)
		f.Self = f.Name
		return f
	case "class", "class_declaration", "abstract_class_declaration":
		return l.class(n)
	case "jsx_element", "jsx_self_closing_element":
		return l.element(n)
	}
	return l.operation(n)
}

func (l *jsLowerer) operation(n *syntax.Node) ir.Node {
	left, right, operator := n.Field("left"), n.Field("right"), jsText(n.Field("operator"))
	switch n.Kind {
	case "assignment_expression":
		name := jsStoredName(left)
		return &ir.Assign{Span: n.Span, Target: l.target(left), Value: l.stored(right, name)}
	case "augmented_assignment_expression":
		return jsUpdate(n.Span, l.expression(left), jsOperator(strings.TrimSuffix(operator, "=")), l.expression(right))
	case "update_expression":
		return jsUpdate(n.Span, l.expression(n.Field("argument")), operator[:1], &ir.Const{Span: n.Span, Value: int64(1)})
	case "binary_expression":
		return &ir.Binary{Span: n.Span, Op: jsOperator(operator), Left: l.expression(left), Right: l.expression(right)}
	case "unary_expression":
		argument := n.Field("argument")
		if owner := argument.Field("object"); operator == "delete" && owner != nil {
			return &ir.Block{Span: n.Span, Body: []ir.Node{l.expression(argument.Field("index")),
				&ir.Unary{Span: n.Span, Op: operator, Operand: l.expression(owner)}}}
		}
		return &ir.Unary{Span: n.Span, Op: jsOperator(operator), Operand: l.expression(argument)}
	case "ternary_expression":
		return &ir.If{Span: n.Span, Test: l.expression(n.Field("condition")),
			Then: l.expression(n.Field("consequence")), Else: l.expression(n.Field("alternative"))}
	case "yield_expression":
		return &ir.Yield{Span: n.Span, Value: l.expression(n.First())}
	}
	var parts []ir.Node
	for _, part := range n.Parts() {
		parts = append(parts, l.expression(part))
	}
	if n.Kind == "sequence_expression" {
		return &ir.Block{Span: n.Span, Body: parts}
	}
	return &ir.Opaque{Span: n.Span, Parts: parts}
}

func jsUpdate(at ir.Span, target ir.Node, operator string, operand ir.Node) ir.Node {
	return &ir.Assign{Span: at, Target: target, Value: &ir.Binary{Span: at, Op: operator, Left: target, Right: operand}}
}

func (l *jsLowerer) call(n *syntax.Node) ir.Node {
	callee, arguments := n.Field("function"), n.Field("arguments")
	call := &ir.Call{Span: n.Span, Callee: l.expression(callee), Optional: jsOptional(n)}
	if arguments.Kind == "template_string" {
		texts := &ir.List{Span: arguments.Span}
		call.Args = []ir.Item{{Value: texts}}
		for i, part := range l.templateParts(arguments) {
			if i%2 == 0 {
				texts.Items = append(texts.Items, ir.Item{Value: part})
			} else {
				call.Args = append(call.Args, ir.Item{Value: part})
			}
		}
		return call
	}
	call.Args = jsItems(arguments, l.expression)
	if (callee.Text == "require" || callee.Text == "import") && len(call.Args) == 1 {
		if _, fixed := call.Args[0].Value.(*ir.Const); fixed {
			return jsModule(arguments.First())
		}
	}
	return call
}

// jsOptional reports whether a chain of members and calls has a "?." up to here.
func jsOptional(n *syntax.Node) bool {
	for ; n != nil; n = n.First() {
		switch n.Kind {
		case "call_expression", "member_expression", "subscript_expression", "non_null_expression":
			if n.Child("optional_chain") != nil || n.Child("?.") != nil {
				return true
			}
		default:
			return false
		}
	}
	return false
}

// jsItems lowers what stands between commas. A hole, as in [, second], keeps its position.
func jsItems(n *syntax.Node, lower func(*syntax.Node) ir.Node) []ir.Item {
	if n == nil {
		return nil
	}
	var items []ir.Item
	for i, child := range n.Children {
		switch {
		case child.Named:
			items = append(items, ir.Item{Value: lower(child), Spread: child.Kind == "spread_element" || child.Kind == "rest_pattern"})
		case child.Kind == "," && !n.Children[i-1].Named:
			items = append(items, ir.Item{})
		}
	}
	return items
}

func (l *jsLowerer) element(n *syntax.Node) ir.Node {
	tag := cmp.Or(n.Field("open_tag"), n)
	element := &ir.Element{Span: n.Span, Tag: jsText(tag.Field("name"))}
	for _, part := range tag.Parts() {
		switch part.Kind {
		case "jsx_expression":
			element.Attributes = append(element.Attributes, ir.Attribute{Span: part.Span, Value: l.expression(part)})
		case "jsx_attribute":
			attribute := ir.Attribute{Span: part.Span, Name: part.First().Text, Value: &ir.Const{Span: part.Span, Value: true}}
			if sides := part.Parts(); len(sides) > 1 {
				attribute.Value = l.expression(sides[1])
			}
			element.Attributes = append(element.Attributes, attribute)
		}
	}
	if tag != n {
		for _, child := range n.Parts() {
			if child.Role == "" && len(child.Children) > 0 {
				element.Children = append(element.Children, l.expression(child))
			}
		}
	}
	return element
}
