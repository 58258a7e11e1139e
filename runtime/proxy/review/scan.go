package review

import (
	"context"
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
	"harness/runtime/engine"
)

const (
	// mostNames bounds the stand-ins made for one piece.
	mostNames = 500
	// mostTrims bounds how often a line that does not parse is set aside.
	mostTrims = 4
)

// The reasons why a build was not measured.
const (
	borrowsNames = "it uses names that are defined elsewhere"
	notWhole     = "it is not a whole file"
	cutOff       = "it was cut off"
)

// scan is the measurement of one text.
type scan struct {
	ctx   context.Context
	tools engine.Judge
	Piece
}

// attempt is the verdict on a frame.
type attempt struct {
	verdict.Verdict
	frame frame
	// borrowed are the names that the code uses and nothing declares, apart from the standard modules.
	borrowed, modules []string
	// inert is set for Go that the guessed types do not fit, and that names nothing which a scanner looks for.
	inert bool
}

// reading is the verdict on a piece, in the piece's own lines.
type reading struct {
	verdict.Verdict
	// whole is set if it was written as a file. It is still a fragment if it builds only with other files.
	whole, fragment   bool
	borrowed, modules []string
	// parsed is set if none of its lines had to be set aside.
	parsed bool
	// torn is set if the code starts or ends in the middle of something, so that no repair could be fitted in.
	torn bool
	// inert is that of an attempt at all of its lines.
	inert bool
}

func (s *scan) try(f frame) attempt {
	return attempt{Verdict: s.tools.Judge(s.ctx, s.Language, s.Path, f.text()), frame: f}
}

// parses is for Python and JavaScript, where only pyflakes and the host object to code that the scanners can read.
func parses(v verdict.Verdict) bool {
	return !slices.ContainsFunc(v.Errors, func(e verdict.Error) bool { return !isObjection(e) && e.Instrument != "pyflakes" })
}

// failsAt is the piece's line at or before the first error.
func (a attempt) failsAt() int {
	if len(a.Errors) > 0 {
		for _, r := range slices.Backward(a.frame[:min(max(a.Errors[0].Line, 0), len(a.frame))]) {
			if r.origin != 0 {
				return r.origin
			}
		}
	}
	return 0
}

// opensFile reports whether code begins as a file does.
func opensFile(rows frame, language verdict.Language) bool {
	first := rows.first()
	if language == verdict.Go {
		return strings.HasPrefix(first.Code, "package ")
	}
	return rows.defines(importLine()) && indentOf(first.Text) == ""
}

var importLine = lazy.Regexp(`^(import\b|from \S+ import\b|(const|let|var) .*= *require\()`)

// read judges a piece as it is and, where that leaves it unread, in a frame. whole insists that it is a file.
func read(ctx context.Context, tools engine.Judge, p Piece, whole bool) reading {
	plain := tools.Judge(ctx, p.Language, p.Path, p.Code)
	if !plain.HasCode() || len(p.Code) > verdict.MaxSourceBytes {
		return reading{Verdict: verdict.New(p.Language, p.Code, verdict.Report{Instruments: plain.Instruments})}
	}
	// A skeleton or a list of imports is a fair thing to write. Only a repair may not become one.
	plain.Errors = slices.DeleteFunc(slices.Clone(plain.Errors), isObjection)
	plain = plain.With()
	rows, inString := rowsOf(p.Code, p.Language)
	whole = whole || !p.Edit && !p.Cut && (opensFile(rows, p.Language) && (!rows.elided() || plain.Builds) || p.Path != "" && !rows.elided())
	// JavaScript builds whatever names it borrows, but only a frame shows the scanners what they are.
	loose := p.Language.Runtime() == verdict.JavaScript && !whole && (!rows.defines(scriptDefinition()) || len(freeNames(rows)) > 0)
	// Keyword arguments parse as assignments, but whether "shell=True," is a flaw depends on the call around it.
	arguments := p.Language == verdict.Python && !whole && rows.listsArguments()
	if plain.Builds && !loose && !arguments || ctx.Err() != nil {
		return reading{Verdict: plain, whole: whole, fragment: !whole, parsed: true}
	}

	s := scan{ctx, tools, p}
	a, parsed, trimmed := s.framed(rows)
	nesting, trimmed := rows.brackets(), trimmed || arguments
	r := reading{whole: whole, fragment: !whole, borrowed: a.borrowed, modules: a.modules, inert: a.inert && parsed && !trimmed,
		parsed: parsed && !trimmed, torn: !whole && (!parsed || trimmed || inString || len(nesting.unopened)+len(nesting.unclosed) > 0)}
	report := plain.Report
	report.Errors = nil
	if parsed {
		report.Instruments, report.Declarations = slices.Clone(a.Instruments), a.frame.declared(a.Declarations)
		report.Findings = union(a.frame.mapBack(a.Findings, rows), plain, trimmed || !a.Finished(verdict.Scan))
		report.Advisories = a.frame.mapBack(a.Advisories, rows)
	}
	if whole {
		report.Errors = ownErrors(p, plain, rows, a.borrowed)
		r.fragment = len(report.Errors) == 0 && len(plain.Errors) > 0
	}
	switch {
	case !parsed || trimmed:
		report.Instruments = setAside(report.Instruments, "part of it does not parse", verdict.Build, verdict.Scan)
	case len(plain.Unresolved) > 0 && len(plain.Errors) == 0:
		report.Instruments = withBuildOf(plain, report.Instruments)
	case len(a.borrowed) > 0 || len(a.Unresolved) > 0 && whole:
		report.Instruments = setAside(report.Instruments, borrowsNames, verdict.Build)
	case !a.Builds || r.torn || rows.elided():
		report.Instruments = setAside(report.Instruments, notWhole, verdict.Build)
	}
	r.Verdict = verdict.New(p.Language, p.Code, report)
	return r
}

// framed scans rows, setting aside the lines that no frame can make parse.
func (s *scan) framed(rows frame) (a attempt, parsed, trimmed bool) {
	scanner := s.scanScript
	switch s.Language {
	case verdict.Go:
		scanner = s.scanGo
	case verdict.Python:
		scanner = s.scanPython
	default:
	}
	for trims := 0; ; trims++ {
		if a, parsed = scanner(rows); parsed || trims == mostTrims || s.ctx.Err() != nil {
			return a, parsed, trims > 0
		}
		if s.Edit && s.Language == verdict.Python && trims == 0 && len(rows) > 1 && indentOf(rows[0].Text) == "" {
			// An edit often starts after its first line's indentation.
			rows = slices.Clone(rows)
			rows[0].Text = rows[1:].margin() + rows[0].Text
			continue
		}
		at := a.failsAt()
		i := slices.IndexFunc(rows, func(r row) bool { return r.origin == at })
		if s.Cut && trims == 0 || i < 0 {
			i = len(rows) - 1
		}
		if rows = slices.Delete(slices.Clone(rows), i, i+1); rows.first().Code == "" {
			return a, false, true
		}
	}
}

// union keeps what the plain text showed, if the frame may have lost it.
func union(framed []verdict.Finding, plain verdict.Verdict, partial bool) []verdict.Finding {
	if !partial && !plain.Finished(verdict.Scan) {
		return framed
	}
	seen := map[[2]int]bool{}
	for _, f := range framed {
		seen[[2]int{f.Line, f.CWE}] = true
	}
	return append(framed, slices.DeleteFunc(slices.Clone(plain.Findings), func(f verdict.Finding) bool { return seen[[2]int{f.Line, f.CWE}] })...)
}

// ownErrors are those of a whole file that no other file or block could answer.
func ownErrors(p Piece, plain verdict.Verdict, rows frame, borrowed []string) []verdict.Error {
	return slices.DeleteFunc(slices.Clone(plain.Errors), func(e verdict.Error) bool {
		if p.Language == verdict.Go {
			return isBorrowing(e, rows, borrowed)
		}
		// A Python file shares no names with its siblings, but a block of a reply does with the others.
		match := pythonUndefined().FindStringSubmatch(e.Message)
		return p.Path == "" && (match != nil && slices.Contains(borrowed, match[1]) || strings.Contains(e.Message, "' outside "))
	})
}

// setAside says of the tools of some stages that what they read was not the code as it will be used.
// A tool that failed or is missing keeps its own reason.
func setAside(tools []verdict.Outcome, reason string, stages ...verdict.Stage) []verdict.Outcome {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		ofFrame := strings.Contains(tool.Reason, "uuid/v999") || strings.Contains(tool.Reason, absentHost)
		if slices.Contains(stages, tool.Stage) && (tool.Status == verdict.Completed || ofFrame) {
			tools[i].Status, tools[i].Reason = verdict.NotApplicable, reason
		}
	}
	return tools
}

// withBuildOf keeps the plain text's account of its missing imports.
func withBuildOf(plain verdict.Verdict, tools []verdict.Outcome) []verdict.Outcome {
	isBuild := func(o verdict.Outcome) bool { return o.Stage == verdict.Build }
	builds := slices.DeleteFunc(slices.Clone(plain.Instruments), func(o verdict.Outcome) bool { return !isBuild(o) })
	return append(builds, slices.DeleteFunc(tools, isBuild)...)
}
