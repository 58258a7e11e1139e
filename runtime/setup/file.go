package setup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

const (
	byteOrderMark = "\uFEFF"
	maxFileBytes  = 1 << 20
	// maxStateBytes is for the file in which Claude Code keeps its history beside its servers.
	maxStateBytes = 64 << 20
	maxLinks      = 40
)

// file is one file as it was read, and as it is to be. It is not read with textfile, as every byte must survive.
type file struct {
	// path is the name that the agent opens, and target is where its links lead.
	path, target string
	// info is nil if there was no file.
	info fs.FileInfo
	old  string
	// limit is the most bytes that are read.
	limit int

	// text leaves out bom.
	text, bom string
	present   bool
	// mode is for a new file.
	mode fs.FileMode
	// backup is how its backups' names begin. It is empty for a file that holds nothing of the user's.
	backup string
	hunks  []Hunk
}

func limitOf(path string) int {
	if name := filepath.Base(path); name == stateName || name == oldStateName {
		return maxStateBytes
	}
	return maxFileBytes
}

func readFile(path string, mode fs.FileMode, limit int) (*file, error) {
	f := &file{path: path, mode: mode, limit: limit, backup: path}
	var err error
	if f.target, err = resolve(path, maxLinks); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	// Opening a pipe would block.
	if f.info, err = os.Stat(f.target); errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, err
	} else if !f.info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file: move it away", path)
	}
	opened, err := os.Open(f.target)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	var content strings.Builder
	content.Grow(int(min(f.info.Size(), int64(limit))) + 1)
	if _, err = io.Copy(&content, io.LimitReader(opened, int64(limit)+1)); err != nil {
		return nil, err
	} else if content.Len() > limit {
		return nil, fmt.Errorf("%s is over the limit of %d MiB: trim it", path, limit>>20)
	}
	f.old, f.text, f.present = content.String(), content.String(), true
	if text, ok := strings.CutPrefix(f.text, byteOrderMark); ok {
		f.text, f.bom = text, byteOrderMark
	}
	return f, nil
}

func (f *file) checkText() error {
	if !utf8.ValidString(f.text) || strings.ContainsRune(f.text, 0) {
		return fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", f.path)
	}
	return nil
}

// place words where a parse failed. It names a character that is hard to see, and no other, which could be part of a key.
func (f *file) place(line, column int) string {
	where := fmt.Sprintf("line %d, column %d", line, column)
	if lines := strings.SplitN(f.text, "\n", line+1); line > 0 && line <= len(lines) && column > 0 && column <= len(lines[line-1]) {
		if r, _ := utf8.DecodeRuneInString(lines[line-1][column-1:]); r < ' ' || r > '~' {
			where += fmt.Sprintf(", which holds %+q", r)
		}
	}
	return where
}

func (f *file) content() string { return f.bom + f.text }

func (f *file) changed() bool {
	return f.present != (f.info != nil) || f.present && f.content() != f.old
}

// lineEnd is that of the first line.
func (f *file) lineEnd() string {
	if first, _, ok := strings.Cut(f.text, "\n"); ok && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func (f *file) splice(start, end int, text string) {
	f.text, f.present = f.text[:start]+text+f.text[end:], true
}

// set replaces a file that is wholly ours. Git may have changed its line ends, which is no difference.
func (f *file) set(text string) {
	if !f.present || withLF(f.text) != withLF(text) {
		f.splice(0, len(f.text), strings.ReplaceAll(withLF(text), "\n", f.lineEnd()))
	}
}

func (f *file) remove() { f.text, f.bom, f.present = "", "", false }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// appendLines adds a paragraph, which ends with a line end only if the text did, so that cutLines can undo it.
func (f *file) appendLines(lines ...string) {
	eol := f.lineEnd()
	block := strings.Join(lines, eol)
	switch {
	case f.text == "":
		block += eol
	case strings.HasSuffix(f.text, "\n"):
		block = eol + block + eol
	case strings.HasSuffix(f.text, "\r"): // With LF after it, it would be cut as one line end.
		block = "\r\n\r\n" + block
	default:
		block = eol + eol + block
	}
	f.splice(len(f.text), len(f.text), block)
}

// cutLines takes out the lines that start and end lie in, and a blank line that set only them apart.
func (f *file) cutLines(start, end int) {
	before := f.text[:strings.LastIndexByte(f.text[:start], '\n')+1]
	_, after, ended := strings.Cut(f.text[end:], "\n")
	if next, _, _ := strings.Cut(after, "\n"); strings.TrimSpace(next) == "" {
		if shorter := trimLineEnd(before); strings.HasSuffix(shorter, "\n") {
			before = shorter
		}
	}
	if !ended {
		before = trimLineEnd(before)
	}
	f.text = before + after
}

func trimLineEnd(text string) string {
	if shorter, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(shorter, "\r")
	}
	return text
}

// resolve is filepath.EvalSymlinks for an absolute path whose end, or whose link's target, may not exist.
func resolve(path string, links int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	// Not filepath.Dir, which would cancel "link/.." without following the link.
	folder, name := filepath.Split(strings.TrimRight(path, "/"))
	if folder, err = resolve(folder, links); err != nil {
		return "", err
	}
	path = filepath.Join(folder, name)
	if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return path, nil
	}
	link, err := os.Readlink(path)
	if err != nil {
		return "", err
	} else if links == 0 {
		return "", errors.New("too many links")
	}
	if !filepath.IsAbs(link) {
		link = folder + "/" + link
	}
	return resolve(link, links-1)
}

// inside gives path relative to folder, if it lies there.
func inside(folder, path string) (string, bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, err == nil && filepath.IsLocal(relative)
}
