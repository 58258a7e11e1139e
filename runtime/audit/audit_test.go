package audit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func open(t *testing.T, path string) *Log {
	t.Helper()
	log, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestNoTextOfAnArgumentIsLogged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "log")
	err := open(t, path).Record(Entry{Door: "run", Tool: "t", Decision: "allow", Arguments: map[string]any{
		"password": "hunter2", "nested": map[string]any{"a": []any{"hunter2"}}, "hunter2": 1, "count": 3, "language": Plain("go"),
		"digits": json.Number(strings.Repeat("1", 1000)),
	}})
	text, _ := os.ReadFile(path)
	if err != nil || strings.Contains(string(text), "hunter2") {
		t.Fatalf("%v: %s", err, text)
	}
	for _, want := range []string{`"password":"7 bytes, sha256:f52fbd32b2b3b86f"`, `"count":3`, `"digits":"1000 bytes`, `"language":"go"`, `"time":"2`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
}

func TestWritersThatShareALogLoseNoLineAsItRotates(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	var writers sync.WaitGroup
	for writer := range 8 {
		log := open(t, path) // Each has its own lock file descriptor, as a process would.
		log.rotateAt = 6000
		writers.Go(func() {
			for i := range 25 {
				if err := log.Record(Entry{Tool: fmt.Sprint(writer, "-", i)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	seen := map[string]bool{}
	files, _ := filepath.Glob(path + ".[0-9]")
	for _, file := range append(files, path) {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || info.Size() > 6000 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			var e Entry
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatal(err)
			}
			seen[e.Tool] = true
		}
	}
	if len(seen) != 200 || len(files) < 2 {
		t.Errorf("%d lines, and %d old files", len(seen), len(files))
	}
}

func TestOnlyFourOldFilesAreKept(t *testing.T) {
	log := open(t, filepath.Join(t.TempDir(), "log"))
	log.rotateAt = 100
	for i := range 9 {
		if err := log.Record(Entry{Tool: fmt.Sprint("tool", i)}); err != nil {
			t.Fatal(err)
		}
	}
	files, _ := filepath.Glob(log.path + ".[0-9]")
	if oldest, _ := os.ReadFile(log.path + ".4"); len(files) != 4 || !strings.Contains(string(oldest), "tool4") {
		t.Errorf("%v, the oldest with %s", files, oldest)
	}
}

func TestOpenMakesALogPrivateAndRefusesWhatIsNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	open(t, path)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	if _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a folder: %v", err)
	}
}
