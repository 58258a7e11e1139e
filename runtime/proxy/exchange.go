package proxy

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"harness/runtime/engine"
	"harness/runtime/live"
	"harness/runtime/model"
	"harness/runtime/proxy/review"
	"harness/runtime/roster"
	"harness/runtime/script"
)

const (
	// maxPieces bounds the reviews of one reply, and parallelReviews those that run at once.
	maxPieces       = 256
	parallelReviews = 4
)

// exchange is one chat request and the reviews of its reply. Only the reviews leave the handler's goroutine.
type exchange struct {
	*Proxy
	ctx      context.Context
	request  *request
	strategy roster.Choice
	started  time.Time
	choices  []*choice
	// reviewed counts the reviews begun, and wake gets a signal when one ends.
	reviewed int
	wake     chan struct{}
	turns    chan struct{}
	running  sync.WaitGroup
	// Prose needs neither of these.
	spec    func() string
	chatter func() model.Chatter
}

func (p *Proxy) newExchange(ctx context.Context, q *request, strategy roster.Choice, key string) *exchange {
	return &exchange{
		Proxy: p, ctx: ctx, request: q, strategy: strategy, started: time.Now(),
		wake: make(chan struct{}, 1), turns: make(chan struct{}, parallelReviews),
		spec: sync.OnceValue(func() string { return conversation(q.body) }),
		chatter: sync.OnceValue(func() model.Chatter {
			chatter, err := p.options.Model(q.model, key)
			if err != nil {
				return noModel{err}
			}
			return chatter
		}),
	}
}

// noModel lets code be checked when it cannot be repaired.
type noModel struct{ err error }

func (m noModel) Chat(context.Context, model.Request) (model.Reply, error) {
	return model.Reply{}, m.err
}
func (m noModel) Roles() []string { return []string{model.DefaultRole} }

// begin starts a check. With an obstacle, which says why the piece cannot be read, it is unmeasured at once.
func (x *exchange) begin(place string, piece review.Piece, obstacle string) *check {
	c := &check{place: place, path: piece.Path, strict: x.options.Block, done: make(chan struct{})}
	if obstacle != "" {
		c.giveUp(piece, obstacle)
		close(c.done)
		return c
	}
	x.running.Go(func() {
		x.review(c, piece)
		close(c.done)
		select {
		case x.wake <- struct{}{}:
		default:
		}
	})
	return c
}

func (x *exchange) review(c *check, piece review.Piece) {
	x.turns <- struct{}{}
	started := time.Now()
	// One run's parallel calls are observed one at a time.
	var seeds []int64
	defer func() {
		// net/http guards only the handler's own goroutine, and one reply must not end every stream.
		if fault := recover(); fault != nil {
			x.options.Log.Error("a review crashed", "fault", fmt.Sprintf("%T", fault))
			c.giveUp(piece, "the check crashed")
		}
		for _, seed := range seeds {
			x.repairSeeds.Delete(seed)
		}
		x.metrics.reviews.WithLabelValues(x.strategy.Name).Observe(time.Since(started).Seconds())
		<-x.turns
	}()
	job := engine.Job{
		Strategy: x.strategy.Strategy, Settings: x.strategy.Settings, Task: script.Task{Spec: x.spec()},
		TaskID: "proxy", Seed: rand.Int64(), Budget: x.options.Budget,
		Observe: func(event engine.Event) {
			if event.Kind == engine.Asked {
				seed := event.Request.Key.Number()
				seeds = append(seeds, seed)
				x.repairSeeds.Store(seed, nil)
			}
		},
	}
	if x.options.Test != nil {
		job.Test = x.options.Test(piece.Language)
	}
	reviewer := review.Reviewer{Engine: engine.Engine{Judge: x.options.Judge, Model: x.chatter(), Tools: x.options.Tools}, Job: job, Inventory: x.options.Inventory}
	c.outcome = reviewer.Review(x.ctx, piece)
	c.note = c.outcome.Note()
}

// close waits for the reviews, and then counts, logs and stores them.
func (x *exchange) close(w *response, interrupted bool) {
	x.running.Wait()
	var outcomes []review.Outcome
	for _, choice := range x.choices {
		for _, c := range choice.checks {
			outcomes = append(outcomes, c.outcome)
			x.metrics.pieces.WithLabelValues(x.strategy.Name, string(c.outcome.After.Language), string(c.outcome.Status)).Inc()
		}
	}
	s := x.summary()
	if len(outcomes) == 0 {
		if s.Status == statusUnchecked {
			w.facts = append(w.facts, slog.String("verdict", s.Status))
		}
		return
	}
	x.metrics.calls.WithLabelValues(s.Strategy).Add(float64(s.ModelCalls))
	x.metrics.tokens.WithLabelValues(s.Strategy, "prompt").Add(float64(s.Usage.PromptTokens))
	x.metrics.tokens.WithLabelValues(s.Strategy, "completion").Add(float64(s.Usage.CompletionTokens))
	w.facts = append(w.facts, slog.String("verdict", s.Status), slog.Int("pieces", len(outcomes)), slog.Int("repair_calls", s.ModelCalls))
	if x.options.Store != nil {
		x.options.Store(live.Exchange{
			Choice: x.strategy, Model: x.request.model, Conversation: x.spec(), Outcomes: outcomes,
			Started: x.started, Interrupted: interrupted,
		})
	}
}

// name tells the client and the log which strategy serves a request.
func (w *response) name(strategy string) {
	w.Header().Set(StrategyHeader, strategy)
	w.facts = append(w.facts, slog.String("strategy", strategy))
}
