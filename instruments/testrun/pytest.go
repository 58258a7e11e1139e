package testrun

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	_ "embed" // for the driver and the pins
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"harness/instruments/python"
	"harness/instruments/sandbox"
	"harness/instruments/verdict"
)

var (
	//go:embed driver.py
	pythonDriver []byte
	//go:embed requirements.txt
	pins []byte
)

const (
	doctorCure = `run "harness doctor --install"`
	suiteCure  = `install the suite's dependencies with "harness suite check SUITE --install"`
)

// interpreter is a real Python, behind any shim or virtual environment.
type interpreter struct {
	// Launcher is the Python that the user named, which may have pip when the real one does not.
	Launcher, Executable, Version, ABI string
	Libraries                          []string
	cacheDir                           string
}

const describe = `import json, os, platform, sys, sysconfig
assert sys.version_info >= (3, 11), "this is Python " + platform.python_version()
real = os.path.realpath(sys._base_executable)
roots = {sys.base_prefix, os.path.dirname(os.path.dirname(real))}
folders = {os.path.join(root, name) for root in roots for name in ("lib", sys.platlibdir)}
print(json.dumps({"Launcher": sys.executable, "Executable": real, "Version": platform.python_version(),
    "ABI": sysconfig.get_config_var("SOABI"), "Libraries": sorted(filter(os.path.isdir, folders))}))`

func findInterpreter(ctx context.Context, name, cacheDir string) (*interpreter, error) {
	if cacheDir == "" {
		return nil, errors.New("there is no cache folder for pytest: set HARNESS_CACHE_DIR")
	}
	absolute, err := filepath.Abs(cacheDir)
	if err != nil {
		return nil, err
	}
	py := &interpreter{cacheDir: absolute}
	var output []byte
	var stderr strings.Builder
	if name, err = exec.LookPath(name); err == nil {
		name, err = filepath.Abs(name)
	}
	if err == nil {
		cmd := exec.CommandContext(ctx, name, "-I", "-S", "-c", describe)
		// In the user's folder, a version manager would obey a stranger's .python-version.
		cmd.Dir, cmd.Stderr, cmd.WaitDelay = "/", &stderr, time.Second
		output, err = cmd.Output()
	}
	if err == nil {
		err = json.Unmarshal(output, py)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("no usable Python: install Python 3.11 or later, then %s (%w)\n%s", doctorCure, err, stderr.String())
	}
	return py, nil
}

// packages are pytest and then, if there are any, a suite's requirements.
func (py *interpreter) packages(requirements []string) []python.Packages {
	all := []python.Packages{py.folder("pytest", pins, doctorCure)}
	if len(requirements) > 0 {
		sorted := slices.Compact(slices.Sorted(slices.Values(requirements)))
		suite := py.folder(strings.Join(sorted, ", "), []byte(strings.Join(sorted, "\n")), suiteCure)
		suite.Resolve = true
		all = append(all, suite)
	}
	return all
}

// folder is named after its contents, and after the interpreter, since a wheel may hold machine code.
func (py *interpreter) folder(name string, requirements []byte, cure string) python.Packages {
	key := sha256.Sum256(append([]byte(py.ABI), requirements...))
	return python.Packages{
		Name: name, Python: py.Launcher, Requirements: requirements,
		Dir: filepath.Join(py.cacheDir, "python", fmt.Sprintf("tests-%x", key[:6])),
		Check: func(_ context.Context, dir string) error {
			if entries, _ := os.ReadDir(dir); len(entries) == 0 {
				return fmt.Errorf("%s is not installed: %s", name, cure)
			}
			return nil
		},
	}
}

// pythonCommand starts the driver with the standard library, pytest and the requirements, and no site-packages.
func (r *Runner) pythonCommand(ctx context.Context, requirements []string) (sandbox.Command, error) {
	py, err := r.python(ctx)
	if err != nil {
		return sandbox.Command{}, err
	}
	mounts := map[string]string{py.Executable: py.Executable}
	for _, dir := range py.Libraries {
		mounts[dir] = dir
	}
	var search []string
	for n, packages := range py.packages(requirements) {
		if err := packages.Check(ctx, packages.Dir); err != nil {
			return sandbox.Command{}, err
		}
		search = append(search, fmt.Sprintf("/opt/packages%d", n))
		mounts[search[n]] = packages.Dir
	}
	return sandbox.Command{
		Args: []string{py.Executable, "-S", "-P", "-B", "-u", sandbox.Scratch + "/driver.py"},
		Env: []string{
			"PYTHONPATH=" + strings.Join(search, ":"), "PYTHONHASHSEED=0", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", goThreads,
			"LD_LIBRARY_PATH=" + strings.Join(py.Libraries, ":"),
		},
		Mounts: mounts, Limits: r.limits,
	}, nil
}

func (r *Runner) pytest(ctx context.Context, request Request) (result verdict.TestResult, err error) {
	command, err := r.pythonCommand(ctx, request.Requirements)
	if err != nil {
		return result, err
	}
	var tests []string
	for _, file := range request.Tests {
		if name, ok := strings.CutSuffix(path.Base(file.Path), ".py"); ok && (strings.HasSuffix(name, "_test") || strings.HasPrefix(name, "test_")) {
			tests = append(tests, file.Path)
		}
	}
	if len(tests) == 0 {
		return result, failure{reason: "there are no tests: name a file NAME_test.py"}
	}
	code := verdict.File{Path: request.codePath(), Text: request.Code}
	if request.Program != "" {
		main := goPackage{name: "main"}
		if _, err := main.add(code); err != nil {
			return result, err
		}
		program, err := r.build(ctx, request.GoModules, main)
		if err != nil {
			return result, err
		}
		code = verdict.File{Path: request.Program, Text: string(program)}
	}
	token := rand.Text()
	command.Files = request.place(slices.Concat(request.Tests, request.Data, []verdict.File{code})...)
	command.Files["driver.py"] = pythonDriver
	command.Files["job.json"], err = json.Marshal(map[string]any{
		"token": token, "folder": path.Join(sandbox.Scratch, request.folder()), "code": code.Path, "tests": tests,
		"markers": request.Markers, "keywords": request.Keywords,
	})
	if err != nil {
		return result, err
	}
	run, err := sandbox.Run(ctx, command)
	if err != nil {
		return result, err
	}
	return judge(run, token, nil), nil
}
