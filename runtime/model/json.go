package model

import (
	"encoding/json"
	"strings"
)

// IsObject reports whether text is one JSON object.
func IsObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// CountJSON counts, without decoding them, about how many values and keys a text holds, and how many of those
// are objects and lists. Decoded, each takes tens or hundreds of times the bytes that it is written in.
func CountJSON[T string | []byte](text T) (values, containers int) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			values, containers = values+1, containers+1
		case c == ',' || c == ':':
			values++
		}
	}
	return values, containers
}
