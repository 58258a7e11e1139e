package proxy

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// role is what a tool's argument holds.
type role int

const (
	rolePath role = iota + 1
	roleContent
	roleEdit
	roleCommand
	// No configured name has these. roleLikely is for the only text of several lines beside a path.
	roleLikely
	roleUnknown
)

// arguments gives the role of each known argument, by its folded name.
type arguments map[string]role

func newArguments(options Options) arguments {
	a := arguments{}
	add := func(r role, names []string, usual string) {
		if len(names) == 0 {
			names = strings.Fields(usual)
		}
		for _, name := range names {
			a[fold(name)] = r
		}
	}
	add(roleCommand, nil, "command commands cmd script")
	add(rolePath, options.PathArguments, "path file_path file file_name target_file absolute_path relative_path")
	add(roleContent, options.ContentArguments, "content contents file_text file_content code_content text code")
	add(roleEdit, options.EditArguments, "new_string new_str new_text new_content insert_text replacement replace code_edit patch diff")
	return a
}

// fold makes file_path, filePath and FILE-PATH one name. The upper case first joins "ſ" to "s", as Go's parser does.
func fold(name string) string {
	return strings.ToLower(strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", "")))
}

// mentioned reports whether JSON, which may be broken, has a name for content, an edit or a command anywhere in it.
func (a arguments) mentioned(text string) bool {
	const longestName = 64
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(`"'{,:\`, c) }) {
		if len(word) <= longestName && a[fold(strings.TrimSpace(word))] >= roleContent {
			return true
		}
	}
	return false
}

// quiet gives the tools, of those that a request declares, whose parameters cannot hold a file.
func (a arguments) quiet(tools gjson.Result) map[string]bool {
	declared, _ := elements(tools, "tools") // With too many, none is quiet.
	quiet := map[string]bool{}
	for _, tool := range slices.Backward(declared) {
		name, schema := tool.Get("function.name").Str, tool.Get("function.parameters")
		quiet[name] = !strings.Contains(fold(name), "patch") && schema.Get("properties.*").Exists() &&
			!schema.Get("additionalProperties").Bool() && !a.mentioned(schema.Raw)
	}
	names := slices.Sorted(maps.Keys(quiet))
	for i := 1; i < len(names); i++ {
		// A streamed name may be only the first piece of another.
		if strings.HasPrefix(names[i], names[i-1]) {
			delete(quiet, names[i-1])
		}
	}
	return quiet
}
