package taint

import (
	"slices"
	"strings"

	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

func (p *pythonScope) definition(n *syntax.Node, around []*syntax.Node) ir.Node {
	var decorators []ir.Node
	marked := map[string]bool{}
	for _, d := range around {
		if d.Kind == "decorator" {
			decorators, marked[d.First().Text] = append(decorators, p.lower(d.First())), true
		}
	}
	name := n.Field("name")
	target := &ir.Name{Span: name.Span, ID: name.Text}
	if n.Kind == "class_definition" {
		class := &ir.Class{Span: n.Span, Name: name.Text, Decorators: decorators, Body: (&pythonScope{isClass: true}).block(n.Field("body"))}
		var keywords []*syntax.Node
		for _, base := range n.Field("superclasses").Parts() {
			if base.Kind == "keyword_argument" {
				keywords = append(keywords, base)
			} else {
				class.Bases = append(class.Bases, p.lower(base))
			}
		}
		return p.after(n.Span, p.assign(name.Span, target, class), keywords...)
	}
	f := &ir.Function{Span: n.Span, Name: name.Text, Decorators: decorators, Params: p.parameters(n.Field("parameters")),
		Private: strings.HasPrefix(name.Text, "_"), Async: n.Child("async") != nil,
		Getter: marked["property"] || marked["cached_property"] || marked["functools.cached_property"]}
	if p.isClass && !marked["staticmethod"] && len(f.Params) > 0 && !f.Params[0].Rest {
		f.Receiver, f.Params = targetName(f.Params[0].Target), f.Params[1:]
	}
	f.Body = (&pythonScope{params: append([]ir.Param{}, f.Params...)}).block(n.Field("body"))
	if !slices.ContainsFunc(n.Field("body").Parts(), doesSomething) {
		f.Body = passThrough(n.Span, f.Params)
	}
	if marked[name.Text+".setter"] || marked[name.Text+".deleter"] {
		return f
	}
	annotations := []*syntax.Node{n.Field("return_type")}
	for _, parameter := range n.Field("parameters").Parts() {
		annotations = append(annotations, parameter.Field("type"))
	}
	return p.after(n.Span, p.assign(name.Span, target, f), annotations...)
}

func doesSomething(statement *syntax.Node) bool {
	if statement.Kind == "expression_statement" {
		only := statement.First()
		return only.Kind != "ellipsis" && (only.Kind != "string" || only.Child("interpolation") != nil) || len(statement.Children) > 1
	}
	return statement.Kind != "pass_statement"
}

// passThrough stands in for a stub. What will run in its place may return anything made from the arguments.
func passThrough(at ir.Span, params []ir.Param) ir.Node {
	passed := &ir.Opaque{Span: at}
	for _, param := range params {
		passed.Parts = append(passed.Parts, param.Target)
	}
	return &ir.Return{Span: at, Value: passed}
}

func (p *pythonScope) parameters(n *syntax.Node) []ir.Param {
	var params []ir.Param
	for _, part := range n.Parts() {
		if part.Kind == "keyword_separator" || part.Kind == "positional_separator" {
			continue
		}
		param := ir.Param{Span: part.Span, Default: p.lower(part.Field("value")), Type: p.lower(part.Field("type"))}
		if strings.HasSuffix(part.Kind, "_parameter") {
			part = part.First()
		}
		param.Rest, param.Keywords = part.Kind == "list_splat_pattern", part.Kind == "dictionary_splat_pattern"
		if param.Rest || param.Keywords {
			part = part.First()
		}
		param.Target = p.lower(part)
		params = append(params, param)
	}
	return params
}
