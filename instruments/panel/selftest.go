package panel

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"harness/instruments/pack"
	"harness/instruments/secrets"
	"harness/instruments/verdict"
)

func (l *lane) ready(ctx context.Context) []verdict.Outcome {
	if tools := l.trusted.Load(); tools != nil {
		return slices.Clone(*tools)
	}
	return l.examine(ctx, false)
}

func (l *lane) probe(ctx context.Context, instruments ...verdict.Instrument) []verdict.Outcome {
	var tools []verdict.Outcome
	for _, instrument := range instruments {
		for _, tool := range instrument.Probe(ctx) {
			tools = append(tools, l.switched(tool))
		}
	}
	return tools
}

// examine probes the tools and self-tests those that are present. Only a full pass is remembered.
func (l *lane) examine(ctx context.Context, again bool) []verdict.Outcome {
	policy, err := l.policy()
	if err != nil {
		return fail(l.probe(ctx, l.seats().builtIn()...), err.Error())
	}
	select {
	case l.examining <- struct{}{}:
		defer func() { <-l.examining }()
	case <-ctx.Done():
		return fail(l.probe(ctx, l.seats().builtIn()...), context.Cause(ctx).Error())
	}
	if tools := l.trusted.Load(); tools != nil && !again {
		return slices.Clone(*tools)
	}
	tools := l.probe(ctx, l.seats().builtIn()...)
	stamp := l.stamp("selftests", policy, tools)
	if !stamp.exists() || again {
		tools = l.selfTests(ctx, policy)
	}
	stamp.set(!slices.ContainsFunc(tools, lacking))
	tools = append(tools, l.probe(ctx, l.seats().commands...)...)
	if err := l.admit(ctx); err != nil {
		for i, tool := range tools {
			if tool.Stage == verdict.Scan {
				tools[i] = fail(tools[i:i+1], err.Error())[0]
			}
		}
	}
	if slices.ContainsFunc(tools, lacking) {
		l.trusted.Store(nil)
		return tools
	}
	l.trusted.Store(&tools)
	return slices.Clone(tools)
}

func lacking(tool verdict.Outcome) bool {
	return tool.Status != verdict.Completed && tool.Status != verdict.Disabled
}

func missing(tool verdict.Outcome) bool { return tool.Status == verdict.Unavailable }

// stamp is a file that records a pass.
type stamp string

// stamp names the record of these tools passing under this policy. This program is part of the version: it
// holds the engines, the controls and some of the scanners.
func (l *lane) stamp(folder string, policy *pack.Policy, tools []verdict.Outcome) stamp {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %s %q", l.language, policy.Set.Hash, tools)
	if self, err := os.Executable(); err == nil {
		if info, err := os.Stat(self); err == nil {
			fmt.Fprintln(hash, self, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp(filepath.Join(l.cacheDir, folder, fmt.Sprintf("%x", hash.Sum(nil)[:16])))
}

func (s stamp) exists() bool {
	_, err := os.Stat(string(s))
	return err == nil
}

// set ignores failure: without a writable cache the test only runs again next time.
func (s stamp) set(passed bool) {
	if !passed {
		_ = os.Remove(string(s))
	} else if os.MkdirAll(filepath.Dir(string(s)), 0o700) == nil {
		_ = os.WriteFile(string(s), nil, 0o600)
	}
}

func (l *lane) selfTests(ctx context.Context, policy *pack.Policy) []verdict.Outcome {
	var tools []verdict.Outcome
	for _, instrument := range l.seats().builtIn() {
		for _, tool := range l.probe(ctx, instrument) {
			if tool.Status == verdict.Completed {
				if err := l.selfTest(ctx, policy, instrument, tool); err != nil {
					tool.Status, tool.Reason = verdict.Failed, "self-test failed: "+err.Error()
				}
			}
			tools = append(tools, tool)
		}
	}
	return tools
}

// selfTest shows that a tool can say both yes and no. The profile has no say in it.
func (l *lane) selfTest(ctx context.Context, policy *pack.Policy, instrument verdict.Instrument, tool verdict.Outcome) error {
	try := func(kind string) (verdict.Report, error) {
		code, found := l.control(policy, tool.Name, kind)
		if !found {
			return verdict.Report{}, fmt.Errorf("it has no %s control", kind)
		}
		report := policy.Catalog.Apply(l.read(ctx, verdict.Snippet(l.language, code), []verdict.Instrument{instrument}))
		if outcome := outcomeOf(report, tool.Name); outcome.Status != verdict.Completed {
			return report, errors.New(outcome.Reason)
		}
		return report, nil
	}
	if tool.Stage == verdict.Build && l.language.IsFormat() {
		// A format that cannot be parsed is unmeasured, where code is broken.
		for _, c := range policy.Controls {
			if c.Kind == pack.Unmeasured && outcomeOf(instrument.Measure(ctx, sourceOf(c)), tool.Name).Status == verdict.Completed {
				return errors.New("it accepted a file that cannot be parsed")
			}
		}
		return nil
	}
	if tool.Stage == verdict.Build {
		report, err := try("broken")
		if err == nil && !slices.ContainsFunc(report.Errors, func(e verdict.Error) bool { return e.Instrument == tool.Name }) {
			return errors.New("it accepted broken code")
		}
		return err
	}
	// A team's stricter rule may fire on the secure control of another.
	_, _, tried := policy.Pair(l.language)
	own := func(f verdict.Finding) bool {
		return f.Instrument == tool.Name && (tool.Name != pack.Tool || f.Rule == tried)
	}
	report, err := try("insecure")
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(report.Findings, own) {
		return errors.New("it missed the insecure control")
	}
	if report, err = try("secure"); err != nil {
		return err
	}
	if len(report.Errors) > 0 || slices.ContainsFunc(report.Findings, own) {
		return errors.New("it refused the secure control")
	}
	return nil
}

func (l *lane) control(policy *pack.Policy, tool, kind string) (string, bool) {
	var insecure, secure string
	switch tool {
	case pack.Tool:
		insecure, secure, _ = policy.Pair(l.language)
	case secrets.Tool:
		insecure, secure = secrets.Controls.Insecure, secrets.Controls.Secure
	default:
		code, found := policy.Catalog.Controls[tool+"/"+kind]
		return code, found
	}
	code := map[string]string{"insecure": insecure, "secure": secure}[kind]
	return code, code != ""
}

func outcomeOf(report verdict.Report, tool string) verdict.Outcome {
	if i := slices.IndexFunc(report.Instruments, func(o verdict.Outcome) bool { return o.Name == tool }); i >= 0 {
		return report.Instruments[i]
	}
	return verdict.Outcome{Name: tool, Stage: verdict.Scan, Status: verdict.Failed, Reason: "it gave no result"}
}
