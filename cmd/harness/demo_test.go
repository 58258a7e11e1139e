package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheDemoRepairsCodeAndLeavesAReport(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	cmd := exec.Command("sh", "../../testdata/demo/run.sh", "harness", out)
	cmd.Env = append(os.Environ(), "SECURE_HARNESS_MODEL_URL=", "XDG_CONFIG_HOME="+out)
	printed, err := cmd.CombinedOutput()
	for _, want := range []string{"replays a recording", "CWE-916", "1 problem fixed", "\nclean: ", "Difference from baseline"} {
		if err != nil || !strings.Contains(string(printed), want) {
			t.Fatalf("%v: want %q in:\n%s", err, want, printed)
		}
	}
	if strings.Contains(string(printed), "holds no reply") {
		t.Errorf("the stored replies are out of date: run record.sh\n%s", printed)
	}
	if page, err := os.ReadFile(filepath.Join(out, "report.html")); err != nil || !strings.Contains(string(page), "guided") {
		t.Errorf("the report lacks an arm: %v", err)
	}
}
