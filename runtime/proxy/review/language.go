package review

import (
	"context"
	"slices"

	"harness/instruments/verdict"
	"harness/runtime/engine"
)

// weighGuess reads a piece in the other languages, since a line such as document.write(location.hash) parses in all and is
// a flaw in one. Another reading wins only by a finding. If the language stays unclear, a repair might be in the wrong one.
func weighGuess(ctx context.Context, tools engine.Judge, p Piece, guess reading) (_ reading, unclear bool) {
	var others []reading
	for _, p.Language = range []verdict.Language{verdict.Python, verdict.JavaScript, verdict.Go} {
		if p.Language == guess.Language.Runtime() {
			continue
		}
		if other := read(ctx, tools, p, false); other.parsed {
			others = append(others, other)
		}
	}
	flawed := slices.DeleteFunc(append([]reading{guess}, others...), func(r reading) bool { return !r.parsed || len(r.Findings) == 0 })
	if len(flawed) == 0 {
		return guess, len(others) > 0
	}
	return flawed[0], len(flawed) > 1
}
