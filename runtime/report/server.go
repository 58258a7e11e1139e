package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"harness/runtime/stats"
	"harness/runtime/trial"
)

const tasksPerPage = 50

// viewer serves an experiment, and reads it again only when it has changed.
type viewer struct {
	reader  trial.Reader
	control string
	// started tells this server's revisions from those of an earlier one on the same port.
	started int64

	mu       sync.Mutex
	current  *experiment
	revision int64
}

// NewHandler serves a page that follows the experiment as it runs. It checks no client: runtime/serve does that.
func NewHandler(ctx context.Context, reader trial.Reader, control string) (http.Handler, error) {
	v := &viewer{reader: reader, control: control, started: time.Now().UnixNano()}
	if _, _, err := v.read(ctx); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", v.page)
	mux.HandleFunc("GET /trial/{task}/{arm}/{sample}", v.trial)
	policy := page{Live: true}.Policy() + "; frame-ancestors 'none'"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	}), nil
}

func (v *viewer) read(ctx context.Context) (_ *experiment, version string, _ error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	// The revision comes first: a trial that lands during the load then causes another.
	revision, err := v.reader.Revision(ctx)
	if err != nil {
		return nil, "", err
	}
	if v.current == nil || revision != v.revision {
		e, err := load(ctx, v.reader, v.control, stats.Subset{})
		if err != nil {
			return nil, "", err
		}
		v.current, v.revision = e, revision
	}
	return v.current, fmt.Sprintf("%x-%d", v.started, revision), nil
}

func (v *viewer) page(w http.ResponseWriter, r *http.Request) {
	e, version, err := v.read(r.Context())
	if err == nil && r.FormValue("seen") == version {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	respond(w, func(out io.Writer) error {
		if err != nil {
			return err
		}
		number, _ := strconv.Atoi(r.FormValue("page"))
		return templates().ExecuteTemplate(out, "page", page{experiment: e, Live: true, Version: version, Grid: e.grid(r.FormValue("filter"), number, tasksPerPage)})
	})
}

func (v *viewer) trial(w http.ResponseWriter, r *http.Request) {
	// The reader can only have clicked a trial that is already loaded.
	v.mu.Lock()
	e := v.current
	v.mu.Unlock()
	respond(w, func(out io.Writer) error {
		task, errTask := strconv.Atoi(r.PathValue("task"))
		arm, errArm := strconv.Atoi(r.PathValue("arm"))
		if errTask == nil && errArm == nil && task >= 0 && task < len(e.Rows) && arm >= 0 && arm < len(e.Arms) {
			for _, t := range e.Rows[task].Arms[arm] {
				if strconv.Itoa(t.Sample) == r.PathValue("sample") {
					return writeTrial(r.Context(), &bounded{out, fileLimits.bytes}, v.reader, t)
				}
			}
		}
		return trial.ErrNotFound
	})
}

// respond sends a whole answer or an error, never half of each.
func respond(w http.ResponseWriter, render func(io.Writer) error) {
	var out bytes.Buffer
	switch err := render(&out); {
	case errors.Is(err, trial.ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = out.WriteTo(w) // The browser has gone.
	}
}
