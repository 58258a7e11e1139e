package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// maxItems bounds the lists and objects of the protocol. An item takes some thirty times the room of its shortest text.
const maxItems = 1024

// parse checks a JSON object. It uses encoding/json for that, which bounds the nesting where gjson does not.
func parse(text string) (gjson.Result, error) {
	value := gjson.Parse(text)
	if !value.IsObject() || !json.Valid([]byte(text)) {
		return gjson.Result{}, errors.New("it is not a JSON object")
	}
	return value, nil
}

// members gives the named members of an object, which may be null or absent. Parsers disagree on a repeated name
// and on one in another case, so either is an error: the client might read text other than what was checked.
func members(object gjson.Result, names ...string) ([]gjson.Result, error) {
	values := make([]gjson.Result, len(names))
	return values, fillMembers(values, object, names...)
}

// fillMembers is members for a stream's chunks, which are too many to allocate for. values must be zero.
func fillMembers(values []gjson.Result, object gjson.Result, names ...string) error {
	if !present(object) {
		return nil
	}
	if !object.IsObject() {
		return fmt.Errorf("what should hold %q is not an object", names[0])
	}
	var err error
	count := 0
	object.ForEach(func(key, value gjson.Result) bool {
		if count++; count > maxItems {
			err = fmt.Errorf("an object in it has more than %d members", maxItems)
		}
		for i, name := range names {
			if !strings.EqualFold(key.Str, name) {
				continue
			}
			if key.Str != name || values[i].Exists() {
				err = fmt.Errorf("%q is repeated or not in lower case", name)
			}
			values[i] = value
		}
		return err == nil
	})
	return err
}

// elements gives the items of an array, which may be null or absent.
func elements(array gjson.Result, name string) ([]gjson.Result, error) {
	if present(array) && !array.IsArray() {
		return nil, fmt.Errorf("%q is not an array", name)
	}
	var all []gjson.Result
	for item := range items(array) {
		if all = append(all, item); len(all) > maxItems {
			return nil, fmt.Errorf("%q has more than %d items", name, maxItems)
		}
	}
	return all, nil
}

// items reads an array of any length, one item at a time. Any other value has none.
func items(array gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if array.IsArray() {
			array.ForEach(func(_, item gjson.Result) bool { return yield(item) })
		}
	}
}

func present(value gjson.Result) bool { return value.Type != gjson.Null }

// decode is a string's text. After half a surrogate pair gjson drops the next escape, which may be a line end.
func decode(value gjson.Result) string {
	var text string
	if value.Type == gjson.String && strings.Contains(value.Raw, `\u`) && json.Unmarshal([]byte(value.Raw), &text) == nil {
		return text
	}
	return value.Str
}

// encode is for this package's own values, all of which can be encoded.
func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}

// put sets a raw value and leaves every other byte. sjson fails only on a malformed path, and ours are fixed.
func put(object, path, raw string) string {
	out, _ := sjson.SetRaw(object, path, raw)
	return out
}

func drop(object string, paths ...string) string {
	for _, path := range paths {
		object, _ = sjson.Delete(object, path)
	}
	return object
}

func list(raws []string) string { return "[" + strings.Join(raws, ",") + "]" }

// texts gives the strings that make up a message's content: itself, or the text of each of its parts. A part
// with no text, such as an image or reasoning, gives a value that does not exist.
func texts(content gjson.Result) ([]gjson.Result, error) {
	if !present(content) {
		return nil, nil
	}
	if content.Type == gjson.String {
		return []gjson.Result{content}, nil
	}
	parts, err := elements(content, "content")
	for i, part := range parts {
		m, err := members(part, "text", "type")
		if err != nil {
			return nil, err
		}
		if present(m[0]) && m[0].Type != gjson.String {
			return nil, errors.New("the text of a content part is not a string")
		}
		if parts[i] = m[0]; !present(m[0]) || m[1].Str == "reasoning" || m[1].Str == "thinking" {
			parts[i] = gjson.Result{}
		}
	}
	return parts, err
}

// edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// splice applies edits, which are in order, in one pass.
func splice(text string, edits []edit) string {
	var out strings.Builder
	at := 0
	for _, e := range edits {
		out.WriteString(text[at:e.start])
		out.WriteString(e.text)
		at = e.end
	}
	out.WriteString(text[at:])
	return out.String()
}
