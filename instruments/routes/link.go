package routes

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"harness/instruments/rule"
	"harness/instruments/verdict"
)

const (
	// maxInlined is how many calls deep a router is followed.
	maxInlined = 8
	// A project may take baseSteps, and stepsPerTerm more for each term.
	baseSteps, stepsPerTerm = 1_000_000, 50
	// A name grows with each link of its chain, and costs a step for each bytesPerStep.
	bytesPerStep = 256
)

var errTangled = errors.New("the routes are too tangled to follow: scan a smaller folder")

// project runs the summaries of one runtime, to learn which routes they register.
type project struct {
	facts
	ctx      context.Context
	runtime  verdict.Language
	modules  map[string]*module
	methods  map[string][]*closure
	lineages map[*closure][]*closure
	evidence map[probe]traits
	marked   map[string]traits
	waiting  []*closure
	routes   []*route
	// offers holds the calls that would register a route, if the parameter that they are made on were a router.
	offers map[site]bool
	// clock counts changes to routers, which gives them an order.
	clock, inlined, steps int
	err                   error
}

func link(ctx context.Context, set *rule.Set, summaries []*Summary) *project {
	p := &project{
		facts: newFacts(set.Routing), ctx: ctx, modules: map[string]*module{}, methods: map[string][]*closure{},
		lineages: map[*closure][]*closure{}, evidence: map[probe]traits{}, marked: map[string]traits{}, offers: map[site]bool{}, steps: baseSteps,
	}
	for _, s := range summaries {
		p.runtime = s.Runtime
		m := p.module(moduleKey(s))
		m.files = append(m.files, s)
		// A folder with no __init__.py is a package too.
		for dir := path.Dir(m.key); s.Runtime == verdict.Python && p.modules[dir] == nil; dir = path.Dir(dir) {
			p.module(dir)
		}
		walk(s.Body, func(*Term) { p.steps += stepsPerTerm })
		if s.Runtime == verdict.Go {
			p.declare(m, s)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.modules)) {
		p.load(p.modules[key])
	}
	// A function that makes a router goes first, as the others may find it in a field.
	for _, c := range slices.Clone(p.waiting) {
		walk(c.Body, func(t *Term) {
			if t.Call && p.is("apps", t.Of.spell()) {
				p.open(c)
			}
		})
	}
	for i := 0; i < len(p.waiting); i++ {
		p.open(p.waiting[i])
	}
	return p
}

func (p *project) module(key string) *module {
	if p.modules[key] == nil {
		p.modules[key] = &module{key: key, vars: map[string]*value{}, fields: map[string]*value{}}
	}
	return p.modules[key]
}

func (m *module) scope(s *Summary) *scope { return &scope{vars: m.vars, module: m, file: s.Path} }

func declares(t *Term) bool { return t.Function != nil || t.Of != nil && t.Of.Function != nil }

// declare makes a Go file's functions and methods known before anything runs.
func (p *project) declare(m *module, s *Summary) {
	for _, t := range s.Body {
		if declares(t) {
			if v := p.eval(m.scope(s), t); t.Function != nil {
				p.methods[v.name] = append(p.methods[v.name], v.code...)
			}
		}
	}
}

func (p *project) load(m *module) *module {
	if !m.started {
		m.started = true
		for _, s := range m.files {
			for _, t := range s.Body {
				if s.Runtime != verdict.Go || !declares(t) {
					p.eval(m.scope(s), t)
				}
			}
		}
	}
	return m
}

// open runs a function once, with unknown arguments.
func (p *project) open(c *closure) *scope {
	if c.inner == nil {
		c.inner = c.enter(nil)
		p.evalAll(c.inner, c.Body)
	}
	return c.inner
}

func (c *closure) enter(args []*value) *scope {
	s := &scope{vars: map[string]*value{}, parent: c.outer, module: c.outer.module, file: c.outer.file, class: c.outer.class}
	if c.Class {
		s.class = c
		return s
	}
	for i, param := range slices.DeleteFunc(slices.Clone(c.Params), func(t *Term) bool { return t.Key == "self" }) {
		s.vars[param.Key] = &value{name: param.Key, given: true}
		if i < len(args) && args[i].key == "" {
			s.vars[param.Key] = args[i]
		}
	}
	for _, arg := range args {
		if arg.key != "" {
			s.vars[arg.key] = arg
		}
	}
	return s
}

// inline runs a function again, for a call that hands it a router.
func (p *project) inline(caller *scope, c *closure, args []*value) *scope {
	s := c.enter(args)
	s.origin = cmp.Or(caller.origin, caller.file)
	if p.inlined++; p.inlined <= maxInlined {
		p.evalAll(s, c.Body)
	}
	p.inlined--
	return s
}

func (p *project) spend() bool {
	if p.steps--; p.steps < 0 {
		p.err = cmp.Or(p.err, errTangled)
	} else if p.steps%1024 == 0 {
		p.err = cmp.Or(p.err, context.Cause(p.ctx))
	}
	return p.err == nil
}

func (p *project) evalAll(s *scope, terms []*Term) []*value {
	values := make([]*value, len(terms))
	for i, t := range terms {
		values[i] = p.eval(s, t)
	}
	return values
}

func (p *project) eval(s *scope, t *Term) *value {
	switch {
	case t == nil || !p.spend():
		return &value{}
	case t.Function != nil:
		return p.define(s, t.Function)
	case t.Call:
		return p.call(s, t)
	case t.Bind != "":
		v := p.eval(s, t.Of)
		if v.name == "" && v.code != nil {
			v.name = rule.LastName(t.Bind)
		}
		return p.store(s, t.Bind, v)
	case t.Key != "":
		v := *p.eval(s, t.Of)
		v.key = t.Key
		if v.router != nil {
			s.module.fields[t.Key] = &v
		}
		return &v
	case t.Name != "" && t.Of != nil:
		return p.resolve(s, t, p.eval(s, t.Of))
	case t.Name+t.Import != "":
		return p.resolve(s, t, nil)
	}
	return &value{text: t.Text, parts: p.evalAll(s, t.Args)}
}

func (p *project) store(s *scope, name string, v *value) *value {
	if v.module != nil && (name == star || name == exported) {
		s.module.includes = append(s.module.includes, v.module)
	}
	last := rule.LastName(name)
	switch old := s.vars[name]; {
	case last != name:
		if v.router != nil || v.code != nil {
			s.module.fields[last] = v
		}
	case name == result && old != nil && old.router != nil:
	default:
		s.vars[name] = v
	}
	return v
}

func (p *project) define(s *scope, f *Function) *value {
	c := &closure{Function: f, outer: s}
	v := &value{name: f.Name, code: []*closure{c}}
	if p.inlined == 0 {
		p.waiting = append(p.waiting, c)
	}
	for i, d := range f.Decorators {
		callee := d
		if d.Call {
			callee = d.Of
		}
		if on, method := p.receiver(s, callee); on.router != nil {
			// A decorator above the route's own wraps a function that is already registered.
			handler := &value{code: []*closure{c}, parts: p.evalAll(s, f.Decorators[i+1:])}
			p.operate(s, d, on, method, append(p.evalAll(s, d.Args), handler))
		} else if on.given {
			p.offer(s, d, method, append(p.evalAll(s, d.Args), v))
		}
	}
	return v
}

// receiver splits a callee into its object and the name of its method.
func (p *project) receiver(s *scope, t *Term) (*value, string) {
	if t == nil || t.Name == "" {
		return &value{}, ""
	}
	method := rule.LastName(t.Name)
	rest := Term{Of: t.Of, Import: t.Import, Name: strings.TrimSuffix(strings.TrimSuffix(t.Name, method), ".")}
	if rest.Name == "" && t.Of != nil {
		return p.eval(s, t.Of), method
	}
	return p.eval(s, &rest), method
}

func (p *project) call(s *scope, t *Term) *value {
	on, method := p.receiver(s, t.Of)
	args := p.evalAll(s, t.Args)
	if on.router == nil && p.is("apps", dotted(on.name, method)) && p.is("verbs", method) {
		// A library's own router, such as the default one of net/http.
		if s.module.fields[on.name] == nil {
			s.module.fields[on.name] = &value{router: &router{served: true}}
		}
		on = s.module.fields[on.name]
	}
	if on.router != nil {
		if v := p.operate(s, t, on, method, args); v != nil {
			return v
		}
	} else if on.given {
		p.offer(s, t, method, args)
	}
	var callee *value
	if method != "" && t.Of.Of != nil {
		callee = p.member(s, on, method)
	} else {
		callee = p.eval(s, t.Of)
	}
	if r := p.construct(s, callee, args); r != nil {
		return &value{router: r}
	}
	made := &value{name: callee.name, alias: callee.alias, foreign: callee.foreign, code: callee.code, parts: args}
	made.given = on.given && p.is("groups", method)
	given := slices.IndexFunc(args, func(v *value) bool { return v.router != nil })
	before := p.clock
	for _, c := range callee.code {
		var ran *scope
		if given >= 0 && !c.Class {
			ran = p.inline(s, c, args)
		} else {
			ran = p.open(c)
		}
		if v := ran.vars[result]; v != nil && v.router != nil && len(callee.code) == 1 {
			made.router = v.router
		}
	}
	if given >= 0 && p.clock == before && p.runtime == verdict.Go {
		// It was given a router and added nothing to it, so it may wrap it.
		r := args[given].router
		r.layers = append(r.layers, layer{wraps: true, pieces: []*value{{name: callee.name, alias: callee.alias, code: callee.code}, on}})
		made.router = r
	}
	if made.router != nil {
		return &value{router: made.router, parts: args}
	}
	if on.name != "" && len(on.parts) > 0 {
		made.parts = append(slices.Clip(args), on) // A chain of middleware.
	}
	return made
}
