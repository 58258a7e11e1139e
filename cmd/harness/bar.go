package main

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// bar shows how many trials are finished, and how long the rest should take.
type bar struct {
	line  *statusLine
	total int

	mu sync.Mutex
	// first is the count at started: trials of an earlier run say nothing of this one's speed.
	first, done      int
	started, printed time.Time
	text             string
}

func newBar(out *stream, total int) *bar {
	return &bar{line: newStatusLine(out, "starting"), total: total}
}

func (b *bar) update(done int, note string) {
	const width, plainEvery = 20, 15 * time.Second
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.started.IsZero() {
		b.first, b.started = done, time.Now()
	}
	done = max(done, b.done) // Concurrent callers may arrive out of order.
	b.done = done
	b.text = fmt.Sprintf("%d/%d trials", done, b.total)
	if done > b.first && done < b.total {
		left := time.Since(b.started) / time.Duration(done-b.first) * time.Duration(b.total-done)
		b.text += fmt.Sprintf(" · ETA %s", left.Round(time.Second))
	}
	if note != "" {
		b.text += " · " + note
	}
	filled := min(width, width*done/max(b.total, 1))
	b.line.set(strings.Repeat("█", filled) + strings.Repeat("░", width-filled) + " " + b.text)
	if !b.line.out.live && done < b.total && time.Since(b.printed) >= plainEvery {
		b.printed = time.Now()
		b.line.println(b.text)
	}
}

func (b *bar) close() {
	b.line.close()
	if b.text != "" {
		b.line.println(b.text)
	}
}
