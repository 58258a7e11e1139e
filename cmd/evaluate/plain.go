package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/securego/gosec/v2"
	"github.com/securego/gosec/v2/analyzers"
	"github.com/securego/gosec/v2/rules"
	"golang.org/x/tools/go/packages"

	"harness/instruments/golang/wordlist"
	"harness/instruments/panel"
	"harness/instruments/python"
)

// layOut writes each sample into a folder of its own, named by its number, in a new temporary folder.
func layOut(samples []sample, file string) (string, error) {
	root, err := os.MkdirTemp("", "evaluate")
	if err != nil {
		return "", err
	}
	for n, s := range samples {
		dir := filepath.Join(root, strconv.Itoa(n))
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, file), []byte(s.code), 0o600)); err != nil {
			return "", errors.Join(err, os.RemoveAll(root))
		}
	}
	return root, nil
}

// plainBandit runs the pinned bandit command with its default settings, and takes its own CWEs.
func plainBandit(ctx context.Context, interpreter string, samples []sample) (column, error) {
	cacheDir, err := panel.CacheDir()
	if err != nil {
		return column{}, err
	}
	tools := python.New(python.Options{CacheDir: cacheDir})
	defer tools.Close()
	root, err := layOut(samples, "sample.py")
	if err != nil {
		return column{}, err
	}
	defer os.RemoveAll(root)
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, interpreter, "-P", "-m", "bandit", "--quiet", "--exit-zero", "--format", "json", "--recursive", root)
	command.Env, command.Stderr = append(os.Environ(), "PYTHONPATH="+tools.ToolsDir()), &stderr
	output, err := command.Output()
	if err != nil {
		return column{}, fmt.Errorf("bandit failed (%w): run \"harness doctor --install\"\n%s", err, &stderr)
	}
	var report struct {
		Metrics map[string]json.RawMessage
		Errors  []struct{ Filename string }
		Results []struct {
			Filename string
			CWE      struct{ ID int } `json:"issue_cwe"`
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return column{}, fmt.Errorf("reading bandit's report: %w", err)
	}
	cwes := map[string][]int{}
	for _, result := range report.Results {
		cwes[result.Filename] = append(cwes[result.Filename], result.CWE.ID)
	}
	for _, failure := range report.Errors {
		delete(report.Metrics, failure.Filename)
	}
	plain := column{tool: "bandit"}
	for n := range samples {
		path := filepath.Join(root, strconv.Itoa(n), "sample.py")
		plain.readings = append(plain.readings, reading{measured: report.Metrics[path] != nil, cwes: cwes[path]})
	}
	return plain, nil
}

// plainGosec runs gosec's library with its default rules, and takes its own CWEs.
func plainGosec(ctx context.Context, modules []string, samples []sample) (column, error) {
	root, err := layOut(samples, "sample.go")
	if err != nil {
		return column{}, err
	}
	defer os.RemoveAll(root)
	// Only the set's own requirements are fetched, never what a sample imports.
	get := []string{"get", "golang.org/x/crypto/..."}
	for _, module := range modules {
		get = append(get, strings.Replace(module, "@", "/...@", 1))
	}
	for _, args := range [][]string{{"mod", "init", "samples"}, get} {
		command := exec.CommandContext(ctx, "go", args...)
		command.Dir = root
		if output, err := command.CombinedOutput(); err != nil {
			return column{}, fmt.Errorf("preparing a module for gosec: go %s: %w\n%s", args[0], err, output)
		}
	}
	plain := column{tool: "gosec"}
	for n := range samples {
		config := &packages.Config{Context: ctx, Mode: gosec.LoadMode, Dir: root, BuildFlags: []string{"-trimpath"}}
		loaded, err := packages.Load(config, "./"+strconv.Itoa(n))
		if err != nil {
			return column{}, fmt.Errorf("loading %s for gosec: %w", samples[n].name, err)
		}
		plain.readings = append(plain.readings, gosecReading(loaded))
	}
	return plain, nil
}

func gosecReading(loaded []*packages.Package) reading {
	if len(loaded) != 1 || loaded[0].IllTyped {
		return reading{}
	}
	wordlist.Load()
	scanner := gosec.NewAnalyzer(gosec.NewConfig(), false, false, false, 1, log.New(io.Discard, "", 0))
	scanner.LoadRules(rules.Generate(false).RulesInfo())
	scanner.LoadAnalyzers(analyzers.Generate(false).AnalyzersInfo())
	scanner.CheckRules(loaded[0])
	scanner.CheckAnalyzers(loaded[0])
	issues, stats, _ := scanner.Report()
	r := reading{measured: stats.NumFiles > 0}
	for _, issue := range issues {
		cwe := 0 // A finding with none still counts as "any finding".
		if issue.Cwe != nil {
			cwe, _ = strconv.Atoi(issue.Cwe.ID)
		}
		r.cwes = append(r.cwes, cwe)
	}
	return r
}
