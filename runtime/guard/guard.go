package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"harness/instruments/lazy"
	"harness/instruments/repo"
	"harness/runtime/audit"
	"harness/runtime/termtext"
)

// Guard answers hook events. Its functions are called only when an event needs them.
type Guard struct {
	// Options gives the user's choice of policy.
	Options func() (Options, error)
	// Tree opens a folder whose code is to be checked.
	Tree   func(dir string) (*repo.Tree, error)
	Getenv func(string) string
	// Log is the file of decisions. What a session must remember is kept in the folder "guard" beside it.
	Log string
}

// margin is how long before Claude Code's time-out the guard gives up, and says so.
const margin = 8 * time.Second

func deadline(name string) time.Duration {
	hooks := Hooks()
	return hooks[max(0, slices.IndexFunc(hooks, func(h Hook) bool { return h.Event == name }))].Timeout - margin
}

// within gives up on work that panics, or that outlasts its time.
func within[T any](ctx context.Context, limit time.Duration, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %v", limit))
	defer cancel()
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if fault := recover(); fault != nil {
				r.err = fmt.Errorf("the guard crashed, which is a fault in harness: %v", fault)
			}
			done <- r
		}()
		r.value, r.err = work(ctx)
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	}
}

// Answer reads one event and writes the answer, which for a pass is nothing. It fails only if it cannot write.
func (g *Guard) Answer(ctx context.Context, in io.Reader, out io.Writer) error {
	started := time.Now()
	e, err := within(ctx, deadline(PreToolUse), func(context.Context) (event, error) { return readEvent(in) })
	var d Decision
	if err == nil {
		d, err = within(ctx, deadline(e.Name)-time.Since(started).Truncate(time.Second), func(ctx context.Context) (Decision, error) { return g.decide(ctx, e) })
	}
	if err != nil {
		d = builtInSettings().unjudged(e.Name, err)
	}
	if err := g.record(e, d, time.Since(started)); err != nil {
		d.Notice = strings.TrimSpace(d.Notice + "\n" + builtInSettings().say("unlogged", "reason", termtext.OneLine(err.Error())))
	}
	return d.write(out, e.Name)
}

// builtInSettings has the words for when the policy itself is at fault.
func builtInSettings() *settings {
	var s settings
	if err := decode(shipped(), settingsFile, &s); err != nil {
		panic(err) // The file is built in.
	}
	return &s
}

// unjudged takes an event of no known kind for a tool call, which has the most at stake.
func (s *settings) unjudged(name string, err error) Decision {
	text := s.say("unjudged", "reason", termtext.OneLine(err.Error()))
	d := Decision{Action: Warn, Text: text, Notice: text, outcome: "unjudged"}
	if name == PreToolUse || name == "" {
		d.Action = Ask
	}
	if name == PreToolUse {
		d.Notice = ""
	}
	return d
}

func (g *Guard) stateDir() string {
	if g.Log == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(g.Log), "guard")
}

func (g *Guard) policy(ctx context.Context) (*Policy, error) {
	options, err := g.Options()
	if err != nil {
		return nil, err
	}
	p, err := Load(options)
	if err != nil {
		return nil, err
	}
	return p, p.Admit(ctx, g.stateDir())
}

func (g *Guard) decide(ctx context.Context, e event) (Decision, error) {
	w := &World{Files: os.DirFS("/"), Dir: e.Dir, Home: g.Getenv("HOME"), Project: g.Getenv("CLAUDE_PROJECT_DIR"), Getenv: g.Getenv}
	if !filepath.IsAbs(w.Dir) {
		var err error
		if w.Dir, err = filepath.Abs(w.Dir); err != nil {
			return Decision{}, err
		}
	}
	if !filepath.IsAbs(w.Project) {
		w.Project = w.Dir
	}
	p, fault := g.policy(ctx)
	if fault == nil && !filepath.IsAbs(w.Home) {
		fault = errors.New("HOME is not set to a full path: set it")
	}
	if fault != nil {
		// A broken profile must not turn what the shipped rules deny into a question.
		var err error
		if p, err = Load(Options{}); err != nil || e.Name == PostToolUse {
			return Decision{}, errors.Join(fault, err)
		}
	}
	var j Judgement
	switch e.Name {
	case PreToolUse:
		j = p.Tool(ctx, e.Tool, e.Input, w)
	case UserPromptSubmit:
		j = p.Prompt(*e.Prompt)
	case PostToolUse:
		return g.written(ctx, &p.settings, e, w)
	default:
		return Decision{}, fmt.Errorf("it has no rules for the event %s: remove that hook", audit.Name(e.Name))
	}
	j.Err = errors.Join(fault, j.Err)
	return p.settings.word(e.Name, j), nil
}

// word puts the strongest rules first.
func (s *settings) word(name string, j Judgement) Decision {
	d := Decision{Action: Pass}
	if j.Err != nil {
		d = s.unjudged(name, j.Err)
	}
	slices.SortStableFunc(j.Hits, func(a, b Hit) int { return b.Rule.Action.rank() - a.Rule.Action.rank() })
	var lines []string
	for _, hit := range j.Hits {
		r := hit.Rule
		if r.Suppressed != "" {
			d.rules = append(d.rules, r.ID+" (suppressed)")
			continue
		}
		if d.rules = append(d.rules, r.ID); r.Action.rank() > d.Action.rank() {
			d.Action = r.Action
		}
		lines = append(lines, s.say("decision", "rule", r.ID, "message", fill(r.Message, hit.details...), "remedy", fill(r.Remedy, hit.details...)))
	}
	d.Text = strings.TrimSpace(strings.Join(append(lines, d.Text), "\n"))
	return d
}

// record logs no text of the event: a command or a prompt is known by its size and hash.
func (g *Guard) record(e event, d Decision, took time.Duration) error {
	if g.Log == "" {
		return errors.New("there is no folder for the log: set HOME or XDG_STATE_HOME")
	}
	log, err := audit.Open(g.Log)
	if err != nil {
		return err
	}
	entry := audit.Entry{
		Door: "guard", Decision: string(d.Action), Outcome: d.outcome, Reason: strings.Join(d.rules, ", "),
		Tool: audit.Name(e.Tool), Arguments: map[string]any{}, Milliseconds: took.Milliseconds(),
	}
	for key, value := range e.Input {
		if number, ok := value.(float64); ok { // A PIN is a number.
			value = fmt.Sprint(number)
		}
		entry.Arguments[key] = value
	}
	entry.Arguments["event"] = audit.Plain(audit.Name(e.Name))
	if lazy.Cached(`^[0-9a-f-]{36}$`).MatchString(e.Session) {
		entry.Run = e.Session
	}
	if e.Prompt != nil {
		entry.Arguments["prompt"] = *e.Prompt
	}
	if d.file != "" {
		entry.Arguments["file_path"] = audit.Plain(d.file)
	}
	return log.Record(entry)
}
