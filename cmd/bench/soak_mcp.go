package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"

	"github.com/tidwall/gjson"
)

// abandoned is how many sessions are opened and left after each storm. A server that kept them would double in size.
const abandoned = 2000

// toolCaller sends the params of a tools/call, and gives the response. That is empty if none came.
type toolCaller func(ctx context.Context, id string, params map[string]any) string

func (c soakCase) useTool(ctx context.Context, call toolCaller, tool string) delivery {
	arguments := map[string]string{"language": c.lang, "code": c.draft}
	if tool == "secure_generate" {
		arguments = map[string]string{"language": c.lang, "spec": "Write case " + c.salt}
	}
	result := gjson.Get(call(ctx, c.salt, map[string]any{"name": tool, "arguments": arguments}), "result.structuredContent")
	d := delivery{status: result.Get("status").String(), text: result.Get("code").String()}
	if d.warned = d.status == "residual" || d.status == "unmeasured"; tool == "audit_code" && d.status != "" {
		d.text = c.draft
	}
	return d
}

// sharedHost lets several calls use an mcpHost at once, and cancels those that are given up.
type sharedHost struct {
	*mcpHost
	mutex   sync.Mutex
	waiting sync.Map
}

// listen hands out the answers until the server's output ends.
func (h *sharedHost) listen() error {
	for {
		line, err := h.out.ReadString('\n')
		if err != nil {
			return nil //nolint:nilerr // The server's exit status says whether it should have ended.
		}
		if !gjson.Valid(line) {
			return fmt.Errorf("harness mcp wrote %.200q", line)
		}
		if answer, found := h.waiting.LoadAndDelete(gjson.Get(line, "id").String()); found {
			answer.(chan string) <- line
		}
	}
}

func (h *sharedHost) send(message map[string]any) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(h.in).Encode(message) // A server that has died is reported as such.
}

func (h *sharedHost) call(ctx context.Context, id string, params map[string]any) string {
	answer := make(chan string, 1)
	h.waiting.Store(id, answer)
	defer h.waiting.Delete(id)
	h.send(map[string]any{"id": id, "method": "tools/call", "params": params})
	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		h.send(map[string]any{"method": "notifications/cancelled", "params": map[string]string{"requestId": id}})
		return ""
	}
}

// webHost is a careless client of "harness mcp --http": it ends no session, and gives up a call by hanging up.
type webHost struct {
	*http.Client
	url string
}

// call speaks 2026-07-28 half of the time. Otherwise it opens a session, and holds that session's own stream open.
func (h webHost) call(ctx context.Context, id string, params map[string]any) string {
	const modern = "2026-07-28"
	header := http.Header{}
	if rand.IntN(2) == 0 {
		header = http.Header{"Mcp-Protocol-Version": {modern}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {fmt.Sprint(params["name"])}}
		params["_meta"] = map[string]any{"io.modelcontextprotocol/protocolVersion": modern, "io.modelcontextprotocol/clientCapabilities": struct{}{}}
	} else {
		session, err := h.openSession(ctx)
		if err != nil {
			return ""
		}
		header.Set("Mcp-Session-Id", session)
		stream, err := h.send(ctx, http.MethodGet, header, nil)
		if err != nil {
			return ""
		}
		defer stream.Body.Close()
	}
	body, _ := h.post(ctx, header, map[string]any{"id": id, "method": "tools/call", "params": params})
	return body
}

func (h webHost) openSession(ctx context.Context) (string, error) {
	body, header := h.post(ctx, http.Header{}, map[string]any{"id": 0, "method": "initialize", "params": mcpHello})
	session := header.Get("Mcp-Session-Id")
	if session == "" {
		return "", errors.Join(ctx.Err(), fmt.Errorf("harness mcp --http opened no session: %.200q", body))
	}
	return session, nil
}

func (h webHost) abandonSessions(ctx context.Context) error {
	for range abandoned {
		if _, err := h.openSession(ctx); err != nil {
			return err
		}
	}
	return nil
}

// post gives the response's body and header, or neither if it did not come whole.
func (h webHost) post(ctx context.Context, header http.Header, message map[string]any) (string, http.Header) {
	message["jsonrpc"] = "2.0"
	data, _ := json.Marshal(message)
	response, err := h.send(ctx, http.MethodPost, header, data)
	if err != nil {
		return "", nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", nil
	}
	return string(body), response.Header
}

func (h webHost) send(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, h.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header.Clone()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	return h.Do(request)
}
