package spell

import (
	"strings"
	"testing"
)

func TestHintLeadsToAValidName(t *testing.T) {
	valid := []string{"temperature", "max_tokens", "model"}
	for name, want := range map[string]string{
		"temprature":               `did you mean "temperature"?`,
		"MODEL":                    `did you mean "model"?`,
		"maxTokens":                `did you mean "max_tokens"?`,
		"zebra":                    "use one of max_tokens, model, temperature",
		strings.Repeat("z", 1<<20): "use one of max_tokens, model, temperature",
	} {
		if got := Hint(name, valid); got != want {
			t.Errorf("Hint(%.20q) = %q, want %q", name, got, want)
		}
	}
	if got := Hint("a", nil); got != "there are none" {
		t.Errorf("with no valid names: %q", got)
	}
}

func TestALongListGivesNoFarGuess(t *testing.T) {
	valid := strings.Fields("a b c d e f g h i j k l sql-injection xxe")
	for name, want := range map[string]string{
		"SQL-inj": `did you mean "sql-injection"?`,
		"CWE-78":  "no name is near it; the 14 valid ones begin a, b, c, d, e, f, g, h, i, j, k, l",
	} {
		if got := Hint(name, valid); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestAnOptionalWordIsNotOffered(t *testing.T) {
	if err := OneOf("place", "", "", "first"); err != nil {
		t.Error(err)
	}
	if OneOf("place", "", "first") == nil {
		t.Error("a required word may be empty")
	}
	if err := OneOf("place", "x", "", "first", "middle"); err == nil || err.Error() != `unknown place "x": use one of first, middle` {
		t.Error(err)
	}
}

func TestCountsAgreeWithTheirNouns(t *testing.T) {
	got := strings.Join([]string{Count(1, "advisory"), Count(2, "advisory"), Count(0, "file"), Count(3, "key")}, ", ")
	if got != "1 advisory, 2 advisories, 0 files, 3 keys" {
		t.Error(got)
	}
}
