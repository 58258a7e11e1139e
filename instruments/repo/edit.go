package repo

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"harness/instruments/verdict"
)

// Edit reads versions of one file in its place, with the rest of its Go package and no more of the tree.
// So it heeds no .gitignore, and judges no routes.
type Edit struct {
	// File is Unclaimed if no runtime knows it.
	File File
	// Unit names what is read together: the folder of a Go file, and else the file.
	Unit string

	bench
	listed *inventory
}

// Edit prepares to read a file of the tree. The caller closes it.
func (t *Tree) Edit(ctx context.Context, name string) (*Edit, error) {
	name, err := t.part(name)
	if err != nil {
		return nil, err
	}
	b, err := t.openBench(ctx)
	if err != nil {
		return nil, err
	}
	e := &Edit{Unit: name, bench: b}
	if err := e.list(name); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Edit) list(name string) error {
	in, err := newInventory(e.root, e.tools.Library())
	if err != nil {
		return err
	}
	in.link(name)
	if len(in.entries) == 0 {
		return errors.New(name + " is not a file")
	}
	if e.listed, e.File = in, in.entries[0].File; in.entries[0].language != verdict.Go {
		return nil
	}
	e.Unit = path.Dir(name)
	siblings, err := fs.ReadDir(in.root.FS(), e.Unit)
	for _, sibling := range siblings {
		if other := path.Join(e.Unit, sibling.Name()); other != name && strings.HasSuffix(other, ".go") {
			in.link(other)
		}
	}
	slices.SortFunc(in.entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	return err
}

// Now reads the file as it is on disk.
func (e *Edit) Now(ctx context.Context) (*Result, error) { return e.read(ctx, *e.listed) }

// With reads as if the file held this text, or was not there if it is empty.
func (e *Edit) With(ctx context.Context, text string) (*Result, error) {
	in := *e.listed
	if in.drafts = map[string]string{e.File.Path: text}; text == "" {
		in.entries = slices.DeleteFunc(slices.Clone(in.entries), func(other entry) bool { return other.Path == e.File.Path })
	}
	return e.read(ctx, in)
}

func (e *Edit) read(ctx context.Context, in inventory) (*Result, error) {
	s := newScanner(&in, e.tools, e.options)
	if s.readAll(ctx); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.finish()
	return s.result, nil
}
