package reply

import (
	"regexp"
	"strings"

	"harness/instruments/verdict"
)

// javaScript describes JavaScript or TypeScript, which no line-by-line reading needs to tell apart.
func javaScript(name string, kin verdict.Language, labels ...string) *dialect {
	const (
		word     = `[\pL_$][\pL\w$]*`
		exported = `(?:export (?:default )?)?`
		function = `(?:async )?(?:function\b|(?:<.*>)?\(.*\)(?::.+)? ?=>|\(\{?$|` + word + ` ?=>)`
		required = `(?:const|let|var) (?:` + word + `|\{.*\}) ?= ?require\(`
	)
	return &dialect{
		name:        name,
		kin:         kin,
		labels:      labels,
		lineComment: "//",
		quotes: []quote{
			{open: "/*", close: "*/", multiline: true, comment: true},
			{open: "`", close: "`", escapes: true, multiline: true, interpolates: true},
			{open: `"`, close: `"`, escapes: true},
			{open: "'", close: "'", escapes: true},
		},
		signature: regexp.MustCompile(`^(import (.* from ""|\{$|"";)|` + required + `|(module\.exports|exports\.\w+)[\w.]* ?=|` +
			`export (default |\{|\* |(async|function|const|let|class|abstract|interface|type|enum)\b)|` +
			`(async )?function ?\*? ?` + word + ` ?[(<]|(const|let|var) ` + word + `(: .+)? = (async |function\b|.*=>))`),
		statement: regexp.MustCompile(`^((const|let|var) ([\[{]|` + word + `(;|,| ?=|: ))|(if|for|for await|while|switch|catch) ?\(|` +
			`(try|do|else|finally) ?\{|else if ?\(|(abstract |declare )?(class|interface|enum|namespace) ` + word + `.*\{ ?\}?$|` +
			`type ` + word + `(<.*>)? =|(await|new|throw new|void) [\w$.]+\(|import ""|"";$|#!/|@\w|[})\]]|;?\((async|function|\()|` +
			word + `(\??\.` + word + `)*([(\[]| ?[-+*/|&?]{0,2}= ?[^=]))`),
		alien: regexp.MustCompile(`^((npm|npx|yarn|pnpm|bun|deno|node|tsc|ts-node|tsx|curl) [-\w@.]|\$ |> |\{$|\{ ?"" ?:|` +
			`<(!(?i:doctype)|html|head|body|script)\b)`),
		imports: regexp.MustCompile(`^(import[ {]|` + required + `)`),
		sibling: regexp.MustCompile(`(from |import |require\()['"]\.\.?/`),
		declaration: regexp.MustCompile(`^(?:` + exported + `(?:(?:async )?function\b ?\*? ?|(?:abstract )?class |interface |type |enum )(` + word + `)|` +
			exported + `(?:const|let|var) (` + word + `)(?:: .+?)? ?= ?` + function + `|` +
			`(?:module\.)?exports\.(` + word + `) ?= ?` + function + `|(describe|test|it)\("",)`),
		route:      regexp.MustCompile(`^` + word + `\.(get|post|put|patch|delete|all)\(['"](/[^'"]*)`),
		test:       regexp.MustCompile(`^(describe|test|it)$|^test[A-Z_]`),
		entry:      "main",
		gap:        regexp.MustCompile(`^(\.\.\.|…)[,;]?$|\{ *(\.\.\.|…) *\}`),
		spread:     regexp.MustCompile(`\.\.\.[\w$.]+ ?[,:=(){}\[\]]`),
		unfinished: "+-*/%&|^<=,.:?",
		scripts:    true,
		semicolons: true,
		patterns:   true,
	}
}

// patternLength is the length of the regular expression literal that text begins with, or 0. before is the
// line's code so far, which tells a literal from a division.
func patternLength(before, text string) int {
	// The limits keep the work on a long line linear.
	const longest, lookBehind = 500, 40
	if text[0] != '/' || strings.HasPrefix(text, "/*") {
		return 0
	}
	before = strings.TrimRight(before[max(len(before)-lookBehind, 0):], " \t")
	if before != "" && !strings.ContainsAny(before[len(before)-1:], "(,=:[!&|?{;") &&
		!strings.HasSuffix(before, "return") && !strings.HasSuffix(before, "=>") {
		return 0
	}
	inClass := false
	for i := 1; i < min(len(text), longest); i++ {
		switch text[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = text[i] == '['
		case '/':
			if !inClass {
				return i + 1
			}
		}
	}
	return 0
}

// isApostrophe reports whether text begins with the mark in "Don't", as text between JSX tags may.
func isApostrophe(before, text string) bool {
	return text[0] == '\'' && before != "" && before[len(before)-1] >= 'a' && before[len(before)-1] <= 'z'
}
