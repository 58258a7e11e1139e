// Package report shows an experiment's results as text, JSON, CSV, Markdown, an HTML file or a live page.
package report

import (
	"context"
	"encoding/json"
	"io"

	"harness/instruments/spell"
	"harness/runtime/stats"
	"harness/runtime/trial"
)

// Formats lists the formats that Write knows.
func Formats() []string { return []string{"text", "json", "csv", "md", "html"} }

// Write reports on the experiment as it stands. An empty control means the first arm.
func Write(ctx context.Context, w io.Writer, reader trial.Reader, format, control string, subset stats.Subset) error {
	if err := spell.OneOf("format", format, Formats()...); err != nil {
		return err
	}
	e, err := load(ctx, reader, control, subset)
	if err != nil {
		return err
	}
	switch format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(e.Summary)
	case "csv":
		return writeCSV(w, e.Summary)
	case "html":
		return e.writeHTML(ctx, w, reader, fileLimits)
	case "md":
		_, err = io.WriteString(w, markdown(e.Summary))
	default:
		_, err = io.WriteString(w, text(e.Summary))
	}
	return err
}

// experiment is one reading of a store.
type experiment struct {
	*stats.Summary
	Manifest trial.Manifest
}

func load(ctx context.Context, reader trial.Reader, control string, subset stats.Subset) (*experiment, error) {
	// A design only grows, so one that is read after the trials covers them all.
	trials, err := reader.Trials(ctx)
	if err != nil {
		return nil, err
	}
	manifest, err := reader.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	outages, err := reader.Outages(ctx)
	if err != nil {
		return nil, err
	}
	summary, err := subset.Summarize(manifest, trials, outages, control)
	if err != nil {
		return nil, err
	}
	return &experiment{summary, manifest}, nil
}
