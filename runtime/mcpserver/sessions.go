package mcpserver

import (
	"context"
	"crypto/rand"
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// maxSessions bounds the HTTP sessions of versions before 2026-07-28. Many clients never end theirs.
const maxSessions = 1024

// sessions ends the one that was used longest ago to make room for another. mcp-go's own manager has no
// limit, and remembers for good each one that has ended.
type sessions struct {
	open      *lru.Cache[string, struct{}]
	transport http.Handler
}

func newSessions() *sessions {
	s := &sessions{}
	s.open, _ = lru.NewWithEvict(maxSessions, func(id string, _ struct{}) { // Fails only for a size below 1.
		// A DELETE is the only way to have mcp-go free what it holds for one session.
		request := &http.Request{Method: http.MethodDelete, Header: http.Header{}}
		request.Header.Set(server.HeaderKeySessionID, id)
		s.transport.ServeHTTP(noClient{}, request)
	})
	return s
}

// Generate implements server.SessionIdManager.
func (s *sessions) Generate() string {
	id := rand.Text()
	s.open.Add(id, struct{}{})
	return id
}

// Validate implements server.SessionIdManager. The client of an ended session gets status 404, and starts another.
func (s *sessions) Validate(id string) (ended bool, _ error) {
	_, open := s.open.Get(id)
	return !open, nil
}

// Terminate implements server.SessionIdManager.
func (s *sessions) Terminate(id string) (forbidden bool, _ error) {
	s.open.Remove(id)
	return false, nil
}

// noClient discards a response.
type noClient struct{}

func (noClient) Header() http.Header            { return http.Header{} }
func (noClient) Write(data []byte) (int, error) { return len(data), nil }
func (noClient) WriteHeader(int)                {}

// trimHello keeps only what canAsk reads. A session holds on to the rest too, which may be as large as a message.
func trimHello(_ context.Context, _ any, hello *mcp.InitializeRequest) {
	hello.Params.ClientInfo = mcp.Implementation{}
	hello.Params.Capabilities = mcp.ClientCapabilities{Elicitation: hello.Params.Capabilities.Elicitation}
}
