//go:build unix

package external

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes cancelling end the whole process group, since scanners start workers.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
