package routes

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"harness/instruments/pack"
	"harness/instruments/rule"
	"harness/instruments/verdict"
)

// A route is out of line if it has at least minSiblings that are guarded more, and they outnumber the rest by odds.
const minSiblings, odds = 3, 3

var idParameter = regexp.MustCompile(`[:{<](\w+:)?(\w*(_id|Id|ID|_uuid|_pk)|id|uuid|pk)\b`)

// assessed is a route with all that is known of it.
type assessed struct {
	*route
	own, before *survey
	public      bool
	// doubt marks a route that something unresolved may guard.
	doubt, byID bool
}

// Judge links the summaries of one runtime, and gives the raw findings of the set's detectors of routes.
// The advisories are those that something unresolved may answer.
func Judge(ctx context.Context, set *rule.Set, summaries []*Summary) (verdict.Report, error) {
	p := link(ctx, set, slices.SortedFunc(slices.Values(summaries), func(a, b *Summary) int { return cmp.Compare(a.Path, b.Path) }))
	var all []*assessed
	families := map[family]*tally{}
	for _, registered := range slices.Clone(p.routes) {
		for _, r := range p.split(registered) {
			a := p.assess(r)
			if all = append(all, a); families[a.family()] == nil {
				families[a.family()] = &tally{}
			}
			families[a.family()].add(a)
		}
	}
	discount(all)
	findings := map[bool][]verdict.Finding{}
	ids := slices.Sorted(maps.Keys(set.Detectors))
	report := func(doubt bool, flaw, file string, line, column int) {
		for _, id := range ids {
			if flaw != "" && set.Detectors[id].Routes == flaw {
				findings[doubt] = append(findings[doubt], verdict.Finding{Instrument: pack.Tool, Rule: id, Path: file, Line: line, Column: column})
			}
		}
	}
	for _, a := range all {
		report(a.doubt, a.flaw(families[a.family()]), a.file, a.line, a.column)
		if a.restricted() {
			continue
		}
		for _, c := range a.own.code {
			for _, line := range p.escalations(c) {
				report(a.doubt, rule.Escalating, c.outer.file, line, 1)
			}
		}
	}
	if err := cmp.Or(p.err, context.Cause(ctx)); err != nil {
		return verdict.Report{}, err
	}
	sure := distinct(findings[false])
	return verdict.Report{Findings: sure, Advisories: slices.DeleteFunc(distinct(findings[true]), func(f verdict.Finding) bool {
		_, certain := slices.BinarySearchFunc(sure, f, pack.InOrder)
		return certain
	})}, nil
}

// discount drops the gates behind which several routes still ask for a sign-in, as such a gate must let strangers by.
func discount(all []*assessed) {
	repeated := map[*closure]int{}
	for _, a := range all {
		if a.own.found&(signedIn|privileged|checksOwner) == signedIn {
			for _, gate := range a.before.gates {
				repeated[gate]++
			}
		}
	}
	for _, a := range all {
		a.before.gates = slices.DeleteFunc(a.before.gates, func(gate *closure) bool { return repeated[gate] >= minSiblings })
	}
}

func distinct(findings []verdict.Finding) []verdict.Finding {
	slices.SortFunc(findings, pack.InOrder)
	return slices.CompactFunc(findings, func(a, b verdict.Finding) bool { return pack.InOrder(a, b) == 0 })
}

func (p *project) assess(r *route) *assessed {
	var way approach
	p.climb(r.router, r.moment, r.path, nil, &way)
	a := &assessed{route: r, own: p.survey(r.pieces), before: p.survey(way.pieces)}
	a.doubt = way.lost || (a.own.found | a.before.found).any(unresolved)
	for _, wrapper := range way.wrappers {
		a.before.add(wrapper, false)
	}
	a.byID = a.own.found.any(takesID)
	for _, path := range way.paths {
		a.public = a.public || p.is("public", path) || p.is("public", cmp.Or(r.method, "GET")+" "+path)
		a.byID = a.byID || idParameter.MatchString(path)
	}
	return a
}

// level is 0 for a route with no named guard, 1 for one that needs a sign-in, and 2 for one that needs a role.
func (a *assessed) level() int {
	switch found := a.own.found | a.before.found; {
	case found.any(privileged):
		return 2
	case found.any(signedIn):
		return 1
	}
	return 0
}

// restricted reports whether anything on the way may check a role.
func (a *assessed) restricted() bool {
	return a.level() == 2 || a.own.found.any(checksRole) || a.before.found.any(checksRole) && (len(a.before.gates) > 0 || a.before.found.any(signedIn))
}

func (a *assessed) reads() bool { return a.method == "" || slices.Index(httpMethods, a.method) < 3 }

// flaw names the one thing that is most wrong with a route, if any.
func (a *assessed) flaw(siblings *tally) string {
	checked := a.own.found.any(readsIdentity | checksRole | checksOwner | refuses)
	switch data := a.own.found.any(touchesData); {
	case a.public || checked || a.own.code == nil:
	case a.level() == 0 && data && len(a.before.gates) == 0:
		return rule.Anonymous
	case (data || !a.reads()) && siblings.outrank(a) && (a.level() == 0 || !a.restricted()):
		return rule.Weaker
	case a.level() == 1 && data && a.byID && !a.restricted() && !a.before.found.any(checksOwner):
		return rule.Unowned
	}
	return ""
}

// family is the routes of one router in one file.
type family struct {
	router *router
	file   string
}

func (a *assessed) family() family { return family{a.router, a.file} }

// tally counts a family's routes at each level.
type tally struct{ all, reading [3]int }

func (t *tally) add(a *assessed) {
	if a.public {
		return
	}
	if t.all[a.level()]++; a.reads() {
		t.reading[a.level()]++
	}
}

// outrank compares a read only with reads, as it is usual to guard writes more.
func (t *tally) outrank(a *assessed) bool {
	counts := t.all
	if a.reads() {
		counts = t.reading
	}
	var more, rest int
	for level, n := range counts {
		if level > a.level() {
			more += n
		} else {
			rest += n
		}
	}
	return more >= minSiblings && more >= odds*rest
}
