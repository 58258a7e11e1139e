package testrun

import (
	"context"
	"sync"
)

// memo computes each key's value once. It remembers only success, so that a cancelled call does not spoil the next.
type memo[T any] struct{ entries sync.Map }

// get passes the value, or nil, from caller to caller through a channel, so that waiting for it can be cancelled.
func (m *memo[T]) get(ctx context.Context, key string, compute func() (T, error)) (value T, err error) {
	fresh := make(chan *T, 1)
	fresh <- nil
	stored, _ := m.entries.LoadOrStore(key, fresh)
	entry := stored.(chan *T)
	select {
	case known := <-entry:
		defer func() { entry <- known }()
		if known != nil {
			return *known, nil
		}
		if value, err = compute(); err == nil {
			known = &value
		}
		return value, err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}
