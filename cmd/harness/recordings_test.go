package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"harness/instruments/spell"
	"harness/runtime/engine"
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

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// A real model's replies, through the real script and instruments. To renew them, see record.sh.
func TestRealRecordingsReplayToTheSameVerdicts(t *testing.T) {
	specs, _ := filepath.Glob("../../testdata/specs/*.md")
	var got strings.Builder
	for _, spec := range specs {
		name := strings.TrimSuffix(filepath.Base(spec), ".md")
		result := runJSON(t, "repair", spec, "--replay", "../../testdata/recordings/"+name+".jsonl")
		fmt.Fprintf(&got, "%s, %s: %s\n", name, spell.Count(result.ModelCalls, "call"), result.Note)
	}
	if want, err := os.ReadFile("../../testdata/recordings/verdicts.txt"); err != nil || got.String() != string(want) {
		t.Errorf("verdicts.txt (%v) should read:\n%s", err, &got)
	}
}

func TestKeptRepliesNameNoFolderOfTheirMachine(t *testing.T) {
	const plant = `import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("""UPDATE harness_manifest SET manifest = replace(replace(manifest,
    '"path":"', '"path":"/planted/'), '"suite_reference":"', '"suite_reference":"/planted/')""")
db.commit()`
	from, to := t.TempDir(), t.TempDir()
	steps := `cp ../../testdata/study/replies/experiment.db "$1" && python3 -c "$3" "$1/experiment.db" &&
		sh ../../testdata/recordings/keep-replies.sh "$1" "$2"`
	if printed, err := exec.Command("sh", "-c", steps, "sh", from, to, plant).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	for dir, want := range map[string]bool{from: true, to: false} {
		data, err := os.ReadFile(filepath.Join(dir, "experiment.db"))
		if err != nil || bytes.Contains(data, []byte("/planted/")) != want || !bytes.Contains(data, []byte("scanners-only.yaml")) {
			t.Errorf("%s: %v; want the folder in it: %t", dir, err, want)
		}
	}
}
