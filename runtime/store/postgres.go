package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// connections bounds one process's share of a server, which allows 100 by default.
const connections = 6

// withoutPassword is an address that may be shown and saved. Its error never quotes the address.
func withoutPassword(address string) (string, error) {
	u, err := url.Parse(address)
	// An unescaped "/", "?" or "#" in a password would move the rest of it out of the password's place.
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return "", errors.New("the store's URL cannot be read: write it as postgres://USER:PASSWORD@HOST/DATABASE, " +
			"and percent-encode special characters")
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	query := u.Query()
	query.Del("password")
	query.Del("sslpassword")
	u.ForceQuery = false
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20") // PostgreSQL does not read "+" as a space.
	return u.String(), nil
}

// connectPostgres connects to an address that the user gave or, if it is pointed, that a folder holds.
func connectPostgres(ctx context.Context, address string, pointed bool) (*Store, error) {
	name, err := withoutPassword(address)
	if err != nil {
		return nil, err
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// pgx quotes the address, so only its words on the harmless form are repeated.
		if _, err = pgx.ParseConfig(name); err == nil {
			err = errors.New("a password in it cannot be used")
		}
		return nil, fmt.Errorf("the store's URL is wrong: %w", err)
	}
	cure := "give the password in the URL or in PGPASSWORD"
	if pointed && !namedByUser(config) {
		cure = "if you trust it with PGPASSWORD, name its host in PGHOST"
		if config.Password, err = passwordOnFile(name); err != nil {
			return nil, fmt.Errorf("the store's URL is wrong: %w", err)
		}
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	s := &Store{db: stdlib.OpenDB(*config), name: name, postgres: true}
	s.db.SetMaxOpenConns(connections)
	s.db.SetMaxIdleConns(connections)
	if err := s.db.PingContext(ctx); err != nil {
		err = fmt.Errorf("cannot connect to %s (%w): check the server, and %s", name, err, cure)
		return nil, errors.Join(Failure{err}, s.Close())
	}
	return s, nil
}

// namedByUser reports whether PGHOST lists every host that would be tried.
func namedByUser(config *pgx.ConnConfig) bool {
	named := strings.Split(os.Getenv("PGHOST"), ",")
	return slices.Contains(named, config.Host) &&
		!slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return !slices.Contains(named, f.Host) })
}

// passwordOnFile is what ~/.pgpass binds to an address's server. A folder may be a stranger's, so the server
// that it names gets no password that was meant for another.
func passwordOnFile(address string) (string, error) {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	// An empty password overrides those of the environment and of a service.
	config, err := pgx.ParseConfig(address + separator + "password=")
	if err != nil {
		return "", err
	}
	// pgx would offer the first server's password to the others too.
	if slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.Host != config.Host || f.Port != config.Port }) {
		return "", nil
	}
	return config.Password, nil
}

// lockPostgres holds a lock on the schema until the store is closed or its process ends.
func (s *Store) lockPostgres(ctx context.Context) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.failure(err)
	}
	const lock = `hashtext('harness ' || coalesce(current_schema(), ''))`
	s.release = func() error {
		// Closing frees the lock too, but only once the server has noticed.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = conn.ExecContext(ctx, `SELECT pg_advisory_unlock_all()`)
		_ = conn.Close()
		return s.db.Close()
	}
	var locked bool
	if err := conn.QueryRowContext(ctx, `SELECT pg_try_advisory_lock(`+lock+`)`).Scan(&locked); err != nil {
		return s.failure(err)
	}
	if !locked {
		return fmt.Errorf(`another process is running the experiment in %s: wait for it, or help it with "harness worker"`, s.name)
	}
	return nil
}
