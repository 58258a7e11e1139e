package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// migrations holds the step to each version of the schema, in SQL that both databases take. A released
// step is never edited. Open does not migrate, so a new step must leave what it reads as it is.
var migrations = []string{`
CREATE TABLE harness_schema (version integer NOT NULL);
INSERT INTO harness_schema VALUES (0);
CREATE TABLE harness_manifest (manifest text);
INSERT INTO harness_manifest VALUES (NULL);
CREATE TABLE harness_totals (
	revision bigint NOT NULL, design bigint NOT NULL, trials bigint NOT NULL, tokens bigint NOT NULL, cost double precision NOT NULL);
INSERT INTO harness_totals VALUES (0, 0, 0, 0, 0);
CREATE TABLE harness_trials (
	task text NOT NULL, sample integer NOT NULL, arm text NOT NULL, revision bigint NOT NULL, trial text NOT NULL,
	PRIMARY KEY (task, sample, arm));
CREATE INDEX harness_trials_by_revision ON harness_trials (revision);
CREATE TABLE harness_details (
	task text NOT NULL, sample integer NOT NULL, arm text NOT NULL, detail text NOT NULL,
	PRIMARY KEY (task, sample, arm));
CREATE TABLE harness_replies (hash text PRIMARY KEY, role text NOT NULL, reply text NOT NULL);
CREATE TABLE harness_grades (hash text PRIMARY KEY, grade text NOT NULL);
CREATE TABLE harness_outages (arm text PRIMARY KEY, calls integer NOT NULL);
CREATE TABLE harness_workers (id text PRIMARY KEY, seen bigint NOT NULL);
`}

// version is 0 for a database with no schema yet.
func (s *Store) version(ctx context.Context) (int, error) {
	query := `SELECT name FROM sqlite_master WHERE type = 'table'`
	if s.postgres {
		query = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename IN ('harness_schema', 'river_job')`
	}
	var tables []string
	err := s.each(ctx, func(rows *sql.Rows) error {
		tables = append(tables, "")
		return rows.Scan(&tables[len(tables)-1])
	}, query)
	var refused *sqlite.Error
	foreign := errors.As(err, &refused) && refused.Code() == sqlite3.SQLITE_NOTADB
	if !foreign && (err != nil || len(tables) == 0) {
		return 0, err
	}
	if !slices.Contains(tables, "harness_schema") {
		return 0, fmt.Errorf("%s holds another program's database: choose another place", s.name)
	}
	var version int
	if err := s.db.QueryRowContext(ctx, `SELECT version FROM harness_schema`).Scan(&version); err != nil {
		return 0, s.failure(err)
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("%s has schema version %d, and this program knows version %d: upgrade harness", s.name, version, len(migrations))
	}
	return version, nil
}

func (s *Store) checkVersion(ctx context.Context) error {
	version, err := s.version(ctx)
	if err == nil && version == 0 {
		return fmt.Errorf("%s: %w", s.name, ErrEmpty)
	}
	return err
}

func (s *Store) migrate(ctx context.Context) error {
	version, err := s.version(ctx)
	if err != nil || version == len(migrations) {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, step := range migrations[version:] {
			if _, err := tx.ExecContext(ctx, step); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `UPDATE harness_schema SET version = $1`, len(migrations))
		return err
	})
}
