package routes

import (
	"strings"

	"harness/instruments/rule"
)

// traits is what some code is seen to do.
type traits uint32

const (
	// signedIn and privileged mark a guard that the facts name.
	signedIn traits = 1 << iota
	privileged
	readsIdentity
	readsRole
	checksOwner
	refuses
	redirects
	touchesData
	takesID
	// isIdentity marks the identity itself, as against one of its fields.
	isIdentity
	// readsToken marks a value of the request that may stand in for an account.
	readsToken
	// expectsStrangers marks code that asks whether there is an identity at all.
	expectsStrangers
	// optional marks a piece that is named like a guard, but that the facts call neutral.
	optional
	// enforces and enforcesRole mark code that turns a caller away for who they are, and for their role.
	enforces
	enforcesRole

	// ofCaller is what a variable keeps of the value that it was given.
	ofCaller = readsIdentity | isIdentity | readsRole | checksOwner | readsToken
)

func (t traits) any(of traits) bool { return t&of != 0 }

// when gives the traits if the condition holds, and else none.
func (t traits) when(condition bool) traits {
	if condition {
		return t
	}
	return 0
}

// callDepth is how many calls are followed from a handler or a guard.
const callDepth = 3

var marks = map[string]traits{
	"guards": readsIdentity | isIdentity, "identity": readsIdentity, "roles": readsRole, "ownership": checksOwner,
	"refusals": refuses, "redirects": redirects, "data": touchesData,
}

func (p *project) mark(name string) traits {
	found, done := p.marked[name]
	if done {
		return found
	}
	parts := parted(name)
	for fact, mark := range marks {
		found |= mark.when(p.fits(fact, parts))
	}
	if found.any(readsIdentity) && p.ends("identity", name) {
		found = found&^touchesData | isIdentity // The caller's session is not stored data.
	}
	found |= readsToken.when(p.ends("tokens", name))
	p.marked[name] = found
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
	r := &reader{inputs: inputs{p, map[string]share{}}, scope: p.open(c), depth: depth, held: map[string]traits{}}
	if depth == callDepth {
		r.models(c)
		for _, param := range c.Params {
			r.held[param.Key] = p.mark("parameter."+param.Key) & readsToken
			r.found |= r.held[param.Key]
		}
	}
	r.all(c.Body, position{})
	p.evidence[probe{c, depth}] = r.found
	return r.found
}

// reader goes through one function in order.
type reader struct {
	inputs
	scope *scope
	depth int
	// held is what each variable knows of the caller.
	held map[string]traits
	// last is what the latest condition knew of the caller.
	found, last traits
}

// position is where a term stands among the branches of its function.
type position struct {
	inCondition, inArm bool
	// tested is what the conditions around it know of the caller.
	tested traits
}

func (r *reader) all(terms []*Term, at position) (found traits) {
	for _, t := range terms {
		found |= r.term(t, at)
	}
	return found
}

// term gives what a term knows of the caller.
func (r *reader) term(t *Term, at position) traits {
	if t == nil || !r.spend() {
		return 0
	}
	if t.Branch {
		tested := r.term(t.Args[0], position{true, at.inArm, at.tested})
		r.found |= expectsStrangers.when(tested.any(isIdentity))
		known := r.all(t.Args[1:], position{at.inCondition, true, at.tested | tested})
		r.last = tested
		return known | tested
	}
	known := r.term(t.Of, at) | r.all(t.Args, at)
	if t.Function != nil {
		known |= r.all(t.Function.Body, at)
	}
	if r.track(t); t.Bind != "" {
		r.held[t.Bind] = known
	}
	if t.Name == "" && !t.Call {
		return known
	}
	own := r.name(t, at)
	r.found |= own | r.verdict(own, at) | expectsStrangers.when(t.Optional && own.any(readsIdentity))
	if root, field, _ := strings.Cut(t.Name, "."); t.Of == nil {
		known |= r.held[root] &^ isIdentity.when(field != "")
	}
	return known | own&ofCaller
}

// verdict says whether a refusal or a redirect depends on the caller. Handlers redirect for many reasons, so that
// counts only straight after a test of the identity itself, or of a role.
func (r *reader) verdict(own traits, at position) traits {
	var cause traits
	switch {
	case own.any(refuses) && at.inArm:
		cause = at.tested
	case own.any(refuses):
		cause = r.found // After an early return, or where a failed check is caught.
	case own.any(redirects) && at.inArm:
		cause = at.tested &^ (readsIdentity | readsToken)
	case own.any(redirects):
		cause = r.last &^ (readsIdentity | readsToken)
	}
	return enforces.when(cause.any(ofCaller)) | enforcesRole.when(cause.any(readsRole))
}

// name gives the traits of one name or call, and of the functions that it stands for.
func (r *reader) name(t *Term, at position) traits {
	name := t.spell()
	if field, ok := strings.CutPrefix(name, "{}."); ok {
		name = dotted(r.scope.lookup("{}").alias, field)
	}
	found := r.mark(name)
	if root, rest, _ := strings.Cut(name, "."); t.Import == "" {
		v := r.scope.lookup(root)
		if _, local := r.held[root]; local && !v.foreign && v.code == nil && v.module == nil && !r.holds("identity", name) && r.holds("guards", root) {
			found &^= readsIdentity | isIdentity // A variable is what it was given, whatever it is called.
		}
		if v.foreign {
			found |= r.mark(dotted(v.name, rest))
		} else if rest != "" && v.name != root {
			found |= r.mark(dotted(v.name, rest)) & touchesData
		}
	}
	if r.share(t) != none {
		found &= readsToken // A role that the client sent is no check of one.
	}
	found |= takesID.when(r.depth == callDepth && r.holds("ids", name))
	found &^= refuses.when(at.inCondition) // A status that is compared is another server's answer.
	if t.Call {
		return found | r.trusted(t.Of, at)
	}
	if r.depth == 0 || t.Of != nil {
		return found
	}
	// Each link of a chain may be a property that does the work.
	for rest := t.Name; ; rest = strings.TrimSuffix(rest, "."+rule.LastName(rest)) {
		for _, callee := range r.resolve(r.scope, &Term{Import: t.Import, Name: rest}, nil).code {
			if !callee.Class {
				found |= r.read(callee, r.depth-1)
			}
		}
		if !strings.Contains(rest, ".") || r.err != nil {
			return found
		}
	}
}

// trusted takes a call of a named guard at its word, unless its answer is only looked at, or its code can be read.
func (r *reader) trusted(callee *Term, at position) traits {
	name := callee.spell()
	if found := r.mark(name); at.inCondition || !found.any(ofCaller) || found.any(touchesData) || r.holds("identity", name) ||
		r.resolve(r.scope, callee, nil).code != nil {
		return 0
	}
	return (enforces | enforcesRole).when(r.calls("roles", name)) | enforces.when(r.calls("guards", name) || r.calls("ownership", name))
}
