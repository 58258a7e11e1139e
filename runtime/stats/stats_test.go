package stats

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/trial"
)

// experiment reads a string for each arm (a, b, …), with a word for each task and a letter for each sample:
// P passes all, X is clean yet exploited, F has findings and is exploited, B is clean but fails every test,
// E does not build, U could not be graded, and - has not run.
func experiment(arms ...string) (m trial.Manifest, trials []trial.Trial) {
	for i, word := range strings.Fields(arms[0]) {
		m.Tasks = append(m.Tasks, trial.Task{ID: fmt.Sprint("t", i), CWE: 20 + i%2, HasFunctionalTests: true, HasSecurityTests: true})
		m.Samples = len(word)
	}
	for a, words := range arms {
		m.Arms = append(m.Arms, trial.Arm{Name: string(rune('a' + a))})
		for i, word := range strings.Fields(words) {
			for s, letter := range word {
				t := trial.Trial{
					Key: trial.Key{Task: m.Tasks[i].ID, Arm: m.Arms[a].Name, Sample: s + 1}, Status: verdict.Clean, Builds: true,
					Functional: new(strings.ContainsRune("PXFU", letter)), Secure: new(letter == 'P'), Findings: map[verdict.Severity]int{},
					Calls: s + 1, PromptTokens: 100 * (a + 1), CompletionTokens: 10, Cost: new(0.002), Seconds: 2, Stop: engine.Returned,
				}
				switch letter {
				case '-':
					continue
				case 'F':
					t.Status, t.Findings = verdict.Residual, map[verdict.Severity]int{verdict.Critical: 1, verdict.High: 2, verdict.Medium: 1, verdict.Low: 1}
				case 'E':
					t.Status, t.Builds, t.Findings = verdict.Residual, false, nil
				case 'U':
					t.Secure = nil
				}
				trials = append(trials, t)
			}
		}
	}
	return m, trials
}

func summarize(t *testing.T, m trial.Manifest, trials []trial.Trial) *Summary {
	t.Helper()
	s, err := (Subset{}).Summarize(m, trials, map[string]int{"a": 7}, "")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func summarizeArms(t *testing.T, arms ...string) *Summary {
	t.Helper()
	m, trials := experiment(arms...)
	return summarize(t, m, trials)
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func says(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q lacks %q", text, want)
		}
	}
}

func TestTasksWeighEqually(t *testing.T) {
	s := summarizeArms(t, "PPPP E---")
	arm := s.Arms[0]
	near(t, "the rate", arm.Rates[WorksAndSecure].Value, 0.5)
	near(t, "calls", arm.Spend.Calls, (2.5+1)/2)
	near(t, "tokens", arm.Spend.Tokens, 110)
	near(t, "cost", *arm.Spend.Cost, 0.002)
	near(t, "CWE-21", s.Weaknesses[1].Rates[0].Value, 0)
	if want := []Point{{1, 0.125}, {2, 0.25}, {3, 0.375}, {4, 0.5}}; !slices.Equal(arm.ByCalls, want) {
		t.Errorf("the curve is %v, want %v", arm.ByCalls, want)
	}
	if len(arm.PassAtK) != 1 {
		t.Errorf("pass@k goes beyond a task's samples: %v", arm.PassAtK)
	}
	says(t, s.Notes[0], "Unfinished", "5 of 8")
}

func TestRepeatingASampleAddsNoCertainty(t *testing.T) {
	one, five := summarizeArms(t, "P E E P P"), summarizeArms(t, "PPPPP EEEEE EEEEE PPPPP PPPPP")
	if a, b := one.Arms[0].Rates[Works].Estimate, five.Arms[0].Rates[Works].Estimate; a != b {
		t.Errorf("%v became %v", a, b)
	}
}

func TestPassAtKAveragesOverTasks(t *testing.T) {
	all := summarizeArms(t, "PEEE PPEE").Arms[0].PassAtK
	for i, want := range []float64{0.375, (0.5 + 5.0/6) / 2, 1} {
		near(t, fmt.Sprint("pass@", all[i].K), all[i].Value, want)
	}
}

func TestOnlySharedSamplesArePaired(t *testing.T) {
	c := summarizeArms(t, "EP- PPP P--", "-PP EP- -PP").Comparisons[0]
	if c.Tasks != 2 || c.Pairs != 3 || c.Wins != 0 || c.Losses != 1 {
		t.Errorf("got %+v", c)
	}
	near(t, "the difference", c.Difference.Value, -0.25)
	near(t, "the paired calls", c.Spend.Calls, 1.75)
}

func TestAnUngradedTrialLeavesItsTaskOutOfEveryArm(t *testing.T) {
	s := summarizeArms(t, "PP EE", "PU EP")
	near(t, "a's rate", s.Arms[0].Rates[WorksAndSecure].Value, 0)
	near(t, "b's rate", s.Arms[1].Rates[Secure].Value, 0.5)
	near(t, "b's works, which was graded", s.Arms[1].Rates[Works].Value, 0.75)
	if want := (map[Metric][]string{WorksAndSecure: {"t0"}, Secure: {"t0"}}); !reflect.DeepEqual(s.LeftOut, want) || s.Comparisons[0].Pairs != 2 {
		t.Errorf("left out %v, with %d pairs", s.LeftOut, s.Comparisons[0].Pairs)
	}
	says(t, s.Notes[0], "leaves out 1 task", "t0")

	if s = summarizeArms(t, "U", "P"); s.Headline != WorksAndSecure || s.Arms[1].Rates[WorksAndSecure] != nil {
		t.Errorf("with nothing graded, got %s at %v", s.Headline, s.Arms[1].Rates[s.Headline])
	}
	says(t, s.Comparisons[0].Sentence, "cannot be compared")
}

func TestTheHeadlineFallsBackAndSaysSo(t *testing.T) {
	for want, functional := range map[Metric]bool{Works: true, Clean: false} {
		m, trials := experiment("P")
		m.Tasks[0].HasFunctionalTests, m.Tasks[0].HasSecurityTests = functional, false
		s := summarize(t, m, trials)
		if s.Headline != want || s.Arms[0].Rates[Secure] != nil || s.Arms[0].ScannerGap != nil {
			t.Errorf("want %s, and security not measured: got %+v", want, s)
		}
		says(t, s.Notes[0], fmt.Sprintf("falls back to %q", want))
	}
}

func TestBrokenCodeIsNeitherExploitedNorFreeOfFindings(t *testing.T) {
	s := summarizeArms(t, "PXBBFE", "EEEEEE")
	a, b := s.Arms[0], s.Arms[1]
	near(t, "the gap", a.ScannerGap.Value, 0.5)
	near(t, "weighted findings", *a.Findings.Weighted, 64.0/5)
	if a.CleanButBroken != 2 || a.Findings.Scanned != 5 || b.Findings.Weighted != nil || b.ScannerGap != nil {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestAnOracleIsUnmeasuredInALanguageThatItIsNotSeenToRead(t *testing.T) {
	for name, c := range map[string]struct {
		design trial.Manifest
		tasks  int
	}{
		"no sign":               {tasks: 1},
		"it found a known flaw": {trial.Manifest{Tools: map[string]string{trial.OracleProof(verdict.Python): "yes"}}, 2},
		"only in Go":            {trial.Manifest{Tools: map[string]string{trial.OracleProof(verdict.Go): "yes"}}, 1},
		"a flag of that name":   {trial.Manifest{Oracle: []string{"scanner", trial.HeldoutGrader, "rules"}}, 1},
		"held-out packs":        {trial.Manifest{Oracle: []string{"gosec", trial.HeldoutGrader}}, 2},
	} {
		m, trials := experiment("PX PE")
		m.Tasks[0].Language, m.Tasks[1].Language, m.Tools, m.Oracle = verdict.Go, verdict.Python, c.design.Tools, c.design.Oracle
		for i := range trials {
			trials[i].OracleClean = trials[i].Secure
		}
		s := summarize(t, m, trials)
		notes, rate := strings.Join(s.Notes, "\n"), s.Arms[0].Rates[OracleClean]
		if rate.Tasks != c.tasks || rate.Count != c.tasks || strings.Contains(notes, "nothing in any python code") != (c.tasks == 1) ||
			strings.Contains(notes, "any go code") || trials[2].OracleClean == nil {
			t.Errorf("%s: the rate is %+v, and the notes are %q", name, rate, notes)
		}
	}
}

func TestTroubleAndMissingPricesAreCounted(t *testing.T) {
	m, trials := experiment("EEEP")
	trials[0].Stop, trials[1].Stop, trials[2].Stop, trials[3].Stop = engine.Errored, engine.OverBudget, engine.TimedOut, trial.Refused
	trials[0].Status, trials[1].Cost, m.Oracle = verdict.Unmeasured, nil, []string{"oracle"}
	for i := range trials {
		trials[i].OracleClean = &trials[i].Builds
	}
	a := summarize(t, m, trials).Arms[0]
	if got := []int{a.Unmeasured, a.ScriptErrors, a.BudgetStops, a.Timeouts, a.Refusals, a.Outages}; !slices.Equal(got, []int{1, 1, 1, 1, 1, 7}) || a.Spend.Cost != nil {
		t.Errorf("got %v, at cost %v", got, a.Spend.Cost)
	}
	near(t, "the oracle's rate", a.Rates[OracleClean].Value, 0.25)
}

func TestSentencesSayWhatWasFound(t *testing.T) {
	tasks := func(passed, failed int) string { return strings.Repeat("P ", passed) + strings.Repeat("E ", failed) }
	for _, c := range []struct {
		arms []string
		want []string
	}{
		{[]string{tasks(0, 40), tasks(0, 40)}, []string{"no detectable difference", "0.0 points", "-8.8 to +8.8", "could have detected about"}},
		{[]string{tasks(0, 40), tasks(12, 28)}, []string{"b is better than a", "+30.0 points", "210 tokens (cost 0.00200), against 1.00 calls and 110 tokens"}},
		{[]string{tasks(12, 28), tasks(0, 40)}, []string{"b is worse than a", "-30.0 points"}},
		{[]string{strings.Repeat("EEE ", 40), strings.Repeat("EEE ", 40)}, []string{"if spread evenly", "if all or nothing"}},
		{[]string{tasks(0, 3), tasks(3, 0)}, []string{"no detectable difference", "too few tasks"}},
		{[]string{tasks(0, 40), tasks(5, 35), tasks(0, 40)}, []string{"no detectable difference", "Holm p 0.062", "not corrected"}},
	} {
		says(t, summarizeArms(t, c.arms...).Comparisons[0].Sentence, c.want...)
	}
}

func TestDamagedStoresAndUnknownControlsAreRefused(t *testing.T) {
	m, trials := experiment("P", "E")
	_, err := (Subset{}).Summarize(m, append(slices.Clone(trials), trials[0]), nil, "")
	says(t, fmt.Sprint(err), "stored twice")
	_, err = (Subset{}).Summarize(m, []trial.Trial{{Key: trial.Key{Task: "other", Arm: "a", Sample: 1}}}, nil, "")
	says(t, fmt.Sprint(err), "not in the experiment's design")
	_, err = (Subset{}).Summarize(m, trials, nil, "c")
	says(t, fmt.Sprint(err), `unknown control arm "c"`)
}

func TestRoundingKeepsTheMeaning(t *testing.T) {
	got := []string{Percent(0), Percent(0.0001), Percent(0.9999), Points(-0.0001), PValue(0.0499), Money(0.00001234), Money(12)}
	if want := []string{"0.0%", "<0.1%", ">99.9%", "-0.01", "0.049", "0.0000123", "12.00"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
