// Package javascript builds JavaScript and TypeScript with esbuild's parser, and lists what they declare.
package javascript

import (
	"context"
	"errors"
	"fmt"
	"io"

	"harness/instruments/syntax"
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
	for _, file := range source.Files {
		errs, err := t.build(ctx, file.Text)
		for _, e := range errs {
			e.Path = file.Path
			report.Errors = append(report.Errors, e)
		}
		if err == nil && len(errs) == 0 {
			var found []verdict.Declaration
			found, err = t.declared(ctx, file)
			report.Declarations = append(report.Declarations, found...)
		}
		if err != nil {
			report.Instruments[0].Status, report.Instruments[0].Reason = verdict.Failed, err.Error()
		}
	}
	return report
}

func (t *Toolchain) build(ctx context.Context, text string) ([]verdict.Error, error) {
	switch j := (job{t.language, text}); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(text) > verdict.MaxSourceBytes:
		return nil, errors.New("the code is over the limit of 1 MiB: split it up")
	case j.isCheap():
		return j.run(), nil
	default:
		return j.runInChild(ctx)
	}
}

// declared needs a second parser, since esbuild does not give out its tree.
func (t *Toolchain) declared(ctx context.Context, file verdict.File) ([]verdict.Declaration, error) {
	tree, err := syntax.ParseFile(ctx, t.language, file)
	if err != nil {
		return nil, fmt.Errorf("the code builds, but its functions cannot be listed: %w", err)
	}
	defer tree.Close()
	return declarations(tree.Root), nil
}

// Fix returns the code as it is: no repair in these languages is safe without a model.
func (*Toolchain) Fix(_ context.Context, code string) string { return code }

// Install has nothing to fetch.
func (*Toolchain) Install(context.Context, io.Writer) error { return nil }

// Close has nothing to end.
func (*Toolchain) Close() error { return nil }
