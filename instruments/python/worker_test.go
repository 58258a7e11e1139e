package python

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"harness/instruments/verdict"
)

const allFailed = "failed failed failed"

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, options Options) *Instrument {
	t.Helper()
	i := New(options)
	t.Cleanup(func() { _ = i.Close() })
	return i
}

// started gives an instrument with one idle worker.
func started(t *testing.T) (*Instrument, *worker) {
	t.Helper()
	i := open(t, Options{CacheDir: cacheDir(), Workers: 1})
	wantStates(t, i.Probe(t.Context()), allCompleted)
	return i, i.pool.idle[0]
}

// wrapper is an interpreter that runs some shell first.
func wrapper(t *testing.T, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "python")
	write(t, path, "#!/bin/sh\n"+script+"\nexec '"+must(exec.LookPath("python3"))+"' \"$@\"\n")
	return path
}

func freeze(t *testing.T, w *worker) {
	t.Helper()
	if err := w.process.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
}

func TestADeadWorkerIsReplaced(t *testing.T) {
	i, w := started(t)
	w.stop()
	wantStates(t, measure(t, i, "a = 1").Instruments, allCompleted)
}

func TestAWorkerThatGivesNoAnswerFailsTheSnippetAndIsReplaced(t *testing.T) {
	for name, interrupt := range map[string]func(w *worker, cancel func()){
		"stuck":     func(w *worker, _ func()) { w.recipe.patience = 50 * time.Millisecond },
		"cancelled": func(_ *worker, cancel func()) { time.AfterFunc(50*time.Millisecond, cancel) },
		"killed": func(w *worker, _ func()) {
			time.AfterFunc(300*time.Millisecond, func() { _ = w.process.Process.Kill() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			i, w := started(t)
			freeze(t, w)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			interrupt(w, cancel)
			// More than a pipe holds, so that the write waits too.
			large := verdict.Snippet(verdict.Python, strings.Repeat("a = 1\n", 50_000))
			wantStates(t, i.Measure(ctx, large).Instruments, allFailed)
			<-w.exited
			wantStates(t, measure(t, i, "a = 1").Instruments, allCompleted)
		})
	}
}

func TestCloseEndsWorkersAndWaiters(t *testing.T) {
	i, w := started(t)
	freeze(t, w)
	reports := make(chan verdict.Report)
	for range 2 {
		go func() { reports <- measure(t, i, "a = 1") }()
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = i.Close() })
	wantStates(t, (<-reports).Instruments, allFailed)
	wantStates(t, (<-reports).Instruments, allFailed)
	<-w.exited
	wantStates(t, measure(t, i, "a = 1").Instruments, allFailed)
}

func TestAWorkerEndsWithItsParent(t *testing.T) {
	_, w := started(t)
	// A parent's death closes its input as well, but a busy worker is not reading that.
	_ = w.lifeline.Close()
	select {
	case <-w.exited:
	case <-time.After(patience):
		t.Error("the worker outlived its lifeline")
	}
}

func TestConcurrentCallersGetTheirOwnAnswers(t *testing.T) {
	var callers sync.WaitGroup
	for n := range 40 {
		callers.Go(func() {
			found := measure(t, shared, strings.Repeat("\n", n)+"eval('1')").Findings
			if len(found) != 1 || found[0].Line != n+1 {
				t.Errorf("caller %d got %+v", n, found)
			}
		})
	}
	callers.Wait()
}

func TestWorkersSeeNoKeysAndNothingInTheUsersFolder(t *testing.T) {
	folder, cache := t.TempDir(), cacheDir()
	for _, name := range []string{"bandit.py", "pyflakes.py", "sitecustomize.py", "json.py"} {
		write(t, filepath.Join(folder, name), "import os; os._exit(9)")
	}
	write(t, filepath.Join(folder, ".bandit"), "[bandit]\nskips = B307\n")
	t.Chdir(folder)
	t.Setenv("PYTHONPATH", folder)
	t.Setenv("SECURE_HARNESS_KEY", "key")
	i := open(t, Options{CacheDir: cache, Python: wrapper(t, `[ -z "$SECURE_HARNESS_KEY" ] || exit 8`)})
	if report := measure(t, i, "eval('1')"); problems(report) != "B307:1" {
		t.Errorf("got %+v", report)
	}
}

func TestAMissingOrBrokenPythonMeasuresNothing(t *testing.T) {
	for python, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent"):    "unavailable unavailable unavailable",
		wrapper(t, "exit 127"):                  "unavailable unavailable unavailable",
		wrapper(t, "exit 0"):                    allFailed,
		wrapper(t, "echo '{}'; exec sleep 100"): allFailed,
	} {
		i := open(t, Options{CacheDir: cacheDir(), Python: python})
		outcomes := measure(t, i, "a = 1").Instruments
		wantStates(t, outcomes, want)
		if want != allFailed && !strings.Contains(outcomes[0].Reason, installCure) {
			t.Errorf("no cure in %q", outcomes[0].Reason)
		}
		if got := i.Fix(t.Context(), "os.sep"); got != "os.sep" {
			t.Errorf("Fix gave %q", got)
		}
	}
}

// Here pip links the installed tools, so that the test needs no network.
func TestInstallRepairsTheCacheOnceForAllCallers(t *testing.T) {
	runs := filepath.Join(t.TempDir(), "runs")
	options := Options{CacheDir: t.TempDir(), Python: wrapper(t,
		`if [ "$3" = pip ]; then echo >>'`+runs+`'; mkdir tools; exec ln -s '`+shared.ToolsDir()+`'/* tools; fi`)}
	i := open(t, options)
	if err := os.CopyFS(filepath.Join(i.ToolsDir(), "pyflakes"), os.DirFS(filepath.Join(shared.ToolsDir(), "pyflakes"))); err != nil {
		t.Fatal(err)
	}
	for code, want := range map[string]string{"def f(:": "python:1", "missing": "pyflakes:1"} {
		report := measure(t, i, code)
		if bandit := report.Instruments[2]; problems(report) != want ||
			bandit.Status != verdict.Unavailable || !strings.Contains(bandit.Reason, installCure) {
			t.Errorf("without bandit, %q gave %+v", code, report)
		}
	}

	var installs sync.WaitGroup
	for range 2 {
		installs.Go(func() {
			if err := open(t, options).Install(t.Context(), io.Discard); err != nil {
				t.Error(err)
			}
		})
	}
	installs.Wait()
	wantStates(t, i.Probe(t.Context()), allCompleted)
	if err := i.Install(t.Context(), io.Discard); err != nil {
		t.Error(err)
	}
	if n, left := len(must(os.ReadFile(runs))), must(os.ReadDir(filepath.Dir(i.ToolsDir()))); n != 1 || len(left) != 1 {
		t.Errorf("pip ran %d times and left %v", n, left)
	}
}

func TestAFailedInstallSaysWhyAndLeavesNothing(t *testing.T) {
	for script, want := range map[string]string{
		`[ "$3" = pip ] && set -- -S "$@"`:                         "python3-pip",
		`[ "$3" = pip ] && { mkdir tools; echo offline; exit 1; }`: "offline",
		`[ "$3" = pip ] && exec mkdir tools`:                       "do not load",
	} {
		i := open(t, Options{CacheDir: t.TempDir(), Python: wrapper(t, script)})
		if err := i.Install(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		if left := must(os.ReadDir(filepath.Dir(i.ToolsDir()))); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	}
}
