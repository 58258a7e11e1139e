package review

import (
	"context"
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
	"harness/runtime/engine"
)

// repairJudge shows a strategy a piece as the reviewer sees it, so that being a fragment is no problem to fix.
type repairJudge struct {
	tools
	piece  Piece
	before reading
}

// tools is embedded under a name that does not collide with its method.
type tools = engine.Judge

func (j repairJudge) Judge(ctx context.Context, _ verdict.Language, _, code string) verdict.Verdict {
	return j.read(ctx, code).Verdict
}

// Fix would add imports to a fragment, and a file's siblings may declare the names that it takes for packages.
func (j repairJudge) Fix(ctx context.Context, language verdict.Language, code string) string {
	if j.before.fragment {
		return code
	}
	return j.tools.Fix(ctx, language, code)
}

// read judges a candidate, and objects to the ways in which it could look better only because less is checked.
func (j repairJudge) read(ctx context.Context, code string) reading {
	p, before := j.piece, j.before
	if code == p.Code {
		return before
	}
	// A model may answer a fragment with a file, which is then held to no more than the fragment was.
	p.Code, p.Edit = code, !before.whole
	r := read(ctx, j.tools, p, before.whole)
	var objections []verdict.Error
	object := func(message string) { objections = append(objections, verdict.Error{Message: message}) }
	if !r.HasCode() || r.torn {
		object("the code does not parse")
	}
	words := map[string]bool{}
	for _, word := range identifier().FindAllString(j.piece.Code, -1) {
		words[word] = true
	}
	for _, name := range r.borrowed {
		if !words[name] {
			object("undefined: " + name)
		}
	}
	for _, path := range r.Unresolved {
		if !strings.Contains(j.piece.Code, `"`+path+`"`) {
			object("the code cannot be checked with its new import of " + path)
		}
	}
	for _, d := range r.Declarations {
		if slices.Contains(before.borrowed, d.Name) && len(before.Errors) == 0 {
			object(d.Name + " is declared twice: it is already defined elsewhere")
		}
	}
	// These checks wait for a build, which a fragment never has.
	built := r.Verdict
	built.Builds = len(r.Errors) == 0
	if given := (verdict.Verdict{Builds: true, Report: before.Report}); len(given.Hollow()) == 0 {
		objections = append(objections, built.Hollow()...)
	}
	r.Verdict = r.With(append(objections, built.Shortfall("", before.Declarations)...)...)
	return r
}

var identifier = lazy.Regexp(`[\pL_][\pL\w]*`)

// canReplace reports whether a strategy's answer is safe to put in the piece's place: it is the same kind of thing, breaks
// nothing that built, and hides nothing from a scanner. Whether it is better is for the strategy to say.
func (r reading) canReplace(before reading) bool {
	return !slices.ContainsFunc(r.Errors, isObjection) && (len(r.Errors) == 0 || len(before.Errors) > 0) &&
		coverage(r.Verdict) >= coverage(before.Verdict) && (!before.fragment || !before.hasStatements() || r.hasStatements())
}

// isObjection tells the host's own errors, such as that code is a stub, from those of a tool.
func isObjection(e verdict.Error) bool { return e.Instrument == "" }

// coverage counts the scanners that read all of the code.
func coverage(v verdict.Verdict) (count int) {
	for _, tool := range v.Instruments {
		if tool.Stage == verdict.Scan && tool.Status == verdict.Completed {
			count++
		}
	}
	return count
}

func (r reading) hasStatements() bool {
	return slices.ContainsFunc(r.Declarations, func(d verdict.Declaration) bool { return d.Kind == verdict.Statements })
}
