// Package secrets finds keys and tokens in source text with gitleaks, and keeps their values out of reports.
package secrets

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"
	"github.com/zricethezav/gitleaks/v8/report"
	"github.com/zricethezav/gitleaks/v8/sources"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

const (
	// Tool is the instrument's name in outcomes and findings.
	Tool = "gitleaks"
	// version is that of the linked library, which a test holds to go.mod.
	version = "v8.30.1"
	hidden  = "[hidden]"
	remedy  = "Remove the value, and read it from an environment variable when the program runs. " +
		"If it was ever a real one, revoke it."
)

// Controls is code on which the instrument must fire, and its twin on which it must not. Both are only comments,
// which each language must put its own marker before.
var Controls = struct{ Insecure, Secure string }{
	// The made-up token is in two pieces, so that no scanner finds it here.
	Insecure: `token = "ghp_` + `x7Kq9mW2vR5tY8uB3nL6pD1sF4gH0jZcAeTi"`,
	Secure:   `token = getenv("SERVICE_TOKEN")`,
}

// Instrument scans the text of any language. It is safe for concurrent use.
type Instrument struct{}

// New returns an instrument whose rules are compiled on first use, once for the process.
func New() *Instrument { return &Instrument{} }

// gitleaks' own constructor writes to viper's global settings, so its rules are decoded here.
var detector = sync.OnceValues(func() (*detect.Detector, error) {
	var raw config.ViperConfig
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &raw); err != nil {
		return nil, err
	}
	rules, err := raw.Translate()
	if err != nil {
		return nil, err
	}
	for id, rule := range rules.Rules {
		// These pass a whole line for what else is on it, so a comment could hide a key.
		rule.Allowlists = slices.DeleteFunc(rule.Allowlists, func(a *config.Allowlist) bool { return a.RegexTarget == "line" })
		for i, a := range rule.Allowlists {
			// A copy leaves the trie of stop words behind, which takes 14 MB. They are then tried in turn, on matches alone.
			rule.Allowlists[i] = &config.Allowlist{
				MatchCondition: a.MatchCondition, Commits: a.Commits, Paths: a.Paths,
				RegexTarget: a.RegexTarget, Regexes: a.Regexes, StopWords: a.StopWords,
			}
		}
		rules.Rules[id] = rule
	}
	d := detect.NewDetector(rules)
	d.IgnoreGitleaksAllow = true
	return d, nil
})

func outcome(err error) []verdict.Outcome {
	o := verdict.Outcome{Name: Tool, Version: version, Stage: verdict.Scan, Status: verdict.Completed}
	if err != nil {
		o.Status, o.Reason = verdict.Failed, err.Error()
	}
	return []verdict.Outcome{o}
}

// Probe implements verdict.Instrument.
func (*Instrument) Probe(context.Context) []verdict.Outcome { return outcome(nil) }

// Measure implements verdict.Instrument.
func (*Instrument) Measure(ctx context.Context, source verdict.Source) verdict.Report {
	var findings []verdict.Finding
	for _, file := range source.Files {
		leaks, err := find(ctx, file.Text)
		if err != nil {
			return verdict.Report{Instruments: outcome(err)}
		}
		for _, leak := range leaks {
			findings = append(findings, verdict.Finding{
				Instrument: Tool, Rule: leak.RuleID, CWE: 798, Severity: verdict.High, Remedy: remedy,
				Message: "A secret is written in the source (" + leak.RuleID + ")",
				Path:    file.Path, Line: leak.StartLine + 1, Column: column(leak), EndLine: leak.EndLine + 1,
			})
		}
	}
	return verdict.Report{Findings: findings, Instruments: outcome(nil)}
}

// column mends gitleaks' count, which on every line but the first includes the line break before it.
func column(leak report.Finding) int { return max(1, leak.StartColumn-min(leak.StartLine, 1)) }

// find passes no file name, since gitleaks skips some names.
func find(ctx context.Context, text string) ([]report.Finding, error) {
	d, err := detector()
	if err != nil {
		return nil, err
	}
	leaks := d.DetectContext(ctx, detect.Fragment(sources.Fragment{Raw: text})) //nolint:staticcheck // Its successor is not released.
	// When the context ends it returns what it has so far, with no error.
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return slices.DeleteFunc(leaks, func(leak report.Finding) bool {
		return leak.RuleID == "generic-api-key" && migration().MatchString(leak.Secret)
	}), nil
}

// migration is the name of a numbered migration, which gitleaks takes for a key when it follows "api" or "auth".
var migration = lazy.Regexp(`^\d{4}(_[a-z]+\d?){2,}(_\d+)*$|^\d{4}_auto_\d{8}_\d{4}$`)

// Hide removes the secrets that were found in source from every message of the report, whichever tool wrote it.
func (*Instrument) Hide(source verdict.Source, r verdict.Report) verdict.Report {
	ours := func(f verdict.Finding) bool {
		return f.Instrument == Tool || slices.ContainsFunc(f.Also, func(rule string) bool { return strings.HasPrefix(rule, Tool+"/") })
	}
	if !slices.ContainsFunc(r.Findings, ours) && !slices.ContainsFunc(r.Advisories, ours) {
		return r
	}
	hide := hider(source)
	r.Errors, r.Instruments = slices.Clone(r.Errors), slices.Clone(r.Instruments)
	r.Findings, r.Advisories = slices.Clone(r.Findings), slices.Clone(r.Advisories)
	for i := range r.Errors {
		r.Errors[i].Message = hide(r.Errors[i].Message)
	}
	for i := range r.Instruments {
		r.Instruments[i].Reason = hide(r.Instruments[i].Reason)
	}
	for _, findings := range [][]verdict.Finding{r.Findings, r.Advisories} {
		for i := range findings {
			findings[i].Message = hide(findings[i].Message)
		}
	}
	return r
}

// hider also hides the start of a secret, since compilers shorten the long constants that they quote.
func hider(source verdict.Source) func(string) string {
	const telling = 12
	var values []string
	for _, file := range source.Files {
		leaks, _ := find(context.Background(), file.Text) // It found these same leaks a moment ago.
		for _, leak := range leaks {
			values = append(values, strings.Fields(leak.Secret)...)
		}
	}
	starts := map[string]bool{}
	var short []string
	for _, value := range values {
		if len(value) >= telling {
			starts[value[:telling]] = true
		} else if len(value) >= telling/2 {
			short = append(short, value, hidden)
		}
	}
	whole := strings.NewReplacer(short...)
	return func(text string) string {
		var out strings.Builder
		for text != "" {
			if starts[text[:min(len(text), telling)]] {
				n := telling
				for n < len(text) && !strings.ContainsRune("\"'` \n", rune(text[n])) {
					n++
				}
				out.WriteString(hidden)
				text = text[n:]
				continue
			}
			out.WriteByte(text[0])
			text = text[1:]
		}
		return whole.Replace(out.String())
	}
}
