package flow

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// query searches backwards from a node for one that it accepts.
type query struct {
	*scan
	tracker *tracker // nil unless it is about taint
	// test accepts a state with a mark, or stops the search from going past it.
	test func(state) (accepted *mark, stop bool)
	// wantsUnknown accepts whatever comes from outside the package.
	wantsUnknown bool

	summaries map[node]*summary
	depth     int // of summaries that are being made
	// barren holds the states from which nothing can be found, whatever the guards.
	barren map[state]bool
	paths  map[ssa.Value][]path
}

type state struct {
	node
	// anchor is the last point in the node's function that the data passes, and via the last choice on its way there.
	anchor, via point
	// free is set when no one call is being followed, so that a parameter may come from any caller.
	free   bool
	stored bool
}

func (st state) plain() state { return state{node: st.node, free: st.free, stored: st.stored} }

type mark struct {
	pos  token.Pos
	text string
}

// trail leads from what a search found to where it began.
type trail struct{ marks []mark }

// summary is where a part of a function's result comes from, whoever calls it.
type summary struct {
	found      *trail
	parameters []node
	users      []*summary
}

func (s *scan) newQuery(test func(state) (*mark, bool)) *query {
	return &query{scan: s, test: test, summaries: map[node]*summary{}, barren: map[state]bool{}, paths: map[ssa.Value][]path{}}
}

// trace returns nil if nothing that the query accepts reaches n.
func (q *query) trace(n node, anchor point) *trail {
	found, _ := q.search(state{node: n, anchor: anchor, via: n.when, free: true}, nil)
	return found
}

type visit struct {
	state
	previous int
}

// search is breadth first, so that a trail is a shortest one.
func (q *query) search(start state, owner *summary) (found *trail, parameters []node) {
	queue, seen := []visit{{start, -1}}, map[state]bool{start: true}
	wasGuarded := false
	for n := 0; n < len(queue) && q.spend(); n++ {
		st := queue[n].state
		if q.barren[st.plain()] {
			continue
		}
		if q.tracker != nil && q.tracker.isSafe(st) {
			wasGuarded = true
			continue
		}
		accepted, stop := q.test(st)
		if accepted != nil {
			return q.trail([]mark{*accepted}, queue, n), nil
		}
		if stop {
			continue
		}
		var inputs []input
		if _, isParameter := st.value.(*ssa.Parameter); !isParameter || !st.isBirth() {
			inputs = q.inputs(st.node, q.tracker)
		} else if st.free {
			inputs = q.passed(st.node, q.tracker)
		} else {
			parameters = append(parameters, st.node)
		}
		q.budget -= len(inputs)
		for _, in := range inputs {
			next, inner := q.follow(st, in, owner)
			if inner != nil {
				return q.trail(inner.marks, queue, n), nil
			}
			for _, st := range next {
				if !seen[st] {
					seen[st], queue = true, append(queue, visit{st, n})
				}
			}
		}
	}
	if start.free && !wasGuarded && q.depth == 0 {
		for _, v := range queue {
			q.barren[v.plain()] = true
		}
	}
	return nil, parameters
}

// follow takes one step, and returns either the states that it leads to or what it found in a function that was called.
func (q *query) follow(st state, in input, owner *summary) ([]state, *trail) {
	if in.relation == unknown {
		if q.wantsUnknown {
			return nil, &trail{}
		}
		return nil, nil
	}
	if in.path = q.narrowed(in.node); in.entered == nil {
		st.node, st.stored = in.node, st.stored || in.stored
		if in.far {
			st.anchor, st.via, st.free = in.when, in.when, true
		} else if in.chosen {
			st.via = point{instr: in.when.instr, to: in.when.to}
		}
		return []state{st}, nil
	}
	inner := q.summarise(in.node, owner)
	var next []state
	for _, n := range inner.parameters {
		if v := in.entered.argument(n.value.(*ssa.Parameter)); v != nil {
			st.node = node{value: v, path: n.path, when: point{instr: in.entered.instr}}
			next = append(next, st)
		}
	}
	return next, inner.found
}

// narrowed cuts a long path to its first step once a value has been asked about many, as in a web of recursive types.
func (q *query) narrowed(n node) path {
	const mostPaths = 8
	first, rest := n.path.split()
	switch known := q.paths[n.value]; {
	case rest == "" || slices.Contains(known, n.path):
	case len(known) < mostPaths:
		q.paths[n.value] = append(known, n.path)
	case strings.HasPrefix(first, anyItem):
		return someItem
	default:
		return step(first)
	}
	return n.path
}

// summarise lets a recursive call pass on all its parameters. user is the summary that needs this one, if any.
func (q *query) summarise(n node, user *summary) *summary {
	made := q.summaries[n]
	if made == nil {
		made = &summary{}
		for _, parameter := range n.when.instr.Parent().Params {
			made.parameters = append(made.parameters, node{value: parameter})
		}
		q.summaries[n] = made
		q.depth++
		found, parameters := q.search(state{node: n, anchor: n.when, via: n.when}, made)
		q.depth--
		made.parameters = parameters
		made.settle(found)
	}
	if user != nil && made.found == nil {
		made.users = append(made.users, user)
	}
	return made
}

// settle passes what was found to the summaries that used this one before it was finished.
func (m *summary) settle(found *trail) {
	if found != nil && m.found == nil {
		m.found = found
		for _, user := range m.users {
			user.settle(found)
		}
	}
}

func (q *query) trail(marks []mark, queue []visit, last int) *trail {
	if q.tracker == nil {
		return &trail{}
	}
	const longest = 64
	marks = slices.Clone(marks)
	for n := last; n >= 0; n = queue[n].previous {
		v := queue[n].value
		if n == last && len(marks) == 1 && queue[n].isBirth() && q.siteOf[v] != nil && q.siteOf[v].kind == parameterKind {
			continue
		}
		if labels := q.labels[v]; len(labels) > 0 && !queue[n].isBirth() && queue[n].fill == nil && !isLoad(v) {
			if _, isParameter := v.(*ssa.Parameter); !isParameter || queue[last].value != v {
				marks = append(marks, mark{positionOf(v), labels[0]})
			}
		}
	}
	if len(marks) > longest {
		marks = slices.Delete(marks, longest/2, len(marks)-longest/2)
	}
	return &trail{marks}
}

func positionOf(v ssa.Value) token.Pos {
	if part, ok := v.(*ssa.Extract); ok {
		return part.Tuple.Pos()
	}
	return v.Pos()
}
