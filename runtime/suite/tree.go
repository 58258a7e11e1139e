package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"harness/instruments/textfile"
)

// tree is a suite's folder. It may be a stranger's, so files is confined to it.
type tree struct {
	files fs.FS
	// dir is what errors call the folder.
	dir string
	// taken counts the bytes read. Links let a small folder stand for far more.
	taken *int
}

const maxTreeBytes = 256 << 20

func newTree(files fs.FS, dir string) tree { return tree{files, dir, new(int)} }

// take counts bytes that the suite will hold in memory.
func (t tree) take(size int) error {
	if *t.taken += size; *t.taken > maxTreeBytes {
		return fmt.Errorf("%s is over the limit of %d MiB in all: split it", t.dir, maxTreeBytes>>20)
	}
	return nil
}

func (t tree) label(name string) string { return filepath.Join(t.dir, name) }

// has counts a broken or escaping link as there, so that reading it is an error and not a silent gap.
func (t tree) has(name string) bool {
	_, err := fs.Lstat(t.files, name)
	return err == nil
}

func (t tree) stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(t.files, name)
	if err == nil {
		return info, nil
	}
	if _, notLink := fs.ReadLink(t.files, name); notLink == nil {
		return nil, fmt.Errorf("%s is a link that is broken, absolute or leads out of the suite: put a copy in its place", t.label(name))
	}
	return nil, t.failure(name, err)
}

// open refuses a pipe or a device, on which a read could wait for ever.
func (t tree) open(name string) (fs.File, error) {
	info, err := t.stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: replace it with one", t.label(name))
	}
	file, err := t.files.Open(name)
	return file, t.failure(name, err)
}

func (t tree) text(name string) (string, error) {
	file, err := t.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := textfile.ReadFrom(t.label(name), file)
	return withLF(text), cmp.Or(err, t.take(len(text)))
}

// withLF mends text whose lines all end in a lone CR.
func withLF(text string) string {
	if strings.Contains(text, "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r", "\n")
}

// list names a folder's entries, in order.
func (t tree) list(dir string) ([]string, error) {
	info, err := t.stat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", t.label(dir))
	}
	entries, err := fs.ReadDir(t.files, dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, t.failure(dir, err)
}

// failure puts the whole path in an error that has only the part inside the tree.
func (t tree) failure(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", t.label(name), inner.Err)
	}
	return err
}
