package taint

import (
	"slices"

	"harness/instruments/syntax"
	"harness/instruments/taint/ir"
)

// match lowers to a chain of Ifs on a hidden variable.
func (p *pythonScope) match(n *syntax.Node) ir.Node {
	subject := &ir.Name{Span: n.Span, ID: "match"}
	var subjects []*syntax.Node
	for _, child := range n.Children {
		if child.Role == "subject" {
			subjects = append(subjects, child)
		}
	}
	value := p.lower(subjects[0])
	if len(subjects) > 1 {
		value = &ir.List{Span: n.Span, Items: p.items(subjects), Tuple: true}
	}
	var chain ir.Node
	for _, clause := range slices.Backward(n.Field("body").Parts()) {
		patterns := slices.DeleteFunc(clause.Parts(), func(part *syntax.Node) bool { return part.Kind != "case_pattern" })
		var test ir.Node
		if len(patterns) == 1 {
			test = p.pattern(patterns[0], subject)
		} else {
			test = p.captures(clause.Span, patterns, subject)
		}
		if guard := clause.Field("guard"); guard != nil {
			test = &ir.Binary{Span: guard.Span, Op: "and", Left: test, Right: p.lower(guard.First())}
		}
		chain = &ir.If{Span: clause.Span, Test: test, Then: p.lower(clause.Field("consequence")), Else: chain}
	}
	return &ir.Block{Span: n.Span, Body: []ir.Node{p.assign(n.Span, subject, value), chain}}
}

// pattern gives a test that also binds the pattern's names.
func (p *pythonScope) pattern(n *syntax.Node, subject ir.Node) ir.Node {
	always := &ir.Const{Span: n.Span, Value: true}
	switch {
	case n.Text == "_":
		return always
	case n.Kind == "case_pattern" && len(n.Children) == 1:
		return p.pattern(n.Children[0], subject)
	case n.Kind == "union_pattern" && n.Child("-") == nil && n.Child("_") == nil:
		var test ir.Node = &ir.Const{Span: n.Span, Value: false}
		for _, option := range n.Parts() {
			test = &ir.Binary{Span: n.Span, Op: "or", Left: test, Right: p.pattern(option, subject)}
		}
		return test
	case n.Kind == "dotted_name" && len(n.Children) == 1:
		return &ir.Block{Span: n.Span, Body: []ir.Node{p.assign(n.Span, p.lower(n.First()), subject), always}}
	case n.Kind == "dotted_name":
		return &ir.Binary{Span: n.Span, Op: "==", Left: subject}
	case slices.Contains([]string{"string", "integer", "float", "true", "false", "none"}, n.Kind):
		return &ir.Binary{Span: n.Span, Op: "==", Left: subject, Right: p.lower(n)}
	}
	return p.captures(n.Span, []*syntax.Node{n}, subject)
}

// captures gives every name in some patterns a part of the subject, and is a test of unknown outcome.
func (p *pythonScope) captures(at ir.Span, patterns []*syntax.Node, subject ir.Node) ir.Node {
	block := &ir.Block{Span: at}
	for ; len(patterns) > 0; patterns = patterns[1:] {
		switch n, parts := patterns[0], patterns[0].Parts(); {
		case n.Kind == "identifier":
			block.Body = append(block.Body, p.assign(n.Span, p.lower(n), &ir.Opaque{Span: n.Span, Parts: []ir.Node{subject}}))
		case n.Kind == "class_pattern" || n.Kind == "keyword_pattern":
			patterns = append(patterns, parts[1:]...)
		case n.Kind != "dotted_name" || len(parts) == 1:
			patterns = append(patterns, parts...)
		}
	}
	block.Body = append(block.Body, nil)
	return block
}
