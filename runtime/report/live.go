package report

import (
	"fmt"
	"slices"
	"strconv"

	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/stats"
	"harness/runtime/trial"
)

const liveRateNote = "The share of compared requests in which all the code left clean. Ranges are 95% intervals."

func liveDesign(s *stats.Summary) string {
	compared := 0
	for _, arm := range s.Arms {
		compared += arm.Traffic.Compared
	}
	return fmt.Sprintf("%s, %s with code. Compared: %d, whose strategy was drawn at random and was given code to repair.",
		spell.Count(len(s.Arms), "arm"), spell.Count(s.Trials, "request"), compared)
}

func liveHeadlineTable(s *stats.Summary) table {
	return byArm(s, "Headline: clean", liveRateNote, []string{"clean", "requests"}, func(arm stats.Arm) []cell {
		return []cell{rateCell(arm.Rates[stats.Clean]), {Text: countCell(arm.Rates[stats.Clean]).Text}}
	})
}

func liveArmTables(s *stats.Summary) []table {
	traffic := byArm(s, "Requests with code",
		"Each request is in one column after the first. Code that was clean on arrival, or was only scanned, never reached a strategy.",
		[]string{"all", "chosen by client", "clean on arrival", "only scanned", "compared"}, func(a stats.Arm) []cell {
			t := a.Traffic
			return []cell{number(t.Requests), number(t.Chosen), number(t.CleanOnArrival), number(t.OnlyScanned), number(t.Compared)}
		})
	spend := spendTable(s)
	spend.Title = "Spent on a compared request"
	spend.Note = "Calls and tokens are those of the repairs. Seconds cover the whole request."
	// A client chooses the model, so no price is known.
	cost := slices.Index(spend.Header, "cost")
	spend.Header = slices.Delete(spend.Header, cost, cost+1)
	for i, row := range spend.Rows {
		spend.Rows[i] = slices.Delete(row, cost, cost+1)
	}
	trouble := byArm(s, "Trouble", "These count compared requests, which all stay in the rates. An interrupted request is never clean.",
		[]string{"unmeasured", "interrupted", "failed repairs", "script errors", "budget stops", "time-outs"}, func(a stats.Arm) []cell {
			return []cell{
				number(a.Unmeasured), number(a.Traffic.Interrupted), number(a.Traffic.Failed), number(a.ScriptErrors),
				number(a.BudgetStops), number(a.Timeouts),
			}
		})
	return []table{traffic, spend, trouble}
}

func liveComparisonTable(s *stats.Summary) table {
	t := table{
		Title:  "Difference from " + s.Control,
		Note:   "In percentage points, unpaired, over the periods in which both arms were drawn. Each 95% interval stands alone; the p-value is corrected for the number of arms, and decides.",
		Header: []string{"arm", "difference", "Holm p", "requests", "control's", "periods"},
	}
	for _, c := range s.Comparisons {
		p, u := "-", c.Unpaired
		if c.Difference != nil {
			p = stats.PValue(c.HolmP)
		}
		t.Rows = append(t.Rows, []cell{{Text: c.Arm}, differenceCell(c.Difference), {Text: p}, number(u.Requests), number(u.ControlRequests), number(u.Periods)})
	}
	return t
}

// addTraffic adds the rows that only a proxy's arm has to a CSV file.
func addTraffic(add func(metric string, fields ...string), t *stats.Traffic) {
	add("requests", strconv.Itoa(t.Requests))
	add("chosen_by_client", strconv.Itoa(t.Chosen))
	add("clean_on_arrival", strconv.Itoa(t.CleanOnArrival))
	add("only_scanned", strconv.Itoa(t.OnlyScanned))
	add("compared", strconv.Itoa(t.Compared))
	add("interrupted", strconv.Itoa(t.Interrupted))
	add("failed_repairs", strconv.Itoa(t.Failed))
}

// standing says how a request counts.
func standing(t *trial.Trial) string {
	switch r := t.Request; {
	case !r.Drawn:
		return "chosen by client"
	case !r.Compared() && t.Status == verdict.Clean:
		return "clean on arrival"
	case !r.Compared():
		return "only scanned"
	case r.Interrupted:
		return "compared, interrupted"
	}
	return "compared"
}

type requestView struct {
	*trial.Trial
	Standing, Spent, Conversation string
	Pieces                        []pieceView
}

type pieceView struct {
	trial.Piece
	Number int
	Diff   []diffLine
	traceView
}

func newRequestView(t *trial.Trial, detail trial.Detail) requestView {
	v := requestView{Trial: t, Standing: standing(t), Spent: spent(t), Conversation: detail.Conversation}
	for i, piece := range detail.Pieces {
		v.Pieces = append(v.Pieces, pieceView{piece, i + 1, diff(piece.Before.Code, piece.After.Code), newTraceView(piece.Trace)})
	}
	return v
}
