package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const power = 0.8

// pairedTest is the two-sided McNemar test for clusters, on each task's mean difference.
func pairedTest(differences []float64) float64 {
	differing := floats.Count(func(d float64) bool { return d != 0 }, differences)
	if differing == 0 {
		return 1
	}
	z := floats.Sum(differences) / floats.Norm(differences, 2)
	return max(2*distuv.UnitNormal.CDF(-math.Abs(z)), smallestP(differing))
}

// smallestP is the exact mid-p when all the tasks that differ lean one way. The normal curve would claim less.
func smallestP(differing int) float64 { return math.Ldexp(1, -differing) }

// estimateDifference gives an interval that excludes zero exactly when p, from pairedTest, is below Alpha.
func estimateDifference(differences []float64, p float64) Estimate {
	e := scoreInterval(differences, -1, 1)
	if math.Abs(e.Value) < 1e-12 {
		e.Value = 0 // Thirds that cancel leave rounding error, which has a sign.
	}
	if p >= Alpha {
		e.Low, e.High = min(e.Low, 0), max(e.High, 0)
		return e
	}
	// The end nearer zero inverts the test itself. Tasks that all agree have no spread, so the end
	// also allows for the share of unseen tasks that could lean as far the other way.
	n, z2, size := float64(len(differences)), critical*critical, math.Abs(e.Value)
	near := min(size-math.Sqrt(z2*stat.Moment(2, differences, nil)/(n-z2)), size*(n-z2)/(n+z2))
	if e.Value > 0 {
		e.Low = near
	} else {
		e.High = -near
	}
	return e
}

// detectable is the smallest true difference that pairedTest finds four times in five at this level, or nil if
// there is none. The variance is at least that of the difference itself, so it is never zero. The difference
// comes in grains: 1 if it changes whole tasks, and 1/samples if it changes samples one by one.
func detectable(differences []float64, level, grain float64) *float64 {
	if smallestP(len(differences)) >= level {
		return nil
	}
	seen := stat.Variance(differences, nil)
	zLevel, zPower := distuv.UnitNormal.Quantile(1-level/2), distuv.UnitNormal.Quantile(power)
	missed := func(d float64) bool {
		// A changed task loses its noise. A changed sample leaves that of the task's other samples, which adds.
		own := grain * d * (1 - d)
		variance := min(seen+own-grain*min(seen, own), 1-d*d)
		return d*math.Sqrt(float64(len(differences))) < zLevel*math.Sqrt(variance+d*d)+zPower*math.Sqrt(variance)
	}
	if missed(1) {
		return nil
	}
	// The normal curve overlooks the grain: one more makes up for it.
	return new(min(1, bisect(0, 1, missed)+grain/float64(len(differences))))
}

// holm corrects p-values so that the chance of any false claim among them is at most the level.
func holm(ps []float64) []float64 {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	corrected, highest := make([]float64, len(ps)), 0.0
	for rank, i := range order {
		highest = max(highest, min(1, float64(len(ps)-rank)*ps[i]))
		corrected[i] = highest
	}
	return corrected
}
