package audit

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxArguments = 32
	maxName      = 30
	maxText      = 300
)

// Plain marks an argument that the caller knows to hold no secret, such as a language or a checked path.
type Plain string

// digest returns what the log holds in place of a text: its size and the start of its SHA-256.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%d bytes, sha256:%x", len(text), sum[:8])
}

// screen hides every string, however short: a password can look like any word.
func screen(arguments map[string]any) map[string]any {
	screened := map[string]any{}
	for i, name := range slices.Sorted(maps.Keys(arguments)) {
		if i == maxArguments {
			screened["…"] = len(arguments) - i
			break
		}
		value, name := arguments[name], Name(name)
		switch v := value.(type) {
		case nil, bool, int, int64, float64:
			screened[name] = v
		case json.Number:
			if screened[name] = v; len(v) > maxName { // It can be as long as any text.
				screened[name] = digest(string(v))
			}
		case Plain:
			screened[name] = clip(string(v))
		case string:
			screened[name] = digest(v)
		default:
			text, _ := json.Marshal(v) // what has no JSON form is logged as empty
			screened[name] = digest(string(text))
		}
	}
	return screened
}

// Name is for a name that a model may have chosen. Any but a short run of letters, "_" and "-" could be
// data, and becomes a digest.
func Name(name string) string {
	if len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && r != '-' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}) {
		return digest(name)
	}
	return name
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}
