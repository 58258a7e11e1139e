package scanreport

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"harness/instruments/repo"
	"harness/instruments/verdict"
)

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
