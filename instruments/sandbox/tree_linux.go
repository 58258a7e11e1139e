//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	sampleEvery = 50 * time.Millisecond
	// maxFiles bounds empty files, which take the kernel's memory and none of Limits.Disk.
	maxFiles = 20_000
	// tick is the unit of the times in /proc (USER_HZ).
	tick = 10 * time.Millisecond
)

// tree is a running sandbox, seen from outside. Its handles outlive the processes, and no link leads out of them.
type tree struct {
	first         int // a pidfd of the first process, whose end ends all the others
	proc, scratch *os.Root
	writable      []*os.File // each file system that the program can fill
}

func openTree(pid int) (*tree, error) {
	first, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil, fmt.Errorf("pidfd_open: %w", err)
	}
	t := &tree{first: first}
	for name, root := range map[string]**os.Root{"/proc": &t.proc, Scratch: &t.scratch} {
		if *root, err = os.OpenRoot(fmt.Sprintf("/proc/%d/root%s", pid, name)); err != nil {
			t.close()
			return nil, err
		}
	}
	for _, name := range []string{Scratch, "/dev/shm"} {
		dir, err := os.Open(fmt.Sprintf("/proc/%d/root%s", pid, name))
		if err != nil {
			t.close()
			return nil, err
		}
		t.writable = append(t.writable, dir)
	}
	return t, nil
}

func (t *tree) close() {
	_ = unix.Close(t.first)
	closeAll(t.writable)
	for _, root := range []*os.Root{t.proc, t.scratch} {
		if root != nil {
			_ = root.Close()
		}
	}
}

// end returns once the kernel has ended every process in the sandbox.
func (t *tree) end() {
	_ = unix.PidfdSendSignal(t.first, unix.SIGKILL, nil, 0) // It has usually ended already.
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(t.first), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	// bubblewrap leaves it an orphan, which is ours to reap if harness is a container's first process.
	_ = unix.Waitid(unix.P_PIDFD, t.first, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG, nil)
}

func (t *tree) write(files map[string][]byte) error {
	// A child that is forked while a file is open holds it until its exec, and running the file then fails with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for name, data := range files {
		if err := t.scratch.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := t.scratch.WriteFile(name, data, 0o755); err != nil {
			return err
		}
		for ; isRoot() && name != "."; name = path.Dir(name) {
			if err := t.scratch.Lchown(name, nobody, nobody); err != nil {
				return err
			}
		}
	}
	return nil
}

// read is for after end, when nothing can swap the file.
func (t *tree) read(name string, limit int64) ([]byte, error) {
	if info, err := t.scratch.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("the sandboxed program left no regular file %s of at most %d bytes", name, limit)
	}
	return t.scratch.ReadFile(name)
}

// watch stops the run when the tree as a whole passes a limit. Only a cgroup could do this in the kernel,
// and an ordinary user often cannot make one.
func (t *tree) watch(ctx context.Context, limits Limits, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(sampleEvery)
	defer ticker.Stop()
	// Counting samples leaves out any time for which harness or the machine was suspended.
	for elapsed := sampleEvery; ; elapsed += sampleEvery {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch cpu, memory := t.usage(); {
		case cpu > limits.CPU:
			stop(exceeded(CPU))
		case memory > limits.Memory:
			stop(exceeded(Memory))
		case t.files() > maxFiles:
			stop(exceeded(Files))
		case elapsed > limits.Wall:
			stop(exceeded(Wall))
		}
	}
}

// usage adds up the live processes and the children that they have waited for. One that has just ended is left out.
func (t *tree) usage() (cpu time.Duration, memory int64) {
	entries, _ := fs.ReadDir(t.proc.FS(), ".")
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		stat, _ := t.proc.ReadFile(entry.Name() + "/stat")
		// The second field is the program's name, in brackets, and may hold anything.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) < 22 {
			continue
		}
		field := func(n int) int64 { // numbered as in proc_pid_stat(5)
			value, _ := strconv.ParseInt(string(fields[n-3]), 10, 64)
			return value
		}
		cpu += time.Duration(field(14)+field(15)+field(16)+field(17)) * tick
		memory += field(24) * int64(os.Getpagesize())
	}
	return cpu, memory
}

func (t *tree) files() (count uint64) {
	for _, dir := range t.writable {
		var stat unix.Statfs_t
		if unix.Fstatfs(int(dir.Fd()), &stat) == nil {
			count += stat.Files - stat.Ffree
		}
	}
	return count
}
