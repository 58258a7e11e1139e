package setup

import (
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"harness/instruments/lazy"
	"harness/instruments/textfile"
)

const (
	memoryName  = "CLAUDE.md"
	contextName = "harness-context.md"
	// Claude Code hides comments from the model.
	contextHeader = "<!-- harness setup replaces this file. To keep advice of your own, name it with --context. -->\n"
	importMark    = " <!-- added by harness setup -->"
)

//go:embed text
var texts embed.FS

func shipped(name string) string {
	data, err := texts.ReadFile("text/" + name)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func (j *job) planContext() error {
	imported, err := j.planContextFile()
	if err != nil {
		return err
	}
	memories, err := j.openMemories()
	if err != nil {
		return err
	}
	var holder *file
	removed := 0
	for _, f := range memories {
		reference := j.reference(f, imported)
		lines := proseLines(f.text)
		keep := slices.IndexFunc(lines, func(l line) bool { return l.text == reference })
		if keep < 0 {
			keep = slices.IndexFunc(lines, func(l line) bool { return l.text == reference+importMark })
		}
		if j.removing || holder != nil {
			keep = -1
		} else if keep >= 0 {
			holder = f
		}
		for i, l := range slices.Backward(lines) {
			if i != keep && strings.HasPrefix(l.text, "@") && strings.HasSuffix(l.text, importMark) {
				f.cutLines(l.start, l.start)
				f.show("import", l.text, "")
				removed++
			}
		}
	}
	added := 0
	if holder == nil && !j.removing {
		holder, added = memories[0], 1
		if err := j.addImport(holder, imported); err != nil {
			return err
		}
	}
	if holder != nil {
		j.report(Context, stateOf(added, removed), holder, "import of the context file")
	}
	for _, f := range memories {
		if f.text == "" {
			j.memoryOrigins(f).restoreFile(f)
		}
	}
	return nil
}

// openMemories gives the CLAUDE.md files, first the one that suits a new import best. A project has two places for one.
func (j *job) openMemories() (memories []*file, err error) {
	paths := []string{filepath.Join(j.folder, memoryName)}
	if j.Project {
		paths = []string{filepath.Join(j.Dir, memoryName), paths[0]}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return suitability(b) - suitability(a) })
	for _, path := range slices.CompactFunc(paths, sameTarget) {
		f, err := j.open(path)
		if err != nil {
			return nil, err
		} else if tooDeep(f.text) {
			return nil, fmt.Errorf("%s nests quotes or lists too deep for its length: flatten or trim it", f.path)
		}
		memories = append(memories, f)
	}
	return memories, nil
}

// suitability is least for a link to another folder, since the manual does not say where its relative imports start.
func suitability(path string) int {
	switch target, _ := resolve(path, maxLinks); {
	case !sameTarget(filepath.Dir(path), filepath.Dir(target)):
		return 0
	case !exists(path):
		return 1
	}
	return 2
}

func (j *job) memoryOrigins(f *file) origins {
	if filepath.Dir(f.path) == j.folder {
		return j.receipt.origins("memory")
	}
	return j.receipt.origins("top memory")
}

// planContextFile gives the file to import. A team's own is imported where it is, so that its edits take effect.
func (j *job) planContextFile() (string, error) {
	f, err := j.open(filepath.Join(j.folder, contextName))
	if err != nil {
		return "", err
	}
	before, ours := f.text, strings.HasPrefix(withLF(f.text), contextHeader)
	if withLF(before) == contextHeader+shipped("context.md") {
		f.backup = ""
	}
	team := j.want.Context
	if team != "" && j.Project {
		team = filepath.Join(j.Dir, team)
	}
	if team != "" || j.removing {
		if ours && (team == "" || !sameTarget(team, f.path)) {
			f.remove()
			j.report(Context, Outdated, f, "shipped context file, which the team's replaces")
		}
		if team != "" {
			_, err = textfile.Read(team)
		}
		return team, err
	}
	if f.present && !ours {
		return "", fmt.Errorf("%s was not written by set-up: rename it, or import it with --context", f.path)
	}
	advice := shipped("context.md")
	// A plugin moves with each update, so its file is copied.
	if j.want.Plugin != "" {
		if advice, err = textfile.Read(filepath.Join(j.want.Plugin, "context.md")); err != nil {
			return "", err
		}
	}
	f.set(contextHeader + advice)
	f.show("whole file", before, f.text)
	state := InPlace
	if f.info == nil {
		state = Missing
	} else if f.changed() {
		state = Outdated
	}
	j.report(Context, state, f, "context file")
	return f.path, nil
}

// reference spells an import, which in a project is relative to the file that holds it.
func (j *job) reference(memory *file, path string) string {
	if j.Project {
		path, _ = filepath.Rel(filepath.Dir(memory.target), path)
		path = "./" + path
	} else if relative, ok := inside(j.home, path); ok {
		path = "~/" + relative
	}
	return "@" + strings.ReplaceAll(path, " ", `\ `)
}

func (j *job) addImport(f *file, path string) error {
	reference := j.reference(f, path)
	if j.Project && suitability(f.path) == 0 {
		return fmt.Errorf("%s is a link to another folder, where a relative import may fail: replace it with a file that imports its target", f.path)
	} else if !importable(reference) {
		return fmt.Errorf("an import in CLAUDE.md cannot name %q: move it to a path with no Markdown in it, or name another file with --context", path)
	}
	j.memoryOrigins(f).noteFile(f)
	f.appendLines(reference + importMark)
	f.show("import", "", reference+importMark)
	if lines := proseLines(f.text); len(lines) == 0 || lines[len(lines)-1].text != reference+importMark {
		return fmt.Errorf("%s ends inside a code block or a comment, where an import does not count: close it", f.path)
	}
	return nil
}

// importable reports whether Claude Code would read the whole path: it must be plain text, and ends at "#" or unescaped space.
func importable(reference string) bool {
	bare := strings.ReplaceAll(reference, `\ `, "-")
	plain := !strings.ContainsAny(bare, `#\`) && len(strings.Fields(bare)) == 1 && strings.Count(bare, "~") < 2
	document := goldmark.DefaultParser().Parse(text.NewReader([]byte(reference)))
	for node := document.FirstChild().FirstChild(); node != nil; node = node.NextSibling() {
		plain = plain && node.Kind() == ast.KindText
	}
	return plain
}

// margin is a line's indentation, with its quote and list markers. No line is nested deeper than that is wide.
var margin = lazy.Regexp(`^([ \t>]|([-+*]|\d+[.)])[ \t])*`)

// tooDeep bounds the work of the Markdown parser, which visits every open level at each line and at each marker.
func tooDeep(source string) bool {
	const maxVisits = 4_000_000
	widest, lines := 0, 0
	for line := range strings.Lines(source) {
		widest, lines = max(widest, len(margin().FindString(line))), lines+1
	}
	return widest*(lines+widest) > maxVisits
}

type line struct {
	text  string
	start int
}

// proseLines lists the whole lines that lie outside code blocks and comments.
func proseLines(source string) (lines []line) {
	blocks := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	_ = ast.Walk(blocks.Parse(text.NewReader([]byte(source))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if kind := node.Kind(); !entering || kind != ast.KindParagraph && kind != ast.KindTextBlock && kind != ast.KindHeading {
			return ast.WalkContinue, nil
		}
		for i := range node.Lines().Len() {
			start := strings.LastIndexByte(source[:node.Lines().At(i).Start], '\n') + 1
			whole, _, _ := strings.Cut(source[start:], "\n")
			lines = append(lines, line{strings.TrimSpace(whole), start})
		}
		return ast.WalkSkipChildren, nil
	})
	return lines
}
