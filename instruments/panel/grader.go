package panel

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"harness/instruments/pack"
	"harness/instruments/verdict"
)

// Grader measures code by held-out packs alone. Its panel is its own, and no loop can be given it.
type Grader struct{ panel *Panel }

// NewGrader admits the held-out packs in a folder. They may use the shipped facts, and no profile has a say in them.
// Each of the languages must have a held-out rule, since code that no rule reads would pass for clean.
func NewGrader(ctx context.Context, options Options, folder string, languages []verdict.Language) (*Grader, error) {
	options.Profile, options.Scanners = "", nil
	p, err := Unadmitted(options, folder)
	if err != nil {
		return nil, err
	}
	for _, language := range languages {
		policy, _ := p.library.Policy(language) // Unadmitted has loaded them all.
		if !slices.ContainsFunc(slices.Collect(maps.Values(policy.Rules)), func(r *pack.Rule) bool { return r.Heldout }) {
			return nil, fmt.Errorf("%s has no held-out rule for %s: add one, or leave those tasks out", folder, language)
		}
	}
	if err := p.admitAll(ctx); err != nil {
		return nil, err
	}
	return &Grader{p}, nil
}

// Version is a hash of the held-out packs and of the shipped ones that they draw on.
func (g *Grader) Version() string { return g.panel.Policy() }

// Measure reports the findings of the held-out rules, as those of one tool, "heldout".
func (g *Grader) Measure(ctx context.Context, source verdict.Source) verdict.Report {
	ctx, cancel := context.WithTimeout(ctx, g.panel.timeout)
	defer cancel()
	l := g.panel.lanes[source.Language]
	policy, _ := l.policy() // NewGrader has loaded it.
	raw := l.gather(ctx, withLineEnds(source))
	outcome := outcomeOf(raw, pack.Tool)
	outcome.Name = "heldout"
	return policy.Apply(verdict.Report{
		Instruments: []verdict.Outcome{outcome},
		Findings: slices.DeleteFunc(raw.Findings, func(f verdict.Finding) bool {
			return f.Instrument != pack.Tool || !policy.Rules[f.Rule].Heldout
		}),
	})
}

// Close ends every worker.
func (g *Grader) Close() error { return g.panel.Close() }
