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
