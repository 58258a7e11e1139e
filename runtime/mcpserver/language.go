package mcpserver

import (
	"context"
	"fmt"
	"go/parser"
	gotoken "go/token"
	"regexp"
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/panel"
	"harness/instruments/verdict"
)

const languageChoice = `pass "language" as go, python, javascript or typescript`

// marks are lines typical of a language. They only nominate it, since one may stand in another language's string.
var marks = map[verdict.Language]func() *regexp.Regexp{
	verdict.Go: lazy.Regexp(`(?m)^func [(\pL_]`),
	verdict.Python: lazy.Regexp(`(?m)^[ \t]*((async )?def [\pL\w]+ ?[(\[]|class \w+(\(.*\))?:|from [\w.]+ import |` +
		`import [\w.]+( as \w+)?(, ?[\w.]+)*[ \t]*(#.*)?$)`),
	verdict.JavaScript: lazy.Regexp(`(?m)^[ \t]*((async )?function[ *]+[\w$]|(const|let) ([\w$]+ ?[=:]|[{\[])|import .* from ["']|` +
		`export (default|async|function|const|let|class|interface|type|\{)|(import \S+ = |var [\w$]+ = )require\()`),
}

// judgeUnnamed measures code in the only language that it can be. It never guesses, as code that is flawed in one
// language can be clean in another.
func judgeUnnamed(ctx context.Context, tools *panel.Panel, code string) (verdict.Verdict, error) {
	if _, err := parser.ParseFile(gotoken.NewFileSet(), "", code, parser.PackageClauseOnly); err == nil {
		return tools.Judge(ctx, verdict.Go, "", code), nil
	}
	var readings []verdict.Verdict
	for _, language := range verdict.Languages() {
		if mark := marks[language]; mark != nil && mark().MatchString(code) {
			readings = append(readings, readAs(ctx, tools, language, code))
		}
	}
	if slices.ContainsFunc(readings, func(v verdict.Verdict) bool { return v.Builds }) {
		readings = slices.DeleteFunc(readings, func(v verdict.Verdict) bool { return !v.Builds })
	}
	if len(readings) != 1 {
		return verdict.Verdict{}, ambiguous(readings...)
	}
	v, rival := readings[0], verdict.Python
	if v.Language == rival {
		rival = verdict.JavaScript
	}
	if v.Status == verdict.Clean {
		if other := readAs(ctx, tools, rival, code); other.Builds || len(other.Findings) > 0 {
			return verdict.Verdict{}, ambiguous(v, other)
		}
	}
	return v, nil
}

// readAs also reads JavaScript as TypeScript: f<T>(x) parses as both, but is a call in only one.
func readAs(ctx context.Context, tools *panel.Panel, language verdict.Language, code string) verdict.Verdict {
	plain := tools.Judge(ctx, language, "", code)
	if language != verdict.JavaScript {
		return plain
	}
	typed := tools.Judge(ctx, verdict.TypeScript, "", code)
	if typed.Builds && (!plain.Builds || len(typed.Findings) > len(plain.Findings)) {
		return typed
	}
	return plain
}

func ambiguous(readings ...verdict.Verdict) error {
	var names []string
	for _, v := range readings {
		names = append(names, string(v.Language))
	}
	doubt := "could be " + strings.Join(names, " or ")
	if names == nil {
		doubt = "does not show its language"
	}
	return refusal{"ambiguous_language", fmt.Sprintf("the code %s, so it was not checked: %s", doubt, languageChoice)}
}
