package panel

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"harness/instruments/pack"
	"harness/instruments/secrets"
	"harness/instruments/verdict"
)

// seats holds the instruments of one language.
type seats struct {
	toolchain Toolchain
	// scanners are built in, and self-tested like the toolchain's tools.
	scanners []verdict.Instrument
	// commands are the user's own, and are taken on trust.
	commands []verdict.Instrument
}

func (s seats) builtIn() []verdict.Instrument {
	return append([]verdict.Instrument{s.toolchain}, s.scanners...)
}

// lane is one language's instruments and rule data. Neither is loaded until it is used.
type lane struct {
	language verdict.Language
	library  *pack.Library
	cacheDir string
	seats    func() seats
	seated   atomic.Bool
	// early, if set, starts what can get ready while the policy loads.
	early func()
	// admit refuses rule data that fails its controls, and refusal remembers that it did.
	admit   func(context.Context) error
	refusal atomic.Pointer[error]

	// turns bounds the measurements under way, so that those which only wait for a worker hold no memory.
	turns chan struct{}

	examining chan struct{} // A lock that a context can stop waiting for.
	trusted   atomic.Pointer[[]verdict.Outcome]
}

// newLane gives seat no policy when the profile disables its rules, or when it does not load.
func newLane(language verdict.Language, library *pack.Library, cacheDir string, seat func(*pack.Policy) seats) *lane {
	l := &lane{language: language, library: library, cacheDir: cacheDir, examining: make(chan struct{}, 1)}
	l.turns = make(chan struct{}, 2*runtime.GOMAXPROCS(0)) // Each worker has its next job waiting.
	l.seats = sync.OnceValue(func() seats {
		defer l.seated.Store(true)
		if l.early != nil {
			l.early()
		}
		policy, err := l.policy()
		if err != nil || library.Disabled(pack.Tool) || len(policy.Set.Detectors) == 0 {
			return seat(nil)
		}
		return seat(policy)
	})
	return l
}

func (l *lane) policy() (*pack.Policy, error) { return l.library.Policy(l.language) }

func (l *lane) measure(ctx context.Context, source verdict.Source) verdict.Report {
	l.seats() // First, for what it starts early.
	policy, err := l.policy()
	if err != nil {
		return verdict.Report{Instruments: l.ready(ctx)}
	}
	source = withLineEnds(source)
	return secrets.New().Hide(source, policy.Apply(l.gather(ctx, source)))
}

// withLineEnds keeps a lone carriage return from hiding the next line in a comment.
func withLineEnds(source verdict.Source) verdict.Source {
	source.Files = slices.Clone(source.Files)
	for i, file := range source.Files {
		source.Files[i].Text = source.Language.EndLines(file.Text)
	}
	return source
}

// gather reports every tool: one that is silent or untrusted has not completed, whatever else was found.
func (l *lane) gather(ctx context.Context, source verdict.Source) verdict.Report {
	tools := l.ready(ctx)
	source.Deployment = l.library.Deployment()
	for _, file := range source.Files {
		if len(file.Text) > verdict.MaxSourceBytes {
			return verdict.Report{Instruments: fail(tools, "the code is over the limit of 1 MiB")}
		}
	}
	select {
	case l.turns <- struct{}{}:
		defer func() { <-l.turns }()
	case <-ctx.Done():
		return verdict.Report{Instruments: fail(tools, "stopped: "+context.Cause(ctx).Error())}
	}
	report := l.read(ctx, source, append(l.seats().builtIn(), l.seats().commands...))
	for _, tool := range tools {
		i := slices.IndexFunc(report.Instruments, func(o verdict.Outcome) bool { return o.Name == tool.Name })
		switch {
		case i < 0:
			report.Instruments = append(report.Instruments, fail([]verdict.Outcome{tool}, "it gave no result")...)
		case tool.Status != verdict.Completed && report.Instruments[i].Status == verdict.Completed:
			report.Instruments[i] = tool
		}
	}
	identify(report.Findings, source)
	return report
}

// read takes the word of the instruments, side by side, and puts their findings in a fixed order.
func (l *lane) read(ctx context.Context, source verdict.Source, instruments []verdict.Instrument) verdict.Report {
	reports := make([]verdict.Report, len(instruments))
	var group sync.WaitGroup
	for i, instrument := range instruments {
		group.Go(func() { reports[i] = instrument.Measure(ctx, source) })
	}
	group.Wait()
	var report verdict.Report
	for _, r := range reports {
		report.Add(r)
	}
	// A toolchain runs its tools together, so a disabled one is silenced here.
	for i, tool := range report.Instruments {
		report.Instruments[i] = l.switched(tool)
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(f verdict.Finding) bool { return l.library.Disabled(f.Instrument) })
	slices.SortStableFunc(report.Findings, pack.InOrder)
	return report
}

// switched is a tool's outcome after the profile has had its say.
func (l *lane) switched(tool verdict.Outcome) verdict.Outcome {
	if tool.Stage == verdict.Scan && l.library.Disabled(tool.Name) {
		return disabled(tool.Name)
	}
	return tool
}

func disabled(tool string) verdict.Outcome {
	return verdict.Outcome{Name: tool, Stage: verdict.Scan, Status: verdict.Disabled, Reason: "disabled by the profile"}
}

// standIn takes the seat of an instrument that is disabled or could not be made.
type standIn verdict.Outcome

func (s standIn) Probe(context.Context) []verdict.Outcome {
	return []verdict.Outcome{verdict.Outcome(s)}
}

func (s standIn) Measure(ctx context.Context, _ verdict.Source) verdict.Report {
	return verdict.Report{Instruments: s.Probe(ctx)}
}

// identify gives ids that survive moved lines and changed spacing, and differ between identical flaws.
func identify(findings []verdict.Finding, source verdict.Source) {
	if len(findings) == 0 {
		return
	}
	lines := map[string][]string{}
	for _, file := range source.Files {
		lines[file.Path] = strings.Split(file.Text, "\n")
	}
	type place struct {
		path string
		line int
	}
	// Each line is hashed once, since one long line can hold thousands of findings.
	hashed := map[place][sha256.Size]byte{}
	seen := map[string]int{}
	for i, f := range findings {
		at := place{f.Path, f.Line}
		if _, done := hashed[at]; !done && f.Line >= 1 && f.Line <= len(lines[f.Path]) {
			hashed[at] = sha256.Sum256([]byte(strings.Join(strings.Fields(lines[f.Path][f.Line-1]), "")))
		}
		key := fmt.Sprintf("%s\x00%s\x00%x", f.Rule, f.Path, hashed[at])
		seen[key]++
		sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", key, seen[key]))
		findings[i].ID = fmt.Sprintf("%x", sum[:6])
	}
}

// fail marks as Failed the tools that have no worse news already.
func fail(tools []verdict.Outcome, reason string) []verdict.Outcome {
	tools = slices.Clone(tools)
	for i := range tools {
		if tools[i].Status == verdict.Completed {
			tools[i].Status, tools[i].Reason = verdict.Failed, reason
		}
	}
	return tools
}
