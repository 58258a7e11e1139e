package repo

import (
	"context"
	"encoding/json"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"harness/instruments/pack"
	"harness/instruments/routes"
	"harness/instruments/verdict"
)

const unresolvedGuard = "Not judged: its router is mounted out of sight, or something before it cannot be resolved. " +
	"Name that in the fact routes.guards or routes.neutral."

// judgeRoutes runs the rules that need all of a runtime's files at once. Tests are no part of the service.
func (s *scanner) judgeRoutes(ctx context.Context) {
	if s.tools.Library().Disabled(pack.Tool) {
		return
	}
	byRuntime := map[verdict.Language][]*File{}
	for i, f := range s.result.Files {
		if language, known := verdict.LanguageOf(f.Path); known && !f.Test {
			byRuntime[language.Runtime()] = append(byRuntime[language.Runtime()], &s.result.Files[i])
		}
	}
	for language, files := range byRuntime {
		policy, err := s.tools.Library().Policy(language)
		if err != nil || policy.Set.Routing == nil {
			continue // Each file's reading has reported a policy that does not load.
		}
		found, err := routes.Judge(ctx, policy.Set, s.summariseAll(ctx, files))
		if err != nil {
			s.note(verdict.Outcome{Name: pack.Tool, Stage: verdict.Scan, Status: verdict.Failed, Reason: err.Error()})
			for _, f := range files {
				s.unjudged(f, err)
			}
			continue
		}
		sure, unsure := policy.Apply(verdict.Report{Findings: found.Findings}), policy.Apply(verdict.Report{Findings: found.Advisories})
		for i := range unsure.Findings {
			unsure.Findings[i].Quarantine = unresolvedGuard
		}
		var findings []Finding
		for _, f := range slices.Concat(sure.Findings, sure.Advisories, unsure.Findings, unsure.Advisories) {
			findings = append(findings, Finding{Finding: f})
		}
		s.adopt(ctx, findings)
	}
}

// unjudged withdraws the claim that the rules read a file.
func (s *scanner) unjudged(f *File, fault error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.Status == Read {
		f.Status, f.Reason = Unread, "its routes were not judged: "+fault.Error()
	}
	s.result.completed[f.Path] = slices.DeleteFunc(slices.Clone(s.result.completed[f.Path]), func(tool string) bool { return tool == pack.Tool })
}

func (s *scanner) summariseAll(ctx context.Context, files []*File) []*routes.Summary {
	summaries := make([]*routes.Summary, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		group.Go(func() (err error) {
			if summaries[i], err = s.summarise(ctx, f.Path); err != nil {
				s.unjudged(f, err)
			}
			return nil
		})
	}
	_ = group.Wait() // No job has an error to give.
	return slices.DeleteFunc(summaries, func(summary *routes.Summary) bool { return summary == nil })
}

func (s *scanner) summarise(ctx context.Context, name string) (*routes.Summary, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	text, err := s.text(name)
	if err != nil {
		return nil, err
	}
	file := verdict.File{Path: name, Text: text}
	language, _ := verdict.LanguageOf(name)
	var summary *routes.Summary
	stored := s.cache.through(verdict.Source{Language: "routes", Files: []verdict.File{file}}, "", func() (r reading) {
		if summary, err = routes.Summarise(ctx, language, file); err == nil {
			r.Routes, err = json.Marshal(summary.Body)
		}
		r.settled = err == nil
		return r
	})
	if summary == nil && err == nil {
		summary = &routes.Summary{Path: name, Runtime: language.Runtime()}
		err = json.Unmarshal(stored.Routes, &summary.Body)
	}
	return summary, err
}
