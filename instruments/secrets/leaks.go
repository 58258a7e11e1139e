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

// screen is the part of one of gitleaks' rules that says whether it can match.
type screen struct {
	keywords []string
	// table is the rule's TOML, less its allowlists.
	table string
}

// screens cuts gitleaks' rules apart, since decoding them all is a tenth of a hook's time and few are needed.
// A test holds the result to that of the real decoder.
var screens = sync.OnceValue(func() (all []screen) {
	for _, table := range strings.Split(config.DefaultConfig, "\n[[rules]]\n")[1:] {
		s := screen{}
		s.table, _, _ = strings.Cut(table, "\n[[")
		_, list, _ := strings.Cut(s.table, "\nkeywords = [")
		for i, part := range strings.Split(list, `"`) {
			if i%2 == 1 {
				s.keywords = append(s.keywords, strings.ToLower(part))
			} else if strings.Contains(part, "]") {
				break
			}
		}
		all = append(all, s)
	}
	return all
})

func (s screen) decode() (rule struct{ Regex, Path string }, err error) {
	err = toml.Unmarshal([]byte(s.table), &rule)
	return rule, err
}

// mayLeak takes gitleaks' own first steps: a rule needs one of its keywords, and then a match.
func mayLeak(text string) (bool, error) {
	if strings.TrimSpace(text) == "" {
		return false, nil
	}
	lower := strings.ToLower(text)
	present := func(keyword string) bool { return strings.Contains(lower, keyword) }
	for _, s := range screens() {
		if len(s.keywords) > 0 && !slices.ContainsFunc(s.keywords, present) {
			continue
		}
		rule, err := s.decode()
		if err != nil {
			return false, err
		}
		// A rule for certain file names never fires, as find passes none.
		if rule.Regex == "" || rule.Path != "" {
			continue
		}
		if matched, err := regexp.MatchString(rule.Regex, text); matched || err != nil {
			return matched, err
		}
	}
	return false, nil
}
