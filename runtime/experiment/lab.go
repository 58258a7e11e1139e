package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harness/instruments/panel"
	"harness/instruments/testrun"
	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/suite"
)

// Stopped is why a run ended early through no fault of its design. It can be resumed.
type Stopped struct{ error }

func (s Stopped) Unwrap() error { return s.error }

// Lab is what one machine measures with.
type Lab struct {
	Suite *suite.Suite
	Panel *panel.Panel
	Tests *testrun.Runner
	// Oracle is a command that writes SARIF, if any.
	Oracle []string
	// Heldout, if set, grades beside the oracle or in its place.
	Heldout *panel.Grader

	// profiles holds the panels of the arms' own profiles, by path.
	profiles map[string]*panel.Panel
}

// Close ends the instruments' workers.
func (l Lab) Close() (err error) {
	for _, p := range l.Panels() {
		err = errors.Join(err, p.Close())
	}
	if l.Heldout != nil {
		err = errors.Join(err, l.Heldout.Close())
	}
	return err
}

// Languages lists those of the suite.
func (l Lab) Languages() []verdict.Language {
	return slices.DeleteFunc(slices.Clone(verdict.Languages()), func(language verdict.Language) bool {
		return !slices.ContainsFunc(l.Suite.Tasks, func(task suite.Task) bool { return task.Language == language })
	})
}

func (l Lab) panelTools(ctx context.Context, p *panel.Panel) (map[string]string, error) {
	tools := map[string]string{"packs": p.Policy()}
	for _, language := range l.Languages() {
		outcomes := p.Ready(ctx, language)
		if gaps := verdict.Gaps(outcomes); gaps != "" {
			return nil, Stopped{fmt.Errorf("no model was called, since %s code could not be checked: %s", language, gaps)}
		}
		for _, outcome := range outcomes {
			tools[outcome.Name] = outcome.Version
		}
	}
	return tools, nil
}

// tools names the versions that are common to all arms.
func (l Lab) tools(ctx context.Context) (map[string]string, error) {
	tools, err := l.panelTools(ctx, l.Panel)
	if err != nil {
		return nil, err
	}
	maps.Copy(tools, l.testTools(ctx))
	oracle, err := l.oracleTools(ctx)
	if err != nil {
		return nil, Stopped{fmt.Errorf("no model was called, since %w", err)}
	}
	maps.Copy(tools, oracle)
	return tools, nil
}

// vouch tells an instrument that failed on some code, which is a result, from one that has stopped
// working, say on a full disk.
func vouch(ctx context.Context, p *panel.Panel, language verdict.Language, trace []engine.Event) error {
	failed := func(event engine.Event) bool {
		v := event.Verdict
		return v != nil && !broken(*v) && len(v.Unresolved) == 0 && verdict.Gaps(v.Instruments) != ""
	}
	if slices.ContainsFunc(trace, failed) {
		if gaps := verdict.Gaps(p.SelfTest(ctx, language)); gaps != "" {
			return Stopped{fmt.Errorf("%s code can no longer be checked: %s", language, gaps)}
		}
	}
	return nil
}

// testTools is empty for a suite with no tests, whose results they cannot change.
func (l Lab) testTools(ctx context.Context) map[string]string {
	tools := map[string]string{}
	if slices.ContainsFunc(l.Suite.Tasks, func(task suite.Task) bool { return hasHeldOutTests(task) || len(task.Visible) > 0 }) {
		for name, version := range l.Tests.Versions(ctx) {
			if name != string(verdict.Go) || slices.Contains(l.Languages(), verdict.Go) {
				tools[testPrefix+name] = version
			}
		}
	}
	return tools
}

// testPrefix sets the tools of tests apart, as grading again may replace them.
const testPrefix = "tests: "

// withTools replaces the tools whose names have a prefix.
func withTools(tools map[string]string, prefix string, others map[string]string) map[string]string {
	tools = maps.Clone(tools)
	maps.DeleteFunc(tools, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
	maps.Copy(tools, others)
	return tools
}

func hasHeldOutTests(task suite.Task) bool {
	info := task.Info()
	return info.HasFunctionalTests || info.HasSecurityTests
}
