package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"harness/instruments/verdict"
	"harness/runtime/engine"
	"harness/runtime/model"
	"harness/runtime/roster"
	"harness/runtime/script"
	"harness/runtime/spec"
)

const (
	roundsParam = "rounds"
	stops       = ` stop says why the run ended: "returned", or "budget", "timeout" or "error", where the code is the best so far and reason says more.`
)

type strategyArguments struct {
	RepairIters *int   `json:"repair_iters,omitempty" minimum:"0" jsonschema:"The most repair rounds. By default the strategy decides."`
	Strategy    string `json:"strategy,omitempty" jsonschema:"The name of a configured strategy, as the resource harness://strategies lists them. Never a script."`
}

type generateArguments struct {
	Spec     string `json:"spec" jsonschema:"What the code must do, in plain text or Markdown."`
	Language string `json:"language,omitempty" jsonschema:"go, python, javascript or typescript. If absent it is go, whatever the spec's prose says."`
	strategyArguments
}

type hardenArguments struct {
	codeArguments
	Intent string `json:"intent,omitempty" jsonschema:"What the code is meant to do, so that a repair keeps it."`
	strategyArguments
}

// runSummary is how a run went, apart from what its code is worth.
type runSummary struct {
	Stop       engine.Stop `json:"stop" enum:"returned,budget,timeout,error"`
	Reason     string      `json:"reason,omitempty"`
	Strategy   string      `json:"strategy"`
	ModelCalls int         `json:"model_calls"`
	Usage      model.Usage `json:"usage"`
	Notes      []string    `json:"notes" jsonschema:"What the strategy logged."`
}

type generated struct {
	judgement
	Code string `json:"code,omitempty" jsonschema:"Absent if the run gave none, or if it is listed under more."`
	runSummary
}

type hardened struct {
	Status  verdict.Status `json:"status" enum:"clean,residual,unmeasured" jsonschema:"That of the returned code."`
	Changed bool           `json:"changed"`
	Code    string         `json:"code"`
	Diff    string         `json:"diff"`
	After   judgement      `json:"after"`
	Before  judgement      `json:"before"`
	runSummary
}

func (s *Server) addLoopTools() {
	add(s, tool[generateArguments, generated]{
		name: "secure_generate", title: "Generate secure code", usesModel: true, run: s.generate,
		description: "Has this server's own model write one source file from a spec, then builds, scans and repairs it. Needs a configured " +
			"model. Returns the code and its verdict, and writes no file. " + statuses + stops,
	})
	add(s, tool[hardenArguments, hardened]{
		name: "harden_code", title: "Harden code", usesModel: true, run: s.harden,
		description: "Has this server's own model repair one source file's build errors and security flaws. Needs a configured model. Returns " +
			"the code, the verdicts before and after, and a unified diff, and writes no file. Behaviour is not tested. " + statuses + stops,
	})
}

func (s *Server) generate(ctx context.Context, c *call, in generateArguments) (out generated, _ error) {
	if err := s.requireModel("write the code yourself, and call audit_code on it until it is clean"); err != nil {
		return out, err
	}
	text, err := readText("spec", in.Spec)
	if err != nil {
		return out, err
	}
	parsed, err := spec.Parse("spec", text)
	if err != nil {
		return out, err
	}
	language, err := readLanguage(in.Language)
	if err != nil {
		return out, err
	}
	task := script.Task{Spec: parsed.Text, Language: cmp.Or(language, parsed.Language, verdict.Go)}
	v, summary, err := s.runStrategy(ctx, c, task, in.strategyArguments)
	if err != nil {
		return out, err
	}
	code, err := s.veiled(ctx, v)
	c.announceMask("code", code, v.Code)
	return generated{judgementOf(v), code, summary}, err
}

func (s *Server) harden(ctx context.Context, c *call, in hardenArguments) (out hardened, _ error) {
	if err := s.requireModel("call audit_code, apply each finding's remedy yourself, and call it again"); err != nil {
		return out, err
	}
	if len(in.Intent) > verdict.MaxSourceBytes {
		return out, errors.New("intent is over the limit of 1 MiB: shorten it")
	}
	before, err := s.judge(ctx, c, in.codeArguments)
	if err != nil {
		return out, err
	}
	after, summary, err := s.runStrategy(ctx, c, script.Task{Spec: in.Intent, Language: before.Language, Code: before.Code}, in.strategyArguments)
	if err != nil {
		return out, err
	}
	if !after.HasCode() {
		after, c.outcome = before, string(before.Status)
		summary.Notes = append(summary.Notes, "The run gave no code, so this is the code as it was given.")
	}
	out = hardened{Status: after.Status, Changed: after.Code != before.Code, After: judgementOf(after), Before: judgementOf(before), runSummary: summary}
	if out.Code, err = s.veiled(ctx, after); err != nil {
		return out, err
	}
	c.announceMask("code", out.Code, after.Code)
	if out.Changed {
		// Each side is masked whole, since a hunk may show a secret without what gives it away.
		var old string
		old, err = s.veiled(ctx, before)
		out.Diff = udiff.Unified("before", "after", old, out.Code)
		c.announceMask("diff", out.Diff, udiff.Unified("before", "after", before.Code, after.Code))
	}
	return out, err
}

// runStrategy runs the loop until the call's deadline. A run that fails is an error only if it kept no code.
func (s *Server) runStrategy(ctx context.Context, c *call, task script.Task, in strategyArguments) (v verdict.Verdict, summary runSummary, _ error) {
	choice, err := s.choose(ctx, in)
	if err != nil {
		return v, summary, err
	}
	c.logPlain("strategy", choice.Name)
	c.logPlain("language", string(task.Language))
	tools, err := s.options.Tools(ctx)
	if err != nil {
		return v, summary, err
	}
	// A fresh seed, so that calling again can give a better answer.
	job := engine.Job{Strategy: choice.Strategy, Settings: choice.Settings, Task: task, TaskID: "mcp", Seed: rand.Int64(), Budget: s.options.Budget}
	// The run's own clock ends it first, so that it stops as timed out, with what it kept.
	deadline, _ := ctx.Deadline()
	if left := max(time.Until(deadline)-s.options.Deadline/50, time.Nanosecond); job.Budget.Time == 0 || left < job.Budget.Time {
		job.Budget.Time = left
	}
	if s.options.Test != nil {
		job.Test = s.options.Test(task.Language)
	}
	calls := 0
	job.Observe = func(event engine.Event) {
		switch event.Kind {
		case engine.Asked:
			calls++
			c.progress(fmt.Sprintf("model call %d", calls))
		case engine.Judged:
			c.progress(event.Verdict.Note)
		case engine.Noted:
			summary.Notes = append(summary.Notes, event.Text)
		}
	}
	result, err := engine.Engine{Judge: tools, Model: s.options.Model, Tools: s.options.Gate}.Run(ctx, job)
	if err != nil && !result.HasCode() && verdict.Gaps(result.Instruments) == "" {
		return v, summary, fmt.Errorf("the run of strategy %s failed: %w. Tell the user, or write the code yourself and call audit_code", choice.Name, err)
	}
	summary.Stop, summary.Reason, summary.Strategy = result.Stop, result.Reason, choice.Name
	summary.ModelCalls, summary.Usage, c.outcome = result.ModelCalls, result.Usage, string(result.Status)
	if result.Stop != engine.Returned && result.Status != verdict.Clean {
		summary.Reason += ". Finish the code yourself and check it with audit_code, or call again with a smaller task"
	}
	return result.Verdict, summary, nil
}

// choose gives the strategy, with repair_iters as its rounds.
func (s *Server) choose(ctx context.Context, in strategyArguments) (roster.Choice, error) {
	choice, err := s.options.Strategies.Pick(in.Strategy)
	if err != nil || in.RepairIters == nil {
		return choice, err
	}
	if !slices.ContainsFunc(choice.Params, func(p script.Param) bool { return p.Name == roundsParam }) {
		return choice, fmt.Errorf("strategy %s has no setting %q for repair_iters to set: leave repair_iters out, or choose another strategy",
			choice.Name, roundsParam)
	}
	settings := map[string]string{}
	maps.Copy(settings, choice.Settings)
	settings[roundsParam] = strconv.Itoa(*in.RepairIters)
	if _, err := choice.Strategy.Params(ctx, s.options.Model.Roles(), settings); err != nil {
		return choice, fmt.Errorf("strategy %s cannot take that repair_iters: %w. Pass another, or leave it out", choice.Name, err)
	}
	choice.Settings = settings
	return choice, nil
}
