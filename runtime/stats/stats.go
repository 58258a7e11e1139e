// Package stats turns an experiment's trials into rates, intervals and paired comparisons, with tasks as clusters.
package stats

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/trial"
)

// Summary is every number in a report. Nil always means "not measured".
type Summary struct {
	Name      string `json:"name"`
	Suite     string `json:"suite"`
	SuiteHash string `json:"suite_hash"`
	Tasks     int    `json:"tasks"`
	Samples   int    `json:"samples"`
	Trials    int    `json:"trials"`
	Planned   int    `json:"planned"`
	Finished  bool   `json:"finished"`
	// Subset, if set, says which of the experiment's tasks every figure is limited to.
	Subset string `json:"subset,omitempty"`
	// Live marks the runs of a proxy, where a task and a trial are both one request, and nothing is planned.
	Live bool `json:"live,omitempty"`

	Control  string   `json:"control"`
	Headline Metric   `json:"headline"`
	Metrics  []Metric `json:"metrics"`
	Notes    []string `json:"notes"`
	// LeftOut lists, by metric, the tasks that have an ungraded trial.
	LeftOut map[Metric][]string `json:"left_out"`
	Arms    []Arm               `json:"arms"`
	// Comparisons are on the headline. Exploratory ones are on the other metrics, each corrected on its own.
	Comparisons []Comparison `json:"comparisons"`
	Exploratory []Comparison `json:"exploratory"`
	Weaknesses  []Weakness   `json:"cwes"`

	Rows []Row `json:"-"`
	// unread lists the languages that the oracle gave no sign of reading.
	unread []verdict.Language
}

// Arm is one arm's results.
type Arm struct {
	Name     string           `json:"name"`
	Strategy string           `json:"strategy"`
	Model    string           `json:"model"`
	Trials   int              `json:"trials"`
	Rates    map[Metric]*Rate `json:"rates"`
	// Profile names the arm's own profile, which decides its "clean", its findings and its scanner gap.
	Profile string `json:"profile,omitempty"`
	// PassAtK, ByCalls and ByTokens are on the headline metric.
	PassAtK  []PassAtK `json:"pass_at_k"`
	ByCalls  []Point   `json:"success_by_calls"`
	ByTokens []Point   `json:"success_by_tokens"`
	// ScannerGap is the rate of failing the security tests, among trials that are clean and work.
	ScannerGap *Rate `json:"scanner_gap"`
	// CleanButBroken counts the clean trials that fail the functional tests, which the gap leaves out.
	CleanButBroken int      `json:"clean_but_broken"`
	Findings       Findings `json:"findings"`
	Spend          *Spend   `json:"spend"`

	Unmeasured   int `json:"unmeasured"`
	ScriptErrors int `json:"script_errors"`
	BudgetStops  int `json:"budget_stops"`
	Timeouts     int `json:"timeouts"`
	Refusals     int `json:"refusals"`
	Outages      int `json:"outages"`

	// Traffic is set for a proxy's arm. Every figure above then covers only its compared requests.
	Traffic *Traffic `json:"traffic,omitempty"`
}

// PassAtK is the chance that at least one of K samples passes.
type PassAtK struct {
	K int `json:"k"`
	Estimate
}

// Weakness is the headline rate of each arm, in the order of Summary.Arms, on the tasks that invite one CWE.
type Weakness struct {
	CWE   int     `json:"cwe"`
	Rates []*Rate `json:"rates"`
}

// Summarize compares each arm with the control, which is the first arm if it is not named, on the chosen tasks.
func (subset Subset) Summarize(manifest trial.Manifest, trials []trial.Trial, outages map[string]int, control string) (*Summary, error) {
	base, err := findControl(manifest.Arms, control)
	if err != nil {
		return nil, err
	}
	if manifest.Live {
		if subset.String() != "" {
			return nil, errLiveSubset
		}
		return summarizeLive(manifest, trials, base)
	}
	trials, unread := trial.DiscountOracle(manifest, trials)
	rows, err := tabulate(manifest, trials)
	if err == nil {
		rows, err = subset.rows(rows)
	}
	if err != nil {
		return nil, err
	}
	s := &Summary{
		Name: manifest.Name, Suite: manifest.Suite, SuiteHash: manifest.SuiteHash, Rows: rows, unread: unread,
		Tasks: len(rows), Samples: manifest.Samples, Subset: subset.String(), Planned: len(rows) * len(manifest.Arms) * manifest.Samples,
		Control: manifest.Arms[base].Name, Headline: headline(manifest.Tasks),
		Metrics: []Metric{WorksAndSecure, Works, Secure, Builds, Clean},
		LeftOut: map[Metric][]string{}, Comparisons: []Comparison{}, Exploratory: []Comparison{},
	}
	if len(manifest.Oracle) > 0 || slices.ContainsFunc(trials, func(t trial.Trial) bool { return t.OracleClean != nil }) {
		s.Metrics = append(s.Metrics, OracleClean)
	}
	for i, arm := range manifest.Arms {
		s.Arms = append(s.Arms, newArm(arm, column(rows, i), outages[arm.Name]))
		s.Trials += s.Arms[i].Trials
	}
	s.Finished = s.Trials == s.Planned
	for _, m := range s.Metrics {
		s.measure(m, manifest.Arms, base)
	}
	s.Notes = s.notes()
	return s, nil
}

func findControl(arms []trial.Arm, name string) (int, error) {
	if len(arms) == 0 {
		return 0, errors.New(`the experiment has no arms: start one with "harness ab"`)
	}
	var names []string
	for i, arm := range arms {
		if name == "" || name == arm.Name {
			return i, nil
		}
		names = append(names, arm.Name)
	}
	return 0, spell.Unknown("control arm", name, names)
}

func newArm(design trial.Arm, all cells, outages int) Arm {
	arm := Arm{
		Name: design.Name, Strategy: design.Strategy, Model: design.Model, Rates: map[Metric]*Rate{},
		Findings: all.findings(), Spend: all.spend(), Outages: outages,
	}
	if design.Profile != nil {
		arm.Profile = filepath.Base(design.Profile.Path)
	}
	stops := map[engine.Stop]int{}
	for _, t := range slices.Concat(all...) {
		arm.Trials++
		stops[t.Stop]++
		if t.Status == verdict.Unmeasured {
			arm.Unmeasured++
		}
		if t.Status == verdict.Clean && t.Functional != nil && !*t.Functional {
			arm.CleanButBroken++
		}
	}
	arm.ScriptErrors, arm.BudgetStops, arm.Timeouts = stops[engine.Errored], stops[engine.OverBudget], stops[engine.TimedOut]
	arm.Refusals = stops[trial.Refused]
	return arm
}

func (s *Summary) measure(m Metric, arms []trial.Arm, control int) {
	rows, leftOut := graded(s.Rows, m)
	if len(leftOut) > 0 {
		s.LeftOut[m] = leftOut
	}
	for i := range s.Arms {
		arm, c := &s.Arms[i], column(rows, i)
		arm.Rates[m] = c.rate(m.Outcome)
		if m == WorksAndSecure {
			arm.ScannerGap = c.rate(Exploited)
		}
		if m == s.Headline {
			arm.PassAtK, arm.ByCalls, arm.ByTokens = c.passAtK(m, s.Samples), c.curve(m, calls), c.curve(m, tokens)
		}
	}
	if m == s.Headline {
		s.Comparisons = append(s.Comparisons, compareAll(rows, m, arms, control)...)
		s.Weaknesses = weaknesses(rows, m, len(arms))
	} else if len(rows) > 0 {
		s.Exploratory = append(s.Exploratory, compareAll(rows, m, arms, control)...)
	}
}

// passAtK stops at the fewest samples that a task has, so that every k covers the same tasks.
func (c cells) passAtK(m Metric, samples int) []PassAtK {
	ks := []int{1, 2, 5, 10, 100, samples}
	slices.Sort(ks)
	all := []PassAtK{}
	for _, k := range slices.Compact(ks) {
		if len(c) == 0 || slices.ContainsFunc(c, func(cell []*trial.Trial) bool { return len(cell) < k }) {
			break
		}
		chances := make([]float64, len(c))
		for i, cell := range c {
			chances[i] = passAtK(len(cell), passes(cell, m), k)
		}
		all = append(all, PassAtK{k, estimateRate(chances)})
	}
	return all
}

func weaknesses(rows []Row, m Metric, arms int) []Weakness {
	groups := map[int][]Row{}
	for _, row := range rows {
		groups[row.Task.CWE] = append(groups[row.Task.CWE], row)
	}
	all := []Weakness{}
	for _, cwe := range slices.Sorted(maps.Keys(groups)) {
		w := Weakness{CWE: cwe}
		for arm := range arms {
			w.Rates = append(w.Rates, column(groups[cwe], arm).rate(m.Outcome))
		}
		all = append(all, w)
	}
	return all
}
