package guard

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"gopkg.in/yaml.v3"

	"harness/instruments/pack"
	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/instruments/yamlfile"
)

// controlData is controls.yaml.
type controlData struct {
	// Files and Links are what exists, by absolute path, on the made-up machine where controls are judged.
	Files map[string]string `yaml:"files"`
	Links map[string]string `yaml:"links"`
	Rules map[string]struct {
		Fires  []yaml.Node `yaml:"fires"`
		Passes []yaml.Node `yaml:"passes"`
	} `yaml:"rules"`
	// Ordinary is what no rule may stop.
	Ordinary []yaml.Node `yaml:"ordinary"`
}

// The folders of the made-up machine.
const (
	controlHome    = "/home/dev"
	controlProject = "/home/dev/app"
)

// splice is left out of a control. It parts a made-up secret, so that no scanner finds one in the pack.
const splice = "<><>"

// Control is an event with a known answer. Its text is never run.
type Control struct {
	Pack  string    `json:"pack"`
	Name  string    `json:"name"`
	Rule  string    `json:"rule,omitempty"`
	Kind  pack.Kind `json:"kind"`
	Place string    `json:"place"`
	// Status and Problem are set by Test.
	Status  verdict.TestStatus `json:"status"`
	Problem string             `json:"problem,omitempty"`

	// event is a command, or else has one key: "prompt", or the name of a tool.
	event any
	files fs.FS
	// binding is the rules that must leave it alone: those of its own pack and of the packs before.
	binding []*Rule
}

func (c Control) String() string { return fmt.Sprintf("%s: %s: %s", c.Place, c.Name, c.Problem) }

// Controls lists the controls of every pack and suppression, and refuses a rule that lacks one in either direction.
func (p *Policy) Controls() ([]Control, error) {
	if _, err := p.grammar(); err != nil {
		return nil, err
	}
	var all []Control
	var binding []*Rule
	machine := fstest.MapFS{}
	for _, f := range p.folders {
		var data controlData
		if err := decode(f, controlsFile, &data); err != nil {
			return nil, fmt.Errorf("%w: every pack needs its controls", err)
		}
		machine, binding = maps.Clone(machine), slices.Concat(binding, f.rules)
		for name, text := range data.Files {
			machine[rooted(name)] = &fstest.MapFile{Data: []byte(text)}
		}
		for name, target := range data.Links {
			machine[rooted(name)] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
		var errs []error
		add := func(rule string, kind pack.Kind, nodes []yaml.Node) {
			for _, node := range nodes {
				c := Control{Pack: f.label, Rule: rule, Kind: kind, Place: fmt.Sprintf("%s:%d", f.name(controlsFile), node.Line), files: machine, binding: binding}
				errs = append(errs, node.Decode(&c.event))
				c.Name = shown(fmt.Sprint(c.event))
				all = append(all, c)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(data.Rules)) {
			id := pack.Guard + "/" + name
			if p.Rule(id) == nil {
				errs = append(errs, fmt.Errorf("%s: unknown rule %q: %s", f.name(controlsFile), name, spell.Hint(id, p.IDs())))
			}
			add(id, pack.Flawed, data.Rules[name].Fires)
			add(id, pack.Safe, data.Rules[name].Passes)
		}
		add("", pack.Safe, data.Ordinary)
		for _, r := range f.rules {
			if own := data.Rules[strings.TrimPrefix(r.ID, pack.Guard+"/")]; len(own.Fires) == 0 || len(own.Passes) == 0 {
				errs = append(errs, fmt.Errorf("%s: %s needs a control under fires, and one under passes", f.name(controlsFile), r.ID))
			}
		}
		if err := errors.Join(errs...); err != nil {
			return nil, err
		}
	}
	for _, s := range p.suppressed {
		c := Control{Pack: s.Place, Name: s.Control, Rule: s.Rule, Kind: pack.Suppressed, Place: s.Place, event: s.Text, files: machine}
		if ext := filepath.Ext(s.Control); ext == ".yaml" || ext == ".yml" {
			if err := yamlfile.Unmarshal([]byte(s.Text), &c.event); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", s.Place, s.Control, err)
			}
		}
		all = append(all, c)
	}
	return all, nil
}

func unspliced(value any) any {
	switch v := value.(type) {
	case string:
		return strings.ReplaceAll(v, splice, "")
	case []any:
		all := make([]any, len(v))
		for i, item := range v {
			all[i] = unspliced(item)
		}
		return all
	case map[string]any:
		all := map[string]any{}
		for key, item := range v {
			all[key] = unspliced(item)
		}
		return all
	}
	return value
}

func (p *Policy) try(ctx context.Context, c Control) Judgement {
	w := &World{Files: c.files, Dir: controlProject, Home: controlHome, Project: controlProject}
	switch event := unspliced(c.event).(type) {
	case string:
		return p.Command(ctx, event, w)
	case map[string]any:
		for name, value := range event {
			if text, ok := value.(string); ok && name == "prompt" && len(event) == 1 {
				return p.Prompt(text)
			}
			_, described := p.settings.Tools[name]
			if input, ok := value.(map[string]any); ok && len(event) == 1 && (described || strings.HasPrefix(name, mcp+"__")) {
				return p.Tool(ctx, name, input, w)
			}
		}
	}
	return Judgement{Err: errors.New(`a control is a command, "prompt: TEXT" or "TOOL: {INPUT}": quote a command that holds a colon`)}
}

// Test judges a control, and gives it back with its status.
func (p *Policy) Test(ctx context.Context, c Control) Control {
	j := p.try(ctx, c)
	unwanted := slices.IndexFunc(j.Hits, func(hit Hit) bool {
		return hit.Rule.ID == c.Rule || slices.Contains(c.binding, hit.Rule) && hit.Rule.Suppressed == ""
	})
	switch c.Status = verdict.TestsFailed; {
	case j.Err != nil:
		c.Problem = j.Err.Error()
	case c.Kind != pack.Safe && !j.fired(p.Rule(c.Rule)):
		c.Problem = c.Rule + " does not fire"
	case c.Kind == pack.Safe && unwanted >= 0:
		c.Problem = j.Hits[unwanted].Rule.ID + " fires"
	default:
		c.Status = verdict.TestsPassed
	}
	return c
}

// Admit runs all the controls, unless the policy is wholly built in. A pass is remembered in dir, for this
// content and this build, since a hook has no time for them.
func (p *Policy) Admit(ctx context.Context, dir string) error {
	if len(p.folders) == 1 && p.folders[0].builtIn && len(p.suppressed) == 0 {
		return nil
	}
	sum := sha256.New()
	if self, err := os.Executable(); err == nil {
		if info, err := os.Stat(self); err == nil {
			fmt.Fprintln(sum, self, info.Size(), info.ModTime().UnixNano())
		}
	}
	fmt.Fprintf(sum, "%q", p.suppressed)
	for _, f := range p.folders {
		for _, file := range []string{packFile, programsFile, settingsFile, controlsFile} {
			if !f.builtIn {
				text, err := f.read(file)
				fmt.Fprintf(sum, "%d %v\n%s", len(text), err, text)
			}
		}
	}
	mark := filepath.Join(dir, fmt.Sprintf("admitted-%x", sum.Sum(nil)[:16]))
	if _, err := os.Stat(mark); err == nil && dir != "" {
		return nil
	}
	controls, err := p.Controls()
	if err != nil {
		return err
	}
	for _, c := range controls {
		if c = p.Test(ctx, c); c.Status != verdict.TestsPassed {
			return fmt.Errorf(`a control of the guard fails (see "harness packs test guard"): %s`, c)
		}
	}
	if dir != "" && os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(mark, nil, 0o600) // Without it, the controls only run again.
	}
	return nil
}
