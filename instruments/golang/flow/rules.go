// Package flow runs the rules of packs on a type-checked Go package.
//
// It matches names to find sites, and answers each question about an operand by walking the SSA form backwards from
// it. Code that no pattern names therefore costs almost nothing.
package flow

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"harness/instruments/rule"
)

// kind is the sort of place that a pattern picks out.
type kind int

const (
	callKind kind = iota
	valueKind
	assignKind
	literalKind
	parameterKind
	returnKind
	kinds
)

// role is what a pattern does for its rule.
type role int

const (
	matchRole role = iota
	sinkRole
	sourceRole
	sanitizerRole
	guardRole
	contextRole // in Nearby or Anywhere
)

type pattern struct {
	*rule.Pattern
	role  role
	id    string
	taint *rule.Taint // nil outside a Taint
	names []string
}

type kindAndName struct {
	kind kind
	name string
}

// Rules is a compiled rule.Set. It is not safe for concurrent use.
type Rules struct {
	set     *rule.Set
	regexps map[string]*regexp.Regexp
	// A pattern is in byLast under each last name that it spells out, and otherwise in open.
	byLast map[kindAndName][]*pattern
	open   [kinds][]*pattern
	fitted map[kindAndName][]*pattern
	texts  []string // the ids of the rules that have a Regex
}

// Compile prepares set for Scan.
func Compile(set *rule.Set) (*Rules, error) {
	r := &Rules{set: set, regexps: map[string]*regexp.Regexp{}, byLast: map[kindAndName][]*pattern{}, fitted: map[kindAndName][]*pattern{}}
	for _, id := range slices.Sorted(maps.Keys(set.Detectors)) {
		d := set.Detectors[id]
		err := errors.Join(r.add(d.Match, matchRole, id, nil), r.compile(d.Regex))
		for n := range d.Taint {
			t := &d.Taint[n]
			err = errors.Join(err, r.add(t.Sinks, sinkRole, id, t), r.add(t.Sources, sourceRole, id, t),
				r.add(t.Sanitizers, sanitizerRole, id, t), r.add(t.Guards, guardRole, id, t))
		}
		if d.Query != "" {
			err = errors.New("a query needs a tree-sitter grammar: in Go, use match")
		}
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", id, err)
		}
		if d.Regex != "" {
			r.texts = append(r.texts, id)
		}
	}
	return r, r.add(set.Names, contextRole, "", nil)
}

// Stubs returns the set's stand-ins for missing packages.
func (r *Rules) Stubs() map[string]string { return r.set.Stubs }

func (r *Rules) add(patterns []rule.Pattern, as role, id string, taint *rule.Taint) error {
	for n := range patterns {
		p := &pattern{Pattern: &patterns[n], role: as, id: id, taint: taint}
		var err error
		switch {
		case p.Parameter != nil:
			err = r.addFunction(parameterKind, p, p.Parameter)
		case p.Return != nil:
			err = r.addFunction(returnKind, p, p.Return)
		case len(p.Call) > 0:
			r.file(callKind, p, p.Call)
		case len(p.Value) > 0:
			r.file(valueKind, p, p.Value)
		case len(p.Assign) > 0:
			r.file(assignKind, p, p.Assign)
		case len(p.Literal) > 0:
			r.file(literalKind, p, p.Literal)
		default:
			err = errors.New("a pattern needs one of call, value, assign, literal, parameter and return")
		}
		if err = errors.Join(err, r.addConditions(p.When, p)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rules) addFunction(k kind, p *pattern, f *rule.Function) error {
	if len(f.Decorator) > 0 || f.Route != "" {
		return errors.New("a Go function has no decorator: use passed_to or type")
	}
	r.open[k] = append(r.open[k], p)
	return r.compile(f.Function, f.Name)
}

func (r *Rules) file(k kind, p *pattern, names []string) {
	for _, name := range names {
		p.names = append(p.names, unversioned(name))
	}
	if slices.ContainsFunc(p.names, func(name string) bool { return strings.Contains(rule.LastName(name), "*") }) {
		r.open[k] = append(r.open[k], p)
		return
	}
	for _, name := range p.names {
		key := kindAndName{k, rule.LastName(name)}
		if list := r.byLast[key]; len(list) == 0 || list[len(list)-1] != p {
			r.byLast[key] = append(list, p)
		}
	}
}

func (r *Rules) addConditions(conditions []rule.Condition, owner *pattern) error {
	for _, c := range conditions {
		err := errors.Join(r.compile(whole(c.Is), c.Text, c.Before), r.addConditions(c.Any, owner),
			r.add(c.Nearby, contextRole, owner.id, owner.taint), r.add(c.Anywhere, contextRole, owner.id, owner.taint))
		if c.Not != nil {
			err = errors.Join(err, r.addConditions([]rule.Condition{*c.Not}, owner))
		}
		if _, ok := r.set.Words[c.Named]; c.Named != "" && !ok {
			err = fmt.Errorf("there is no word list %q", c.Named)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func whole(expression string) string { return `^(?s:` + expression + `)$` }

func (r *Rules) compile(expressions ...string) (err error) {
	for _, expression := range expressions {
		if r.regexps[expression] == nil {
			if r.regexps[expression], err = regexp.Compile(expression); err != nil {
				return err
			}
		}
	}
	return nil
}

// fitting returns the patterns of a kind that fit any of the names. The caller must not change the slice.
func (r *Rules) fitting(k kind, names []string) []*pattern {
	const mostRemembered = 1 << 14 // scanned code brings new names without end
	key := kindAndName{k, strings.Join(names, " ")}
	found, ok := r.fitted[key]
	if ok {
		return found
	}
	for _, name := range names {
		for _, p := range slices.Concat(r.byLast[kindAndName{k, rule.LastName(name)}], r.open[k]) {
			if rule.GlobAny(p.names, name) && !slices.Contains(found, p) {
				found = append(found, p)
			}
		}
	}
	if len(r.fitted) >= mostRemembered {
		clear(r.fitted)
	}
	r.fitted[key] = found
	return found
}
