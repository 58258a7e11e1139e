package python

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the pins
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

//go:embed requirements.txt
var requirements []byte

// toolsDir is named after the pins, so that two releases never share one. Without a cache it is empty:
// a relative path would load tools from the user's folder.
func toolsDir(cacheDir string) string {
	absolute, err := filepath.Abs(cacheDir)
	if cacheDir == "" || err != nil {
		return ""
	}
	pins := sha256.Sum256(requirements)
	return filepath.Join(absolute, "python", fmt.Sprintf("tools-%x", pins[:6]))
}

// ToolsDir is where Install puts the tools. With it as PYTHONPATH, "python3 -m bandit" is the pinned bandit command.
func (i *Instrument) ToolsDir() string { return i.pool.recipe.tools }

// Install puts the pinned tools in the cache, unless they already load from there. They appear all at once.
func (i *Instrument) Install(ctx context.Context, progress io.Writer) error {
	target := i.pool.recipe
	if target.tools == "" {
		return errors.New("there is no cache folder for the Python tools: set HARNESS_CACHE_DIR")
	}
	if err := target.check(ctx); err == nil || errors.Is(err, errNoPython) {
		return err
	}
	lock, err := lockFolder(ctx, filepath.Dir(target.tools))
	if err != nil {
		return fmt.Errorf("preparing the cache for the Python tools: %w", err)
	}
	defer func() { _ = lock.Close() }()
	if target.check(ctx) == nil {
		return nil // Another install held the lock.
	}

	staging, err := os.MkdirTemp(filepath.Dir(target.tools), "staging-")
	if err != nil {
		return fmt.Errorf("preparing the cache for the Python tools: %w", err)
	}
	defer func() { _ = os.RemoveAll(staging) }()
	staged := target
	staged.tools = filepath.Join(staging, "tools")
	if err := staged.download(ctx, progress); err != nil {
		return err
	}
	if err := staged.check(ctx); err != nil {
		return fmt.Errorf("the downloaded Python tools do not load: %w", err)
	}
	if err := os.Rename(target.tools, filepath.Join(staging, "damaged")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("replacing the damaged Python tools: %w", err)
	}
	if err := os.Rename(staged.tools, target.tools); err != nil {
		return fmt.Errorf("moving the Python tools into place: %w", err)
	}
	return nil
}

// check reports whether a fresh worker loads every tool.
func (r recipe) check(ctx context.Context) error {
	w, err := r.start(ctx)
	if err != nil {
		return err
	}
	w.stop()
	if n := slices.IndexFunc(w.loaded, incomplete); n >= 0 {
		return errors.New(w.loaded[n].Reason)
	}
	return nil
}

// download runs pip with the user's environment, which may name a proxy or an index. Wheels run no set-up code.
func (r recipe) download(ctx context.Context, progress io.Writer) error {
	python, err := r.interpreter()
	if err != nil {
		return err
	}
	folder := filepath.Dir(r.tools)
	if err := os.WriteFile(filepath.Join(folder, "requirements.txt"), requirements, 0o600); err != nil {
		return fmt.Errorf("writing the pins for pip: %w", err)
	}
	_, _ = fmt.Fprintln(progress, "installing bandit and pyflakes with pip")
	//nolint:gosec // The user chose the interpreter.
	pip := exec.CommandContext(ctx, python, "-I", "-m", "pip", "install", "--quiet", "--no-input", "--no-deps", "--no-user",
		"--only-binary=:all:", "--disable-pip-version-check", "--target", r.tools, "--requirement", "requirements.txt")
	pip.Dir = folder
	pip.Env = append(os.Environ(), "PIP_REQUIRE_VIRTUALENV=0", "PIP_ROOT_USER_ACTION=ignore")
	pip.WaitDelay = time.Second
	output, err := pip.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("installing the Python tools: %w", context.Cause(ctx))
	case strings.Contains(string(output), "No module named pip"):
		return fmt.Errorf(`%s has no pip: install it (the package python3-pip, or "python3 -m ensurepip"), then %s`, python, installCure)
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
