package repo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"harness/instruments/lanes"
	"harness/instruments/pack"
	"harness/instruments/verdict"
)

// entry is a file of the inventory. Its text is not kept.
type entry struct {
	File
	// language is empty if no instrument but the search for secrets applies.
	language verdict.Language
	// irregular marks a pipe or a device, which is never opened.
	irregular bool
	// launcher marks a script that a build tool wrote.
	launcher bool
}

// inventory lists a tree.
type inventory struct {
	root                *os.Root
	git                 checkout
	tests, dependencies gitignore.Matcher
	library             *pack.Library
	general             *pack.Policy
	names               *pack.Inventory

	// drafts holds texts that stand in for files.
	drafts map[string]string

	entries []entry
	leftOut []Omission
	// gaps is set when a folder could not be listed or an index read, so that claimed files may be missing.
	gaps bool
}

// generalPolicy is how the profile speaks of what belongs to no language. Any runtime's policy starts with the general pack.
func generalPolicy(library *pack.Library) (*pack.Policy, error) {
	return library.Policy(verdict.Python)
}

// newInventory lists nothing yet.
func newInventory(root *os.Root, library *pack.Library) (*inventory, error) {
	general, err := generalPolicy(library)
	if err != nil {
		return nil, err
	}
	names := cmp.Or(general.Packs[0].Inventory, &pack.Inventory{})
	matcher := func(list []string) gitignore.Matcher {
		return gitignore.NewMatcher(patterns(strings.Join(list, "\n"), nil))
	}
	return &inventory{
		root: root, library: library, general: general, names: names,
		tests: matcher(names.Tests), dependencies: matcher(names.Dependencies), leftOut: []Omission{},
	}, nil
}

func takeInventory(ctx context.Context, root *os.Root, library *pack.Library) (*inventory, error) {
	in, err := newInventory(root, library)
	if err != nil {
		return nil, err
	}
	in.git = findCheckout(root.Name())
	err = in.walk(ctx, ".", &in.git, in.git.prefix, in.git.ignores, false)
	slices.SortFunc(in.entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	slices.SortFunc(in.leftOut, func(a, b Omission) int { return strings.Compare(a.Path, b.Path) })
	return in, err
}

// walk lists dir, which is at parts in the checkout. In a folder that is ignored, only what is tracked counts.
func (in *inventory) walk(ctx context.Context, dir string, git *checkout, parts []string, ignores []gitignore.Pattern, inIgnored bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	folder, err := in.root.Open(dir)
	if err != nil {
		return err
	}
	children, err := folder.ReadDir(-1)
	if err = errors.Join(err, folder.Close()); err != nil {
		return err
	}
	if dir != "." && slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == ".git" }) {
		// A submodule has its own index, and no pattern from above applies in it.
		if own := findCheckout(filepath.Join(in.root.Name(), dir)); len(own.prefix) == 0 {
			git, parts, ignores, inIgnored = &own, nil, nil, false
		}
	}
	if slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == ".gitignore" && c.Type().IsRegular() }) {
		text, _ := in.text(entry{File: File{Path: path.Join(dir, ".gitignore")}}) // Without it, more is scanned.
		ignores = slices.Concat(ignores, patterns(text, parts))
	}
	for _, child := range children {
		name, at := path.Join(dir, child.Name()), append(slices.Clip(parts), child.Name())
		isIgnored := inIgnored || ignored(ignores, at, child.IsDir())
		switch {
		case child.Name() == ".git":
		case isIgnored && git.indexUnread:
			in.gaps = true
			in.omit(name, "ignored by .gitignore, though it may be tracked: git's index could not be read")
		case isIgnored && !git.tracked[strings.Join(at, "/")]:
			in.omit(name, "ignored by .gitignore")
		case child.IsDir() && in.isDependency(name):
			in.omit(name, "installed dependencies: scan the folder itself to read them")
		case child.IsDir():
			if err := in.walk(ctx, name, git, at, ignores, isIgnored); ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil {
				in.gaps = true
				in.omit(name, "the folder cannot be listed: "+plain(err))
			}
		case child.Type()&fs.ModeSymlink != 0:
			in.link(name)
		default:
			in.add(name, child.Type().IsRegular())
		}
	}
	return nil
}

func (in *inventory) omit(name, reason string) {
	in.leftOut = append(in.leftOut, Omission{name, reason})
}

func (in *inventory) isDependency(dir string) bool {
	if path.Base(dir) == "vendor" {
		_, err := in.root.Lstat(path.Join(dir, "modules.txt"))
		return err == nil
	}
	return in.dependencies.Match(strings.Split(dir, "/"), true)
}

// link lists a link to a file of the tree as that file. One that leads nowhere is unread if its name is claimed.
func (in *inventory) link(name string) {
	info, err := in.root.Stat(name)
	switch {
	case err == nil && info.IsDir():
		in.omit(name, "a link to a folder of the tree, which is listed under its own name")
	case err == nil:
		in.add(name, info.Mode().IsRegular())
	default:
		const reason = "a link that leaves the root, loops or leads nowhere, and is not followed"
		if e := in.claim(name, nil); e.Status == Unread {
			e.Reason, e.language = reason, ""
			in.entries = append(in.entries, e)
		} else {
			in.omit(name, reason)
		}
	}
}

func (in *inventory) add(name string, regular bool) {
	e := in.claim(name, nil)
	if !regular {
		e.Reason, e.language, e.irregular = errIrregular.Error(), "", true
	} else if e.Status == Unclaimed {
		head, _ := readRegular(in.root.OpenFile, name, lanes.HeadBytes-1) // The scan reports what cannot be read.
		e = in.claim(name, head)
	}
	in.entries = append(in.entries, e)
}

// claim routes a file. What is claimed is unread until its instruments say otherwise.
func (in *inventory) claim(name string, head []byte) entry {
	e := entry{File: File{Path: name, Status: Unread, Test: in.isTest(name)}}
	language, claimed := languageOf(name, head)
	if claimed {
		e.language, e.Runtime = language, string(language.Runtime())
		return e
	}
	for runtime, extensions := range in.names.DetectOnly {
		if slices.Contains(extensions, strings.ToLower(path.Ext(name))) {
			e.Runtime, e.Reason = runtime, runtime+" is detect-only: it is recognised, but no instrument reads it"
			return e
		}
	}
	e.Status = Unclaimed
	return e
}

// entry gives the listed file of a name, or one that no runtime claims.
func (in *inventory) entry(name string) entry {
	if i, ok := slices.BinarySearchFunc(in.entries, name, func(e entry, name string) int { return strings.Compare(e.Path, name) }); ok {
		return in.entries[i]
	}
	return entry{File: File{Path: name}}
}

func (in *inventory) isTest(name string) bool { return in.tests.Match(strings.Split(name, "/"), false) }
