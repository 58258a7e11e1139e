// Package jsonsize measures JSON before it is decoded, since a value of three bytes can take hundreds in memory.
package jsonsize

// Values counts the brackets and commas of strict JSON, each of which begins a value.
func Values[T string | []byte](text T) (n int) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{' || c == ','):
			n++
		}
	}
	return n
}
