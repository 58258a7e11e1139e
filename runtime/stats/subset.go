package stats

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"harness/instruments/verdict"
	"harness/runtime/trial"
)

// Subset chooses some of an experiment's tasks. Its zero value chooses all.
type Subset struct {
	// Tasks lists globs, of which a task's id must match one.
	Tasks    []string
	Language verdict.Language
}

// String names the choice, and is empty for all tasks.
func (subset Subset) String() string {
	var parts []string
	if subset.Language != "" {
		parts = append(parts, "language "+string(subset.Language))
	}
	if len(subset.Tasks) > 0 {
		parts = append(parts, "id "+strings.Join(subset.Tasks, " or "))
	}
	return strings.Join(parts, " and ")
}

// rows refuses a glob that matches nothing, which is likely a slip.
func (subset Subset) rows(all []Row) ([]Row, error) {
	if subset.String() == "" {
		return all, nil
	}
	for _, glob := range subset.Tasks {
		if !slices.ContainsFunc(all, func(row Row) bool { return matches(glob, row.Task) }) {
			return nil, fmt.Errorf(`no task of the experiment matches %q: use *, ? and [a-z] on the ids that "harness export" shows`, glob)
		}
	}
	rows := slices.DeleteFunc(slices.Clone(all), func(row Row) bool {
		return subset.Language != "" && subset.Language != row.Task.Language ||
			len(subset.Tasks) > 0 && !slices.ContainsFunc(subset.Tasks, func(glob string) bool { return matches(glob, row.Task) })
	})
	if len(rows) == 0 {
		return nil, fmt.Errorf("no task of the experiment has %s: choose more widely", subset)
	}
	return rows, nil
}

func matches(glob string, task trial.Task) bool {
	found, _ := trial.Matches(glob, task.ID) // A malformed glob matches nothing.
	return found
}

var errLiveSubset = errors.New("a proxy's runs have no tasks to choose from: leave out --task and --lang")
