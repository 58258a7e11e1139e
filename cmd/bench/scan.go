package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"harness/instruments/repo"
)

const (
	// treeFiles is how many files of each language the timed tree has.
	treeFiles   = 1000
	packageSize = 10
	largeLines  = 500_000
)

// scan compares a cold scan with the gosec and bandit commands on one tree, and a rescan with the cold scan.
func scan(ctx context.Context, w *workspace) ([]figure, error) {
	gosec, err := w.installGosec(ctx)
	if err != nil {
		return nil, fmt.Errorf("installing gosec: %w", err)
	}
	python, err := w.pythonWith(ctx, "bandit", "instruments/python/requirements.txt")
	if err != nil {
		return nil, err
	}
	var t *tree
	var cold, base time.Duration
	// The first pass only compiles the imports and self-tests the instruments, on another tree.
	for _, n := range []int{sampleSize, treeFiles} {
		if t, err = w.plant(n); err != nil {
			return nil, err
		}
		if cold, err = w.scan(ctx, t, nil); err != nil {
			return nil, err
		}
		if base, err = t.scanWith(ctx, gosec, filepath.Join(filepath.Dir(python), "bandit")); err != nil {
			return nil, err
		}
	}
	// The edit plants a flaw in a safe file, so that a stale answer is a wrong one.
	fresh, err := generate("go", 1)
	if err != nil {
		return nil, err
	}
	t.edited, t.files[2].code, t.files[2].cwe = t.files[2].name, asLibrary(fresh[0].code, 2), fresh[0].cwe
	if err := t.save(t.files[2]); err != nil {
		return nil, err
	}
	again, err := w.scan(ctx, t, nil)
	return []figure{
		{name: "Cold scan / gosec + bandit", unit: "s", value: cold.Seconds(), baseline: base.Seconds(), target: 1},
		{name: "Rescan after one edit / cold scan", unit: "s", value: again.Seconds(), baseline: cold.Seconds(), target: 1.0 / 10},
	}, err
}

// scanMemory measures the peak memory of a cold scan of a large tree, workers included.
func scanMemory(ctx context.Context, w *workspace) ([]figure, error) {
	t, err := w.plant(treeFiles)
	for err == nil && t.lines < largeLines {
		t, err = w.plant(len(t.files)/2*largeLines/t.lines + packageSize)
	}
	if err != nil {
		return nil, err
	}
	var memory peak
	_, err = w.scan(ctx, t, memory.watch(ctx, 50*time.Millisecond))
	return []figure{{name: "Peak memory, scan of 500,000 lines / 1 GiB", unit: "MiB", value: memory.mib(), baseline: 1024, target: 1}}, err
}

// tree is a module with as many Python files as Go files.
type tree struct {
	dir, edited string
	files       []snippet
	lines       int
}

func (w *workspace) plant(n int) (*tree, error) {
	dir, err := w.write(snippet{name: "go.mod", code: "module tree\n\ngo 1.26\n"})
	if err != nil {
		return nil, err
	}
	t := &tree{dir: dir}
	for _, lang := range []string{"go", "python"} {
		snippets, err := generate(lang, n)
		if err != nil {
			return nil, err
		}
		for i, s := range snippets {
			if s.name = fmt.Sprintf("%s%04d/%s", lang, i/packageSize, s.name); lang == "go" {
				s.code = asLibrary(s.code, i)
			}
			if err := t.save(s); err != nil {
				return nil, err
			}
			t.files, t.lines = append(t.files, s), t.lines+strings.Count(s.code, "\n")
		}
	}
	return t, nil
}

// asLibrary lets the ith Go snippet share a package with others.
func asLibrary(code string, i int) string {
	return strings.NewReplacer("package main", "package service", "func main()", fmt.Sprintf("func Run%d()", i)).Replace(code)
}

func (t *tree) save(s snippet) error {
	name := filepath.Join(t.dir, s.name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(s.code), 0o600)
}

// scan times "harness scan", and fails unless it read every file and reported on every flawed one.
func (w *workspace) scan(ctx context.Context, t *tree, watch watcher) (time.Duration, error) {
	p := command(ctx, t.dir, w.harness(), "scan", "--json")
	p.reportsFindings, p.watch = true, watch
	if err := p.run(); err != nil {
		return 0, err
	}
	var result repo.Result
	if err := json.Unmarshal(p.stdout.Bytes(), &result); err != nil {
		return 0, fmt.Errorf("reading the scan: %w", err)
	}
	files, found := map[string]repo.File{}, map[string][]int{}
	for _, f := range result.Files {
		files[f.Path] = f
	}
	// In a program no input reaches a function that nothing calls, so some planted flaws are only advisories.
	for _, f := range slices.Concat(result.Findings, result.Advisories) {
		found[f.Path] = append(found[f.Path], f.CWE)
	}
	for _, s := range t.files {
		// Scanners name a weakness in their own ways, so only the edit must have the very CWE.
		missed := s.cwe != 0 && len(found[s.name]) == 0 || s.name == t.edited && !slices.Contains(found[s.name], s.cwe)
		if files[s.name].Status != repo.Read || missed {
			return 0, fmt.Errorf("%s should be read, with CWE-%d: got %+v and %v", s.name, s.cwe, files[s.name], found[s.name])
		}
	}
	return p.took, nil
}

// scanWith times the two commands in turn, and fails unless they read the tree.
func (t *tree) scanWith(ctx context.Context, gosecPath, banditPath string) (time.Duration, error) {
	gosec := command(ctx, t.dir, gosecPath, "-fmt", "json", "./...")
	bandit := command(ctx, t.dir, banditPath, "--quiet", "--format", "json", "--recursive", ".")
	gosec.reportsFindings, bandit.reportsFindings = true, true
	took, err := runAll(gosec, bandit)
	if err != nil {
		return 0, err
	}
	var report struct {
		Stats           struct{ Files, Found int }
		Errors, Results []any
	}
	if json.Unmarshal(gosec.stdout.Bytes(), &report) != nil || report.Stats.Files != len(t.files)/2 || report.Stats.Found == 0 {
		return 0, fmt.Errorf("gosec did not scan the tree:\n%.2000s", &gosec.stdout)
	}
	if json.Unmarshal(bandit.stdout.Bytes(), &report) != nil || len(report.Errors) > 0 || len(report.Results) == 0 {
		return 0, fmt.Errorf("bandit did not scan the tree:\n%.2000s", &bandit.stdout)
	}
	return took, nil
}
