package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"harness/instruments/spell"
)

// Words is a list that YAML may also give as one text, with spaces between.
type Words []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (w *Words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = strings.Fields(node.Value)
		return nil
	}
	return node.Decode((*[]string)(w))
}

// Grammar is what is known of programs. docs/guard.md explains each key.
type Grammar struct {
	Programs  []*Program `yaml:"programs"`
	Values    Words      `yaml:"values"`
	Commands  Words      `yaml:"commands"`
	Automatic Words      `yaml:"automatic"`
	Opens     string     `yaml:"opens"`
	Narrowing Words      `yaml:"narrowing"`
}

// roles lists what a program's operands can be.
var roles = []string{"", "names", "listed", "read", "written", "copied", "command", "script", "shell", "interpreter", "addresses"}

// Program says how a program, or one of its subcommands, takes its arguments.
type Program struct {
	Name     Words  `yaml:"name"`
	Operands string `yaml:"operands"`
	Skip     int    `yaml:"skip"`
	// Verbs may come before the operands, and change nothing about them.
	Verbs Words `yaml:"verbs"`
	// Pairs are options that take two texts.
	Pairs Words `yaml:"pairs"`
	// These options take a value.
	Values   Words `yaml:"values"`
	Patterns Words `yaml:"patterns"`
	Reads    Words `yaml:"reads"`
	Selects  Words `yaml:"selects"`
	Writes   Words `yaml:"writes"`
	Scripts  Words `yaml:"scripts"`
	Inline   Words `yaml:"inline"`
	Chdir    Words `yaml:"chdir"`
	Settings Words `yaml:"settings"`
	// These take none.
	Inert   Words `yaml:"inert"`
	Shows   Words `yaml:"shows"`
	InPlace Words `yaml:"in_place"`
	Saves   Words `yaml:"saves"`

	Subcommands []*Program `yaml:"subcommands"`
}

var unknownProgram = &Program{}

func lookUp(programs []*Program, names ...string) *Program {
	for _, name := range names {
		for _, p := range programs {
			if slices.Contains(p.Name, name) {
				return p
			}
		}
	}
	return unknownProgram
}

// Check refuses a grammar that is malformed, or that describes again what an earlier one does.
func (g *Grammar) Check(earlier *Grammar) error {
	if _, err := regexp.Compile(g.Opens); err != nil {
		return err
	}
	if len(earlier.Programs) > 0 && (g.Opens != "" || len(g.Automatic)+len(g.Narrowing) > 0) {
		return errors.New("a team's file can set only programs, values and commands")
	}
	return check(g.Programs, earlier.Programs)
}

func check(programs, earlier []*Program) error {
	for i, p := range programs {
		if p == nil || len(p.Name) == 0 || p.Skip < 0 {
			return errors.New("a program needs a name, and skip cannot be negative")
		}
		if err := spell.OneOf("operands", p.Operands, roles...); err != nil {
			return fmt.Errorf("%s: %w", p.Name[0], err)
		}
		if old := lookUp(slices.Concat(earlier, programs[:i]), p.Name...); old != unknownProgram {
			return fmt.Errorf("one of %v is already described, with %v: remove it", p.Name, old.Name)
		}
		if err := check(p.Subcommands, nil); err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) takesValue(option string) bool {
	return slices.ContainsFunc([]Words{p.Values, p.Patterns, p.Reads, p.Selects, p.Writes, p.Scripts, p.Inline, p.Chdir, p.Settings},
		func(options Words) bool { return slices.Contains(options, option) })
}

// leads reports whether the program's own options end at an operand.
func (p *Program) leads() bool {
	return len(p.Subcommands) > 0 || slices.Contains([]string{"command", "script", "shell", "interpreter"}, p.Operands)
}

// parse splits arguments as getopt would. "--" is kept as an option, since some programs give it a meaning.
func (g *Grammar) parse(p *Program, arguments []Word) (options []Option, operands []Word) {
	takesValue := func(name string) bool { return p.takesValue(name) || slices.Contains(g.Values, name) }
	for i := 0; i < len(arguments); i++ {
		w := arguments[i]
		next := func() Word {
			if i++; i < len(arguments) {
				return arguments[i]
			}
			return Word{}
		}
		switch {
		case w.Text == "--":
			return append(options, Option{Name: "--"}), append(operands, arguments[i+1:]...)
		case len(operands) == 0 && slices.Contains(p.Verbs, w.Text):
		case slices.Contains(p.Pairs, w.Text):
			options, i = append(options, Option{Name: w.Text, Whole: true}), i+2
		case len(w.Text) < 2 || w.Text[0] != '-' && (w.Text[0] != '+' || p.Operands != "shell"):
			if p.leads() && len(operands) >= p.Skip {
				return options, append(operands, arguments[i:]...)
			}
			operands = append(operands, w)
		case takesValue(w.Text):
			options = append(options, Option{w.Text, next(), true})
		case w.Text[1] == '-':
			name, text, _ := strings.Cut(w.Text, "=")
			options = append(options, Option{name, Word{text, w.From}, takesValue(name)})
		default:
			for n, letter := range w.Text[1:] {
				option := Option{Name: "-" + string(letter)}
				if !takesValue(option.Name) {
					options = append(options, option)
					continue
				}
				if option.Value = (Word{w.Text[min(n+2, len(w.Text)):], w.From}); option.Value.Text == "" {
					option.Value = next()
				}
				options = append(options, option)
				break
			}
			// A program with long options of one dash, such as -state=FILE.
			if name, text, found := strings.Cut(w.Text, "="); found && p == unknownProgram {
				options = append(options, Option{Name: name, Value: Word{text, w.From}})
			}
		}
	}
	return options, operands
}

// Has reports whether the call has one of these options, spelt in full.
func (c *Call) Has(names ...string) bool {
	return slices.ContainsFunc(c.Options, func(o Option) bool { return slices.Contains(names, o.Name) })
}
