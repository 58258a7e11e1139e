package routes

import (
	"slices"
	"strings"

	"harness/instruments/rule"
)

// share says how much of the request's body a term is.
type share int

const (
	none share = iota
	part
	whole
)

// inputs holds a handler's variables that came from the request.
type inputs struct {
	*project
	vars map[string]share
}

func (in inputs) share(t *Term) share {
	if t == nil {
		return none
	}
	name := t.spell()
	root, _, _ := strings.Cut(name, ".")
	switch {
	case t.Call && len(t.Args) == 0 && in.vars[root] != none:
		return in.vars[root]
	case in.ends("input", name):
		return whole
	case name == root && name != "":
		return in.vars[root]
	case in.holds("input", name) || in.vars[root] != none:
		return part
	case name == "" && slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.Key == "" && in.share(arg) != none }):
		return part
	}
	return none
}

// models takes a handler's parameter for the body if its type is a class of the project.
func (in inputs) models(c *closure) {
	for _, param := range c.Params {
		for _, model := range in.eval(c.outer, param.Of).code {
			for _, class := range in.lineage(model) {
				in.vars[param.Key] = max(in.vars[param.Key], part)
				if slices.ContainsFunc(class.Body, func(t *Term) bool { return in.is("privileges", t.Bind) }) {
					in.vars[param.Key] = whole
				}
			}
		}
	}
}

// track follows a binding, or a decoder that fills its argument.
func (in inputs) track(t *Term) {
	root, field, _ := strings.Cut(t.Bind, ".")
	switch {
	case root != "" && field == "":
		in.vars[root] = in.share(t.Of)
	case in.vars[root] == whole && in.is("privileges", field):
		in.vars[root] = part // The handler overwrote the field.
	case t.Call && in.ends("input", t.Of.spell()):
		for _, arg := range t.Args {
			if arg.Name != "" {
				in.vars[arg.Name] = part
			}
		}
	}
}

// escalations lists the lines where a handler stores the client's word for a privilege, or its whole body in an account.
func (p *project) escalations(c *closure) []int {
	in := inputs{p, map[string]share{}}
	in.models(c)
	var lines []int
	walk(c.Body, func(t *Term) {
		if strings.Contains(t.Bind, ".") && p.is("privileges", rule.LastName(t.Bind)) && in.share(t.Of) != none {
			lines = append(lines, t.Line)
		} else if t.Call && p.ends("accounts", t.Of.spell()) {
			lines = append(lines, in.stored(t)...)
		}
		in.track(t)
	})
	return lines
}

func (in inputs) stored(call *Term) []int {
	var lines []int
	if slices.ContainsFunc(call.Args, func(arg *Term) bool { return arg.Key == "" && in.share(arg) == whole }) {
		lines = append(lines, call.Line)
	}
	walk(call.Args, func(t *Term) {
		if in.is("privileges", t.Key) && in.share(t.Of) != none {
			lines = append(lines, t.Line)
		}
	})
	return lines
}
