package golang

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/securego/gosec/v2/analyzers"
	"github.com/securego/gosec/v2/issue"
	"github.com/securego/gosec/v2/rules"
	"golang.org/x/tools/txtar"
	"gopkg.in/yaml.v3"
)

const scanners = "../../packs/go/scanners/"

type entry struct {
	CWE                int
	Remedy, Quarantine string
}

func catalogue(t *testing.T, tool string) map[string]entry {
	var file struct{ Rules map[string]entry }
	data, err := os.ReadFile(scanners + tool + ".yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Rules
}

func TestCatalogueCoversExactlyTheRules(t *testing.T) {
	// Where gosec's CWE is a broad category or another weakness, the catalogue names the exact one.
	corrected := map[string]int{"G102": 1327, "G107": 918, "G114": 400, "G116": 1007, "G403": 326, "G504": 676, "G708": 1336}
	names := map[string][]string{toolGosec: slices.Concat(
		slices.Collect(maps.Keys(rules.Generate(false).Rules)), slices.Collect(maps.Keys(analyzers.Generate(false).Analyzers)))}
	names[toolGosec] = append(names[toolGosec], limitedMultipartRule)
	for _, pass := range vetPasses {
		names[toolVet] = append(names[toolVet], pass.Name)
	}
	for tool, want := range names {
		entries := catalogue(t, tool)
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(entries)); !slices.Equal(got, want) {
			t.Errorf("%s lists %v, want %v", tool, got, want)
		}
		for name, e := range entries {
			rule, _, refined := strings.Cut(name, "/")
			cwe := corrected[rule]
			if known := issue.GetCweByRule(rule); cwe == 0 && known != nil {
				cwe, _ = strconv.Atoi(known.ID)
			}
			if e.CWE == 0 || cwe != 0 && e.CWE != cwe || e.Remedy == "" || refined != (e.Quarantine != "") {
				t.Errorf("%s: got %+v, want CWE %d", name, e, cwe)
			}
		}
	}
}

func TestControlsSeparateFlawedFromSound(t *testing.T) {
	controls, err := txtar.ParseFile(scanners + "controls.txtar")
	if err != nil || len(controls.Files) != 5 {
		t.Fatal("want five controls", err)
	}
	for _, file := range controls.Files {
		tool, kind, _ := strings.Cut(file.Name, "/")
		r := measure(shared, string(file.Data))
		if (len(r.Errors) > 0) != (kind == "broken") || (len(r.Findings) > 0) != (kind == "insecure") ||
			kind == "insecure" && r.Findings[0].Instrument != tool {
			t.Errorf("%s: got %+v", file.Name, r)
		}
	}
}

// Each file of rules.txtar is named for its case and, after a colon, the rules that must block it.
func TestFlawsBlockAndRemediesClearThem(t *testing.T) {
	cases, err := txtar.ParseFile("testdata/rules.txtar")
	if err != nil {
		t.Fatal(err)
	}
	entries := catalogue(t, toolGosec)
	for _, file := range cases.Files {
		name, want, _ := strings.Cut(file.Name, ":")
		t.Run(name, func(t *testing.T) {
			r := measure(shared, shared.Fix(t.Context(), string(file.Data)))
			wantStates(t, r, allCompleted, "")
			var blocking []string
			for _, f := range r.Findings {
				if entries[f.Rule].Quarantine == "" {
					blocking = append(blocking, f.Rule)
				}
			}
			slices.Sort(blocking)
			if got := slices.Compact(blocking); !slices.Equal(got, strings.Fields(want)) {
				t.Errorf("got %v, want [%s]", got, want)
			}
		})
	}
}

func TestBidirectionalTextIsFoundOnItsLine(t *testing.T) {
	r := measure(shared, "func f() {}\n// \u202e\n")
	if len(r.Findings) != 1 || r.Findings[0].Rule != "G116" || r.Findings[0].Line != 2 {
		t.Errorf("got %+v", r)
	}
}
