package external

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"harness/instruments/subprocess"
)

const (
	defaultTimeout = 5 * time.Minute
	maxReportBytes = 64 << 20
)

var errTooLong = errors.New("its report is over the limit of 64 MiB")

// Process is one run of a scanner.
type Process struct {
	Argv, Env []string
	// Dir is the working directory, if not ours.
	Dir string
	// Timeout bounds the run. Zero means five minutes.
	Timeout time.Duration
}

// Run returns the standard output, and apart from other errors, a non-zero exit, which wraps an *exec.ExitError.
func (p Process) Run(ctx context.Context) (output []byte, exit, err error) {
	timeout := cmp.Or(p.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capped{stop: stop}, &subprocess.Tail{}
	cmd := exec.CommandContext(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.Dir, stdout, stderr, time.Second
	// A scanner that loads Go packages must not fetch or compile what a model names.
	cmd.Env = append(slices.Clone(p.Env), "GOPROXY=off", "GOFLAGS=-mod=readonly", "GOTOOLCHAIN=local", "CGO_ENABLED=0")
	subprocess.CancelWithChildren(cmd)
	err = cmd.Run()
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if exited := new(exec.ExitError); errors.As(err, &exited) && exited.Exited() {
		exit = fmt.Errorf("%s ended with %w: %.300s", p.Argv[0], exited, stderr.LastLine())
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", p.Argv[0], err)
	}
	return stdout.data.Bytes(), exit, nil
}

// capped stops the command when its output passes the limit.
type capped struct {
	data bytes.Buffer
	stop context.CancelCauseFunc
}

func (c *capped) Write(data []byte) (int, error) {
	if c.data.Len()+len(data) > maxReportBytes {
		c.stop(errTooLong)
		return 0, errTooLong
	}
	return c.data.Write(data)
}
