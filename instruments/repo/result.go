// Package repo scans a whole tree with the panel's instruments, and says what it could not read.
package repo

import (
	"cmp"
	"context"
	"slices"
	"time"

	"harness/instruments/pack"
	"harness/instruments/verdict"
)

// Coverage says how much of a tree was read, apart from what was found.
type Coverage string

// The degrees of coverage.
const (
	// Complete means that every claimed file was read, and every enabled instrument completed.
	Complete Coverage = "complete"
	Partial  Coverage = "partial"
	// NoCoverage means that no file was read.
	NoCoverage Coverage = "no_coverage"
)

// FileStatus says whether a file was looked at. Only Read can be clean.
type FileStatus string

// The statuses of a file.
const (
	Read FileStatus = "read"
	// Unread is a file that a runtime claims, but that its instruments did not all read.
	Unread FileStatus = "unread"
	// Unclaimed is a file of no known runtime.
	Unclaimed FileStatus = "unclaimed"
)

// File is one entry of the inventory. All paths are relative to the root, with forward slashes.
type File struct {
	Path    string     `json:"path"`
	Status  FileStatus `json:"status"`
	Runtime string     `json:"runtime,omitempty"`
	// Reason says why the file is unread, or what a read lacked, such as the types of a missing module.
	Reason string `json:"reason,omitempty"`
	// Missing lists the Go imports that did not load, which Reason sums up.
	Missing []string `json:"-"`
	// Test marks tests and fixtures.
	Test bool `json:"test,omitempty"`
}

// Cgo stands in Missing for what only a C compiler could tell, which no download mends.
const Cgo = "C"

// Omission is a file or a whole folder that is not in the inventory.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Finding is a flaw in a tree. Its ID survives moved lines and reformatting.
type Finding struct {
	verdict.Finding
	// Test marks a finding in test or fixture code, and Development one in a development-only dependency.
	// Both are priced lower.
	Test        bool `json:"test,omitempty"`
	Development bool `json:"development,omitempty"`
	// Known marks a finding that the baseline holds. It does not fail the scan.
	Known bool `json:"known,omitempty"`
	// Anchor lets a later scan tell this finding from its twins. It is opaque.
	Anchor string `json:"anchor,omitempty"`
	// Names holds a hash of each name in the flaw's statement, by which it is sought where no instrument reads.
	Names []uint32 `json:"-"`
	// Commented counts, for a secret, the comments of its file that looked like a credential when it was found.
	Commented int `json:"-"`
	// OfRoutes marks a finding of the rules of routes, which do not read tests.
	OfRoutes bool `json:"-"`
}

// Receipt says what was scanned, and with what.
type Receipt struct {
	// Commit is empty outside a git checkout.
	Commit  string `json:"commit"`
	Policy  string `json:"policy"`
	Profile string `json:"profile,omitempty"`
	// Versions holds "harness" and each instrument.
	Versions map[string]string `json:"versions"`
}

// Result is one scan. Its lists are sorted, and never nil.
type Result struct {
	Format      string            `json:"format"`
	Version     int               `json:"version"`
	Coverage    Coverage          `json:"coverage"`
	Findings    []Finding         `json:"findings"`
	Advisories  []Finding         `json:"advisories"`
	Files       []File            `json:"files"`
	LeftOut     []Omission        `json:"left_out"`
	Instruments []verdict.Outcome `json:"instruments"`
	Receipt     Receipt           `json:"receipt"`
	// InCheckout is the path of the root in the git checkout that tracks it. It is empty at the top, or if none does.
	InCheckout string `json:"-"`

	// completed names, by path, the instruments that read a file to its end.
	completed map[string][]string
	// root is the folder that was scanned.
	root string
	// started is a time before any change that the scan could have missed.
	started time.Time
	// lacking is set when claimed files may be missing, or one was read with less than all its instruments.
	lacking bool
	// library is the rule data that was in force.
	library *pack.Library
}

// The name and version of a stored Result, which is also what a baseline is.
const (
	Format        = "harness-scan"
	FormatVersion = 1
)

// Outside is a scanner that reads a tree at once. It is given only files of the inventory.
type Outside interface {
	// Scan reports its outcome, its findings, and the files that it is known to have read.
	Scan(ctx context.Context, root string, files []File) (outcome verdict.Outcome, findings []Finding, read []string)
}

// file gives the listed file of a name, or nil.
func (r *Result) file(name string) *File {
	if i, ok := slices.BinarySearchFunc(r.Files, name, func(f File, name string) int { return cmp.Compare(f.Path, name) }); ok {
		return &r.Files[i]
	}
	return nil
}

func (r *Result) readBy(instrument, name string) bool {
	return slices.Contains(r.completed[name], instrument)
}
