package proxy

import (
	"context"
	"runtime"
	"sync"
	"time"

	"harness/instruments/verdict"
	"harness/runtime/engine"
)

const (
	// slowMeasurement is when one gives up its seat, so that costly code holds up no other for long.
	slowMeasurement = 5 * time.Second
	// longestWait bounds the wait for a seat. The judge's own time limit applies after it.
	longestWait = time.Minute
)

// pacer lets each language use half the cores. A toolchain starts a worker for each measurement that overlaps, and keeps
// it, so one burst of replies would otherwise leave a worker of each language for every core.
type pacer struct {
	judge
	seats map[verdict.Language]chan struct{}
}

// judge is embedded under a name that does not collide with its method.
type judge = engine.Judge

func newPacer(j engine.Judge) *pacer {
	p := &pacer{judge: j, seats: map[verdict.Language]chan struct{}{}}
	for _, language := range verdict.Languages() {
		p.seats[language] = make(chan struct{}, (runtime.GOMAXPROCS(0)+1)/2)
	}
	return p
}

func (p *pacer) Judge(ctx context.Context, language verdict.Language, path, code string) verdict.Verdict {
	defer p.sit(ctx, language)()
	return p.judge.Judge(ctx, language, path, code)
}

func (p *pacer) Fix(ctx context.Context, language verdict.Language, code string) string {
	defer p.sit(ctx, language)()
	return p.judge.Fix(ctx, language, code)
}

// sit waits for a seat. It only ever delays: the work goes on without one.
func (p *pacer) sit(ctx context.Context, language verdict.Language) (leave func()) {
	select {
	case p.seats[language] <- struct{}{}:
		free := sync.OnceFunc(func() { <-p.seats[language] })
		timer := time.AfterFunc(slowMeasurement, free)
		return func() {
			timer.Stop()
			free()
		}
	case <-time.After(longestWait):
	case <-ctx.Done():
	}
	return func() {}
}
