package repo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"harness/instruments/lazy"
	"harness/instruments/pack"
	"harness/instruments/secrets"
	"harness/instruments/verdict"
)

// IsSecret reports whether the flaw is a credential in the text.
func (f Finding) IsSecret() bool {
	return slices.Contains([]int{256, 259, 260, 321, 540, 798, 1392, 1393}, f.CWE)
}

func identifyAll(ctx context.Context, source verdict.Source, report verdict.Report) []Finding {
	byPath := map[string][]Finding{}
	for _, f := range slices.Concat(report.Findings, report.Advisories) {
		if f.Path == "" {
			f.Path = source.Files[0].Path
		}
		byPath[f.Path] = append(byPath[f.Path], Finding{Finding: f})
	}
	var all []Finding
	for _, file := range source.Files {
		all = append(all, identify(ctx, source.Language, file.Text, byPath[file.Path])...)
	}
	return all
}

// identify gives ids to the findings of one file. A twin's id holds the number of twins, so that when one is
// fixed no other takes its id.
func identify(ctx context.Context, language verdict.Language, text string, findings []Finding) []Finding {
	if len(findings) == 0 {
		return nil
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return pack.InOrder(a.Finding, b.Finding) })
	locate, starts := newLocator(ctx, language, text), lineStarts(text)
	// Each statement is hashed once, since a long one can hold thousands of findings.
	type reduction struct {
		start, end int
		secret     bool
	}
	hashed, names, sizes := map[reduction]anchor{}, map[reduction][]uint32{}, map[string]int{}
	for i, f := range findings {
		var a anchor
		var at statement
		// A flaw in a dependency is named by its rule, and is the same at another version.
		if f.Line >= 1 && f.Line < len(starts) && f.Instrument != DependencyScanner {
			at = statementAt(locate, text, starts[f.Line-1], starts[f.Line], f.Column)
			// A hash of a weak password gives it away. What gitleaks finds is too random to guess.
			key := reduction{at.start, at.end, f.IsSecret() && f.Instrument != secrets.Tool}
			if a = hashed[key]; a.code == "" {
				words := at.tokens()
				if key.secret {
					words = withoutValues(words)
				}
				a = anchor{code: short(4, bare(strings.Join(words, "")))}
				a.before, a.after = neighbours(text, at)
				hashed[key], names[key] = a, namesIn(withoutValues(words))
			}
			findings[i].Names = names[key]
		}
		a.family = short(8, pack.RuleOf(f.Finding), f.Path, bare(at.scope), a.code)
		sizes[a.family]++
		findings[i].Anchor = strings.Join([]string{a.family, a.code, a.before, a.after}, "-")
	}
	seen, commented := map[string]int{}, sync.OnceValue(func() int { return commentedSecrets(text) })
	for i, f := range findings {
		if f.IsSecret() {
			findings[i].Commented = commented()
		}
		family := f.anchor().family
		seen[family]++
		findings[i].ID = short(6, family, fmt.Sprintf("%d of %d", seen[family], sizes[family]))
	}
	return findings
}

// lineStarts gives the offset of each line, and then that of the end.
func lineStarts(text string) []int {
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return starts
}

// statementAt falls back on the line, which lies from start to end, for text that has no parser here.
func statementAt(locate locator, text string, start, end, column int) statement {
	line := text[start:end]
	first, last := end-len(strings.TrimLeft(line, " \t")), start+len(strings.TrimRight(line, " \t\n"))-1
	if found, ok := locate(max(first, min(start+column-1, last))); ok {
		return found
	}
	return statement{start: start, end: end, tokens: func() []string {
		// All after the first word is one value, as nothing says where a secret in it starts.
		name := leadingName().FindString(line)
		return []string{name, `"` + line[len(name):]}
	}}
}

var leadingName = lazy.Regexp(`^[\s"'-]*(?:(?:export|ENV|ARG)\s+)?[\w.]*`)

func withoutValues(words []string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return strings.ContainsAny(word, "\"'`") })
}

// isLayout holds for what formatters add, drop and exchange.
func isLayout(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`,;()\\", r) }

func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if isLayout(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// neighbours hashes a line's worth of text on each side. The hashes are too short to confirm a guess at it.
func neighbours(text string, at statement) (before, after string) {
	const reach, kept = 400, 48
	before, after = bare(text[max(0, at.start-reach):at.start]), bare(text[at.end:min(len(text), at.end+reach)])
	return short(2, before[max(0, len(before)-kept):])[:3], short(2, after[:min(len(after), kept)])[:3]
}
