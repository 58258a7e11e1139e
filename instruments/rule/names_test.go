package rule_test

import (
	"slices"
	"testing"

	"harness/instruments/rule"
)

func TestAStarStandsForAnyText(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"os.system", "os.system", true},
		{"os.system", "os.system2", false},
		{"*.execute", "db.connect().execute", true},
		{"*.execute", "execute", false},
		{"a*b*b", "ab", false},
		{"a*b*b", "abb", true},
		{"ab*ba", "aba", false},
		{"*[]", "x[]", true},
	} {
		if rule.Glob(c.pattern, c.name) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestANameHoldsOnlyWholeWords(t *testing.T) {
	for name, want := range map[string]bool{
		"api_key": true, "apiKey": true, "myAPIKey2": true, "X-Api-Key": true, "pin": true, "spinner": false, "api_keyboard": false, "": false,
	} {
		if rule.HoldsWord(name, []string{"apikey", "pin"}) != want {
			t.Errorf("%q: want %t", name, want)
		}
	}
}

func TestConditionsCombineOverTheWaysToWriteAnOperand(t *testing.T) {
	yes, no := true, false
	given := func(c *rule.Condition, arg string) bool { return c.Present == nil || *c.Present == (arg == "mode") }
	for i, c := range []struct {
		condition rule.Condition
		want      bool
	}{
		{rule.Condition{Present: &yes}, true},
		{rule.Condition{Present: &no}, false},
		{rule.Condition{Arg: []string{"1"}, Present: &no}, true},
		{rule.Condition{Not: &rule.Condition{Present: &yes}}, false},
		{rule.Condition{Arg: []string{"1"}, Not: &rule.Condition{Present: &yes}}, true},
		{rule.Condition{Any: []rule.Condition{{Present: &no}, {Present: &yes}}}, true},
		{rule.Condition{Any: []rule.Condition{{Present: &no}}}, false},
	} {
		if c.condition.Holds([]string{"1", "mode"}, given) != c.want {
			t.Errorf("condition %d: want %t", i, c.want)
		}
	}
}

func TestAnAlphabetKnowsWhatItLetsThrough(t *testing.T) {
	// Whether it is anchored at its start and its end, excludes / and ;, and strips them.
	for expression, want := range map[string][]bool{
		`[/;]*`:      {false, false, false, true},
		`[/;]*?`:     {false, false, false, false},
		`[/;]{0,2}?`: {false, false, false, false},
		`x*|[/;]`:    {false, false, false, false},
		`[/;]|x*`:    {false, false, false, true},
		`^\w+$`:      {true, true, true, false},
		`^a|b$`:      {false, false, true, false},
		`(?m)^\w+$`:  {false, false, true, false},
		`^[+-9]+$`:   {true, true, false, false},
		`^.*`:        {true, false, false, false},
		`[^\w.]+`:    {false, false, false, true},
		`/|;x?`:      {false, false, false, true},
		`/|;;`:       {false, false, false, false},
		`[/;]{2}`:    {false, false, false, false},
	} {
		alphabet, ok := rule.ParseAlphabet(expression)
		if !ok {
			t.Fatal(expression)
		}
		start, end := alphabet.Anchored()
		if got := []bool{start, end, alphabet.Excludes("/;"), alphabet.Strips("/;")}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", expression, got, want)
		}
	}
}
