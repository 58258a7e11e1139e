package experiment

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harness/runtime/engine"
	"harness/runtime/suite"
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

func TestARunawayTraceIsStoredInPartAndSaysSo(t *testing.T) {
	// JSON takes six bytes for each of these.
	trace := slices.Repeat([]engine.Event{{Kind: engine.Noted, Text: strings.Repeat("\x01", 1<<20)}}, 200)
	if got := storable(trace[:5]); !slices.Equal(got, trace[:5]) {
		t.Errorf("a trace within the limit has %d events", len(got))
	}
	if got := storable(trace); len(got) != 6 || !strings.Contains(got[5].Text, "lacks its last 195 events") {
		t.Errorf("%d events, ending in %.100q", len(got), got[len(got)-1].Text)
	}
}

func TestADesignPastALimitIsRefused(t *testing.T) {
	long := filepath.Join(t.TempDir(), "long.lua")
	if err := os.WriteFile(long, []byte("--"+strings.Repeat("x", 1_000_000)), 0o600); err != nil {
		t.Fatal(err)
	}
	values, vast := make([]string, 40), map[string][]string{}
	for i := range 100 {
		vast[fmt.Sprint(i)] = values
	}
	// No script is called "absent", so those designs must be refused before any is loaded.
	for _, c := range []struct {
		design Design
		want   string
	}{
		{Design{Arms: slices.Repeat([]ArmSet{{Strategy: "absent"}}, 1001)}, "at most 1000 arms"},
		{Design{Arms: []ArmSet{{Strategy: "absent", Grid: map[string][]string{"a": values}}}, Models: values}, "at most 1000 arms"},
		{Design{Arms: []ArmSet{{Strategy: "absent", Grid: vast}}}, "at most 1000 arms"},
		{Design{Arms: []ArmSet{{Strategy: "absent"}}, Samples: new(500_001)}, "at most 1000000 trials"},
		{Design{Arms: []ArmSet{{Strategy: "absent"}}, Samples: new(math.MaxInt)}, "at most 1000000 trials"},
		{Design{Arms: []ArmSet{{Strategy: long, Models: values}}}, "limit of 32 MiB"},
	} {
		_, err := Plan(t.Context(), c.design, &suite.Suite{Tasks: make([]suite.Task, 2)}, map[string]trial.Model{"default": {}}, engine.Budget{})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

func TestAGridsLastNameVariesFastest(t *testing.T) {
	set := ArmSet{Grid: map[string][]string{"b": {"x", "y", "z"}, "a": {"1", "2"}}}
	var got []string
	for n := range set.gridSize() {
		point, _ := set.point(n)
		got = append(got, point["a"]+point["b"])
	}
	if want := []string{"1x", "1y", "1z", "2x", "2y", "2z"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
