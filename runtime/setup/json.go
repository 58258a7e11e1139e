package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harness/instruments/jsonsize"

	"github.com/tailscale/hujson"
)

const (
	jsonSpace = " \t\r\n"
	// hujson takes some 100 bytes for each value.
	maxValues = 250_000
	// It also recurses without a limit. Strict JSON has that of encoding/json.
	maxLooseValues = 50_000
)

// jsonFile edits by splicing text at the offsets of a parse, so that all else keeps its bytes.
// The first error sticks, and makes the edits after it do nothing.
type jsonFile struct {
	*file
	root hujson.Value
	was  origins
	err  error
}

// jsonPath holds members' names and elements' indexes.
type jsonPath []any

func (p jsonPath) at(steps ...any) jsonPath { return append(slices.Clone(p), steps...) }

func (p jsonPath) String() string {
	var text strings.Builder
	for _, step := range p {
		fmt.Fprintf(&text, ".%v", step)
	}
	return cmp.Or(text.String(), ".")
}

// editJSON takes a missing or blank file for an empty object, until finish.
func editJSON(f *file, was origins) *jsonFile {
	d := &jsonFile{file: f, was: was}
	if strings.Trim(f.text, jsonSpace) == "" {
		was.noteFile(f)
		f.splice(len(f.text), len(f.text), "{}"+f.lineEnd())
	}
	if strict := d.strict(); strict && jsonsize.Of(f.text).Values > maxValues {
		d.fail("it is over the limit of %d values", maxValues)
	} else if !strict && countAny(f.text, "[{,") > maxLooseValues {
		d.fail("it is not strict JSON, and too large to read as anything else")
	}
	d.parse()
	d.need('{', nil)
	return d
}

func (d *jsonFile) strict() bool { return json.Valid([]byte(d.text)) }

func countAny(text, characters string) (n int) {
	for _, c := range characters {
		n += strings.Count(text, string(c))
	}
	return n
}

func (d *jsonFile) fail(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("cannot use %s: %s: mend it, and run this again", d.path, fmt.Sprintf(format, args...))
	}
}

func (d *jsonFile) parse() {
	if d.err != nil {
		return
	}
	var err error
	// The line end closes a comment on the last line. The rest of the error may quote a key.
	if d.root, err = hujson.Parse([]byte(d.text + "\n")); err != nil {
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
		d.fail("it is not JSON at %s", d.place(line, column))
	}
}

func (d *jsonFile) find(path jsonPath) *hujson.Value {
	v := &d.root
	for i, step := range path {
		if d.err != nil || v == nil {
			return nil
		}
		var next *hujson.Value
		for j, e := range entries(v) {
			if step != j && (!e.member || step != e.name) {
				continue
			} else if next != nil {
				d.fail("it has %s twice", path[:i+1])
			}
			next = e.value
		}
		v = next
	}
	if d.err != nil {
		return nil
	}
	return v
}

// need fails if something on the way to path is not an object, or if what is there is of another kind.
func (d *jsonFile) need(kind hujson.Kind, path jsonPath) {
	if len(path) > 0 {
		d.need('{', path[:len(path)-1])
	}
	if v := d.find(path); v != nil && v.Value.Kind() != kind {
		what := path.String()
		if len(path) == 0 {
			what = "the whole of it"
		}
		d.fail("%s must be %s", what, map[hujson.Kind]string{'{': "an object", '[': "a list"}[kind])
	}
}

// get gives a value as encoding/json would, or nil.
func (d *jsonFile) get(path ...any) (value any) {
	if v := d.find(path); v != nil {
		plain := v.Clone()
		plain.Standardize()
		_ = json.Unmarshal(plain.Pack(), &value) // Only a number out of range can fail, and the rest is still decoded.
	}
	return value
}

// ensure makes the objects on the way to path, and there an empty "{}" or "[]".
func (d *jsonFile) ensure(path jsonPath, empty string) {
	d.need(hujson.Kind(empty[0]), path)
	if d.find(path) != nil || d.err != nil {
		return
	}
	parent := path[:len(path)-1]
	d.ensure(parent, "{}")
	d.was[path.String()] = absent
	d.insert(parent, encode(path[len(path)-1], "", "")+":", json.RawMessage(empty))
}

// push adds an element to the list at path.
func (d *jsonFile) push(path jsonPath, value any) {
	d.ensure(path, "[]")
	d.insert(path, "", value)
}

// put gives the object at path a member, in the place of one with that name.
func (d *jsonFile) put(path jsonPath, name string, value any) {
	d.ensure(path, "{}")
	if old := d.find(path.at(name)); old == nil {
		d.insert(path, encode(name, "", "")+":", value)
	} else {
		unit := ""
		if strings.Contains(d.text[old.StartOffset:old.EndOffset], "\n") {
			unit = d.indentUnit()
		}
		d.splice(old.StartOffset, old.EndOffset, strings.ReplaceAll(encode(value, d.indentAt(old.StartOffset), unit), "\n", d.lineEnd()))
		d.parse()
	}
}

// finish puts back the objects and lists that were empty or absent before us, and are empty again.
func (d *jsonFile) finish() error {
	// Backwards, so that each comes before the one that holds it.
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(d.was))) {
		if key == wholeFile {
			continue
		}
		var path jsonPath
		for name := range strings.FieldsFuncSeq(key, func(r rune) bool { return r == '.' }) {
			path = append(path, name)
		}
		v, was := d.find(path), d.was[key]
		switch {
		case v == nil:
		case !d.blank(v):
			continue
		case was == absent && len(path) > 0:
			d.cut(path)
		case was != absent:
			d.splice(v.StartOffset+1, v.EndOffset-1, was)
			d.parse()
		}
		delete(d.was, key)
	}
	if d.err == nil && strings.Trim(d.text, jsonSpace) == "{}" {
		d.was.restoreFile(d.file)
	}
	return d.err
}

// encode is on one line if unit is empty.
func encode(value any, indent, unit string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if unit != "" {
		encoder.SetIndent(indent, unit)
	}
	if err := encoder.Encode(value); err != nil {
		panic(err) // Every value is made of strings and numbers.
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func pretty(value any) string { return encode(value, "", "  ") }

// same compares a decoded value with one of ours.
func same(decoded, ours any) bool {
	var value any
	return json.Unmarshal([]byte(pretty(ours)), &value) == nil && pretty(decoded) == pretty(value)
}

// field and elements read what others wrote, which may have any shape.
func field(value any, name string) any {
	object, _ := value.(map[string]any)
	return object[name]
}

func elements(value any) []any {
	list, _ := value.([]any)
	return list
}
