package repo

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/inline"
	"harness/instruments/pack"
	"harness/instruments/secrets"
	"harness/instruments/verdict"
)

const seeCheck = `: see "harness check"`

// reading is what instruments made of files that were judged together.
type reading struct {
	Status FileStatus
	Reason string
	// Limited is set when the files were read without the modules that they import.
	Limited bool
	// Missing lists the imports that did not load.
	Missing []string
	// Instruments says how the tools fared, apart from the faults of the code. Completed names those that finished.
	Instruments []verdict.Outcome
	Completed   []string
	// Findings holds the advisories too.
	Findings []Finding
	// Routes is a file's summary for the rules of routes, which is stored as a reading of its own.
	Routes []byte
	// Unmounted lists the files of a service whose routes could not be placed.
	Unmounted []string
	// settled is set when the same input would give the same reading.
	settled bool
}

func (s *scanner) readFile(ctx context.Context, e entry) {
	text, err := s.text(e)
	if s.summarise(ctx, e, text, err); err != nil || e.language == "" {
		s.readSecrets(ctx, e, text, err)
		return
	}
	if isPage(e.Path) {
		s.record(e, s.readPage(ctx, e.Path, text))
		return
	}
	if isMinified(e.Path, text) { // A packed library takes the rules minutes, or more steps than they have.
		e.Reason = "it is minified, and so is only searched for secrets: scan its source, or check its version with --osv"
		s.readSecrets(ctx, e, text, nil)
		return
	}
	e.launcher = isLauncher(e.Path, text)
	r := s.judge(ctx, e.language, []verdict.File{{Path: e.Path, Text: text}}, "")
	if framework := unjudgedFramework(e.language, text); framework != "" && r.Status == Read && s.serves(e) {
		r.Reason = strings.TrimPrefix(r.Reason+"; no rule judges the routes of "+framework+": check their guards yourself", "; ")
	}
	s.record(e, r)
}

// readPage judges a page's scripts, and searches all of it for secrets.
func (s *scanner) readPage(ctx context.Context, name, text string) reading {
	r, leaks := s.judge(ctx, verdict.JavaScript, []verdict.File{{Path: name, Text: inline.Scripts(text)}}, ""), s.search(ctx, name, text)
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Instrument == secrets.Tool })
	for _, leak := range leaks.Findings {
		// In a script, one of our rules may stand for it already.
		if !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Line == leak.Line && slices.Contains(f.Also, pack.RuleOf(leak.Finding)) }) {
			r.Findings = append(r.Findings, leak)
		}
	}
	r.Instruments, r.Completed = append(r.Instruments, leaks.Instruments...), append(r.Completed, leaks.Completed...)
	r.Reason = strings.Replace(r.Reason, seeCheck, ": an inline script may hold template code", 1)
	if r.Status == Read && isTemplate(name) {
		r.Reason = cmp.Or(r.Reason, "a template: its inline scripts were read, but not whether it escapes what it prints")
	}
	return r
}

// readSecrets searches a file that nothing else reads, which leaves its status as it is.
func (s *scanner) readSecrets(ctx context.Context, e entry, text string, fault error) {
	if e.language = ""; fault != nil {
		e.Reason = cmp.Or(e.Reason, fault.Error())
	}
	s.record(e, s.search(ctx, e.Path, text))
}

func (s *scanner) search(ctx context.Context, name, text string) reading {
	// go.sum holds public checksums, which pass for keys beside a module named "auth" or "token".
	if text == "" || path.Base(name) == "go.sum" || s.tools.Library().Disabled(secrets.Tool) {
		return reading{}
	}
	source := verdict.Source{Files: []verdict.File{{Path: name, Text: text}}}
	return s.cache.through(source, "", func() reading {
		report := s.general.Apply(secrets.New().Measure(ctx, source))
		r := reading{Instruments: report.Instruments, Findings: identifyAll(ctx, source, report)}
		if r.settled = report.Finished(verdict.Scan); r.settled {
			r.Completed = []string{secrets.Tool}
		}
		return r
	})
}

// judge reads files of one folder together. surroundings is a hash of all else that the result depends on.
func (s *scanner) judge(ctx context.Context, language verdict.Language, files []verdict.File, surroundings string) reading {
	if !slices.ContainsFunc(files, func(f verdict.File) bool { return strings.TrimSpace(f.Text) != "" }) {
		return reading{Status: Read}
	}
	source := verdict.Source{Language: language, Files: files, Dir: filepath.Join(s.root.Name(), path.Dir(files[0].Path))}
	ready := s.tools.Ready(ctx, language)
	return s.cache.through(source, fmt.Sprint(surroundings, ready), func() reading {
		report := s.tools.JudgeSource(ctx, source).Report
		r := interpret(language, report, ready)
		r.Findings = identifyAll(ctx, source, report)
		r.settled = r.settled && ctx.Err() == nil
		return r
	})
}

// interpret tells the faults of the code, which leave it unread, from those of the tools, which fail the scan.
func interpret(language verdict.Language, report verdict.Report, ready []verdict.Outcome) reading {
	r := reading{Status: Unread}
	var undefined bool
	var fault string
	for _, e := range report.Errors {
		switch {
		case e.Instrument == "pyflakes":
			undefined = true
		case strings.HasPrefix(e.Message, "build constraints exclude"): // Such a file is scanned all the same.
		case fault == "" && language == verdict.Go:
			fault = fmt.Sprintf("its package does not build: %s:%d: %s", e.Path, e.Line, e.Message)
		case fault == "":
			// These parsers may quote the code, and so a secret.
			fault = fmt.Sprintf("it does not build at line %d%s", e.Line, seeCheck)
		}
	}
	// Code can build and still be beyond the rules' parser, as some minified code is.
	if fault == "" && !language.IsFormat() && slices.ContainsFunc(report.Instruments, func(o verdict.Outcome) bool {
		return o.Name == pack.Tool && o.Status == verdict.Failed && strings.HasSuffix(o.Reason, "cannot be parsed: mend its syntax")
	}) && !slices.ContainsFunc(ready, broken) {
		fault = "it builds, but the rules' parser cannot read it"
	}
	whole := true
	for _, o := range report.Instruments {
		present := !slices.ContainsFunc(ready, func(tool verdict.Outcome) bool { return tool.Name == o.Name && broken(tool) })
		if language.IsFormat() && present && o.Stage == verdict.Build && o.Status == verdict.Failed {
			// Without its name, files with one fault share one reason.
			_, why, named := strings.Cut(o.Reason, " cannot be parsed as ")
			if fault = "it cannot be parsed: " + o.Reason; named {
				fault = "it cannot be parsed as " + why
			}
		}
		switch {
		case o.Status == verdict.Completed:
			r.Completed = append(r.Completed, o.Name)
		case o.Status == verdict.Disabled:
		case o.Name == "pyflakes" && o.Status == verdict.NotApplicable: // It only looks for undefined names.
		case present && (fault != "" || len(report.Unresolved) > 0 && o.Status == verdict.Unavailable):
			o.Status, o.Reason, whole = verdict.NotApplicable, "the code does not build, or its imports do not load", false
		default:
			whole = false
		}
		r.Instruments = append(r.Instruments, o)
	}
	r.settled = len(report.Unresolved) == 0 && !slices.ContainsFunc(report.Instruments, broken)
	switch {
	case fault != "":
		r.Reason = fault
		r.Completed = slices.DeleteFunc(r.Completed, func(name string) bool { return name != secrets.Tool })
	case len(report.Unresolved) > 0:
		r.Missing = report.Unresolved
		missing := report.Unresolved[0]
		if len(report.Unresolved) > 1 {
			missing += fmt.Sprintf(" and %d more", len(report.Unresolved)-1)
		}
		r.Reason = "only the code that does not need " + missing + " was read"
		if slices.Contains(r.Completed, pack.Tool) {
			r.Status, r.Limited, r.Reason = Read, true, "gosec and vet did not run, and the rules lacked the real types of "+missing
		}
		why := `imports must build offline (try "go mod download")`
		if i := slices.IndexFunc(report.Instruments, func(o verdict.Outcome) bool { return o.Name == "go" }); i >= 0 && slices.Contains(r.Missing, Cgo) {
			why = report.Instruments[i].Reason
		}
		r.Reason += ": " + why
	case !whole || !report.Finished(verdict.Scan):
		r.Reason = verdict.Gaps(report.Instruments)
	case undefined:
		r.Status, r.Reason = Read, "it uses names that it never defines, which no rule can recognise"
	default:
		r.Status = Read
	}
	return r
}
