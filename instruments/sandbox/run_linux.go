//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

const cure = `it needs bubblewrap 0.8 or later ("apt install bubblewrap"), util-linux, and leave to make user namespaces: ` +
	`see docs/sandbox.md for containers and AppArmor`

// Check runs a trivial program in the sandbox, and returns the version of bubblewrap.
func Check(ctx context.Context) (string, error) {
	limits := Limits{CPU: 10 * time.Second, Wall: time.Minute, Memory: 1 << 28, Disk: 1 << 20, Output: 1 << 12, Processes: 16}
	result, err := Run(ctx, Command{Args: []string{"true"}, Limits: limits})
	if err != nil {
		return "", err
	}
	if !result.Succeeded() {
		return "", unavailable(fmt.Sprintf(`"true" exited with %d: %s`, result.ExitCode, result.Output))
	}
	version, err := exec.CommandContext(ctx, "bwrap", "--version").Output()
	return strings.TrimSpace(string(version)), err
}

func unavailable(why string) error {
	return fmt.Errorf("%w (%s): %s", ErrUnavailable, strings.TrimSpace(why), cure)
}

// exceeded is the cause with which a limit cancels a run.
type exceeded Limit

func (e exceeded) Error() string { return "over the limit on " + string(e) }

// Run runs a program, and returns when every process that it started has ended.
// Whatever the program does is a Result; an error means that the sandbox failed or ctx ended.
func Run(ctx context.Context, c Command) (Result, error) {
	if l := c.Limits; len(c.Args) == 0 || min(int64(l.CPU), int64(l.Wall), l.Memory, l.Disk, l.Output, int64(l.Processes)) <= 0 {
		return Result{}, errors.New("a sandboxed command needs a program, and a positive value for every limit")
	}
	// The kernel ends the sandbox when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var p pipes
	defer p.close()
	output, report, ready, answer, info := p.from(), p.from(), p.from(), p.to(), p.from()
	args := c.arguments(p.feed)
	if p.err != nil {
		return Result{}, fmt.Errorf("making pipes for the sandbox: %w", p.err)
	}
	cmd := exec.CommandContext(running, "bwrap", args...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = []string{}, "/", attributes()
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = p.theirs[0], p.theirs[0], p.theirs[1:]
	if err := cmd.Start(); err != nil {
		return Result{}, cmp.Or(context.Cause(ctx), unavailable(err.Error()))
	}
	closeAll(p.theirs)

	var result Result
	var background sync.WaitGroup
	background.Go(func() { result.Output = drain(output, c.Limits.Output, stop) })
	background.Go(func() { result.Report = drain(report, c.Limits.Output, stop) })
	inside, err := enter(running, info, ready)
	if err == nil {
		defer inside.close()
		if err = inside.write(c.Files); err == nil {
			background.Go(func() { inside.watch(running, c.Limits, stop) })
			_, err = answer.WriteString("\n")
		}
	}
	_ = answer.Close()
	if err != nil {
		stop(err)
	}
	_ = cmd.Wait() // ProcessState keeps the result.
	if inside != nil {
		inside.end()
	} else {
		// A half-made sandbox may not have tied its life to bubblewrap's yet.
		_ = output.SetReadDeadline(time.Now().Add(time.Second))
		_ = report.SetReadDeadline(time.Now())
	}
	stop(nil)
	background.Wait()

	var limit exceeded
	errors.As(context.Cause(running), &limit)
	if int64(max(len(result.Output), len(result.Report))) > c.Limits.Output {
		limit = exceeded(Output)
		result.Output = result.Output[:min(int64(len(result.Output)), c.Limits.Output)]
		result.Report = result.Report[:min(int64(len(result.Report)), c.Limits.Output)]
	}
	result.ExitCode, result.Exceeded = cmd.ProcessState.ExitCode(), Limit(limit)
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case inside == nil:
		return Result{}, unavailable(cmp.Or(string(result.Output), err.Error()))
	case err != nil:
		return Result{}, fmt.Errorf("filling the sandbox: %w", err)
	case result.ExitCode < 0 && limit == "":
		return Result{}, fmt.Errorf("the sandbox was ended from outside (%s): run it again", cmd.ProcessState)
	case c.Collect != "" && result.Succeeded():
		result.Collected, err = inside.read(c.Collect, c.Limits.Disk)
	}
	return result, err
}

// drain reads up to one byte past the limit, and then stops the run.
func drain(r io.Reader, limit int64, stop context.CancelCauseFunc) []byte {
	var data bytes.Buffer
	if _, err := io.CopyN(&data, r, limit+1); err == nil {
		stop(exceeded(Output))
	}
	return data.Bytes()
}

// enter waits until the sandbox stands at its gate.
func enter(ctx context.Context, info, ready *os.File) (*tree, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	defer context.AfterFunc(ctx, func() { closeAll([]*os.File{info, ready}) })()
	var first struct {
		PID int `json:"child-pid"`
	}
	if err := json.NewDecoder(info).Decode(&first); err != nil {
		return nil, fmt.Errorf("bubblewrap did not start: %w", err)
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("bubblewrap did not finish setting up: %w", err)
	}
	return openTree(first.PID)
}

// pipes are a run's descriptors. The sandbox gets theirs in order, as descriptors 2, 3, 4 and so on.
type pipes struct {
	ours, theirs []*os.File
	err          error
}

func (p *pipes) from() *os.File {
	r, w, err := os.Pipe()
	// Opening /dev/stdout checks the pipe's mode, and the program may be another user.
	p.add(r, w, cmp.Or(err, w.Chmod(0o622)))
	return r
}

func (p *pipes) to() *os.File {
	r, w, err := os.Pipe()
	p.add(w, r, err)
	return w
}

func (p *pipes) add(ours, theirs *os.File, err error) {
	p.ours, p.theirs, p.err = append(p.ours, ours), append(p.theirs, theirs), cmp.Or(p.err, err)
}

// feed takes no more than a pipe holds.
func (p *pipes) feed(data []byte) string {
	w := p.to()
	_, err := w.Write(data)
	p.err = cmp.Or(p.err, err, w.Close())
	return strconv.Itoa(len(p.theirs) + 1)
}

func (p *pipes) close() {
	closeAll(p.ours)
	closeAll(p.theirs)
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
