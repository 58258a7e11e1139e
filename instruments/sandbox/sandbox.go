// Package sandbox runs an untrusted program with no access to the user's files, keys or network.
package sandbox

import (
	"errors"
	"time"
)

// Scratch is the folder that the program can write to. It lives in memory and goes with the run.
// The program starts in its subfolder "work".
const Scratch = "/tmp"

// ErrUnavailable is wrapped by the error of a run whose sandbox could not be set up. Nothing was run.
var ErrUnavailable = errors.New("the sandbox is unavailable")

// Limits bound the whole process tree. Each must be positive.
type Limits struct {
	// CPU is the time limit that matters, since a busy machine does not use it up. Wall ends programs that sleep.
	CPU, Wall time.Duration
	// Memory, Disk and Output are in bytes. Output bounds Result.Output and Result.Report, each.
	Memory, Disk, Output int64
	// Processes counts threads too.
	Processes int
}

// Limit names the limit that ended a run.
type Limit string

// The limits that end a run. The kernel enforces the others by refusing a write or a new process.
const (
	CPU    Limit = "CPU time"
	Wall   Limit = "time"
	Memory Limit = "memory"
	Files  Limit = "files"
	Output Limit = "output"
)

// Command is a program to run, and all that it is given.
type Command struct {
	Args []string
	// Env adds NAME=VALUE pairs to a fixed, minimal environment.
	Env []string
	// Mounts maps a path inside to the host's file or folder that appears there, read-only.
	Mounts map[string]string
	// Files maps paths relative to Scratch to their contents. They are executable.
	Files map[string][]byte
	// Collect is the path, relative to Scratch, of a file to bring back if the program succeeds.
	Collect string
	Limits  Limits
}

// Result is how a program ended.
type Result struct {
	// ExitCode is 128+N after signal N.
	ExitCode int
	// Exceeded is empty unless a limit ended the run.
	Exceeded Limit
	// Output is standard output and standard error together. Report is what was written to descriptor 3.
	Output, Report []byte
	Collected      []byte
}

// Succeeded reports whether the program exited 0 within its limits.
func (r Result) Succeeded() bool { return r.ExitCode == 0 && r.Exceeded == "" }
