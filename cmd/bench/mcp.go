package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

const mcpStarts = 21

// mcpHello is the params of initialize.
var mcpHello = map[string]any{
	"protocolVersion": "2025-11-25", "capabilities": struct{}{}, "clientInfo": map[string]string{"name": "bench", "version": "1"},
}

// mcpCosts measures what a host waits for: the handshake, and an audit of code that no cache has seen.
func mcpCosts(ctx context.Context, w *workspace) ([]figure, error) {
	var starts []time.Duration
	for range mcpStarts {
		host, took, err := w.startMCP(ctx)
		if err != nil {
			return nil, err
		}
		if err := host.close(); err != nil {
			return nil, err
		}
		starts = append(starts, took)
	}
	slices.Sort(starts)

	host, _, err := w.startMCP(ctx)
	if err != nil {
		return nil, err
	}
	audit, err := w.warmAudits(ctx, host)
	return []figure{
		{name: "MCP start to initialize / 100 ms", unit: "ms", value: millisEach(starts[mcpStarts/2], 1), baseline: 100, target: 1}, audit,
	}, errors.Join(err, host.close())
}

func (w *workspace) warmAudits(ctx context.Context, host *mcpHost) (figure, error) {
	f := figure{name: "MCP audit_code, warm / go build", unit: "ms", target: 1.0 / 15}
	// The first round lets both sides cache the libraries, and only the second counts.
	for range 2 {
		snippets, err := generate("go", sampleSize)
		if err != nil {
			return f, err
		}
		audits, err := baseline(host.audit).total(snippets)
		if err != nil {
			return f, err
		}
		builds, err := w.goBuild(ctx).total(snippets)
		if err != nil {
			return f, err
		}
		f.value, f.baseline = millisEach(audits, sampleSize), millisEach(builds, sampleSize)
	}
	return f, nil
}

// mcpHost is the client's end of "harness mcp".
type mcpHost struct {
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	sent   int
}

// startMCP times a new process up to its answer to initialize.
func (w *workspace) startMCP(ctx context.Context) (*mcpHost, time.Duration, error) {
	server := exec.CommandContext(ctx, w.harness(), "mcp", "--config", os.DevNull, "--audit-log", filepath.Join(w.scratch, "audit.jsonl"))
	server.Dir, server.Stderr = w.scratch, os.Stderr
	return connectMCP(server)
}

func connectMCP(server *exec.Cmd) (*mcpHost, time.Duration, error) {
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	began := time.Now()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return nil, 0, err
	}
	host := &mcpHost{server: server, in: in, out: bufio.NewReader(out)}
	err := host.ask("initialize", mcpHello, &struct{}{})
	took := time.Since(began)
	if err == nil {
		_, err = fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	if err != nil {
		return nil, 0, errors.Join(err, host.close())
	}
	return host, took, nil
}

func (h *mcpHost) ask(method string, params, result any) error {
	h.sent++
	if err := json.NewEncoder(h.in).Encode(map[string]any{"jsonrpc": "2.0", "id": h.sent, "method": method, "params": params}); err != nil {
		return err
	}
	line, err := h.out.ReadBytes('\n')
	var response struct{ Result json.RawMessage }
	if err != nil || json.Unmarshal(line, &response) != nil || json.Unmarshal(response.Result, result) != nil {
		return errors.Join(err, fmt.Errorf("%s was answered with %.2000q", method, line))
	}
	return nil
}

// audit times one call, and fails unless its verdict is right.
func (h *mcpHost) audit(s snippet) (time.Duration, error) {
	var result struct{ StructuredContent checked }
	began := time.Now()
	err := h.ask("tools/call", map[string]any{"name": "audit_code", "arguments": map[string]string{"code": s.code}}, &result)
	took := time.Since(began)
	if fault := result.StructuredContent.fault(s); err == nil && fault != "" {
		err = fmt.Errorf("%s %s:\n%s\n%+v", s.name, fault, s.code, result)
	}
	return took, err
}

func (h *mcpHost) close() error { return errors.Join(h.in.Close(), h.server.Wait()) }
