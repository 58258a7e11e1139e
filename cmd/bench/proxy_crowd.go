package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const crowdSize = 500

// crowd opens many streams at once. Each holds code, of which half is Go and half Python.
func (r *proxyRig) crowd(ctx context.Context, _ *workspace) ([]figure, error) {
	// A small crowd starts the workers, which stay and are no leak.
	if failed, err := r.wave(ctx, r.through, sampleSize); failed > 0 || err != nil {
		return nil, errors.Join(fmt.Errorf("%d streams failed while warming up", failed), err)
	}
	before, err := r.idleGoroutines(ctx)
	if err != nil {
		return nil, err
	}
	if failed, err := r.wave(ctx, r.direct, crowdSize); failed > 0 || err != nil {
		return nil, errors.Join(fmt.Errorf("%d streams failed with no proxy", failed), err)
	}

	memory := peak{proportional: runtime.GOOS == "linux"}
	var failed int
	ended, watched := make(chan struct{}), make(chan error, 1)
	go func() { watched <- memory.watch(ctx, 50*time.Millisecond)(r.pid, ended) }()
	err = r.expectClean(ctx, crowdSize, func() (err error) {
		failed, err = r.wave(ctx, r.through, crowdSize)
		return err
	})
	close(ended)
	if failed > 0 {
		err = nil // Their code is not counted as clean, and the first figure says so.
	}
	watchErr := <-watched
	after, idleErr := r.idleGoroutines(ctx)
	megabytes := func(kind string, kib int) figure {
		return figure{name: "proxy: 500 streams, peak " + kind, unit: "MB", value: float64(kib) * 1024 / 1e6, target: 300, added: true}
	}
	figures := []figure{
		{name: "proxy: 500 streams, errors - direct", value: float64(failed), added: true},
		{name: "proxy: 500 streams, goroutines after - before", value: after, baseline: before, added: true},
		megabytes("RSS, summed", memory.kib),
	}
	if memory.proportional {
		figures = append(figures, megabytes("PSS (shared once)", memory.pssKiB))
	}
	return figures, errors.Join(err, idleErr, watchErr)
}

// wave counts the streams that fail. None passes its middle until all have got there, so they truly overlap.
func (r *proxyRig) wave(ctx context.Context, client echoClient, n int) (int, error) {
	_, goReplies, goErr := cleanReplies("go", n/2)
	_, pythonReplies, pythonErr := cleanReplies("python", n-n/2)
	if err := errors.Join(goErr, pythonErr); err != nil {
		return 0, err
	}
	var arrived, failed atomic.Int64
	gate, open := context.WithCancel(ctx)
	defer open()
	r.model.pause(func(request context.Context) {
		if arrived.Add(1) == int64(n) {
			open()
		}
		select {
		case <-gate.Done():
		case <-request.Done():
		}
	})
	defer r.model.pause(nil)
	var streams sync.WaitGroup
	for _, text := range append(goReplies, pythonReplies...) {
		streams.Go(func() {
			if _, err := client.stream(ctx, text); err != nil && failed.Add(1) == 1 {
				fmt.Fprintln(os.Stderr, "the first stream to fail:", err)
				open()
			}
		})
	}
	streams.Wait()
	return int(failed.Load()), ctx.Err()
}

// idleGoroutines is the fewest that the proxy has once the idle connections, and only those, are closed.
func (r *proxyRig) idleGoroutines(ctx context.Context) (float64, error) {
	r.through.CloseIdleConnections()
	r.upstream.Config.SetKeepAlivesEnabled(false)
	defer r.upstream.Config.SetKeepAlivesEnabled(true)
	var fewest float64
	// Gathering the metrics starts a varying number of goroutines, so the fewest takes many samples to find.
	for i := range 200 {
		time.Sleep(10 * time.Millisecond)
		n, err := r.metric(ctx, "go_goroutines", "")
		if err != nil || n == 0 {
			return 0, errors.Join(errors.New("/metrics gave no count of goroutines"), err)
		}
		if i == 0 || n < fewest {
			fewest = n
		}
	}
	return fewest, nil
}
