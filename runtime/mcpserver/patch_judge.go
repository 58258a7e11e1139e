package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"harness/instruments/panel"
	"harness/instruments/repo"
	"harness/instruments/secrets"
	"harness/instruments/verdict"
)

// placeJudge is the engine's Judge for one finding. It measures the real file in its place in the tree, and answers
// with that finding and whatever is new, all behind the file's veil.
type placeJudge struct {
	*panel.Panel
	trial *repo.Trial
	file  *document
	// given is the verdict on the file as it is, which the engine asks for beside every other.
	given verdict.Verdict

	mu sync.Mutex
	// passed holds the very revisions that were found clean, by the code of their verdicts.
	passed map[string]revision
}

func newPlaceJudge(ctx context.Context, trial *repo.Trial, file *document) *placeJudge {
	j := &placeJudge{Panel: trial.Tools, trial: trial, file: file, passed: map[string]revision{}}
	j.given = j.Judge(ctx, file.Language, "", file.veiled)
	return j
}

// Judge implements engine.Judge.
func (j *placeJudge) Judge(ctx context.Context, language verdict.Language, _, code string) verdict.Verdict {
	if code == j.given.Code && j.given.Status != "" {
		return j.given
	}
	refuse := func(why string) verdict.Verdict {
		return verdict.New(language, code, verdict.Report{}).With(verdict.Error{Message: why})
	}
	if strings.TrimSpace(code) == "" {
		return refuse("there is no code")
	}
	// Its diff could not be offered, and measuring it would take seconds.
	if len(code) > len(j.file.veiled)+maxPatchedBytes {
		return refuse(fmt.Sprintf("the code has grown by over %d KiB", maxPatchedBytes>>10))
	}
	revised, err := j.file.revise(code)
	if err != nil {
		return refuse(err.Error())
	}
	tried := j.trial.Measure(ctx, strings.ReplaceAll(strings.TrimPrefix(revised.raw, j.file.mark), "\r\n", "\n"))
	report := tried.Report
	if tried.Flaw != "" && len(report.Errors)+len(report.Findings) == 0 {
		report.Errors = []verdict.Error{{Message: tried.Flaw}}
	}
	if tried.Flaw == "" && j.file.keepsSecret(revised) {
		report.Errors = []verdict.Error{{Line: j.file.Line, Message: "the credential is still written in the file"}}
	}
	report.Instruments = slices.Clone(report.Instruments)
	for i, o := range report.Instruments {
		report.Instruments[i].Reason = j.file.Veil.Hide(o.Reason)
	}
	for i := range report.Errors {
		e := &report.Errors[i]
		e.Message, e.Line = j.place(e.Path, e.Line, e.Message)
	}
	for i := range report.Findings {
		f := &report.Findings[i]
		f.Message, f.Line = j.place(f.Path, f.Line, f.Message)
	}
	v := verdict.New(language, revised.veiled, report)
	if v.Status == verdict.Clean {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.passed[v.Code] = revised
	}
	return v
}

// revisionOf gives what was measured for a clean verdict.
func (j *placeJudge) revisionOf(v verdict.Verdict) revision {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.passed[v.Code]
}

// place words a problem for a strategy, which knows of one file. The secrets of any other are not known here.
func (j *placeJudge) place(path string, line int, message string) (string, int) {
	if message = j.file.Veil.Hide(message); path == "" || path == j.file.Path {
		return unquotedReason(message), line
	}
	return fmt.Sprintf("%s:%d: %s", path, line, secrets.MaskQuoted(message)), 0
}
