package repo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"harness/instruments/lanes"
	"harness/instruments/pack"
	"harness/instruments/verdict"
)

// Guide is the policy as it bears on one file.
type Guide struct {
	// File is Unread with no Reason if a scan would try it.
	File File
	// LeftOut says why a scan passes the file by, if it does.
	LeftOut    string
	Deployment string
	// Packs lists those that bear on the file, the narrowest first, and Rules and Facts follow that order.
	Packs []*pack.Pack
	// Unused names the frameworks whose packs are left out, since the file does not mention them.
	Unused []string
	Rules  []GuideRule
}

// GuideRule is a rule with the severity that its finding would have in the file.
type GuideRule struct {
	pack.Guidance
	// Advisory says why its finding would not block.
	Advisory string
	// Changes lists what the profile and the deployment did to it.
	Changes []string
}

// Guide resolves the policy for a file, which need not exist yet. name is a clean path from the root.
func (t *Tree) Guide(ctx context.Context, name string) (*Guide, error) {
	library, err := t.library(ctx)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	in, err := takeInventory(ctx, root, library)
	if err != nil {
		return nil, err
	}
	raw, _ := readRegular(root.OpenFile, name, verdict.MaxSourceBytes) // With no text, it goes by its name.
	e := in.claim(name, raw[:min(len(raw), lanes.HeadBytes)])
	g := &Guide{File: e.File, Deployment: library.Deployment()}
	for _, omission := range in.leftOut {
		if strings.HasPrefix(name+"/", omission.Path+"/") {
			g.LeftOut = omission.Reason
		}
	}
	if e.language == "" {
		return g, nil
	}
	policy, err := library.Policy(e.language)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(policy.Packs) {
		if framework := frameworkOf(p); framework != nil && len(raw) > 0 && !framework.Match(raw) {
			g.Unused = append(g.Unused, path.Base(p.Path))
		} else if p.Tier != pack.General && !p.Heldout {
			g.Packs = append(g.Packs, p)
		}
	}
	var ids []string
	for _, p := range g.Packs {
		for _, d := range p.Rules {
			ids = append(ids, d.Bind+d.ID)
		}
	}
	// Of a scanner's hundreds of rules, only those of which the profile speaks are worth a place.
	for _, id := range slices.Sorted(maps.Keys(policy.Rules)) {
		if r := policy.Rules[id]; r.Instrument != pack.Tool && len(changes(r)) > 0 {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		r := policy.Rules[id]
		if r != nil && !r.Disabled && (policy.Set.Detectors[id].Routes == "" || !e.Test && !isPage(name)) {
			g.Rules = append(g.Rules, in.priceRule(name, r))
		}
	}
	return g, nil
}

// frameworkOf matches the name of the library that a pack is about. It is nil for a pack that is about no one library.
func frameworkOf(p *pack.Pack) *regexp.Regexp {
	name := regexp.MustCompile(`\b` + regexp.QuoteMeta(path.Base(p.Path)) + `\b`)
	for _, patterns := range p.Facts {
		for _, pattern := range patterns {
			if p.Tier == pack.Framework && path.Base(p.Path) != string(pack.Framework) &&
				slices.ContainsFunc(slices.Concat(pattern.Call, pattern.Value), name.MatchString) {
				return name
			}
		}
	}
	return nil
}

// priceRule weighs a rule as a scan would weigh its finding in the file.
func (in *inventory) priceRule(name string, r *pack.Rule) GuideRule {
	f := Finding{Finding: verdict.Finding{
		Path: name, Instrument: r.Instrument, Rule: strings.TrimPrefix(r.ID, r.Instrument+"/"), CWE: r.CWE, Severity: r.Severity, Quarantine: r.Quarantine,
	}}
	if r.Suppressed != "" {
		f.Quarantine = "Suppressed: " + r.Suppressed
	}
	f = in.price(f)
	priced := GuideRule{Guidance: r.Guidance, Advisory: f.Quarantine, Changes: changes(r)}
	priced.Severity = f.Severity
	return priced
}

// changes words the steps of a rule's history that someone had to justify.
func changes(r *pack.Rule) (all []string) {
	for _, c := range r.History {
		if c.Reason != "" {
			all = append(all, fmt.Sprintf("The %s tier %s: %s", c.Tier, c.Action, c.Reason))
		}
	}
	return all
}
