package setup

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"harness/instruments/secrets"
)

// Layer says how far a part of the set-up can be relied on.
type Layer string

// The agent itself applies Enforcement, Tooling works while its programs run, and Context is only advice.
const (
	Enforcement Layer = "enforcement"
	Tooling     Layer = "tooling"
	Context     Layer = "context"
)

// State is how a part stood before the plan.
type State string

// Committing a plan mends Missing and Outdated. Only the user can mend Blocked.
const (
	InPlace  State = "ok"
	Missing  State = "missing"
	Outdated State = "outdated"
	Blocked  State = "blocked"
)

// Item is one part of the set-up, or something that keeps a part from working.
type Item struct {
	Layer Layer
	State State
	What  string
	Path  string
}

// Plan is what was found, and the edits that follow. Making one writes nothing.
type Plan struct {
	Items []Item
	// Hook is the shell command that runs the guard, if the agent has hooks.
	Hook string

	files []*file
	// fence, if set, is a folder whose links may be a stranger's, so that none may lead out of it.
	fence string
	mode  fs.FileMode
}

// Change is the edits to one file.
type Change struct {
	Path string
	// Target is where Path leads, if that is elsewhere.
	Target           string
	Created, Deleted bool
	Hunks            []Hunk
}

// Hunk is an entry that comes, goes or changes. It has no lines of context, which could hold other entries' keys.
type Hunk struct {
	Where string
	// Lines begin with "+" or "-".
	Lines []string
}

// Changes lists the files that Commit would write or delete.
func (p *Plan) Changes() []Change {
	var changes []Change
	for _, f := range p.changed() {
		change := Change{Path: f.path, Created: f.info == nil, Deleted: !f.present}
		if f.target != f.path {
			change.Target = f.target
		}
		for _, hunk := range f.hunks {
			if len(hunk.Lines) > 0 {
				hunk.Lines = strings.Split(secrets.Mask(strings.Join(hunk.Lines, "\n")), "\n")
			}
			change.Hunks = append(change.Hunks, hunk)
		}
		changes = append(changes, change)
	}
	return changes
}

// Lacks lists the items that are not in place.
func (p *Plan) Lacks() []Item {
	return slices.DeleteFunc(slices.Clone(p.Items), func(item Item) bool { return item.State == InPlace })
}

func (p *Plan) changed() []*file {
	return slices.DeleteFunc(slices.Clone(p.files), func(f *file) bool { return !f.changed() })
}

func (p *Plan) report(layer Layer, state State, f *file, format string, args ...any) {
	p.Items = append(p.Items, Item{layer, state, fmt.Sprintf(format, args...), f.path})
}

// openBytes reads a file that the plan may change.
func (p *Plan) openBytes(path string, limit int) (*file, error) {
	target, err := resolve(path, maxLinks)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if p.fence != "" {
		relative, ok := inside(p.fence, target)
		if !ok || slices.Contains(strings.Split(strings.ToLower(relative), "/"), ".git") {
			return nil, fmt.Errorf("%s leads to %s, which is no file of this project: replace the link", path, target)
		}
	}
	for _, other := range p.files {
		if other.target == target {
			return nil, fmt.Errorf("%s and %s are one file: replace the link", other.path, path)
		}
	}
	f, err := readFile(path, p.mode, limit)
	if err == nil {
		p.files = append(p.files, f)
	}
	return f, err
}

func (p *Plan) open(path string) (*file, error) {
	f, err := p.openBytes(path, limitOf(path))
	if err != nil {
		return nil, err
	}
	return f, f.checkText()
}

// show records an edit for the diff. Both texts must hold only our own entries.
func (f *file) show(where, before, after string) {
	whole := func(text string) string {
		if text == "" {
			return ""
		}
		return strings.TrimSuffix(withLF(text), "\n") + "\n"
	}
	var lines []string
	for i, line := range strings.Split(udiff.Unified("", "", whole(before), whole(after)), "\n") {
		if i > 1 && (strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-")) {
			lines = append(lines, line)
		}
	}
	if last := len(f.hunks) - 1; last >= 0 && f.hunks[last].Where == where {
		f.hunks[last].Lines = append(f.hunks[last].Lines, lines...)
	} else if len(lines) > 0 {
		f.hunks = append(f.hunks, Hunk{where, lines})
	}
}

func stateOf(added, removed int) State {
	switch {
	case removed > 0:
		return Outdated
	case added > 0:
		return Missing
	}
	return InPlace
}
