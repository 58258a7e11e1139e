package reply

import (
	"maps"
	"strings"
)

// relation is how a later block bears on the program so far.
type relation int

const (
	ignores relation = iota
	replaces
	extends
	// amends changes a part, so that neither block is the program that the model means.
	amends
	// splits is a second file with work of its own. To drop it would hide its flaws.
	splits
)

// program is the answer so far: its first piece, with the outline of all its pieces.
type program struct {
	outline
	dialect *dialect
	cue     cue
	pieces  []*piece
	// amendedBy is a later block that changes a part of the program.
	amendedBy *piece
	split     bool
}

func newProgram(p *piece, d *dialect) *program {
	return &program{outline: p.outline, dialect: d, cue: p.cue, pieces: []*piece{p}}
}

// take returns the program that stands after the next block.
func (a *program) take(p *piece, r relation) *program {
	switch r {
	case replaces:
		return newProgram(p, a.dialect)
	case extends:
		a.pieces = append(a.pieces, p)
		maps.Copy(a.names, p.names)
		maps.Copy(a.mentions, p.mentions)
		maps.Copy(a.lines, p.lines)
		a.hasBody = a.hasBody || p.hasBody
	case amends:
		a.amendedBy = p
	case splits:
		a.split = true
	case ignores:
	}
	return a
}

// overlap compares what a block and the program declare. Its cost depends on the block alone.
type overlap struct {
	// shared and fresh count the block's names, besides the entry point, that the program has and lacks.
	shared, fresh int
	// covers is set if the block declares all that the program does.
	covers bool
	// uses is set if the block needs the program, and serves if the program needs the block.
	uses, serves bool
	// repeats is set if every line of the block is in the program.
	repeats bool
	// twoEntries is set if both have an entry point.
	twoEntries bool
}

func (a *program) compare(p *piece) overlap {
	o := overlap{repeats: true, twoEntries: a.names[a.dialect.entry] && p.names[a.dialect.entry]}
	for name := range p.names {
		switch {
		case name == a.dialect.entry:
		case a.names[name]:
			o.shared++
		default:
			o.fresh++
			o.serves = o.serves || a.mentions[name]
		}
	}
	own := len(a.names)
	if a.names[a.dialect.entry] {
		own--
	}
	o.covers = o.shared == own
	for name := range p.mentions {
		o.uses = o.uses || a.names[name] && !p.names[name]
	}
	for line := range p.lines {
		o.repeats = o.repeats && (a.lines[line] || line == p.elided)
	}
	return o
}

func (a *program) relate(p *piece) relation {
	retracted := retracts(p.lead)
	if p.kind == patch {
		// A diff after a program that stands only shows what was changed.
		if retracted || a.cue == quoted {
			return amends
		}
		return ignores
	}
	o := a.compare(p)
	corrects := retracted || p.cue == fixed
	switch {
	case !a.substantial() && !a.opensFile() && a.cue != fixed && p.substantial() && !p.hasTests:
		if !p.opensFile() && p.cue == sequel && !o.serves && a.cue != quoted && a.cue != aside {
			return extends
		}
		return replaces
	case p.cue == quoted && a.cue != quoted && !retracted:
		return ignores
	case o.shared > 0, o.twoEntries && !o.uses && (p.cue != aside || o.covers):
		return a.relateVersion(p, o, corrects)
	case p.hasTests && !a.hasTests, p.cue == aside && a.hasBody && !o.serves && !retracted:
		return ignores
	case a.cue == quoted && !o.uses && (p.substantial() || !a.substantial()),
		o.serves && (a.hasTests || a.cue == aside && o.covers || o.covers && len(a.names) == 0):
		return replaces
	case len(p.names) == 0:
		return a.relateStatements(p, o, corrects, retracted)
	case corrects && !o.uses && !o.serves && a.hasBody && (p.opensFile() || !a.opensFile()):
		return replaces
	case a.dialect.scripts && (a.importedBy(p) || a.hasSibling && (p.opensFile() || p.mentions["exports"] || p.mentions["export"])) && o.fresh > 0 && p.cue != aside:
		return splits
	case o.twoEntries, p.unit != "" && p.unit != a.unit, a.importedBy(p):
		return ignores // another file, which uses this one
	case o.fresh == 0 && a.dialect.importKeyword != "" && a.unit != "" && a.unit != a.dialect.entry:
		return ignores // an entry point for a library
	case a.dialect.scripts && len(a.names) == 0 && a.hasBody && p.opensFile() && p.cue != sequel:
		return replaces
	}
	return extends
}

// relateVersion judges a block that declares again something of the program.
func (a *program) relateVersion(p *piece, o overlap, corrects bool) relation {
	whole := p.opensFile() || !a.opensFile()
	keepsEntry := o.twoEntries || !a.names[a.dialect.entry]
	switch {
	case a.cue == quoted:
		return replaces
	case o.repeats && (!whole || !o.covers || !keepsEntry || p.elided != ""):
		return ignores // an excerpt that the prose explains
	case p.cue == aside && !corrects && (!o.covers || o.fresh == 0 && keepsEntry && a.elided == "" && a.opensFile()):
		return ignores
	case whole && o.covers && (keepsEntry || p.opensFile()), p.opensFile() && !o.uses && (corrects || o.fresh > 0 || p.unit != ""):
		return replaces
	case corrects && o.covers && keepsEntry:
		return replaces // only the imports are missing, which the build will say
	case corrects:
		return amends
	}
	return ignores
}

// relateStatements judges a block that declares nothing.
func (a *program) relateStatements(p *piece, o overlap, corrects, retracted bool) relation {
	script := len(a.names) == 0 && a.hasBody
	switch {
	case o.repeats && p.elided == "" && (!corrects || !script):
		return ignores
	case script && p.hasBody && p.cue != sequel && (p.opensFile() || corrects && !a.opensFile()):
		return replaces
	case retracted, a.cue == quoted && !o.uses:
		return amends
	case a.importedBy(p):
		return ignores
	case !a.hasBody, a.dialect.scripts && (p.cue == sequel || script && p.cue == unsaid):
		return extends
	}
	return ignores
}

// importedBy reports whether a block imports one of the program's names, as a client in another file does.
func (a *program) importedBy(p *piece) bool {
	if p.hasSibling {
		return true
	}
	for _, line := range p.imports {
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || r == ',' }) {
			if a.names[word] {
				return true
			}
		}
	}
	return false
}

// text joins the pieces. Where imports must come first, those of later pieces are moved up.
func (a *program) text() string {
	var head, rest strings.Builder
	seen := set{}
	for i, p := range a.pieces {
		hoist := i > 0 && a.dialect.importKeyword != ""
		switch {
		case i == 0:
			head.WriteString(p.preamble)
			rest.WriteString(p.body)
		case !hoist:
			rest.WriteString("\n" + p.preamble + p.body)
		case p.body != "":
			rest.WriteString("\n" + strings.TrimLeft(p.body, "\n"))
		}
		for _, spec := range p.imports {
			if hoist && !seen[spec] {
				head.WriteString(a.dialect.importKeyword + " " + spec + "\n")
			}
			seen[spec] = true
		}
	}
	return head.String() + rest.String()
}
