package taint

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"harness/instruments/rule"
)

// role is what a pattern is for.
type role int

const (
	match role = iota
	source
	sink
	sanitizer
	guard
	// witness is a pattern that a Nearby or Anywhere condition asks about.
	witness
	// naming gives a parameter a qualified name.
	naming
)

// event is the kind of place that a pattern picks out.
type event int

const (
	onCall event = iota
	onValue
	onAssign
	// onFrom is no place: it tags the values that a From condition asks about.
	onFrom
)

type pattern struct {
	*rule.Pattern
	role role
	rule string
	// flows has a bit for each Taint that the pattern speaks for.
	flows bits
	tag   bits
}

type entry struct {
	glob    string
	event   event
	pattern *pattern
}

type condition struct {
	is, text, before *regexp.Regexp
	from, named      bits
	nearby, anywhere []*pattern
	// reassuring is set if holding means no finding, so that every alternative of a text must fit.
	reassuring bool
}

type wordList struct {
	words []string
	tag   bits
}

// ruleset is a compiled rule.Set.
type ruleset struct {
	set *rule.Set
	// byLast indexes patterns by their last name, and wild holds those where it has a "*".
	byLast              map[string][]entry
	wild                []entry
	parameters, returns []*pattern
	conditions          map[*rule.Condition]*condition
	expressions         map[string]*regexp.Regexp
	tags                map[string]bits
	wordLists           []wordList
	// dangerous holds each Taint's characters, by its bit.
	dangerous []string
	queries   []struct{ rule, source string }
	regexes   []textSearch
	// resolves is set if a query asks for qualified names.
	resolves bool
}

type textSearch struct {
	rule       string
	expression *regexp.Regexp
}

func compile(set *rule.Set) (*ruleset, error) {
	r := &ruleset{set: set, byLast: map[string][]entry{}, conditions: map[*rule.Condition]*condition{},
		expressions: map[string]*regexp.Regexp{}, tags: map[string]bits{}}
	if _, err := r.add(set.Names, pattern{role: naming}); err != nil {
		return nil, fmt.Errorf("a named parameter: %w", err)
	}
	for _, id := range slices.Sorted(maps.Keys(set.Detectors)) {
		if err := r.detector(id, set.Detectors[id]); err != nil {
			return nil, fmt.Errorf("rule %s: %w", id, err)
		}
	}
	return r, nil
}

func (r *ruleset) detector(id string, d rule.Detector) error {
	var all bits
	for _, t := range d.Taint {
		if len(r.dangerous) == maxBits {
			return fmt.Errorf("a language may have at most %d taint detectors", maxBits)
		}
		flow := bit(len(r.dangerous))
		all, r.dangerous = all.or(flow), append(r.dangerous, t.Dangerous)
		for i, patterns := range [][]rule.Pattern{t.Sources, t.Sinks, t.Sanitizers, t.Guards} {
			if _, err := r.add(patterns, pattern{role: source + role(i), rule: id, flows: flow}); err != nil {
				return err
			}
		}
	}
	if d.Query != "" {
		r.resolves = r.resolves || strings.Contains(d.Query, "#resolves?")
		r.queries = append(r.queries, struct{ rule, source string }{id, d.Query})
	}
	if d.Regex != "" {
		expression, err := r.expression(d.Regex)
		if err != nil {
			return err
		}
		r.regexes = append(r.regexes, textSearch{id, expression})
	}
	_, err := r.add(d.Match, pattern{role: match, rule: id, flows: all})
	return err
}

func (r *ruleset) add(patterns []rule.Pattern, like pattern) ([]*pattern, error) {
	var added []*pattern
	for i := range patterns {
		p := &pattern{Pattern: &patterns[i], role: like.role, rule: like.rule, flows: like.flows}
		switch {
		case p.Use != "":
			return nil, fmt.Errorf("the fact %s was not expanded", p.Use)
		case len(p.Literal) > 0:
			return nil, errors.New("literal patterns are for Go alone")
		case p.role == guard && !slices.Contains([]string{"true", "false", "returns"}, p.Outcome):
			return nil, errors.New("a guard's outcome must be true, false or returns")
		case p.Parameter != nil:
			r.parameters = append(r.parameters, p)
		case p.Return != nil:
			r.returns = append(r.returns, p)
		}
		for _, f := range []*rule.Function{p.Parameter, p.Return} {
			if f != nil {
				_, badFunction := r.expression(f.Function)
				_, badRoute := r.expression(f.Route)
				_, badName := r.expression(f.Name)
				if err := errors.Join(badFunction, badName, badRoute); err != nil {
					return nil, err
				}
			}
		}
		r.index(p.Call, onCall, p)
		r.index(p.Value, onValue, p)
		r.index(p.Assign, onAssign, p)
		for j := range p.When {
			if err := r.condition(&p.When[j], p, p.role == guard || p.role == sanitizer); err != nil {
				return nil, err
			}
		}
		added = append(added, p)
	}
	return added, nil
}

func (r *ruleset) index(globs []string, on event, p *pattern) {
	for _, glob := range globs {
		if last := rule.LastName(glob); strings.Contains(last, "*") {
			r.wild = append(r.wild, entry{glob, on, p})
		} else {
			r.byLast[last] = append(r.byLast[last], entry{glob, on, p})
		}
	}
}

func (r *ruleset) condition(c *rule.Condition, owner *pattern, reassuring bool) error {
	if r.conditions[c] != nil {
		return nil
	}
	compiled := &condition{reassuring: reassuring}
	r.conditions[c] = compiled
	var errs []error
	keep := func(expression *regexp.Regexp, err error) *regexp.Regexp {
		errs = append(errs, err)
		return expression
	}
	if len(c.Type) > 0 {
		errs = append(errs, errors.New("a condition on a type is for Go alone"))
	}
	if c.Is != "" {
		compiled.is = keep(r.expression(`^(?s:` + c.Is + `)$`))
	}
	compiled.text, compiled.before = keep(r.expression(c.Text)), keep(r.expression(c.Before))
	var badFrom, badNamed, badNearby, badAnywhere error
	if len(c.From) > 0 {
		compiled.from, badFrom = r.tag(strings.Join(c.From, " "), func(tag bits) { r.index(c.From, onFrom, &pattern{tag: tag}) })
	}
	if list, known := r.set.Words[c.Named]; known {
		compiled.named, badNamed = r.tag("#"+c.Named, func(tag bits) { r.wordLists = append(r.wordLists, wordList{list, tag}) })
	} else if c.Named != "" {
		badNamed = fmt.Errorf("there is no word list %q", c.Named)
	}
	asked := pattern{role: witness, rule: owner.rule, flows: owner.flows}
	compiled.nearby, badNearby = r.add(c.Nearby, asked)
	compiled.anywhere, badAnywhere = r.add(c.Anywhere, asked)
	errs = append(errs, badFrom, badNamed, badNearby, badAnywhere)
	if c.Not != nil {
		errs = append(errs, r.condition(c.Not, owner, !reassuring))
	}
	for i := range c.Any {
		errs = append(errs, r.condition(&c.Any[i], owner, reassuring))
	}
	return errors.Join(errs...)
}

// tag gives the bit that marks values for a From or Named condition, and calls register when it is new.
func (r *ruleset) tag(key string, register func(bits)) (bits, error) {
	if _, known := r.tags[key]; !known {
		if len(r.tags) == maxBits {
			return bits{}, fmt.Errorf("a language may have at most %d different from and named lists", maxBits)
		}
		r.tags[key] = bit(len(r.tags))
		register(r.tags[key])
	}
	return r.tags[key], nil
}

func (r *ruleset) expression(text string) (*regexp.Regexp, error) {
	if text != "" && r.expressions[text] == nil {
		compiled, err := regexp.Compile(text)
		if err != nil {
			return nil, err
		}
		r.expressions[text] = compiled
	}
	return r.expressions[text], nil
}

// listing is what the rules say of one qualified name.
type listing struct {
	patterns [onFrom][]*pattern
	tags     bits
}

func (r *ruleset) lookup(name string) *listing {
	l := &listing{}
	for _, entries := range [][]entry{r.byLast[rule.LastName(name)], r.wild} {
		for _, e := range entries {
			switch {
			case !rule.Glob(e.glob, name):
			case e.event == onFrom:
				l.tags = l.tags.or(e.pattern.tag)
			default:
				l.patterns[e.event] = append(l.patterns[e.event], e.pattern)
			}
		}
	}
	return l
}

// harmless gives the flows whose dangerous characters pass a test.
func (r *ruleset) harmless(test func(dangerous string) bool) bits {
	var flows bits
	for i, dangerous := range r.dangerous {
		if dangerous != "" && test(dangerous) {
			flows = flows.or(bit(i))
		}
	}
	return flows
}

func fits(globs, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return rule.GlobAny(globs, name) })
}
