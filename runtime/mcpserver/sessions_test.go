package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func TestAbandonedSessionsGiveWayToThoseInUse(t *testing.T) {
	f := newFixture(t)
	var held atomic.Int64
	f.protocol.GetHooks().AddOnRegisterSession(func(_ context.Context, session server.ClientSession) {
		held.Add(1)
		if client := session.(server.SessionWithClientInfo); client.GetClientInfo().Name != "" || client.GetClientCapabilities().Experimental != nil {
			t.Error("a session holds what its client sent, of any size")
		}
	})
	f.protocol.GetHooks().AddOnUnregisterSession(func(context.Context, server.ClientSession) { held.Add(-1) })
	url, client := listen(f, ""), &http.Client{Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	send := func(verb, session string, method mcp.MCPMethod) (status int, opened string) {
		message, _ := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": object{
			"protocolVersion": "2025-11-25", "capabilities": object{"experimental": object{"a": "b"}}, "clientInfo": object{"name": "test", "version": "1"},
		}})
		request := httpRequest(t.Context(), url, "2025-11-25", message)
		request.Method = verb
		request.Header.Set(server.HeaderKeySessionID, session)
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
		return response.StatusCode, response.Header.Get(server.HeaderKeySessionID)
	}
	open := func() string { _, session := send(http.MethodPost, "", mcp.MethodInitialize); return session }
	ping := func(session string) int { status, _ := send(http.MethodPost, session, mcp.MethodPing); return status }

	used, abandoned := open(), open()
	for i := range maxSessions + 10 {
		if open(); i%100 == 0 {
			ping(used)
		}
	}
	if got := [3]int{ping(used), ping(abandoned), int(held.Load())}; got != [3]int{200, 404, maxSessions} {
		t.Errorf("the used session, the abandoned one and the number held are %v", got)
	}
	send(http.MethodDelete, used, "")
	if got := [3]int{ping(used), ping(""), int(held.Load())}; got != [3]int{404, 404, maxSessions - 1} {
		t.Errorf("an ended session, no session and the number held are %v", got)
	}
}
