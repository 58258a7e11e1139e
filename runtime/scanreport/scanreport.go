// Package scanreport writes the result of a scan for a terminal, as JSON or as SARIF.
package scanreport

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"harness/instruments/pack"
	"harness/instruments/repo"
	"harness/instruments/spell"
	"harness/instruments/verdict"
)

// Formats lists what Write accepts.
var Formats = []string{"text", "json", "sarif"}

// Options shape a report.
type Options struct {
	Colour bool
	// All lists every finding and blind spot in the text, where some would be folded into counts.
	All bool
	// FailOn is the least severity that fails the scan. With a word that is not a severity, nothing does.
	FailOn verdict.Severity
	// Baseline says that the findings were compared with one, so that those not known are new.
	Baseline bool
	// Guidance looks up a finding's rule. It may be nil.
	Guidance func(instrument, rule string) (pack.Guidance, bool)
}

// Write reports a scan in one of the Formats.
func Write(w io.Writer, result *repo.Result, format string, options Options) error {
	switch format {
	case "text":
		return writeText(w, result, options)
	case "json":
		return writeJSON(w, withoutNulls(*result))
	case "sarif":
		return writeJSON(w, sarifLog(result, options))
	}
	return spell.Unknown("format", format, Formats)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func withoutNulls(r repo.Result) repo.Result {
	r.Findings, r.Advisories = orEmpty(r.Findings), orEmpty(r.Advisories)
	r.Files, r.LeftOut, r.Instruments = orEmpty(r.Files), orEmpty(r.LeftOut), orEmpty(r.Instruments)
	if r.Receipt.Versions == nil {
		r.Receipt.Versions = map[string]string{}
	}
	return r
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func (o Options) guidance(f repo.Finding) pack.Guidance {
	if o.Guidance != nil {
		if guidance, ok := o.Guidance(f.Instrument, f.Rule); ok {
			return guidance
		}
	}
	return pack.Guidance{}
}

// ruleID tells apart the rules of two instruments that chose one name.
func ruleID(f repo.Finding) string { return f.Instrument + "/" + f.Rule }

// some joins the first few of a list, and counts the rest.
func some(list []string, limit int) string {
	if len(list)-1 <= limit { // One more takes no more room than its count.
		return strings.Join(list, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(list[:limit], ", "), len(list)-limit)
}
