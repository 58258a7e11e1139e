// Package outside runs Semgrep and osv-scanner for a scan.
//
// Each works on a copy of the files that it needs, so that the tree's own settings for it have no say,
// no link is followed out of the root, and nothing is written into the tree.
package outside

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"harness/instruments/external"
	"harness/instruments/repo"
	"harness/instruments/subprocess"
	"harness/instruments/verdict"
)

const (
	timeout      = 30 * time.Minute
	maxFileBytes = 32 << 20
)

// report is what a scanner has learned so far. It stands even if the scanner then fails.
type report struct {
	version  string
	findings []repo.Finding
	read     []string
	// missed names each file that the scanner should have read and did not, with the reason.
	missed []string
}

func (r *report) miss(path string, why any) {
	r.missed = append(r.missed, fmt.Sprintf("%s (%v)", path, why))
}

func (r *report) misses() string {
	const shown = 5
	slices.Sort(r.missed)
	text := "not read in full: " + strings.Join(r.missed[:min(len(r.missed), shown)], ", ")
	if len(r.missed) > shown {
		text += fmt.Sprintf(" and %d more", len(r.missed)-shown)
	}
	return text
}

func outcome(name string, status verdict.State, reason string) verdict.Outcome {
	return verdict.Outcome{Name: name, Stage: verdict.Scan, Status: status, Reason: reason}
}

// workspace is where one scanner runs.
type workspace struct {
	tree             *os.Root
	program, scratch string
}

// scan gives a scanner a workspace, and judges how it fared.
func scan(name, command, root string, work func(workspace, *report) error) (verdict.Outcome, []repo.Finding, []string) {
	program, err := exec.LookPath(command)
	if err != nil {
		return outcome(name, verdict.Unavailable, command+" not found: install it, or give its full path in the settings"), nil, nil
	}
	var r report
	err = inWorkspace(program, root, func(w workspace) error { return work(w, &r) })
	result := outcome(name, verdict.Completed, "")
	switch {
	case err != nil:
		result.Status, result.Reason = verdict.Failed, err.Error()
	case len(r.missed) > 0:
		result.Reason = r.misses()
	case len(r.read) == 0:
		result.Status, result.Reason = verdict.NotApplicable, "the tree has no file for it"
	}
	result.Version = r.version
	slices.Sort(r.read)
	return result, r.findings, r.read
}

func inWorkspace(program, root string, work func(workspace) error) (err error) {
	var w workspace
	if w.program, err = filepath.Abs(program); err != nil {
		return err
	}
	if w.tree, err = os.OpenRoot(root); err != nil {
		return err
	}
	defer w.tree.Close()
	if w.scratch, err = os.MkdirTemp("", "harness-outside-"); err != nil {
		return err
	}
	defer os.RemoveAll(w.scratch)
	return work(w)
}

// load reads a regular file of the tree.
func (w workspace) load(path string) ([]byte, error) {
	info, err := w.tree.Lstat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > maxFileBytes:
		return nil, errors.New("over the limit of 32 MiB")
	}
	file, err := w.tree.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, info.Size()))
}

// store writes a file under the scratch folder.
func (w workspace) store(path string, data []byte) error {
	path = filepath.Join(w.scratch, filepath.FromSlash(path))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// process drops the scanners' own variables, which could add rules, hide findings or send results away.
func (w workspace) process(env []string, args ...string) external.Process {
	inherited := slices.DeleteFunc(subprocess.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SEMGREP_") || strings.HasPrefix(entry, "OSV_SCANNER_")
	})
	return external.Process{Argv: append([]string{w.program}, args...), Env: append(inherited, env...), Dir: w.scratch, Timeout: timeout}
}
