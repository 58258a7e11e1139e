package inline

import (
	"bytes"
	"regexp"
)

// tagKinds lists the delimiters of server-side templates. A tag whose content matches silent prints nothing.
// One that matches foreign is JavaScript or markup that only looks like a tag, and must stay to be judged.
var tagKinds = []struct {
	open, close     string
	silent, foreign *regexp.Regexp
}{
	{"{# ", "#}", anything, markup},
	{"{%", "%}", regexp.MustCompile(`^[-+]?\s*(end\w*|if|elif|else|elsif|unless|for|empty|block|set|assign|with|load|autoescape|raw|verbatim|comment|macro|filter)\b`), markup},
	{"<%", "%>", regexp.MustCompile(`^([^=-]|$)`), markup},
	{"<?php", "?>", regexp.MustCompile(`^\s*(end\w+|if|else\w*|foreach|for|while)\b|^\s*}`), markup},
	{"<?=", "?>", nothing, markup},
	{"{{{", "}}}", nothing, statements},
	{"{{", "}}", regexp.MustCompile(`^[-~]?\s*([#/!^]|(if|else|end|range|with|define|block)\b)`), statements},
}

var (
	anything   = regexp.MustCompile(``)
	nothing    = regexp.MustCompile(`[^\s\S]`)
	markup     = regexp.MustCompile(`(?i)</?script`)
	statements = regexp.MustCompile(`(?i)[;{}\n]|</?script`)
)

// withoutTemplateTags turns each tag that prints into a name of its length, and blanks the others.
func withoutTemplateTags(page string) []byte {
	text := []byte(page)
	for _, kind := range tagKinds {
		for rest := text; ; {
			start := bytes.Index(rest, []byte(kind.open))
			if start < 0 {
				break
			}
			tag := rest[start:]
			rest = tag[len(kind.open):]
			// Looking no further than the next opening keeps unclosed tags from costing quadratic time.
			ahead, _, _ := bytes.Cut(rest, []byte(kind.open))
			content, _, closed := bytes.Cut(ahead, []byte(kind.close))
			if !closed || kind.foreign.Match(content) {
				continue
			}
			silent := kind.silent.Match(content)
			tag = tag[:len(kind.open)+len(content)+len(kind.close)]
			blank(tag)
			for i := 0; !silent && i < len(tag) && tag[i] == ' '; i++ {
				tag[i] = '_'
			}
		}
	}
	return text
}
