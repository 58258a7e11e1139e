package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"harness/instruments/pack"
	"harness/instruments/verdict"
	"harness/runtime/model"
	"harness/runtime/script/vm"
)

// Task is all that a script learns of its job.
type Task struct {
	Spec     string
	Language verdict.Language
	// Code is the code to harden, or empty.
	Code string
}

// Answer is what a script keeps or returns: code, or why it has none. It carries no status.
type Answer struct {
	Code string
	Why  string
}

// Budget is what a run may still spend. No limit is +Inf.
type Budget struct {
	Calls   float64 `json:"calls"`
	Tokens  float64 `json:"tokens"`
	Seconds float64 `json:"seconds"`
}

// Host supplies the primitives. One method runs at a time, apart from the work passed to Turn.Await, and
// in the same order on every replay. An error from any of them ends the run, and the script cannot catch it.
type Host interface {
	Chat(ctx context.Context, turn Turn, request model.Request) (model.Reply, error)
	Roles() []string
	Tool(ctx context.Context, turn Turn, use model.ToolUse) (model.ToolResult, error)
	Judge(ctx context.Context, turn Turn, answer Answer) (verdict.Verdict, error)
	Fix(ctx context.Context, turn Turn, code string) (string, error)
	// Test runs the given test file or, if that is empty, the task's visible tests.
	Test(ctx context.Context, turn Turn, code, tests string) (verdict.TestResult, error)
	// Guidance lists the rules in force that have the id or, failing that, the CWE. With neither it lists all.
	Guidance(id string, cwe int) ([]pack.Guidance, error)
	Keep(ctx context.Context, turn Turn, answer Answer) error
	Budget() Budget
	Log(turn Turn, text string) error
}

// Input is what one run starts from.
type Input struct {
	Task Task
	// Settings override the defaults of the script's params.
	Settings map[string]string
	// Seed seeds math.random.
	Seed int64
}

// hostError keeps a host's error apart from the script's own faults on its way through Lua.
type hostError struct{ error }

// run is one execution of a strategy.
type run struct {
	ctx      context.Context
	strategy *Strategy
	host     Host
	input    Input
	machine  *vm.Machine
	null     lua.LValue

	params   []Param
	loaded   map[string]lua.LValue
	baton    baton
	current  *branch
	branches int
	// noteBytes and paramBytes count text that leaves the machine, and so its limit on memory.
	noteBytes, paramBytes int
	// freeSteps pays for one extract of each reply, or long replies could end a sound script. The budget bounds those.
	freeSteps int
	// badSetting says why a setting was refused.
	badSetting error
}

// Run executes the strategy. The answer is nil when the script returned nothing. The error is the host's,
// the context's cause, or an Error.
func (s *Strategy) Run(ctx context.Context, host Host, input Input) (*Answer, error) {
	return s.start(ctx, host, input, vm.Limits{}).finish()
}

func (s *Strategy) start(ctx context.Context, host Host, input Input, limits vm.Limits) *run {
	r := &run{ctx: ctx, strategy: s, host: host, input: input, loaded: map[string]lua.LValue{}, current: &branch{}}
	r.machine = vm.New(ctx, vm.Options{Seed: input.Seed, Print: r.print, Limits: limits})
	L := r.machine.State()
	r.null = L.NewUserData()
	for _, name := range slices.Sorted(maps.Keys(primitives)) {
		L.SetGlobal(name, r.bind(name, primitives[name]))
	}
	L.SetGlobal("task", r.taskTable())
	L.SetGlobal("json", r.jsonTable())
	return r
}

func (r *run) finish() (*Answer, error) {
	defer r.machine.Close()
	answer, err := r.execute()
	var fromHost hostError
	switch {
	case errors.As(err, &fromHost):
		if err = fromHost.error; !errors.As(err, new(Error)) {
			return nil, err
		}
	case r.ctx.Err() != nil:
		return nil, context.Cause(r.ctx)
	case err == nil:
		return answer, nil
	}
	return nil, Error{error: err, BadSetting: cmp.Or(r.badSetting, r.checkSettings())}
}

func (r *run) execute() (*Answer, error) {
	main := r.strategy.main
	if err := main.chunk.CheckGlobals(globals()); err != nil {
		return nil, err
	}
	results, err := r.machine.Call(r.machine.Load(main.chunk))
	if err != nil {
		return nil, err
	}
	if err := r.checkSettings(); err != nil {
		return nil, err
	}
	if len(results) == 0 || results[0] == lua.LNil {
		// `return extract(reply)` gives nil and a reason, which is an answer with no code.
		if len(results) > 1 && results[1].Type() == lua.LTString {
			return &Answer{Why: results[1].String()}, nil
		}
		return nil, nil
	}
	answer, ok := answerOf(results[0])
	if !ok {
		return nil, fmt.Errorf("%s: a strategy returns a verdict or a string of code, not %s", main.file, describe(results[0]))
	}
	return &answer, nil
}

// answerOf takes only the code from a verdict, so nothing that a script writes into one is believed.
func answerOf(value lua.LValue) (Answer, bool) {
	table, isTable := value.(*lua.LTable)
	if isTable {
		value = table.RawGetString("code")
	}
	code, ok := value.(lua.LString)
	answer := Answer{Code: string(code)}
	if isTable && strings.TrimSpace(answer.Code) == "" {
		if errs, ok := table.RawGetString("errors").(*lua.LTable); ok {
			if first, ok := errs.RawGetInt(1).(*lua.LTable); ok {
				answer = Answer{Why: lua.LVAsString(first.RawGetString("message"))}
			}
		}
	}
	return answer, ok
}

// check ends the run if the host failed.
func (r *run) check(err error) {
	if err != nil {
		r.machine.Abort(hostError{err})
	}
}

func globals() []string {
	return append(slices.Collect(maps.Keys(primitives)), "task", "json")
}
