package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/pack"
	"harness/instruments/panel"
)

// Settings configures a Tree.
type Settings struct {
	Tools   panel.Options
	Outside []Outside
	// Version is the program's, for the receipt.
	Version string
	// NoCache reads every file again. Findings are remembered all the same.
	NoCache bool
	// Warn, if set, hears of a fault that does not stop the work.
	Warn func(error)
}

// Tree is a folder that is scanned, and whose findings are remembered by id. It is safe for concurrent use, and holds
// nothing open between calls, so each sees the files and the policy as they are then.
type Tree struct {
	root, cacheDir string
	tools          panel.Options
	options        Options
	warn           func(error)
	// scanning is a lock that a context can stop waiting for. A scan uses every core, and fills the cache for the next.
	scanning chan struct{}
}

var errNoID = errors.New(`the id is empty: copy one from "harness scan"`)

// Open checks that dir is a folder.
func Open(dir string, settings Settings) (*Tree, error) {
	root, err := Locate(dir)
	if err != nil {
		return nil, err
	}
	cacheDir, err := panel.CacheDir()
	if err != nil {
		return nil, err
	}
	t := &Tree{
		root: root, cacheDir: cacheDir, tools: settings.Tools, warn: settings.Warn, scanning: make(chan struct{}, 1),
		options: Options{Version: settings.Version, Profile: settings.Tools.Profile, Outside: settings.Outside},
	}
	t.tools.Audit = true
	// Nothing says when a command of the user's has changed, so its results are not kept.
	if self, err := os.Executable(); err == nil && !settings.NoCache && len(t.tools.Scanners) == 0 {
		if info, err := os.Stat(self); err == nil {
			t.options.CacheDir, t.options.Build = cacheDir, fmt.Sprint(self, info.Size(), info.ModTime().UnixNano(), t.tools.GoModules)
		}
	}
	return t, nil
}

// Scan reports on what is under a path of the tree, such as ".". It reads and remembers the whole tree, since a route's
// guard may be anywhere, so paths and ids are the same whatever part is asked for.
func (t *Tree) Scan(ctx context.Context, under string) (*Result, error) {
	part, err := t.part(under)
	if err != nil {
		return nil, err
	}
	r, _, err := t.scan(ctx)
	if err != nil {
		return nil, err
	}
	r.narrow(part)
	return r, nil
}

// Verify scans again, and says what became of the finding whose id starts so.
func (t *Tree) Verify(ctx context.Context, id string) (Verification, error) {
	if id == "" {
		return Verification{}, errNoID
	}
	now, history, err := t.scan(ctx)
	if err != nil {
		return Verification{}, err
	}
	seen, err := history.Find(id)
	if err != nil {
		return Verification{}, err
	} else if seen == nil {
		const reason = `no scan of this folder on this machine has seen that id: run "harness scan" before the fix, and name the same folder`
		return Verification{ID: id, Status: NotFound, Reason: reason}, nil
	}
	return seen.Verify(ctx, now), context.Cause(ctx)
}

// Explain words the finding whose id starts so. It scans only if the id is new.
func (t *Tree) Explain(ctx context.Context, id string) (Explanation, error) {
	seen, err := t.find(ctx, id)
	if err != nil {
		return Explanation{}, err
	} else if seen == nil {
		return Explanation{}, fmt.Errorf(`no finding in %s has the id %q: copy one from "harness scan", and name the same folder`, t.root, id)
	}
	library, err := t.library(ctx)
	if err != nil {
		return Explanation{}, err
	}
	return explain(library, seen.Finding), nil
}

// find gives the finding whose id starts so, or nil. It scans if the id is new, as one from another machine is.
func (t *Tree) find(ctx context.Context, id string) (*Sighting, error) {
	if id == "" {
		return nil, errNoID
	}
	if seen, err := OpenHistory(t.cacheDir, t.root).Find(id); seen != nil || err != nil {
		return seen, err
	}
	_, history, err := t.scan(ctx)
	if err != nil {
		return nil, err
	}
	return history.Find(id)
}

// bench is a panel with the root, both held open, for reading texts that are not on disk.
type bench struct {
	tools   *panel.Panel
	root    *os.Root
	options Options
}

func (t *Tree) openBench(ctx context.Context) (bench, error) {
	tools, err := panel.Standard(ctx, t.tools)
	if err != nil {
		return bench{}, err
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return bench{}, errors.Join(err, tools.Close())
	}
	return bench{tools, root, t.options}, nil
}

// Close ends the panel's workers.
func (b bench) Close() {
	_, _ = b.tools.Close(), b.root.Close() // Nothing was written.
}

func (t *Tree) library(ctx context.Context) (*pack.Library, error) {
	tools, err := panel.Standard(ctx, t.tools)
	if err != nil {
		return nil, err
	}
	defer tools.Close()
	return tools.Library(), nil
}

func (t *Tree) scan(ctx context.Context) (*Result, *History, error) {
	select {
	case t.scanning <- struct{}{}:
		defer func() { <-t.scanning }()
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
	tools, err := panel.Standard(ctx, t.tools)
	if err != nil {
		return nil, nil, err
	}
	defer tools.Close()
	r, err := Scan(ctx, tools, t.root, t.options)
	if err != nil {
		return nil, nil, err
	}
	history := OpenHistory(t.cacheDir, t.root)
	if err := history.Remember(r); err != nil && t.warn != nil {
		t.warn(fmt.Errorf("verify will not know of this scan (%w): set HARNESS_CACHE_DIR to a folder that can be written", err))
	}
	return r, history, nil
}

// part gives the inventory's name for a file or folder, which is absolute or relative to the root.
func (t *Tree) part(name string) (string, error) {
	full := name
	if !filepath.IsAbs(name) {
		full = filepath.Join(t.root, name)
	}
	full, err := filepath.EvalSymlinks(full)
	if err == nil {
		full, err = filepath.Rel(t.root, full)
	}
	if err != nil || !filepath.IsLocal(full) {
		return "", fmt.Errorf("%s is not a file or folder inside %s: name one that is", name, t.root)
	}
	return path.Clean(filepath.ToSlash(full)), nil
}

// narrow keeps what is under part, and an omission that holds it.
func (r *Result) narrow(part string) {
	if part == "." {
		return
	}
	outside := func(name string) bool { return !strings.HasPrefix(name+"/", part+"/") }
	elsewhere := func(f Finding) bool { return outside(f.Path) }
	r.Findings, r.Advisories = slices.DeleteFunc(r.Findings, elsewhere), slices.DeleteFunc(r.Advisories, elsewhere)
	r.Files = slices.DeleteFunc(r.Files, func(f File) bool { return outside(f.Path) })
	r.LeftOut = slices.DeleteFunc(r.LeftOut, func(o Omission) bool { return outside(o.Path) && !strings.HasPrefix(part, o.Path+"/") })
	r.Coverage = r.cover()
}
