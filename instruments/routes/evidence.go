package routes

import (
	"slices"
	"strings"

	"harness/instruments/rule"
)

// traits is what some code is seen to do.
type traits uint16

const (
	// signedIn and privileged mark a guard that the facts name.
	signedIn traits = 1 << iota
	privileged
	readsIdentity
	checksRole
	checksOwner
	refuses
	redirects
	touchesData
	takesID
	// unresolved marks a piece that is neither in the project nor in the facts.
	unresolved
)

func (t traits) any(of traits) bool { return t&of != 0 }

// callDepth is how many calls are followed from a handler or a guard.
const callDepth = 3

var marks = map[string]traits{
	"guards": readsIdentity, "identity": readsIdentity, "roles": checksRole, "ownership": checksOwner,
	"refusals": refuses, "redirects": redirects, "data": touchesData,
}

func (p *project) mark(name string) (found traits) {
	for fact, mark := range marks {
		if p.holds(fact, name) {
			found |= mark
		}
	}
	return found
}

type probe struct {
	*closure
	depth int
}

// read gives the traits of a function's body, and of the project's functions that it names.
func (p *project) read(c *closure, depth int) traits {
	found, done := p.evidence[probe{c, depth}]
	if done {
		return found
	}
	s, in := p.open(c), inputs{p, map[string]share{}}
	if depth == callDepth {
		in.models(c)
	}
	walk(c.Body, func(t *Term) {
		if in.track(t); !p.spend() || t.Name == "" && !t.Call {
			return
		}
		name := t.spell()
		if field, ok := strings.CutPrefix(name, "{}."); ok {
			name = dotted(s.lookup("{}").alias, field)
		}
		// A role that the client sent is no check of one.
		if in.share(t) == none {
			found |= p.mark(name)
			if root, rest, _ := strings.Cut(name, "."); t.Import == "" && s.lookup(root).foreign {
				found |= p.mark(dotted(s.lookup(root).name, rest))
			}
		}
		if depth == callDepth && p.holds("ids", name) {
			found |= takesID
		}
		if depth == 0 || t.Call || t.Of != nil {
			return
		}
		// Each link of a chain may be a property that does the work.
		for rest := t.Name; ; rest = strings.TrimSuffix(rest, "."+rule.LastName(rest)) {
			for _, callee := range p.resolve(s, &Term{Import: t.Import, Name: rest}, nil).code {
				if !callee.Class {
					found |= p.read(callee, depth-1)
				}
			}
			if !strings.Contains(rest, ".") {
				break
			}
		}
	})
	p.evidence[probe{c, depth}] = found
	return found
}

// survey sums up the pieces of a route.
type survey struct {
	*project
	seen map[*value]bool
	// code lists the functions that are not named guards.
	code  []*closure
	found traits
	// gates lists those of them that look at the caller and may refuse.
	gates []*closure
}

func (p *project) survey(pieces []*value) *survey {
	s := &survey{project: p, seen: map[*value]bool{}}
	for _, piece := range pieces {
		s.add(piece, true)
	}
	return s
}

func (p *project) named(fact string, v *value) bool {
	return p.holds(fact, v.name) || p.holds(fact, v.alias)
}

// add takes in one piece. One that is not direct is an argument of another, and may be mere configuration.
func (s *survey) add(v *value, direct bool) {
	if s.seen[v] || v.router != nil || !direct && v.key != "" && v.code == nil || !s.spend() {
		return
	}
	s.seen[v] = true
	injector := s.is("injectors", v.name)
	switch {
	case s.named("ownership", v):
		s.found |= signedIn | checksOwner
	case s.named("roles", v):
		s.found |= signedIn | privileged
	case s.named("guards", v):
		s.found |= signedIn
		for _, c := range v.code {
			s.found |= s.read(c, 1) & (checksRole | checksOwner)
		}
	case v.code != nil:
		for _, c := range v.code {
			s.function(c)
		}
	case direct && v.name != "" && !injector && !s.named("neutral", v):
		s.found |= unresolved
	}
	for _, part := range v.parts {
		s.add(part, injector || direct && v.name == "" && part.key == "")
	}
}

func (s *survey) function(c *closure) {
	if slices.Contains(s.code, c) {
		return
	}
	s.code = append(s.code, c)
	found := s.read(c, callDepth)
	if s.found |= found; found.any(refuses|redirects) && found.any(readsIdentity|checksRole) {
		s.gates = append(s.gates, c)
	}
	for _, param := range c.Params {
		before := s.found
		s.found = 0
		s.inject(s.eval(c.outer, param.Of), 0)
		if s.found.any(signedIn) && uses(c, param.Key) {
			s.found |= readsIdentity
		}
		s.found |= before
	}
	if c.outer.class == nil {
		return
	}
	for _, class := range s.lineage(c.outer.class) {
		for _, t := range class.Body {
			if v := s.open(class).vars[t.Bind]; v != nil && s.is("options", t.Bind) {
				s.add(v, true)
			} else if v != nil && !declares(t) {
				s.inject(v, 0)
			}
		}
		for _, base := range s.evalAll(class.outer, class.Params) {
			if base.code == nil {
				s.add(base, true)
			}
		}
	}
}

// inject takes in the dependencies that an annotation or a default holds.
func (s *survey) inject(v *value, depth int) {
	switch {
	case s.is("injectors", v.name), v.code == nil && (s.named("guards", v) || s.named("roles", v)):
		s.add(v, true)
	case depth < callDepth:
		for _, part := range v.parts {
			s.inject(part, depth+1)
		}
	}
}

func uses(c *closure, variable string) (used bool) {
	walk(c.Body, func(t *Term) { used = used || t.Of == nil && strings.HasPrefix(t.Name+".", variable+".") })
	return used
}
