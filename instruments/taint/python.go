package taint

import (
	"slices"
	"strings"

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

func lowerPython(root *syntax.Node) ir.Node { return (&pythonScope{}).block(root) }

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
	case "block", "expression_statement":
		return p.block(n)
	case "else_clause", "finally_clause":
		return p.block(n.Child("block"))
	case "import_statement", "import_from_statement":
		return p.imports(n)
	case "future_import_statement", "pass_statement", "type_alias_statement":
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
		return p.assignment(n)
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
			return passThrough(n.Span, p.params)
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
	return nil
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
			try.Handlers = append(try.Handlers, ir.Handler{Target: p.lower(target), Body: p.lower(clause.Child("block"))})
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
		for _, base := range p.items(n.Field("superclasses").Parts()) {
			if base.Key == nil {
				class.Bases = append(class.Bases, base.Value)
			}
		}
		return p.assign(name.Span, target, class)
	}
	f := &ir.Function{Span: n.Span, Name: name.Text, Decorators: decorators, Params: p.parameters(n.Field("parameters")),
		Private: strings.HasPrefix(name.Text, "_"),
		Getter:  marked["property"] || marked["cached_property"] || marked["functools.cached_property"]}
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
	return p.assign(name.Span, target, f)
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
