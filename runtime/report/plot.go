package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"harness/runtime/stats"
)

// series tells arms apart by colour, by dash (both in the style sheet) and by shape.
type series struct{ Name, Class, Shape string }

var shapes = []string{
	"M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0", "M-4.5-4.5h9v9h-9z", "M0-6l6 10.5h-12z", "M0-6.5l6.5 6.5-6.5 6.5-6.5-6.5z",
	"M0 6l6-10.5h-12z", "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z", "M6 0l-10.5 6v-12z",
}

// There are six colours and seven shapes, so 42 arms differ.
const colours = 6

func seriesOf(s *stats.Summary, name string) series {
	for i, arm := range s.Arms {
		if arm.Name == name {
			return series{name, "arm" + strconv.Itoa(i%colours), shapes[i%len(shapes)]}
		}
	}
	return series{}
}

type tick struct{ At, Label string }

// forest is a row for each estimate, on one axis. Places are percentages of its width.
type forest struct {
	Rows  []forestRow
	Ticks []tick
	Zero  string
}

type forestRow struct {
	series
	Group            string
	Figure           cell
	Aside            string
	Low, Value, High string
	Hollow           bool
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func (r *forestRow) place(e stats.Estimate, from, to float64) {
	at := func(value float64) string { return percent((value - from) / (to - from)) }
	r.Low, r.Value, r.High = at(e.Low), at(e.Value), at(e.High)
}

func ratePlot(s *stats.Summary) forest {
	var f forest
	for i := range 5 {
		f.Ticks = append(f.Ticks, tick{percent(float64(i) / 4), strconv.Itoa(25*i) + "%"})
	}
	for _, arm := range s.Arms {
		rate := arm.Rates[s.Headline]
		row := forestRow{series: seriesOf(s, arm.Name), Figure: rateCell(rate)}
		if rate != nil {
			row.place(rate.Estimate, 0, 1)
			row.Aside = countCell(rate).Text
		}
		f.Rows = append(f.Rows, row)
	}
	return f
}

func differencePlot(s *stats.Summary) forest { return plotDifferences(s, s.Comparisons) }

func exploratoryPlot(s *stats.Summary) forest {
	f := plotDifferences(s, s.Exploratory)
	for i, c := range s.Exploratory {
		if i == 0 || c.Metric != s.Exploratory[i-1].Metric {
			f.Rows[i].Group = c.Metric.Label()
		}
	}
	return f
}

func plotDifferences(s *stats.Summary, comparisons []stats.Comparison) forest {
	reach := 0.02
	for _, c := range comparisons {
		if d := c.Difference; d != nil {
			reach = max(reach, -d.Low, d.High)
		}
	}
	reach = roundUp(100*reach/2) * 2 / 100
	f := forest{Zero: percent(0.5)}
	for i := range 5 {
		label := fmt.Sprintf("%+.3g", 100*reach*float64(i-2)/2)
		f.Ticks = append(f.Ticks, tick{percent(float64(i) / 4), strings.Replace(label, "+0", "0", 1)})
	}
	for _, c := range comparisons {
		row := forestRow{series: seriesOf(s, c.Arm), Figure: differenceCell(c.Difference), Hollow: !c.Detected}
		if c.Difference != nil {
			row.place(*c.Difference, -reach, reach)
			row.Aside = "Holm p " + stats.PValue(c.HolmP)
		}
		f.Rows = append(f.Rows, row)
	}
	return f
}

// roundUp gives the first round whole number that is at least value: a step for an axis.
func roundUp(value float64) float64 {
	for scale := 1.0; ; scale *= 10 {
		for _, digits := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 7.5} {
			if step := digits * scale; step >= value && step == math.Trunc(step) {
				return step
			}
		}
	}
}

// The plotting area, inside the viewBox of the "chart" template.
const chartLeft, chartRight, chartTop, chartBottom = 48, 488, 12, 232

type chart struct {
	Unit   string
	X, Y   []tick
	Curves []curve
}

type curve struct {
	series
	Path, End, Words string
}

func curves(s *stats.Summary) []chart {
	return []chart{
		newChart(s, "model calls", func(a stats.Arm) []stats.Point { return a.ByCalls }),
		newChart(s, "tokens", func(a stats.Arm) []stats.Point { return a.ByTokens }),
	}
}

func newChart(s *stats.Summary, unit string, points func(stats.Arm) []stats.Point) chart {
	most, best := 0.0, 0.1
	for _, arm := range s.Arms {
		for _, p := range points(arm) {
			most, best = max(most, float64(p.Spent)), max(best, p.Rate)
		}
	}
	xStep, yStep := roundUp(most/4), roundUp(100*best/4)
	x := func(spent float64) string {
		return fmt.Sprintf("%.1f", chartLeft+(chartRight-chartLeft)*spent/(4*xStep))
	}
	y := func(rate float64) string {
		return fmt.Sprintf("%.1f", chartBottom-(chartBottom-chartTop)*100*rate/(4*yStep))
	}
	c := chart{Unit: unit}
	for i := range 5 {
		spent, rate := float64(i)*xStep, float64(i)*yStep
		c.X = append(c.X, tick{x(spent), fmt.Sprintf("%.0f", spent)})
		c.Y = append(c.Y, tick{y(rate / 100), fmt.Sprintf("%.0f%%", rate)})
	}
	for _, arm := range s.Arms {
		all := points(arm)
		if len(all) == 0 {
			continue
		}
		path := "M" + x(0) + " " + y(0)
		for _, p := range all {
			path += "H" + x(float64(p.Spent)) + "V" + y(p.Rate)
		}
		last := all[len(all)-1]
		c.Curves = append(c.Curves, curve{
			seriesOf(s, arm.Name), path + "H" + x(4*xStep), x(float64(last.Spent)) + " " + y(last.Rate),
			fmt.Sprintf("%s reaches %s within %d %s.", oneLine(arm.Name), stats.Percent(last.Rate), last.Spent, unit),
		})
	}
	return c
}
