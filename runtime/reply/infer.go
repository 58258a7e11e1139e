package reply

import (
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

var (
	typeNotation = lazy.Regexp(`(?m)[\w)?]: (string|number|boolean|void|any|unknown|Promise<)|^(export )?(interface \w+|type \w+ =|enum \w+)`)
	goStatement  = lazy.Regexp(`(?m)^\s*((if|for) )?\w+(, \w+)* := |\berr != nil\b`)
	// looseCall tells a line of code from a sentence or a formula that only starts like one.
	looseCall = lazy.Regexp(`\w\(.*([);{(]|\):| as \w+:)$`)
	diffPath  = lazy.Regexp(`(?m)^(?:\+\+\+|\*\*\* \w+ File:) (\S+)`)
)

// findLanguage goes by the block's path or, if it has none, by its code.
func (b *Block) findLanguage() {
	if b.Path == "" {
		b.Language, b.Guessed = infer(b.Code)
	} else {
		b.Language, _ = verdict.LanguageOf(b.Path)
	}
}

func readsAsCode(text string) bool {
	language, _ := infer(text)
	return language != ""
}

// infer names the language of code that has no label, or gives "". It guesses if no line is one language's own.
func infer(code string) (_ verdict.Language, guessed bool) {
	script := verdict.JavaScript
	if typeNotation().MatchString(code) {
		script = verdict.TypeScript
	}
	outlines := map[verdict.Language]outline{}
	for _, language := range []verdict.Language{verdict.Go, verdict.Python, script} {
		if outlines[language] = outlineOf(code, dialects()[language]); outlines[language].signed {
			return language, false
		}
	}
	begins := func(language verdict.Language) bool {
		first, d := outlines[language].first, dialects()[language]
		return first != "" && d.isCode(first) && !d.alien.MatchString(first) && strings.Contains(code, "(")
	}
	switch {
	case goStatement().MatchString(code):
		return verdict.Go, true
	case begins(verdict.Python) && !outlines[verdict.Python].semicolons:
		return verdict.Python, true
	case begins(script):
		return script, true
	}
	return "", false
}

// signedBy names the language that alone could have a line, or gives "".
func signedBy(line string) verdict.Language {
	for _, language := range []verdict.Language{verdict.Go, verdict.Python, verdict.JavaScript} {
		lex := lexer{dialect: dialects()[language]}
		if code, _ := lex.scan(line); code != "" && lex.isCode(code) && lex.signature.MatchString(code) {
			return language
		}
	}
	return ""
}

// looksLikeCode reports whether a line among prose is a statement or a declaration.
func looksLikeCode(line string) bool {
	line = strings.TrimSpace(line)
	if !strings.Contains(line, "(") && !startsWithKeyword(line) {
		return false
	}
	lex := lexer{dialect: dialects()[verdict.Python]}
	code, _ := lex.scan(line)
	return signedBy(line) != "" || looseCall().MatchString(code) &&
		(lex.isCode(code) || dialects()[verdict.JavaScript].isCode(code) || goStatement().MatchString(code))
}

// keywords begin the lines that signedBy knows.
var keywords = []string{
	"package ", "import ", "func ", "type ", "from ", "def ", "class ", "async ", "function ", "const ", "let ", "var ", "export ", "module.exports",
}

func startsWithKeyword(line string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return strings.HasPrefix(line, keyword) })
}

// mayBeginCode reports whether the start of a line could still become one that signedBy knows.
func mayBeginCode(start string) bool {
	if !startsWithKeyword(start) {
		return slices.ContainsFunc(keywords, func(keyword string) bool { return strings.HasPrefix(keyword, start) })
	}
	// Three plain words in a row are a sentence, unless the language has a use for them.
	said := strings.SplitN(start, " ", 4)
	return len(said) < 4 || slices.Contains([]string{"export", "async"}, said[0]) || said[1] == "type" ||
		slices.Contains([]string{"import", "as", "from", "struct", "interface"}, said[2]) ||
		strings.ContainsAny(said[1]+said[2], `(){}[]<=:,*"'#/`)
}

// afterChange returns the side of a diff that stands after it, with hunkBreak between its hunks, and the language that its paths name.
func afterChange(diff string) (string, verdict.Language) {
	var code strings.Builder
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "+++ "):
		case strings.HasPrefix(line, "@@"):
			code.WriteString(hunkBreak)
		case line[0] == '+', line[0] == ' ':
			code.WriteString(line[1:])
		case line == "\n":
			code.WriteString(line)
		}
	}
	var language verdict.Language
	for i, match := range diffPath().FindAllStringSubmatch(diff, -1) {
		named, _ := verdict.LanguageOf(match[1])
		if named == "" || i > 0 && named != language {
			return "", ""
		}
		language = named
	}
	return code.String(), language
}
