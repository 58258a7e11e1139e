package repo

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/panel"
	"harness/instruments/verdict"
)

// Trial measures other texts of a finding's file in its place in the tree, and writes nothing. It is safe for concurrent use.
type Trial struct {
	// Tools is the panel that measures.
	Tools *panel.Panel

	bench
	listed *inventory
	// cache is read, and never saved.
	cache  *cache
	file   entry
	target Finding
	// before and report are of the file as it is.
	before *Result
	report verdict.Report
}

// Tried is what a rescan makes of one text.
type Tried struct {
	// Report has the finding if it remains, and the findings and errors that the file did not have.
	Report verdict.Report
	// Flaw says why the text is no fix. It is empty if the finding is gone, the file is still read and nothing is new.
	Flaw string
}

// Try prepares to measure fixes for an inspected finding. The caller closes the Trial.
func (t *Tree) Try(ctx context.Context, in *Inspection) (*Trial, error) {
	switch {
	case !in.IsCode():
		return nil, errors.New("patches are written only for Go, Python, JavaScript and TypeScript files")
	case in.File.Status != Read || len(in.File.Missing) > 0:
		return nil, errors.New("the file is not wholly read, so a patch could not be checked")
	}
	b, err := t.openBench(ctx)
	if err != nil {
		return nil, err
	}
	trial := &Trial{Tools: b.tools, bench: b, target: in.Finding}
	if err := trial.prepare(ctx, in); err != nil {
		trial.Close()
		return nil, err
	}
	return trial, nil
}

func (t *Trial) prepare(ctx context.Context, in *Inspection) error {
	listed, err := takeInventory(ctx, t.root, t.Tools.Library())
	if err != nil {
		return err
	}
	t.listed, t.file = listed, listed.entry(in.Path)
	t.cache = newCache(t.options.CacheDir, listed.root.Name(), t.options.Build+t.Tools.Policy())
	if t.file.language != in.Language {
		return errors.New("the file changed during the scan")
	}
	if t.before, t.report = t.rescan(ctx, in.Text); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !slices.ContainsFunc(t.before.past().Findings, func(f Finding) bool { return f.ID == t.target.ID }) {
		return fmt.Errorf("%s does not find it in a text that is not on disk, so a patch could not be checked", t.target.Instrument)
	}
	return nil
}

// rescan reads the file with this text, the rest of its Go package, and the routes of its runtime.
func (t *Trial) rescan(ctx context.Context, text string) (*Result, verdict.Report) {
	s := newScanner(t.listed, t.Tools, t.options)
	s.cache = t.cache
	s.planServices()
	var siblings []goFile
	for _, e := range s.entries {
		sibling := e.language == verdict.Go && path.Dir(e.Path) == path.Dir(t.file.Path)
		if e.language.Runtime() != t.file.language.Runtime() || !sibling && !s.serves(e) || ctx.Err() != nil {
			continue
		}
		own, err := text, error(nil)
		if e.Path != t.file.Path {
			own, err = s.text(e)
		}
		if s.summarise(ctx, e, own, err); sibling && err == nil && e.Path != t.file.Path {
			siblings = append(siblings, parseGo(e, own))
		}
	}
	var report verdict.Report
	done := map[string]bool{}
	for _, group := range t.groups(text, siblings) {
		source := verdict.Source{Language: t.file.language, Dir: filepath.Join(s.root.Name(), path.Dir(t.file.Path))}
		for _, f := range group {
			source.Files = append(source.Files, verdict.File{Path: f.Path, Text: f.text})
		}
		measured := t.Tools.JudgeSource(ctx, source).Report
		r := interpret(source.Language, measured, t.Tools.Ready(ctx, source.Language))
		r.Findings = identifyAll(ctx, source, measured)
		if len(done) == 0 {
			report = measured
		} else if len(report.Errors) == 0 {
			report.Errors = measured.Errors
		}
		for _, f := range group {
			if !done[f.Path] {
				done[f.Path] = true
				s.record(f.entry, r)
			}
		}
	}
	s.background.Wait()
	s.sortFiles()
	s.recordRoutes(ctx)
	s.finish()
	return s.result, report
}

// groups lists the files that are built with the text: as in a scan, first without the tests, and then with them.
func (t *Trial) groups(text string, siblings []goFile) [][]goFile {
	if t.file.language != verdict.Go {
		return [][]goFile{{{entry: t.file, text: text}}}
	}
	own := parseGo(t.file, text)
	files := append(slices.Clone(siblings), own)
	slices.SortFunc(files, func(a, b goFile) int { return strings.Compare(a.Path, b.Path) })
	code, whole := own.builtWith(files)
	if !own.isTest() && len(code) < len(whole) {
		return [][]goFile{code, whole}
	}
	return [][]goFile{whole}
}

// Measure rescans with text in place of the file.
func (t *Trial) Measure(ctx context.Context, text string) Tried {
	now, report := t.rescan(ctx, text)
	report.Errors = slices.DeleteFunc(slices.Clone(report.Errors), func(e verdict.Error) bool {
		return slices.ContainsFunc(t.report.Errors, func(old verdict.Error) bool { return old.Message == e.Message })
	})
	// In a tree a file may hold only stubs, but a fix may not make it so.
	if len(verdict.Verdict{Builds: true, Report: t.report}.Hollow()) == 0 && len(report.Errors) == 0 && report.Finished(verdict.Build) {
		report.Errors = verdict.Verdict{Builds: true, Report: report}.Hollow()
	}
	for _, f := range t.before.Files {
		if after := now.file(f.Path); len(report.Errors) == 0 && f.Status == Read && (after == nil || after.Status != Read || len(after.Missing) > len(f.Missing)) {
			why := "it is no longer built with " + t.file.Path
			if after != nil {
				why = after.Reason
			}
			report.Errors = []verdict.Error{{Message: f.Path + " is no longer wholly read: " + why}}
		}
	}
	novel := t.novel(now)
	// Only this file differs, so the flaw is not sought in others.
	now.Files, now.LeftOut = slices.DeleteFunc(now.Files, func(f File) bool { return f.Path != t.file.Path }), nil
	fate := (&Sighting{t.target, t.before.past()}).Verify(ctx, now)
	if report.Findings, report.Advisories = nil, nil; fate.Status == StillPresent {
		report.Findings = append(report.Findings, fate.Finding.Finding)
	}
	for _, f := range novel {
		if fate.Status != StillPresent || f.ID != fate.Finding.ID {
			report.Findings = append(report.Findings, f.Finding)
		}
	}
	tried := Tried{Report: report}
	switch {
	case len(report.Errors) > 0:
		tried.Flaw = "the code has a new error: " + report.Errors[0].Message
	case fate.Status != Fixed:
		tried.Flaw = fmt.Sprintf("the finding is not fixed (%s): %s", fate.Status, fate.Reason)
	case len(novel) > 0:
		tried.Flaw = fmt.Sprintf("there is a new finding of %s at %s:%d", novel[0].Rule, novel[0].Path, novel[0].Line)
	}
	return tried
}

// novel lists the findings that were not there before. Another flaw of the mended statement has a new id, yet is not new.
func (t *Trial) novel(now *Result) []Finding {
	now.Compare(t.before)
	old := &Result{Findings: slices.Clone(t.before.Findings)}
	old.Compare(now)
	reworded := map[string]int{}
	for _, f := range old.Findings {
		if !f.Known && f.ID != t.target.ID && f.Path == t.target.Path && f.anchor().code == t.target.anchor().code {
			reworded[f.Rule]++
		}
	}
	return slices.DeleteFunc(slices.Clone(now.Findings), func(f Finding) bool {
		if f.Known || f.Path != t.target.Path {
			return f.Known
		}
		reworded[f.Rule]--
		return reworded[f.Rule] >= 0
	})
}
