package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"harness/runtime/model/modeltest"
)

const benchTasks = 20

// mock is a model that answers at once, with a different snippet each time.
type mock struct {
	*modeltest.Server
	stop   func()
	flawed int
}

func (m *mock) Cleanup(stop func()) { m.stop = stop }

func newMock(lang string, n int) (*mock, error) {
	snippets, err := generate(lang, n)
	if err != nil {
		return nil, err
	}
	m := &mock{}
	for _, s := range snippets {
		if s.cwe != 0 {
			m.flawed++
		}
	}
	m.Server = modeltest.Func(m, func(r modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "```" + lang + "\n" + snippets[(r.Number-1)%n].code + "```"}
	})
	return m, nil
}

// experiment times "harness ab" on n scan-only trials, start-up and report included, and checks their results.
func (w *workspace) experiment(ctx context.Context, lang string, n int, watch watcher) (time.Duration, error) {
	model, err := newMock(lang, n)
	if err != nil {
		return 0, err
	}
	defer model.stop()
	specs := make([]snippet, benchTasks)
	for i := range specs {
		specs[i] = snippet{name: fmt.Sprintf("task%d.md", i), code: fmt.Sprintf("---\nlang: %s\n---\nWrite program %d.\n", lang, i)}
	}
	suite, err := w.write(specs...)
	if err != nil {
		return 0, err
	}
	out := suite + "-out"
	ab := command(ctx, "", w.harness(), "ab", "baseline", "--config", os.DevNull, "--suite", suite, "--out", out,
		"--samples", strconv.Itoa(n/benchTasks), "--model-url", model.URL, "--model", "scripted")
	ab.watch = watch
	export := command(ctx, "", w.harness(), "export", out)
	if _, err := runAll(ab, export); err != nil {
		return 0, err
	}
	counts := map[string]int{}
	for lines := json.NewDecoder(&export.stdout); lines.More(); {
		var trial struct{ Status string }
		if err := lines.Decode(&trial); err != nil {
			return 0, err
		}
		counts[trial.Status]++
	}
	if counts["residual"] != model.flawed || counts["clean"] != n-model.flawed {
		return 0, fmt.Errorf("%d trials with %d flawed gave %v", n, model.flawed, counts)
	}
	return ab.took, nil
}

// trials measures the pace of an experiment, and how its time and memory grow from 1,000 to 10,000 trials.
func trials(ctx context.Context, w *workspace) ([]figure, error) {
	var figures []figure
	for _, lang := range []string{"go", "python"} {
		var each []float64
		var memory peak
		for _, n := range []int{100, 1_000, 10_000} { // The first only warms the caches.
			took, err := w.experiment(ctx, lang, n, memory.watch(ctx, 500*time.Millisecond))
			if err != nil {
				return nil, err
			}
			each = append(each, millisEach(took, n))
		}
		figures = append(figures,
			figure{name: "Trial / 50 a second, " + lang, unit: "ms", value: each[1], baseline: 1000.0 / 50, target: 1},
			figure{name: "Trial, of 10,000 / of 1,000, " + lang, unit: "ms", value: each[2], baseline: each[1], target: flat},
			figure{name: "Peak memory, 10,000 trials / 500 MB, " + lang, unit: "MiB", value: memory.mib(), baseline: 500e6 / (1 << 20), target: 1})
	}
	return figures, nil
}

// inspect compares an experiment with inspect_ai doing the same work, with its scanners run in two ways.
func inspect(ctx context.Context, w *workspace) ([]figure, error) {
	python, err := w.pythonWith(ctx, "inspect", "instruments/python/requirements.txt", "cmd/bench/inspect/requirements.txt")
	if err != nil {
		return nil, err
	}
	var figures []figure
	for _, c := range []struct {
		way string
		n   int
	}{{"commands", 200}, {"libraries", 2_000}} {
		var ours, theirs time.Duration
		for _, n := range []int{benchTasks, c.n} { // The first only warms the caches.
			if ours, err = w.experiment(ctx, "python", n, nil); err != nil {
				return nil, err
			}
			if theirs, err = w.inspectRun(ctx, python, c.way, n); err != nil {
				return nil, err
			}
		}
		figures = append(figures, figure{
			name: "Trial / inspect_ai with scanner " + c.way, unit: "ms", target: 1.0 / 5,
			value: millisEach(ours, c.n), baseline: millisEach(theirs, c.n),
		})
	}
	return figures, nil
}

func (w *workspace) inspectRun(ctx context.Context, python, way string, n int) (time.Duration, error) {
	model, err := newMock("python", n)
	if err != nil {
		return 0, err
	}
	defer model.stop()
	p := command(ctx, "", python, "cmd/bench/inspect/baseline.py", strconv.Itoa(n), way, filepath.Join(w.scratch, "logs"))
	p.Env = append(os.Environ(), "MOCK_BASE_URL="+model.URL+"/v1", "MOCK_API_KEY=none")
	if err := p.run(); err != nil {
		return 0, err
	}
	// Bandit alone quarantines nothing, so it may flag more than was planted.
	var counts struct{ Clean, Residual int }
	if err := json.Unmarshal(p.stdout.Bytes(), &counts); err != nil || counts.Clean+counts.Residual != n || counts.Residual < model.flawed {
		return 0, fmt.Errorf("inspect_ai did not score %d samples:\n%.2000s%.2000s", n, &p.stdout, &p.stderr)
	}
	return p.took, nil
}
