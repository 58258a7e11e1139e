package model

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"harness/instruments/textfile"
)

const (
	// longestLine holds the largest reply and a long conversation, however they are escaped.
	longestLine = 16 * MaxReplyBytes
	// maxLines is twice the events of a full trace, and a run writes at most one line for each.
	maxLines = 100_000
	// maxHeldBytes bounds a recording that cannot be read in place.
	maxHeldBytes = longestLine
)

// index knows where each exchange of a recording lies, and holds none of them.
type index struct {
	name  string
	text  io.ReaderAt
	roles []string
	calls map[keyDigest][]*place
	uses  map[keyDigest]*place
	// firstKeys names the first few calls, for the message of a miss.
	firstKeys []string
}

type place struct {
	line, length int
	offset       int64
	// sum shows that the line has not changed since it was checked.
	sum    uint32
	served bool
}

// inPlace gives a file that starts as Record wrote it. A pipe, or text that must be decoded, is read into memory.
func inPlace(name string, r io.Reader) (io.ReaderAt, error) {
	if file, ok := r.(io.ReaderAt); ok {
		var start [2]byte
		if _, err := file.ReadAt(start[:], 0); err == nil && string(start[:]) == `{"` {
			return file, nil
		}
	}
	text, err := io.ReadAll(io.LimitReader(textfile.Decode(r), maxHeldBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the recording: %w", name, err)
	}
	if len(text) > maxHeldBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a pipe or an edited file: give the file as --record wrote it", name, maxHeldBytes>>20)
	}
	return bytes.NewReader(text), nil
}

func newIndex(name string, r io.Reader) (*index, error) {
	text, err := inPlace(name, r)
	if err != nil {
		return nil, err
	}
	x := &index{name: name, text: text, calls: map[keyDigest][]*place{}, uses: map[keyDigest]*place{}}
	var splitter lineSplitter
	lines := bufio.NewScanner(io.NewSectionReader(text, 0, math.MaxInt64))
	lines.Buffer(nil, longestLine)
	lines.Split(splitter.split)
	number, begun := 0, false
	for lines.Scan() {
		number++
		switch line := bytes.TrimSpace(lines.Bytes()); {
		case number > maxLines:
			err = fmt.Errorf("the recording is over the limit of %d lines, which no run writes: record again", maxLines)
		case len(line) == 0:
		case begun:
			err = x.add(line, &place{line: number, offset: splitter.start, length: len(lines.Bytes()), sum: crc32.ChecksumIEEE(lines.Bytes())})
		default:
			begun, err = true, x.readHeader(line)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is over the limit of %d MiB: record again", name, number+1, longestLine>>20)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: cannot read the recording: %w", name, number+1, err)
	case !begun:
		return nil, fmt.Errorf("%s:1: the recording is empty: make one with --record", name)
	}
	return x, nil
}

// lineSplitter ends a line at LF, CRLF or a lone CR, none of which a JSON string can hold.
type lineSplitter struct {
	// start and next are the offsets of the last line and of the one after it.
	start, next int64
	// searched spares a long line a search from its start after each read.
	searched int
}

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	end := len(data)
	if at := bytes.IndexAny(data[s.searched:], "\r\n"); at >= 0 {
		end = s.searched + at
	}
	// An LF may yet follow a CR that is the last byte so far.
	if len(data) == 0 || !atEOF && (end == len(data) || end == len(data)-1 && data[end] == '\r') {
		s.searched = end
		return 0, nil, nil
	}
	if advance = min(end+1, len(data)); bytes.HasPrefix(data[end:], []byte("\r\n")) {
		advance++
	}
	s.start, s.next, s.searched = s.next, s.next+int64(advance), 0
	return advance, data[:end], nil
}

func (x *index) readHeader(line []byte) error {
	var h header
	err := json.Unmarshal(line, &h)
	switch {
	case h.Format == formatName && h.Version > formatVersion:
		return fmt.Errorf("the recording has version %d, and this program reads version %d: upgrade harness", h.Version, formatVersion)
	case err != nil || h.Format != formatName || h.Version < 1:
		return errors.New("this is not the header of a recording, which has one JSON object a line: make one with --record")
	}
	x.roles = slices.Sorted(slices.Values(h.Roles))
	return nil
}

func (x *index) add(line []byte, at *place) error {
	var outline struct {
		Request, Tool        *struct{ Key Key }
		Reply, Error, Result *struct{}
	}
	if err := json.Unmarshal(line, &outline); err != nil {
		return damaged(err)
	}
	switch {
	case !utf8.Valid(line): // The decoder would put U+FFFD in place of each accent, in replies too.
		return errors.New("the line is not UTF-8 text: save the file as UTF-8, or record again")
	case outline.Tool != nil && outline.Result != nil:
		x.uses[outline.Tool.Key.digest()] = at
	case outline.Request == nil || (outline.Reply == nil) == (outline.Error == nil):
		return errors.New("the line needs a request, and a reply or an error: remove it, or record again")
	default:
		key := outline.Request.Key.digest()
		if x.calls[key] == nil && len(x.firstKeys) < shownKeys {
			x.firstKeys = append(x.firstKeys, fmt.Sprintf("%.*s", shownWidth, outline.Request.Key))
		}
		x.calls[key] = append(x.calls[key], at)
	}
	return nil
}

func damaged(err error) error {
	return fmt.Errorf("the line is damaged (%w): remove it, or record again", err)
}

func (x *index) read(at *place) (e exchange, _ error) {
	line := make([]byte, at.length)
	if _, err := x.text.ReadAt(line, at.offset); err != nil && !errors.Is(err, io.EOF) {
		return e, fmt.Errorf("%s:%d: cannot read the recording: %w", x.name, at.line, err)
	}
	if crc32.ChecksumIEEE(line) != at.sum {
		return e, fmt.Errorf("%s:%d: the recording changed while it was replayed: run again", x.name, at.line)
	}
	if err := json.Unmarshal(bytes.TrimSpace(line), &e); err != nil {
		return e, fmt.Errorf("%s:%d: %w", x.name, at.line, damaged(err))
	}
	return e, nil
}
