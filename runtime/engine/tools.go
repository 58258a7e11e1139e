package engine

import (
	"cmp"
	"context"
	"errors"

	"harness/runtime/model"
	"harness/runtime/script"
)

// Tool decides before it lets another branch run, so that no branch can get ahead of a refusal.
func (h *host) Tool(ctx context.Context, turn script.Turn, use model.ToolUse) (result model.ToolResult, err error) {
	if h.tools == nil {
		memory, _ := h.engine.Model.(model.ToolMemory)
		h.tools, h.branchUses = h.engine.Tools.Session(h.job.Ask, memory), map[string]int{}
	}
	h.branchUses[turn.Branch]++
	use.Key = h.key(turn.Branch, h.branchUses[turn.Branch])
	if err := h.record(Event{Kind: ToolAsked, Branch: turn.Branch, Tool: &use}); err != nil {
		return result, err
	}
	finish, err := h.tools.Start(ctx, use)
	if err == nil {
		turn.Await(func() { result, err = finish() })
	}
	if err == nil {
		err = h.record(Event{Kind: ToolAnswered, Branch: turn.Branch, Tool: &model.ToolUse{Key: use.Key, List: use.List, Name: use.Name}, Result: &result})
	}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		h.failure = cmp.Or(h.failure, err)
	case result.Status == model.ToolOverBudget:
		err = spentError{errors.New(result.Reason)}
	case result.Status == model.ToolInterrupted: // A recording of a run whose time ran out.
		err = errTimedOut
	}
	return result, err
}
