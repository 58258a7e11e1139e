package pack

import (
	"slices"

	"harness/instruments/rule"
)

// describesRoutes holds for a pack that only an audit can use, as routes are judged over a whole project.
func (p *Pack) describesRoutes() bool {
	return slices.ContainsFunc(rule.RouteFacts, func(name string) bool { return p.Facts["routes."+name] != nil }) ||
		slices.ContainsFunc(p.Rules, func(d Definition) bool { return d.Routes != "" })
}

// routes checks a detector of routes, and gathers the facts that all such detectors share.
func (e *expander) routes(flaw string, at *place) {
	if !slices.Contains(rule.RouteFlaws, flaw) {
		e.fail(at.unknown("flaw of a route", flaw, rule.RouteFlaws))
	}
	if e.routing != nil {
		return
	}
	e.routing = map[string][]string{}
	for _, short := range rule.RouteFacts {
		name := "routes." + short
		e.used[name] = true
		for _, part := range e.facts[name] {
			for i, p := range part.patterns {
				if len(p.Call)+len(p.Value)+len(p.Use) == 0 || len(p.When)+len(p.Arg) > 0 {
					e.fail(part.place.at(i).errorf("%s holds only names: write call, value or use, with no arg or when", name))
				}
			}
		}
		for _, p := range e.fact(name, at) {
			e.routing[short] = slices.Concat(e.routing[short], p.Call, p.Value)
		}
	}
}
