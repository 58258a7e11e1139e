package repo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

// A baseline is read an entry at a time, and only the anchors of its findings are kept.
const (
	maxBaselineBytes = 256 << 20
	maxEntryBytes    = 4 << 20
	// No report of that size has so many, but shorter entries would cost more time and memory.
	maxBaselineFindings, maxBaselineEntries = 1_000_000, 5_000_000
)

var (
	errBaselineSize    = errors.New("it is over the limit of 256 MiB")
	errBaselineEntries = errors.New("it is over the limit of 1,000,000 findings, or 5,000,000 entries in all")
	errEntrySize       = errors.New("one entry is over the limit of 4 MiB")
)

// Baseline holds the findings of an earlier scan, by family.
type Baseline map[string][]anchor

func (b Baseline) add(f Finding) {
	a := f.anchor()
	b[a.family] = append(b[a.family], a)
}

// ReadBaseline reads the JSON of an earlier scan.
func ReadBaseline(name string) (Baseline, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	defer file.Close()
	r := &baselineReader{text: textfile.Decode(file), found: Baseline{}} // An editor or a shell may have added a byte order mark.
	r.decoder = json.NewDecoder(r)
	if info, statErr := file.Stat(); statErr == nil && info.Size() > maxBaselineBytes {
		err = errBaselineSize
	} else {
		err = r.document()
	}
	const cure = `write one with "harness scan --json -o FILE"`
	switch {
	case errors.Is(err, errBaselineSize), errors.Is(err, errBaselineEntries):
		return nil, fmt.Errorf("cannot read the baseline %s, as %w: scan a smaller tree, or name another baseline", name, err)
	case err != nil:
		return nil, fmt.Errorf("%s is not the JSON of a scan (%w): %s", name, err, cure)
	case r.format != Format:
		return nil, fmt.Errorf("%s is not the result of a scan: %s", name, cure)
	case r.version != FormatVersion:
		return nil, fmt.Errorf("%s has format version %d, and this program reads version %d: %s", name, r.version, FormatVersion, cure)
	}
	return r.found, nil
}

type baselineReader struct {
	text    io.Reader
	decoder *json.Decoder
	// size counts the bytes that were read, and mark is what it was at the start of the latest entry.
	size, mark        int
	entries, findings int

	format  string
	version int
	found   Baseline
}

// Read fills p, since the decoder goes over a run of spaces again after each short read.
func (r *baselineReader) Read(p []byte) (int, error) {
	switch {
	case r.size > maxBaselineBytes:
		return 0, errBaselineSize
	case r.size-r.mark > maxEntryBytes:
		return 0, errEntrySize
	}
	n, err := io.ReadFull(r.text, p)
	if r.size += n; errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // The next call finds the end.
	}
	return n, err
}

func (r *baselineReader) document() error {
	return r.members('{', func() error {
		key, err := r.decoder.Token()
		if err != nil {
			return err
		}
		var skipped json.RawMessage
		switch key {
		case "format":
			return r.decoder.Decode(&r.format)
		case "version":
			return r.decoder.Decode(&r.version)
		case "findings":
			return r.members('[', r.finding)
		case "advisories", "files", "left_out":
			return r.members('[', func() error { return r.decoder.Decode(&skipped) })
		}
		return r.decoder.Decode(&skipped)
	})
}

func (r *baselineReader) finding() error {
	if r.findings++; r.findings > maxBaselineFindings {
		return errBaselineEntries
	}
	var stored struct{ ID, Anchor string }
	if err := r.decoder.Decode(&stored); err != nil {
		return err
	}
	// What is empty, or longer than any that a scan writes, can match nothing.
	if n := len(stored.ID) + len(stored.Anchor); n > 0 && n <= 64 {
		r.found.add(Finding{Finding: verdict.Finding{ID: stored.ID}, Anchor: stored.Anchor})
	}
	return nil
}

// members calls read for each member of the object or list that comes next. A null has none.
func (r *baselineReader) members(opening json.Delim, read func() error) error {
	if token, err := r.decoder.Token(); err != nil || token == nil {
		return err
	} else if token != opening {
		return fmt.Errorf("%q was expected", opening)
	}
	for r.decoder.More() {
		if r.entries, r.mark = r.entries+1, r.size; r.entries > maxBaselineEntries {
			return errBaselineEntries
		}
		if err := read(); err != nil {
			return err
		}
	}
	_, err := r.decoder.Token()
	return err
}

// Compare is Accept, with an earlier result for the baseline.
func (r *Result) Compare(earlier *Result) {
	baseline := Baseline{}
	for _, f := range earlier.Findings {
		baseline.add(f)
	}
	r.Accept(baseline)
}

// Accept marks the findings that a baseline holds as known. Each of its findings answers for one twin, the most alike first.
func (r *Result) Accept(baseline Baseline) {
	families := map[string]*twins{}
	for likeness := bothSides; likeness >= 0; likeness-- {
		for i := range r.Findings {
			f := &r.Findings[i]
			a := f.anchor()
			// A baseline that was trimmed to ids still serves.
			for _, key := range []string{a.family, f.ID} {
				if f.Known || baseline[key] == nil {
					continue
				}
				if families[key] == nil {
					families[key] = newTwins(baseline[key])
				}
				if n := families[key].first(a, likeness); n >= 0 {
					f.Known, families[key].taken[n] = true, true
				}
			}
		}
	}
}
