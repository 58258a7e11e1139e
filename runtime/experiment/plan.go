package experiment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"harness/instruments/spell"
	"harness/runtime/engine"
	"harness/runtime/model"
	"harness/runtime/script"
	"harness/runtime/suite"
	"harness/runtime/trial"
)

// The limits of one experiment.
const (
	DefaultSamples = 5
	maxArms        = 1000
	maxTrials      = 1_000_000
	// maxScriptBytes bounds the manifest, in which each arm has its own copy of its scripts.
	maxScriptBytes = 32 << 20
)

// Plan turns a design into a manifest, all but its tools. It checks every arm, and calls no model.
// budget fills in the calls and tokens that the design leaves open.
func Plan(ctx context.Context, d Design, tasks *suite.Suite, models map[string]trial.Model, budget engine.Budget) (trial.Manifest, error) {
	m := trial.Manifest{
		Name: d.Name, Created: time.Now().UTC().Truncate(time.Second), Samples: *cmp.Or(d.Samples, new(DefaultSamples)), Seed: d.Seed,
		Suite: tasks.Name, SuiteHash: tasks.Hash, SuiteReference: tasks.Reference, Selection: d.Tasks, Inputs: inputs(tasks),
		Oracle: staticGraders(d.Oracle, d.Heldout != ""), Models: models, Caps: trial.Spend(d.Caps),
	}
	for _, task := range tasks.Tasks {
		m.Tasks = append(m.Tasks, task.Info())
	}
	budget = engine.Budget{
		Calls: *cmp.Or(d.Budget.Calls, &budget.Calls), Tokens: *cmp.Or(d.Budget.Tokens, &budget.Tokens),
		Time: *cmp.Or(d.Budget.Time, new(time.Duration)),
	}
	switch {
	case m.Samples < 1:
		return m, errors.New("samples must be at least 1")
	case budget.Calls < 0 || budget.Tokens < 0 || budget.Time < 0:
		return m, errors.New("a budget of calls, tokens or time cannot be negative")
	case d.Caps.Tokens < 0 || d.Caps.Cost < 0 || math.IsNaN(d.Caps.Cost) || math.IsInf(d.Caps.Cost, 0):
		return m, errors.New("a cap on tokens or cost must be a number from 0 up")
	}
	if err := d.checkSize(len(m.Tasks), m.Samples); err != nil {
		return m, err
	}
	p := planner{design: d, models: models, roles: slices.Sorted(maps.Keys(models)), budget: budget, names: map[string]bool{}}
	for _, set := range d.Arms {
		if err := p.expand(ctx, set); err != nil {
			return m, err
		}
	}
	m.Arms = p.arms
	for _, name := range slices.Sorted(maps.Keys(d.Set)) {
		if !slices.Contains(p.declared, name) {
			return m, fmt.Errorf("no arm has the parameter %q: %s", name, spell.Hint(name, p.declared))
		}
	}
	return m, nil
}

// checkSize only counts, so that no script is run for a design that is too large.
func (d Design) checkSize(tasks, samples int) error {
	arms := 0
	for _, set := range d.Arms {
		arms += len(d.roles(set)) * set.gridSize()
	}
	switch {
	case arms > maxArms:
		return fmt.Errorf("an experiment holds at most %d arms: use fewer strategies or models, or a smaller grid", maxArms)
	case samples > maxTrials || tasks*arms*samples > maxTrials:
		return fmt.Errorf("an experiment holds at most %d trials: use fewer tasks, arms or samples", maxTrials)
	}
	return nil
}

// roles are those that a strategy runs with. The empty one is the default, which an arm's name leaves out.
func (d Design) roles(set ArmSet) []string {
	switch {
	case len(set.Models) > 0:
		return set.Models
	case len(d.Models) > 0:
		return d.Models
	}
	return []string{""}
}

// gridSize stops counting past maxArms.
func (set ArmSet) gridSize() int {
	size := 1
	for _, values := range set.Grid {
		size = min(size*max(len(values), 1), maxArms+1)
	}
	return size
}

// point is the nth setting of the grid. The last name varies fastest.
func (set ArmSet) point(n int) (map[string]string, error) {
	point := map[string]string{}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(set.Grid))) {
		values := set.Grid[name]
		if _, fixed := set.Set[name]; fixed || len(values) == 0 {
			return nil, fmt.Errorf(`%s: the grid of %q needs at least one value, and must not be under "set" too`, set.Strategy, name)
		}
		point[name], n = values[n%len(values)], n/len(values)
	}
	return point, nil
}

// Size is the number of trials in a whole experiment.
func Size(m trial.Manifest) int { return len(m.Tasks) * len(m.Arms) * m.Samples }

type planner struct {
	design Design
	models map[string]trial.Model
	roles  []string
	budget engine.Budget

	arms        []trial.Arm
	names       map[string]bool
	declared    []string
	scriptBytes int
}

// expand adds an arm for each model and each point of the grid.
func (p *planner) expand(ctx context.Context, set ArmSet) error {
	strategy, err := script.Load(set.Strategy)
	if err != nil {
		return err
	}
	for _, role := range p.design.roles(set) {
		for n := range set.gridSize() {
			point, err := set.point(n)
			if err != nil {
				return err
			}
			arm := trial.Arm{
				Name: p.name(cmp.Or(set.Name, strategy.Name), point, role), Strategy: strategy.Name,
				Role: cmp.Or(role, model.DefaultRole), Budget: p.budget, Settings: map[string]string{},
			}
			if set.Profile != "" {
				arm.Profile = &trial.Profile{Path: set.Profile}
			}
			maps.Copy(arm.Settings, set.Set)
			maps.Copy(arm.Settings, point)
			if err := p.add(ctx, arm, strategy); err != nil {
				return fmt.Errorf("arm %q: %w", arm.Name, err)
			}
		}
	}
	return nil
}

// name depends only on the arms before it, so that adding an arm renames none.
func (p *planner) name(base string, point map[string]string, role string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(point)) {
		pairs = append(pairs, name+"="+point[name])
	}
	if len(pairs) > 0 {
		base += "(" + strings.Join(pairs, ",") + ")"
	}
	if role != "" {
		base += "@" + role
	}
	name := base
	for n := 2; p.names[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	p.names[name] = true
	return name
}

func (p *planner) add(ctx context.Context, arm trial.Arm, strategy *script.Strategy) error {
	settings, known := p.models[arm.Role]
	switch {
	case strings.ContainsFunc(arm.Name, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }):
		return errors.New("its name must be plain text on one line")
	case !known:
		return fmt.Errorf("no model role %q is configured: %s", arm.Role, spell.Hint(arm.Role, p.roles))
	case p.design.Caps.Cost > 0 && settings.Price == nil:
		return errNoPrice(arm.Role)
	}
	params, err := strategy.Params(ctx, p.roles, arm.Settings)
	if err != nil {
		return err
	}
	for _, param := range params {
		if !slices.Contains(p.declared, param.Name) {
			p.declared = append(p.declared, param.Name)
		}
		value, shared := p.design.Set[param.Name]
		if _, own := arm.Settings[param.Name]; shared && !own {
			arm.Settings[param.Name] = value
		}
	}
	if arm.Sources, params, err = strategy.Snapshot(ctx, p.roles, arm.Settings); err != nil {
		return err
	}
	for _, source := range arm.Sources {
		p.scriptBytes += len(source)
	}
	if p.scriptBytes > maxScriptBytes {
		return fmt.Errorf("the arms' scripts are over the limit of %d MiB in all: use fewer arms", maxScriptBytes>>20)
	}
	arm.Model, arm.Params = settings.Name, map[string]string{}
	for _, param := range params {
		if param.Value != nil {
			arm.Params[param.Name] = fmt.Sprint(param.Value)
		}
	}
	p.arms = append(p.arms, arm)
	return nil
}

func errNoPrice(role string) error {
	return fmt.Errorf("a cap on cost needs a price: set models.%s.price", role)
}

func inputs(tasks *suite.Suite) map[string]string {
	hashes := map[string]string{}
	for _, task := range tasks.Tasks {
		hashes[task.ID] = hash(task.Language, task.Spec, task.Code, task.Visible)[:16]
	}
	return hashes
}

// asJSON is for values that came from JSON, or have been checked to fit it.
func asJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func hash(values ...any) string {
	sum := sha256.Sum256([]byte(asJSON(values)))
	return hex.EncodeToString(sum[:])
}
