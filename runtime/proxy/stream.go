package proxy

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// readAhead is how many events are read before they are taken, and so the most that share one flush.
	readAhead = 16
	// largeEvent is the size from which no more is read until the event has been taken.
	largeEvent = 64 << 10
	// drainTime is how long the end of the upstream's body is awaited after [DONE], so that its connection is reused.
	drainTime = 50 * time.Millisecond
)

// stream sends a reply on as it arrives. It keeps reading while it holds code, as a server with one slot cannot
// begin a repair until its reply has been taken.
type stream struct {
	*exchange
	lanes []*lane
	out   bytes.Buffer
	// tail holds the finishing chunks and what follows them, until the reply is known to be whole.
	tail []last
	// latest is the last chunk with a choice, whose id and model the chunks made here repeat.
	latest string
	quiet  func() map[string]bool
	// held counts the content, which the splitter may keep, and all other bytes that have had to wait.
	held int
	// ended is set when the upstream has no more to say.
	ended bool
	// spare is the last chunk's deltas, whose room the next one takes.
	spare []delta
}

// last is a chunk of the tail. Its lane is set if it finishes that lane.
type last struct {
	data  string
	lane  *lane
	usage bool
}

type arrival struct {
	data string
	err  error
	// taken, if set, is to be closed on receipt.
	taken chan struct{}
}

func (x *exchange) stream(w *response, source iter.Seq2[string, error]) error {
	arrivals := make(chan arrival, readAhead)
	// The handler closes the body and ends the context, so this goroutine always ends.
	x.running.Go(func() { readInto(x.ctx, arrivals, source) })
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)

	s := &stream{exchange: x, quiet: sync.OnceValue(func() map[string]bool { return x.arguments.quiet(x.request.tools) })}
	if err := s.run(flusher{w}, arrivals); err != nil {
		for _, l := range s.lanes {
			l.abandon()
		}
		_, _ = s.out.WriteTo(flusher{w}) // the first error is the one to report
		return err
	}
	select {
	case <-arrivals:
	case <-time.After(drainTime):
	}
	return nil
}

func readInto(ctx context.Context, arrivals chan<- arrival, source iter.Seq2[string, error]) {
	defer close(arrivals)
	for data, err := range source {
		a := arrival{data: data, err: err}
		if len(data) >= largeEvent {
			a.taken = make(chan struct{})
		}
		select {
		case arrivals <- a:
		case <-ctx.Done():
			return
		}
		if a.taken != nil {
			select {
			case <-a.taken:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (s *stream) run(w flusher, arrivals <-chan arrival) error {
	var beat <-chan time.Time
	if s.options.Heartbeat > 0 {
		ticker := time.NewTicker(s.options.Heartbeat)
		defer ticker.Stop()
		beat = ticker.C
	}
	if _, err := w.Write(nil); err != nil {
		return err
	}
	for {
		select {
		case a, open := <-arrivals:
			if err := s.arrive(a, open); err != nil {
				return err
			}
			if s.ended {
				arrivals = nil
			}
		case <-s.wake:
		case <-beat:
			if s.ended || slices.ContainsFunc(s.lanes, (*lane).holding) {
				s.comment()
			}
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
		finished := s.ended
		for _, l := range s.lanes {
			if err := l.advance(); err != nil {
				return err
			}
			finished = finished && l.concluded
		}
		if finished {
			s.finish()
		}
		if s.out.Len() > 0 && (len(arrivals) == 0 || s.out.Len() > 32<<10) {
			if _, err := s.out.WriteTo(w); err != nil {
				return err
			}
		}
		if finished {
			return nil
		}
	}
}

func (s *stream) arrive(a arrival, open bool) error {
	if a.taken != nil {
		close(a.taken)
	}
	switch {
	case a.err != nil:
		return a.err
	case !open && (len(s.lanes) == 0 || slices.ContainsFunc(s.lanes, func(l *lane) bool { return !l.ended })):
		return errCutShort
	case !open || a.data == doneData:
		s.ended = true
		for _, l := range s.lanes {
			if !l.ended {
				l.close("")
			}
		}
	case a.data == "":
		if s.options.Heartbeat > 0 {
			s.comment()
		}
	default:
		if err := s.take(a.data); err != nil {
			return err
		}
	}
	if s.held > MaxBytes {
		return errTooLong
	}
	return nil
}

func (s *stream) take(data string) error {
	c, err := readChunk(data, s.spare)
	if err != nil {
		return err
	}
	s.spare = c.deltas
	if c.verdict.Exists() {
		data = drop(data, "harness")
	}
	usage := present(c.usage)
	if usage && !s.request.usage {
		if len(c.deltas) == 0 {
			return nil
		}
		data, usage = drop(data, "usage"), false
	}
	if len(c.deltas) == 0 {
		if usage || len(s.tail) > 0 {
			s.keep(last{data: data, usage: usage})
		} else {
			s.send(data)
		}
		return nil
	}
	if len(c.deltas) == 1 {
		return s.lane(c.deltas[0].index).take(data, c.deltas[0], usage)
	}
	// Choices are held apart, so each gets a chunk of its own.
	envelope := drop(put(data, "choices", "[]"), "usage")
	if len(envelope)*len(c.deltas) > MaxBytes {
		return errTooLong
	}
	for _, d := range c.deltas {
		if err := s.lane(d.index).take(put(envelope, "choices", "["+d.object.Raw+"]"), d, false); err != nil {
			return err
		}
	}
	if usage {
		s.keep(last{data: put(envelope, "usage", c.usage.Raw), usage: true})
	}
	return nil
}

func (s *stream) lane(index int) *lane {
	for _, l := range s.lanes {
		if l.index == index {
			return l
		}
	}
	l := &lane{choice: s.newChoice(index), s: s, assembler: assembler{quiet: s.quiet}}
	s.lanes = append(s.lanes, l)
	return l
}

func (s *stream) keep(l last) {
	s.held += len(l.data)
	s.tail = append(s.tail, l)
}

// finish sends the tail. The verdict goes on the last chunk that finishes a choice, since many clients fail on a
// chunk without choices that they did not ask for.
func (s *stream) finish() {
	slices.SortStableFunc(s.choices, func(a, b *choice) int { return cmp.Compare(a.index, b.index) })
	summary := s.summary()
	carrier := -1
	for i, l := range s.tail {
		if l.lane != nil {
			carrier = i
		}
	}
	if summary.Status != statusNoCode && carrier < 0 {
		s.send(put(s.lanes[0].chunk("{}"), "harness", encode(summary)))
	}
	for i, l := range s.tail {
		if l.lane != nil && l.lane.newFinish != "" {
			l.data = put(l.data, "choices.0.finish_reason", encode(l.lane.newFinish))
		}
		if l.usage {
			l.data = summary.charge(l.data)
		}
		if i == carrier && summary.Status != statusNoCode {
			l.data = put(l.data, "harness", encode(summary))
		}
		s.send(l.data)
	}
	s.send(doneData)
}

func (s *stream) send(data string) {
	s.out.WriteString("data: ")
	s.out.WriteString(data)
	s.out.WriteString("\n\n")
}

func (s *stream) comment() { s.out.WriteString(": harness\n\n") }
