package script

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestASnapshotHoldsEveryModuleThatARunCanReach(t *testing.T) {
	dir := t.TempDir()
	for name, source := range map[string]string{
		"mine.lua": `local p = params { style = "terse" }
			local name = task.lang .. "_notes"
			require(name)
			model_chat("x")
			require "late"; require(p.style); require("tips." .. task.lang)`,
		"go_notes.lua": "", "python_notes.lua": "", "terse.lua": "", "other.lua": "", "unused.lua": "",
		"late.lua": `require "lib.rank"`, "tips/go.lua": "", "tips/python.lua": "",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	strategy, err := Load(filepath.Join(dir, "mine.lua"))
	if err != nil {
		t.Fatal(err)
	}
	sources, _, err := strategy.Snapshot(t.Context(), nil, map[string]string{"style": "other"})
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(slices.Sorted(maps.Keys(sources)), " ")
	if want := "go_notes late lib.rank mine.lua other python_notes tips.go tips.python"; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}

	// What was restored depends on no file, and on no shipped module that it did not store.
	restored, err := Restore("mine", sources)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := restored.module("late"); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"unused", "lib.prompt"} {
		if _, err := restored.module(name); err == nil || !strings.Contains(err.Error(), "not stored") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
