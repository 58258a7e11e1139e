package golang

import (
	"encoding/gob"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"syscall"
	"time"

	"harness/instruments/golang/flow"
	"harness/instruments/verdict"
)

const (
	workerVariable = "HARNESS_GO_WORKER"
	workerArgument = "go-worker"
	// exitOverLimit tells a job that cost too much from a crash, for which Go's status is 2.
	exitOverLimit = 3

	memoryLimit = 1 << 30
	stackLimit  = 128 << 20
	// leanHeap is what a worker may fill with garbage in a scan, where several run beside the go command.
	leanHeap = 192 << 20
)

// job asks a worker to measure Files or, if Fix is set, to repair code.
type job struct {
	Target  target
	Files   []sourceFile
	Imports map[string]resolution
	// Sources names the files of each import that is read from source.
	Sources map[string][]string
	// InProgram is set when the files are a package of a larger program.
	InProgram bool
	// Frugal is Options.Frugal.
	Frugal bool
	// Package is their import path, if that program is a module.
	Package string
	// Outcomes have a status already if the toolchain failed. The worker then only parses.
	Outcomes []verdict.Outcome
	Fix      *fixJob
	// TimeLimit is the CPU time that the job may take.
	TimeLimit time.Duration
	// Rules is a rule.Set in JSON. Only a worker's first job has it.
	Rules []byte
}

// reply is all that is known so far. A worker sends one after each step.
type reply struct {
	Report verdict.Report
	// NeedsCompiler is set when go/types accepts the code but cannot vouch for it.
	NeedsCompiler bool
	Fixed         string
	Done          bool
}

// Taking over here, before main, lets any program or test that links this package be its own worker.
func init() {
	if os.Getenv(workerVariable) != "" && len(os.Args) == 2 && os.Args[1] == workerArgument {
		serve()
	}
}

// worker holds what is worth keeping between jobs. It runs one at a time, as an importer is not safe to share.
type worker struct {
	fset     *token.FileSet
	importer types.Importer
	imports  map[string]resolution
	sources  sourceIndex
	rules    func() (*flow.Rules, error)
}

// serve answers jobs until the host goes away. The host reports a crash.
func serve() {
	debug.SetMaxStack(stackLimit)
	jobs := make(chan job)
	go func() {
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var work job
			if decoder.Decode(&work) != nil {
				os.Exit(0)
			}
			jobs <- work
		}
	}()
	encoder := gob.NewEncoder(os.Stdout)
	send := func(r reply) {
		if encoder.Encode(r) != nil {
			os.Exit(0)
		}
	}
	w := newWorker()
	for work := range jobs {
		done := make(chan struct{})
		if work.Frugal {
			debug.SetGCPercent(100)
		}
		fitHeap(work.InProgram)
		go watchLimits(done, work.InProgram, work.TimeLimit)
		if work.Rules != nil {
			w.rules = compileOnce(work.Rules)
		}
		var last reply
		if work.Fix != nil {
			last.Fixed = w.sources.fix(*work.Fix, work.Target)
		} else {
			last = w.measure(work, send)
		}
		close(done)
		last.Done = true
		send(last)
	}
}

// fitHeap sets the size at which the collector works harder. A lean heap still gets twice what is live, so as not to thrash.
func fitHeap(lean bool) {
	limit := uint64(memoryLimit / 2)
	if sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}; lean {
		metrics.Read(sample)
		limit = min(limit, max(leanHeap, 2*sample[0].Value.Uint64()))
	}
	debug.SetMemoryLimit(int64(limit)) //nolint:gosec // It is at most memoryLimit.
}

// watchLimits ends the worker if a job costs too much. Many cores spend CPU time faster than the clock, so both must have run out.
func watchLimits(done <-chan struct{}, lean bool, timeLimit time.Duration) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	started, spent := time.Now(), cpuTime()
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-done:
			return
		case <-tick:
			fitHeap(lean)
			if metrics.Read(sample); sample[0].Value.Uint64() > memoryLimit {
				overLimit(fmt.Sprintf("%d MiB of memory", memoryLimit>>20))
			}
			if time.Since(started) > timeLimit && cpuTime()-spent > timeLimit {
				overLimit(timeLimit.String() + " of CPU time")
			}
		}
	}
}

func overLimit(limit string) {
	fmt.Fprintln(os.Stderr, "the analysis needed more than", limit)
	os.Exit(exitOverLimit)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

const (
	doesNotBuild   = "the code does not build"
	importsMissing = "the imports could not be loaded"
)

// measure runs the steps in order, telling progress what a crash in the next one must not lose.
func (w *worker) measure(work job, progress func(reply)) reply {
	u := w.parse(work)
	defer u.release()
	r := reply{Report: verdict.Report{Instruments: work.Outcomes, Errors: u.errors}}
	report := &r.Report
	build, scans := report.Instruments[:1], report.Instruments[1:]
	if len(u.errors) == 0 {
		report.Declarations = declarations(u.fset, u.files)
	}
	if build[0].Status != "" {
		return r
	}
	progress(r)

	if len(u.Sources) > 0 {
		u.loadSources()
	}
	var unmeasured string
	report.Unresolved, unmeasured = u.checkImports()
	if unmeasured == "" && len(u.errors) == 0 {
		if err := u.check(); err != nil {
			settle(report.Instruments, verdict.Failed, err.Error())
			return r
		}
		if names := u.untyped(); len(names) > 0 {
			// The type errors may follow from those names, so none is reported.
			report.Unresolved, u.errors = []string{"C"}, nil
			at := u.fset.Position(names[0].Pos())
			unmeasured = u.message(fmt.Sprintf("%s:%d: only a C compiler could tell what %s is: review the code that uses it by hand", at.Filename, at.Line, names[0].Name))
		}
	}
	report.Errors = u.errors
	if unmeasured != "" {
		settle(build, verdict.Unavailable, unmeasured)
		if last := len(scans) - 1; scans[last].Name == toolRules && len(u.errors) == 0 {
			settle(scans[:last], verdict.NotApplicable, importsMissing)
			progress(r)
			w.scanWithStubs(u, report, scans[last:])
		}
		settle(scans, verdict.NotApplicable, importsMissing)
		return r
	}
	if len(u.errors) > 0 {
		settle(build, verdict.Completed, "")
		settle(scans, verdict.NotApplicable, doesNotBuild)
		return r
	}

	// Code that a constraint excludes is an error and is scanned as well, so that the constraint hides nothing.
	report.Errors = u.excluded()
	if u.embeds() && !u.InProgram {
		settle(build, verdict.Unavailable, "//go:embed is never built, because it reads local files: put the content in the source")
	} else {
		r.NeedsCompiler = len(report.Errors) == 0 && !u.InProgram && u.needsCompiler()
		settle(build, verdict.Completed, "")
	}
	// The rules go first, so that a crash in another scanner does not lose their findings.
	for _, scanner := range []struct {
		name string
		scan func(*unit) ([]verdict.Finding, error)
	}{{toolRules, w.scanRules}, {toolVet, vet}, {toolGosec, scanGosec}} {
		if n := slices.IndexFunc(scans, func(o verdict.Outcome) bool { return o.Name == scanner.name }); n >= 0 {
			progress(r)
			findings, err := scanner.scan(u)
			u.record(report, scans[n:n+1], findings, err)
		}
	}
	return r
}

// record settles one scanner's outcome.
func (u *unit) record(report *verdict.Report, outcome []verdict.Outcome, findings []verdict.Finding, err error) {
	report.Findings = append(report.Findings, findings...)
	if err != nil {
		settle(outcome, verdict.Failed, fmt.Sprintf("%s did not finish: %s", outcome[0].Name, u.message(err.Error())))
	}
	settle(outcome, verdict.Completed, "")
}
