package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

// MaxJobs is the most units that one process works on at once.
const MaxJobs = river.QueueNumWorkersMax

const (
	// deadAfterSeconds without a heartbeat, a worker loses its jobs. If it was only slow, some work is done twice.
	deadAfterSeconds = 8
	// farewell bounds the tidying up after work, which cannot succeed on a full disk.
	farewell    = 2 * time.Second
	insertBatch = 500
)

// window is the most units that wait in SQLite's queue, since a million would hold up every start for a minute.
// PostgreSQL's holds them all, so that workers can finish without the process that filled it.
var window = 20_000

// Unit is one sample of one task, across all arms: one job of the queue.
type Unit struct {
	Task   string `json:"task"`
	Sample int    `json:"sample"`
}

// Kind names the job to River.
func (Unit) Kind() string { return "harness_sample" }

var silent = slog.New(slog.DiscardHandler)

func (s *Store) driver() riverdriver.Driver[*sql.Tx] {
	if s.postgres {
		return riverdatabasesql.New(s.db)
	}
	return riversqlite.New(s.db)
}

// migrateQueue brings River's own tables up to date.
func (s *Store) migrateQueue(ctx context.Context) error {
	migrator, err := rivermigrate.New(s.driver(), &rivermigrate.Config{Logger: silent})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return s.failure(err)
}

// Enqueue makes the queue hold each unit that lacks a result, by sample, so that a run cut short has
// covered every task alike. The results are the truth: whatever the queue held before is dropped.
// It may hold only the first of them: call it again whenever the queue is Idle.
func (s *Store) Enqueue(ctx context.Context, tasks []string, samples, arms int) error {
	drop := `DELETE FROM river_job`
	if s.postgres { // Other machines may be at work.
		drop += ` WHERE state <> 'running'`
	}
	if _, err := s.db.ExecContext(ctx, drop); err != nil {
		return s.failure(err)
	}
	taken, err := s.taken(ctx, arms)
	if err != nil {
		return err
	}
	client, err := river.NewClient(s.driver(), &river.Config{Logger: silent})
	if err != nil {
		return err
	}
	var units []river.InsertManyParams
	for i := 0; i < samples*len(tasks) && (s.postgres || len(units) < window); i++ {
		if unit := (Unit{tasks[i%len(tasks)], 1 + i/len(tasks)}); !taken[unit] {
			units = append(units, river.InsertManyParams{Args: unit})
		}
	}
	for batch := range slices.Chunk(units, insertBatch) {
		if _, err := client.InsertManyFast(ctx, batch); err != nil {
			return s.failure(err)
		}
	}
	return nil
}

// taken is the units that are running or finished.
func (s *Store) taken(ctx context.Context, arms int) (map[Unit]bool, error) {
	taken := map[Unit]bool{}
	if err := s.each(ctx, func(rows *sql.Rows) error {
		var args []byte
		var unit Unit
		if err := rows.Scan(&args); err != nil {
			return err
		}
		err := json.Unmarshal(args, &unit)
		taken[unit] = true
		return err
	}, `SELECT args FROM river_job WHERE state = 'running'`); err != nil {
		return nil, err
	}
	return taken, s.each(ctx, func(rows *sql.Rows) error {
		var unit Unit
		err := rows.Scan(&unit.Task, &unit.Sample)
		taken[unit] = true
		return err
	}, `SELECT task, sample FROM harness_trials GROUP BY task, sample HAVING count(*) >= $1`, arms)
}

// Idle reports whether no job is waiting or running.
func (s *Store) Idle(ctx context.Context) (idle bool, _ error) {
	err := s.db.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM river_job WHERE state IN ('available', 'running'))`).Scan(&idle)
	return idle, s.failure(err)
}

// Shift is one process's time at the queue.
type Shift struct {
	// Jobs is how many units are worked on at once.
	Jobs int
	// Work does one unit. After an error the unit goes back to the queue.
	Work func(context.Context, Unit) error
	// Open ends when no more units are to be taken. Close ends it, and is given every error.
	Open  context.Context
	Close context.CancelCauseFunc
}

// Work takes units until the shift closes, and returns when those under way have ended. Only the end of
// ctx cuts them short.
func (s *Store) Work(ctx context.Context, shift Shift) error {
	id := rand.Text()
	if err := s.beat(ctx, id); err != nil {
		return err
	}
	var working sync.RWMutex // Each job holds it for reading.
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[Unit]) error {
		working.RLock()
		defer working.RUnlock()
		if err := shift.attempt(ctx, job.Args); err != nil {
			shift.Close(err)
			return river.JobSnooze(0)
		}
		return nil
	}))
	client, err := river.NewClient(s.driver(), &river.Config{
		ID: id, Logger: slog.New(queueFaults{slog.DiscardHandler, func(err error) { shift.Close(s.failure(err)) }}),
		Workers: workers, JobTimeout: -1,
		Queues:   map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: shift.Jobs}},
		PollOnly: true, FetchCooldown: river.FetchCooldownMin, FetchPollInterval: 200 * time.Millisecond,
		// A leader would only rescue jobs by their age, and a trial may take any time: see beat.
		LeaderElectionDisabled: true,
	})
	if err != nil {
		return err
	}
	if err := client.Start(shift.Open); err != nil {
		return s.failure(err)
	}
	beating, stopBeating := context.WithCancel(ctx)
	var heart sync.WaitGroup
	heart.Go(func() { s.keepBeating(beating, id, shift.Close) })

	<-shift.Open.Done()
	working.Lock()
	stopBeating()
	working.Unlock()
	heart.Wait()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	// If these fail, the jobs come back as a dead worker's do.
	_ = client.Stop(leaving)
	_, _ = s.db.ExecContext(leaving, `DELETE FROM harness_workers WHERE id = $1`, id)
	return nil
}

// queueFaults is River's log. River only logs that it could not take jobs, and goes on: the run would wait for
// ever, and jobs whose answer was lost would stand as running under a worker that lives.
type queueFaults struct {
	slog.Handler
	fail func(error)
}

func (queueFaults) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (q queueFaults) Handle(_ context.Context, record slog.Record) error {
	if strings.HasSuffix(record.Message, "Error fetching jobs") {
		for attribute := range record.Attrs {
			if attribute.Key == "err" {
				q.fail(errors.New("cannot take jobs: " + attribute.Value.String()))
			}
		}
	}
	return nil
}

// attempt turns a panic into an error, which River would otherwise swallow.
func (shift Shift) attempt(ctx context.Context, unit Unit) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("internal error in sample %d of %s: %v\n%s", unit.Sample, unit.Task, value, debug.Stack())
		}
	}()
	if err := context.Cause(shift.Open); err != nil {
		return err
	}
	return shift.Work(ctx, unit)
}

// keepBeating also notices a store that takes no more writes, which River only logs.
func (s *Store) keepBeating(ctx context.Context, id string, fail func(error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
			if err := s.beat(ctx, id); err != nil {
				fail(err)
			}
		}
	}
}

// beat says that this worker lives, and frees the jobs of those that do not. Only the server's clock is used.
func (s *Store) beat(ctx context.Context, id string) error {
	now := `unixepoch()`
	if s.postgres {
		now = `extract(epoch FROM now())::bigint`
	}
	_, err := s.db.ExecContext(ctx, `INSERT INTO harness_workers VALUES ($1, `+now+`) ON CONFLICT (id) DO UPDATE SET seen = excluded.seen`, id)
	if err == nil && s.postgres {
		_, err = s.db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE id IN (
			SELECT id FROM river_job WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] NOT IN (
				SELECT id FROM harness_workers WHERE seen > extract(epoch FROM now())::bigint - $1)
			FOR UPDATE SKIP LOCKED)`, deadAfterSeconds)
	}
	return s.failure(err)
}
