package python

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"harness/instruments/subprocess"
	"harness/instruments/verdict"
)

//go:embed worker/*.py
var program embed.FS

var errNoPython = errors.New("no usable Python: install Python 3.11 or later, then " + installCure)

// inherited is all that a worker sees of the environment: what an interpreter, or a version manager's shim, needs.
var inherited = []string{
	"PATH", "HOME", "LD_LIBRARY_PATH",
	"PYENV_ROOT", "PYENV_VERSION", "ASDF_DATA_DIR", "ASDF_PYTHON_VERSION", "MISE_DATA_DIR", "MISE_PYTHON_VERSION",
}

// request and answer are one line of JSON each. Code travels as bytes, since a JSON string would alter bad UTF-8.
type request struct {
	Job  string `json:"job"`
	Code []byte `json:"code,omitempty"`
}

type answer struct {
	verdict.Report
	Code []byte `json:"code"`
}

// recipe says how to start a worker.
type recipe struct {
	python   string
	tools    string
	patience time.Duration
}

// worker is one Python process.
type worker struct {
	recipe  recipe
	process *exec.Cmd
	input   io.WriteCloser
	output  io.ReadCloser
	answers *json.Decoder
	stderr  subprocess.Tail
	exited  chan struct{}
	// lifeline is never written to. The kernel closes it when this process dies, which ends even a busy worker.
	lifeline *os.File
	// loaded says which tools the worker found, and installed when their folder had last changed.
	loaded    []verdict.Outcome
	installed time.Time
}

// interpreter is absolute because commands run in another folder.
func (r recipe) interpreter() (string, error) {
	path, err := exec.LookPath(r.python)
	if err != nil {
		return "", fmt.Errorf("%w (%w)", errNoPython, err)
	}
	return filepath.Abs(path)
}

func (r recipe) installedAt() time.Time {
	info, err := os.Stat(r.tools)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// start returns a worker that has loaded its tools.
func (r recipe) start(ctx context.Context) (*worker, error) {
	python, err := r.interpreter()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "harness-python-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for a Python worker: %w", err)
	}
	// A worker that has answered has read its program, so nothing is left behind however it ends.
	defer func() { _ = os.RemoveAll(folder) }()
	if err := os.CopyFS(folder, program); err != nil {
		return nil, fmt.Errorf("writing the Python worker's program: %w", err)
	}

	// -I and -S keep out PYTHON* variables, the working folder, site-packages and sitecustomize.
	//nolint:gosec,noctx // The user chose the interpreter, and a worker outlives the request that starts it.
	process := exec.Command(python, "-I", "-S", "worker", r.tools)
	process.Dir = folder
	process.Env = []string{"LC_ALL=C"}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			process.Env = append(process.Env, name+"="+value)
		}
	}
	w := &worker{recipe: r, process: process, installed: r.installedAt(), exited: make(chan struct{})}
	if err := w.launch(); err != nil {
		return nil, fmt.Errorf("%w (%w)", errNoPython, err)
	}
	greeting, err := w.ask(ctx, request{Job: "probe"})
	if err != nil {
		if ctx.Err() == nil && process.ProcessState.ExitCode() > 0 {
			return nil, fmt.Errorf("%w (%w)", errNoPython, err)
		}
		return nil, err
	}
	w.loaded = greeting.Instruments
	return w, nil
}

func (w *worker) launch() error {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = watched.Close() }()
	w.lifeline = lifeline
	w.process.ExtraFiles = []*os.File{watched}
	w.process.Stderr = &w.stderr
	w.process.WaitDelay = 100 * time.Millisecond
	// Its own group keeps Ctrl-C from the worker: the context decides when it ends.
	w.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var inputErr, outputErr error
	w.input, inputErr = w.process.StdinPipe()
	w.output, outputErr = w.process.StdoutPipe()
	if err = errors.Join(inputErr, outputErr); err == nil {
		err = w.process.Start()
	}
	if err != nil {
		return errors.Join(err, lifeline.Close())
	}
	w.answers = json.NewDecoder(w.output)
	go func() {
		_ = w.process.Wait() // ProcessState keeps the result.
		close(w.exited)
	}()
	return nil
}

// ask sends one request and reads its answer. After an error the worker has been stopped.
func (w *worker) ask(ctx context.Context, req request) (answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, w.recipe.patience, fmt.Errorf("no answer within %s", w.recipe.patience))
	defer cancel()
	disarm := context.AfterFunc(ctx, w.stop)
	reply, err := w.exchange(req)
	if !disarm() {
		w.stop()
		return answer{}, fmt.Errorf("the Python worker was stopped: %w", context.Cause(ctx))
	}
	if err != nil {
		w.stop()
		err = fmt.Errorf("the Python worker failed: %w (%s)", err, w.process.ProcessState)
		if said := w.stderr.LastLine(); said != "" {
			err = fmt.Errorf("%w: %.1000s", err, said)
		}
		return answer{}, err
	}
	return reply, nil
}

func (w *worker) exchange(req request) (answer, error) {
	if err := json.NewEncoder(w.input).Encode(req); err != nil {
		return answer{}, err
	}
	var reply answer
	if err := w.answers.Decode(&reply); err != nil {
		return answer{}, err
	}
	sameTool := func(a, b verdict.Outcome) bool { return a.Name == b.Name && a.Stage == b.Stage }
	if !slices.EqualFunc(reply.Instruments, tools(), sameTool) {
		return answer{}, errors.New("its answer does not account for every tool")
	}
	return reply, nil
}

// usable is false once the worker has died, or the tools that it lacks may have been installed.
func (w *worker) usable() bool {
	select {
	case <-w.exited:
		return false
	default:
		return !slices.ContainsFunc(w.loaded, incomplete) || w.installed.Equal(w.recipe.installedAt())
	}
}

// stop ends the process and waits for it, which closes its pipes. It may be called again.
func (w *worker) stop() {
	_ = w.process.Process.Kill() // It fails only if the process is already gone.
	<-w.exited
	_ = w.lifeline.Close()
}
