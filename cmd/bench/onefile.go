package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// oneFile compares a check of one Go file, start-up included, with go build, go vet and gosec.
func oneFile(ctx context.Context, w *workspace) ([]figure, error) {
	program, err := w.installGosec(ctx)
	if err != nil {
		return nil, fmt.Errorf("installing gosec: %w", err)
	}
	tools := func(s snippet) (time.Duration, error) {
		dir, err := w.writeModule(s)
		if err != nil {
			return 0, err
		}
		gosec := command(ctx, dir, program, "-fmt", "json", ".")
		gosec.reportsFindings = true
		took, err := runAll(command(ctx, dir, "go", "build"), command(ctx, dir, "go", "vet"), gosec)
		if err != nil {
			return 0, err
		}
		var report struct{ Stats struct{ Files, Found int } }
		err = json.Unmarshal(gosec.stdout.Bytes(), &report)
		if err != nil || report.Stats.Files != 1 || (s.cwe != 0 && report.Stats.Found == 0) {
			return 0, fmt.Errorf("gosec did not scan %s:\n%s%s", s.name, &gosec.stderr, &gosec.stdout)
		}
		return took, nil
	}

	var took, baseTook time.Duration
	// The first pass only warms the caches. The sides alternate, so that a busy spell slows both.
	for range 2 {
		snippets, err := generate("go", sampleSize)
		if err != nil {
			return nil, err
		}
		took, baseTook = 0, 0
		for _, s := range snippets {
			ours, err := w.check(ctx, []snippet{s}, nil)
			if err != nil {
				return nil, err
			}
			theirs, err := tools(s)
			if err != nil {
				return nil, err
			}
			took, baseTook = took+ours, baseTook+theirs
		}
	}
	return []figure{{
		name: "One Go file / go build + go vet + gosec", unit: "ms", target: 1.0 / 3,
		value: millisEach(took, sampleSize), baseline: millisEach(baseTook, sampleSize),
	}}, nil
}

// installGosec returns the gosec command of the version that the harness links.
func (w *workspace) installGosec(ctx context.Context) (string, error) {
	const module = "github.com/securego/gosec/v2"
	list := command(ctx, "", "go", "list", "-m", "-f", "{{.Version}}", module)
	if err := list.run(); err != nil {
		return "", err
	}
	version := strings.TrimSpace(list.stdout.String())
	program := filepath.Join(w.build, "gosec-"+version, "gosec")
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	install := command(ctx, "", "nice", "go", "install", module+"/cmd/gosec@"+version)
	install.Env = append(os.Environ(), "GOBIN="+filepath.Dir(program))
	return program, install.run()
}
