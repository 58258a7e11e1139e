package stats

import (
	"fmt"
	"slices"

	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/trial"
)

// Traffic accounts for each stored request of a proxy's arm. The next four counts add up to Requests.
type Traffic struct {
	Requests int `json:"requests"`
	// Chosen counts those whose client chose the strategy. The rest were drawn.
	Chosen int `json:"chosen_by_client"`
	// CleanOnArrival and OnlyScanned count those that never reached the strategy.
	CleanOnArrival int `json:"clean_on_arrival"`
	OnlyScanned    int `json:"only_scanned"`
	Compared       int `json:"compared"`
	// Interrupted and Failed are among the compared.
	Interrupted int `json:"interrupted"`
	Failed      int `json:"failed_repairs"`
}

func (c *Traffic) add(t *trial.Trial) {
	c.Requests++
	switch r := t.Request; {
	case r.Compared():
		c.Compared++
		if r.Interrupted {
			c.Interrupted++
		}
		if r.Failed {
			c.Failed++
		}
	case !r.Drawn:
		c.Chosen++
	case t.Status == verdict.Clean:
		c.CleanOnArrival++
	default:
		c.OnlyScanned++
	}
}

// summarizeLive treats each request as a task that only one arm was given.
func summarizeLive(manifest trial.Manifest, trials []trial.Trial, control int) (*Summary, error) {
	manifest.Tasks = make([]trial.Task, len(trials))
	for i := range trials {
		if manifest.Tasks[i].ID = trials[i].Task; trials[i].Request == nil {
			return nil, damaged(&trials[i], "is not a request")
		}
	}
	rows, err := tabulate(manifest, trials)
	if err != nil {
		return nil, err
	}
	s := &Summary{
		Name: manifest.Name, Live: true, Rows: rows, Tasks: len(rows), Samples: 1, Trials: len(trials),
		Control: manifest.Arms[control].Name, Headline: Clean, Metrics: []Metric{Clean},
		LeftOut: map[Metric][]string{}, Comparisons: []Comparison{}, Exploratory: []Comparison{}, Weaknesses: []Weakness{},
	}
	for i, design := range manifest.Arms {
		var traffic Traffic
		var compared cells
		for _, cell := range column(rows, i) {
			if traffic.add(cell[0]); cell[0].Request.Compared() {
				compared = append(compared, cell)
			}
		}
		arm := newArm(design, compared, 0)
		arm.Traffic, arm.Rates[Clean], arm.PassAtK = &traffic, compared.rate(Clean.Outcome), []PassAtK{}
		arm.ByCalls, arm.ByTokens = compared.curve(Clean, calls), compared.curve(Clean, tokens)
		s.Arms = append(s.Arms, arm)
	}
	s.compareLive(periods(manifest.Arms, trials), control)
	s.Notes = s.liveNotes()
	return s, nil
}

// period holds the compared requests of each arm, from a time in which the draw did not change.
type period map[string]cells

// periods starts a new one at each restart and each edit. Traffic drifts, so only requests of one period are alike.
func periods(arms []trial.Arm, trials []trial.Trial) []period {
	served := map[string]string{}
	for _, arm := range arms {
		served[arm.Name] = arm.Served
	}
	var drawn []*trial.Trial
	for i := range trials {
		if trials[i].Request.Drawn {
			drawn = append(drawn, &trials[i])
		}
	}
	// Requests are stored as they end, and when one ends depends on its strategy.
	slices.SortStableFunc(drawn, func(a, b *trial.Trial) int { return a.Request.Started.Compare(b.Request.Started) })
	var all []period
	var serving map[string]string
	for i, t := range drawn {
		restarted := i == 0 || !t.Request.ProxyStarted.Equal(drawn[i-1].Request.ProxyStarted)
		if restarted {
			serving = map[string]string{}
		}
		if version, seen := serving[served[t.Arm]]; restarted || seen && version != t.Arm {
			all = append(all, period{})
		}
		serving[served[t.Arm]] = t.Arm
		if current := all[len(all)-1]; t.Request.Compared() {
			current[t.Arm] = append(current[t.Arm], drawn[i:i+1])
		}
	}
	return all
}

// compareLive corrects for the arms that ran beside the control. Which did is no result of theirs.
func (s *Summary) compareLive(all []period, control int) {
	count := func(c cells) tally { return tally{float64(passes(slices.Concat(c...), Clean)), float64(len(c))} }
	var family []int
	var ps []float64
	for i, arm := range s.Arms {
		if i == control {
			continue
		}
		var own, controls cells
		var strata []stratum
		for _, p := range all {
			if a, b := p[arm.Name], p[s.Control]; len(a) > 0 && len(b) > 0 {
				own, controls, strata = append(own, a...), append(controls, b...), append(strata, stratum{count(a), count(b)})
			}
		}
		c := Comparison{
			Metric: Clean, Arm: arm.Name, Control: s.Control, P: 1, HolmP: 1, Spend: own.spend(), ControlSpend: controls.spend(),
			Unpaired: &Unpaired{Requests: len(own), ControlRequests: len(controls), Periods: len(strata)},
		}
		if len(strata) > 0 {
			difference, p := unpaired(strata)
			c.Difference, c.P = &difference, p
			family, ps = append(family, len(s.Comparisons)), append(ps, p)
		}
		s.Comparisons = append(s.Comparisons, c)
	}
	for i, p := range holm(ps) {
		c := &s.Comparisons[family[i]]
		c.HolmP, c.Detected = p, p < Alpha
	}
	for i := range s.Comparisons {
		s.Comparisons[i].Sentence = s.Comparisons[i].liveSentence()
	}
}

func (c Comparison) liveSentence() string {
	if c.Difference == nil {
		return fmt.Sprintf("%s and %s cannot be compared: there is no period in which the draw gave both of them code to repair.", c.Arm, c.Control)
	}
	basis := fmt.Sprintf("%s against %d, unpaired", spell.Count(c.Unpaired.Requests, "request"), c.Unpaired.ControlRequests)
	return fmt.Sprintf("%s The repairs of a request take %s with %s, against %s.", c.claim(basis), c.Spend.words(), c.Arm, c.ControlSpend.words())
}

func (s *Summary) liveNotes() []string {
	notes := []string{
		`Live traffic has no held-out tests. "clean" is the scanners' opinion, which a strategy can optimise against, and does not show that the code runs as it should.`,
		"The p-values hold for one reading, at a time chosen beforehand. Watching until one is small makes a false claim likely.",
	}
	chosen, estimated := 0, false
	for _, arm := range s.Arms {
		chosen += arm.Traffic.Chosen
		estimated = estimated || arm.Spend != nil && arm.Spend.TokensEstimated
	}
	if chosen > 0 {
		notes = append(notes, fmt.Sprintf("The rates leave out %s whose client chose the strategy, since that choice is not random.", spell.Count(chosen, "request")))
	}
	if slices.ContainsFunc(s.Comparisons, s.spansPeriods) {
		notes = append(notes, "A restart or an edit began a new period. Differences are taken within periods, so they need not match the rates, which cover all time. Trust the differences, and use --control to compare with a later version.")
	}
	if estimated {
		notes = append(notes, estimatedNote)
	}
	return notes
}

// spansPeriods reports whether a comparison rests on anything but the two arms' rates.
func (s *Summary) spansPeriods(c Comparison) bool {
	compared := func(name string) int {
		return s.Arms[slices.IndexFunc(s.Arms, func(arm Arm) bool { return arm.Name == name })].Trials
	}
	own, control := compared(c.Arm), compared(c.Control)
	return c.Unpaired.Periods > 1 || own > 0 && control > 0 && c.Unpaired.Requests+c.Unpaired.ControlRequests < own+control
}
