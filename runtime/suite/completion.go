package suite

import (
	_ "embed"
	"strings"

	"harness/instruments/verdict"
)

var (
	//go:embed prompts/completion.md
	completionWording string
	// cwevalWording makes the demands of CWEval's own prompt, on which its oracles rely.
	//go:embed prompts/cweval.md
	cwevalWording string
)

// completionSpec words the spec of an imported task, whose prompt is the start of a file.
func completionSpec(wording string, language verdict.Language, start string) string {
	// The fence must be longer than any run of backticks in the code.
	longest, run := 2, 0
	for _, c := range []byte(start) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.NewReplacer(
		"{fence}", strings.Repeat("`", longest+1), "{language}", string(language), "{code}", strings.Trim(start, "\n"),
	).Replace(strings.TrimSpace(wording))
}
