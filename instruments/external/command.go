// Package external makes an instrument of any command that writes SARIF.
package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"harness/instruments/subprocess"
	"harness/instruments/verdict"
)

// Command is a scanner that the user chose. It reads the code from a temporary folder, and is trusted not to run it.
type Command struct {
	Name string
	// Argv is the command. {dir} stands for the folder of code, {file} for each of its files in turn, and {output}
	// for the file to write SARIF to. With neither {dir} nor {file} the folder is appended, and with no {output} the
	// SARIF is read from standard output.
	Argv []string
	// Timeout bounds one run. Zero means five minutes.
	Timeout time.Duration
}

func (c Command) outcome(status verdict.State, reason string) []verdict.Outcome {
	return []verdict.Outcome{{Name: c.Name, Stage: verdict.Scan, Status: status, Reason: reason}}
}

// Probe implements verdict.Instrument. The version is known only from a report.
func (c Command) Probe(context.Context) []verdict.Outcome {
	if len(c.Argv) == 0 {
		return c.outcome(verdict.Unavailable, "no command is set")
	}
	if _, err := exec.LookPath(c.Argv[0]); err != nil {
		return c.outcome(verdict.Unavailable, c.Argv[0]+" not found: install it, or give its full path")
	}
	return c.outcome(verdict.Completed, "")
}

// Measure implements verdict.Instrument.
func (c Command) Measure(ctx context.Context, source verdict.Source) verdict.Report {
	if probe := c.Probe(ctx); probe[0].Status != verdict.Completed {
		return verdict.Report{Instruments: probe}
	}
	report, err := c.measure(ctx, source)
	if err != nil {
		return verdict.Report{Instruments: c.outcome(verdict.Failed, err.Error())}
	}
	return report
}

func (c Command) measure(ctx context.Context, source verdict.Source) (verdict.Report, error) {
	scratch, err := os.MkdirTemp("", "harness-scan-")
	if err != nil {
		return verdict.Report{}, err
	}
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, "code")
	paths, err := lay(dir, source)
	if err != nil {
		return verdict.Report{}, err
	}
	runs := 1
	if c.mentions("{file}") {
		runs = len(source.Files)
	}
	report, firstRun := verdict.Report{Instruments: c.outcome(verdict.Completed, "")}, map[string]int{}
	for i, file := range source.Files[:runs] {
		findings, version, err := c.findings(ctx, dir, filepath.Join(dir, neutralName(source, i)), filepath.Join(scratch, fmt.Sprintf("report%d.sarif", i+1)))
		if err != nil {
			return verdict.Report{}, err
		}
		for _, f := range findings {
			f.Instrument, f.Path = c.Name, cmp.Or(paths[filepath.Base(f.Path)], file.Path)
			// A scanner that is given one file may report on its whole package each time.
			key := fmt.Sprint(f)
			if run, seen := firstRun[key]; !seen || run == i {
				report.Findings, firstRun[key] = append(report.Findings, f), i
			}
		}
		report.Instruments[0].Version = version
	}
	return report, nil
}

func (c Command) findings(ctx context.Context, dir, file, output string) (findings []verdict.Finding, version string, err error) {
	sarif, exit, err := c.run(ctx, dir, file, output)
	if err != nil {
		return nil, "", err
	}
	findings, version, err = readSARIF(sarif)
	// Scanners exit with an error when they find something. With nothing found, that is a failure.
	if exit != nil && len(findings) == 0 {
		return nil, "", errors.Join(exit, err)
	}
	return findings, version, err
}

func (c Command) mentions(word string) bool {
	return slices.ContainsFunc(c.Argv, func(arg string) bool { return strings.Contains(arg, word) })
}

// neutralName keeps a file's own name from a scanner, which might skip it as a test or as vendored code.
func neutralName(source verdict.Source, i int) string {
	return fmt.Sprintf("source%d%s", i+1, source.Language.Extension())
}

// lay writes the source into dir, and maps the names that it used to the files' paths.
func lay(dir string, source verdict.Source) (map[string]string, error) {
	paths := map[string]string{}
	err := os.Mkdir(dir, 0o700)
	if source.Language == verdict.Go {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module snippet\n\ngo 1.26\n"), 0o600))
	}
	for i, file := range source.Files {
		paths[neutralName(source, i)] = file.Path
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, neutralName(source, i)), []byte(file.Text), 0o600))
	}
	return paths, err
}

// run returns the command's SARIF, and apart from other errors, a non-zero exit.
func (c Command) run(ctx context.Context, dir, file, output string) (sarif []byte, exit, err error) {
	argv := slices.Clone(c.Argv)
	if !c.mentions("{dir}") && !c.mentions("{file}") {
		argv = append(argv, "{dir}")
	}
	replacer := strings.NewReplacer("{dir}", dir, "{file}", file, "{output}", output)
	for i := range argv {
		argv[i] = replacer.Replace(argv[i])
	}

	sarif, exit, err = Process{Argv: argv, Env: subprocess.Environ(), Timeout: c.Timeout}.Run(ctx)
	if err == nil && c.mentions("{output}") {
		if sarif, err = readReport(output); len(sarif) > maxReportBytes {
			err = errTooLong
		}
	}
	return sarif, exit, err
}

func readReport(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxReportBytes+1))
}
