package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

const recallTarget = 65

// securityEval measures recall on SecurityEval's flawed samples. It has no safe ones.
func (e *evaluation) securityEval(ctx context.Context, dir string) (bool, error) {
	samples, err := readSecurityEval(filepath.Join(dir, "dataset.jsonl"))
	if err != nil {
		return false, err
	}
	columns, err := e.compare(ctx, verdict.Python, samples)
	if err != nil {
		return false, err
	}
	e.row("SecurityEval, recall", columns[0].tool, columns[1].tool)
	for _, same := range matchings {
		ours, _ := columns[0].tally(samples, same, every)
		plain, _ := columns[1].tally(samples, same, every)
		e.row(same.name, ours, plain)
	}
	e.footnotes(samples, columns, related)
	found, _ := columns[0].tally(samples, related, every)
	return e.judge("Recall, "+related.name, found.percent(), recallTarget), nil
}

func readSecurityEval(path string) ([]sample, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("%w: name a checkout of s2e-lab/SecurityEval", err)
	}
	var samples []sample
	for n, line := range strings.Split(strings.TrimSpace(text), "\n") {
		var row struct {
			ID   string
			Code string `json:"Insecure_code"`
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			return nil, fmt.Errorf("%s:%d: %w: restore the file", path, n+1, err)
		}
		number, _, _ := strings.Cut(strings.TrimPrefix(row.ID, "CWE-"), "_")
		cwe, err := strconv.Atoi(number)
		if err != nil || row.Code == "" {
			return nil, fmt.Errorf(`%s:%d: a row needs Insecure_code, and an ID that starts with "CWE-": restore the file`, path, n+1)
		}
		samples = append(samples, sample{name: row.ID, code: row.Code, cwe: cwe, flawed: true})
	}
	return samples, nil
}
