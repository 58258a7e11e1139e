package model

import (
	"cmp"
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const redacted = "[redacted]"

// secrets removes the keys, passwords and query values of all roles from text.
type secrets struct {
	distinct *strings.Replacer
	// words matches secrets that could be ordinary text, such as the placeholder keys "ollama" and "x".
	words []*regexp.Regexp
}

func newSecrets(targets map[string]*target) *secrets {
	s := &secrets{}
	var forms []string
	for _, t := range targets {
		for _, secret := range t.secrets() {
			switch {
			case secret == "":
			case couldBeWord(secret):
				s.words = append(s.words, regexp.MustCompile(`(^|\b|\B\W)`+regexp.QuoteMeta(strings.ToValidUTF8(secret, "\uFFFD"))+`(\W|$)`))
			default:
				forms = append(forms, secret, url.QueryEscape(secret), url.PathEscape(secret),
					html.EscapeString(secret), strings.ReplaceAll(secret, "/", `\/`))
			}
		}
	}
	// Longest first, so that a secret which begins another does not leave the other's end in view.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, redacted)
	}
	s.distinct = strings.NewReplacer(pairs...)
	return s
}

// secrets lists what the target sends to prove itself, in the forms that a server sees.
func (t *target) secrets() []string {
	all := []string{t.key}
	if t.key != "" && couldBeWord(t.key) {
		all = append(all, "Bearer "+t.key)
	}
	if user := t.url.User; user != nil {
		password, _ := user.Password()
		all = append(all, cmp.Or(password, user.Username()),
			base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for pair := range strings.SplitSeq(t.url.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if name != "api-version" {
			decoded, _ := url.QueryUnescape(value) // the raw form covers a value that does not decode
			all = append(all, pair, value, decoded)
		}
	}
	return all
}

func couldBeWord(secret string) bool {
	const shortest, longestWord = 6, 10
	return len(secret) < shortest ||
		len(secret) <= longestWord && !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) })
}

// hide is for replies. It spares a secret that could be a word, as replacing that would corrupt code.
func (s *secrets) hide(text string) string { return s.distinct.Replace(text) }

// hideAll is for errors, where a lost word does no harm.
func (s *secrets) hideAll(text string) string {
	text = s.hide(text)
	for _, word := range s.words {
		text = word.ReplaceAllString(text, "${1}"+redacted+"${2}")
	}
	return text
}
