package model

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type replayer struct {
	*index
	// mu guards what has been served, and keeps one line in memory at a time.
	mu sync.Mutex
}

// Replay returns a Chatter that answers from the recording in r, which its errors call name. A file must stay open
// for as long as that is used. A request that the recording does not hold is a *MissError. It is also a ToolMemory.
func Replay(name string, r io.Reader) (Chatter, error) {
	x, err := newIndex(name, r)
	if err != nil {
		return nil, err
	}
	return &replayer{index: x}, nil
}

func (p *replayer) Roles() []string { return slices.Clone(p.roles) }

func (p *replayer) Chat(ctx context.Context, request Request) (Reply, error) {
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	found, err := p.take(asStored(request))
	switch {
	case err != nil:
		return Reply{}, err
	case found.Error != nil:
		return Reply{}, found.Error
	}
	return *found.Reply, nil
}

// take finds a request's exchange. Equal requests get theirs in recorded order, and the last repeats.
func (p *replayer) take(request Request) (found exchange, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	miss := p.missingKey(request.Key)
	for i, at := range p.calls[request.Key.digest()] {
		e, err := p.read(at)
		if err != nil {
			return e, err
		}
		if options(*e.Request) == options(request) && slices.EqualFunc(e.Request.Messages, request.Messages, matches) &&
			fits(offered(*e.Request), offered(request)) {
			if found = e; !at.served {
				at.served = true
				break
			}
		} else if i == 0 {
			miss = p.otherRequest(at, *e.Request, request)
		}
	}
	if found.Request == nil {
		return found, miss
	}
	return found, nil
}

func (p *replayer) Recall(_ context.Context, use ToolUse) (*ToolResult, error) {
	miss := &MissError{Name: p.name, Key: use.Key, Tool: true, Detail: "requested: " + shorten(fmt.Sprintf("%.200s", use.words()))}
	if at, found := p.uses[use.Key.digest()]; found {
		e, err := p.read(at)
		if err != nil || fits(e.Tool.words(), use.words()) {
			return e.Result, err
		}
		miss.Detail = difference(at, fold(e.Tool.words()), fold(use.words()))
	}
	return nil, miss
}

// Remember is never reached, since Recall finds a use or fails.
func (p *replayer) Remember(context.Context, ToolUse, ToolResult) error { return nil }

func matches(recorded, requested Message) bool {
	return recorded.Role == requested.Role && fits(recorded.Content, requested.Content) && fits(called(recorded), called(requested))
}

// fits compares a recorded text with a requested one. Where a secret was left out, any one word fits.
func fits(recorded, requested string) bool {
	if recorded == requested || !strings.Contains(recorded, redacted) {
		return recorded == requested
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(recorded), regexp.QuoteMeta(redacted), `(?:Bearer )?\S+`)
	matched, err := regexp.MatchString("^"+pattern+"$", requested)
	return err == nil && matched
}

// asStored is a request as JSON gives it back, with U+FFFD for each byte that is not UTF-8.
func asStored(request Request) Request {
	stored := func(text string) string { return string([]rune(text)) }
	request.Key.Task, request.Key.Branch = stored(request.Key.Task), stored(request.Key.Branch)
	return request.edited(stored)
}
