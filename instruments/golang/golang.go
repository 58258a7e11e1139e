// Package golang builds and scans Go source in process, with go/types, the vet passes and gosec.
package golang

import (
	"context"
	"errors"
	"io"

	"harness/instruments/verdict"
)

// Options configures an Instrument.
type Options struct {
	// CacheDir holds the private module and the index of export data.
	CacheDir string
	// Modules lists, as "path@version", what may be imported beside the standard library and golang.org/x/crypto.
	Modules []string
}

// Instrument speaks for the tools "go", "vet" and "gosec".
type Instrument struct{ options Options }

// New returns an instrument that starts nothing until it is used.
func New(options Options) *Instrument { return &Instrument{options} }

// Probe implements verdict.Instrument.
func (i *Instrument) Probe(context.Context) []verdict.Outcome {
	return []verdict.Outcome{{Name: "go", Stage: verdict.Build, Status: verdict.Unavailable, Reason: "not written yet"}}
}

// Measure implements verdict.Instrument.
func (i *Instrument) Measure(ctx context.Context, _ verdict.Source) verdict.Report {
	return verdict.Report{Instruments: i.Probe(ctx)}
}

// Fix makes the repairs that need no model.
func (i *Instrument) Fix(_ context.Context, code string) string { return code }

// Install downloads the allowed modules.
func (i *Instrument) Install(context.Context, io.Writer) error { return errors.New("not written yet") }

// Close releases what the instrument holds.
func (i *Instrument) Close() error { return nil }
