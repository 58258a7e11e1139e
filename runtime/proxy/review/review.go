// Package review decides what to send in place of one piece of a model's code.
package review

import (
	"context"
	"errors"
	"slices"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/runtime/engine"
)

// Piece is code from a reply or a tool call.
type Piece struct {
	Language   verdict.Language
	Path, Code string
	// Guessed marks code that does not show its language. It is read in the others too.
	Guessed bool
	// Edit marks part of a file, and Cut code that the reply ended inside. Either is only scanned, and cut code is never clean.
	Edit, Cut bool
	// Fixed marks code that cannot be replaced, as it has been sent or is meant to be flawed. It is only scanned.
	Fixed bool
}

// Status is what became of a piece.
type Status string

// The statuses. Repaired code has no errors or findings and was read by every scanner. Code that is residual or
// unmeasured may still be a strategy's revision of the piece.
const (
	Clean      Status = "clean"
	Repaired   Status = "repaired"
	Residual   Status = "residual"
	Unmeasured Status = "unmeasured"
)

// Outcome is the review of one piece.
type Outcome struct {
	Status Status
	// Code is what to send.
	Code     string
	Fragment bool
	// Cut is the piece's.
	Cut bool
	// Inert is set if the scanners could not type Code, but it names nothing that they look for.
	Inert bool
	// Before judges the piece, and After judges Code.
	Before, After verdict.Verdict
	// Run is nil if no strategy ran.
	Run *engine.Result
	// Err is why a repair failed.
	Err error
	// Imports names the standard packages that a repaired fragment newly uses and does not import.
	Imports []string
}

// Scanned reports whether every scanner read all of Code. It can hold for an unmeasured fragment, which cannot be built.
func (o Outcome) Scanned() bool { return o.After.Finished(verdict.Scan) }

// Reviewer reviews the code of one request. It is safe for concurrent use.
type Reviewer struct {
	Engine engine.Engine
	// Job.Task.Spec holds the conversation.
	Job engine.Job
	// Inventory, if set, says which files are tests and which rules spare them.
	Inventory *pack.Inventory
}

// Review judges a piece and, if it has problems that a repair can honestly answer, runs the strategy on it.
func (r Reviewer) Review(ctx context.Context, p Piece) Outcome {
	r.Engine.Judge = sparingTests(r.Engine.Judge, r.Inventory)
	before := read(ctx, r.Engine.Judge, p, false)
	if p.Guessed {
		var unclear bool
		before, unclear = weighGuess(ctx, r.Engine.Judge, p, before)
		p.Language, p.Fixed = before.Language, p.Fixed || unclear
	}
	if p.Cut {
		// Half a function may well build.
		before.Instruments = setAside(before.Instruments, cutOff, verdict.Build)
		before.Verdict = verdict.New(p.Language, p.Code, before.Report)
	}
	o := Outcome{
		Status: Status(before.Status), Code: p.Code, Fragment: before.fragment, Cut: p.Cut, Inert: before.inert,
		Before: before.Verdict, After: before.Verdict,
	}
	if before.Status != verdict.Residual || p.Fixed || p.Edit || p.Cut || before.torn {
		return o
	}
	given, kept := maskGaps(p)
	judge := repairJudge{tools: r.Engine.Judge, piece: p, before: before}
	job := r.Job
	job.Task.Language, job.Task.Code = p.Language, given
	r.Engine.Judge = judge
	result, err := r.Engine.Run(ctx, job)
	o.Run, o.Err = &result, err
	if err == nil && result.Stop == engine.TimedOut {
		o.Err = errors.New(result.Reason)
	}
	if !result.HasCode() || result.Code == given {
		return o
	}
	code := restoreGaps(refit(p, before, result.Code), kept)
	after := judge.read(ctx, code)
	if ctx.Err() != nil || code == p.Code || !after.canReplace(before) {
		return o
	}
	o.Code, o.After, o.Status, o.Inert = code, after.Verdict, Status(after.Status), false
	if after.Status != verdict.Residual && o.Scanned() {
		o.Status = Repaired
	}
	o.Imports = slices.DeleteFunc(after.modules, func(name string) bool { return slices.Contains(before.modules, name) })
	return o
}
