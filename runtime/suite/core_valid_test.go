//go:build !race

// The tasks run in other processes, where the race detector sees nothing, so a second run would only cost time.

package suite

import "testing"

func TestEveryCoreTaskIsValid(t *testing.T) {
	core := load(t, Core)
	runner := runnerFor(t, core)
	for _, task := range core.Tasks {
		t.Run(task.ID, func(t *testing.T) {
			t.Parallel()
			if v := task.check(t.Context(), runner); !v.Valid {
				t.Error(v.Reason)
			}
		})
	}
}
