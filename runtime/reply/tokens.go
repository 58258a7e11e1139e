package reply

import (
	"strings"
	"unicode"
)

// reasoningTags open and close a model's reasoning.
var reasoningTags = [][2]string{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|channel|>analysis<|message|>", "<|channel|>final<|message|>"},
}

// endTokens end a turn. A server with the wrong chat template leaves them in the text.
var endTokens = []string{
	"<|endoftext|>", "<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|end|>", "<|return|>", "<|EOT|>",
	"<|END_OF_TURN_TOKEN|>", "<｜end▁of▁sentence｜>", "<end_of_turn>", "<eos>", "</s>",
}

func trimEndTokens(text string) string {
	for {
		trimmed := strings.TrimRightFunc(text, unicode.IsSpace)
		size := len(trimmed)
		for _, token := range endTokens {
			trimmed = strings.TrimSuffix(trimmed, token)
		}
		if len(trimmed) == size {
			return text
		}
		text = trimmed
	}
}

// endsTurn reports whether a line begins or ends with an end token.
func endsTurn(line string) bool {
	line = strings.TrimSpace(line)
	if !strings.Contains(line, "<") {
		return false
	}
	for _, token := range endTokens {
		if strings.HasPrefix(line, token) || strings.HasSuffix(line, token) {
			return true
		}
	}
	return false
}

// opensReasoning returns the closing tag for the opening tag that text begins with, or "".
func opensReasoning(text string) string {
	for _, tag := range reasoningTags {
		if strings.HasPrefix(text, tag[0]) {
			return tag[1]
		}
	}
	return ""
}

// afterTag returns the position after the first use of tag that is not quoted, or -1.
func afterTag(text, tag string) int {
	for at := 0; ; {
		i := strings.Index(text[at:], tag)
		if i < 0 {
			return -1
		}
		start := at + i
		at = start + len(tag)
		quoted := start > 0 && at < len(text) && text[start-1] == text[at] &&
			strings.IndexByte("\"'`", text[at]) >= 0 && !strings.HasPrefix(text[at:], "```")
		if !quoted {
			return at
		}
	}
}

// afterLoneCloser returns the position after a closing tag that stands at an edge of the line or before
// a fence, or -1. Elsewhere in a line, the tag is being talked about.
func afterLoneCloser(line string) int {
	if !strings.ContainsAny(line, "/|") {
		return -1
	}
	for _, tag := range reasoningTags {
		if end := afterTag(line, tag[1]); end >= 0 {
			rest := strings.TrimSpace(line[end:])
			if rest == "" || strings.HasPrefix(rest, "```") || end == len(indentOf(line))+len(tag[1]) {
				return end
			}
		}
	}
	return -1
}
