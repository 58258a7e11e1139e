package model

import (
	"encoding/json"
	"strings"
)

// IsObject reports whether text is one JSON object.
func IsObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}
