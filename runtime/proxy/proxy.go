// Package proxy stands between an OpenAI client and its model, and hardens the code in the replies.
package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/live"
	"harness/runtime/model"
	"harness/runtime/roster"
	"harness/runtime/toolgate"
)

const (
	// MaxBytes bounds a request, an unstreamed reply, one event, and all that is held of one stream.
	MaxBytes = 32 << 20
	// DefaultMaxRequests is how many requests are served at once.
	DefaultMaxRequests = 1024

	// StrategyHeader chooses a strategy in a request, and names the one used in a response.
	StrategyHeader = "X-Harness-Strategy"
	// VerdictHeader holds the status of an unstreamed reply.
	VerdictHeader = "X-Harness-Verdict"
)

// Options configure a Proxy. Upstream, Judge, Model and Strategies are required.
type Options struct {
	// Upstream is the model server's base address. Key goes only there; without it the client's is forwarded.
	Upstream, Key string
	Judge         engine.Judge
	// Inventory, if set, says which files are tests and which rules spare them.
	Inventory *pack.Inventory
	// Tools are what strategies may call. Nobody is there to ask, so a call that needs consent is refused.
	Tools *toolgate.Gate
	// Languages are those whose instruments must be ready for /readyz to pass.
	Languages []verdict.Language
	// Model gives what answers the repair calls of one request, from its model's name and the upstream's key.
	Model func(name, key string) (model.Chatter, error)
	// Test, if set, gives what runs a strategy's own tests.
	Test       func(verdict.Language) engine.Tester
	Strategies *roster.Roster
	// Budget bounds the repair of one piece of code.
	Budget engine.Budget
	// Block withholds residual and unmeasured code.
	Block bool
	// Heartbeat is the time between comments on a stream that is being held. Zero sends none.
	Heartbeat time.Duration
	// MaxRequests is DefaultMaxRequests unless set.
	MaxRequests int
	// PathArguments, ContentArguments and EditArguments name a tool's arguments for a file's path, its whole
	// text, and new text for a part of it. An empty list means the usual names.
	PathArguments, ContentArguments, EditArguments []string
	// AllowOff lets a client choose roster.Off.
	AllowOff bool
	Log      *slog.Logger
	// Store, if set, is given each request whose reply held code.
	Store func(live.Exchange)
}

// Proxy serves /v1/*, /healthz, /readyz and /metrics.
type Proxy struct {
	options   Options
	upstream  *upstream
	arguments arguments
	metrics   *metrics
	routes    *http.ServeMux
	slots     chan struct{}
	// repairSeeds holds the seeds of the repair calls under way, by which one that comes back here is known.
	repairSeeds sync.Map
}

// New checks the options. It sends nothing.
func New(options Options) (*Proxy, error) {
	if options.Judge == nil || options.Model == nil || options.Strategies == nil {
		return nil, errors.New("a proxy needs a judge, a model and strategies")
	}
	if options.MaxRequests < 0 || options.Heartbeat < 0 {
		return nil, errors.New("the request limit and the heartbeat must not be negative")
	}
	options.Judge = newPacer(options.Judge)
	options.MaxRequests = cmp.Or(options.MaxRequests, DefaultMaxRequests)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	upstream, err := newUpstream(options.Upstream, options.Key, options.MaxRequests)
	if err != nil {
		return nil, err
	}
	p := &Proxy{
		options: options, upstream: upstream, arguments: newArguments(options),
		routes: http.NewServeMux(), slots: make(chan struct{}, options.MaxRequests),
	}
	p.metrics = newMetrics(func() int { return len(p.slots) })
	p.routes.Handle("POST /v1/chat/completions", p.endpoint("chat", p.chat))
	p.routes.Handle("POST /v1/embeddings", p.endpoint("embeddings", p.embeddings))
	p.routes.Handle("GET /v1/models", p.endpoint("models", p.models))
	p.routes.Handle("GET /v1/models/{name...}", p.endpoint("models", p.models))
	p.routes.Handle("/", p.endpoint("other", refuse))
	p.routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	p.routes.HandleFunc("GET /readyz", p.ready)
	p.routes.Handle("GET /metrics", p.metrics.handler())
	return p, nil
}

// ServeHTTP answers one request.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.routes.ServeHTTP(w, r) }

// Close ends the idle connections to the upstream.
func (p *Proxy) Close() { p.upstream.client.CloseIdleConnections() }

// response is a reply under way, with what the log says of it.
type response struct {
	http.ResponseWriter
	status int
	facts  []slog.Attr
}

// WriteHeader records the status and sends it.
func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// statusGone is the customary status for a client that left before its answer. It is never sent.
const statusGone = 499

// endpoint adds what every API request has: a slot, an error in OpenAI's form, metrics and a log line.
func (p *Proxy) endpoint(name string, serve func(*response, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) {
		started, w, level := time.Now(), &response{ResponseWriter: writer}, slog.LevelInfo
		err := p.admit(w, r, serve)
		if err != nil && r.Context().Err() != nil {
			w.status = statusGone
		} else if err != nil {
			f := asFailure(err)
			if w.status == 0 {
				w.send(f.status, f.body())
			}
			// The message may quote the client or the upstream, so only the code is logged.
			w.facts, level = append(w.facts, slog.String("error", f.code)), slog.LevelWarn
			p.metrics.failures.WithLabelValues(f.code).Inc()
		}
		took := time.Since(started)
		p.metrics.requests.WithLabelValues(name, strconv.Itoa(w.status)).Inc()
		p.metrics.seconds.WithLabelValues(name).Observe(took.Seconds())
		p.options.Log.LogAttrs(r.Context(), level, "request", append([]slog.Attr{
			slog.String("endpoint", name), slog.Int("status", w.status), slog.Int64("ms", took.Milliseconds()),
		}, w.facts...)...)
		if errors.Is(err, errBrokenRelay) {
			panic(http.ErrAbortHandler)
		}
	})
}

func (p *Proxy) admit(w *response, r *http.Request, serve func(*response, *http.Request) error) error {
	if p.upstream.sent(r) {
		return fail(http.StatusLoopDetected, "loop", "the upstream leads back to this proxy: set it to the model server's address")
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
		return serve(w, r)
	default:
		w.Header().Set("Retry-After", "1")
		return fail(http.StatusTooManyRequests, "overloaded", "%d requests are already under way: try again shortly", cap(p.slots))
	}
}

// send answers with a whole JSON body.
func (w *response) send(status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

// refuse answers 404, which clients do not retry, and on which some fall back to chat completions.
func refuse(*response, *http.Request) error {
	return fail(http.StatusNotFound, "unsupported_endpoint", "this endpoint is not forwarded, as code in its replies "+
		"would go unchecked: use POST /v1/chat/completions, POST /v1/embeddings or GET /v1/models")
}

func (p *Proxy) ready(w http.ResponseWriter, r *http.Request) {
	for _, language := range p.options.Languages {
		if gaps := verdict.Gaps(p.options.Judge.Ready(r.Context(), language)); gaps != "" {
			http.Error(w, fmt.Sprintf("%s: %s", language, gaps), http.StatusServiceUnavailable)
			return
		}
	}
	fmt.Fprintln(w, "ok")
}
