package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"harness/runtime/trial"
)

func TestAQueueThatGivesNoJobsEndsTheShift(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s := must(Create(ctx, t.TempDir(), ""))
	defer s.Close()
	check(s.Enqueue(ctx, []string{"a"}, 1, 1))
	must(s.db.ExecContext(ctx, `CREATE TRIGGER broken BEFORE UPDATE ON river_job BEGIN SELECT RAISE(ABORT, 'out of order'); END`))
	open, end := context.WithCancelCause(ctx)
	check(s.Work(ctx, Shift{Jobs: 1, Open: open, Close: end, Work: func(context.Context, Unit) error { return errors.New("it ran") }}))
	if err := context.Cause(open); !errors.As(err, new(Failure)) || !strings.Contains(err.Error(), "out of order") {
		t.Errorf("got %v", err)
	}
}

func TestALongQueueIsFilledInPartsBySample(t *testing.T) {
	defer func(was int) { window = was }(window)
	window = 3
	ctx := t.Context()
	s := must(Create(ctx, t.TempDir(), ""))
	defer s.Close()
	for _, want := range [][]Unit{{{"a", 1}, {"b", 1}, {"a", 2}}, {{"b", 2}}, nil} {
		check(s.Enqueue(ctx, []string{"a", "b"}, 2, 1))
		var got []Unit
		check(s.each(ctx, func(rows *sql.Rows) error {
			got = append(got, Unit{})
			return rows.Scan(&got[len(got)-1].Task, &got[len(got)-1].Sample)
		}, `SELECT args ->> 'task', args ->> 'sample' FROM river_job ORDER BY id`))
		if !slices.Equal(got, want) {
			t.Fatalf("the queue holds %v, want %v", got, want)
		}
		for _, unit := range got {
			check(s.AddTrial(ctx, trial.Trial{Key: trial.Key{Task: unit.Task, Sample: unit.Sample}}, trial.Detail{}))
		}
	}
}
