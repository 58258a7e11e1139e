// Package reply finds the program in a model's reply.
package reply

import (
	"fmt"
	"slices"
	"strings"

	"harness/instruments/verdict"
)

// The finish reasons that bear on extraction.
const (
	stopped  = "stop"
	filtered = "content_filter"
)

// tokenLimits are the finish reasons of a reply that ran out of tokens.
var tokenLimits = []string{"length", "max_tokens", "model_length"}

// Extract returns the program that a reply gives as its answer, with LF line ends. It need not
// compile. finishReason is the endpoint's, or "" if that is unknown. The error is a *Failure.
func Extract(text, finishReason string, language verdict.Language) (string, error) {
	d := dialects()[language]
	if d == nil {
		return "", &Failure{NoCode, fmt.Sprintf("Code in %q cannot be recognised.", language)}
	}
	found := findBlocks(text, language)
	if found.inReasoning {
		return "", truncated(finishReason, "inside its reasoning")
	}
	if len(found.blocks) > MaxBlocks {
		return "", &Failure{NoCode, fmt.Sprintf("The reply has more than %d blocks of code.", MaxBlocks)}
	}
	var pieces []*piece
	var final *piece
	for _, b := range found.blocks {
		final = readPiece(text, b, language)
		if final.kind != other {
			pieces = append(pieces, final)
		}
	}
	answer := choose(pieces, d)

	cut := finishReason == filtered || slices.Contains(tokenLimits, finishReason)
	switch {
	case final != nil && cutInCode(answer, final, finishReason, cut, language):
		return "", truncated(finishReason, "inside its code")
	case answer == nil && finishReason == filtered:
		return "", &Failure{NoCode, "The endpoint's content filter stopped the reply before any code."}
	case cut && (answer == nil || answer.cue == quoted || !answer.hasBody || announces(found.tail)):
		return "", truncated(finishReason, "before its code")
	case answer == nil:
		return "", &Failure{NoCode, whyNone(pieces, d)}
	}
	for _, p := range answer.pieces {
		if p.elided != "" {
			return "", &Failure{NoCode, fmt.Sprintf("The code leaves part of the program out at the line %.120q.", p.elided)}
		}
	}
	if answer.amendedBy != nil {
		return "", &Failure{NoCode, "The reply changes part of its code without giving the whole program again."}
	}
	if answer.split {
		return "", &Failure{NoCode, "The reply spreads its program over several files."}
	}
	return answer.text(), nil
}

// choose follows the blocks in order, and returns the program that stands at the end, or nil.
func choose(pieces []*piece, d *dialect) *program {
	has := func(test func(*piece) bool) bool { return slices.ContainsFunc(pieces, test) }
	fenced := has(func(p *piece) bool { return p.kind == source && p.fenced() })
	fencedProgram := has(func(p *piece) bool { return p.kind == source && p.fenced() && len(p.names) > 0 })
	var answer *program
	for _, p := range pieces {
		switch {
		case p.kind == foreign, p.kind == mislabelled && fenced, p.kind == patch && answer == nil:
		case !p.fenced() && (fencedProgram || fenced && len(p.names) == 0):
			// Where a model uses fences, what looks like code outside them is its prose.
		case answer == nil:
			answer = newProgram(p, d)
		default:
			answer = answer.take(p, answer.relate(p))
		}
	}
	return answer
}

// cutInCode reports whether the reply ends within the answer, or within a block that was to replace it.
func cutInCode(answer *program, final *piece, finishReason string, cut bool, language verdict.Language) bool {
	var last *piece
	if answer != nil {
		last = answer.pieces[len(answer.pieces)-1]
		if cut && last.inString {
			return true // the fence that seemed to close it was a line of an unfinished string
		}
	}
	if final.closed {
		return false
	}
	if final == last {
		return cut || !final.complete && final.elided == "" && (final.fenced() || finishReason != stopped)
	}
	ours := final.label == string(language) || final.label == "" && (final.first == "" || final.kind == source)
	switch {
	case !ours || !final.fenced():
		return false
	case answer == nil:
		return final.first == ""
	case final.hasTests, (final.cue == aside || final.cue == quoted) && !retracts(final.lead):
		return false
	}
	// Too little of the block arrived to show what it is, so it may have been the better version.
	return cut || final.label != "" && !final.complete && (final.cue == fixed || retracts(final.lead))
}

// announces reports whether the prose at the end of a cut reply promises other code.
func announces(tail string) bool {
	c := cueOf(tail)
	return retracts(tail) || strings.HasSuffix(strings.TrimRight(tail, " \r\n*`"), ":") && (c == fixed || c == sequel)
}

func truncated(finishReason, where string) *Failure {
	switch {
	case finishReason == filtered:
		return &Failure{Truncated, "The endpoint's content filter stopped the reply " + where + "."}
	case slices.Contains(tokenLimits, finishReason):
		return &Failure{Truncated, "The reply reached its token limit " + where + "."}
	}
	return &Failure{Truncated, "The reply ends " + where + "."}
}

func whyNone(pieces []*piece, d *dialect) string {
	switch {
	case slices.ContainsFunc(pieces, func(p *piece) bool { return p.kind == patch }):
		return "The reply holds a diff, not a whole program."
	case slices.ContainsFunc(pieces, func(p *piece) bool { return p.kind == foreign }):
		return "The reply's code is not written in " + d.name + "."
	}
	return "The reply holds no " + d.name + " code."
}
