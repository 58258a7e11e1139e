package proxy

import (
	"strings"

	"harness/runtime/reply"
)

// hunk is one stretch of a file as a patch leaves it. Its path is empty if the patch names none.
type hunk struct{ path, code string }

// marksPatch knows unified diffs, the apply_patch format, and search-and-replace blocks.
func marksPatch(line string) bool {
	return strings.HasPrefix(line, "*** Begin Patch") || strings.HasPrefix(line, "@@ ") || strings.TrimSpace(line) == "@@" || reply.IsMarker(line, "SEARCH")
}

func holdsPatch(text string) bool {
	for line := range strings.Lines(text) {
		if marksPatch(line) {
			return true
		}
	}
	return false
}

// opensPatch reports whether nothing but a fence or a path comes before a patch.
func opensPatch(text string) bool {
	for line := range strings.Lines(text) {
		if marksPatch(line) || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "*** ") ||
			strings.HasPrefix(line, "diff -") || strings.HasPrefix(line, "Index: ") {
			return true
		}
		if strings.ContainsAny(strings.TrimSpace(line), ` (="'`) {
			break
		}
	}
	return false
}

// hunks gives each hunk that adds a line, with the lines that it keeps, since a flaw may span both.
func hunks(patch string) []hunk {
	var (
		all                        []hunk
		path, previous             string
		code                       strings.Builder
		adds, searching, replacing bool
	)
	flush := func() {
		if adds && strings.TrimSpace(code.String()) != "" {
			all = append(all, hunk{path, code.String()})
		}
		code.Reset()
		adds = false
	}
	for line := range strings.Lines(patch) {
		switch {
		case replacing && reply.IsMarker(line, "REPLACE"):
			flush()
			replacing = false
		case replacing:
			code.WriteString(line)
			adds = true
		case searching:
			replacing = reply.IsDivider(line)
			searching = !replacing
		case reply.IsMarker(line, "SEARCH"):
			flush()
			searching = true
		case strings.HasPrefix(line, "*** "):
			flush()
			if _, name, ok := strings.Cut(line, ": "); ok {
				path = strings.TrimSpace(name)
			}
		case strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- "):
			flush()
			name, _, _ := strings.Cut(line[len("+++ "):], "\t")
			path = strings.TrimPrefix(strings.Trim(name, "\" \r\n"), "b/")
		case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "```"):
			flush()
		case line[0] == '+' || line[0] == ' ':
			code.WriteString(line[1:])
			adds = adds || line[0] == '+'
		}
		previous = line
	}
	flush()
	return all
}
