package stats

import (
	"cmp"
	"fmt"
	"slices"

	"harness/runtime/trial"
)

// Row is one task's trials: a list for each arm of the manifest, ordered by sample.
type Row struct {
	Task trial.Task
	Arms [][]*trial.Trial
}

func tabulate(manifest trial.Manifest, trials []trial.Trial) ([]Row, error) {
	rows := make([]Row, len(manifest.Tasks))
	tasks, arms := map[string]int{}, map[string]int{}
	for i, task := range manifest.Tasks {
		tasks[task.ID], rows[i] = i, Row{task, make([][]*trial.Trial, len(manifest.Arms))}
	}
	for i, arm := range manifest.Arms {
		arms[arm.Name] = i
	}
	for i := range trials {
		t := &trials[i]
		task, knownTask := tasks[t.Task]
		arm, knownArm := arms[t.Arm]
		if !knownTask || !knownArm || t.Sample < 1 || t.Sample > manifest.Samples {
			return nil, damaged(t, "is not in the experiment's design")
		}
		rows[task].Arms[arm] = append(rows[task].Arms[arm], t)
	}
	for _, row := range rows {
		for _, cell := range row.Arms {
			slices.SortFunc(cell, func(a, b *trial.Trial) int { return cmp.Compare(a.Sample, b.Sample) })
			for i := 1; i < len(cell); i++ {
				if cell[i].Sample == cell[i-1].Sample {
					return nil, damaged(cell[i], "is stored twice")
				}
			}
		}
	}
	return rows, nil
}

func damaged(t *trial.Trial, fault string) error {
	return fmt.Errorf("sample %d of task %q in arm %q %s: the store is damaged, so run into a new one", t.Sample, t.Task, t.Arm, fault)
}

// graded gives the rows that count towards a metric. A task with an ungraded trial is left out of every arm:
// dropping only that trial could favour the arm whose code was harder to grade.
func graded(rows []Row, m Metric) (kept []Row, leftOut []string) {
	ungraded := func(cell []*trial.Trial) bool {
		return slices.ContainsFunc(cell, func(t *trial.Trial) bool { _, measured := m.Outcome(t); return !measured })
	}
	for _, row := range rows {
		switch {
		case !m.appliesTo(row.Task):
		case slices.ContainsFunc(row.Arms, ungraded):
			leftOut = append(leftOut, row.Task.ID)
		default:
			kept = append(kept, row)
		}
	}
	return kept, leftOut
}

// cells holds one arm's trials, a list for each task. No list is empty.
type cells [][]*trial.Trial

func column(rows []Row, arm int) cells {
	c := make(cells, 0, len(rows))
	for _, row := range rows {
		if len(row.Arms[arm]) > 0 {
			c = append(c, row.Arms[arm])
		}
	}
	return c
}

// means gives each task's mean of the measured values, and their count and sum over all tasks.
func (c cells) means(measure func(*trial.Trial) (float64, bool)) (means []float64, trials int, total float64) {
	means = make([]float64, 0, len(c))
	for _, cell := range c {
		n, sum := 0, 0.0
		for _, t := range cell {
			if value, measured := measure(t); measured {
				n, sum = n+1, sum+value
			}
		}
		if n > 0 {
			means, trials, total = append(means, sum/float64(n)), trials+n, total+sum
		}
	}
	return means, trials, total
}

// Rate is the mean of the tasks' shares. With unequal samples it is not Count/Trials.
type Rate struct {
	Estimate
	Count  int `json:"count"`
	Trials int `json:"trials"`
	Tasks  int `json:"tasks"`
}

// rate is nil when nothing was measured.
func (c cells) rate(outcome func(*trial.Trial) (bool, bool)) *Rate {
	shares, trials, count := c.means(func(t *trial.Trial) (float64, bool) {
		yes, measured := outcome(t)
		if yes {
			return 1, measured
		}
		return 0, measured
	})
	if trials == 0 {
		return nil
	}
	return &Rate{estimateRate(shares), int(count), trials, len(shares)}
}

func passes(cell []*trial.Trial, m Metric) (count int) {
	for _, t := range cell {
		if passed, _ := m.Outcome(t); passed {
			count++
		}
	}
	return count
}
