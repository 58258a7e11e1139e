package pack

import (
	"slices"

	"harness/instruments/rule"
)

// dropRoutes marks a pack that speaks of routes, which are judged over a whole project. The loop gets the rest of it.
func (p *Pack) dropRoutes() {
	facts := len(p.Facts)
	for _, name := range rule.RouteFacts {
		delete(p.Facts, "routes."+name)
	}
	p.lacksRoutes = len(p.Facts) < facts || slices.ContainsFunc(p.Rules, func(d Definition) bool { return d.Routes != "" })
}

// routes checks a detector of routes, and gathers the facts that all such detectors share.
func (e *expander) routes(flaw string, at *place) {
	if !slices.Contains(rule.RouteFlaws, flaw) {
		e.add(at.unknown("flaw of a route", flaw, rule.RouteFlaws))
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
				if !e.full && (len(p.Call)+len(p.Value)+len(p.Use) == 0 || len(p.When)+len(p.Arg) > 0) {
					e.add(part.place.at(i).errorf("%s holds only names: write call, value or use, with no arg or when", name))
				}
			}
		}
		for _, p := range e.fact(name, at) {
			e.routing[short] = append(append(e.routing[short], p.Call...), p.Value...)
		}
	}
}
