package experiment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/model"
	"harness/runtime/script"
	"harness/runtime/store"
	"harness/runtime/suite"
	"harness/runtime/toolgate"
	"harness/runtime/trial"
)

// ErrRedesigned reports that the stored manifest has changed under a worker, which should load it again.
var ErrRedesigned = errors.New("the experiment's design has changed")

var errComplete = errors.New("every trial has a result")

// Runner works on a stored experiment.
type Runner struct {
	Store    *store.Store
	Manifest trial.Manifest
	// Design is store.Totals.Design, as read before the manifest was.
	Design int64
	Lab    Lab
	// Replay, if set, holds the replies, and Client is not used.
	Client *model.Client
	Replay *store.Store
	// Tools are what strategies may call. A call that needs consent is refused.
	Tools *toolgate.Gate
	// Jobs is how many samples run at once. With 0, all work is left to other processes.
	Jobs int
	// Owner is set for the one process that fills the queue.
	Owner bool
	// Progress, if set, is told several times a second how far the experiment has come.
	Progress func(store.Totals)
}

type run struct {
	Runner
	grader     grader
	tasks      map[string]suite.Task
	strategies map[string]*script.Strategy
	// open ends when nothing new is to start. halt ends it, and its first cause stands.
	open context.Context
	halt context.CancelCauseFunc
}

// Run returns nil once every trial has a result. On a failure it starts no further call, and waits for
// those under way.
func (runner Runner) Run(ctx context.Context) error {
	r := &run{Runner: runner, tasks: map[string]suite.Task{}, strategies: map[string]*script.Strategy{}}
	r.grader.Lab, r.grader.store = r.Lab, r.Store
	for _, task := range r.Lab.Suite.Tasks {
		r.tasks[task.ID] = task
	}
	for _, arm := range r.Manifest.Arms {
		strategy, err := script.Restore(arm.Strategy, arm.Sources)
		if err != nil {
			return err
		}
		r.strategies[arm.Name] = strategy
	}
	r.open, r.halt = context.WithCancelCause(ctx)
	defer r.halt(nil)
	if err := r.inspect(ctx); errors.Is(err, errComplete) {
		return nil
	} else if err != nil {
		return err
	}
	if err := r.enqueue(ctx); err != nil {
		return err
	}
	var watcher sync.WaitGroup
	watcher.Go(func() { r.halt(r.watch(ctx)) })
	if r.Jobs > 0 {
		r.halt(r.Store.Work(ctx, store.Shift{Jobs: r.Jobs, Work: r.sample, Open: r.open, Close: r.halt}))
	}
	watcher.Wait()
	if err := context.Cause(r.open); !errors.Is(err, errComplete) {
		return err
	}
	return nil
}

func (r *run) enqueue(ctx context.Context) error {
	if !r.Owner {
		return nil
	}
	tasks := make([]string, len(r.Manifest.Tasks))
	for i, task := range r.Manifest.Tasks {
		tasks[i] = task.ID
	}
	return r.Store.Enqueue(ctx, tasks, r.Manifest.Samples, len(r.Manifest.Arms))
}

// inspect returns the reason to stop, if the store holds one.
func (r *run) inspect(ctx context.Context) error {
	totals, err := r.Store.Totals(ctx)
	if err != nil {
		return err
	}
	if totals.Design != r.Design {
		return ErrRedesigned
	}
	if r.Progress != nil {
		r.Progress(totals)
	}
	if totals.Trials >= Size(r.Manifest) {
		return errComplete
	}
	return nil
}

func (r *run) watch(ctx context.Context) error {
	progress, queue := time.Tick(50*time.Millisecond), time.Tick(2*time.Second)
	for {
		var err error
		select {
		case <-r.open.Done():
			return nil
		case <-progress:
			err = r.inspect(ctx)
		case <-queue:
			err = r.refill(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// refill queues the units that there was no room for, and any that a worker finished under an earlier design,
// with fewer arms. It also tells an owner that makes no calls itself that its workers have met a cap.
func (r *run) refill(ctx context.Context) error {
	idle, err := r.Store.Idle(ctx)
	switch {
	case err != nil:
		return err
	case idle:
		return r.enqueue(ctx)
	case r.Jobs == 0:
		return r.withinCaps(ctx, r.Manifest.Arms[0].Role)
	}
	return nil
}

// sample runs the arms that have no result yet, in order.
func (r *run) sample(ctx context.Context, unit store.Unit) error {
	if totals, err := r.Store.Totals(ctx); err != nil {
		return err
	} else if totals.Design != r.Design {
		return ErrRedesigned
	}
	finished, err := r.Store.Finished(ctx, unit)
	if err != nil {
		return err
	}
	for _, arm := range r.Manifest.Arms {
		if finished[arm.Name] == 0 {
			if err := r.trial(ctx, r.tasks[unit.Task], arm, unit.Sample); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) trial(ctx context.Context, task suite.Task, arm trial.Arm, sample int) error {
	calls := &account{run: r, arm: arm, branches: map[string]charge{}}
	judge := r.Lab.judge(arm)
	result, err := engine.Engine{Judge: judge, Model: calls, Tools: r.Tools}.Run(ctx, engine.Job{
		Strategy: r.strategies[arm.Name], Settings: arm.Settings,
		Task:   script.Task{Spec: task.Spec, Language: task.Language, Code: task.Code},
		TaskID: task.ID, Sample: sample, Seed: r.Manifest.Seed,
		// The account keeps the time: by the clock, a queue or an outage would pass for a time-out.
		Budget: engine.Budget{Calls: arm.Budget.Calls, Tokens: arm.Budget.Tokens},
		Test: func(ctx context.Context, code string, tests []verdict.File) verdict.TestResult {
			return task.Test(ctx, r.Lab.Tests, code, tests)
		},
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case calls.fault != nil:
		return calls.fault
	case errors.As(err, new(refusal)):
		result.Stop = trial.Refused
	case err != nil && !errors.As(err, new(script.Error)):
		return Stopped{fmt.Errorf("task %q: %w", task.ID, err)}
	}
	if err := vouch(ctx, judge, task.Language, result.Trace); err != nil {
		return err
	}
	result.Usage = calls.usage
	result.Trace = storable(result.Trace)
	detail := trial.Detail{Result: result, Trace: result.Trace}
	if hasHeldOutTests(task) || len(r.Lab.staticGraders()) > 0 {
		if detail.Grade, err = r.grader.grade(ctx, gradeHash(r.Manifest, task.ID, result.Verdict), task, result.Verdict, nil); err != nil {
			return err
		}
	}
	t := summarise(trial.Key{Task: task.ID, Arm: arm.Name, Sample: sample}, result)
	calls.bill(&t)
	mark(&t, r.Manifest, result.Verdict, detail.Grade)
	return r.Store.AddTrial(ctx, t, detail)
}

// maxStoredTrace is in bytes of JSON. A runaway script's whole trace can pass what memory or a database's row holds,
// and the experiment could then never finish.
const maxStoredTrace = 32 << 20

// storable is the start of a trace, with a note in place of the events that do not fit.
func storable(trace []engine.Event) []engine.Event {
	size := 0
	for i, event := range trace {
		data, _ := json.Marshal(event) // Storing it reports any error.
		if size += len(data); size > maxStoredTrace {
			note := fmt.Sprintf("the trace is over the limit of %d MiB, so it lacks its last %s", maxStoredTrace>>20, spell.Count(len(trace)-i, "event"))
			return slices.Concat(trace[:i], []engine.Event{{Kind: engine.Noted, Seconds: event.Seconds, Text: note}})
		}
	}
	return trace
}
