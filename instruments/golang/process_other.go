//go:build !unix

package golang

import "os/exec"

// cancelWithChildren has no process groups to use here, so cancellation ends only the go command.
func cancelWithChildren(*exec.Cmd) {}
