package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"harness/instruments/verdict"
	"harness/runtime/model"
	"harness/runtime/trial"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func versionOne(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "an odd?name#100%")
	check(os.Mkdir(dir, 0o700))
	data := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/version-1.db.gz")))))))
	check(os.WriteFile(filepath.Join(dir, databaseFile), data, 0o600))
	return dir
}

func TestVersionOneOpensWhole(t *testing.T) {
	ctx, dir := t.Context(), versionOne(t)
	// Edit migrates, so the second Open reads the migrated form.
	for _, open := range []func() (*Store, error){
		func() (*Store, error) { return Open(ctx, dir) },
		func() (*Store, error) { return Edit(ctx, dir) },
		func() (*Store, error) { return Open(ctx, dir) },
	} {
		s := must(open())
		m, trials := must(s.Manifest(ctx)), must(s.Trials(ctx))
		if len(m.Arms) != 2 || m.Arms[1].Sources["ask.lua"] == "" || m.Models["default"].Price.Prompt != 1000 || len(trials) != 8 {
			t.Errorf("%d trials of %+v", len(trials), m)
		}
		for _, got := range trials {
			detail := must(s.Detail(ctx, got.Key))
			if got.Status != "residual" || *got.Cost != 0.05 || got.Findings["high"] != 1 || detail.Result.Findings[0].CWE != 78 ||
				!strings.Contains(detail.Trace[1].Reply.Text, detail.Result.Code) {
				t.Errorf("%+v\n%+v", got, detail)
			}
		}
		totals, outages, calls := must(s.Totals(ctx)), must(s.Outages(ctx)), must(s.Calls(ctx))
		if totals.Trials != 8 || totals.Paid.Tokens != 120 || outages["ask"] != 1 || calls["default"] != 4 {
			t.Errorf("totals %+v, outages %v, calls %v", totals, outages, calls)
		}
		check(s.Close())
	}
}

func TestWhatIsNotOursIsRefusedAndLeftAsItIs(t *testing.T) {
	for want, statement := range map[string]string{
		"upgrade harness":            `UPDATE harness_schema SET version = 99`,
		"another program's database": `DROP TABLE harness_schema`,
		"another program's":          "",
	} {
		dir := versionOne(t)
		path := filepath.Join(dir, databaseFile)
		if statement == "" {
			check(os.WriteFile(path, []byte(strings.Repeat("my notes\n", 100)), 0o600))
		} else {
			s := must(connectSQLite(dir, writeOptions))
			must(s.db.Exec(statement))
			check(s.Close())
		}
		before := must(os.ReadFile(path))
		_, readErr := Open(t.Context(), dir)
		_, writeErr := Create(t.Context(), dir, "")
		for _, err := range []error{readErr, writeErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%v, want %q", err, want)
			}
		}
		if !bytes.Equal(before, must(os.ReadFile(path))) {
			t.Errorf("%s: the file was changed", want)
		}
	}
}

func TestTheFirstWriteStandsAndReadersFollow(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := must(Create(ctx, dir, ""))
	defer s.Close()
	check(s.SetManifest(ctx, trial.Manifest{}))
	reader := must(Open(ctx, dir))
	defer reader.Close()
	calls := func() (calls []int) {
		for _, got := range must(reader.Trials(ctx)) {
			calls = append(calls, got.Calls)
		}
		return calls
	}
	for i, step := range []struct {
		key  trial.Key
		want []int
	}{
		{trial.Key{Task: "b", Arm: "x", Sample: 10}, []int{0}},
		{trial.Key{Task: "b", Arm: "x", Sample: 10}, []int{0}},
		{trial.Key{Task: "b", Arm: "x", Sample: 2}, []int{2, 0}},
		{trial.Key{Task: "a", Arm: "y", Sample: 99}, []int{3, 2, 0}},
	} {
		revision := must(reader.Revision(ctx))
		check(s.AddTrial(ctx, trial.Trial{Key: step.key, Calls: i}, trial.Detail{}))
		if got := calls(); !slices.Equal(got, step.want) || must(reader.Revision(ctx)) == revision || must(s.Totals(ctx)).Trials != len(got) {
			t.Errorf("step %d: %v, want %v", i, got, step.want)
		}
	}
	check(s.SetGrade(ctx, "g", trial.Grade{}))
	check(s.Regrade(ctx, trial.Manifest{}, []Regraded{{trial.Trial{Key: trial.Key{Task: "b", Arm: "x", Sample: 2}, Calls: 7}, "g"}}))
	if got := calls(); !slices.Equal(got, []int{3, 7, 0}) {
		t.Errorf("after grading again: %v", got)
	}
	if _, err := reader.Detail(ctx, trial.Key{Task: "c"}); !errors.Is(err, trial.ErrNotFound) {
		t.Errorf("a missing trial gives %v", err)
	}

	must(s.AddReply(ctx, "h", "default", Reply{Reply: model.Reply{Text: "first\x00"}}, trial.Spend{Tokens: 1}))
	second := must(s.AddReply(ctx, "h", "default", Reply{Reply: model.Reply{Text: "second"}}, trial.Spend{Tokens: 2}))
	if paid := must(s.Totals(ctx)).Paid; second.Text != "first\x00" || paid.Tokens != 3 {
		t.Errorf("the reply is %q, with %+v paid", second.Text, paid)
	}
}

func TestNoFormOfPasswordIsKeptOrQuoted(t *testing.T) {
	for address, want := range map[string]string{
		"postgres://u:secret@h:5/d?sslmode=require":           "postgres://u@h:5/d?sslmode=require",
		"postgresql://h/d?password=secret&sslpassword=secret": "postgresql://h/d",
		"postgres://u:a@secret@h/d?options=-c%20a%3Db":        "postgres://u@h/d?options=-c%20a%3Db",
		"postgres://u:12/secret@h/d":                          "",
		"postgres://u:12#secret@h/d":                          "",
		"postgres://u:12?secret@h/d":                          "",
		"postgres://u:%secret@h/d":                            "",
		"mysql://u:secret@h/d":                                "",
		"host=h password=secret":                              "",
	} {
		if got, err := withoutPassword(address); got != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %q (%v), want %q", address, got, err, want)
		}
	}
}

func TestTrialsKeepTheirFindingsAndAnEarlierListStaysAsItWas(t *testing.T) {
	ctx := t.Context()
	s := must(Create(ctx, t.TempDir(), ""))
	defer s.Close()
	var want []trial.Trial
	for i, findings := range []map[verdict.Severity]int{nil, {}, {verdict.High: 1}, {verdict.Low: 1}, {verdict.High: 1}, {}, nil} {
		want = append(want, trial.Trial{Key: trial.Key{Task: "b", Sample: i}, Findings: findings})
		check(s.AddTrial(ctx, want[i], trial.Detail{}))
	}
	// A page may still be drawn from this list while the next is read.
	earlier := must(s.Trials(ctx))
	check(s.AddTrial(ctx, trial.Trial{Key: trial.Key{Task: "a"}}, trial.Detail{}))
	check(s.Regrade(ctx, trial.Manifest{}, []Regraded{{Trial: trial.Trial{Key: want[0].Key, Calls: 7}}}))
	if later := must(s.Trials(ctx)); !reflect.DeepEqual(earlier, want) || later[1].Calls != 7 || !reflect.DeepEqual(later[2:], want[1:]) {
		t.Errorf("earlier: %+v\nlater: %+v", earlier, later)
	}
}
