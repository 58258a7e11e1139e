package model

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// Gate lets the caller of one call hold back its attempts, without cutting short one that is being paid for.
type Gate struct {
	// Waiting bounds the waits: for a turn at the endpoint, and between attempts.
	Waiting context.Context
	// Admit, if set, is asked just before each attempt. Its error ends the call.
	Admit func() error
	// Latency is set to how long the last attempt took.
	Latency time.Duration
}

// limits is shared by the roles of one address.
type limits struct {
	slots chan struct{}
	pace  *rate.Limiter
}

func (l *limits) tighten(e Endpoint) {
	if e.Concurrency > 0 && (l.slots == nil || e.Concurrency < cap(l.slots)) {
		l.slots = make(chan struct{}, e.Concurrency)
	}
	if perSecond := rate.Limit(e.RequestsPerMinute / 60); perSecond > 0 && (l.pace == nil || perSecond < l.pace.Limit()) {
		l.pace = rate.NewLimiter(perSecond, 1)
	}
}

// pass waits for a turn, which lasts until leave is called.
func (g *Gate) pass(l *limits) (leave func(), err error) {
	free := func() {}
	if l.slots != nil {
		select {
		case l.slots <- struct{}{}:
			free = func() { <-l.slots }
		case <-g.Waiting.Done():
		}
	}
	if l.pace != nil && g.Waiting.Err() == nil {
		// The limiter's own Wait gives up ahead of a deadline, with an error that is not the context's.
		turn := l.pace.Reserve()
		select {
		case <-time.After(turn.Delay()):
		case <-g.Waiting.Done():
			turn.Cancel()
		}
	}
	if err = context.Cause(g.Waiting); err == nil && g.Admit != nil {
		err = g.Admit()
	}
	if err != nil {
		free()
		return nil, err
	}
	started := time.Now()
	return func() {
		g.Latency = time.Since(started)
		free()
	}, nil
}
