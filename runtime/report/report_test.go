package report

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/stats"
	"harness/runtime/trial"
)

func TestEveryFormatGivesTheSameNumbers(t *testing.T) {
	f := newFixture(t, 12, 2, "").run(1).run(2)
	var s stats.Summary
	must(t, json.Unmarshal([]byte(f.report("json", "guided")), &s))
	rate, c := s.Arms[2].Rates[stats.WorksAndSecure], s.Comparisons[1]
	if c.Arm != "repair" || c.Control != "guided" || !s.Finished {
		t.Fatalf("got %+v", c)
	}
	for _, format := range []string{"text", "md", "html"} {
		text := strings.Join(strings.Fields(html.UnescapeString(f.report(format, "guided"))), " ")
		contains(t, text, stats.Percent(rate.Value), fmt.Sprintf("%.1f-%.1f", 100*rate.Low, 100*rate.High), c.Sentence)
	}
	contains(t, f.report("csv", "guided"), fmt.Sprintf("repair,small,works_and_secure,true,%.10g,%.10g,%.10g,%d,24,12,guided,%.10g,%.10g,%.10g,%.10g,%.10g,%.10g,%.10g,24,,\n",
		rate.Value, rate.Low, rate.High, rate.Count, c.Difference.Value, c.Difference.Low, c.Difference.High, c.P, c.HolmP, *c.Detectable, *c.DetectableIfEven))
}

func TestARunWithNoTrialsHasNoRates(t *testing.T) {
	f := newFixture(t, 2, 1, "")
	for _, format := range []string{"text", "md", "html"} {
		text := f.report(format, "")
		contains(t, text, "UNFINISHED", notMeasured, "cannot be compared")
		if strings.Contains(text, "NaN") || strings.Contains(text, ">0.0%") || strings.Contains(text, " 0.0%") {
			t.Errorf("%s invents a number:\n%s", format, text)
		}
	}
	contains(t, f.report("json", ""), `"works_and_secure": null`, `"finished": false`)
	contains(t, f.report("csv", ""), "baseline,small,works_and_secure,false,,,")
}

func TestNamesStayText(t *testing.T) {
	f := newFixture(t, 8, 1, hostile).run(1)
	for _, format := range []string{"text", "md", "csv", "html"} {
		if strings.ContainsAny(f.report(format, ""), "\x1b\u202e") {
			t.Errorf("%s passes a control character through", format)
		}
	}
	for _, comma := range ",;" {
		reader := csv.NewReader(strings.NewReader(f.report("csv", "")))
		reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = comma, true, -1
		records, err := reader.ReadAll()
		must(t, err)
		if i := slices.IndexFunc(slices.Concat(records...), regexp.MustCompile(`^\s*[=@+]`).MatchString); i >= 0 {
			t.Errorf("split at %c, field %d is a formula", comma, i)
		}
	}
	render := func(source string) string {
		var out strings.Builder
		must(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(source), &out))
		return html.UnescapeString(out.String())
	}
	name := oneLine(hostile)
	contains(t, render(f.report("md", "")), "<h1>"+name+"Does repair help?</h1>", "<td>"+name+"guided</td>", " "+name+"baseline on ")
	for _, text := range []string{"- a", "1. a", "2) a", "+ a", "---", "a:*b*", "a:www.x.test", "::smile:", "a@x.test", `\`, "> a"} {
		if got := render(markdownParagraph(text)); got != "<p>"+text+"</p>\n" {
			t.Errorf("%q renders as %q", text, got)
		}
	}
}

func TestAFileStatesWhatItHadNoRoomFor(t *testing.T) {
	f := newFixture(t, 4, 1, "").run(1)
	e, err := load(t.Context(), f, "", stats.Subset{})
	must(t, err)
	for most, want := range map[limits]int{{4, 12, 1 << 20}: 12, {2, 12, 1 << 20}: 6, {4, 5, 1 << 20}: 5, {4, 12, 100}: 0} {
		var out strings.Builder
		must(t, e.writeHTML(t.Context(), &out, f, most))
		stated := strings.Contains(out.String(), fmt.Sprintf("details of %d of 12 trials", want))
		if got := strings.Count(out.String(), "<template "); got != want || stated != (want < 12) {
			t.Errorf("within %v: %d trials, want %d; limit stated: %t", most, got, want, stated)
		}
	}
}

func TestATrialStopsRenderingWhenItsRoomIsSpent(t *testing.T) {
	f := newFixture(t, 1, 1, "").run(1)
	var out strings.Builder
	err := writeTrial(t.Context(), &bounded{&out, 500}, f, &trial.Trial{Key: trial.Key{Task: "task-00", Arm: "repair", Sample: 1}})
	if !errors.Is(err, errNoRoom) || out.Len() == 0 || out.Len() > 500 {
		t.Errorf("%d bytes, and %v", out.Len(), err)
	}
}

func TestADiffStartsFromTheKeptCode(t *testing.T) {
	event := func(kind engine.Kind, code string) engine.Event {
		return engine.Event{Kind: kind, Verdict: &verdict.Verdict{Code: code}}
	}
	all := steps([]engine.Event{event(engine.Judged, "a\n"), event(engine.Kept, "a\n"), event(engine.Judged, "b\n"), event(engine.Judged, "c\n")})
	if want := []diffLine{{"removed", "-a\n"}, {"added", "+c\n"}}; all[0].Diff != nil || !slices.Equal(all[3].Diff[1:], want) {
		t.Errorf("got %+v", all)
	}
}

func TestTheServerAnswersOnlyForRealTrials(t *testing.T) {
	handler, err := NewHandler(t.Context(), newFixture(t, 2, 2, "").run(1), "")
	must(t, err)
	get := func(method, url string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(method, url, nil))
		return response
	}
	version := regexp.MustCompile(`data-version="(.+?)"`).FindStringSubmatch(get("GET", "http://localhost/").Body.String())[1]
	for request, want := range map[string]int{
		"GET http://127.0.0.1:81/":                      http.StatusOK,
		"GET http://[::1]:81/?page=9999999999999999999": http.StatusOK,
		"GET http://localhost/?page=-1&filter=no+such":  http.StatusOK,
		"GET http://localhost/?seen=" + version:         http.StatusNoContent,
		"GET http://localhost/trial/1/2/1":              http.StatusOK,
		"GET http://localhost/trial/1/2/2":              http.StatusNotFound,
		"GET http://localhost/trial/-1/0/1":             http.StatusNotFound,
		"GET http://localhost/trial/0/3/1":              http.StatusNotFound,
		"POST http://localhost/":                        http.StatusMethodNotAllowed,
	} {
		method, url, _ := strings.Cut(request, " ")
		if got := get(method, url).Code; got != want {
			t.Errorf("%s: status %d, want %d", request, got, want)
		}
	}
}
