package guard

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"harness/instruments/lazy"
	"harness/instruments/spell"
	"harness/runtime/guard/shell"
)

// Action is what becomes of an event.
type Action string

// The actions, mildest first. Repair hands findings back to the agent.
const (
	Pass   Action = "pass"
	Warn   Action = "warn"
	Repair Action = "repair"
	Ask    Action = "ask"
	Deny   Action = "deny"
)

func (a Action) rank() int { return slices.Index([]Action{Pass, Warn, Repair, Ask, Deny}, a) }

// The detectors that are engines, and not patterns.
const (
	detectsMultiplying = "multiplying"
	detectsSecrets     = "secrets"
)

// Rule is one thing that the guard stops, asks about or warns of. docs/guard.md explains each key.
type Rule struct {
	ID      string   `yaml:"id" json:"id"`
	Action  Action   `yaml:"action" json:"action"`
	Message string   `yaml:"message" json:"message"`
	Remedy  string   `yaml:"remedy" json:"remedy"`
	Enforce []string `yaml:"enforce" json:"enforce,omitempty"`

	Commands []command `yaml:"commands" json:"-"`
	Reads    []files   `yaml:"reads" json:"-"`
	Writes   *files    `yaml:"writes" json:"-"`
	Prompt   []string  `yaml:"prompt" json:"-"`
	Detects  string    `yaml:"detects" json:"-"`

	Pack string `yaml:"-" json:"pack"`
	// Suppressed is a profile's justification.
	Suppressed string `yaml:"-" json:"suppressed,omitempty"`
}

// command matches a call that meets all of its conditions.
type command struct {
	Program    shell.Words   `yaml:"program"`
	Subcommand shell.Words   `yaml:"subcommand"`
	Options    []shell.Words `yaml:"options"`
	Value      string        `yaml:"value"`
	From       shell.Words   `yaml:"from"`
	Without    shell.Words   `yaml:"without"`
	Words      shell.Words   `yaml:"words"`
	Operand    string        `yaml:"operand"`
	Path       shell.Words   `yaml:"path"`
	Emptied    bool          `yaml:"emptied"`
	Exists     bool          `yaml:"exists"`
	Place      string        `yaml:"place"`
	Beyond     shell.Words   `yaml:"beyond"`
	Input      shell.Words   `yaml:"input"`
	Runs       shell.Words   `yaml:"runs"`
	Opaque     *bool         `yaml:"opaque"`
}

type files struct {
	Paths  shell.Words `yaml:"paths"`
	Except shell.Words `yaml:"except"`
	Holds  string      `yaml:"holds"`
}

func (r *Rule) check() error {
	errs := []error{spell.OneOf("action", r.Action, Deny, Ask, Warn), spell.OneOf("detector", r.Detects, "", detectsMultiplying, detectsSecrets)}
	fault := func(wrong bool, text string) {
		if wrong {
			errs = append(errs, errors.New(text))
		}
	}
	fault(!lazy.Cached(`^guard/[a-z0-9][a-z0-9-]*$`).MatchString(r.ID), "an id is made of small letters, digits and dashes")
	fault(strings.TrimSpace(r.Message) == "" || strings.TrimSpace(r.Remedy) == "", "it needs a message and a remedy")
	fault(len(r.Commands)+len(r.Reads)+len(r.Prompt) == 0 && r.Writes == nil && r.Detects == "", "it detects nothing: give it commands, reads, writes or prompt")
	fault(len(r.Prompt) > 0 && r.Action != Warn, "a prompt is never blocked: make the action warn")
	fault(len(r.Enforce) > 0 && r.Action != Deny, "only a rule that denies can have enforce")
	for _, entry := range r.Enforce {
		fault(!lazy.Cached(`^[\w*-]+(\(.+\))?$`).MatchString(entry), fmt.Sprintf("%q is no permission rule: write it like Bash(sudo *) or Read(.env)", entry))
		fault(lazy.Cached(`^(Write|MultiEdit|NotebookEdit|Glob)\(`).MatchString(entry), entry+" is never consulted by Claude Code: use Edit(...) or Read(...)")
		fault(strings.Contains(entry, "(!"), entry+" would lift other deny rules: remove it")
	}
	expressions, globs, sets := slices.Clone(r.Prompt), []string{}, slices.Clone(r.Reads)
	if r.Writes != nil {
		sets = append(sets, *r.Writes)
	}
	for _, f := range sets {
		fault(len(f.Paths) == 0, "reads and writes need paths")
		expressions, globs = append(expressions, f.Holds), slices.Concat(globs, f.Paths, f.Except)
	}
	for _, c := range r.Commands {
		fault(len(c.Program)+len(c.Runs) == 0, "a command needs program or runs")
		fault(len(c.Options) == 0 && (c.Value != "" || len(c.From) > 0), "value and from need options")
		errs = append(errs, spell.OneOf("place", c.Place, "", "first", "last", "source", "only"))
		expressions, globs = append(append(expressions, c.Value, c.Operand), c.Beyond...), slices.Concat(globs, c.Program, c.Path, c.Runs, c.Input, c.From)
	}
	for _, text := range expressions {
		_, err := regexp.Compile(text)
		errs = append(errs, err)
	}
	for _, glob := range globs {
		_, err := path.Match(glob, "")
		fault(err != nil, fmt.Sprintf("%q is no valid glob: close its bracket", glob))
	}
	return errors.Join(errs...)
}

// named reports whether one of the names fits one of the globs.
func named(globs []string, names ...string) bool {
	for _, glob := range globs {
		for _, name := range names {
			if glob == "?" {
				if name == shell.Unknown {
					return true
				}
			} else if fits(glob, name) {
				return true
			}
		}
	}
	return false
}

func (m *command) matches(c *shell.Call, w *World) bool {
	switch {
	case len(m.Program) > 0 && !named(m.Program, c.Program),
		len(m.Subcommand) > 0 && !slices.Contains(m.Subcommand, c.Subcommand),
		len(m.Runs) > 0 && !named(m.Runs, c.Code...),
		len(m.Input) > 0 && !named(m.Input, c.Input.From...),
		m.Opaque != nil && *m.Opaque != c.Opaque,
		c.Has(m.Without...):
		return false
	}
	for _, names := range m.Options {
		if !slices.ContainsFunc(c.Options, func(o shell.Option) bool { return m.accepts(names, o) }) {
			return false
		}
	}
	operands := m.placed(c)
	some := func(holds func(text string) bool) bool {
		return slices.ContainsFunc(operands, func(o shell.Word) bool { return holds(o.Text) })
	}
	return (len(m.Words) == 0 || slices.ContainsFunc(c.Operands[:m.reach(c)], func(o shell.Word) bool { return slices.Contains(m.Words, o.Text) })) &&
		(m.Operand == "" || some(func(text string) bool { return lazy.Cached(m.Operand).MatchString(shell.Plain(text)) })) &&
		(len(m.Beyond) == 0 || m.goesBeyond(c)) &&
		(!m.Exists || some(func(text string) bool { return slices.ContainsFunc(w.expand(shell.Abs(c.Dir, text)), w.exists) })) &&
		(len(m.Path) == 0 || some(func(text string) bool { return m.reaches(shell.Abs(c.Dir, text), w) }))
}

// reach is how many operands may hold one of Words.
func (m *command) reach(c *shell.Call) int {
	if m.Place == "first" {
		return min(1, len(c.Operands))
	}
	return len(c.Operands)
}

// accepts also takes a long option that is cut short, as getopt does.
func (m *command) accepts(names []string, o shell.Option) bool {
	is := func(name string) bool {
		return name == o.Name || !o.Whole && len(o.Name) > 2 && strings.HasPrefix(o.Name, "--") && strings.HasPrefix(name, o.Name)
	}
	return slices.ContainsFunc(names, is) && (len(m.From) == 0 || named(m.From, o.Value.From...)) &&
		(m.Value == "" || lazy.Cached(m.Value).MatchString(shell.Plain(o.Value.Text)))
}

func (m *command) placed(c *shell.Call) []shell.Word {
	all := c.Operands
	switch {
	case len(all) == 0, m.Place == "only" && len(all) > 1:
		return nil
	case m.Place == "first":
		return all[:1]
	case m.Place == "last":
		return all[len(all)-1:]
	case m.Place == "source" && c.Program != "rm" && !c.Has("-t", "--target-directory"):
		return all[:len(all)-1]
	}
	return all
}

// goesBeyond holds unless there are operands, and Beyond describes each.
func (m *command) goesBeyond(c *shell.Call) bool {
	return len(c.Operands) == 0 || slices.ContainsFunc(c.Operands, func(o shell.Word) bool {
		return !slices.ContainsFunc(m.Beyond, func(near string) bool { return lazy.Cached(near).MatchString(shell.Plain(o.Text)) })
	})
}

// reaches reports whether an operand is one of the paths, or all that is in one.
func (m *command) reaches(name string, w *World) bool {
	if m.Emptied {
		if !strings.Contains(name, shell.Unset) {
			return false
		}
		name = strings.ReplaceAll(name, shell.Unset, "")
	}
	for {
		dir, last := path.Split(strings.TrimRight(name, "/"))
		if last = shell.Plain(last); dir == "" || !strings.Contains(last, "*") || strings.Trim(last, "*?.[]!^") != "" {
			break
		}
		name = dir
	}
	if name == "" || !shell.Known(name) {
		return false
	}
	return slices.ContainsFunc(w.expand(name), func(one string) bool {
		// A link is itself removed or moved, unless the name goes on through it.
		dir, last := path.Split(one)
		return w.among(m.Path, path.Join(w.resolve(dir), last)) || !strings.Contains(one, "..") && w.among(m.Path, path.Clean(one))
	})
}
