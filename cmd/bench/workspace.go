package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// workspace is where one run finds its programs and puts its files.
type workspace struct {
	build   string // holds the binary, and keeps the baselines' tools between runs
	scratch string
}

func newWorkspace() (*workspace, error) {
	build, err := filepath.Abs(".build")
	if err != nil {
		return nil, err
	}
	w := &workspace{build: build}
	if _, err := os.Stat(w.harness()); err != nil {
		return nil, fmt.Errorf(`%w: run "make bench"`, err)
	}
	w.scratch, err = os.MkdirTemp("", "harness-bench-")
	return w, err
}

func (w *workspace) harness() string { return filepath.Join(w.build, "harness") }

// write puts snippets in a new folder, and returns it.
func (w *workspace) write(snippets ...snippet) (string, error) {
	dir, err := os.MkdirTemp(w.scratch, "")
	if err != nil {
		return "", err
	}
	for _, s := range snippets {
		if err := os.WriteFile(filepath.Join(dir, s.name), []byte(s.code), 0o600); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// watcher runs from the start of a process until exited is closed.
type watcher func(pid int, exited <-chan struct{}) error

// process is a command whose output and wall time are kept.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	// reportsFindings accepts exit status 1. The caller must then check the output.
	reportsFindings bool
	watch           watcher
	took            time.Duration
}

func command(ctx context.Context, dir, program string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(ctx, program, args...)}
	p.Dir, p.Stdout, p.Stderr = dir, &p.stdout, &p.stderr
	return p
}

func (p *process) run() error {
	start := time.Now()
	if err := p.Start(); err != nil {
		return err
	}
	exited, watched := make(chan struct{}), make(chan error, 1)
	if p.watch == nil {
		watched <- nil
	} else {
		go func() { watched <- p.watch(p.Process.Pid, exited) }()
	}
	err := p.Wait()
	p.took = time.Since(start)
	close(exited)
	if p.reportsFindings && p.ProcessState.ExitCode() == 1 {
		err = nil
	}
	if err != nil {
		err = fmt.Errorf("%s: %w\n%.2000s%.2000s", filepath.Base(p.Path), err, &p.stderr, &p.stdout)
	}
	return errors.Join(err, <-watched)
}

// runAll runs processes in turn, and returns their total time.
func runAll(processes ...*process) (time.Duration, error) {
	var total time.Duration
	for _, p := range processes {
		if err := p.run(); err != nil {
			return 0, err
		}
		total += p.took
	}
	return total, nil
}
