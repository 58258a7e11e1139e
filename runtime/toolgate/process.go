package toolgate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"time"

	"harness/instruments/subprocess"
)

// grace is how long a server has to leave by itself, once its input is closed.
const grace = time.Second

// inherited is all that a server gets of our environment.
var inherited = []string{"PATH", "HOME", "USER", "LANG", "LC_ALL", "TMPDIR", "TZ"}

// process is a running server. It is read and written as its standard output and input.
type process struct {
	input, output *os.File
	timeout       time.Duration
	kill          context.CancelFunc
	exited        chan struct{}
	stderr        subprocess.Tail
	// line counts the bytes of the message being read, which the library would let grow without end.
	line     int
	oversize atomic.Bool
}

func startProcess(s Server) (*process, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer stdout.Close()

	ctx, kill := context.WithCancel(context.Background())
	p := &process{input: input, output: output, timeout: s.Timeout, kill: kill, exited: make(chan struct{})}
	cmd := exec.CommandContext(ctx, s.Command[0], s.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Dir, environment(s.Env), grace
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &p.stderr
	subprocess.CancelWithChildren(cmd)
	dieWithParent(cmd)
	started := make(chan error)
	go func() {
		defer close(p.exited)
		// To Linux the parent is the thread, which must therefore outlive the server.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait()   // The calls in flight report its end.
			_ = cmd.Cancel() // Its children may still be there.
		}
	}()
	if err := <-started; err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// environment is never nil, which would mean all of ours.
func environment(extra map[string]string) []string {
	all := []string{}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			all = append(all, name+"="+value)
		}
	}
	for name, value := range extra {
		all = append(all, name+"="+value)
	}
	return all
}

func (p *process) Read(data []byte) (int, error) {
	n, err := p.output.Read(data)
	if p.line += n; p.line > maxMessage {
		p.oversize.Store(true)
		return 0, os.ErrClosed
	}
	if end := bytes.LastIndexByte(data[:n], '\n'); end >= 0 {
		p.line = n - end - 1
	}
	return n, err
}

// Write ends a server that has stopped reading, since half a message would spoil the next.
func (p *process) Write(data []byte) (int, error) {
	_ = p.input.SetWriteDeadline(time.Now().Add(p.timeout)) // It fails only on a closed pipe, as the write then does.
	n, err := p.input.Write(data)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.kill()
	}
	return n, err
}

func (p *process) Close() error { return p.input.Close() }

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) stop() {
	_ = p.input.Close() // It may be closed already.
	select {
	case <-p.exited:
	case <-time.After(grace):
	}
	p.kill()
	<-p.exited
	_ = p.output.Close()
}

// explain is for a process that has stopped.
func (p *process) explain(err error) error {
	if p.oversize.Load() {
		return fmt.Errorf("it sent a message of over %d MiB", maxMessage>>20)
	}
	said := p.stderr.LastLine()
	if said == "" {
		return err
	}
	return fmt.Errorf("%w; it last said: %s", err, said)
}
