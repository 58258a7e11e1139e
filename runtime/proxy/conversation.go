package proxy

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxConversation = 24 << 10
	// maxTurn keeps one long tool result from crowding out the question.
	maxTurn = 8 << 10
)

// conversation is the latest turns of a request as "role: text" paragraphs. The user's last turn is always among them.
func conversation(body string) string {
	var messages, turns []string
	for message := range items(gjson.Get(body, "messages")) {
		if message.Get("role").Exists() {
			messages = append(messages, message.Raw)
		}
	}
	room, asked := maxConversation-maxTurn, false
	for _, raw := range slices.Backward(messages) {
		message := gjson.Parse(raw)
		role := message.Get("role").Str
		question := role == "user" && !asked
		if room < 0 && !question {
			continue
		}
		text := turnText(message)
		if text == "" {
			continue
		}
		turn := clip(role + ": " + text)
		if question {
			asked = true
		} else if room -= len(turn) + len("\n\n"); room < 0 {
			continue
		}
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return strings.Join(turns, "\n\n")
}

func turnText(message gjson.Result) string {
	var lines []string
	// What is not text is left for the upstream to judge.
	parts, _ := texts(message.Get("content"))
	for _, part := range parts {
		if part.Str != "" {
			lines = append(lines, part.Str)
		}
	}
	for call := range items(message.Get("tool_calls")) {
		if function := call.Get("function"); function.Exists() {
			lines = append(lines, function.Get("name").Str+"("+function.Get("arguments").String()+")")
		}
	}
	return strings.Join(lines, "\n")
}

// clip keeps both ends of a long turn, as a question comes before or after what is pasted.
func clip(turn string) string {
	const gap = "\n…\n"
	if len(turn) <= maxTurn {
		return turn
	}
	half := (maxTurn - len(gap)) / 2
	return strings.ToValidUTF8(turn[:half]+gap+turn[len(turn)-half:], "")
}
