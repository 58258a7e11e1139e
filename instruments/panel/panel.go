// Package panel runs a language's instruments, once they have earned trust, and turns their reports into a verdict.
package panel

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"harness/instruments/verdict"
	"harness/packs"
)

const (
	// cachedReports bounds the cache, so that memory stays flat in a long run.
	cachedReports = 1024
	// measureTimeout leaves room for a toolchain that must first fill an empty build cache.
	measureTimeout = 3 * time.Minute
)

// Toolchain is a language's instrument, with its upkeep.
type Toolchain interface {
	verdict.Instrument
	// Fix makes the repairs that need no model.
	Fix(ctx context.Context, code string) string
	// Install puts the pinned tools in the cache.
	Install(ctx context.Context, progress io.Writer) error
	io.Closer
}

// Panel judges code. It is safe for concurrent use.
type Panel struct {
	lanes   map[verdict.Language]*lane
	reports *lru.Cache[[sha256.Size]byte, verdict.Report]
	timeout time.Duration
}

// New seats one toolchain for each language. Passed self-tests are remembered under cacheDir.
func New(cacheDir string, toolchains map[verdict.Language]Toolchain) *Panel {
	reports, _ := lru.New[[sha256.Size]byte, verdict.Report](cachedReports) // Fails only for a size below 1.
	p := &Panel{lanes: map[verdict.Language]*lane{}, reports: reports, timeout: measureTimeout}
	for language, toolchain := range toolchains {
		p.lanes[language] = newLane(language, toolchain, cacheDir)
	}
	return p
}

// Judge builds and scans one file. An empty path gives it a neutral name.
func (p *Panel) Judge(ctx context.Context, language verdict.Language, path, code string) verdict.Verdict {
	if strings.TrimSpace(code) == "" {
		return verdict.New(language, code, verdict.Report{}).With(verdict.Error{Message: "there is no code"})
	}
	source := verdict.Snippet(language, code)
	if path != "" {
		source.Files[0].Path = path
	}
	report := p.measure(ctx, source)
	if len(report.Declarations) == 0 && len(report.Errors) > 0 {
		report.Declarations = verdict.Outline(code)
	}
	v := verdict.New(language, code, report)
	return v.With(v.Hollow()...)
}

func (p *Panel) measure(ctx context.Context, source verdict.Source) verdict.Report {
	key := digest(source)
	if report, cached := p.reports.Get(key); cached {
		return report
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("timed out after %s", p.timeout))
	defer cancel()
	report := p.lanes[source.Language].measure(ctx, source)
	// A crash or a missing tool may not recur, so only settled answers are kept.
	if !slices.ContainsFunc(report.Instruments, func(o verdict.Outcome) bool {
		return o.Status == verdict.Failed || o.Status == verdict.Unavailable
	}) {
		p.reports.Add(key, report)
	}
	return report
}

func digest(source verdict.Source) [sha256.Size]byte {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q\n", source.Language, source.Dir)
	for _, file := range source.Files {
		fmt.Fprintf(hash, "%q %d\n%s", file.Path, len(file.Text), file.Text)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// Ready reports each tool of a language as Completed if it is present and has passed its self-test.
func (p *Panel) Ready(ctx context.Context, language verdict.Language) []verdict.Outcome {
	return p.lanes[language].ready(ctx)
}

// SelfTest is Ready, without trusting a remembered pass.
func (p *Panel) SelfTest(ctx context.Context, language verdict.Language) []verdict.Outcome {
	return p.lanes[language].examine(ctx, true)
}

// Fix makes the repairs that need no model.
func (p *Panel) Fix(ctx context.Context, language verdict.Language, code string) string {
	if len(code) > verdict.MaxSourceBytes {
		return code
	}
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return p.lanes[language].toolchain.Fix(ctx, code)
}

// Install puts a language's pinned tools in the cache.
func (p *Panel) Install(ctx context.Context, language verdict.Language, progress io.Writer) error {
	return p.lanes[language].toolchain.Install(ctx, progress)
}

// Policy is a hash of the rule data in force.
func (p *Panel) Policy() string {
	hash := sha256.New()
	// Embedded files cannot fail to read.
	_ = fs.WalkDir(packs.Files, ".", func(path string, _ fs.DirEntry, _ error) error {
		data, _ := fs.ReadFile(packs.Files, path)
		fmt.Fprintf(hash, "%q %d\n%s", path, len(data), data)
		return nil
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// Close ends every worker.
func (p *Panel) Close() error {
	var errs []error
	for _, lane := range p.lanes {
		errs = append(errs, lane.toolchain.Close())
	}
	return errors.Join(errs...)
}
