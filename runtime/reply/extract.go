// Package reply finds the program in a model's reply.
package reply

import (
	"strings"

	"harness/instruments/verdict"
)

// Extract returns the code of the reply's first fenced block. The error is a *Failure.
func Extract(text, finishReason string, language verdict.Language) (string, error) {
	_, rest, _ := strings.Cut(text, "```")
	_, rest, _ = strings.Cut(rest, "\n")
	code, _, closed := strings.Cut(rest, "```")
	switch {
	case !closed && finishReason == "length":
		return "", &Failure{Truncated, "The reply ends inside its code."}
	case strings.TrimSpace(code) == "":
		return "", &Failure{NoCode, "The reply holds no " + string(language) + " code."}
	}
	return code, nil
}
