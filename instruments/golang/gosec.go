package golang

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/securego/gosec/v2"
	"github.com/securego/gosec/v2/analyzers"
	"github.com/securego/gosec/v2/issue"
	"github.com/securego/gosec/v2/rules"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/buildssa"
	"golang.org/x/tools/go/packages"

	"harness/instruments/golang/wordlist"
	"harness/instruments/verdict"
)

// ssa returns the unit's SSA form, which is built once for every scanner that wants it.
func (u *unit) ssa() (*buildssa.SSA, error) {
	result, err := u.analyse(buildssa.Analyzer, func(analysis.Diagnostic) {})
	if err != nil {
		return nil, err
	}
	return result.(*buildssa.SSA), nil
}

func scanGosec(u *unit) ([]verdict.Finding, error) {
	program, err := u.ssa()
	if err != nil {
		return nil, err
	}
	// Without this, gosec runs the go command in the working directory to learn the version.
	if err := os.Setenv("GOSECGOVERSION", u.Target.Language); err != nil {
		return nil, err
	}
	// This cache is keyed by each scan's own patterns, so it would keep tens of thousands of them alive.
	gosec.GlobalCache = gosec.NewLRUCache[any, any](1 << 12)
	config := gosec.NewConfig()
	config.SetGlobal(gosec.Nosec, "true") // "true" means that suppression comments are ignored
	var logged strings.Builder
	scanner := gosec.NewAnalyzer(config, true, false, false, 1, log.New(&logged, "", 0))
	scanner.LoadRules(freshRules(config))
	scanner.LoadAnalyzers(analyzers.Generate(false).AnalyzersInfo())
	pkg := &packages.Package{
		Name: u.pkg.Name(), PkgPath: u.pkg.Path(), Fset: u.fset, Syntax: u.files,
		Types: u.pkg, TypesInfo: u.info, TypesSizes: u.sizes,
	}
	scanner.CheckRules(pkg)
	scanner.CheckAnalyzersWithSSA(pkg, program)
	if err := loggedFailure(logged.String()); err != nil {
		return nil, err
	}
	issues, stats, _ := scanner.Report()
	if stats.NumFiles != len(u.files) {
		return nil, fmt.Errorf("it read %d of %d files", stats.NumFiles, len(u.files))
	}

	findings, limited := bidirectionalText(u), limitedForms(u, program)
	for _, found := range issues {
		if found.RuleID == "" {
			return nil, errors.New("it found a problem and could not say where")
		}
		first, _, _ := strings.Cut(found.Line, "-")
		at := token.Position{Filename: found.File}
		at.Line, _ = strconv.Atoi(first) // 0, the whole file, if there is no line
		at.Column, _ = strconv.Atoi(found.Col)
		finding := u.finding(toolGosec, found.RuleID, at, found.What)
		if found.RuleID == multipartRule && limited[at] {
			finding.Rule = limitedMultipartRule
		}
		finding.Severity = severities[found.Severity]
		if found.Cwe != nil {
			finding.CWE, _ = strconv.Atoi(found.Cwe.ID)
		}
		findings = append(findings, finding)
	}
	// gosec runs its rules in map order.
	order := func(a, b verdict.Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Rule, b.Rule))
	}
	slices.SortStableFunc(findings, func(a, b verdict.Finding) int { return cmp.Or(order(a, b), cmp.Compare(a.Message, b.Message)) })
	return slices.CompactFunc(findings, func(a, b verdict.Finding) bool { return order(a, b) == 0 }), nil
}

// freshRules builds each rule once for one scan. gosec would build it twice, and compile its patterns each time.
// Rules keep state, so they cannot serve a second scan.
func freshRules(config gosec.Config) (map[string]gosec.RuleBuilder, map[string]bool) {
	wordlist.LoadPatterns()
	builders, suppressed := rules.Generate(false).RulesInfo()
	builders[credentialsRule] = func(string, gosec.Config) (gosec.Rule, []ast.Node) { return credentials() }
	for id, build := range builders {
		rule, nodes := build(id, config)
		builders[id] = func(string, gosec.Config) (gosec.Rule, []ast.Node) { return rule, nodes }
	}
	return builders, suppressed
}

const credentialsRule = "G101"

// screened is G101 behind a copy of itself that ignores entropy, and so fires wherever the rule could. The dictionary
// for entropy is half of a worker's heap, and only code in which the copy fires needs it.
type screened struct {
	gosec.Rule
	screen gosec.Rule
}

// credentials is built once, as this rule keeps no state.
var credentials = sync.OnceValues(func() (gosec.Rule, []ast.Node) {
	exact, nodes := rules.NewHardcodedCredentials(credentialsRule, gosec.NewConfig())
	screen, _ := rules.NewHardcodedCredentials(credentialsRule, gosec.Config{credentialsRule: map[string]any{"ignore_entropy": true}})
	return screened{exact, screen}, nodes
})

func (r screened) Match(n ast.Node, c *gosec.Context) (*issue.Issue, error) {
	if suspect, err := r.screen.Match(n, c); suspect == nil {
		return nil, err
	}
	wordlist.Load()
	return r.Rule.Match(n, c)
}

var severities = map[issue.Score]verdict.Severity{issue.Low: verdict.Low, issue.Medium: verdict.Medium, issue.High: verdict.High}

// loggedFailure treats all but gosec's progress lines as failures, since its log is the only place where it admits one.
func loggedFailure(logged string) error {
	for line := range strings.Lines(logged) {
		if !strings.HasPrefix(line, "Checking ") {
			return errors.New(strings.TrimSpace(line))
		}
	}
	return nil
}

// bidirectionalText does the work of G116, which reads its file from disk and passes in silence when there is none.
func bidirectionalText(u *unit) []verdict.Finding {
	var findings []verdict.Finding
	for n, file := range u.Files {
		if offset := strings.IndexAny(file.Text, "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u200e\u200f"); offset >= 0 {
			at := u.fset.Position(u.files[n].FileStart + token.Pos(offset))
			finding := u.finding(toolGosec, "G116", at, "A bidirectional control character can make code read differently from how it runs")
			finding.CWE, finding.Severity = 838, verdict.High
			findings = append(findings, finding)
		}
	}
	return findings
}
