package python

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the pins
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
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
	python, err := target.interpreter()
	if err != nil {
		return err
	}
	check := func(ctx context.Context, dir string) error {
		staged := target
		staged.tools = dir
		return staged.check(ctx)
	}
	return Packages{
		Name: "bandit and pyflakes", Python: python, Dir: target.tools, Requirements: requirements, Check: check,
	}.Install(ctx, progress)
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
