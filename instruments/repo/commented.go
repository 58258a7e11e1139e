package repo

import (
	"harness/instruments/lazy"
)

var (
	// comment matches those of every language that is read, and so at times what is none.
	comment = lazy.Regexp(`(?m)(?:^|[\s;])(?:(?:#|//|--\s).*|/\*(?s:.*?)\*/|<!--(?s:.*?)-->)`)
	// credential matches a value after a telling name, in quotes or as a setting, and the password of a URL or of mysql.
	credential = lazy.Regexp(`(?im)(?:pass|pwd|secret|token|key|identified by)\w*(?:["']?\]?[ \t]*(?::?=+|:)[ \t]*|[ \t]+)["'\x60][^\s"'$<]` +
		`|(?:pass|pwd|secret|token|key)\w*(?:=[^\s"'$<]|: [^\s"'$<]\S*\r?$)|://[^/\s:@]*:[^/\s$<{@]+@|mysql.* -p[^\s"$]`)
)

// commentedSecrets counts what looks like a credential in a text's comments, which the rules do not read. A weak
// password cannot be sought by its value, since nothing is stored that could confirm a guess at it.
func commentedSecrets(text string) (n int) {
	for _, remark := range comment().FindAllString(text, -1) {
		n += len(credential().FindAllStringIndex(remark, -1))
	}
	return n
}
