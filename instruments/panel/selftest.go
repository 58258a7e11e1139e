package panel

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"harness/instruments/verdict"
)

func (l *lane) ready(ctx context.Context) []verdict.Outcome {
	if tools := l.trusted.Load(); tools != nil {
		return slices.Clone(*tools)
	}
	return l.examine(ctx, false)
}

// examine probes the tools and self-tests those that are present. Only a full pass is remembered.
func (l *lane) examine(ctx context.Context, again bool) []verdict.Outcome {
	select {
	case l.examining <- struct{}{}:
		defer func() { <-l.examining }()
	case <-ctx.Done():
		return fail(l.toolchain.Probe(ctx), context.Cause(ctx).Error())
	}
	if tools := l.trusted.Load(); tools != nil && !again {
		return slices.Clone(*tools)
	}
	tools := slices.Clone(l.toolchain.Probe(ctx))
	stamp := l.stamp(tools)
	if _, err := os.Stat(stamp); err != nil || again {
		for i, tool := range tools {
			if tool.Status != verdict.Completed {
				continue
			}
			if err := l.selfTest(ctx, tool); err != nil {
				tools[i].Status, tools[i].Reason = verdict.Failed, "self-test failed: "+err.Error()
			}
		}
	}
	if verdict.Gaps(tools) != "" {
		l.trusted.Store(nil)
		_ = os.Remove(stamp)
		return tools
	}
	// Without a writable cache the self-test only runs again next time.
	if os.MkdirAll(filepath.Dir(stamp), 0o700) == nil {
		_ = os.WriteFile(stamp, nil, 0o600)
	}
	l.trusted.Store(&tools)
	return slices.Clone(tools)
}

// stamp names the file that records a pass. This program is part of the version: it holds the rules,
// the controls and some of the scanners.
func (l *lane) stamp(tools []verdict.Outcome) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q", l.language, tools)
	if self, err := os.Executable(); err == nil {
		if info, err := os.Stat(self); err == nil {
			fmt.Fprintln(hash, self, info.Size(), info.ModTime().UnixNano())
		}
	}
	return filepath.Join(l.cacheDir, "selftests", fmt.Sprintf("%x", hash.Sum(nil)[:16]))
}

// selfTest shows that a tool can say both yes and no.
func (l *lane) selfTest(ctx context.Context, tool verdict.Outcome) error {
	if tool.Stage == verdict.Build {
		report, err := l.control(ctx, tool, "broken")
		if err == nil && !slices.ContainsFunc(report.Errors, func(e verdict.Error) bool { return e.Instrument == tool.Name }) {
			return errors.New("it accepted broken code")
		}
		return err
	}
	report, err := l.control(ctx, tool, "insecure")
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(report.Findings, func(f verdict.Finding) bool { return f.Instrument == tool.Name }) {
		return errors.New("it missed the insecure control")
	}
	if report, err = l.control(ctx, tool, "secure"); err != nil {
		return err
	}
	if len(report.Errors)+len(report.Findings) > 0 {
		return errors.New("it refused the secure control")
	}
	return nil
}

func (l *lane) control(ctx context.Context, tool verdict.Outcome, kind string) (verdict.Report, error) {
	catalog, err := l.catalog()
	if err != nil {
		return verdict.Report{}, err
	}
	code, found := catalog.Controls[tool.Name+"/"+kind]
	if !found {
		return verdict.Report{}, fmt.Errorf("it has no %s control", kind)
	}
	report := l.read(ctx, verdict.Snippet(l.language, code))
	for _, outcome := range report.Instruments {
		if outcome.Name == tool.Name {
			if outcome.Status != verdict.Completed {
				return report, errors.New(outcome.Reason)
			}
			return report, nil
		}
	}
	return report, errors.New("it gave no result")
}
