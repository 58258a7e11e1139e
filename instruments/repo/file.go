package repo

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

var (
	errIrregular = errors.New("it is not a regular file")
	errHuge      = errors.New("it is over the limit of 1 MiB")
	errBinary    = errors.New("it is binary")
	errEncoding  = errors.New("it is not UTF-8 text: save it as UTF-8")
)

type opener func(string, int, fs.FileMode) (*os.File, error)

// openRegular opens a file and gives its size. It never waits on a pipe.
func openRegular(open opener, name string) (*os.File, int64, error) {
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errIrregular
	}
	if err != nil {
		_ = file.Close() // Nothing was written.
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// readRegular reads up to limit bytes, and one more to show that there are more.
func readRegular(open opener, name string, limit int64) ([]byte, error) {
	file, size, err := openRegular(open, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readUpTo(file, size, limit)
}

func readUpTo(file *os.File, size, limit int64) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, min(size, limit)+1+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(file, limit+1))
	return data.Bytes(), err
}

// metadata is the text of a small file that describes the tree, or "" if there is none.
func metadata(parts ...string) string {
	data, _ := readRegular(os.OpenFile, filepath.Join(parts...), 16*verdict.MaxSourceBytes)
	return string(data)
}

// text reads a file. With errEncoding it gives the bytes too, which can still be searched for secrets.
func (in *inventory) text(e entry) (string, error) {
	if e.irregular {
		return "", errIrregular
	}
	if text, ok := in.drafts[e.Path]; ok {
		return e.language.EndLines(text), nil
	}
	file, size, err := openRegular(in.root.OpenFile, e.Path)
	if err != nil {
		return "", errors.New("it cannot be opened: " + plain(err))
	}
	defer file.Close()
	if size > verdict.MaxSourceBytes {
		return "", errHuge
	}
	data, err := readUpTo(file, size, verdict.MaxSourceBytes)
	if err != nil {
		return "", errors.New("it cannot be read: " + plain(err))
	}
	text, err := textfile.ReadFrom(e.Path, bytes.NewReader(data))
	switch {
	case err == nil:
		return e.language.EndLines(text), nil
	case bytes.IndexByte(data, 0) >= 0:
		return "", errBinary
	}
	return string(data), errEncoding
}

// plain drops the path from an error, so that files with one fault share one reason.
func plain(err error) string {
	if failure := new(fs.PathError); errors.As(err, &failure) {
		return failure.Err.Error()
	}
	return err.Error()
}
