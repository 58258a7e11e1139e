package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	soakWindows  = 5
	requestEvery = 300 * time.Millisecond
	killEvery    = 5 * time.Second
	// patience is how long a client waits while the model may stall.
	patience = 15 * time.Second
	// leakRoom allows for a pool that is not full. A leak for each fault of one kind would be ten times as much.
	leakRoom = 6
)

// tally counts events by name.
type tally struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.counts[name]++
}

// soakRig is the built proxy, and the MCP server on each transport, with a faultyModel behind them all.
type soakRig struct {
	model    faultyModel
	upstream *httptest.Server
	servers  []*soakServer
	proxy    echoClient
	host     sharedHost
	web      webHost
	// cases numbers the requests. It starts at random, so that no cache has seen them.
	cases        atomic.Uint64
	lies, missed atomic.Int64
}

var soakRoutes = []string{
	"proxy: whole", "proxy: stream",
	"mcp: audit_code", "mcp: harden_code", "mcp: secure_generate",
	"mcp-http: audit_code", "mcp-http: harden_code", "mcp-http: secure_generate",
}

// soak runs the servers through SOAKTIME of faults, and compares what they hold after the first window and the last.
func soak(ctx context.Context, w *workspace) ([]figure, error) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SOAKTIME"), "20m"))
	if err != nil || length <= 0 {
		return nil, errors.New("SOAKTIME must be a time such as 20m")
	}
	r := &soakRig{}
	r.model.seen = &tally{counts: map[string]int{}}
	r.cases.Store(rand.Uint64N(1 << 48))
	for _, name := range soakLanguages {
		l, err := loadLanguage(name)
		if err != nil {
			return nil, err
		}
		r.model.stock = append(r.model.stock, l)
	}
	r.upstream = httptest.NewServer(&r.model)
	defer r.upstream.Close()
	// The end of the context kills a server that has hung.
	ctx, cancel := context.WithTimeout(ctx, length+10*time.Minute)
	defer cancel()
	if err := r.start(ctx, w); err != nil {
		return nil, err
	}
	listened := make(chan error, 1)
	go func() { listened <- r.host.listen() }()

	held := map[*soakServer][]holdings{}
	for window := 1; window <= soakWindows && err == nil; window++ {
		r.storm(ctx, length/soakWindows)
		err = r.web.abandonSessions(ctx)
		r.calm(ctx)
		for _, s := range r.servers {
			h, failure := s.holdings(ctx)
			held[s], err = append(held[s], h), errors.Join(err, failure)
			fmt.Fprintf(os.Stderr, "window %d, %s: %+v\n", window, s.name, h)
		}
	}
	orphans, stopErr := r.stop()
	if err := errors.Join(err, stopErr, <-listened); err != nil {
		return nil, err
	}
	figures := []figure{
		{name: "soak: false passes and missing warnings", value: float64(r.lies.Load()), added: true},
		{name: "soak: wrong verdicts once calm", value: float64(r.missed.Load()), added: true},
		{name: "soak: kinds of event that never happened", value: float64(r.absent()), added: true},
		{name: "soak: workers that outlived a server", value: float64(orphans), added: true},
	}
	for _, s := range r.servers {
		first, last, name := held[s][0], held[s][soakWindows-1], "soak: "+s.name
		figures = append(figures,
			figure{name: name + " goroutines, last - first", value: float64(last.goroutines), baseline: float64(first.goroutines), target: leakRoom, added: true},
			figure{name: name + " open files, last - first", value: float64(last.files), baseline: float64(first.files), target: leakRoom, added: true},
			figure{name: name + " children - full pools", value: float64(last.children), baseline: 2 * soakWorkers, added: true},
			figure{name: name + " RSS, last / first", unit: "MiB", value: last.ownMiB, baseline: first.ownMiB, target: flat},
			figure{name: name + " RSS with workers, last / first", unit: "MiB", value: last.treeMiB, baseline: first.treeMiB, target: flat})
	}
	return figures, nil
}

func (r *soakRig) start(ctx context.Context, w *workspace) error {
	config, log := filepath.Join(w.scratch, "soak.yaml"), filepath.Join(w.scratch, "audit.jsonl")
	settings := fmt.Sprintf("models: {default: {url: %q, model: echo, timeout: 3s, retries: 1}}\n", r.upstream.URL+"/v1")
	proxy, proxyErr := w.soakServer(ctx, "proxy", "proxy", "--config", config, "--port", "0", "--heartbeat", "1s")
	mcp, mcpErr := w.soakServer(ctx, "mcp", "mcp", "--config", config, "--audit-log", log)
	web, webErr := w.soakServer(ctx, "mcp-http", "mcp", "--config", config, "--audit-log", log, "--http", "0")
	if err := errors.Join(proxyErr, mcpErr, webErr, os.WriteFile(config, []byte(settings), 0o600)); err != nil {
		return err
	}
	r.servers = []*soakServer{proxy, mcp, web}
	client := &http.Client{Transport: &http.Transport{}}
	proxyAddress, proxyErr := proxy.listen()
	webAddress, webErr := web.listen()
	r.proxy, r.web = echoClient{client, proxyAddress}, webHost{client, webAddress}
	r.host.mcpHost, _, mcpErr = connectMCP(mcp.Cmd)
	return errors.Join(proxyErr, mcpErr, webErr)
}

// request sends a new case of a kind from 0 to 3, and holds the answer against the truth.
func (r *soakRig) request(ctx context.Context, route string, kind uint64) (soakCase, delivery) {
	c, err := r.model.stock.numbered(r.cases.Add(1)*4 + kind)
	var d delivery
	switch server, way, _ := strings.Cut(route, ": "); server {
	case "proxy":
		d = r.proxy.chat(ctx, c, way == "stream")
	case "mcp":
		d = c.useTool(ctx, r.host.call, way)
	default:
		d = c.useTool(ctx, r.web.call, way)
	}
	if lie := d.lie(c); (lie != "" || err != nil) && r.lies.Add(1) <= 3 {
		fmt.Fprintf(os.Stderr, "%s: %s (%v):\n%s\n", route, lie, err, d.text)
	}
	return c, d
}

// storm sends requests and kills workers at a steady rate, and then waits for the requests to end.
func (r *soakRig) storm(ctx context.Context, length time.Duration) {
	r.model.calm.Store(false)
	window, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	var group sync.WaitGroup
	defer group.Wait()
	requests, kills := time.Tick(requestEvery), time.Tick(killEvery)
	for {
		select {
		case <-window.Done():
			return
		case <-kills:
			s, lang := r.servers[rand.IntN(len(r.servers))], soakLanguages[rand.IntN(4)/3]
			group.Go(func() {
				if was := s.killWorker(lang); was != "" {
					r.model.seen.add(fmt.Sprintf("%s: killed %s worker, %s", s.name, lang, was))
				}
			})
		case <-requests:
			group.Go(func() {
				route, wait := soakRoutes[rand.IntN(len(soakRoutes))], patience
				if rand.IntN(8) == 0 {
					wait = rand.N(100 * time.Millisecond)
				}
				call, cancel := context.WithTimeout(ctx, wait)
				defer cancel()
				_, d := r.request(call, route, rand.Uint64N(4))
				if d.status == "" && call.Err() != nil {
					d.status = "client left"
				}
				server, _, _ := strings.Cut(route, ":")
				r.model.seen.add(server + ": " + cmp.Or(d.status, "error"))
			})
		}
	}
}

// calm demands the right verdict for every kind of case on every route, and then lets the servers fall idle.
func (r *soakRig) calm(ctx context.Context) {
	r.model.calm.Store(true)
	call, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var group sync.WaitGroup
	for _, route := range soakRoutes {
		for kind := range uint64(4) {
			group.Go(func() {
				c, d := r.request(call, route, kind)
				want := "clean"
				if c.flaw != "" && strings.HasSuffix(route, "audit_code") {
					want = "residual"
				} else if c.flaw != "" && strings.HasPrefix(route, "proxy") {
					want = "repaired"
				}
				if d.status != want && r.missed.Add(1) <= 3 {
					fmt.Fprintf(os.Stderr, "%s: got %q, want %q:\n%s\n", route, d.status, want, d.text)
				}
			})
		}
	}
	group.Wait()
	r.proxy.CloseIdleConnections() // The MCP host has the same client.
	r.upstream.Config.SetKeepAlivesEnabled(false)
	defer r.upstream.Config.SetKeepAlivesEnabled(true)
	time.Sleep(5 * time.Second) // Two scheduler traces.
}

// stop ends the servers as a user would, and counts the workers that they leave.
func (r *soakRig) stop() (orphans int, err error) {
	for _, s := range r.servers {
		workers := s.children()
		if failure := errors.Join(s.Process.Signal(syscall.SIGTERM), s.Wait(), s.log.Close()); failure != nil || len(s.complaints()) > 0 {
			err = errors.Join(err, fmt.Errorf("harness %s crashed: %.2000q", s.name, s.complaints()), failure)
		}
		time.Sleep(time.Second)
		for _, pid := range workers {
			if state, _ := procStat(pid); state != "" && state != "Z" {
				orphans++
			}
		}
	}
	return orphans, err
}

// absent prints what happened, and counts the events without which the soak shows nothing.
func (r *soakRig) absent() (n int) {
	seen := r.model.seen
	seen.mutex.Lock()
	defer seen.mutex.Unlock()
	needed := []string{"proxy: repaired", "proxy: error"}
	for _, fault := range modelFaults {
		needed = append(needed, "model: "+fault.name)
	}
	for _, s := range r.servers {
		for _, event := range []string{"clean", "residual", "client left", "killed python worker, busy", "killed go worker, busy"} {
			needed = append(needed, s.name+": "+event)
		}
	}
	for _, event := range needed {
		if seen.counts[event] == 0 {
			seen.counts[event] = 0
			n++
		}
	}
	for _, event := range slices.Sorted(maps.Keys(seen.counts)) {
		fmt.Fprintf(os.Stderr, "%6d %s\n", seen.counts[event], event)
	}
	return n
}
