package python

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

var errClosed = errors.New("the Python instrument is closed")

// pool lends each worker to one request at a time, and starts another only when none is idle.
type pool struct {
	recipe recipe
	seats  chan struct{}
	life   context.Context
	end    context.CancelFunc

	mu   sync.Mutex
	idle []*worker
	busy sync.WaitGroup
}

func newPool(recipe recipe, size int) *pool {
	life, end := context.WithCancel(context.Background())
	return &pool{recipe: recipe, seats: make(chan struct{}, size), life: life, end: end}
}

// ask has one worker answer a request. A worker that fails is ended, so no late answer meets another request.
func (p *pool) ask(ctx context.Context, req request) (answer, error) {
	if !p.enter() {
		return answer{}, errClosed
	}
	defer p.busy.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.life, func() { cancel(errClosed) })()

	select {
	case p.seats <- struct{}{}:
		defer func() { <-p.seats }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return answer{}, fmt.Errorf("waiting for a Python worker: %w", context.Cause(ctx))
	}
	w, err := p.take(ctx)
	if err != nil {
		return answer{}, err
	}
	reply, err := w.ask(ctx, req)
	if err != nil {
		return answer{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
	return reply, nil
}

// enter counts a request that close must wait for, unless the pool is closed.
func (p *pool) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return false
	}
	p.busy.Add(1)
	return true
}

func (p *pool) take(ctx context.Context) (*worker, error) {
	for w := p.pop(); w != nil; w = p.pop() {
		if w.usable() {
			return w, nil
		}
		w.stop()
	}
	return p.recipe.start(ctx)
}

// pop returns the worker that was used last, or nil.
func (p *pool) pop() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

func (p *pool) close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.busy.Wait()
	for w := p.pop(); w != nil; w = p.pop() {
		w.stop()
	}
}
