package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"harness/instruments/verdict"
	"harness/runtime/trial"
)

var _ trial.Reader = (*Store)(nil)

// get decodes the JSON that a query selects, and reports whether there was any.
func (s *Store) get(ctx context.Context, value any, query string, args ...any) (found bool, _ error) {
	var data []byte
	err := s.db.QueryRowContext(ctx, query, args...).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	return err == nil, s.failure(err)
}

// Manifest is the experiment's design, or ErrEmpty.
func (s *Store) Manifest(ctx context.Context) (manifest trial.Manifest, _ error) {
	found, err := s.get(ctx, &manifest, `SELECT manifest FROM harness_manifest WHERE manifest IS NOT NULL`)
	if err == nil && !found {
		err = fmt.Errorf("%s: %w", s.name, ErrEmpty)
	}
	return manifest, err
}

// Totals says how far an experiment has come.
type Totals struct {
	Revision int64
	// Design counts the manifests that have been stored.
	Design int64
	Trials int
	Paid   trial.Spend
}

// Totals reads one row.
func (s *Store) Totals(ctx context.Context) (t Totals, _ error) {
	err := s.db.QueryRowContext(ctx, `SELECT revision, design, trials, tokens, cost FROM harness_totals`).
		Scan(&t.Revision, &t.Design, &t.Trials, &t.Paid.Tokens, &t.Paid.Cost)
	return t, s.failure(err)
}

// Revision grows with each change to the manifest, a trial or the outages.
func (s *Store) Revision(ctx context.Context) (int64, error) {
	totals, err := s.Totals(ctx)
	return totals.Revision, err
}

// trialCache lets a reader that follows a run decode each trial once.
type trialCache struct {
	mu       sync.Mutex
	revision int64
	sorted   []trial.Trial
}

func byKey(a, b trial.Trial) int {
	return cmp.Or(strings.Compare(a.Task, b.Task), strings.Compare(a.Arm, b.Arm), cmp.Compare(a.Sample, b.Sample))
}

// Trials lists the finished trials, ordered by task, arm and sample. The list, and all that it points to, is
// shared between calls and must not be changed.
func (s *Store) Trials(ctx context.Context) ([]trial.Trial, error) {
	c := &s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	const newer = ` FROM harness_trials WHERE revision > $1`
	var count int
	if err := s.db.QueryRowContext(ctx, `SELECT count(*)`+newer, c.revision).Scan(&count); err != nil {
		return nil, s.failure(err)
	}
	if count == 0 {
		return c.sorted, nil
	}
	// Growing the list by steps would hold a million trials several times over.
	all, latest := append(make([]trial.Trial, 0, len(c.sorted)+count), c.sorted...), c.revision
	decoder := trialDecoder{}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var data sql.RawBytes
		if err := rows.Scan(&latest, &data); err != nil {
			return err
		}
		t, err := decoder.decode(data)
		if i, known := slices.BinarySearchFunc(c.sorted, t, byKey); known {
			all[i] = t
		} else {
			all = append(all, t)
		}
		return err
	}, `SELECT revision, trial`+newer+` ORDER BY revision`, c.revision)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, byKey)
	c.sorted, c.revision = slices.Clip(all), latest
	return c.sorted, nil
}

// trialDecoder gives trials with equal findings one map, since a map is larger than all the rest of a trial.
type trialDecoder map[string]map[verdict.Severity]int

func (d trialDecoder) decode(data []byte) (trial.Trial, error) {
	var row struct {
		trial.Trial
		Findings json.RawMessage `json:"findings"`
	}
	err := json.Unmarshal(data, &row)
	findings, known := d[string(row.Findings)]
	if err == nil && !known {
		err = json.Unmarshal(row.Findings, &findings)
		d[string(row.Findings)] = findings
	}
	row.Trial.Findings = findings
	return row.Trial, err
}

// Detail is everything behind one trial, or trial.ErrNotFound.
func (s *Store) Detail(ctx context.Context, key trial.Key) (detail trial.Detail, _ error) {
	found, err := s.get(ctx, &detail, `SELECT detail FROM harness_details WHERE task = $1 AND sample = $2 AND arm = $3`,
		key.Task, key.Sample, key.Arm)
	if err == nil && !found {
		err = trial.ErrNotFound
	}
	return detail, err
}

// Outages counts, for each arm, the model calls that failed and so left no result.
func (s *Store) Outages(ctx context.Context) (map[string]int, error) {
	return s.counts(ctx, `SELECT arm, calls FROM harness_outages`)
}

// Calls counts the stored replies of each configured role.
func (s *Store) Calls(ctx context.Context) (map[string]int, error) {
	return s.counts(ctx, `SELECT role, count(*) FROM harness_replies GROUP BY role`)
}

// Finished counts each arm's results, 0 or 1, for one sample of a task.
func (s *Store) Finished(ctx context.Context, unit Unit) (map[string]int, error) {
	return s.counts(ctx, `SELECT arm, 1 FROM harness_trials WHERE task = $1 AND sample = $2`, unit.Task, unit.Sample)
}

func (s *Store) counts(ctx context.Context, query string, args ...any) (map[string]int, error) {
	counts := map[string]int{}
	return counts, s.each(ctx, func(rows *sql.Rows) error {
		var name string
		var count int
		err := rows.Scan(&name, &count)
		counts[name] = count
		return err
	}, query, args...)
}
