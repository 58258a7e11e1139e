package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

// readInput reads a file, or standard input for "-".
func (a *app) readInput(ctx context.Context, path string) (string, error) {
	if path != "-" {
		return textfile.Read(path)
	}
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = textfile.ReadFrom("standard input", a.stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// checkInputs refuses a second "-": two readers would each get a part of standard input, and be judged on it.
func checkInputs(paths ...string) error {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return errors.New(`standard input can be read only once: give "-" once, and files for the rest`)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// within resolves a path that a file of settings in dir gives.
func within(dir, name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// outputFile is replaced whole or not at all. It is opened early, so that a bad path costs no model call.
type outputFile struct{ *renameio.PendingFile }

func createOutput(path string) (*outputFile, error) {
	// Renaming over a link would cut it, and renaming over a device would destroy it.
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		target = path
	} else if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		err = pathErr.Err // Its path is that of the temporary file.
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return &outputFile{pending}, nil
}

// storeFiles are those of an experiment's folder, which a shell's completion offers for any file in it.
var storeFiles = []string{"experiment.db", "experiment.db-wal", "experiment.db-shm", "experiment.lock", "experiment.url"}

// createReport is createOutput for a report, which must not take the place of the kind of file that it is about.
func createReport(path string) (*outputFile, error) {
	if _, isCode := verdict.LanguageOf(path); isCode || slices.Contains(storeFiles, filepath.Base(path)) {
		return nil, fmt.Errorf("cannot write a report to %s: that name is for code or a stored experiment, so choose another", path)
	}
	return createOutput(path)
}

func (f *outputFile) commit(text string) error {
	if _, err := f.WriteString(text); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}

// discard leaves the file as it was, unless it has been committed.
func (f *outputFile) discard() { _ = f.Cleanup() }
