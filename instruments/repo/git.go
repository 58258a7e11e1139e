package repo

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"harness/instruments/lazy"
)

const maxIndexBytes = 128 << 20

var commitID = lazy.Regexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// checkout is what git knows of a tree. It is read from the files, since git runs what a tree's settings name.
type checkout struct {
	commit string
	// prefix leads from the top of the checkout to the root.
	prefix []string
	// ignores holds the patterns of the folders above the root.
	ignores []gitignore.Pattern
	// tracked holds the files of the index and their folders, from the top of the checkout.
	tracked map[string]bool
	// indexUnread is set when there is an index that could not be decoded.
	indexUnread bool
}

func findCheckout(root string) checkout {
	var c checkout
	for top := root; ; top = filepath.Dir(top) {
		dir := filepath.Join(top, ".git")
		if linked, ok := strings.CutPrefix(metadata(dir), "gitdir: "); ok {
			dir = from(top, linked)
		}
		if head := metadata(dir, "HEAD"); head != "" {
			c.commit = resolveHead(from(dir, metadata(dir, "commondir")), head)
			c.readIndex(dir)
			c.inherit(top)
			return c
		}
		if top == filepath.Dir(top) {
			return checkout{}
		}
		c.prefix = append([]string{filepath.Base(top)}, c.prefix...)
	}
}

// trackedPrefix is empty for a folder that merely lies inside a checkout, such as that of a home folder.
func (c checkout) trackedPrefix() string {
	if prefix := path.Join(c.prefix...); c.tracked[prefix] || c.indexUnread {
		return prefix
	}
	return ""
}

func from(dir, name string) string {
	if name = strings.TrimSpace(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func resolveHead(dir, head string) string {
	id := strings.TrimSpace(head)
	if ref, ok := strings.CutPrefix(id, "ref: "); ok && filepath.IsLocal(ref) {
		if id = strings.TrimSpace(metadata(dir, ref)); id == "" {
			for line := range strings.Lines(metadata(dir, "packed-refs")) {
				if packed, ok := strings.CutSuffix(strings.TrimSpace(line), " "+ref); ok {
					id = packed
				}
			}
		}
	}
	return commitID().FindString(id)
}

func (c *checkout) readIndex(dir string) {
	data, err := readRegular(os.OpenFile, filepath.Join(dir, "index"), maxIndexBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	c.indexUnread = true
	defer func() { _ = recover() }() // The decoder trusts lengths in the file.
	var decoded index.Index
	if err != nil || len(data) > maxIndexBytes || index.NewDecoder(bytes.NewReader(data)).Decode(&decoded) != nil {
		return
	}
	c.indexUnread, c.tracked = false, map[string]bool{}
	for _, entry := range decoded.Entries {
		for name := entry.Name; !c.tracked[name]; name = path.Dir(name) {
			c.tracked[name] = true
		}
	}
}

// inherit takes no patterns if they ignore the root itself: the user asked for that folder.
func (c *checkout) inherit(top string) {
	for depth := range c.prefix {
		above := c.prefix[:depth]
		c.ignores = append(c.ignores, patterns(metadata(top, filepath.Join(above...), ".gitignore"), above)...)
		if gitignore.NewMatcher(c.ignores).Match(c.prefix[:depth+1], true) {
			c.ignores = nil
			return
		}
	}
}

func patterns(text string, folder []string) []gitignore.Pattern {
	var all []gitignore.Pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			all = append(all, gitignore.ParsePattern(line, folder))
		}
	}
	return all
}

// ignored applies the last pattern that names this very entry. The library also lets a pattern speak for all that
// is below a folder, so that "!logs/" would bring back logs/a.log in spite of "*.log", which git does not.
func ignored(all []gitignore.Pattern, parts []string, isDir bool) bool {
	for i := len(all) - 1; i >= 0; i-- {
		switch all[i].Match(parts, isDir) {
		case gitignore.Exclude:
			// A pattern that matches only through a folder that was brought back says nothing of this entry.
			if !throughFolder(all[i], parts, isDir) {
				return true
			}
		case gitignore.Include:
			if !throughFolder(all[i], parts, isDir) {
				return false
			}
		case gitignore.NoMatch:
		}
	}
	return false
}

// throughFolder reports whether a pattern matches an entry's folder, and not the entry's own name as well.
func throughFolder(p gitignore.Pattern, parts []string, isDir bool) bool {
	last := len(parts) - 1
	return last > 0 && p.Match(parts[:last], true) != gitignore.NoMatch && p.Match(parts[last:], isDir) == gitignore.NoMatch
}
