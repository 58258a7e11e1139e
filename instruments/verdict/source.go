// Package verdict defines what instruments read, what they report, and the one rule that turns reports into a status.
package verdict

import (
	"fmt"
	"path/filepath"
	"strings"
)

// MaxSourceBytes is the largest spec or source file that is read.
const MaxSourceBytes = 1 << 20

// Language is a programming language that can be built and scanned.
type Language string

// The languages of the loop.
const (
	Go         Language = "go"
	Python     Language = "python"
	JavaScript Language = "javascript"
	TypeScript Language = "typescript"
)

type spelling struct {
	language   Language
	aliases    []string
	extensions []string
}

var spellings = []spelling{
	{Go, []string{"go", "golang"}, []string{".go"}},
	{Python, []string{"python", "python3", "py"}, []string{".py", ".pyw"}},
	{JavaScript, []string{"javascript", "js", "node", "nodejs", "jsx", "mjs", "cjs"}, []string{".js", ".jsx", ".mjs", ".cjs"}},
	{TypeScript, []string{"typescript", "ts", "tsx", "mts", "cts"}, []string{".ts", ".tsx", ".mts", ".cts"}},
}

// Languages lists every supported language.
func Languages() []Language {
	all := make([]Language, len(spellings))
	for i, s := range spellings {
		all[i] = s.language
	}
	return all
}

// ParseLanguage reads a language's name as people type it.
func ParseLanguage(name string) (Language, error) {
	var known []string
	for _, s := range spellings {
		for _, alias := range s.aliases {
			if strings.EqualFold(strings.TrimSpace(name), alias) {
				return s.language, nil
			}
		}
		known = append(known, string(s.language))
	}
	return "", fmt.Errorf("unknown language %q: use one of %s", name, strings.Join(known, ", "))
}

// LanguageOf names the language of a file from its extension.
func LanguageOf(path string) (Language, bool) {
	for _, s := range spellings {
		for _, extension := range s.extensions {
			if strings.EqualFold(filepath.Ext(path), extension) {
				return s.language, true
			}
		}
	}
	return "", false
}

// Runtime is the language whose packs serve this one.
func (l Language) Runtime() Language {
	if l == TypeScript {
		return JavaScript
	}
	return l
}

// Extension is the usual file extension, with its dot.
func (l Language) Extension() string {
	for _, s := range spellings {
		if s.language == l {
			return s.extensions[0]
		}
	}
	if l.IsFormat() {
		return formatExtensions[l][0]
	}
	return ""
}

var loneReturns = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

// EndLines writes a line feed for each lone carriage return, where the language ends a line at one. A parser that
// does not would take the next line for more of a comment.
func (l Language) EndLines(text string) string {
	if runtime := l.Runtime(); (runtime == Python || runtime == JavaScript) && strings.Contains(text, "\r") {
		return loneReturns.Replace(text)
	}
	return text
}

// File is one file of a Source. Path only labels findings: no instrument opens it, and only the syntax of a
// credential file goes by it.
type File struct {
	Path string
	Text string
}

// Source is a set of files that are built together.
type Source struct {
	Language Language
	Files    []File
	// Dir is set when the files are part of a larger program, and is the folder that holds them. Their imports
	// then resolve from there, and a parameter is not untrusted merely because no caller is in sight.
	Dir string
	// Deployment is the context that the profile declares. The panel sets it.
	Deployment string
}

// Snippet is a source of one file that has no name of its own.
func Snippet(language Language, code string) Source {
	return Source{Language: language, Files: []File{{Path: "snippet" + language.Extension(), Text: code}}}
}
