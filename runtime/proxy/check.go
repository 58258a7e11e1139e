package proxy

import (
	"harness/instruments/verdict"
	"harness/runtime/proxy/review"
)

// check is the review of one piece. Its outcome and note may be read once done is closed.
type check struct {
	// place names the piece in a note.
	place, path string
	// strict is set if the piece must pass in order to go out, and sent once it has gone out.
	strict, sent bool
	done         chan struct{}
	outcome      review.Outcome
	note         string
	// unread is set if there was no review, so that the outcome holds no code to send.
	unread bool
}

func (c *check) ready() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// passedAsFragment reports whether code that cannot be built alone passed every scanner, or is inert. Most edits are such
// code, so it is not withheld, though its note and the verdict call it unmeasured.
func (c *check) passedAsFragment() bool {
	o := c.outcome
	return o.Status == review.Unmeasured && o.Fragment && !o.Cut && (o.Scanned() || o.Inert)
}

func (c *check) withheld() bool {
	status := c.outcome.Status
	return c.strict && (status == review.Residual || status == review.Unmeasured && !c.passedAsFragment())
}

// codeFor gives what to send for the code that was checked.
func (c *check) codeFor(original string) string {
	if c.unread {
		return original
	}
	return c.outcome.Code
}

func (c *check) giveUp(piece review.Piece, why string) {
	c.unread = true
	v := verdict.Verdict{Status: verdict.Unmeasured, Language: piece.Language, Code: piece.Code, Note: "Not checked: " + why + "."}
	c.outcome, c.note = review.Outcome{Status: review.Unmeasured, Code: piece.Code, Before: v, After: v}, v.Note
}
