// Package store keeps an experiment's design, replies, results and queue, in SQLite or PostgreSQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"harness/instruments/textfile"
)

// The files that a store keeps in its folder.
const (
	databaseFile = "experiment.db"
	pointerFile  = "experiment.url"
	lockFile     = "experiment.lock"
)

// ErrEmpty reports a place that holds no experiment.
var ErrEmpty = errors.New(`no experiment is stored there: start one with "harness ab"`)

// Store is one experiment. It is safe for concurrent use.
type Store struct {
	db *sql.DB
	// name is the location, without its password.
	name     string
	postgres bool
	// release undoes what made this the store's only runner.
	release func() error
	cache   trialCache
}

// Failure is a fault of the database or its disk. What was stored before it is whole.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

func (s *Store) failure(err error) error {
	if err == nil {
		return nil
	}
	return Failure{fmt.Errorf("the store %s failed (%w): check that it can be reached and that its disk has room", s.name, err)}
}

// Open reads an existing experiment: a folder, which may point to PostgreSQL, or a postgres:// URL.
func Open(ctx context.Context, location string) (*Store, error) {
	s, err := connect(ctx, location, "mode=ro")
	if err != nil {
		return nil, err
	}
	if err = s.checkVersion(ctx); err == nil {
		_, err = s.Manifest(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Name is the store's location, without its password.
func (s *Store) Name() string { return s.name }

// Close releases the store.
func (s *Store) Close() error {
	if s.release != nil {
		return s.release()
	}
	return s.db.Close()
}

// connect opens a location, with options for SQLite.
func connect(ctx context.Context, location, options string) (*Store, error) {
	if isURL(location) {
		return connectPostgres(ctx, location, false)
	}
	address, err := pointer(location)
	if err != nil {
		return nil, err
	}
	if address != "" {
		return connectPostgres(ctx, address, true)
	}
	if _, err := os.Stat(filepath.Join(location, databaseFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", location, ErrEmpty)
	}
	return connectSQLite(location, options)
}

func isURL(location string) bool { return strings.Contains(location, "://") }

// pointer is the PostgreSQL address that a folder points to, if any.
func pointer(dir string) (string, error) {
	text, err := textfile.Read(filepath.Join(dir, pointerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if errors.Is(err, syscall.ENOTDIR) {
		return "", fmt.Errorf("%s is a file, or is inside one: name the experiment's folder", dir)
	}
	return strings.TrimSpace(text), err
}

func connectSQLite(dir, options string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, databaseFile))
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(10000)&" + options}
	db, err := sql.Open("sqlite", address.String())
	return &Store{db: db, name: dir}, err
}

// transact runs change in one transaction.
func (s *Store) transact(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return s.failure(err)
	}
	defer func() { _ = tx.Rollback() }() // It fails, harmlessly, after a commit.
	if err := change(tx); err != nil {
		return s.failure(err)
	}
	return s.failure(tx.Commit())
}

// each calls scan for every row of a query.
func (s *Store) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return s.failure(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return s.failure(err)
		}
	}
	return s.failure(rows.Err())
}
