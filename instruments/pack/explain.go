package pack

import (
	"cmp"
	"slices"
)

// State says in a word what becomes of the findings of one of the policy's rules.
func (p *Policy) State(id string) string {
	switch r := p.Rules[id]; {
	case r.Disabled:
		return "disabled"
	case r.Suppressed != "":
		return "suppressed"
	case r.Quarantine != "":
		return "quarantined"
	case p.heir(r) != "":
		return "superseded"
	case r.Heldout:
		return "heldout"
	}
	return "blocking"
}

// heir names a rule of ours that supersedes r and is in force.
func (p *Policy) heir(r *Rule) string {
	for _, id := range r.SupersededBy {
		if ours := p.Rules[id]; ours.Suppressed == "" && !ours.Disabled {
			return id
		}
	}
	return ""
}

// Explain gives a rule with the facts that its detector draws on added to its history.
func (p *Policy) Explain(id string) Rule {
	r := *p.Rules[id]
	e := newExpander(p.Packs, p.Set.Words)
	for _, pack := range p.Packs {
		if i := slices.IndexFunc(pack.Rules, func(d Definition) bool { return cmp.Or(d.Bind, d.ID) == id }); i >= 0 {
			e.detector(pack.Rules[i].Detector, pack.place)
		}
	}
	var supplied []Change
	for _, pack := range p.Packs {
		for _, name := range sortedKeys(pack.Facts) {
			if e.used[name] && len(pack.Facts[name]) > 0 {
				supplied = append(supplied, Change{Tier: pack.Tier, Place: pack.place.at("facts", name), Action: "supplies the fact " + name})
			}
		}
		for _, name := range sortedKeys(pack.Words) {
			if e.usedWords[name] {
				supplied = append(supplied, Change{Tier: pack.Tier, Place: pack.place.at("words", name), Action: "supplies the words " + name})
			}
		}
	}
	made := 1 + slices.IndexFunc(r.History, func(c Change) bool { return c.Tier != General })
	r.History = slices.Concat(r.History[:made], supplied, r.History[made:])
	return r
}
