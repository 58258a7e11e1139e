package javascript

import (
	"cmp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"harness/instruments/verdict"
)

const maxErrors = 50

// job is one file to build.
type job struct {
	Language verdict.Language
	Text     string
}

// run gives the file's errors. TypeScript may hold JSX or casts in angle brackets, though never both, and its name
// does not say which.
func (j job) run() []verdict.Error {
	if j.Language == verdict.JavaScript {
		return transform(j.Text, api.LoaderJSX)
	}
	plain := transform(j.Text, api.LoaderTS)
	if len(plain) == 0 {
		return nil
	}
	// The reading that got further is the one that the author meant, unless it took a cast for a tag that never ends.
	hasTags := strings.Contains(j.Text, "</") || strings.Contains(j.Text, "/>")
	markup := transform(j.Text, api.LoaderTSX)
	if len(markup) == 0 || hasTags && cmp.Or(cmp.Compare(markup[0].Line, plain[0].Line), cmp.Compare(markup[0].Column, plain[0].Column)) > 0 {
		return markup
	}
	return plain
}

// transform has no access to files, so no import, tsconfig.json or source map comment can make it read one.
func transform(text string, loader api.Loader) []verdict.Error {
	messages := api.Transform(text, api.TransformOptions{
		Loader:           loader,
		MinifyWhitespace: true, // The output is dropped, and indenting it is quadratic in the depth.
		// NestJS and Angular decorate parameters, which the standard form does not allow.
		TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true}}`,
		// These always throw when they run.
		LogOverride: map[string]api.LogLevel{"assign-to-constant": api.LogLevelError, "assign-to-import": api.LogLevelError},
	}).Errors
	var errs []verdict.Error
	for _, m := range messages[:min(len(messages), maxErrors)] {
		e := verdict.Error{Message: m.Text, Instrument: builder}
		if m.Location != nil {
			e.Line, e.Column = m.Location.Line, m.Location.Column+1
		}
		errs = append(errs, e)
	}
	return errs
}
