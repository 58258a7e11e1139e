package repo

import (
	"bytes"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"harness/instruments/lanes"
	"harness/instruments/lazy"
	"harness/instruments/pack"
	"harness/instruments/secrets"
	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

// Inspection is a finding in its file, as both are now.
type Inspection struct {
	Explanation
	// Absent says why the file is not given, such as that the latest scan did not see the finding.
	Absent string
	File   File
	// Language is empty if no runtime claims the file.
	Language verdict.Language
	// Raw is the file's bytes, and Text what the instruments read. Both hold its secrets, and Veil does not.
	Raw  []byte
	Text string
	Veil *secrets.Veil
}

// Inspect is Explain with the finding's file. It always scans, since only that says where the secrets now are.
// It gives nil for an id that no scan has seen.
func (t *Tree) Inspect(ctx context.Context, id string) (*Inspection, error) {
	seen, err := t.find(ctx, id)
	if seen == nil || err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	before, _ := readRegular(root.OpenFile, seen.Path, verdict.MaxSourceBytes) // The second reading reports any fault.
	now, _, err := t.scan(ctx)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(now.Findings, now.Advisories)
	i := slices.IndexFunc(all, func(f Finding) bool { return f.ID == seen.ID })
	if i < 0 || now.file(seen.Path) == nil {
		return &Inspection{Explanation: explain(now.library, seen.Finding), Absent: "the latest scan does not have this id"}, nil
	}
	in := &Inspection{Explanation: explain(now.library, all[i]), File: *now.file(seen.Path)}
	raw, err := readRegular(root.OpenFile, seen.Path, verdict.MaxSourceBytes)
	if err != nil || !bytes.Equal(before, raw) {
		in.Absent = "the file changed during the scan, or cannot be read"
		return in, nil
	}
	if in.Language, in.Text, err = decode(seen.Path, raw); err != nil {
		in.Absent = "the file is not UTF-8 text of at most 1 MiB"
		return in, nil
	}
	in.Raw = raw
	in.Veil, err = secrets.NewVeil(ctx, in.Text, in.clues(ctx, root, now.library, all))
	return in, err
}

func decode(name string, raw []byte) (verdict.Language, string, error) {
	language, _ := languageOf(name, raw[:min(len(raw), lanes.HeadBytes)])
	text, err := textfile.ReadFrom(name, bytes.NewReader(raw))
	return language, language.EndLines(text), err
}

// IsCode reports whether the whole file is in one of the loop's languages.
func (in *Inspection) IsCode() bool {
	return in.Language != "" && !in.Language.IsFormat() && !isPage(in.Path)
}

func (in *Inspection) clues(ctx context.Context, root *os.Root, library *pack.Library, all []Finding) secrets.Clues {
	clues := secrets.Clues{Code: in.IsCode(), Opaque: in.File.Status != Read || in.Language == "" || in.Language == verdict.Credentials}
	if general, err := generalPolicy(library); err == nil { // The scan has loaded it.
		clues.Words = general.Set.Words["secret"]
	}
	byPath := map[string][]Finding{}
	for _, f := range all {
		sibling := in.Language == verdict.Go && path.Ext(f.Path) == ".go" && path.Dir(f.Path) == path.Dir(in.Path)
		// In code, the veil knows the very value that gitleaks found, and can spare the rest of its statement.
		exact := clues.Code && f.Instrument == secrets.Tool && len(f.Also) == 0
		if f.IsSecret() && !exact && (f.Path == in.Path || sibling) {
			byPath[f.Path] = append(byPath[f.Path], f)
		}
	}
	clues.Computed = statements(ctx, in.Language, in.Text, slices.DeleteFunc(slices.Clone(all), func(f Finding) bool {
		return f.Path != in.Path || len(f.Flow) == 0 || f.IsSecret()
	}))
	for name, found := range byPath {
		if name == in.Path {
			clues.Statements = statements(ctx, in.Language, in.Text, found)
			continue
		}
		raw, _ := readRegular(root.OpenFile, name, verdict.MaxSourceBytes) // A file that has gone uses no constant.
		_, text, _ := decode(name, raw)
		for _, at := range statements(ctx, verdict.Go, text, found) {
			clues.Related = append(clues.Related, text[at[0]:at[1]])
		}
	}
	return clues
}

var blockHead = lazy.Regexp(`^(?:if|elif|while)\b.*(?::|[^\]\w]\{)\s*$`)

// statements gives the extent of each finding's statement. Where there is no parser, it takes the lines that go on from it.
func statements(ctx context.Context, language verdict.Language, text string, findings []Finding) (extents [][2]int) {
	lines, starts := slices.Collect(strings.Lines(text)), lineStarts(text)
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	locate, seen := newLocator(ctx, language, text), map[[2]int]bool{}
	for _, f := range findings {
		if f.Line < 1 || f.Line > len(lines) {
			continue
		}
		at, last := statementAt(locate, text, starts[f.Line-1], starts[f.Line], f.Column), min(max(f.Line, f.EndLine), len(lines))
		for ; (language.IsFormat() || isPage(f.Path)) && last < len(lines); last++ {
			end := strings.TrimSpace(lines[last-1])
			unended := strings.HasSuffix(end, `\`) || language == verdict.SQL && !strings.Contains(end, ";")
			if !unended && indent(lines[last]) <= indent(lines[f.Line-1]) {
				break
			}
		}
		if blockHead().MatchString(text[at.start:max(at.start, starts[last])]) {
			at.end = starts[last] // The credential is in the condition, and the block may be the rest of the function.
		}
		if extent := [2]int{at.start, max(at.end, starts[last])}; !seen[extent] {
			seen[extent], extents = true, append(extents, extent)
		}
	}
	return extents
}
