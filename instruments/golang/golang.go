// Package golang builds and scans Go source with go/types, the vet passes and gosec, linked in as libraries.
//
// Those libraries cannot be interrupted, and a few lines of input can overflow their stack or exhaust memory.
// They therefore run in long-lived copies of this same executable (see worker.go), which can be ended.
package golang

import (
	"context"
	"maps"
	"slices"
	"sync"

	"harness/instruments/rule"
	"harness/instruments/verdict"
)

// Options configures an Instrument.
type Options struct {
	// Spare, if set, becomes the first worker.
	Spare Spare
	// CacheDir holds the private module and the index of export data. When it is empty, no index is kept.
	CacheDir string
	// Modules lists, as "path@version", what may be imported beside the standard library and golang.org/x/crypto.
	Modules []string
	// Rules, when set, are run as a fourth tool, "rules".
	Rules *rule.Set
	// Frugal makes the workers collect garbage sooner: less memory, for more time a job.
	Frugal bool
}

// Instrument speaks for the tools "go", "vet", "gosec" and, if it has any, "rules". It is safe for concurrent use.
type Instrument struct {
	options Options
	workers *pool
	stubFor stubFinder // nil without rules

	mu    sync.Mutex
	found *toolchain
}

const (
	toolGo    = "go"
	toolVet   = "vet"
	toolGosec = "gosec"
	toolRules = "rules"
)

// The versions of the linked libraries, which a test holds to go.mod. Build information is absent from test binaries.
const (
	vetVersion   = "v0.54.0"
	gosecVersion = "v2.30.0"
)

// New returns an instrument that starts nothing until it is used.
func New(options Options) *Instrument {
	i := &Instrument{options: options, workers: newPool(options.Rules)}
	if options.Rules != nil {
		i.stubFor = findStubs(options.Rules.Stubs)
	}
	if options.Spare.process != nil {
		i.workers.give(options.Spare.process)
	}
	return i
}

// Probe implements verdict.Instrument.
func (i *Instrument) Probe(ctx context.Context) []verdict.Outcome {
	chain, err := i.toolchain(ctx)
	outcomes := i.pending(chain)
	if err != nil {
		settle(outcomes, verdict.Unavailable, err.Error())
	} else {
		settle(outcomes, verdict.Completed, "")
	}
	return outcomes
}

// Measure implements verdict.Instrument. The files are one package, whatever their names.
func (i *Instrument) Measure(ctx context.Context, source verdict.Source) verdict.Report {
	chain, err := i.toolchain(ctx)
	work := job{Files: prepare(source.Files), InProgram: source.Dir != "", Frugal: i.options.Frugal, Outcomes: i.pending(chain)}
	if err != nil {
		settle(work.Outcomes, verdict.Unavailable, err.Error())
	} else {
		work.Target = chain.target
		if err = i.resolveImports(ctx, chain, &work, source.Dir); err != nil {
			settle(work.Outcomes, verdict.Failed, err.Error())
		}
	}

	last, err := i.workers.run(ctx, work)
	// A package may build without cgo and yet lack part of its API, as go-sqlite3 does.
	if err == nil && work.Package != "" && work.Sources == nil && last.Report.Instruments[1].Reason == doesNotBuild {
		var usesCgo bool
		if usesCgo, err = chain.resolveCgo(ctx, source.Dir, &work); usesCgo {
			last, err = i.workers.run(ctx, work)
		} else if err != nil {
			last = reply{}
		}
	}
	report := last.Report
	if report.Instruments == nil {
		report.Instruments = work.Outcomes
	}
	if err != nil {
		settle(report.Instruments, verdict.Failed, err.Error())
	}
	if last.NeedsCompiler {
		confirm(ctx, chain, work, &report)
	}
	return report
}

// resolveImports resolves what the files import, and what the stubs that stand in for the missing ones do.
func (i *Instrument) resolveImports(ctx context.Context, chain *toolchain, work *job, dir string) error {
	work.Imports = map[string]resolution{}
	if dir != "" {
		work.Package = packagePath(dir)
	}
	for paths, isFirst := importPaths(work.Files), true; len(paths) > 0; isFirst = false {
		var resolved map[string]resolution
		var err error
		if work.Package != "" {
			resolved, err = chain.resolveIn(ctx, dir, paths)
		} else {
			resolved, err = chain.resolve(ctx, paths)
		}
		if err != nil {
			return err
		}
		maps.Copy(work.Imports, resolved)
		if isFirst && work.Package != "" && slices.ContainsFunc(paths, func(path string) bool { return !resolved[path].loads() }) {
			if _, err := chain.resolveCgo(ctx, dir, work); err != nil {
				return err
			}
		}
		var stubs []sourceFile
		for path := range resolved {
			if work.Imports[path].Unresolved != "" && i.stubFor != nil {
				stubs = append(stubs, sourceFile{Text: i.stubFor(path)})
			}
		}
		paths = slices.DeleteFunc(importPaths(stubs), func(path string) bool { return work.Imports[path] != resolution{} })
	}
	return nil
}

// Fix adds missing imports, drops unused ones and formats. It returns code unchanged when it cannot.
func (i *Instrument) Fix(ctx context.Context, code string) string {
	chain, err := i.toolchain(ctx)
	if err != nil {
		return code
	}
	last, err := i.workers.run(ctx, job{Target: chain.target, Fix: &fixJob{Code: code, Roots: chain.roots()}})
	if err != nil {
		return code
	}
	return last.Fixed
}

// Rest ends the idle workers, to give their memory back. A later measurement starts another.
func (i *Instrument) Rest() { i.workers.rest() }

// Close ends the workers. A measurement that is under way finishes first, and later ones fail.
func (i *Instrument) Close() error {
	i.workers.close()
	return nil
}

// toolchain remembers only success, so that one cancelled call does not spoil the next.
func (i *Instrument) toolchain(ctx context.Context) (*toolchain, error) {
	i.mu.Lock()
	chain := i.found
	i.mu.Unlock()
	if chain != nil {
		return chain, nil
	}
	chain, err := findToolchain(ctx, i.options)
	if err != nil {
		return nil, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.found == nil {
		i.found = chain
	}
	return i.found, nil
}

// pending lists the tools, build first, with no status yet.
func (i *Instrument) pending(chain *toolchain) []verdict.Outcome {
	outcomes := []verdict.Outcome{
		{Name: toolGo, Stage: verdict.Build},
		{Name: toolVet, Stage: verdict.Scan, Version: vetVersion},
		{Name: toolGosec, Stage: verdict.Scan, Version: gosecVersion},
	}
	if set := i.options.Rules; set != nil {
		outcomes = append(outcomes, verdict.Outcome{Name: toolRules, Stage: verdict.Scan, Version: set.Hash[:min(len(set.Hash), 12)]})
	}
	if chain != nil {
		outcomes[0].Version = chain.env.GOVERSION
	}
	return outcomes
}

// settle gives a status to each outcome that has none.
func settle(outcomes []verdict.Outcome, status verdict.State, reason string) {
	for n := range outcomes {
		if outcomes[n].Status == "" {
			outcomes[n].Status, outcomes[n].Reason = status, reason
		}
	}
}
