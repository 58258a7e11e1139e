package proxy

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"strings"

	"harness/runtime/roster"
)

func (p *Proxy) chat(w *response, r *http.Request) (err error) {
	q, err := p.readChat(r)
	if err != nil {
		return err
	}
	if q.strategy == roster.Off {
		w.name(roster.Off)
		w.Header().Set(VerdictHeader, statusUnchecked)
		return p.pass(w, r, chatPath, q.body)
	}
	strategy, err := p.options.Strategies.Pick(q.strategy)
	if err != nil {
		return fail(http.StatusBadRequest, "unknown_strategy", "%v", err)
	}
	w.name(strategy.Name)

	ctx, cancel := context.WithCancel(r.Context())
	x := p.newExchange(ctx, q, strategy, p.upstream.keyFor(r))
	defer func() {
		cancel()
		x.close(w, err != nil)
	}()
	answer, err := p.upstream.forward(ctx, r, chatPath, q.body)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode >= http.StatusBadRequest {
		return p.relay(w, answer)
	}
	// These describe bytes that may change.
	for _, name := range []string{"Content-Digest", "Content-Encoding", "Etag"} {
		answer.Header.Del(name)
	}
	w.adoptHeaders(answer)
	err = x.answer(w, answer)
	if f, ok := errors.AsType[*failure](err); ok && f.code == "upstream_error" {
		f.object, f.message = p.upstream.hide(f.object), p.upstream.hide(f.message)
	}
	if err != nil && w.status != 0 {
		w.writeError(err, x.summary())
	}
	return err
}

// answer gives the client the form that it asked for, whichever the upstream chose.
func (x *exchange) answer(w *response, answer *http.Response) error {
	body := bufio.NewReaderSize(answer.Body, 512) // Each stream keeps one, and the transport has its own.
	streamed := strings.HasPrefix(strings.ToLower(answer.Header.Get("Content-Type")), eventStream)
	if !streamed {
		start, _ := body.Peek(len("data:"))
		streamed = string(start) == "data:"
	}
	if streamed && x.request.stream {
		return x.stream(w, events(body))
	}
	var whole string
	var err error
	if streamed {
		whole, err = gather(events(body))
	} else {
		whole, err = readAll(body)
	}
	if err != nil {
		return err
	}
	if !x.request.stream {
		return x.complete(w, answer.StatusCode, whole)
	}
	chunks, err := spread(whole)
	if err != nil {
		return err
	}
	return x.stream(w, chunks)
}
