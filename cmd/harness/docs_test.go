package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/model/modeltest"
)

func runJSON(t *testing.T, args ...string) engine.Result {
	t.Helper()
	cmd := exec.Command("harness", append([]string{"run", "--json", "--config", os.DevNull}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	var result engine.Result
	if err := json.Unmarshal(stdout, &result); err != nil || result.Stop != engine.Returned {
		t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return result
}

func blocks(t *testing.T, path, label string) []string {
	text, err := os.ReadFile(filepath.Join("../..", path))
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, match := range regexp.MustCompile("(?ms)^```"+label+"\n(.*?)^```").FindAllSubmatch(text, -1) {
		all = append(all, string(match[1]))
	}
	if len(all) == 0 {
		t.Fatalf("%s has no %s block", path, label)
	}
	return all
}

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestStrategiesInTheManualRun(t *testing.T) {
	spec := save(t, "spec.md", blocks(t, "docs/tutorial.md", "markdown")[0])
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/lua.md"} {
		for _, source := range blocks(t, page, "lua") {
			if strings.HasPrefix(source, "return function") {
				continue // A module, not a strategy.
			}
			server := modeltest.Func(t, func(r modeltest.Request) modeltest.Response {
				call := `subprocess.call("ping " + host, shell=True)`
				if strings.Contains(r.Prompt(), "CWE-78") {
					call = `subprocess.call(["ping", "--", host])`
				}
				return modeltest.Response{Text: "```python\nimport subprocess\ndef ping(host):\n    return " + call + "\n```"}
			})
			want := verdict.Residual
			if strings.Contains(source, "revise") {
				want = verdict.Clean
			}
			if result := runJSON(t, save(t, "mine.lua", source), spec, "--model-url", server.URL, "--model", "m"); result.Status != want {
				t.Errorf("%s: %s, want %s:\n%s", page, result.Note, want, source)
			}
		}
	}
}

func TestSettingsInTheManualLoad(t *testing.T) {
	for _, text := range blocks(t, "docs/configuration.md", "yaml") {
		if file, err := (configSource{save(t, configName, text), true}).read(); err != nil || len(file.Models) == 0 {
			t.Errorf("%v:\n%s", err, text)
		}
	}
}

// A real model's replies, through the real script and instruments. To renew them, see record.sh.
func TestRealRecordingsReplayToTheSameVerdicts(t *testing.T) {
	specs, _ := filepath.Glob("../../testdata/specs/*.md")
	var got strings.Builder
	for _, spec := range specs {
		name := strings.TrimSuffix(filepath.Base(spec), ".md")
		result := runJSON(t, "repair", spec, "--replay", "../../testdata/recordings/"+name+".jsonl")
		fmt.Fprintf(&got, "%s, %s: %s\n", name, plural(result.ModelCalls, "call"), result.Note)
	}
	if want, err := os.ReadFile("../../testdata/recordings/verdicts.txt"); err != nil || got.String() != string(want) {
		t.Errorf("verdicts.txt (%v) should read:\n%s", err, &got)
	}
}
