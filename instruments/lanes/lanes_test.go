package lanes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harness/instruments/lanes"
	"harness/instruments/panel"
	"harness/instruments/rule"
	"harness/instruments/verdict"
)

func audit(t *testing.T, files map[string]string) *panel.Panel {
	t.Helper()
	t.Setenv("HARNESS_CACHE_DIR", t.TempDir())
	options := panel.Options{Audit: true}
	if files != nil {
		options.Profile = t.TempDir()
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(options.Profile, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, err := panel.Standard(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func TestEveryFormatPassesItsSelfTestsAndControls(t *testing.T) {
	p := audit(t, nil)
	for _, format := range verdict.Formats() {
		if gaps := verdict.Gaps(p.SelfTest(t.Context(), format)); gaps != "" {
			t.Errorf("%s: %s", format, gaps)
		}
		policy, err := p.Library().Policy(format)
		if err != nil {
			t.Fatal(err)
		}
		for _, result := range p.TestControls(t.Context(), policy.Controls) {
			if result.Status != verdict.TestsPassed {
				t.Error(result)
			}
		}
		if _, err := verdict.ParseLanguage(string(format)); err == nil {
			t.Errorf("the loop accepts %s", format)
		}
	}
}

func TestFilesAreClaimedByNameExtensionOrStart(t *testing.T) {
	for want, files := range map[verdict.Language][]string{
		verdict.Dockerfile:  {"Dockerfile", "a/Dockerfile.dev", "api.dockerfile", "Containerfile"},
		verdict.Compose:     {"compose.yaml", "a/docker-compose.prod.yml"},
		verdict.SQL:         {"db/001.SQL"},
		verdict.Shell:       {"a.sh", "run|#!/usr/bin/env bash\n", "run|#!/bin/sh -e"},
		verdict.Credentials: {".env", ".env.production", "prod.env", ".npmrc", ".aws/credentials", "a.tfstate.backup", "id|-----BEGIN EC PRIVATE KEY-----"},
		"":                  {".env.example", "sample.env", "dockerfile.go", "Dockerfile.md", "Dockerfile.dockerignore", "composer.yml", "run|#!/usr/bin/fish", "a.json"},
	} {
		for _, file := range files {
			name, head, _ := strings.Cut(file, "|")
			if got, claimed := lanes.Claim(name, []byte(head)); got != want || claimed != (want != "") {
				t.Errorf("%q is claimed as %q, want %q", file, got, want)
			}
		}
	}
}

func TestWhatCannotBeReadIsUnmeasuredAndNeverQuoted(t *testing.T) {
	bomb := "x-0: &a0 {k: v}\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d {<<: [*a%[2]d, *a%[2]d, *a%[2]d]}\n", i, i-1)
	}
	p := audit(t, nil)
	for i, c := range []struct{ name, text string }{
		{"a.sh", "echo 'hunter2"},
		{"a.sh", "a\x00b"},
		{"a.sh", strings.Repeat("$(", 400_000)},
		{"a.sh", strings.Repeat("a|", 20_000) + "a"},
		{"a.sh", "sh -c 'if hunter2'"},
		{"Dockerfile", "FROM a\nENV A=b hunter2\nUSER app"},
		{"Dockerfile", "FROM a\nUSER app\nRUN <<EOF\nhunter2"},
		{"Dockerfile", "FROM a\nUSER app\nSHELL [\"pwsh\"]\nRUN iwr a | iex"},
		{"Dockerfile", "FROM a\nUSER app\nRUN " + strings.Repeat("${a:-\\\n", 100_000)},
		{"compose.yml", "services: *hunter2"},
		{"compose.yml", "services: [hunter2]"},
		{"compose.yml", "services:\n  a:\n    image: x\n  user: hunter2"},
		{"compose.yml", "services:\n  a:\n    image: x\nhunter2: {privileged: true}"},
		{"compose.yml", "services: {a: {user: '${hunter2'}}"},
		{"compose.yml", "services: &a {<<: *a}"},
		{"compose.yml", bomb + "services: {a: *a29}"},
		{"compose.yml", strings.Repeat("[", 100_000)},
		{"compose.yml", "x-a: &a {dns: [" + strings.Repeat("a,", 2000) + "]}\nservices:\n" + strings.Repeat("  s: *a\n", 100)},
		{"a.sql", "SELECT 1 /* hunter2"},
		{".env", "A=b\nsome hunter2 here"},
		{"a.tfstate", strings.Repeat("[", 100_000)},
	} {
		format, _ := lanes.Claim(c.name, nil)
		v := p.Judge(t.Context(), format, c.name, c.text)
		if v.Status != verdict.Unmeasured || !strings.Contains(v.Note, "cannot be parsed") || strings.Contains(v.Note, "hunter2") || strings.Contains(v.Note, "crashed") {
			t.Errorf("case %d, %s: %s", i, c.name, v.Note)
		}
	}
}

func TestTheDeclaredDeploymentDecidesWhichPortsAreFindings(t *testing.T) {
	const file = "services:\r\n  a:\r\n    ports:\r\n      - 80:80\r\n      - 5432:5432\r\n    user: root\r\n"
	for _, c := range []struct {
		profile map[string]string
		want    []string
	}{
		{nil, []string{"published-database-port:5 high", "runs-as-root:6 medium"}},
		{map[string]string{"profile.yaml": "deployment: private-network"},
			[]string{"deployment-contradicted:4 high", "deployment-contradicted:5 high", "runs-as-root:6 medium"}},
		{map[string]string{"root.compose": file, "profile.yaml": `layers:
  - tier: project
    reweight: [{rule: published-database-port, severity: low, reason: r}]
    suppress: [{rule: runs-as-root, justification: j, control: root.compose}]`}, []string{"published-database-port:5 low"}},
	} {
		var got []string
		for _, f := range audit(t, c.profile).Judge(t.Context(), verdict.Compose, "compose.yml", file).Findings {
			got = append(got, fmt.Sprintf("%s:%d %s", f.Rule, f.Line, f.Severity))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestComposeNeverReadsTheEnvironment(t *testing.T) {
	t.Setenv("RUN_AS", "root")
	v := audit(t, nil).Judge(t.Context(), verdict.Compose, "compose.yml", "include: [missing.yml]\nservices: {a: {user: $RUN_AS, env_file: missing}}")
	if v.Status != verdict.Clean {
		t.Error(v.Note)
	}
}

func TestARuleThatTheMatcherCannotRunFailsTheRules(t *testing.T) {
	set := &rule.Set{Detectors: map[string]rule.Detector{"ours": {Taint: []rule.Taint{{}}}}}
	report := lanes.New(verdict.Shell, set).Measure(t.Context(), verdict.Snippet(verdict.Shell, "true"))
	if gaps := verdict.Gaps(report.Instruments); !strings.Contains(gaps, "ours cannot run") {
		t.Errorf("gaps: %q", gaps)
	}
}
