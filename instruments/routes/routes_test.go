package routes_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"harness/instruments/pack"
	"harness/instruments/routes"
	"harness/instruments/verdict"
	"harness/packs"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var declared = regexp.MustCompile("`.*?`")

// judge passes each summary through JSON, as a cache does.
func judge(ctx context.Context, profile string, files []txtar.File) ([]string, error) {
	var summaries []*routes.Summary
	for _, file := range files {
		language, _ := verdict.LanguageOf(file.Name)
		summary, stored := must(routes.Summarise(context.WithoutCancel(ctx), language, verdict.File{Path: file.Name, Text: string(file.Data)})), new(routes.Summary)
		if err := json.Unmarshal(must(json.Marshal(summary)), stored); err != nil {
			return nil, err
		}
		summaries = append(summaries, stored)
	}
	library := must(pack.Open(pack.Options{Shipped: packs.Files, Profile: profile, Audit: true}))
	report, err := routes.Judge(ctx, must(library.Policy(summaries[0].Runtime)).Set, summaries)
	var found []string
	for _, f := range report.Findings {
		found = append(found, fmt.Sprintf("%s:%d %s", f.Path, f.Line, f.Rule))
	}
	for _, f := range report.Advisories {
		found = append(found, fmt.Sprintf("%s:%d advice %s", f.Path, f.Line, cmp.Or(declared.FindString(f.Quarantine), "with no fact")))
	}
	slices.Sort(found)
	return found, err
}

func TestGuardsAndHandlersAreFollowedAcrossFiles(t *testing.T) {
	for _, name := range []string{"flask", "fastapi", "express", "go", "gate", "cycles", "doubts", "single"} {
		t.Run(name, func(t *testing.T) {
			files := must(txtar.ParseFile("testdata/" + name + ".txtar")).Files
			var want []string
			for _, file := range files {
				for i, line := range strings.Split(string(file.Data), "\n") {
					if _, id, marked := strings.Cut(line, " want "); marked {
						want = append(want, fmt.Sprintf("%s:%d %s", file.Name, i+1, id))
					}
				}
			}
			slices.Sort(want)
			if got := must(judge(t.Context(), "", files)); !slices.Equal(got, want) {
				t.Errorf("got %q\nwant %q", got, want)
			}
		})
	}
}

func TestTheDocumentedFactsChangeWhatIsFound(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```txtar\n(.*?)```").FindAllSubmatch(must(os.ReadFile("../../docs/scan-authorization.md")), -1)
	archive, dir := txtar.Parse(blocks[0][1]), t.TempDir()
	archive.Files = append(archive.Files, txtar.File{Name: "policy/packs/python/authorization/project/controls.txtar", Data: blocks[1][1]})
	if err := os.CopyFS(dir, must(txtar.FS(archive))); err != nil {
		t.Fatal(err)
	}
	profile, app := filepath.Join(dir, "policy"), archive.Files[:1]
	for profile, want := range map[string][]string{
		"":      {"app.py:11 advice `routes.guards: [{call: [\"canteen.badge_in\"]}]`", "app.py:7 missing-authentication"},
		profile: {"app.py:11 missing-ownership-check"},
	} {
		if got := must(judge(t.Context(), profile, app)); !slices.Equal(got, want) {
			t.Errorf("with the profile %q: got %q, want %q", profile, got, want)
		}
	}
	loop := must(pack.Open(pack.Options{Shipped: packs.Files, Profile: profile}))
	if must(loop.Policy(verdict.Python)).Set.Routing != nil {
		t.Error("the loop has taken in the facts of routes")
	}
}

func TestAFileThatCannotBeParsedHasNoSummary(t *testing.T) {
	for _, language := range verdict.Languages() {
		if s, err := routes.Summarise(t.Context(), language, verdict.Snippet(language, "app.get((").Files[0]); err == nil || s != nil {
			t.Errorf("%s: got %v, %v", language, s, err)
		}
	}
}

func TestASummaryLeavesOutAKey(t *testing.T) {
	s := must(routes.Summarise(t.Context(), verdict.Python, verdict.File{Path: "a.py", Text: `get("/notes", "q8Zr/41xk")`}))
	if stored := string(must(base64.StdEncoding.AppendDecode(nil, must(s.Body.MarshalText())))); strings.Contains(stored, "q8Zr") || !strings.Contains(stored, "/notes") {
		t.Error(stored)
	}
}

func TestAStoredSummaryIsReadBackWholeOrRefused(t *testing.T) {
	for _, name := range []string{"fastapi", "doubts", "go"} {
		for _, file := range must(txtar.ParseFile("testdata/" + name + ".txtar")).Files {
			language, _ := verdict.LanguageOf(file.Name)
			body := must(routes.Summarise(t.Context(), language, verdict.File{Path: file.Name, Text: string(file.Data)})).Body
			stored := must(body.MarshalText())
			var back routes.Terms
			if err := back.UnmarshalText(stored); err != nil || !same(body, back) {
				t.Errorf("%s has changed: %v", file.Name, err)
			}
			for size := range len(stored) {
				if back.UnmarshalText(stored[:size]) == nil {
					t.Fatalf("%s: took the first %d bytes", file.Name, size)
				}
			}
		}
	}
}

// same compares all fields, with no difference between an empty list and none.
func same(a, b []*routes.Term) bool {
	plain := func(terms []*routes.Term) string {
		return strings.ReplaceAll(string(must(json.Marshal(terms))), "[]", "null")
	}
	return plain(a) == plain(b)
}

func TestAnInterruptedJudgementIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := judge(ctx, "", must(txtar.ParseFile("testdata/go.txtar")).Files); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestARouterThatFansOutWithoutEndIsRefused(t *testing.T) {
	code := "import flask\ndef grow(r):\n" + strings.Repeat("    grow(r)\n", 12) + "grow(flask.Flask('a'))\n"
	if _, err := judge(t.Context(), "", []txtar.File{{Name: "a.py", Data: []byte(code)}}); err == nil || !strings.Contains(err.Error(), "tangled") {
		t.Errorf("got %v", err)
	}
}

func TestALongChainIsJudgedOrRefusedInBoundedWork(t *testing.T) {
	for link, refused := range map[string]bool{".F()": false, ".next": true} {
		code := "package a\nimport \"net/http\"\nfunc main() { http.HandleFunc(\"/a\", func() { t" + strings.Repeat(link, 2000) + ".F() }) }"
		if _, err := judge(t.Context(), "", []txtar.File{{Name: "a.go", Data: []byte(code)}}); (err != nil) != refused {
			t.Errorf("%s: got %v", link, err)
		}
	}
}
