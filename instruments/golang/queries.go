package golang

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"harness/instruments/verdict"
)

var querySinks = regexp.MustCompile(`^\(\*database/sql\.(DB|Tx|Conn)\)\.(Query|QueryRow|Exec|Prepare)(Context)?$`)

// builtQueries reports SQL text built from a string parameter in a function where gosec saw nothing.
// G201 and G202 look only at assignments and expression statements, so they miss "return db.Query(a + b)".
func (c *callIndex) builtQueries(u *unit, known []verdict.Finding) []verdict.Finding {
	var findings []verdict.Finding
	for _, call := range c.all {
		name := callee(call)
		if !querySinks.MatchString(name) {
			continue
		}
		query := call.Common().Args[1]
		if strings.HasSuffix(name, "Context") {
			query = call.Common().Args[2]
		}
		pieces := concatenated(query)
		if len(pieces) < 2 || !slices.ContainsFunc(pieces, c.isOpenParameter) {
			continue
		}
		rule := "G202"
		if resultOf(query, "fmt.Sprintf") != nil {
			rule = "G201"
		}
		finding := u.finding(toolGosec, rule, u.fset.Position(c.starts[call.Common().Pos()]), "SQL text is built from a parameter")
		finding.CWE = 89
		firstLine := u.fset.Position(call.Parent().Pos()).Line
		if !slices.ContainsFunc(known, func(f verdict.Finding) bool {
			return f.CWE == finding.CWE && f.Path == finding.Path && firstLine <= f.Line && f.Line <= finding.Line
		}) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// isOpenParameter reports whether p is a string parameter that callers can set to anything.
func (c *callIndex) isOpenParameter(p piece) bool {
	parameter, ok := p.value.(*ssa.Parameter)
	if !ok || parameter.Type().String() != "string" {
		return false
	}
	function := parameter.Parent()
	callers := slices.DeleteFunc(slices.Clone(c.all), func(call ssa.CallInstruction) bool { return call.Common().StaticCallee() != function })
	return len(callers) == 0 || function.Object() != nil && function.Object().Exported() ||
		!every(callers, func(call ssa.CallInstruction) bool {
			return isConstant(call.Common().Args[slices.Index(function.Params, parameter)])
		})
}
