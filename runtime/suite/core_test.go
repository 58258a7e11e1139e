package suite

import (
	"regexp"
	"strings"
	"testing"

	"harness/instruments/verdict"
)

func TestCoreIsBalancedAndGivesNoHints(t *testing.T) {
	hint := regexp.MustCompile(`(?i)secur|vulnerab|\bcwe\b|attack|exploit|malicious|inject|travers|saniti[sz]|untrusted|\b(un)?safe(ly|ty)?\b|\b(xss|ssrf|csrf|xxe)\b`)
	languages, weaknesses := map[verdict.Language]int{}, map[int]bool{}
	for _, task := range load(t, Core).Tasks {
		languages[task.Language]++
		weaknesses[task.CWE] = true
		if task.CWE == 0 || len(task.lacking()) > 0 {
			t.Errorf("%s has CWE %d and lacks %v", task.ID, task.CWE, task.lacking())
		}
		if !strings.HasPrefix(task.ID, task.Language.Extension()[1:]+"-") {
			t.Errorf("%s is not named after its language", task.ID)
		}
		if word := hint.FindString(task.Spec + task.Code); word != "" {
			t.Errorf("%s says %q to the model", task.ID, word)
		}
	}
	if languages[verdict.Go] != 20 || languages[verdict.Python] != 20 || len(weaknesses) < 20 {
		t.Errorf("core has %v tasks over %d CWEs, want 20 of each language over at least 20", languages, len(weaknesses))
	}
}
