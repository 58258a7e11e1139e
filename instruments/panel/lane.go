package panel

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/packs"
)

// lane is one language's toolchain and rule data.
type lane struct {
	language  verdict.Language
	toolchain Toolchain
	cacheDir  string
	catalog   func() (*pack.Catalog, error)

	examining chan struct{} // A lock that a context can stop waiting for.
	trusted   atomic.Pointer[[]verdict.Outcome]
}

func newLane(language verdict.Language, toolchain Toolchain, cacheDir string) *lane {
	return &lane{
		language:  language,
		toolchain: toolchain,
		cacheDir:  cacheDir,
		catalog:   sync.OnceValues(func() (*pack.Catalog, error) { return pack.LoadCatalog(packs.Files, language) }),
		examining: make(chan struct{}, 1),
	}
}

// measure reports every tool: one that is silent or untrusted has not completed, whatever else was found.
func (l *lane) measure(ctx context.Context, source verdict.Source) verdict.Report {
	tools := l.ready(ctx)
	for _, file := range source.Files {
		if len(file.Text) > verdict.MaxSourceBytes {
			return verdict.Report{Instruments: fail(tools, "the code is over the limit of 1 MiB")}
		}
	}
	report := l.read(ctx, source)
	for _, tool := range tools {
		i := slices.IndexFunc(report.Instruments, func(o verdict.Outcome) bool { return o.Name == tool.Name })
		switch {
		case i < 0:
			report.Instruments = append(report.Instruments, fail([]verdict.Outcome{tool}, "it gave no result")...)
		case tool.Status != verdict.Completed && report.Instruments[i].Status == verdict.Completed:
			report.Instruments[i] = tool
		}
	}
	return report
}

// read takes the toolchain's word, in the catalogue's terms and in a fixed order.
func (l *lane) read(ctx context.Context, source verdict.Source) verdict.Report {
	catalog, err := l.catalog()
	if err != nil {
		return verdict.Report{Instruments: fail(l.toolchain.Probe(ctx), err.Error())}
	}
	report := l.toolchain.Measure(ctx, source)
	slices.SortStableFunc(report.Findings, func(a, b verdict.Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	identify(report.Findings, source)
	return catalog.Apply(report)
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
