package python

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"harness/instruments/subprocess"
)

// Packages are pip requirements that live in a folder of their own.
type Packages struct {
	// Name is what messages call them.
	Name string
	// Python is the interpreter, and Dir the folder. Both are absolute.
	Python, Dir string
	// Requirements is the text of a requirements file. Unless Resolve is set, it must list every dependency too.
	Requirements []byte
	Resolve      bool
	// Check reports whether a folder holds the packages in working order.
	Check func(ctx context.Context, dir string) error
}

// Install fills Dir, unless it passes Check already. The packages appear all at once.
func (p Packages) Install(ctx context.Context, progress io.Writer) error {
	if err := p.Check(ctx, p.Dir); err == nil || errors.Is(err, errNoPython) {
		return err
	}
	lock, err := lockFolder(ctx, filepath.Dir(p.Dir))
	if err != nil {
		return fmt.Errorf("preparing the cache for %s: %w", p.Name, err)
	}
	defer func() { _ = lock.Close() }()
	if p.Check(ctx, p.Dir) == nil {
		return nil // Another install held the lock.
	}

	staging, err := os.MkdirTemp(filepath.Dir(p.Dir), "staging-")
	if err != nil {
		return fmt.Errorf("preparing the cache for %s: %w", p.Name, err)
	}
	defer func() { _ = os.RemoveAll(staging) }()
	staged := filepath.Join(staging, "tools")
	if err := p.download(ctx, staged, progress); err != nil {
		return err
	}
	if err := p.Check(ctx, staged); err != nil {
		return fmt.Errorf("the downloaded packages (%s) do not load: %w", p.Name, err)
	}
	if err := os.Rename(p.Dir, filepath.Join(staging, "damaged")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("replacing the damaged copy of %s: %w", p.Name, err)
	}
	if err := os.Rename(staged, p.Dir); err != nil {
		return fmt.Errorf("moving %s into place: %w", p.Name, err)
	}
	return nil
}

// download runs pip with the user's environment, which may name a proxy or an index. Wheels run no set-up code.
func (p Packages) download(ctx context.Context, target string, progress io.Writer) error {
	folder := filepath.Dir(target)
	if err := os.WriteFile(filepath.Join(folder, "requirements.txt"), p.Requirements, 0o600); err != nil {
		return fmt.Errorf("writing the pins for pip: %w", err)
	}
	_, _ = fmt.Fprintf(progress, "installing %s with pip\n", p.Name)
	args := []string{
		"-I", "-m", "pip", "install", "--quiet", "--no-input", "--no-user", "--only-binary=:all:",
		"--disable-pip-version-check", "--target", target, "--requirement", "requirements.txt",
	}
	if !p.Resolve {
		args = append(args, "--no-deps")
	}
	pip := exec.CommandContext(ctx, p.Python, args...)
	pip.Dir = folder
	pip.Env = append(subprocess.Environ(), "PIP_REQUIRE_VIRTUALENV=0", "PIP_ROOT_USER_ACTION=ignore")
	pip.WaitDelay = time.Second
	output, err := pip.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("installing %s: %w", p.Name, context.Cause(ctx))
	case strings.Contains(string(output), "No module named pip"):
		return fmt.Errorf(`%s has no pip: install it (the package python3-pip, or "python3 -m ensurepip"), then %s`, p.Python, installCure)
	default:
		return fmt.Errorf("pip failed (%w): check the network and pip's settings, then %s\n%s", err, installCure, output)
	}
}

// lockFolder makes a folder and waits for its lock, which lasts until the file is closed or the process ends.
func lockFolder(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(path, 0o750); err != nil {
		return nil, err
	}
	folder, err := os.Open(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return folder, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(err, folder.Close())
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), folder.Close())
		case <-time.After(50 * time.Millisecond):
		}
	}
}
