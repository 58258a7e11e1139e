package reply

import (
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/verdict"
)

var (
	heredocOpener = lazy.Regexp(`(?:^|[^<])<<(-?) *['"\\]*([A-Za-z_][\w-]*)`)
	// heredocTarget captures how a file is written, and its path.
	heredocTarget = lazy.Regexp(`(>>?|\btee +(?:-a +)?) *(?:"([^"]+)"|'([^']+)'|([^\s;&|<>'"]+))`)
	heredocRunner = lazy.Regexp(`\b(python|node)[\d.]* +(- +)?(\S+ +)*<<`)
)

// Heredocs gives the code that a shell command writes to a file, or feeds to an interpreter, from here-documents.
// It reads lines and not the shell's grammar, so that a transcript or a script within `bash -c "…"` is read too.
// It stops at one more than MaxBlocks.
func Heredocs(script string) []Block {
	var all []Block
	for at := 0; at < len(script) && len(all) <= MaxBlocks; {
		var line string
		if line, at = lineAt(script, at); !strings.Contains(line, "<<") {
			continue
		}
		opener, b := heredocOpener().FindStringSubmatch(line), heredocUse(line)
		if opener == nil || b.Language == "" {
			continue
		}
		var code strings.Builder
		for at < len(script) && !b.Closed {
			if line, at = lineAt(script, at); opener[1] == "-" {
				line = strings.TrimLeft(line, "\t")
			}
			if b.Closed = strings.TrimRight(line, `"')`) == opener[2]; !b.Closed {
				code.WriteString(line + "\n")
			}
		}
		if b.Code = code.String(); strings.TrimSpace(b.Code) != "" {
			all = append(all, b)
		}
	}
	return all
}

// heredocUse reads the line that opens a here-document. The block has no language if nothing here can check it.
func heredocUse(line string) Block {
	for _, match := range heredocTarget().FindAllStringSubmatch(line, -1) {
		name := match[2] + match[3] + match[4]
		if language, ok := verdict.LanguageOf(name); ok {
			return Block{Language: language, Path: name, Edit: match[1] == ">>" || strings.Contains(match[1], "-a")}
		}
	}
	if match := heredocRunner().FindStringSubmatch(line); match != nil && (match[2] != "" || match[3] == "") {
		return Block{Language: map[string]verdict.Language{"python": verdict.Python, "node": verdict.JavaScript}[match[1]]}
	}
	return Block{}
}
