//go:build unix

package golang

import (
	"os/exec"
	"syscall"
)

// cancelWithChildren makes cancellation reach the compilers that the go command has started.
func cancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
