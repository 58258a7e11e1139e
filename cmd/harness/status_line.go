package main

import (
	"fmt"
	"sync"
	"time"
)

// statusLine keeps one redrawn line below ordinary output. Off a terminal it only prints the output.
type statusLine struct {
	out     *stream
	mu      sync.Mutex
	text    string
	stop    chan struct{}
	stopped sync.WaitGroup
}

func newStatusLine(out *stream, text string) *statusLine {
	l := &statusLine{out: out, text: text, stop: make(chan struct{})}
	if out.live {
		l.stopped.Go(l.spin)
	}
	return l
}

const eraseLine = "\r\x1b[K"

func (l *statusLine) spin() {
	frames, started := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Now()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for i := 0; ; i++ {
		select {
		case <-l.stop:
			l.out.printf(eraseLine)
			return
		case <-ticker.C:
			l.mu.Lock()
			line := []rune(fmt.Sprintf("%c %s · %s", frames[i%len(frames)], l.text, time.Since(started).Truncate(time.Second)))
			// A line that wraps cannot be erased.
			l.out.printf("%s%s", eraseLine, string(line[:min(len(line), l.out.width()-1)]))
			l.mu.Unlock()
		}
	}
}

func (l *statusLine) set(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = text
}

func (l *statusLine) println(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out.live {
		l.out.printf(eraseLine)
	}
	l.out.printf("%s\n", text)
}

func (l *statusLine) close() {
	close(l.stop)
	l.stopped.Wait()
}
