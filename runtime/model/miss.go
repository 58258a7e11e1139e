package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	shownKeys  = 5
	shownLines = 20
	shownWidth = 160
)

// MissError reports a request that a recording does not hold.
type MissError struct {
	// Name is the recording's name.
	Name string
	Key  Key
	// Detail is a short diff against the recorded request, or a list of the keys that were recorded.
	Detail string
}

func (e *MissError) Error() string {
	return fmt.Sprintf("%s has no reply for %s: use the recorded script, spec and seed, or record again\n%s", e.Name, e.Key, e.Detail)
}

func (p *replayer) miss(request Request) *MissError {
	miss := &MissError{Name: p.name, Key: request.Key}
	if recorded := p.byKey[request.Key]; recorded != nil {
		label := fmt.Sprintf("recorded (line %d)", recorded[0].line)
		miss.Detail = shorten(udiff.Unified(label, "requested", render(*recorded[0].Request), render(request)))
		return miss
	}
	if len(p.keys) == 0 {
		miss.Detail = "it holds no calls"
		return miss
	}
	// Keys of the same task come first, as they show best what differs.
	keys := slices.Concat(
		slices.DeleteFunc(slices.Clone(p.keys), func(k Key) bool { return k.Task != request.Key.Task }),
		slices.DeleteFunc(slices.Clone(p.keys), func(k Key) bool { return k.Task == request.Key.Task }))
	miss.Detail = "it holds:"
	for _, key := range keys[:min(len(keys), shownKeys)] {
		miss.Detail += "\n  " + key.String()
	}
	if len(keys) > shownKeys {
		miss.Detail += fmt.Sprintf("\n  and %d more", len(keys)-shownKeys)
	}
	return miss
}

// options words everything besides the messages that a replay compares.
func options(r Request) string {
	temperature, limit := "unset", "unset"
	if r.Temperature != nil {
		temperature = fmt.Sprint(*r.Temperature)
	}
	if r.MaxTokens != 0 {
		limit = strconv.Itoa(r.MaxTokens)
	}
	return fmt.Sprintf("model: %s\ntemperature: %s\nmax_tokens: %s\n", r.role(), temperature, limit)
}

// render words a request for a diff. Long lines are folded, so that a change late in one stays in view.
func render(r Request) string {
	var text strings.Builder
	text.WriteString(options(r))
	for i, message := range r.Messages {
		fmt.Fprintf(&text, "message %d (%s):\n", i+1, message.Role)
		for line := range strings.SplitSeq(message.Content, "\n") {
			if line == "" {
				text.WriteString("\n")
			}
			for part := range slices.Chunk([]rune(line), shownWidth) {
				text.WriteString("  " + string(part) + "\n")
			}
		}
	}
	return text.String()
}

// shorten keeps the start of a diff, and spells out characters that do not show, such as a carriage return.
func shorten(diff string) string {
	var text strings.Builder
	lines := strings.SplitN(strings.TrimSuffix(diff, "\n"), "\n", shownLines+1)
	if len(lines) > shownLines {
		lines[shownLines] = "…"
	}
	for _, r := range strings.Join(lines, "\n") {
		if r == '\n' || r == '\t' || strconv.IsPrint(r) {
			text.WriteRune(r)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return text.String()
}
