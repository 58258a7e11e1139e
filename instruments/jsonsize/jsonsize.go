// Package jsonsize measures JSON before it is decoded, since a value of three bytes can take hundreds in memory.
package jsonsize

// Size is about how much a text holds. Values include the containers, which are objects and lists.
type Size struct{ Values, Keys, Containers int }

// Of counts the punctuation of strict JSON. A bracket or a comma begins a value, and a colon ends a key.
func Of[T string | []byte](text T) (s Size) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			s.Values, s.Containers = s.Values+1, s.Containers+1
		case c == ',':
			s.Values++
		case c == ':':
			s.Keys++
		}
	}
	return s
}
