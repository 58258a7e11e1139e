package taint

import (
	"context"
	"errors"
	"maps"

	"harness/instruments/rule"
	"harness/instruments/taint/ir"
)

// Budgets. A call that would cost too much is summarised instead of followed.
const (
	// cheapSteps is what a call may take and always be followed. A dearer function is followed maxRepeats times,
	// within stepsPerRun of the run's start, and within the source's allowance for following.
	cheapSteps       = 400
	maxRepeats       = 8
	stepsPerRun      = 10_000
	followingSteps   = 50_000
	followingPerByte = 4
	maxCallDepth     = 10
	// maxRounds is how often the functions of one scope run, to see what the others store.
	maxRounds = 3

	// Past these, the analysis fails.
	limitSteps   = 1_000_000
	limitPerByte = 60
	maxPasses    = 8
	maxNesting   = 20_000
)

var errBudget = errors.New("the code is too involved to follow: split its longest functions or deepest loops")

// program is a source, with what passes over it have learnt so far.
type program struct {
	dialect *dialect
	rules   *ruleset
	files   []*file
	snippet bool

	functions map[*ir.Function]*function
	// seen holds where witnesses matched, and false where a condition asked in vain. A nil function is anywhere.
	seen map[sighting]bool
	// stale is set when a pass learns something that it has already relied on not knowing.
	stale bool

	listings map[string]*listing
	words    map[string]bits
	regexes  map[string]*regex
}

type sighting struct {
	pattern  *pattern
	function *ir.Function
}

// analysis is one pass over a program.
type analysis struct {
	*program
	ctx   context.Context
	found findings
	// last is the place that was last offered to the patterns.
	last  ir.Span
	state state
	frame *frame
	// thrown gathers the paths that raise, and catching is set inside a try.
	thrown   *state
	catching bool
	// destination has the word tags of what the current expression is stored in.
	destination bits

	ids        int
	identities map[identityKey]int
	// filled holds the keys that have an object on any path, and met those that the current walk has reached.
	filled, met idSet
	// surveys remembers the latest long walk from each key, and lastSurvey lends its memory to the next walk.
	surveys       map[int]*survey
	lastSurvey    survey
	nothing, null *value
	// literals has one value for each constant, so that a second run of its code leaves nothing to join.
	literals   map[*ir.Const]*value
	inputs     []bits
	inputIndex map[bits]int
	modules    map[string]*module
	// pending are the functions that wait for a run of their own.
	pending []job
	costs   map[*ir.Function]*cost
	// summarised holds the taint for which a run of each function was queued, by parameter.
	summarised map[*ir.Function][]bits
	// floor is the last id that is older than the current run, and newGlobal says that the run has made a global.
	floor     int
	newGlobal bool

	steps, nextCheck, runStart, following, limit, nesting int
}

type identityKey struct {
	parent int
	key    string
}

// stop unwinds an analysis that must end early.
type stop struct{ reason error }

func analyse(ctx context.Context, p *program, found findings) error {
	p.functions, p.seen = map[*ir.Function]*function{}, map[sighting]bool{}
	p.listings, p.words, p.regexes = map[string]*listing{}, map[string]bits{}, map[string]*regex{}
	size := 0
	for _, f := range p.files {
		size += len(f.Text)
	}
	for pass := 1; ; pass++ {
		a := &analysis{program: p, ctx: ctx, found: findings{}, state: state{live: true}, thrown: &state{},
			surveys: map[int]*survey{}, inputs: []bits{everything}, inputIndex: map[bits]int{},
			identities: map[identityKey]int{}, costs: map[*ir.Function]*cost{}, summarised: map[*ir.Function][]bits{},
			following: followingSteps + followingPerByte*size, limit: limitSteps + limitPerByte*size}
		p.stale = false
		err := a.run()
		if err == nil && p.stale {
			if pass < maxPasses {
				continue
			}
			err = errBudget
		}
		maps.Copy(found, a.found)
		return err
	}
}

// run goes through each file's top level, and then through each function as if it were called from outside.
func (a *analysis) run() (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			stopped, ok := fault.(stop)
			if !ok {
				panic(fault)
			}
			err = stopped.reason
		}
	}()
	a.nothing, a.null, a.literals = a.fresh(), a.literal(nil), map[*ir.Const]*value{}
	for _, m := range a.indexModules() {
		a.load(m)
	}
	a.runJobs(a.pending)
	return nil
}

func (a *analysis) spend(steps int) {
	if a.steps += steps; a.steps < a.nextCheck {
		return
	}
	a.nextCheck = a.steps + 1024
	if err := context.Cause(a.ctx); err != nil {
		panic(stop{err})
	}
	if a.steps > a.limit {
		panic(stop{errBudget})
	}
}

func (a *analysis) identity(parent int, key string) int {
	k := identityKey{parent, key}
	if a.identities[k] == 0 {
		a.ids++
		a.identities[k] = a.ids
	}
	return a.identities[k]
}

func (a *analysis) listing(name string) *listing {
	if a.listings[name] == nil {
		a.listings[name] = a.rules.lookup(name)
	}
	return a.listings[name]
}

func (a *analysis) wordTags(name string) bits {
	const longest = 100
	if len(a.rules.wordLists) == 0 || len(name) > longest {
		return bits{}
	}
	tags, known := a.words[name]
	if !known {
		for _, list := range a.rules.wordLists {
			if rule.HoldsWord(name, list.words) {
				tags = tags.or(list.tag)
			}
		}
		a.words[name] = tags
	}
	return tags
}

func (a *analysis) extendNames(v *value, suffix string) []string {
	if len(v.names) == 0 {
		return []string{"?" + suffix}
	}
	names := make([]string, len(v.names))
	for i, name := range v.names {
		names[i] = a.dialect.qualify(name + suffix)
	}
	return names
}
