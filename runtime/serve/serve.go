// Package serve runs an HTTP handler for the clients that the operator meant, and drains it at the end.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// Neither a reply nor the wait for one has a limit here: a model may be slow.
const (
	headerLimit = 10 * time.Second
	bodyLimit   = 2 * time.Minute
	idleLimit   = 2 * time.Minute
	// writeLimit frees what a client holds when it stops reading.
	writeLimit = 2 * time.Minute
)

// DefaultDrain is how long requests in flight get to finish.
const DefaultDrain = 30 * time.Second

// ErrNeedsToken is the refusal to let other machines in with no token.
var ErrNeedsToken = errors.New("other machines can reach it, so clients need a token")

// Options say where to listen, and for whom.
type Options struct {
	// Address is HOST:PORT. Port 0 is any free one.
	Address string
	// Token, if set, is the bearer token that clients must send.
	Token string
	// Hosts lists the names by which clients may call, beside localhost and the address itself.
	Hosts []string
	// Open lists the paths that need no token.
	Open []string
	// Pages lets a link on another site open a page. That site still cannot fetch, frame or read it.
	Pages bool
	// Drain is DefaultDrain unless set.
	Drain time.Duration
	// Log may be nil.
	Log *slog.Logger
}

// Server is a bound address.
type Server struct {
	options  Options
	listener *net.TCPListener
	loopback bool
}

// Listen binds the address. Unless that is loopback, it needs a token.
func Listen(options Options) (*Server, error) {
	// What the name resolves to is judged, and that same address is bound.
	address, err := net.ResolveTCPAddr("tcp", options.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", options.Address, err)
	}
	s := &Server{options: options, loopback: address.IP.IsLoopback()}
	if !s.loopback && options.Token == "" {
		return nil, fmt.Errorf("cannot listen on %s: %w", options.Address, ErrNeedsToken)
	}
	if host, _, _ := net.SplitHostPort(options.Address); net.ParseIP(host) == nil && host != "" {
		s.options.Hosts = append([]string{host}, options.Hosts...)
	}
	s.options.Drain, s.options.Log = cmp.Or(options.Drain, DefaultDrain), cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	network := "tcp"
	if address.IP.To4() != nil {
		network = "tcp4" // Otherwise 0.0.0.0 would open IPv6 too.
	}
	if s.listener, err = net.ListenTCP(network, address); err != nil {
		return nil, fmt.Errorf("%w: choose another address or port", err)
	}
	return s, nil
}

// URL is the bound address, as "http://HOST:PORT".
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Close frees the address of a server that will not serve after all.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers until ctx ends. It then accepts nothing new, gives the requests in flight time to finish,
// cancels the rest, and returns nil once every handler has returned.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	requests, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var running sync.RWMutex // Each handler holds it for reading.
	guarded := s.guard(handler)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !running.TryRLock() {
				panic(http.ErrAbortHandler)
			}
			defer running.RUnlock()
			guarded.ServeHTTP(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: headerLimit, ReadTimeout: bodyLimit, IdleTimeout: idleLimit,
		ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelError),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(impatientListener{s.listener}) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.options.Log.Info("draining", "limit", s.options.Drain.String())
	draining, stop := context.WithTimeout(requests, s.options.Drain)
	defer stop()
	if server.Shutdown(draining) != nil {
		s.options.Log.Warn("the drain ran out of time, so the requests in flight are cut")
		// Connections close first, so that a cancelled handler cannot end its reply as if it were whole.
		_ = server.Close()
	}
	cancel()
	running.Lock()
	return err
}

type impatientListener struct{ *net.TCPListener }

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

// impatientConn bounds each write, where http.Server can only bound the whole reply.
type impatientConn struct{ *net.TCPConn }

func (c impatientConn) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(writeLimit)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(data)
}
