package suite

import (
	_ "embed"
	"strings"

	"harness/instruments/verdict"
)

//go:embed completion.md
var completionText string

// completionSpec words the spec of an imported task, whose prompt is the start of a file.
func completionSpec(language verdict.Language, start string) string {
	// The fence must be longer than any run of backticks in the code.
	longest, run := 2, 0
	for _, c := range []byte(start) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.NewReplacer(
		"{{.Fence}}", strings.Repeat("`", longest+1), "{{.Language}}", string(language), "{{.Code}}", strings.Trim(start, "\n"),
	).Replace(strings.TrimSpace(completionText))
}
