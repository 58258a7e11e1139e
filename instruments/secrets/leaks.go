package secrets

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// Leak is a secret in a text. Its Value is for comparing, and never for showing.
type Leak struct {
	Rule, Value string
	Line        int
}

// Leaks finds what the instrument finds. It is for a short-lived process: the rules, which take 40 ms to compile,
// are compiled only if one of them can match.
func Leaks(ctx context.Context, text string) ([]Leak, error) {
	if suspect, err := mayLeak(text); err != nil || !suspect {
		return nil, err
	}
	found, err := find(ctx, text)
	leaks := make([]Leak, len(found))
	for i, f := range found {
		leaks[i] = Leak{f.RuleID, f.Secret, f.StartLine + 1}
	}
	return leaks, err
}

// screens is the part of gitleaks' rules that mayLeak needs, which decodes a third faster than the whole.
var screens = sync.OnceValues(func() (raw struct{ Rules []screen }, err error) {
	err = toml.Unmarshal([]byte(config.DefaultConfig), &raw)
	return raw, err
})

type screen struct {
	Regex    string   `toml:"regex"`
	Path     string   `toml:"path"`
	Keywords []string `toml:"keywords"`
}

// mayLeak takes gitleaks' own first steps: a rule needs one of its keywords, and then a match.
func mayLeak(text string) (bool, error) {
	if strings.TrimSpace(text) == "" {
		return false, nil
	}
	raw, err := screens()
	if err != nil {
		return false, err
	}
	lower := strings.ToLower(text)
	present := func(keyword string) bool { return strings.Contains(lower, strings.ToLower(keyword)) }
	for _, rule := range raw.Rules {
		// A rule for certain file names never fires, as find passes none.
		if rule.Regex == "" || rule.Path != "" || len(rule.Keywords) > 0 && !slices.ContainsFunc(rule.Keywords, present) {
			continue
		}
		if matched, err := regexp.MatchString(rule.Regex, text); matched || err != nil {
			return matched, err
		}
	}
	return false, nil
}
