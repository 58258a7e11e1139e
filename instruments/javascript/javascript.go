// Package javascript builds JavaScript and TypeScript with esbuild's parser, in process.
package javascript

import (
	"context"
	"io"

	"github.com/evanw/esbuild/pkg/api"

	"harness/instruments/verdict"
)

const (
	builder = "esbuild"
	// esbuildVersion is the one in go.mod. Test binaries carry no build information to read it from.
	esbuildVersion = "0.28.2"
)

// Toolchain measures one of the two languages. It is safe for concurrent use.
type Toolchain struct{ language verdict.Language }

// New gives the toolchain of verdict.JavaScript or verdict.TypeScript.
func New(language verdict.Language) *Toolchain { return &Toolchain{language} }

// Probe names the tools, which are part of this program and so always present.
func (*Toolchain) Probe(context.Context) []verdict.Outcome {
	return []verdict.Outcome{{Name: builder, Version: esbuildVersion, Stage: verdict.Build, Status: verdict.Completed}}
}

// Measure parses each file. It reads no other file and resolves no import.
func (t *Toolchain) Measure(ctx context.Context, source verdict.Source) verdict.Report {
	report := verdict.Report{Instruments: t.Probe(ctx)}
	loader := api.LoaderJSX
	if t.language == verdict.TypeScript {
		loader = api.LoaderTS
	}
	for _, file := range source.Files {
		for _, m := range api.Transform(file.Text, api.TransformOptions{Loader: loader}).Errors {
			e := verdict.Error{Path: file.Path, Message: m.Text, Instrument: builder}
			if m.Location != nil {
				e.Line, e.Column = m.Location.Line, m.Location.Column+1
			}
			report.Errors = append(report.Errors, e)
		}
	}
	return report
}

// Fix returns the code as it is: no repair in these languages is safe without a model.
func (*Toolchain) Fix(_ context.Context, code string) string { return code }

// Install has nothing to fetch.
func (*Toolchain) Install(context.Context, io.Writer) error { return nil }

// Close has nothing to end.
func (*Toolchain) Close() error { return nil }
