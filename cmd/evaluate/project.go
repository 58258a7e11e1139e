package main

import (
	"context"
	"fmt"
	"go/build"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harness/instruments/panel"
	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

// quotedRunes keeps a minified line from filling the screen.
const quotedRunes = 160

var (
	skippedFolder = regexp.MustCompile(`^([._].*|node_modules|vendor|venv|dist|testdata|fixtures|tests?|testing|spec|e2e|cypress)$`)
	skippedFile   = regexp.MustCompile(`^(test_.*|tests?\.py|conftest\.py)$|[_.](test|spec|min|d|pb)\.\w+$`)
)

// project prints the blocking findings in a program's own code, one a line, for a reader to label.
func project(ctx context.Context, tools *panel.Panel, root string, out io.Writer) error {
	root, err := filepath.Abs(root)
	if err != nil {
		return err
	}
	sources, unread, err := readProject(root)
	if err != nil {
		return err
	}
	if len(sources) == 0 {
		return fmt.Errorf("%s holds no source files that can be read, apart from tests: name a project's folder", root)
	}
	for _, problem := range unread {
		fmt.Fprintf(out, "unmeasured\t%q\n", problem)
	}
	files, findings, unmeasured := len(unread), 0, len(unread)
	for _, source := range sources {
		if err := ready(ctx, tools, source.Language); err != nil {
			return err
		}
		report := tools.JudgeSource(ctx, source)
		if err := ctx.Err(); err != nil {
			return err
		}
		files, findings = files+len(source.Files), findings+len(report.Findings)
		for _, f := range report.Findings {
			fmt.Fprintf(out, "%s:%d\t%s\t%s\t%q\n", f.Path, f.Line, f.Rule, f.Instrument, lineOf(source, f, report.Findings))
		}
		if !report.Finished(verdict.Scan) {
			unmeasured += len(source.Files)
			fmt.Fprintf(out, "unmeasured\t%s (%d files)\t%q\n", source.Files[0].Path, len(source.Files), verdict.Gaps(report.Instruments))
		}
	}
	fmt.Fprintf(out, "%d findings in %d files, of which %d are unmeasured\n", findings, files, unmeasured)
	return nil
}

// readProject makes one source of each Go package, and one of every other file. It also says what it could not read.
func readProject(root string) (sources []verdict.Source, unread []string, err error) {
	packages := map[string]int{}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != root && skippedFolder.MatchString(entry.Name()) {
			return filepath.SkipDir
		}
		language, known := verdict.LanguageOf(path)
		if !known || !entry.Type().IsRegular() || skippedFile.MatchString(entry.Name()) {
			return nil
		}
		dir := filepath.Dir(path)
		if language == verdict.Go {
			if built, err := build.Default.MatchFile(dir, entry.Name()); err == nil && !built {
				return nil
			}
		}
		text, problem := textfile.Read(path)
		if problem != nil {
			unread = append(unread, problem.Error())
		}
		if strings.TrimSpace(text) == "" {
			return nil
		}
		file := verdict.File{Path: strings.TrimPrefix(path, root+string(filepath.Separator)), Text: text}
		if language == verdict.Go {
			if n, begun := packages[dir]; begun {
				sources[n].Files = append(sources[n].Files, file)
				return nil
			}
			packages[dir] = len(sources)
		}
		sources = append(sources, verdict.Source{Language: language, Files: []verdict.File{file}, Dir: dir})
		return nil
	})
	return sources, unread, err
}

// lineOf quotes the line of a finding, unless one of all the findings is that the line holds a secret.
func lineOf(source verdict.Source, f verdict.Finding, all []verdict.Finding) string {
	if slices.ContainsFunc(all, func(other verdict.Finding) bool {
		return other.Path == f.Path && other.Line == f.Line && slices.Contains([]int{259, 321, 798}, other.CWE)
	}) {
		return "(hidden)"
	}
	for _, file := range source.Files {
		if file.Path != f.Path {
			continue
		}
		if lines := strings.Split(file.Text, "\n"); f.Line >= 1 && f.Line <= len(lines) {
			return fmt.Sprintf("%.*s", quotedRunes, strings.TrimSpace(lines[f.Line-1]))
		}
	}
	return ""
}
