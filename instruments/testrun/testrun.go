// Package testrun runs a set of tests against untrusted code, in the sandbox.
package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"harness/instruments/golang"
	"harness/instruments/sandbox"
	"harness/instruments/verdict"
)

// Options configure a Runner.
type Options struct {
	// CacheDir holds pytest and the requirements of suites.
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

	// CodePath is where Python code is saved, and what messages call Go code; the default is solution.EXT.
	// The working folder starts empty, unless CodePath, Data or Program is set: then every file is saved in it.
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
type Runner struct {
	options Options
	limits  sandbox.Limits
	slots   chan struct{}

	interpreter memo[*interpreter]
	libraries   memo[*golang.Library]
	controls    memo[struct{}]
}

// New returns a Runner, which starts nothing until it is used.
func New(options Options) *Runner {
	return &Runner{
		options: options,
		limits: sandbox.Limits{
			CPU: 20 * time.Second, Wall: 2 * time.Minute, Memory: 2 << 30, Disk: 256 << 20, Output: 4 << 20, Processes: 256,
		},
		slots: make(chan struct{}, runtime.GOMAXPROCS(0)+1),
	}
}

// failure is an error that the code or its tests caused. Every other error leaves a run unmeasured.
type failure struct{ reason, output string }

func (f failure) Error() string { return f.reason }

// Run runs one set of tests.
func (r *Runner) Run(ctx context.Context, request Request) verdict.TestResult {
	result, err := r.attempt(ctx, request)
	if err == nil && result.Status != verdict.TestsPassed {
		// Code is blamed only where code that is known to be good passes.
		err = r.control(ctx, request.Language)
		if err == nil && request.Program != "" {
			err = r.control(ctx, verdict.Python)
		}
	}
	if err != nil {
		return verdict.TestResult{Status: verdict.TestsUnmeasured, Cases: []verdict.TestCase{}, Reason: err.Error()}
	}
	return result
}

func (r *Runner) attempt(ctx context.Context, request Request) (result verdict.TestResult, err error) {
	if err := request.validate(); err != nil {
		return result, err
	}
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
	switch {
	case strings.TrimSpace(request.Code) == "":
		err = failure{reason: "there is no code"}
	case len(request.Code) > verdict.MaxSourceBytes:
		err = failure{reason: fmt.Sprintf("the code is over the limit of %d bytes", verdict.MaxSourceBytes)}
	case request.Language == verdict.Go && request.Program == "":
		result, err = r.goTest(ctx, request)
	default:
		result, err = r.pytest(ctx, request)
	}
	if f, ok := errors.AsType[failure](err); ok {
		return verdict.TestResult{
			Status: verdict.TestsFailed, Cases: []verdict.TestCase{}, Reason: tidy(f.reason, maxMessage), Output: tidy(f.output, maxOutput),
		}, nil
	}
	return result, err
}

var controls = map[verdict.Language]Request{
	verdict.Go: {Language: verdict.Go, Code: "package solution\nfunc one() int { return 1 }", Tests: []verdict.File{{
		Path: "control_test.go", Text: `package solution; import "testing"; func TestOne(t *testing.T) { if one() != 1 { t.Fail() } }`,
	}}},
	verdict.Python: {Language: verdict.Python, Code: "one = 1", Tests: []verdict.File{{
		Path: "control_test.py", Text: "import solution\ndef test_one(): assert solution.one == 1",
	}}},
}

// control proves, once, that good code passes here.
func (r *Runner) control(ctx context.Context, language verdict.Language) error {
	_, err := r.controls.get(ctx, string(language), func() (struct{}, error) {
		result, err := r.attempt(ctx, controls[language])
		if err == nil && result.Status != verdict.TestsPassed {
			err = fmt.Errorf("correct %s code fails in the sandbox (%s): check that every user can read the toolchain and its caches\n%s",
				language, result.Reason, result.Output)
		}
		return struct{}{}, err
	})
	return err
}

// Ready returns nil, or why tests would be unmeasured, with the cure. It runs a real test, once.
// For Go, giving pip requirements asks for pytest too, as Request.Program needs. goModules are Request.GoModules.
func (r *Runner) Ready(ctx context.Context, language verdict.Language, requirements []string, goModules ...string) error {
	if err := (Request{Language: language, Requirements: requirements}).validate(); err != nil {
		return err
	}
	if err := r.control(ctx, language); err != nil {
		return err
	}
	if language == verdict.Go {
		library, err := r.library(ctx, goModules)
		if err != nil {
			return err
		}
		if missing := library.Missing(); len(missing) > 0 {
			return fmt.Errorf("%s is not installed: %s", strings.Join(missing, ", "), suiteCure)
		}
		if len(requirements) == 0 {
			return nil
		}
	}
	if _, err := r.pythonCommand(ctx, requirements); err != nil {
		return err
	}
	return r.control(ctx, verdict.Python)
}

// Install puts in the cache what Ready asks for, given the same arguments. It needs no sandbox.
func (r *Runner) Install(ctx context.Context, language verdict.Language, requirements []string, progress io.Writer, goModules ...string) error {
	if err := (Request{Language: language, Requirements: requirements}).validate(); err != nil {
		return err
	}
	if language == verdict.Go {
		tools := golang.New(r.goOptions(goModules))
		defer tools.Close()
		if err := tools.Install(ctx, progress); err != nil || len(requirements) == 0 {
			return err
		}
	}
	py, err := r.python(ctx)
	if err != nil {
		return err
	}
	for _, packages := range py.packages(requirements) {
		if err := packages.Install(ctx, progress); err != nil {
			return err
		}
	}
	return nil
}

// Versions names the version of each tool that can decide a result, leaving out those that are missing.
func (r *Runner) Versions(ctx context.Context) map[string]string {
	versions := map[string]string{}
	if library, err := r.library(ctx, nil); err == nil {
		versions["go"] = library.Version
	}
	if py, err := r.python(ctx); err == nil {
		versions["python"] = py.Version
		if pytest := py.packages(nil)[0]; pytest.Check(ctx, pytest.Dir) == nil {
			_, pin, _ := strings.Cut(string(pins), "pytest==")
			versions["pytest"] = strings.Fields(pin)[0]
		}
	}
	return versions
}

func (r *Runner) goOptions(modules []string) golang.Options {
	return golang.Options{CacheDir: r.options.CacheDir, Modules: slices.Concat(r.options.GoModules, modules)}
}

func (r *Runner) library(ctx context.Context, modules []string) (*golang.Library, error) {
	return r.libraries.get(ctx, strings.Join(modules, " "), func() (*golang.Library, error) {
		return golang.OpenLibrary(ctx, r.goOptions(modules), len(modules) > 0)
	})
}

func (r *Runner) python(ctx context.Context) (*interpreter, error) {
	return r.interpreter.get(ctx, "", func() (*interpreter, error) {
		return findInterpreter(ctx, cmp.Or(r.options.Python, "python3"), r.options.CacheDir)
	})
}
