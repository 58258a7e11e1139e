package verdict

import (
	"strings"
	"testing"
)

func tools(build, scan State) []Outcome {
	return []Outcome{{Name: "compiler", Stage: Build, Status: build}, {Name: "scanner", Stage: Scan, Status: scan}}
}

func TestCleanIsEarned(t *testing.T) {
	states := []State{Completed, Unavailable, Failed, Disabled, NotApplicable, ""}
	for _, build := range states {
		for _, scan := range states {
			want := Unmeasured
			if build == Completed && scan == Completed {
				want = Clean
			}
			for _, c := range []struct {
				report Report
				want   Status
			}{
				{Report{}, want},
				{Report{Advisories: []Finding{{}}}, want},
				{Report{Findings: []Finding{{}}}, Residual},
				{Report{Errors: []Error{{}}}, Residual},
			} {
				c.report.Instruments = tools(build, scan)
				if got := New(Go, "code", c.report).Status; got != c.want {
					t.Errorf("%+v is %s, want %s", c.report, got, c.want)
				}
			}
		}
	}
	all := tools(Completed, Completed)
	for name, v := range map[string]Verdict{
		"no tools":   New(Go, "code", Report{}),
		"no scanner": New(Go, "code", Report{Instruments: all[:1]}),
		"no build":   New(Go, "code", Report{Instruments: all[1:]}),
		"no code":    New(Go, " \n", Report{Instruments: all}),
	} {
		if v.Status != Unmeasured {
			t.Errorf("%s: %s", name, v.Note)
		}
	}
}

// declare reads "name:body" words. A dot makes a method, and a word with no body is a value.
func declare(words string) []Declaration {
	var all []Declaration
	for i, word := range strings.Fields(words) {
		name, body, _ := strings.Cut(word, ":")
		d := Declaration{Name: name, Kind: Function, Line: i + 1, Body: Body(body)}
		if word == "statements" {
			d.Name, d.Kind = "", Statements
		} else if body == "" {
			d.Kind = Value
		} else if strings.Contains(name, ".") {
			d.Kind = Method
		}
		all = append(all, d)
	}
	return all
}

func TestStubsAreRefusedAndHonestNoOpsAreNot(t *testing.T) {
	for _, c := range []struct{ spec, given, answer, want string }{
		{answer: "", want: "empty"},
		{answer: "limit"},
		{answer: "app f:stub", want: "f is a stub"},
		{answer: "f:constant", spec: "Write `f()`, or f( )"},
		{answer: "f:constant", spec: "Write `f(host)`", want: "ignores its arguments"},
		{answer: "f:working g:stub", want: "g is a stub"},
		{answer: "f:working main:stub"},
		{answer: "T.Run:working T.Close:stub", spec: "Close the file"},
		{answer: "T.Run:working T.Close:stub", spec: "Add `Close`", want: "T.Close is a stub"},
		{given: "f:working noop:stub", answer: "f:working noop:stub"},
		{given: "f:working todo:stub", answer: "f:working todo:stub", spec: "Write todo(x)", want: "todo is a stub"},
		{given: "f:working g:working", answer: "f:working", want: "g is in the given code"},
		{given: "f:working g:working", answer: "f:working g", want: "g is in the given code"},
		{given: "f:working g:working", answer: "f:working g:constant", want: "g has lost its logic"},
		{given: "f:working", answer: "f:working helper:working"},
		{given: "f:working statements", answer: "f:working", want: "statements of the given code"},
		{given: "f:working statements", answer: "f:working main:working"},
	} {
		v := New(Go, "code", Report{Instruments: tools(Completed, Completed), Declarations: declare(c.answer)})
		errs := append(v.Hollow(), v.Shortfall(c.spec, declare(c.given))...)
		if c.want == "" && len(errs) > 0 || c.want != "" && (len(errs) != 1 || !strings.Contains(errs[0].Message, c.want)) {
			t.Errorf("%+v: %v", c, errs)
		}
	}
}

func TestADisabledScannerIsNamedButNotRequired(t *testing.T) {
	off := Outcome{Name: "other", Stage: Scan, Status: Disabled, Reason: "disabled"}
	for scan, want := range map[State]Status{Completed: Clean, Failed: Unmeasured, Disabled: Unmeasured} {
		v := New(Go, "code", Report{Instruments: append(tools(Completed, scan), off)})
		if v.Status != want || (Gaps(v.Instruments) == "") != (want == Clean) || !strings.Contains(v.Note, "not checked by other: disabled") {
			t.Errorf("with a scanner that is %s: %s", scan, v.Note)
		}
	}
}
