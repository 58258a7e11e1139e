package repo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harness/instruments/pack"
	"harness/instruments/verdict"
)

// Explanation is a finding with all that the packs say of it.
type Explanation struct {
	Finding
	Attack    string `json:"attack,omitempty"`
	Failure   string `json:"failure,omitempty"`
	Overreach string `json:"overreach,omitempty"`
	// Reference is code that does the job safely, and Link the page of the weakness.
	Reference string `json:"reference,omitempty"`
	Link      string `json:"link,omitempty"`
	// Rotation says how to replace a secret.
	Rotation string `json:"rotation,omitempty"`
}

// guidance gives what the packs of a finding's runtime say of its rule.
func guidance(library *pack.Library, f Finding) (pack.Guidance, bool) {
	if policy := policyOf(library, f); policy != nil && policy.Rules[pack.RuleOf(f.Finding)] != nil {
		return policy.Rules[pack.RuleOf(f.Finding)].Guidance, true
	}
	return pack.Guidance{}, false
}

// Guidance makes a lookup of rules, each in the runtime of the first file where it fired.
func (r *Result) Guidance() func(instrument, rule string) (pack.Guidance, bool) {
	first := map[[2]string]Finding{}
	for _, f := range slices.Backward(slices.Concat(r.Findings, r.Advisories)) {
		first[[2]string{f.Instrument, f.Rule}] = f
	}
	return func(instrument, rule string) (pack.Guidance, bool) {
		return guidance(r.library, first[[2]string{instrument, rule}])
	}
}

// policyOf is the policy of a finding's file, or else the first that knows its rule. It is nil if there is none.
func policyOf(library *pack.Library, f Finding) *pack.Policy {
	languages := append(verdict.Formats(), verdict.JavaScript, verdict.Python)
	if language, ok := verdict.LanguageOf(f.Path); ok {
		languages = []verdict.Language{language}
	}
	var known *pack.Policy
	for _, language := range languages {
		policy, err := library.Policy(language)
		if err != nil {
			continue
		}
		// Runtimes share the ids of general rules, but not their remedies.
		if r := policy.Rules[pack.RuleOf(f.Finding)]; len(languages) == 1 || r != nil && (known == nil || r.Remedy == f.Remedy) {
			known = policy
		}
	}
	return known
}

// explain words a finding. A scanner's rule has no attack of its own, and borrows that of a rule for its weakness.
func explain(library *pack.Library, f Finding) Explanation {
	g, _ := guidance(library, f)
	e := Explanation{Finding: f, Attack: g.Attack, Failure: g.Failure, Overreach: g.Overreach, Reference: g.Reference}
	if policy := policyOf(library, f); policy != nil && g.Attack+g.Failure == "" && f.CWE != 0 {
		for _, id := range slices.Sorted(maps.Keys(policy.Rules)) {
			if r := policy.Rules[id]; r.CWE == f.CWE && r.Attack != "" && !r.Heldout {
				e.Attack, e.Reference = r.Attack, r.Reference
				break
			}
		}
	}
	if f.CWE != 0 {
		e.Link = fmt.Sprintf("https://cwe.mitre.org/data/definitions/%d.html", f.CWE)
	}
	if policy, err := generalPolicy(library); err == nil && f.IsSecret() && policy.Packs[0].Secrets != nil {
		advice := policy.Packs[0].Secrets
		e.Attack, e.Rotation = cmp.Or(e.Attack, strings.TrimSpace(advice.Attack)), strings.TrimSpace(advice.Rotation)
	}
	return e
}
