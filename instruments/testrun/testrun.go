// Package testrun runs a set of tests against untrusted code, in the sandbox.
package testrun

import (
	"context"
	"errors"
	"io"

	"harness/instruments/verdict"
)

// Options configure a Runner.
type Options struct {
	// CacheDir holds pytest, the requirements of suites and Go's build cache.
	CacheDir string
	// Python is the interpreter; the default is python3.
	Python string
	// GoModules are the modules, as path@version, that Go code may import besides the standard library.
	GoModules []string
}

// Request is one set of tests and the code to run them against.
type Request struct {
	// Language is that of the code.
	Language verdict.Language
	Code     string
	// Tests are Go or pytest files. Those named NAME_test.EXT or test_NAME.py hold tests; others are only saved.
	Tests []verdict.File
	// Requirements are the pip requirements of the suite.
	Requirements []string

	// CodePath is where the code is saved in the working folder; the default is solution.go or solution.py.
	CodePath string
	// Data are further files for the working folder. Their paths may name subfolders.
	Data []verdict.File
	// Markers and Keywords select among pytest's tests, as its -m and -k do.
	Markers, Keywords string
	// Program, if set, is the path in the working folder at which Go code is built as a program.
	// Tests are then pytest files that run it.
	Program string
	// GoModules are further modules, as path@version, that the code may import. They may use cgo; the code may not.
	GoModules []string
}

// Runner runs tests. It is safe for concurrent use, and bounds its own concurrency.
type Runner struct{ options Options }

var errUnbuilt = errors.New("this build cannot run tests")

// New returns a Runner, which starts nothing until it is used.
func New(options Options) *Runner { return &Runner{options: options} }

// Run runs one set of tests.
func (r *Runner) Run(context.Context, Request) verdict.TestResult {
	return verdict.TestResult{Status: verdict.TestsUnmeasured, Reason: errUnbuilt.Error()}
}

// Ready returns nil, or why tests would be unmeasured, with the cure. For Go, requirements are those of Request.Program.
func (r *Runner) Ready(_ context.Context, _ verdict.Language, _ []string, _ ...string) error {
	return errUnbuilt
}

// Install puts pytest, a suite's pip requirements and its Go modules in the cache.
func (r *Runner) Install(_ context.Context, _ verdict.Language, _ []string, _ io.Writer, _ ...string) error {
	return errUnbuilt
}

// Versions names the version of each tool that can decide a result.
func (r *Runner) Versions(context.Context) map[string]string { return nil }
