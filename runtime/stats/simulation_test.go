package stats

import (
	"flag"
	"math/rand/v2"
	"testing"

	"harness/runtime/trial"
)

var runs = flag.Int("runs", 1000, "simulated experiments for each shape")

// population draws tasks, each with its own chance of success.
type population struct {
	name string
	mean float64
	draw func(*rand.Rand) float64
	// shared is the chance that a sample's reply, and so its outcome, is the same in both arms.
	shared float64
	// uneven gives each task from one sample up to the full number.
	uneven bool
}

// Most tasks are nearly always or nearly never solved: Beta(1/2, 1/2).
func polarised(r *rand.Rand) float64 {
	x, y := r.NormFloat64(), r.NormFloat64()
	return x * x / (x*x + y*y)
}

// Four tasks in five are never solved.
func rare(r *rand.Rand) float64 {
	if r.Float64() < 0.2 {
		return r.Float64() / 2
	}
	return 0
}

var populations = []population{
	{name: "alike", mean: 0.4, draw: func(*rand.Rand) float64 { return 0.4 }},
	{name: "varied", mean: 0.5, draw: polarised},
	{name: "uneven", mean: 0.5, draw: polarised, uneven: true},
	{name: "shared", mean: 0.5, draw: polarised, shared: 0.7},
	{name: "rare", mean: 0.05, draw: rare},
}

// simulate runs two arms, of which the second always succeeds on a share of the tasks (or, evenly, of the samples)
// and is otherwise like the first.
func (p population) simulate(r *rand.Rand, tasks, samples int, fixed float64, evenly bool) (*Rate, Comparison) {
	outcomes := map[bool]*trial.Trial{true: {Builds: true}, false: {}}
	arm, control := make(cells, tasks), make(cells, tasks)
	for task := range tasks {
		chance, cured, n := p.draw(r), r.Float64() < fixed, samples
		if p.uneven {
			n = 1 + r.IntN(samples)
		}
		for range n {
			first, second := r.Float64() < chance, r.Float64() < chance
			if r.Float64() < p.shared {
				second = first
			}
			if evenly {
				cured = r.Float64() < fixed
			}
			control[task], arm[task] = append(control[task], outcomes[first]), append(arm[task], outcomes[second || cured])
		}
	}
	return control.rate(Builds.Outcome), compare(arm, control, Builds, Alpha)
}

func share(event func() bool) float64 {
	count := 0
	for range *runs {
		if event() {
			count++
		}
	}
	return float64(count) / float64(*runs)
}

func (e Estimate) covers(truth float64) bool { return e.Low <= truth && truth <= e.High }

// The limits are 5%, 95% and 80%, with three standard errors of 1,000 runs.
// With -v this prints the table in docs/metrics.md.
func TestErrorRatesAreAsStated(t *testing.T) {
	for i, p := range populations {
		for _, shape := range [][2]int{{10, 1}, {10, 5}, {40, 1}, {40, 5}} {
			tasks, samples := shape[0], shape[1]
			if p.uneven && samples == 1 {
				continue
			}
			r := rand.New(rand.NewPCG(uint64(i), uint64(tasks*samples)))
			var rateCovered, smallest, smallestIfEven float64
			rejected := share(func() bool {
				rate, c := p.simulate(r, tasks, samples, 0, false)
				if rate.covers(p.mean) {
					rateCovered += 1 / float64(*runs)
				}
				smallest += *c.Detectable / float64(*runs)
				smallestIfEven += *c.DetectableIfEven / float64(*runs)
				if d := c.Difference; d.covers(0) == (c.P < Alpha) || d.High-d.Low < 0.01 || !d.covers(d.Value) {
					t.Fatalf("p is %v, yet the interval is %+v", c.P, d)
				}
				return c.P < Alpha
			})
			covered := share(func() bool {
				_, c := p.simulate(r, tasks, samples, 0.3, false)
				return c.Difference.covers(0.3 * (1 - p.mean))
			})
			found := func(difference float64, evenly bool) string {
				if difference >= 1-p.mean {
					return "-" // No arm can gain more than the control lacks.
				}
				rate := share(func() bool {
					_, c := p.simulate(r, tasks, samples, difference/(1-p.mean), evenly)
					return c.P < Alpha
				})
				if rate < 0.762 {
					t.Errorf("%s %v: a detectable difference of %.3f is found in only %s of runs", p.name, shape, difference, Percent(rate))
				}
				return Percent(rate)
			}
			t.Logf("| %s | %d | %d | %s | %s | %s | %s | %s |", p.name, tasks, samples,
				Percent(rejected), Percent(rateCovered), Percent(covered), found(smallest, false), found(smallestIfEven, true))
			if rejected > 0.071 || min(rateCovered, covered) < 0.929 {
				t.Errorf("%s %v: too many errors", p.name, shape)
			}
			// A test that never rejects would pass the check above.
			if tasks == 40 && p.mean > 0.1 && p.shared == 0 && (rejected < 0.029 || rateCovered > 0.985 || covered > 0.985) {
				t.Errorf("%s %v: needlessly cautious", p.name, shape)
			}
		}
	}
}
