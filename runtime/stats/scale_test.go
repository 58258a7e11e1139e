package stats

import (
	"maps"
	"os"
	"regexp"
	"strconv"
	"testing"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/packs"
)

func TestThereIsOneSeverityScale(t *testing.T) {
	library, err := pack.Open(pack.Options{Shipped: packs.Files})
	if err != nil {
		t.Fatal(err)
	}
	policy, err := library.Policy(verdict.Go)
	if err != nil {
		t.Fatal(err)
	}
	script, err := os.ReadFile("../../scripts/lib/rank.lua")
	if err != nil {
		t.Fatal(err)
	}
	inLua := map[verdict.Severity]int{}
	table := regexp.MustCompile(`rank\.weights = {.*}`).Find(script)
	for _, entry := range regexp.MustCompile(`(\w+) = (\d+)`).FindAllStringSubmatch(string(table), -1) {
		inLua[verdict.Severity(entry[1])], _ = strconv.Atoi(entry[2])
	}
	if scale := policy.Packs[0].Severities; !maps.Equal(scale, severityWeights) || !maps.Equal(scale, inLua) {
		t.Errorf("the general pack has %v, the statistics %v and lib/rank.lua %v", scale, severityWeights, inLua)
	}
}
