package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"harness/runtime/serve"
)

const (
	// Path is where the HTTP transport answers.
	Path = "/mcp"
	// maxMessageBytes holds the largest code that is read, however it is escaped.
	maxMessageBytes = 8 << 20
)

// ServeStdio answers one client until its input or ctx ends, and returns once every call has. A process can
// have one at a time, since mcp-go keeps that session in a global.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	stdio, lines := server.NewStdioServer(s.protocol), &lineWriter{out: out}
	stdio.SetErrorLogger(slog.NewLogLogger(s.options.Log.Handler(), slog.LevelError))
	// With workers to spare, a call too many is refused at once, and does not wait unseen by the deadline.
	server.WithWorkerPoolSize(2 * maxCalls)(stdio)
	bounded, feed := io.Pipe()
	defer bounded.Close()
	go func() { feed.CloseWithError(copyMessages(feed, in, lines)) }()
	err := stdio.Listen(context.WithValue(ctx, stdioKey{}, lines), bounded, lines)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

// copyMessages refuses each line that is too long, which mcp-go would read to its end.
func copyMessages(to io.Writer, from io.Reader, refusals *lineWriter) error {
	reader := bufio.NewReaderSize(from, 64<<10)
	var line []byte
	for {
		piece, err := reader.ReadSlice('\n')
		if len(line) <= maxMessageBytes {
			// The refusal does not wait for the line's end, which may never come.
			if line = append(line, piece...); len(line) > maxMessageBytes {
				refusals.send(mcp.NewJSONRPCError(mcp.NewRequestId(gjson.GetBytes(line, "id").Value()), mcp.INVALID_REQUEST,
					fmt.Sprintf("a message may hold at most %d MiB: send less code", maxMessageBytes>>20), nil))
			}
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) <= maxMessageBytes {
			if _, failed := to.Write(line); failed != nil {
				return failed
			}
		}
		if line = line[:0]; err != nil {
			return err
		}
	}
}

type stdioKey struct{}

// lineWriter takes one whole message a write.
type lineWriter struct {
	mu  sync.Mutex
	out io.Writer
}

// Write drops the answer to a cancelled call, which the specification says not to send.
func (w *lineWriter) Write(line []byte) (int, error) {
	if gjson.GetBytes(line, "error.message").Str == errCancelled.Error() {
		return len(line), nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(line)
}

func (w *lineWriter) send(message any) {
	line, _ := json.Marshal(message)
	_, _ = w.Write(append(line, '\n')) // A client that has gone also closes our input.
}

// notify writes to stdio itself, since from mcp-go's queue a notification can come after its call's result.
func (s *Server) notify(ctx context.Context, method string, params map[string]any) {
	if lines, ok := ctx.Value(stdioKey{}).(*lineWriter); ok {
		lines.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "method": method, "params": params})
	} else if err := s.protocol.SendNotificationToClient(ctx, method, params); err != nil {
		s.options.Log.Warn("a notification was not sent", "error", err)
	}
}

// ServeStreamable answers over streamable HTTP until ctx ends, which also cancels the calls in flight.
func (s *Server) ServeStreamable(ctx context.Context, listener *serve.Server) error {
	open := newSessions()
	// The listener checks Host itself, and knows the names that the user allowed.
	streamable := server.NewStreamableHTTPServer(s.protocol, server.WithDisableLocalhostProtection(true), server.WithSessionIdManager(open),
		server.WithMaxRequestBodyBytes(maxMessageBytes), server.WithStreamableHTTPLogger(s.options.Log))
	open.transport = streamable
	routes := http.NewServeMux()
	routes.HandleFunc(Path, func(w http.ResponseWriter, r *http.Request) {
		// Clients hold streams open for good, so a drain would only ever run out of time.
		request, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		streamable.ServeHTTP(w, r.WithContext(request))
	})
	return errors.Join(listener.Serve(ctx, routes), streamable.Shutdown(context.WithoutCancel(ctx)))
}
