package taint

import (
	"cmp"
	"slices"

	"harness/instruments/taint/ir"
	"harness/instruments/verdict"
)

// findings holds one finding for each rule and starting place.
type findings map[findingKey]verdict.Finding

type findingKey struct {
	rule, path string
	start      int32
}

func (found findings) add(id string, f *file, at ir.Span, trail *step) {
	key := findingKey{id, f.Path, at.Start}
	if old, seen := found[key]; seen && (trail == nil || old.Flow != nil) {
		return
	}
	found[key] = verdict.Finding{Instrument: name, Rule: id, Path: f.Path, Line: int(at.Line), Column: int(at.Column),
		EndLine: int(at.EndLine), Flow: trail.flow()}
}

func (found findings) sorted() []verdict.Finding {
	type line struct {
		rule, path string
		number     int
	}
	reported := map[line]bool{}
	var all []verdict.Finding
	for _, f := range found {
		all, reported[line{f.Rule, f.Path, f.Line}] = append(all, f), true
	}
	slices.SortFunc(all, func(a, b verdict.Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Rule, b.Rule))
	})
	return slices.DeleteFunc(all, func(f verdict.Finding) bool {
		if len(f.Flow) == 0 || f.Flow[0].Text != literalStep {
			return false
		}
		// A literal and all of its uses are one flaw.
		literal := line{f.Rule, f.Flow[0].Path, f.Flow[0].Line}
		known := reported[literal]
		reported[literal] = true
		return known
	})
}
