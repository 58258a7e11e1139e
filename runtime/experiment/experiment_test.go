package experiment

import (
	"slices"
	"testing"

	"harness/runtime/trial"
)

func TestABranchIsNotTimedByThoseBesideIt(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"", ""}: false, {"", "1.1"}: false, {"1.1", "2.2"}: false, {"1.1", "1.1/1.2"}: false, {"1.1/1.1", "1.1/2.2"}: false,
		{"1.1", "1.2"}: true, {"1.1", "1.10"}: true, {"2.1", "2.3/1.1"}: true, {"1.1/1.1", "1.1/1.2"}: true,
	} {
		if concurrent(pair[0], pair[1]) != want || concurrent(pair[1], pair[0]) != want {
			t.Errorf("%q: want concurrent = %v", pair, want)
		}
	}
}

func TestChangedToolsAndUsedModelsAreNamed(t *testing.T) {
	stored := trial.Manifest{
		Tools:  map[string]string{"packs": "a", "bandit": "1", testPrefix + "python": "3.11"},
		Models: map[string]trial.Model{"used": {Extra: map[string]any{"top_k": 1.0}}, "idle": {Name: "x"}},
	}
	plan := trial.Manifest{
		Tools:  map[string]string{"packs": "b", testPrefix + "python": "3.12", testPrefix + "pytest": "8"},
		Models: map[string]trial.Model{"used": {Extra: map[string]any{"top_k": 2}, Price: &trial.Price{}}},
	}
	want := changes{
		`the version of bandit changed from "1" to none`,
		`the version of packs changed from "a" to "b"`,
		`the version of tests: python changed from "3.11" to "3.12"`,
		`extra of role "used" changed from {"top_k":1} to {"top_k":2}`,
		`the price of role "used" changed from none to {"prompt":0,"completion":0}`,
	}
	if got := differences(stored, plan, map[string]int{"used": 1}); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
