package secrets

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

func TestTheScreensAreGitleaksOwnRules(t *testing.T) {
	var whole config.ViperConfig
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &whole); err != nil {
		t.Fatal(err)
	}
	if len(screens()) != len(whole.Rules) || len(whole.Rules) == 0 {
		t.Fatalf("%d screens for %d rules", len(screens()), len(whole.Rules))
	}
	for i, want := range whole.Rules {
		s := screens()[i]
		got, err := s.decode()
		if err != nil || got.Regex != want.Regex || got.Path != want.Path ||
			strings.Join(s.keywords, "\n") != strings.ToLower(strings.Join(want.Keywords, "\n")) {
			t.Errorf("%s: %+v with the keywords %q: %v", want.ID, got, s.keywords, err)
		}
	}
}
