// Package scanreport writes the result of a scan for a terminal, as JSON or as SARIF.
package scanreport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"harness/instruments/pack"
	"harness/instruments/repo"
	"harness/instruments/verdict"
)

// Formats lists what Write accepts.
var Formats = []string{"text", "json", "sarif"}

// Options shape a report.
type Options struct {
	Colour bool
	// All lists every finding and blind spot in the text, where some would be folded into counts.
	All bool
	// FailOn is the least severity that fails the scan. With a word that is not a severity, nothing does.
	FailOn verdict.Severity
	// Baseline says that the findings were compared with one, so that those not known are new.
	Baseline bool
	// Guidance looks up a finding's rule. It may be nil.
	Guidance func(instrument, rule string) (pack.Guidance, bool)
}

// Write reports a scan in one of the Formats.
func Write(w io.Writer, result *repo.Result, format string, options Options) error {
	switch format {
	case "text":
		return writeText(w, result, options)
	case "json":
		return writeJSON(w, withoutNulls(*result))
	case "sarif":
		return writeJSON(w, sarifLog(result, options))
	}
	return fmt.Errorf("there is no format %q: use one of %s", format, strings.Join(Formats, ", "))
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func withoutNulls(r repo.Result) repo.Result {
	r.Findings, r.Advisories = orEmpty(r.Findings), orEmpty(r.Advisories)
	r.Files, r.LeftOut, r.Instruments = orEmpty(r.Files), orEmpty(r.LeftOut), orEmpty(r.Instruments)
	if r.Receipt.Versions == nil {
		r.Receipt.Versions = map[string]string{}
	}
	return r
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func (o Options) fails(f repo.Finding) bool {
	return !f.Known && o.FailOn.Rank() > 0 && f.Severity.Rank() >= o.FailOn.Rank()
}

func (o Options) guidance(f repo.Finding) pack.Guidance {
	if o.Guidance != nil {
		if guidance, ok := o.Guidance(f.Instrument, f.Rule); ok {
			return guidance
		}
	}
	return pack.Guidance{}
}

// ruleID tells apart the rules of two instruments that chose one name.
func ruleID(f repo.Finding) string { return f.Instrument + "/" + f.Rule }

// blindSpot is a set of paths that were not wholly read, for one reason.
type blindSpot struct {
	reason string
	paths  []string
}

// blindSpots holds each kind of them, largest first.
type blindSpots struct{ unread, limited, unclaimed, leftOut []blindSpot }

func findBlindSpots(result *repo.Result) blindSpots {
	unread, limited, unclaimed, leftOut := map[string][]string{}, map[string][]string{}, map[string][]string{}, map[string][]string{}
	missing := missingImports(result.Files)
	for _, file := range result.Files {
		if lacksModules(file) {
			file.Reason = missing[file.Status]
		}
		switch {
		case file.Status == repo.Unclaimed:
			fault, _, _ := strings.Cut(strings.TrimPrefix(file.Reason, "it is "), ": save it")
			kind := cmp.Or(fault, strings.ToLower(path.Ext(file.Path)), "no extension")
			unclaimed[kind] = append(unclaimed[kind], file.Path)
		case file.Status != repo.Read:
			reason := cmp.Or(file.Reason, "no reason was recorded")
			unread[reason] = append(unread[reason], file.Path)
		case file.Reason != "":
			limited[file.Reason] = append(limited[file.Reason], file.Path)
		}
	}
	for _, omission := range result.LeftOut {
		leftOut[omission.Reason] = append(leftOut[omission.Reason], omission.Path)
	}
	return blindSpots{largestFirst(unread), largestFirst(limited), largestFirst(unclaimed), largestFirst(leftOut)}
}

func lacksModules(file repo.File) bool {
	return len(file.Missing) > 0 && !slices.Contains(file.Missing, repo.Cgo)
}

// missingImports gives one reason, by status, for all the Go files whose imports did not load.
func missingImports(files []repo.File) map[repo.FileStatus]string {
	imports := map[repo.FileStatus][]string{}
	for _, file := range files {
		if lacksModules(file) {
			imports[file.Status] = append(imports[file.Status], file.Missing...)
		}
	}
	reasons := map[repo.FileStatus]string{}
	for status, effect := range map[repo.FileStatus]string{
		repo.Read:   "gosec and vet did not run, and the rules lacked real types",
		repo.Unread: "only the code that does not need them was read",
	} {
		names := slices.Compact(slices.Sorted(slices.Values(imports[status])))
		reasons[status] = fmt.Sprintf(`Go imports did not build offline, so %s. Try "go mod download". Missing: %s`, effect, some(names, pathsShown))
	}
	return reasons
}

func largestFirst(groups map[string][]string) []blindSpot {
	var spots []blindSpot
	for _, reason := range slices.Sorted(maps.Keys(groups)) {
		spots = append(spots, blindSpot{reason, groups[reason]})
	}
	slices.SortStableFunc(spots, func(a, b blindSpot) int { return len(b.paths) - len(a.paths) })
	return spots
}

func countPaths(spots []blindSpot) (n int) {
	for _, spot := range spots {
		n += len(spot.paths)
	}
	return n
}

// broken holds for an instrument that should have run and did not.
func broken(o verdict.Outcome) bool {
	return o.Status != verdict.Completed && o.Status != verdict.NotApplicable && o.Status != verdict.Disabled
}

// gapped holds for an instrument that is broken, or that completed but names files that it missed.
func gapped(o verdict.Outcome) bool {
	return broken(o) || o.Status == verdict.Completed && o.Reason != ""
}

// some joins the first few of a list, and counts the rest.
func some(list []string, limit int) string {
	if len(list)-1 <= limit { // One more takes no more room than its count.
		return strings.Join(list, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(list[:limit], ", "), len(list)-limit)
}
