package inline

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

// Unread lists, decoded, the attributes and texts of a page that Scripts leaves out, and that may hold a call or an
// assignment. A browser or a framework may yet run one, as it does srcdoc, @click and a script of another type.
func Unread(page string) (parts []string) {
	l, rest := lift(page), []byte(page)
	for _, extent := range l.kept {
		for i := extent[0]; i < extent[1]; i++ {
			if rest[i] == l.source[i] { // What differs is a template's tag.
				rest[i] = ' '
			}
		}
	}
	add := func(text string) {
		if text = unescapeURL(text); strings.ContainsAny(text, "(=`") {
			parts = append(parts, text)
		}
	}
	for tokens := html.NewTokenizer(bytes.NewReader(rest)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type == html.TextToken {
			add(token.Data)
		}
		for _, a := range token.Attr {
			add(a.Val)
		}
	}
	return parts
}
