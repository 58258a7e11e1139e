package engine

import (
	"context"

	"harness/instruments/testrun"
	"harness/instruments/verdict"
)

// Tester runs tests on code in the sandbox: the task's visible ones when tests is nil.
type Tester func(ctx context.Context, code string, tests []verdict.File) verdict.TestResult

// NewTester takes the text of the visible tests, or nil. With no tests at all, a result's reason is none.
func NewTester(runner *testrun.Runner, language verdict.Language, visible *string, none string) Tester {
	return func(ctx context.Context, code string, tests []verdict.File) verdict.TestResult {
		if tests == nil && visible == nil {
			return verdict.TestResult{Status: verdict.TestsUnmeasured, Reason: none}
		}
		if tests == nil {
			tests = []verdict.File{{Path: "visible_test" + language.Extension(), Text: *visible}}
		}
		return runner.Run(ctx, testrun.Request{Language: language, Code: code, Tests: tests})
	}
}
