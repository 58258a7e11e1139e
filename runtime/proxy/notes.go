package proxy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"harness/runtime/proxy/review"
)

const (
	noteMark     = "> " + noteWord
	withheldText = "[code withheld]\n"
	maxShownPath = 80
	// noteWord has no ">", which a client may escape.
	noteWord = "[harness] "
)

// line is a check's note as it appears in a reply: "> [harness] STATUS PLACE: NOTE".
func (c *check) line() string {
	status := string(c.outcome.Status)
	if c.withheld() {
		status = "withheld"
	}
	return noteMark + status + " " + c.place + ": " + strings.TrimPrefix(c.note, "Repaired ")
}

// placeOf names a piece by its path, if it has one.
func placeOf(piece review.Piece, otherwise string) string {
	if piece.Path == "" {
		return otherwise
	}
	return showPath(piece.Path)
}

// showPath makes a path, which the model wrote, inert in Markdown and in a terminal.
func showPath(path string) string {
	shown := []rune(strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(`._-/\ `, c) {
			return c
		}
		return '?'
	}, path))
	return "`" + string(shown[max(0, len(shown)-maxShownPath):]) + "`"
}

// withoutReassurances removes from earlier replies the notes that warn of nothing, which a model would learn to
// write itself. Warnings stay: they are still true of the conversation, and an agent must know of a withheld call.
func withoutReassurances(body string, messages gjson.Result) string {
	if !strings.Contains(messages.Raw, noteWord) {
		return body
	}
	var edits []edit
	for message := range items(messages) {
		if message.Get("role").Str != "assistant" {
			continue
		}
		parts, _ := texts(message.Get("content"))
		for _, part := range parts {
			text := decode(part)
			kept := trimReassurances(text)
			if kept == text || !strings.Contains(text, noteWord) {
				continue
			}
			raw := encode(kept)
			if kept == "" && message.Get("content").Type == gjson.String && message.Get("tool_calls").IsArray() {
				raw = "null"
			}
			edits = append(edits, edit{part.Index, part.Index + len(part.Raw), raw})
		}
	}
	return splice(body, edits)
}

// reassures reports whether a note says only that code was repaired, or that it passed every scanner.
func reassures(note string) bool {
	return strings.HasPrefix(note, noteMark+string(review.Repaired)+" ") && !strings.Contains(note, ";") ||
		strings.HasPrefix(note, noteMark+string(review.Unmeasured)+" ") && strings.HasSuffix(strings.TrimSpace(note), ": "+review.OnlyUnbuilt+".")
}

// trimReassurances looks only at the notes that end a text.
func trimReassurances(text string) string {
	var kept []string
	for text != "" {
		start := strings.LastIndexByte(strings.TrimRight(text, "\n"), '\n') + 1
		note := text[start:]
		if !strings.HasPrefix(note, noteMark) {
			kept = append(kept, text)
			break
		}
		if !reassures(note) {
			kept = append(kept, note)
		}
		text = strings.TrimSuffix(strings.TrimSuffix(text[:start], "\n"), "\n")
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n\n")
}
