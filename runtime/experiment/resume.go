package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harness/runtime/store"
	"harness/runtime/trial"
)

// Begin stores a plan, or extends the stored one with its further samples and arms. Any other
// difference is an error, and changes nothing.
func Begin(ctx context.Context, s *store.Store, plan trial.Manifest) (trial.Manifest, error) {
	stored, err := s.Manifest(ctx)
	if errors.Is(err, store.ErrEmpty) {
		return plan, s.SetManifest(ctx, plan)
	}
	if err != nil {
		return plan, err
	}
	calls, err := s.Calls(ctx)
	if err != nil {
		return plan, err
	}
	if changes := differences(stored, plan, calls); len(changes) > 0 {
		return plan, changes.refuse("cannot resume the experiment in "+s.Name(), "undo that, or choose another --out")
	}
	merged := stored
	merged.Samples, merged.Caps, merged.Models = plan.Samples, plan.Caps, plan.Models
	merged.SuiteReference, merged.Selection = plan.SuiteReference, plan.Selection
	merged.Arms, merged.Tools = slices.Clone(stored.Arms), maps.Clone(stored.Tools)
	maps.Copy(merged.Tools, plan.Tools)
	for _, arm := range plan.Arms {
		if known := findArm(merged.Arms, arm.Name); known != nil {
			known.Model, known.Profile = arm.Model, arm.Profile
		} else {
			merged.Arms = append(merged.Arms, arm)
		}
	}
	if asJSON(merged) == asJSON(stored) {
		return stored, nil
	}
	return merged, s.SetManifest(ctx, merged)
}

func findArm(arms []trial.Arm, name string) *trial.Arm {
	if i := slices.IndexFunc(arms, func(arm trial.Arm) bool { return arm.Name == name }); i >= 0 {
		return &arms[i]
	}
	return nil
}

// changes lists, in words, how two designs differ.
type changes []string

func (c changes) refuse(what, cure string) error {
	const most = 12
	if len(c) > most {
		c = append(c[:most:most], fmt.Sprintf("and %d more", len(c)-most))
	}
	return fmt.Errorf("%s:\n  %s\n%s", what, strings.Join(c, "\n  "), cure)
}

func (c *changes) value(what string, before, after any) {
	show := func(value any) string {
		if text := asJSON(value); !slices.Contains([]string{"null", `""`, "[]", "{}"}, text) {
			return text
		}
		return "none"
	}
	if a, b := show(before), show(after); a != b {
		*c = append(*c, fmt.Sprintf("%s changed from %s to %s", what, a, b))
	}
}

func (c *changes) values(what string, before, after map[string]string) {
	for _, name := range keysOf(before, after) {
		c.value(what+" "+name, before[name], after[name])
	}
}

// tools passes over a tool of tests that only one side has installed: without it, no test needed it or none ran.
func (c *changes) tools(before, after map[string]string) {
	for _, name := range keysOf(before, after) {
		if !strings.HasPrefix(name, testPrefix) || before[name] != "" && after[name] != "" {
			c.value("the version of "+name, before[name], after[name])
		}
	}
}

// texts is values, for those too long or too dull to show.
func (c *changes) texts(what string, before, after map[string]string) {
	for _, name := range keysOf(before, after) {
		a, was := before[name]
		switch b, is := after[name]; {
		case !was:
			*c = append(*c, what+" "+name+" is new")
		case !is:
			*c = append(*c, what+" "+name+" is gone")
		case a != b:
			*c = append(*c, what+" "+name+" changed")
		}
	}
}

func keysOf(a, b map[string]string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *changes) model(role string, before, after trial.Model) {
	of := fmt.Sprintf(" of role %q", role)
	c.value("the model"+of, before.Name, after.Name)
	c.value("the temperature"+of, before.Temperature, after.Temperature)
	c.value("max_tokens"+of, before.MaxTokens, after.MaxTokens)
	c.value("extra"+of, before.Extra, after.Extra)
	c.value("the price"+of, before.Price, after.Price)
}

// differences leaves out the roles that have given no reply, so that a mistyped model can be corrected.
func differences(stored, plan trial.Manifest, calls map[string]int) changes {
	var c changes
	if plan.Samples < stored.Samples {
		c = append(c, fmt.Sprintf("samples fell from %d to %d", stored.Samples, plan.Samples))
	}
	c.value("the seed", stored.Seed, plan.Seed)
	c.value("the oracle", stored.Oracle, plan.Oracle)
	c.value("the suite's hash", stored.SuiteHash, plan.SuiteHash)
	c.tools(stored.Tools, plan.Tools)
	for _, role := range slices.Sorted(maps.Keys(stored.Models)) {
		if calls[role] > 0 {
			c.model(role, stored.Models[role], plan.Models[role])
		}
	}
	for _, before := range stored.Arms {
		after, arm := findArm(plan.Arms, before.Name), fmt.Sprintf("arm %q: ", before.Name)
		if after == nil {
			c = append(c, arm+"it is no longer listed")
			continue
		}
		c.value(arm+"the role", before.Role, after.Role)
		c.value(arm+"the budget of calls", before.Budget.Calls, after.Budget.Calls)
		c.value(arm+"the budget of tokens", before.Budget.Tokens, after.Budget.Tokens)
		c.value(arm+"the budget of time", before.Budget.Time.String(), after.Budget.Time.String())
		c.profile(arm, before.Profile, after.Profile)
		c.values(arm+"parameter", before.Params, after.Params)
		c.texts(arm+"script", before.Sources, after.Sources)
	}
	c.texts("task", stored.Inputs, plan.Inputs)
	return c
}

// WorkerModels checks that a worker's machine would measure as the experiment's did, and that own, its
// settings, do not contradict the stored models. It returns the models that the worker may call.
func WorkerModels(ctx context.Context, m trial.Manifest, lab Lab, own map[string]trial.Model) (map[string]trial.Model, error) {
	here := trial.Manifest{Arms: slices.Clone(m.Arms)}
	if err := lab.Stamp(ctx, &here); err != nil {
		return nil, err
	}
	var c changes
	c.value("the suite's hash", m.SuiteHash, lab.Suite.Hash)
	c.tools(m.Tools, here.Tools)
	for i, arm := range m.Arms {
		c.profile(fmt.Sprintf("arm %q: ", arm.Name), arm.Profile, here.Arms[i].Profile)
	}
	// The store may not choose a program to run, nor body fields, from which gateways take routes.
	c.value("the oracle (pass it as --oracle or --heldout)", m.Oracle, lab.staticGraders())
	models := map[string]trial.Model{}
	for _, role := range slices.Sorted(maps.Keys(m.Models)) {
		stored := m.Models[role]
		if mine, configured := own[role]; configured {
			c.value(fmt.Sprintf("the model of role %q", role), stored.Name, cmp.Or(mine.Name, stored.Name))
			c.value(fmt.Sprintf("extra of role %q", role), stored.Extra, mine.Extra)
			models[role] = stored
		} else if slices.ContainsFunc(m.Arms, func(arm trial.Arm) bool { return arm.Role == role }) {
			c = append(c, fmt.Sprintf("role %q is not configured here", role))
		}
	}
	if len(c) > 0 {
		return nil, c.refuse("this worker differs from the experiment", "give it the same suite, tools and settings")
	}
	return models, nil
}
