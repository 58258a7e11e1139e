package taint

import (
	"maps"
	"slices"
	"strconv"

	"harness/instruments/taint/ir"
)

// job is a run of a function on its own.
type job struct {
	*closure
	// safe is what guards had vouched for where it was defined.
	safe *table[bits]
	// call holds the arguments of a call that was not followed.
	call *site
}

// runJobs runs each function from the state that the others leave. One may read what a later one stores, in a global
// or in its object, so those before a change run again.
func (a *analysis) runJobs(jobs []job) {
	rank := func(j job) int {
		switch {
		case isConstructor(j.Name):
			return 0
		case j.Private:
			return 2
		}
		return 1
	}
	slices.SortStableFunc(jobs, func(x, y job) int { return rank(x) - rank(y) })
	var started []job
	changed := 0
	seen := map[*ir.Function]bool{}
	for _, j := range jobs {
		if j.call == nil {
			spent := a.costs[j.Function]
			if j.nested && *j.ran && len(j.decorators) == 0 && j.class == nil ||
				(seen[j.Function] || spent.runs >= maxRepeats) && !a.capturesNew(j.closure, spent) {
				continue
			}
			seen[j.Function], spent.runs, spent.alone = true, spent.runs+1, j.closure
		}
		if started = append(started, j); a.runJob(j, isConstructor(j.Name)) {
			changed = len(started)
		}
	}
	for round := 1; round < maxRounds && changed > 1; round++ {
		again := started[:changed]
		changed = 0
		for _, j := range again {
			if a.runJob(j, false) {
				changed = len(started)
			}
		}
	}
}

// capturesNew reports whether a closure holds taint that its function has not been run on, as when a factory is given
// a constant and then input. Each variable has few flows to gain, which bounds the runs.
func (a *analysis) capturesNew(c *closure, spent *cost) (novel bool) {
	if spent.captured == nil {
		spent.captured = map[string]bits{}
	}
	gains := func(name string, v *value) bool {
		old := spent.captured[name]
		if v != nil {
			spent.captured[name] = old.or(a.flows(v))
		}
		return spent.captured[name] != old
	}
	compare := func(name string, earlier, v *value) {
		if v != earlier {
			gains(name, earlier)
			novel = gains(name, v) || novel
		}
	}
	for s, last := c.scope, spent.alone.scope; s != nil && last != nil && s != last; s, last = s.parent, last.parent {
		for _, name := range slices.Sorted(maps.Keys(s.slots)) {
			var earlier *value
			if slot, had := last.slots[name]; had {
				earlier = a.state.vars.get(slot)
			}
			compare(name, earlier, a.state.vars.get(s.slots[name]))
		}
	}
	for i, v := range c.defaults {
		compare(strconv.Itoa(i), spent.alone.defaults[i], v)
	}
	return novel
}

// runJob runs a function and then those that it defines, and reports whether others may now see something new.
// The effects of a function that is certain to have run replace what was there.
func (a *analysis) runJob(j job, certain bool) bool {
	before, floor := a.state, a.ids
	a.pending, a.thrown, a.floor, a.runStart, a.newGlobal = nil, &state{}, floor, a.steps, false
	a.frame = &frame{file: j.file, scope: j.scope}
	a.state.safe = j.safe
	result := a.execute(j.closure, j.call, j.call == nil)
	if j.call == nil {
		a.gives(j.Function, result)
	}
	a.arrive(a.merge(a.state, *a.thrown))
	a.state.live = true
	newGlobal := a.newGlobal
	a.runJobs(a.pending)
	if certain {
		return false
	}
	after := a.state
	m := merger{analysis: a, x: &before, y: &after, widen: true, floor: floor}
	a.state = m.run()
	return m.grew || newGlobal
}

func (a *analysis) gives(n *ir.Function, result *value) {
	f := a.about(n)
	marks, _ := a.deep(&a.state, result)
	for _, m := range marks {
		if m.flows = m.flows.minus(flowsOf(f.gives)); !m.flows.empty() && !m.trail.origin.parameter {
			// Ids mean nothing in another pass.
			f.gives, a.stale = append(f.gives, mark{flows: m.flows, trail: m.trail.origin}), a.stale || f.askedGives
		}
	}
}
