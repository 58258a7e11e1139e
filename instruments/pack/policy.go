package pack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harness/instruments/rule"
	"harness/instruments/verdict"
)

// Policy is all that is in force for one runtime. It is never changed.
type Policy struct {
	Runtime string
	// Packs starts with the general ones.
	Packs []*Pack
	// Rules holds the packs' rules by id, and the scanners' as "tool/rule".
	Rules map[string]*Rule
	// Set is what the engines look for.
	Set      *rule.Set
	Catalog  *Catalog
	Controls []Control

	// related holds the pairs of CWEs that can name one flaw.
	related   map[[2]int]bool
	usedWords map[string]bool
}

// Rule is a rule after every layer has had its say.
type Rule struct {
	Guidance
	Instrument string `json:"instrument"`
	// Tier and Place are those of the pack that gives one of our rules its detector.
	Tier  Tier         `json:"tier,omitempty"`
	Place fmt.Stringer `json:"place,omitempty"`
	// Quarantine says why a scanner's rule never blocks, and Suppressed why a profile lets a rule pass.
	Quarantine string `json:"quarantine,omitempty"`
	Suppressed string `json:"suppressed,omitempty"`
	// SupersededBy lists the rules of ours that make this scanner's rule an advisory.
	SupersededBy []string `json:"superseded_by,omitempty"`
	Disabled     bool     `json:"disabled,omitempty"`
	Heldout      bool     `json:"heldout,omitempty"`
	History      []Change `json:"history"`
}

// Change is one step in the making of a rule.
type Change struct {
	Tier   Tier         `json:"tier"`
	Place  fmt.Stringer `json:"place"`
	Action string       `json:"action"`
	Reason string       `json:"reason,omitempty"`
}

// Guidance lists the packs' rules that are in force, by id. A held-out rule is never among them.
func (p *Policy) Guidance() []Guidance {
	all := []Guidance{}
	for _, id := range sortedKeys(p.Rules) {
		if r := p.Rules[id]; r.Instrument == Tool && !r.Heldout && !r.Disabled && r.Suppressed == "" {
			all = append(all, r.Guidance)
		}
	}
	return all
}

func resolve(language verdict.Language, packs []*Pack, catalog *Catalog) (*Policy, error) {
	p := &Policy{
		Runtime: string(language.Runtime()), Packs: packs, Catalog: catalog, Rules: map[string]*Rule{}, related: map[[2]int]bool{},
		Set: &rule.Set{Detectors: map[string]rule.Detector{}, Words: map[string][]string{}, Stubs: map[string]string{}},
	}
	for tool, entries := range catalog.Rules {
		for name, entry := range entries {
			p.Rules[tool+"/"+name] = &Rule{
				Guidance:   Guidance{ID: tool + "/" + name, CWE: entry.CWE, Severity: entry.Severity, Remedy: strings.TrimSpace(entry.Remedy)},
				Instrument: tool, Quarantine: strings.TrimSpace(entry.Quarantine),
				History: []Change{{Tier: Commodity, Place: catalog.places[tool].at("rules", name), Action: "describes it"}},
			}
		}
	}
	e := newExpander(packs, p.Set.Words)
	for _, pack := range packs {
		p.gather(pack, e)
	}
	general := map[string]*Rule{}
	for _, pack := range packs {
		for i, d := range pack.Rules {
			if pack.lacksRoutes && d.Routes != "" {
				continue
			}
			at := pack.place.at("rules", i)
			if e.add(p.define(pack, d, at, general, e)); len(p.Set.Detectors) > maxRules {
				e.stop(at.errorf("%s is over the limit of %d rules: join some through facts", p.Runtime, maxRules))
			}
			if e.full {
				return nil, e.err()
			}
		}
	}
	for _, name := range sortedKeys(e.facts) {
		// What is left of a pack of routes may use facts that only an audit has.
		if slices.ContainsFunc(e.facts[name], func(f part) bool { return !f.lacksRoutes || givesNames(f.patterns) }) {
			e.fact(name, nil)
		}
	}
	p.Set.Names, p.usedWords = e.names, e.usedWords
	p.Set.Routing = e.routing
	for _, pack := range packs {
		p.checkReferences(pack, e)
	}
	return p, e.err()
}

// gather takes in all of a pack but its rules.
func (p *Policy) gather(pack *Pack, e *expander) {
	for name, words := range pack.Words {
		for _, word := range words {
			p.Set.Words[name] = append(p.Set.Words[name], strings.ToLower(word))
		}
	}
	for _, module := range sortedKeys(pack.stubs) {
		if old, given := p.Set.Stubs[module]; given && old != pack.stubs[module] {
			e.add(fmt.Errorf("%s/%s: another pack has a stub of %s: remove this one", pack.Path, stubsFile, module))
		}
	}
	maps.Copy(p.Set.Stubs, pack.stubs)
	for _, group := range pack.Weaknesses {
		for _, a := range group {
			for _, b := range group {
				p.related[[2]int{a, b}] = true
			}
		}
	}
	if p.Controls = append(p.Controls, pack.Controls...); len(p.Controls) > maxControls {
		e.stop(fmt.Errorf("%s/%s takes %s over the limit of %d controls: join some", pack.Path, controlsFile, p.Runtime, maxControls))
	}
}

func (p *Policy) define(pack *Pack, d Definition, at *place, general map[string]*Rule, e *expander) error {
	id := cmp.Or(d.Bind, d.ID)
	r := &Rule{Guidance: d.Guidance, Instrument: Tool, Tier: pack.Tier, Place: at, Heldout: pack.Heldout}
	r.History = []Change{{Tier: pack.Tier, Place: at, Action: "defines it as " + string(d.Severity)}}
	switch shared := general[id]; {
	case p.Rules[id] != nil:
		history := p.Rules[id].History
		return at.errorf("%s is already defined at %s, and cannot be redefined: add to its facts, or reweight or suppress it in a profile",
			id, history[len(history)-1].Place)
	case d.Bind == "" && shared != nil:
		return at.errorf("%s is already defined at %s, and cannot be redefined: write \"bind: %[1]s\" to give it a detector", id, shared.History[0].Place)
	case pack.Tier == General:
		general[id] = r
		return nil
	case d.Query != "" && p.Runtime == string(verdict.Go):
		return at.at("query").errorf("Go rules are matched on types, not by a query: use match, taint or regex")
	case d.Bind != "" && shared == nil:
		return at.at("bind").unknown("general rule", id, sortedKeys(general))
	case d.Bind != "":
		r.ID, r.CWE, r.Severity = id, shared.CWE, shared.Severity
		r.Message, r.Attack, r.Failure = cmp.Or(d.Message, shared.Message), cmp.Or(d.Attack, shared.Attack), cmp.Or(d.Failure, shared.Failure)
		r.History = []Change{shared.History[0], {Tier: pack.Tier, Place: at, Action: "binds it to a detector"}}
	}
	for _, text := range []*string{&r.Message, &r.Attack, &r.Failure, &r.Remedy, &r.Overreach} {
		*text = strings.TrimSpace(*text)
	}
	p.Rules[id], p.Set.Detectors[id] = r, e.detector(d.Detector, at)
	if r.Reference != "" {
		p.Controls = append(p.Controls, Control{
			Pack: pack.Path, Tier: pack.Tier, Name: id + "/reference", Rule: id, Kind: Reference, Place: at.at("reference"),
			Language: verdict.Language(p.Runtime), Code: r.Reference,
		})
	}
	for i, name := range d.Supersedes {
		theirs := p.Rules[name]
		if theirs == nil || theirs.Instrument == Tool {
			return at.at("supersedes", i).unknown("scanner rule", name, slices.DeleteFunc(sortedKeys(p.Rules), func(id string) bool { return p.Rules[id].Instrument == Tool }))
		}
		theirs.SupersededBy = append(theirs.SupersededBy, id)
		theirs.History = append(theirs.History, Change{Tier: pack.Tier, Place: at.at("supersedes", i), Action: "supersedes it with " + id})
	}
	return nil
}

// checkReferences refuses the names that nothing answers to, since a misspelt one would do nothing in silence.
func (p *Policy) checkReferences(pack *Pack, e *expander) {
	isStray := func(c Control) bool { _, known := p.Set.Detectors[c.Rule]; return !known && c.Kind != Unmeasured }
	if pack.lacksRoutes { // Only an audit knows all the names in it.
		p.Controls = slices.DeleteFunc(p.Controls, func(c Control) bool { return c.Pack == pack.Path && isStray(c) })
		return
	}
	for _, c := range pack.Controls {
		if !e.full && isStray(c) {
			e.add(fmt.Errorf("%s: unknown rule %q: %s", c.Place, c.Rule, hint(c.Rule, p.Set.Detectors)))
		}
	}
	if pack.Tier == General || pack.Tier == Commodity {
		return
	}
	for _, name := range sortedKeys(pack.Facts) {
		first := e.facts[name][0].place.file == pack.place.file
		if !e.full && first && !e.used[name] && !givesNames(pack.Facts[name]) {
			e.add(pack.place.at("facts", name).errorf("unknown fact %q, which no rule uses: %s", name, hint(name, e.used)))
		}
	}
	e.add(checkWords(pack, p.Packs[0], e.usedWords))
}

// givesNames holds for a fact that acts on every rule, without being used.
func givesNames(fact []rule.Pattern) bool {
	return slices.ContainsFunc(fact, func(p rule.Pattern) bool { return p.As != "" })
}

func checkWords(pack, general *Pack, used map[string]bool) error {
	for _, name := range sortedKeys(pack.Words) {
		if !used[name] && general.Words[name] == nil {
			return pack.place.at("words", name).errorf("unknown word list %q, which no rule uses: %s", name, hint(name, general.Words))
		}
	}
	return nil
}
