package proxy

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"harness/instruments/verdict"
)

// sleeper takes as long as its code says, and counts the measurements under way.
type sleeper struct {
	judge
	busy atomic.Int32
}

func (s *sleeper) Judge(_ context.Context, _ verdict.Language, _, code string) verdict.Verdict {
	s.busy.Add(1)
	defer s.busy.Add(-1)
	took, _ := time.ParseDuration(code)
	time.Sleep(took)
	return verdict.Verdict{}
}

func TestMeasurementsTakeTurnsUnlessOneIsSlow(t *testing.T) {
	for name, c := range map[string]struct {
		took  string
		after time.Duration
		busy  int32
	}{
		"a burst":         {"10ms", 1505 * time.Millisecond, 1},
		"slow code":       {"1h", 11 * time.Second, 3},
		"out of patience": {"1h", 61 * time.Second, 200},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &sleeper{}
				p := newPacer(s)
				p.seats[verdict.Go] = make(chan struct{}, 1)
				var all sync.WaitGroup
				for range 200 {
					all.Go(func() { p.Judge(t.Context(), verdict.Go, "", c.took) })
				}
				time.Sleep(c.after)
				if busy := s.busy.Load(); busy != c.busy {
					t.Errorf("%d are under way, want %d", busy, c.busy)
				}
				all.Wait()
			})
		})
	}
}
