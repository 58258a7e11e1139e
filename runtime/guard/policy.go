package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"harness/instruments/pack"
	"harness/instruments/spell"
	"harness/runtime/guard/shell"
)

// Options says where the policy comes from. The zero value is the shipped policy.
type Options struct {
	// Profile is a profile's file or folder, and Packs a folder that stands in for the shipped packs.
	Profile, Packs string
}

// Policy is the rules in force.
type Policy struct {
	Rules []*Rule

	settings   settings
	grammar    func() (*shell.Grammar, error)
	folders    []*folder
	suppressed []pack.GuardSuppression
}

type packData struct {
	Summary string  `yaml:"summary"`
	Limits  string  `yaml:"limits"`
	Rules   []*Rule `yaml:"rules"`
}

type settings struct {
	Tools     map[string]tool `yaml:"tools"`
	Foreign   shell.Words     `yaml:"foreign"`
	OtherCode shell.Words     `yaml:"other_code"`
	Repeats   struct {
		InARow int `yaml:"in_a_row"`
		InAll  int `yaml:"in_all"`
	} `yaml:"repeats"`
	Listed   int               `yaml:"listed"`
	Messages map[string]string `yaml:"messages"`
}

// tool names the fields of a tool's input by what they hold.
type tool struct {
	Needs   shell.Words `yaml:"needs"`
	Command shell.Words `yaml:"command"`
	Reads   shell.Words `yaml:"reads"`
	Selects shell.Words `yaml:"selects"`
	Writes  shell.Words `yaml:"writes"`
	New     shell.Words `yaml:"new"`
	Old     shell.Words `yaml:"old"`
}

// Load reads the shipped rules and a profile's. It runs no control: see Admit.
func Load(options Options) (*Policy, error) {
	p := &Policy{folders: []*folder{shipped()}}
	if options.Packs != "" {
		p.folders[0] = &folder{label: filepath.Join(options.Packs, pack.Guard)}
	}
	if options.Profile != "" {
		folders, suppressed, err := pack.ForGuard(options.Profile)
		if err != nil {
			return nil, err
		}
		p.suppressed = suppressed
		for _, label := range folders {
			if err := p.addFolder(label); err != nil {
				return nil, err
			}
		}
	}
	p.grammar = sync.OnceValues(p.loadGrammar)
	for i, f := range p.folders {
		if err := errors.Join(p.loadRules(f), p.loadSettings(f, i == 0)); err != nil {
			return nil, err
		}
	}
	for _, s := range p.suppressed {
		r := p.Rule(s.Rule)
		if r == nil {
			return nil, fmt.Errorf("%s: %w", s.Place, spell.Unknown("rule", s.Rule, p.IDs()))
		}
		r.Suppressed = strings.TrimSpace(s.Justification)
	}
	return p, nil
}

// addFolder refuses a file that would be passed over.
func (p *Policy) addFolder(label string) error {
	entries, err := os.ReadDir(label)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	valid := []string{packFile, controlsFile, programsFile, settingsFile}
	for _, entry := range entries {
		name := entry.Name()
		if data := entry.IsDir() || slices.Contains([]string{".yaml", ".yml", ".txtar"}, strings.ToLower(filepath.Ext(name))); data && name[0] != '.' && !slices.Contains(valid, name) {
			return fmt.Errorf("%s is no part of a guard pack: %s", filepath.Join(label, name), spell.Hint(name, valid))
		}
	}
	p.folders = append(p.folders, &folder{label: label})
	return err
}

func (p *Policy) loadRules(f *folder) error {
	var data packData
	if err := decode(f, packFile, &data); err != nil {
		return err
	}
	if strings.TrimSpace(data.Limits) == "" {
		return fmt.Errorf("%s needs limits: say what its rules do not see", f.name(packFile))
	}
	for _, r := range data.Rules {
		if r == nil {
			return fmt.Errorf("%s has an empty rule: remove it", f.name(packFile))
		}
		r.ID, r.Pack = pack.Guard+"/"+r.ID, f.label
		if old := p.Rule(r.ID); old != nil {
			return fmt.Errorf("%s: %s is already defined in %s: give yours another id, and suppress that one if need be", f.name(packFile), r.ID, old.Pack)
		}
		if !f.builtIn {
			if err := r.check(); err != nil {
				return fmt.Errorf("%s: %s: %w", f.name(packFile), r.ID, err)
			}
		}
		f.rules, p.Rules = append(f.rules, r), append(p.Rules, r)
	}
	return nil
}

// loadSettings lets a team change the caps and the words, and describe more tools.
func (p *Policy) loadSettings(f *folder, first bool) error {
	if first {
		return decode(f, settingsFile, &p.settings)
	}
	own := settings{Repeats: p.settings.Repeats, Listed: p.settings.Listed}
	if err := decode(f, settingsFile, &own); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if min(own.Repeats.InARow, own.Repeats.InAll, own.Listed) < 1 {
		return fmt.Errorf("%s: repeats and listed must be at least 1", f.name(settingsFile))
	}
	p.settings.Repeats, p.settings.Listed, p.settings.Foreign = own.Repeats, own.Listed, append(p.settings.Foreign, own.Foreign...)
	p.settings.OtherCode = append(p.settings.OtherCode, own.OtherCode...)
	for name, t := range own.Tools {
		if _, known := p.settings.Tools[name]; known || slices.Contains(p.settings.Foreign, name) {
			return fmt.Errorf("%s: the tool %s is already described: remove it", f.name(settingsFile), name)
		}
		p.settings.Tools[name] = t
	}
	for name, text := range own.Messages {
		if p.settings.Messages[name] == "" || strings.TrimSpace(text) == "" {
			return fmt.Errorf("%s: the message %q is empty, or is not one of those in %s", f.name(settingsFile), name, p.folders[0].name(settingsFile))
		}
		p.settings.Messages[name] = text
	}
	return nil
}

func (p *Policy) loadGrammar() (*shell.Grammar, error) {
	all := &shell.Grammar{}
	for i, f := range p.folders {
		var own shell.Grammar
		if err := decode(f, programsFile, &own); i > 0 && errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if !f.builtIn {
			if err := own.Check(all); err != nil {
				return nil, fmt.Errorf("%s: %w", f.name(programsFile), err)
			}
		}
		if i == 0 {
			*all = own
		} else {
			all.Programs, all.Values, all.Commands = append(all.Programs, own.Programs...), append(all.Values, own.Values...), append(all.Commands, own.Commands...)
		}
	}
	return all, nil
}

// Rule gives the rule of an id, such as guard/upload, or nil.
func (p *Policy) Rule(id string) *Rule {
	if i := slices.IndexFunc(p.Rules, func(r *Rule) bool { return r.ID == id }); i >= 0 {
		return p.Rules[i]
	}
	return nil
}

// IDs lists the ids of the rules.
func (p *Policy) IDs() (ids []string) {
	for _, r := range p.Rules {
		ids = append(ids, r.ID)
	}
	return ids
}

// DenyRules lists the entries for Claude Code's permissions.deny, which hold even when no hook runs.
func (p *Policy) DenyRules() []string {
	var all []string
	for _, r := range p.Rules {
		for _, entry := range r.Enforce {
			if r.Suppressed == "" && !slices.Contains(all, entry) {
				all = append(all, entry)
			}
		}
	}
	return all
}

// say fills in a message. Its arguments are names and values in turn.
func (s *settings) say(message string, values ...string) string {
	return fill(s.Messages[message], values...)
}

func fill(text string, values ...string) string {
	values = slices.Clone(values)
	for i := 0; i < len(values); i += 2 {
		values[i] = "{" + values[i] + "}"
	}
	return strings.TrimSpace(strings.NewReplacer(values...).Replace(text))
}
