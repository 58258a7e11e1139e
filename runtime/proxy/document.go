package proxy

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"harness/instruments/verdict"
	"harness/runtime/proxy/review"
	"harness/runtime/reply"
)

const (
	maxDepth = 32
	maxPaths = 8
)

// document finds the code in a tool's input or in structured content.
type document struct {
	choice *choice
	// place names code that has no path.
	place string
	// everywhere is set if any string may hold code, whatever its name.
	everywhere bool
	// cut is set if the model was stopped within the text.
	cut    bool
	checks []*check
	// full is set once a piece of it is past the limit. It is then unmeasured, whatever else it holds.
	full bool
	// repairs each give the new JSON for one string.
	repairs []func() edit
}

func (d *document) begin(place string, piece review.Piece, obstacle string) *check {
	started := d.choice.begin(place, piece, obstacle)
	if d.full = d.choice.overflowed; !slices.Contains(d.checks, started) {
		d.checks = append(d.checks, started)
	}
	return started
}

// readCall trusts valid JSON to be whole only if the server names no reason, since it may have closed the brackets itself.
func (c *choice) readCall(call *call, cut bool) part {
	input := textOf(call.input)
	d := document{choice: c, place: "tool call", cut: cut && (c.finish != "" || !json.Valid([]byte(input)))}
	return d.read(input, func() {
		if call.path == customPath && !strings.HasPrefix(strings.TrimSpace(input), "{") {
			if len(reply.Heredocs(input)) > 0 {
				d.command(input, nil)
			} else if !d.patch(input, nil) {
				d.guess(input, review.Piece{Fixed: true})
			}
		} else if c.x.arguments.mentioned(input) || holdsPatch(input) {
			// A client may well mend the JSON and write the file.
			d.begin(d.place, review.Piece{}, "its arguments are not valid JSON")
		}
	})
}

func (c *choice) readStructured(content string, cut bool) part {
	d := document{choice: c, place: "JSON content", everywhere: true}
	p := d.read(content, func() {
		d.cut = cut
		if start := strings.TrimSpace(content); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") ||
			strings.Contains(content, "```json") {
			d.begin(d.place, review.Piece{}, "it is not valid JSON")
		} else if rewrite := d.prose(content, false); rewrite != nil {
			d.repairs = append(d.repairs, func() edit { return edit{0, len(content), rewrite()} })
		}
	})
	if p.entire = true; len(p.checks) == 0 {
		// A schema can lay out code in ways that nothing here recognises.
		c.skip("json")
	}
	return p
}

// read starts a check for all the code in a JSON text, or calls other if the text is something else.
func (d *document) read(text string, other func()) part {
	if json.Valid([]byte(text)) {
		if value := gjson.Parse(text); value.Type == gjson.String && !d.everywhere {
			other()
		} else {
			d.walk(value, 0, nil, 0)
		}
	} else {
		other()
	}
	return part{text: text, checks: d.checks, rewrite: func() string {
		edits := make([]edit, len(d.repairs))
		for i, repair := range d.repairs {
			edits[i] = repair()
		}
		return splice(text, edits)
	}}
}

// walk reads every member, repeated or not, as a client may take any of them. paths are those of the nearest
// object that has one, and r is the role of the value's name.
func (d *document) walk(value gjson.Result, r role, paths []string, depth int) {
	switch {
	case d.full:
	case value.Type == gjson.String:
		d.text(value, r, paths)
	case value.Type != gjson.JSON:
	case depth == maxDepth:
		d.begin(d.place, review.Piece{}, "it is nested too deeply")
	case value.IsArray():
		d.array(value, r, paths, depth)
	default:
		d.object(value, paths, depth)
	}
}

// array reads a file that is given as a list of lines, or else each item.
func (d *document) array(value gjson.Result, r role, paths []string, depth int) {
	var text strings.Builder
	isLines := r == roleContent || r == roleEdit
	for item := range items(value) {
		if isLines = isLines && item.Type == gjson.String; !isLines {
			break
		}
		text.WriteString(strings.TrimSuffix(decode(item), "\n") + "\n")
	}
	if isLines {
		d.code(text.String(), paths, review.Piece{Edit: r == roleEdit, Fixed: true})
		return
	}
	for item := range items(value) {
		d.walk(item, r, paths, depth+1)
	}
}

func (d *document) object(value gjson.Result, paths []string, depth int) {
	roles := d.choice.x.arguments
	var own []string
	var replaces, writes bool
	strays := 0
	for key, member := range value.ForEach {
		name := fold(key.Str)
		if roles[name] == rolePath && member.Type == gjson.String && len(own) <= maxPaths {
			own = append(own, decode(member))
		}
		replaces, writes = replaces || isQuoted(name), writes || roles[name] == roleContent || roles[name] == roleEdit
		if roles[name] == 0 && !isQuoted(name) && hasLines(member.Str) {
			strays++
		}
	}
	if len(own) > maxPaths {
		d.begin(d.place, review.Piece{}, "it names too many paths")
		return
	}
	if len(own) > 0 {
		paths = own
	}
	for key, member := range value.ForEach {
		name := fold(key.Str)
		r := roles[name]
		switch {
		case r == roleContent && (replaces || len(own) == 0 && len(paths) > 0):
			// Content beside the text that it replaces, or below the object that names the file, is a change.
			r = roleEdit
		case r != 0 || isQuoted(name) || d.everywhere:
		case len(own) > 0 && !writes && strays == 1:
			r = roleLikely
		default:
			r = roleUnknown
		}
		d.walk(member, r, paths, depth+1)
	}
}

func (d *document) text(value gjson.Result, r role, paths []string) {
	text := decode(value)
	var rewrite func() string
	switch {
	case strings.TrimSpace(text) == "":
	case r == roleCommand:
		d.command(text, paths)
	case r == roleContent && len(paths) > 0 && !strings.HasPrefix(text, "*** Begin Patch"):
		rewrite = d.code(text, paths, review.Piece{})
	case d.patch(text, paths) && (r == roleEdit || !hasFence(text)):
	case r == roleEdit:
		d.code(text, paths, review.Piece{Edit: true})
	case r == roleContent || d.everywhere:
		rewrite = d.prose(text, r != roleContent)
	case r == roleLikely || r == roleUnknown:
		d.stray(text, r, paths)
	}
	if rewrite != nil {
		d.repairs = append(d.repairs, func() edit {
			raw := value.Raw
			if repaired := rewrite(); repaired != text {
				raw = encode(repaired)
			}
			return edit{value.Index, value.Index + len(value.Raw), raw}
		})
	}
}

// isQuoted reports whether a folded name is that of the text which an edit replaces.
func isQuoted(name string) bool { return strings.HasPrefix(name, "old") || name == "search" }

func hasFence(text string) bool {
	return strings.Contains(text, "```") || strings.Contains(text, "~~~")
}

func hasLines(text string) bool { return strings.Contains(strings.TrimSpace(text), "\n") }

// stray keeps code under a name that is not configured from passing as no code. It may be only part of a file, so
// it is never repaired.
func (d *document) stray(text string, r role, paths []string) {
	if !hasLines(text) {
		return
	}
	if language, _ := inferLanguage(text); language != "" && r == roleLikely {
		d.code(text, paths, review.Piece{Edit: true})
	} else if language != "" {
		d.choice.skip("argument")
	}
}

// command scans the files that a shell command writes. No repair is made, as the shell may expand what it reads.
func (d *document) command(text string, paths []string) {
	if len(paths) > 0 && !strings.ContainsAny(text, " \n") {
		return // An editing tool's verb, such as "create".
	}
	d.choice.skip("shell")
	if strings.Contains(text, "*** Begin Patch") {
		d.patch(text, nil)
	}
	for _, b := range reply.Heredocs(text) {
		piece := review.Piece{Language: b.Language, Path: b.Path, Code: b.Code, Edit: b.Edit, Cut: d.cut && !b.Closed, Fixed: true}
		d.begin(placeOf(piece, d.place), piece, "")
	}
}

// code checks text as each language that its paths name. It gives the repaired text, if there is one reading.
func (d *document) code(text string, paths []string, piece review.Piece) func() string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	if len(paths) == 0 {
		return d.guess(text, piece)
	}
	var pieces []review.Piece
	for _, name := range paths {
		language, _ := verdict.LanguageOf(strings.TrimSpace(name))
		if piece.Guessed = false; language == "" && path.Ext(name) == "" {
			language, piece.Guessed = inferLanguage(text)
		}
		if language == "" {
			d.choice.skip("*" + strings.Trim(showPath(path.Ext(name)), "`"))
		} else if !slices.ContainsFunc(pieces, func(p review.Piece) bool { return p.Language == language }) {
			piece.Language, piece.Path, piece.Code, piece.Cut = language, name, text, d.cut
			pieces = append(pieces, piece)
		}
	}
	var last *check
	for _, piece := range pieces {
		piece.Fixed = piece.Fixed || len(pieces) > 1
		last = d.begin(showPath(piece.Path), piece, "")
	}
	if len(pieces) != 1 {
		return nil
	}
	return func() string { return last.codeFor(text) }
}

// prose checks a string that has no path: its fenced blocks, or else all of it if it reads as code. Unfenced code
// is only scanned if it may be quoted, as the text that an edit replaces is.
func (d *document) prose(text string, quoted bool) func() string {
	if !hasFence(text) {
		return d.guess(text, review.Piece{Fixed: quoted})
	}
	var splitter reply.Splitter
	spans := append(splitter.Write(text), splitter.End()...)
	if splitter.Flooded() {
		d.begin(d.place, review.Piece{}, "it holds too many blocks")
		return nil
	}
	var parts []part
	for _, span := range spans {
		parts = append(parts, readSpan(span, d.cut, func(piece review.Piece) *check { return d.begin(d.place, piece, "") }))
	}
	d.choice.skip(splitter.Unchecked()...)
	return func() string {
		var out strings.Builder
		for _, p := range parts {
			out.WriteString(p.repaired())
		}
		return out.String()
	}
}

func (d *document) guess(text string, piece review.Piece) func() string {
	if piece.Language, piece.Guessed = inferLanguage(text); piece.Language == "" {
		if piece.Edit {
			d.choice.skip("edit")
		}
		return nil
	}
	piece.Code, piece.Cut = text, d.cut
	c := d.begin(d.place, piece, "")
	return func() string { return c.codeFor(text) }
}

// inferLanguage reads text as the splitter reads a block with no label. It gives "" for what is no code.
func inferLanguage(text string) (_ verdict.Language, guessed bool) {
	const fence = "~~~~~~~~~~~~~~~~\n"
	var splitter reply.Splitter
	for _, span := range append(splitter.Write(fence+text+"\n"+fence), splitter.End()...) {
		if span.Block != nil {
			return span.Block.Language, span.Block.Guessed
		}
	}
	return "", false
}

// patch scans the new side of each hunk, and reports whether text is a patch. If it only holds one, as a test's sample
// may, the rest is still to be read.
func (d *document) patch(text string, paths []string) bool {
	if !holdsPatch(text) {
		return false
	}
	for _, h := range hunks(text) {
		if d.full {
			break
		}
		where := paths
		if h.path != "" {
			where = []string{h.path}
		}
		d.code(h.code, where, review.Piece{Edit: true})
	}
	return opensPatch(text)
}
