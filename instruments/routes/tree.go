package routes

import (
	"cmp"
	"context"
	"strings"

	"harness/instruments/syntax"
	"harness/instruments/verdict"
)

func readTree(ctx context.Context, language verdict.Language, file verdict.File) ([]*Term, error) {
	tree, err := syntax.ParseFile(ctx, language, file)
	if err != nil {
		return nil, err
	}
	tree.Close() // Its nodes are copies.
	return block(tree.Root), nil
}

// block puts JavaScript's function declarations first, as they are hoisted.
func block(n *syntax.Node) []*Term {
	var hoisted, rest []*Term
	for _, part := range n.Parts() {
		if part.Kind == "function_declaration" {
			hoisted = append(hoisted, lower(part))
		} else {
			rest = append(rest, lower(part))
		}
	}
	return present(append(hoisted, rest...))
}

func lowerAll(nodes []*syntax.Node) []*Term {
	terms := make([]*Term, len(nodes))
	for i, n := range nodes {
		terms[i] = lower(n)
	}
	return terms
}

func source(n *syntax.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

func unquote(n *syntax.Node) string { return strings.Trim(source(n), "\"'`") }

// lower serves Python and JavaScript, whose grammars give no name two meanings that matter here.
func lower(n *syntax.Node) *Term {
	if n == nil {
		return nil
	}
	line := int(n.Line)
	switch n.Kind {
	case "identifier", "this":
		return &Term{Name: n.Text}
	case "integer", "number":
		return number(n.Text)
	case "string", "template_string":
		return quoted(n)
	case "attribute", "member_expression":
		t := member(lower(n.Field("object")), source(cmp.Or(n.Field("attribute"), n.Field("property"))))
		t.Optional = t.Optional || n.Child("optional_chain") != nil
		return t
	case "if_statement", "elif_clause", "ternary_expression":
		parts := lowerAll(n.Parts())
		return branch(parts[0], parts[1:]...)
	case "conditional_expression":
		parts := lowerAll(n.Parts())
		return branch(parts[1], parts[0], parts[2])
	case "subscript", "subscript_expression":
		items := lowerAll(n.Parts())
		return index(items[0], list(items[1:]...))
	case "call", "call_expression", "new_expression":
		callee, args := cmp.Or(n.Field("function"), n.Field("constructor")), n.Field("arguments")
		if source(callee) == "require" && args.Child("string") != nil {
			return &Term{Import: unquote(args.First())}
		}
		at := cmp.Or(callee.Field("property"), n)
		return call(lower(callee), lowerAll(args.Parts()), int(at.Line), int(at.Column))
	case "keyword_argument", "pair":
		return &Term{Key: unquote(cmp.Or(n.Field("name"), n.Field("key"))), Of: lower(n.Field("value")), Line: line}
	case "shorthand_property_identifier":
		return &Term{Key: n.Text, Of: &Term{Name: n.Text}, Line: line}
	case "object", "dictionary":
		return &Term{Args: present(lowerAll(n.Parts()))}
	case "assignment", "assignment_expression":
		return assign(n.Field("left"), lower(cmp.Or(n.Field("right"), n.Field("type"))))
	case "variable_declarator", "public_field_definition":
		return assign(n.Field("name"), lower(n.Field("value")))
	case "return_statement":
		return &Term{Bind: result, Of: lower(n.First())}
	case "export_statement":
		return export(n)
	case "import_statement", "import_from_statement":
		return imports(n)
	case "decorated_definition":
		t := lower(n.Field("definition"))
		for _, part := range n.Parts() {
			if part.Kind == "decorator" {
				t.Of.Function.Decorators = append(t.Of.Function.Decorators, present([]*Term{lower(part.First())})...)
			}
		}
		return t
	case "function_definition", "function_declaration", "generator_function_declaration", "method_definition", "class_definition", "class_declaration":
		f := function(n)
		return &Term{Bind: f.Name, Of: &Term{Function: f}}
	case "arrow_function", "function_expression", "generator_function", "lambda", "class":
		return &Term{Function: function(n)}
	case "type_annotation", "interface_declaration", "type_alias_declaration":
		return nil
	}
	return list(lowerAll(n.Parts())...)
}

func quoted(n *syntax.Node) *Term {
	var fixed strings.Builder
	terms := []*Term{nil}
	for _, part := range n.Parts() {
		switch part.Kind {
		case "string_content", "string_fragment":
			fixed.WriteString(part.Text)
		case "interpolation", "template_substitution":
			terms = append(terms, lower(part))
		}
	}
	terms[0] = text(fixed.String())
	return list(terms...)
}

func assign(target *syntax.Node, to *Term) *Term {
	line := int(target.Line)
	switch {
	case target.Kind == "property_identifier":
		return &Term{Bind: target.Text, Of: to, Line: line}
	case target.Text == "module.exports":
		return &Term{Bind: exported, Of: to}
	case source(target.Field("object")) == "exports" || source(target.Field("object")) == "module.exports":
		return &Term{Bind: source(target.Field("property")), Of: to}
	case target.Kind != "object_pattern":
		return bind(lower(target), to, line)
	}
	// The value is held once under a name that no program has, so that nested patterns stay linear.
	const held = "{}"
	terms := []*Term{{Bind: held, Of: to, Line: line}}
	for _, part := range target.Parts() {
		key := cmp.Or(part.Field("key"), part.Field("left"), part)
		if name := cmp.Or(part.Field("value"), key); len(name.Children) == 0 {
			terms = append(terms, &Term{Bind: name.Text, Of: &Term{Name: held + "." + key.Text}, Line: line})
		}
	}
	return list(terms...)
}

func function(n *syntax.Node) *Function {
	f := &Function{Name: source(n.Field("name")), Class: strings.HasPrefix(n.Kind, "class"), Line: int(n.Line)}
	f.Params = present(lowerAll(n.Field("superclasses").Parts()))
	if only := n.Field("parameter"); only != nil {
		f.Params = []*Term{{Key: only.Text}}
	}
	for _, p := range n.Field("parameters").Parts() {
		name := cmp.Or(p.Field("name"), p.Field("pattern"), p.First(), p)
		if len(name.Children) > 0 {
			f.Body = append(f.Body, present([]*Term{assign(name, &Term{Name: "_"})})...)
			name = nil
		}
		f.Params = append(f.Params, &Term{Key: cmp.Or(source(name), "_"), Of: list(lower(p.Field("type")), lower(p.Field("value")))})
	}
	switch body := n.Field("body"); {
	case body == nil:
	case strings.HasSuffix(body.Kind, "block") || body.Kind == "class_body":
		f.Body = append(f.Body, block(body)...)
	default:
		f.Body = append(f.Body, &Term{Bind: result, Of: lower(body)})
	}
	return f
}

func export(n *syntax.Node) *Term {
	if n.Child("default") != nil {
		return &Term{Bind: exported, Of: lower(cmp.Or(n.Field("value"), n.Field("declaration")))}
	}
	if n.Child("*") != nil {
		return &Term{Bind: star, Of: &Term{Import: unquote(n.Field("source"))}}
	}
	terms := []*Term{lower(n.Field("declaration"))}
	for _, part := range n.Child("export_clause").Parts() {
		terms = append(terms, specifier(unquote(n.Field("source")), part))
	}
	return list(terms...)
}

func specifier(module string, n *syntax.Node) *Term {
	name := cmp.Or(n.Field("name"), n)
	return &Term{Bind: cmp.Or(n.Field("alias"), name).Text, Of: &Term{Import: module, Name: name.Text}}
}

func imports(n *syntax.Node) *Term {
	var terms []*Term
	from := unquote(cmp.Or(n.Field("module_name"), n.Field("source")))
	for _, part := range n.Parts() {
		switch {
		case part.Kind == "wildcard_import":
			terms = append(terms, &Term{Bind: star, Of: &Term{Import: from}})
		case part.Role != "name":
		case from != "":
			terms = append(terms, specifier(from, part))
		case part.Field("alias") != nil:
			terms = append(terms, &Term{Bind: part.Field("alias").Text, Of: &Term{Import: source(part.Field("name"))}})
		default:
			top, _, _ := strings.Cut(part.Text, ".")
			terms = append(terms, &Term{Bind: top, Of: &Term{Import: top}})
		}
	}
	for _, part := range n.Child("import_clause").Parts() {
		if part.Kind != "named_imports" {
			terms = append(terms, &Term{Bind: cmp.Or(part.First(), part).Text, Of: &Term{Import: from}})
			continue
		}
		for _, named := range part.Parts() {
			terms = append(terms, specifier(from, named))
		}
	}
	return list(terms...)
}
