package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// maxErrands bounds the work under way, with the answers that nobody has come back for.
	maxErrands = 16
	errandLife = time.Hour
	// running is the outcome of a call whose work goes on.
	running = "running"
)

var errRunning = errors.New("the work goes on")

func callAgain(tool string) string {
	return "Nothing is known yet. The work goes on: call " + tool + " again with the same arguments for its answer."
}

// errand is work that outlasts the call that started it. The fields after done may be read once that is closed.
type errand struct {
	key    string
	cancel context.CancelFunc
	done   chan struct{}
	// stamp is that of the tree when the work began.
	stamp  string
	answer any
	err    error
}

func (e *errand) finished() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// errands holds them, oldest first.
type errands struct {
	mu      sync.Mutex
	all     []*errand
	working sync.WaitGroup
}

// Close ends the scans and repairs that have outlasted their calls. Call it once the server has stopped serving.
func (s *Server) Close() {
	s.errands.mu.Lock()
	for _, e := range s.errands.all {
		e.cancel()
	}
	s.errands.mu.Unlock()
	s.errands.working.Wait()
}

// join gives the errand of a key, and starts it if there is none.
func (es *errands) join(key string, work func(context.Context, *errand)) (_ *errand, started bool, _ error) {
	es.mu.Lock()
	defer es.mu.Unlock()
	if i := slices.IndexFunc(es.all, func(e *errand) bool { return e.key == key }); i >= 0 {
		return es.all[i], false, nil
	}
	if len(es.all) == maxErrands {
		i := slices.IndexFunc(es.all, (*errand).finished)
		if i < 0 {
			return nil, false, refusal{"busy", fmt.Sprintf("%d scans are under way: repeat an earlier call until it ends, and then this one", maxErrands)}
		}
		es.all = slices.Delete(es.all, i, i+1)
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), errandLife,
		fmt.Errorf("the work was given up after %s: ask the user to serve a smaller root", errandLife))
	e := &errand{key: key, cancel: cancel, done: make(chan struct{})}
	es.all = append(es.all, e)
	es.working.Go(func() {
		defer close(e.done)
		defer cancel()
		work(ctx, e)
	})
	return e, true, nil
}

func (es *errands) drop(e *errand) {
	es.mu.Lock()
	defer es.mu.Unlock()
	e.cancel()
	es.all = slices.DeleteFunc(es.all, func(other *errand) bool { return other == e })
}

// lasting is an answer that may outlive changes to the tree.
type lasting interface{ holds() bool }

// holds reports whether finished work is still good for a call that came after its start.
func (r *repository) holds(ctx context.Context, e *errand) bool {
	if answer, ok := e.answer.(lasting); ok && e.err == nil && answer.holds() {
		return true
	}
	stamp, err := r.stamp(ctx)
	return err == nil && stamp == e.stamp && !errors.Is(e.err, context.Canceled)
}

// await does work that a later call with the same key can come back for, and gives errRunning when this call's time is up.
// A client that times out also cancels, so that ends only work that is costly: the rest fills the cache.
func await[T any](ctx context.Context, r *repository, key string, costly bool, work func(context.Context) (T, error)) (none T, _ error) {
	for {
		e, started, err := r.errands.join(key, func(ctx context.Context, e *errand) {
			defer func() {
				if fault := recover(); fault != nil {
					e.err = r.crashed("the scan", fault)
				}
			}()
			if e.stamp, e.err = r.stamp(ctx); e.err == nil {
				e.answer, e.err = work(ctx)
			}
		})
		if err != nil {
			return none, err
		}
		current := false
		select {
		case <-e.done:
			current = started || r.holds(ctx, e)
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			if costly && started && errors.Is(ctx.Err(), context.Canceled) {
				r.errands.drop(e)
			}
			return none, errRunning
		}
		if r.errands.drop(e); current {
			answer, _ := e.answer.(T)
			return answer, e.err
		}
	}
}
