package repo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"harness/instruments/pack"
	"harness/instruments/panel"
	"harness/instruments/secrets"
	"harness/instruments/verdict"
)

// Options configures a scan.
type Options struct {
	// CacheDir keeps results between scans. When it is empty, none are kept.
	CacheDir string
	// Build tells apart the programs, and the settings outside the policy, that could judge a file differently.
	Build string
	// Version and Profile are for the receipt.
	Version, Profile string
	Outside          []Outside
}

// scanner is one scan under way.
type scanner struct {
	*inventory
	tools   *panel.Panel
	options Options
	cache   *cache
	imports imports
	// background is the work that runs beside the reading of files.
	background sync.WaitGroup

	mu       sync.Mutex
	result   *Result
	outcomes map[string]verdict.Outcome
	services map[verdict.Language]*service
	// limited is set when a file was read with less than all its instruments.
	limited bool
}

// newScanner has no cache, and judges no routes until planServices is called.
func newScanner(in *inventory, tools *panel.Panel, options Options) *scanner {
	return &scanner{inventory: in, tools: tools, options: options, outcomes: map[string]verdict.Outcome{}, result: &Result{
		Format: Format, Version: FormatVersion, Findings: []Finding{}, Advisories: []Finding{}, Files: []File{}, LeftOut: in.leftOut,
		Receipt:   Receipt{Commit: in.git.commit, Policy: tools.Policy(), Profile: options.Profile},
		completed: map[string][]string{}, root: in.root.Name(), library: in.library, InCheckout: in.git.trackedPrefix(),
	}}
}

// Locate gives the one name of a folder, by which its past scans are known.
func Locate(dir string) (string, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return "", fmt.Errorf("cannot scan %s: %s", dir, plain(err))
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", fmt.Errorf(`cannot scan %s: it is not a folder (for one file, use "harness check")`, dir)
	}
	return root, nil
}

// Scan reads the tree at root, which Locate gave. No file in it is an error: what cannot be read is reported.
// A panel remembers a Go package by its own text, so a tree that has changed needs a new one.
func Scan(ctx context.Context, tools *panel.Panel, root string, options Options) (*Result, error) {
	opened, err := os.OpenRoot(root)
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %s", root, plain(err))
	}
	defer opened.Close()
	started := time.Now()
	in, err := takeInventory(ctx, opened, tools.Library())
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", root, err)
	}
	s := newScanner(in, tools, options)
	s.cache = newCache(options.CacheDir, root, options.Build+tools.Policy())
	s.planServices()
	s.readAll(ctx)
	s.recordRoutes(ctx)
	for _, outside := range options.Outside {
		s.consult(ctx, outside)
	}
	if s.cache.save(ctx.Err() == nil); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.finish()
	s.result.started = started.Add(min(0, time.Since(started)-clockTick))
	return s.result, nil
}

// readAll holds only the texts that are being judged: a file each, or for Go a folder.
func (s *scanner) readAll(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	start := func(work func()) {
		if ctx.Err() == nil {
			group.Go(func() error { work(); return nil })
		}
	}
	folders, languages := map[string][]entry{}, map[verdict.Language]bool{}
	for _, e := range s.entries {
		if languages[e.language] = true; e.language == verdict.Go {
			folders[path.Dir(e.Path)] = append(folders[path.Dir(e.Path)], e)
		}
	}
	// Python is slow to start, so it does that while Go is read.
	defer s.background.Wait()
	if languages[verdict.Python] {
		s.background.Go(func() { s.tools.Ready(ctx, verdict.Python) })
	}
	var goFolders atomic.Int64
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		start(func() {
			// Go's workers are large, and would lie idle through the rest of the scan.
			if s.readGo(ctx, dir, folders[dir]); goFolders.Add(1) == int64(len(folders)) {
				s.tools.Rest(verdict.Go)
			}
		})
	}
	for _, e := range s.entries {
		if e.language != verdict.Go {
			start(func() { s.readFile(ctx, e) })
		}
	}
	_ = group.Wait() // No job has an error to give.
	s.sortFiles()
}

func (s *scanner) sortFiles() {
	slices.SortFunc(s.result.Files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
}

// record adds what a reading says of one of its files.
func (s *scanner) record(e entry, r reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.language != "" {
		e.Status, e.Reason, e.Missing = r.Status, r.Reason, r.Missing
	}
	s.limited = s.limited || r.Limited
	s.result.Files = append(s.result.Files, e.File)
	s.result.completed[e.Path] = slices.Clip(r.Completed)
	for _, outcome := range r.Instruments {
		s.note(outcome)
	}
	for _, f := range r.Findings {
		if f.Path != e.Path {
			continue
		}
		if e.launcher && f.Rule == "code-injection" {
			f.Quarantine = cmp.Or(f.Quarantine, "A build tool wrote this script, which passes its caller's own arguments through eval.")
		}
		s.keep(f)
	}
}

// note keeps the most telling outcome of each instrument, whatever the order in which files finish.
func (s *scanner) note(o verdict.Outcome) {
	weight := []verdict.State{verdict.NotApplicable, verdict.Disabled, verdict.Completed, verdict.Unavailable, verdict.Failed}
	if o.Name == pack.Tool {
		o.Version = s.result.Receipt.Policy // Each runtime has its own.
	}
	old, seen := s.outcomes[o.Name]
	if !seen || cmp.Or(slices.Index(weight, o.Status)-slices.Index(weight, old.Status), cmp.Compare(old.Reason, o.Reason), cmp.Compare(o.Version, old.Version)) > 0 {
		s.outcomes[o.Name] = o
	}
}

// absorbedLeak holds for a finding that gitleaks made too, which may be a real key wherever it is.
func (f Finding) absorbedLeak() bool {
	return slices.ContainsFunc(f.Also, func(rule string) bool { return strings.HasPrefix(rule, secrets.Tool+"/") })
}

// DependencyScanner names the outside scanner that reads lock files, which no runtime claims.
const DependencyScanner = "osv-scanner"

// consult runs a scanner that reads the tree at once.
func (s *scanner) consult(ctx context.Context, outside Outside) {
	outcome, findings, read := outside.Scan(ctx, s.root.Name(), slices.Clone(s.result.Files))
	s.note(outcome)
	if outcome.Status == verdict.Completed {
		s.limited = s.limited || outcome.Reason != "" // It missed some files.
		for _, name := range read {
			s.result.completed[name] = append(s.result.completed[name], outcome.Name)
			if f := s.result.file(name); f != nil && outcome.Name == DependencyScanner && f.Status == Unclaimed {
				f.Status, f.Reason = Read, ""
			}
		}
	}
	s.adopt(ctx, findings)
}

// adopt names and keeps findings that come from no one reading.
func (s *scanner) adopt(ctx context.Context, findings []Finding) {
	byPath := map[string][]Finding{}
	for _, f := range findings {
		byPath[f.Path] = append(byPath[f.Path], f)
	}
	for name, found := range byPath {
		e := s.entry(name)
		text, _ := s.text(e) // With no text, an id rests on the rule and the path.
		language, _ := verdict.LanguageOf(name)
		for _, f := range identify(ctx, language, text, found) {
			s.keep(f)
		}
	}
}

func (s *scanner) finish() {
	r := s.result
	for _, list := range [][]Finding{r.Findings, r.Advisories} {
		slices.SortFunc(list, func(a, b Finding) int { return cmp.Or(pack.InOrder(a.Finding, b.Finding), cmp.Compare(a.ID, b.ID)) })
	}
	r.Instruments, r.Receipt.Versions = []verdict.Outcome{}, map[string]string{"harness": s.options.Version}
	for _, name := range slices.Sorted(maps.Keys(s.outcomes)) {
		r.Instruments = append(r.Instruments, s.outcomes[name])
		if version := s.outcomes[name].Version; version != "" {
			r.Receipt.Versions[name] = version
		}
	}
	r.lacking = s.gaps || s.limited
	r.Coverage = r.cover()
}
