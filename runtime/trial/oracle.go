package trial

import (
	"slices"

	"harness/instruments/verdict"
)

// HeldoutGrader ends Manifest.Oracle when held-out packs grade. They have a rule for every language of the suite.
const HeldoutGrader = "--heldout"

// OracleProof is the name, in Manifest.Tools, of the record that the oracle found a known flaw in a language.
// It is among the tools of tests, which a resumed experiment may lack.
func OracleProof(language verdict.Language) string { return "tests: the oracle on " + string(language) }

// DiscountOracle makes OracleClean unmeasured in each language that the oracle passed with no sign of reading it,
// and lists those. SARIF need not say what was read, so the only sign is a finding. The given trials are not changed.
func DiscountOracle(m Manifest, trials []Trial) (_ []Trial, unread []verdict.Language) {
	if n := len(m.Oracle); n > 0 && m.Oracle[n-1] == HeldoutGrader {
		return trials, nil
	}
	languages := map[string]verdict.Language{}
	for _, task := range m.Tasks {
		languages[task.ID] = task.Language
	}
	passed, objected := map[verdict.Language]bool{}, map[verdict.Language]bool{}
	for i := range trials {
		switch t := &trials[i]; {
		case t.OracleClean == nil:
		case *t.OracleClean:
			passed[languages[t.Task]] = true
		case t.Findings != nil: // Broken code fails with no word from the oracle.
			objected[languages[t.Task]] = true
		}
	}
	for _, language := range verdict.Languages() {
		if passed[language] && !objected[language] && m.Tools[OracleProof(language)] == "" {
			unread = append(unread, language)
		}
	}
	if len(unread) > 0 {
		trials = slices.Clone(trials)
		for i := range trials {
			if slices.Contains(unread, languages[trials[i].Task]) {
				trials[i].OracleClean = nil
			}
		}
	}
	return trials, unread
}
