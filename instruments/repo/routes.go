package repo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"harness/instruments/pack"
	"harness/instruments/routes"
	"harness/instruments/verdict"
)

const unmounted = "its routes were not judged, as their mount was not followed (it is in a loop, or outside this folder): check their guards yourself"

// summary is what the rules of routes need of one file.
type summary struct {
	path string
	// encoded is a routes.Summary, which is many times larger and so is decoded only while its service is judged.
	encoded []byte
	err     error
}

// service is all of one runtime's files but its tests, which the rules of routes need at once.
type service struct {
	// awaited is how many files it has.
	awaited int
	files   []summary
	judged  reading
	err     error
}

func (s *scanner) planServices() {
	s.services = map[verdict.Language]*service{}
	for _, e := range s.entries {
		if language := e.language.Runtime(); s.serves(e) {
			s.services[language] = cmp.Or(s.services[language], &service{})
			s.services[language].awaited++
		}
	}
}

func (s *scanner) serves(e entry) bool {
	return s.services != nil && e.language != "" && !e.Test && !e.language.IsFormat() && !isPage(e.Path) && !s.tools.Library().Disabled(pack.Tool)
}

// summarise gives a file, or the fault in reading it, to its service. The last one starts the service's judgement.
func (s *scanner) summarise(ctx context.Context, e entry, text string, fault error) {
	if !s.serves(e) {
		return
	}
	file, made := verdict.File{Path: e.Path, Text: text}, summary{path: e.Path, err: fault}
	if fault == nil {
		made.encoded = s.cache.through(verdict.Source{Language: "routes", Files: []verdict.File{file}}, "", func() (r reading) {
			var decoded *routes.Summary
			if decoded, made.err = routes.Summarise(ctx, e.language, file); made.err == nil {
				r.Routes, made.err = json.Marshal(decoded)
			}
			r.settled = made.err == nil
			return r
		}).Routes
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	whole := s.services[e.language.Runtime()]
	if whole.files = append(whole.files, made); len(whole.files) == whole.awaited {
		s.background.Go(func() { s.judgeRoutes(ctx, e.language.Runtime(), whole) })
	}
}

func (s *scanner) judgeRoutes(ctx context.Context, language verdict.Language, whole *service) {
	policy, err := s.tools.Library().Policy(language)
	if err != nil || policy.Set.Routing == nil {
		whole.files = nil
		return // Each file's reading has reported a policy that does not load.
	}
	slices.SortFunc(whole.files, func(a, b summary) int { return cmp.Compare(a.path, b.path) })
	files := slices.DeleteFunc(slices.Clone(whole.files), func(file summary) bool { return file.err != nil })
	key := sha256.New()
	for _, file := range files {
		key.Write([]byte(file.path + "\x00"))
		key.Write(file.encoded)
	}
	source := verdict.Source{Language: "service", Files: []verdict.File{{Path: string(language)}}}
	whole.judged = s.cache.through(source, string(key.Sum(nil)), func() (r reading) {
		r, whole.err = judgeService(ctx, policy, files)
		r.settled = whole.err == nil
		return r
	})
}

// recordRoutes adds what became of each service.
func (s *scanner) recordRoutes(ctx context.Context) {
	for _, whole := range s.services {
		if s.adopt(ctx, whole.judged.Findings); whole.err != nil {
			s.note(verdict.Outcome{Name: pack.Tool, Stage: verdict.Scan, Status: verdict.Failed, Reason: whole.err.Error()})
		}
		for _, name := range whole.judged.Unmounted {
			if f := s.result.file(name); f != nil && f.Status == Read {
				f.Reason, s.limited = strings.TrimPrefix(f.Reason+"; "+unmounted, "; "), true
			}
		}
		for _, file := range whole.files {
			if err := cmp.Or(file.err, whole.err); err != nil {
				s.unjudged(file.path, err)
			}
		}
	}
}

func judgeService(ctx context.Context, policy *pack.Policy, files []summary) (reading, error) {
	summaries := make([]*routes.Summary, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		summaries[i] = &routes.Summary{}
		group.Go(func() error {
			err := json.Unmarshal(file.encoded, summaries[i])
			summaries[i].Path = file.path // JSON mends a name that is not UTF-8.
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return reading{}, err
	}
	found, err := routes.Judge(ctx, policy.Set, summaries)
	if err != nil {
		return reading{}, err
	}
	sure := policy.Apply(verdict.Report{Findings: found.Findings})
	var unsure verdict.Report
	for _, f := range found.Advisories {
		one := policy.Apply(verdict.Report{Findings: []verdict.Finding{f}})
		for i := range one.Findings {
			one.Findings[i].Quarantine = f.Quarantine // It names the fact that would settle the route.
		}
		unsure.Findings = append(unsure.Findings, slices.Concat(one.Findings, one.Advisories)...)
	}
	var findings []Finding
	for _, f := range slices.Concat(sure.Findings, sure.Advisories, unsure.Findings) {
		findings = append(findings, Finding{Finding: f, OfRoutes: true})
	}
	return reading{Findings: findings, Unmounted: found.Unmounted}, nil
}

// unjudged withdraws the claim that the rules read a file.
func (s *scanner) unjudged(name string, fault error) {
	if f := s.result.file(name); f != nil && f.Status == Read {
		f.Status, f.Reason, f.Missing = Unread, "its routes were not judged: "+fault.Error(), nil
	}
	s.result.completed[name] = slices.DeleteFunc(slices.Clone(s.result.completed[name]), func(tool string) bool { return tool == pack.Tool })
}
