package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Alpha is the level of every test, and one minus that of every interval.
const Alpha = 0.05

var critical = distuv.UnitNormal.Quantile(1 - Alpha/2)

// Estimate is a mean over tasks, with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// estimateRate takes each task's share of successes.
func estimateRate(shares []float64) Estimate {
	e := scoreInterval(shares, 0, 1)
	some, short := 0, 0
	for _, share := range shares {
		if share > 0 {
			some++
		}
		if share < 1 {
			short++
		}
	}
	e.Low = min(e.Low, e.Value*rareEventFactor(some))
	e.High = max(e.High, 1-(1-e.Value)*rareEventFactor(short))
	return e
}

// rareEventFactor is the Poisson lower bound on a count of up to three, as a share of that count.
// A score interval alone starts too far from zero there.
func rareEventFactor(count int) float64 {
	if count == 0 || count > 3 {
		return 1
	}
	return distuv.Gamma{Alpha: float64(count), Beta: 1}.Quantile(Alpha) / float64(count)
}

// scoreInterval holds each mean that a score test accepts, for values from floor to ceiling. The variance is that
// of the likeliest distribution with the mean under test, which may put weight on an end that no task reached.
// So it never has zero width. On values 0 and 1 it is Wilson's interval, and on -1, 0 and 1 it is Tango's.
func scoreInterval(values []float64, floor, ceiling float64) Estimate {
	mean := stat.Mean(values, nil)
	end := func(bound float64) float64 {
		if math.Abs(bound-mean) < 1e-12 {
			return bound
		}
		return bisect(mean, bound, func(tested float64) bool {
			// The statistic is n*tilt*(mean-tested), where the tilt zeroes the sum below or else stops at the bound.
			// The sum is monotonic, so its sign at the critical tilt decides the test without solving for the tilt.
			tilt := critical * critical / (float64(len(values)) * (mean - tested))
			if 1+tilt*(bound-tested) <= 0 {
				return true
			}
			sum := 0.0
			for _, value := range values {
				sum += (value - tested) / (1 + tilt*(value-tested))
			}
			return sum*tilt <= 0
		})
	}
	return Estimate{Value: mean, Low: end(floor), High: end(ceiling)}
}

// bisect finds where holds turns false, on the way from inside to outside.
func bisect(inside, outside float64, holds func(float64) bool) float64 {
	for range 40 {
		if middle := (inside + outside) / 2; holds(middle) {
			inside = middle
		} else {
			outside = middle
		}
	}
	return (inside + outside) / 2
}

// passAtK is the chance that k of the n samples, drawn without replacement, include one that passed.
func passAtK(n, passed, k int) float64 {
	none := 1.0
	for i := range k {
		none *= float64(max(0, n-passed-i)) / float64(n-i)
	}
	return 1 - none
}
