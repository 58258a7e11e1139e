package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"
)

// pythonBatch compares a check of many Python files with py_compile and bandit on each.
func pythonBatch(ctx context.Context, w *workspace) ([]figure, error) {
	python, err := w.pythonWith(ctx, "bandit", "instruments/python/requirements.txt")
	if err != nil {
		return nil, err
	}

	tools := func(s snippet) (time.Duration, error) {
		dir, err := w.write(s)
		if err != nil {
			return 0, err
		}
		bandit := command(ctx, dir, filepath.Join(filepath.Dir(python), "bandit"), "--quiet", "--format", "json", s.name)
		bandit.reportsFindings = true
		took, err := runAll(command(ctx, dir, python, "-m", "py_compile", s.name), bandit)
		if err != nil {
			return 0, err
		}
		var report struct{ Errors, Results []any }
		err = json.Unmarshal(bandit.stdout.Bytes(), &report)
		if err != nil || len(report.Errors) > 0 || (s.cwe != 0 && len(report.Results) == 0) {
			return 0, fmt.Errorf("bandit did not scan %s:\n%s%s", s.name, &bandit.stderr, &bandit.stdout)
		}
		return took, nil
	}
	return w.batch(ctx, "python", tools, figure{name: "Python snippet / py_compile + bandit", target: 1.0 / 15})
}

// pythonWith installs requirements in a kept environment. It returns the environment's own interpreter, since a
// version manager's shim would slow a baseline.
func (w *workspace) pythonWith(ctx context.Context, name string, requirements ...string) (string, error) {
	venv := filepath.Join(w.build, name)
	python, install := filepath.Join(venv, "bin", "python"), []string{"-m", "pip", "install"}
	for _, file := range requirements {
		install = append(install, "--requirement", file)
	}
	if _, err := runAll(command(ctx, "", "python3", "-m", "venv", venv), command(ctx, "", python, install...)); err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	return python, nil
}
