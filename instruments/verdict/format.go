package verdict

import (
	"path/filepath"
	"slices"
	"strings"
)

// The formats: runtimes that a scan reads, and that the loop never writes.
const (
	Dockerfile  Language = "dockerfile"
	Compose     Language = "compose"
	SQL         Language = "sql"
	Shell       Language = "shell"
	Credentials Language = "credentials"
)

// formatExtensions names controls and snippets. Files in a tree have many more names, which package lanes knows.
var formatExtensions = map[Language][]string{
	Dockerfile:  {".dockerfile"},
	Compose:     {".compose"},
	SQL:         {".sql"},
	Shell:       {".sh"},
	Credentials: {".env", ".ini", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".pem", ".json", ".tfstate"},
}

// Formats lists the runtimes that can be scanned, but are no languages of the loop.
func Formats() []Language { return []Language{Dockerfile, Compose, SQL, Shell, Credentials} }

// IsFormat reports whether l is one of Formats.
func (l Language) IsFormat() bool { return formatExtensions[l] != nil }

// RuntimeOfControl names the language or format of a control from its extension.
func RuntimeOfControl(name string) (Language, bool) {
	for format, extensions := range formatExtensions {
		if slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
			return format, true
		}
	}
	return LanguageOf(name)
}
