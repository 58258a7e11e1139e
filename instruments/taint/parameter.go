package taint

import (
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/rule"
	"harness/instruments/taint/ir"
)

// parameter gives a parameter as code outside the source may pass it. v is what is known of it already, or nil.
func (a *analysis) parameter(c *closure, i int, v *value, alone bool) *value {
	p := c.Params[i]
	if v == nil {
		v = a.unknown()
		if fallback := c.defaults[i]; fallback != nil {
			v.consts, v.names, v.regex = fallback.consts, fallback.names, fallback.regex
		}
	}
	// The caller may leave it out, as with "lambda name=name: ...".
	if fallback := c.defaults[i]; fallback != nil && !a.flows(fallback).empty() {
		v = a.either(v, fallback)
	}
	v = v.clone()
	types, of := a.annotation(p.Type)
	if len(types) > 0 && !slices.ContainsFunc(types, func(name string) bool { return !a.dialect.scalarTypes[name] }) {
		v.marks, v.scalar = nil, true
		return v
	}
	if of != nil {
		v.class, v.instance, types = of, true, union(types, of.foreign, maxChoices)
	}
	for _, name := range types {
		v.names = union(v.names, []string{name + "()"}, maxChoices)
	}
	name := targetName(p.Target)
	decorators := slices.Concat(c.decorators, a.decoratorNames(p.Decorators))
	s := &site{Span: p.Span, subject: a.tagged(v, a.wordTags(name))}
	var e effect
	var given []string
	for _, pattern := range a.rules.parameters {
		f := pattern.Parameter
		if (f.Index == nil || *f.Index == i) && (f.Name == "" || a.rules.expressions[f.Name].MatchString(name)) &&
			(len(f.Type) == 0 || fits(f.Type, types)) && (f.Route == "" || a.routed(c, f.Route, name)) &&
			(alone || !f.Entry) && a.describes(f, c, decorators) {
			if pattern.As != "" && a.holds(pattern, s) {
				given = union(given, []string{pattern.As}, maxChoices)
			}
			a.apply(pattern, s, name, &e)
		}
	}
	if added := e.sources.minus(flowsOf(v.marks)); !added.empty() {
		if name == "" {
			name = "parameter"
		}
		v.marks, v.raw = addMarks(v.marks, a.origin(added, p.Line, name, true)), true
	}
	if v.marks = lessMarks(v.marks, e.sanitized); len(given) > 0 {
		v.names = union(given, v.names, maxChoices)
		v = a.read(v, nil, p.Span)
	}
	return v
}

// routed reports whether the routes that mention a parameter all declare it in a certain way.
func (a *analysis) routed(c *closure, route, name string) bool {
	// The rule's expression stays as it was compiled, so the parameter takes the name that it expects.
	declared := false
	for _, decorator := range c.Decorators {
		call, ok := decorator.(*ir.Call)
		if !ok || len(call.Args) == 0 {
			continue
		}
		if path, ok := call.Args[0].Value.(*ir.Const); ok {
			text := word().ReplaceAllStringFunc(spell(path.Value), func(found string) string {
				if found == name {
					return "NAME"
				}
				return strings.ToLower(found)
			})
			if strings.Contains(text, "NAME") {
				if declared = a.rules.expressions[route].MatchString(text); !declared {
					return false
				}
			}
		}
	}
	return declared
}

var word = lazy.Regexp(`[\pL\pN_]+`)

// annotation gives the qualified names of a type, and its class if the source defines it.
func (a *analysis) annotation(n ir.Node) (names []string, of *class) {
	switch n := n.(type) {
	case nil, *ir.Const:
		return nil, nil
	case *ir.Binary:
		left, leftClass := a.annotation(n.Left)
		right, rightClass := a.annotation(n.Right)
		if leftClass == nil {
			leftClass = rightClass
		}
		return slices.Concat(left, right), leftClass
	case *ir.Index:
		outer, of := a.annotation(n.Object)
		if !fits([]string{"*Optional", "*Annotated"}, outer) {
			return outer, of
		}
		if list, ok := n.Key.(*ir.List); ok && len(list.Items) > 0 {
			return a.annotation(list.Items[0].Value)
		}
		return a.annotation(n.Key)
	}
	v := a.eval(n)
	return v.names, v.class
}

// describes reports whether a pattern's description fits a function, leaving its parameters aside.
func (a *analysis) describes(f *rule.Function, c *closure, decorators []string) bool {
	if f.Function != "" && !a.rules.expressions[f.Function].MatchString(c.Name) ||
		len(f.Decorator) > 0 && !fits(f.Decorator, decorators) ||
		len(f.Base) > 0 && (c.class == nil || !fits(f.Base, c.class.foreign)) || f.Entry && !a.snippet {
		return false
	}
	known := a.about(c.Function)
	if len(f.PassedTo) > 0 && !fits(f.PassedTo, known.passedTo) {
		known.askedPassing = true
		return false
	}
	if f.Entry && (c.Private || c.nested || c.Name == "") {
		known.askedUse = true
		return !known.used
	}
	return true
}

// returning offers a returned value to the Return patterns.
func (a *analysis) returning(v *value, at ir.Span) {
	c := a.frame.closure
	s := &site{Span: at, subject: v, keywords: []field{{"value", v}}}
	for _, p := range a.rules.returns {
		if c != nil && a.describes(p.Return, c, c.decorators) {
			a.apply(p, s, "return", &effect{})
		}
	}
}
