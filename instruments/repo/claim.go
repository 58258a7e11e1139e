package repo

import (
	"path"
	"slices"
	"strings"

	"harness/instruments/lazy"

	"harness/instruments/lanes"
	"harness/instruments/verdict"
)

// interpreter finds Python or Node in a shebang, past env and its options.
var interpreter = lazy.Regexp(`^#![ \t]*(?:\S*/)?(?:env[ \t]+(?:(?:-\S+|\w+=\S*)[ \t]+)*(?:\S*/)?)?(?:((?:python|pypy)[\d.]*|uv[ \t]+run)|node|nodejs)(?:\s|$)`)

// languageOf routes a file by its name, or else by the bytes that it starts with.
func languageOf(name string, head []byte) (verdict.Language, bool) {
	if language, known := verdict.LanguageOf(name); known {
		return language, true
	}
	if isPage(name) {
		return verdict.JavaScript, true
	}
	if len(head) > 0 && head[0] == '#' {
		if match := interpreter().FindSubmatch(head); match != nil && len(match[1]) > 0 {
			return verdict.Python, true
		} else if match != nil {
			return verdict.JavaScript, true
		}
	}
	return lanes.Claim(name, head)
}

// isPage holds for HTML, whose inline scripts are judged as JavaScript.
func isPage(name string) bool { return isHTML(strings.ToLower(path.Ext(name))) || isTemplate(name) }

func isHTML(extension string) bool { return extension == ".html" || extension == ".htm" }

// isTemplate holds for a template of HTML. EJS and ERB are detect-only: their tags hold code that would go unread.
func isTemplate(name string) bool {
	name = strings.ToLower(name)
	extension := path.Ext(name)
	inner := path.Ext(strings.TrimSuffix(name, extension))
	switch extension {
	case ".hbs", ".handlebars", ".mustache", ".njk", ".twig", ".liquid", ".gohtml":
		return inner == "" || isHTML(inner)
	case ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl": // These make every kind of file.
		return isHTML(inner)
	}
	return false
}

// isMinified asks for a long line as well as the name, so that a name alone quiets nothing.
func isMinified(name, text string) bool {
	const longLine = 500
	stem := strings.TrimSuffix(name, path.Ext(name))
	return slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(name)) && (strings.HasSuffix(stem, ".min") || strings.HasSuffix(stem, "-min")) &&
		slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return len(line) > longLine })
}

// isLauncher holds for a script that a build tool wrote.
func isLauncher(name, text string) bool {
	mark := shippedPolicy().Launchers[path.Base(name)]
	return mark != "" && strings.Contains(text, mark)
}

// unjudgedFramework names the framework that a file serves routes with, if the rules of routes do not know it.
func unjudgedFramework(language verdict.Language, text string) string {
	for _, f := range shippedPolicy().Unjudged {
		if f.Runtime == language.Runtime() && !slices.ContainsFunc(f.Holds, func(mark string) bool { return !strings.Contains(text, mark) }) {
			return f.Name
		}
	}
	return ""
}
