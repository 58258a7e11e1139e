// Package python builds and scans Python source in long-lived workers that never run it.
package python

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"harness/instruments/verdict"
)

const (
	installCure = `run "harness doctor --install"`
	// patience is how long a worker may take to start or to answer before it counts as stuck.
	patience = time.Minute
)

// Options configures an Instrument.
type Options struct {
	// CacheDir holds the pinned tools.
	CacheDir string
	// Python is the interpreter, by default python3 on PATH.
	Python string
	// Workers is the most processes that run at once, by default GOMAXPROCS.
	Workers int
}

// Instrument speaks for three tools that share a parse: python, pyflakes and bandit.
type Instrument struct {
	pool *pool
	// ready remembers a probe that found every tool.
	ready atomic.Pointer[[]verdict.Outcome]
}

// New returns an Instrument that starts workers as they are needed.
func New(options Options) *Instrument {
	if options.Workers < 1 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	recipe := recipe{python: cmp.Or(options.Python, "python3"), tools: toolsDir(options.CacheDir), patience: patience}
	return &Instrument{pool: newPool(recipe, options.Workers)}
}

// Probe names the three tools with the versions that a worker has loaded.
func (i *Instrument) Probe(ctx context.Context) []verdict.Outcome {
	if known := i.ready.Load(); known != nil {
		return slices.Clone(*known)
	}
	answer, err := i.pool.ask(ctx, request{Job: "probe"})
	if err != nil {
		return i.unmeasured(err)
	}
	if !slices.ContainsFunc(answer.Instruments, incomplete) {
		i.ready.Store(&answer.Instruments)
	}
	return slices.Clone(answer.Instruments)
}

// Measure compiles and scans each file on its own. A tool completes only if it completed on every file.
func (i *Instrument) Measure(ctx context.Context, source verdict.Source) verdict.Report {
	if len(source.Files) == 0 {
		return verdict.Report{Instruments: i.unmeasured(errors.New("the source has no files"))}
	}
	job := "measure"
	if source.Dir != "" || len(source.Files) > 1 {
		job = "measure-part"
	}
	var total verdict.Report
	for _, file := range source.Files {
		report := i.measureFile(ctx, job, file)
		for n, earlier := range total.Instruments {
			if incomplete(earlier) {
				report.Instruments[n] = earlier
			}
		}
		total.Instruments = nil
		total.Add(report)
	}
	return total
}

// measureFile labels results itself: a worker never learns a path, so no name can change a verdict.
func (i *Instrument) measureFile(ctx context.Context, job string, file verdict.File) verdict.Report {
	answer, err := i.pool.ask(ctx, request{Job: job, Code: []byte(file.Text)})
	if err != nil {
		return verdict.Report{Instruments: i.unmeasured(err)}
	}
	for n := range answer.Errors {
		answer.Errors[n].Path = file.Path
	}
	for n := range answer.Findings {
		answer.Findings[n].Path = file.Path
	}
	return answer.Report
}

// Fix imports the standard modules that code uses but never defines. It returns code unchanged when it cannot.
func (i *Instrument) Fix(ctx context.Context, code string) string {
	answer, err := i.pool.ask(ctx, request{Job: "fix", Code: []byte(code)})
	if err != nil || len(answer.Code) == 0 {
		return code
	}
	return string(answer.Code)
}

// Close ends every worker. Measurements that are under way, and later ones, fail.
func (i *Instrument) Close() error {
	i.pool.close()
	return nil
}

// tools lists the outcomes of every answer, in order.
func tools() []verdict.Outcome {
	return []verdict.Outcome{
		{Name: "python", Stage: verdict.Build},
		{Name: "pyflakes", Stage: verdict.Build},
		{Name: "bandit", Stage: verdict.Scan},
	}
}

func incomplete(outcome verdict.Outcome) bool { return outcome.Status != verdict.Completed }

// unmeasured gives every tool the reason why no worker answered.
func (i *Instrument) unmeasured(err error) []verdict.Outcome {
	outcomes := tools()
	if known := i.ready.Load(); known != nil {
		outcomes = slices.Clone(*known)
	}
	status := verdict.Failed
	if errors.Is(err, errNoPython) {
		status = verdict.Unavailable
	}
	for n := range outcomes {
		outcomes[n].Status, outcomes[n].Reason = status, err.Error()
	}
	return outcomes
}
