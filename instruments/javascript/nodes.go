package javascript

import (
	"cmp"

	"harness/instruments/syntax"
)

func text(n *syntax.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

// bare looks through brackets, casts and await.
func bare(n *syntax.Node) *syntax.Node {
	for n != nil {
		switch n.Kind {
		case "parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression", "await_expression":
			n = n.First()
		case "type_assertion":
			n = n.Children[len(n.Children)-1]
		default:
			return n
		}
	}
	return nil
}

func isFunction(n *syntax.Node) bool {
	if n == nil {
		return false
	}
	switch n.Kind {
	case "function_declaration", "generator_function_declaration", "function_expression", "generator_function", "arrow_function", "method_definition":
		return true
	}
	return false
}

// isImport knows require("x") and require("x").y.
func isImport(n *syntax.Node) bool {
	callee := text(cmp.Or(n.Field("object"), n).Field("function"))
	return callee == "require" || callee == "import"
}

// lastName is c in a.b.c.
func lastName(n *syntax.Node) string {
	if n != nil && n.Kind == "identifier" {
		return n.Text
	}
	return text(n.Field("property"))
}

func calleeName(call *syntax.Node) string { return lastName(call.Field("function")) }

// literal is what stands between the quotes of a string, or "" for any other node.
func literal(n *syntax.Node) string {
	if n == nil || n.Kind != "string" && n.Kind != "template_string" {
		return ""
	}
	return n.Text[1 : len(n.Text)-1]
}
