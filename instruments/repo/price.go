package repo

import (
	"cmp"
	"slices"
	"sync"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/instruments/yamlfile"
	"harness/packs"
)

// treePolicy is packs/scan.yaml, which explains its lists.
type treePolicy struct {
	Review          map[string]string `yaml:"review"`
	HarmlessInTests []int             `yaml:"harmless_in_tests"`
	Outputs         []string          `yaml:"outputs"`
	Launchers       map[string]string `yaml:"launchers"`
	Unjudged        []struct {
		Name    string           `yaml:"name"`
		Runtime verdict.Language `yaml:"runtime"`
		Holds   []string         `yaml:"holds"`
	} `yaml:"unjudged_frameworks"`
}

var shippedPolicy = sync.OnceValue(func() (policy treePolicy) {
	if err := yamlfile.Decode("packs/scan.yaml", packs.Scan, &policy); err != nil {
		panic(err) // The file is built in.
	}
	return policy
})

// keep adds a finding to the result, at its price.
func (s *scanner) keep(f Finding) {
	if f = s.price(f); f.Quarantine == "" {
		s.result.Findings = append(s.result.Findings, f)
	} else {
		s.result.Advisories = append(s.result.Advisories, f)
	}
}

// price makes a finding one step less severe in a test or a development dependency, and perhaps an advisory.
func (in *inventory) price(f Finding) Finding {
	if f.Test = in.isTest(f.Path); f.Test || f.Development {
		lower := map[verdict.Severity]verdict.Severity{verdict.Critical: verdict.High, verdict.High: verdict.Medium}
		f.Severity = cmp.Or(lower[f.Severity], verdict.Low)
	}
	if f.Quarantine == "" {
		f.Quarantine = in.excuse(f)
	}
	return f
}

// excuse says why a finding does not block in a tree, if it does not.
func (in *inventory) excuse(f Finding) string {
	const inTest = "It is in a test, which does not ship."
	if f.Test && !f.absorbedLeak() && slices.Contains(in.names.Shipping, f.Rule) {
		return inTest
	}
	var why string
	switch policy := shippedPolicy(); {
	case f.Test && f.Instrument != DependencyScanner && slices.Contains(policy.HarmlessInTests, f.CWE):
		why = inTest
	case len(f.Also) == 0: // A rule that it absorbed may be surer.
		why = policy.Review[pack.RuleOf(f.Finding)]
	}
	if why == "" || in.isOwn(f) {
		return ""
	}
	return why
}

// isOwn reports whether a team has defined or reweighted a finding's rule, and so wants it.
func (in *inventory) isOwn(f Finding) bool {
	policy := policyOf(in.library, f)
	if policy == nil || policy.Rules[pack.RuleOf(f.Finding)] == nil {
		return false
	}
	return slices.ContainsFunc(policy.Rules[pack.RuleOf(f.Finding)].History, func(c pack.Change) bool { return c.Tier.Tightens(pack.Framework) })
}
