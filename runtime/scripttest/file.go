// Package scripttest runs a strategy against scripted replies and expectations, with real instruments and no model.
package scripttest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/spell"
	"harness/instruments/textfile"
	"harness/instruments/verdict"
	"harness/instruments/yamlfile"
	"harness/runtime/engine"
	"harness/runtime/model"
	"harness/runtime/script"
	"harness/scripts"
)

// Suffix takes the place of ".lua" in the name of a strategy's tests.
const Suffix = "_test.yaml"

// File is a strategy with its cases.
type File struct {
	Path     string
	Strategy *script.Strategy
	Cases    []Case
}

// Case is one run of a strategy, and what must come of it.
type Case struct {
	Name     string            `yaml:"name"`
	Spec     string            `yaml:"spec"`
	Language verdict.Language  `yaml:"lang"`
	Code     string            `yaml:"code"`
	Set      map[string]string `yaml:"set"`
	Seed     int64             `yaml:"seed"`
	Budget   Budget            `yaml:"budget"`
	// Roles are configured beside the default one.
	Roles []string `yaml:"roles"`
	// Tests is the task's visible test file.
	Tests   *string `yaml:"tests"`
	Replies []Reply `yaml:"replies"`
	Expect  Expect  `yaml:"expect"`
}

// Budget bounds a case. Nil calls are the engine's default, and zero tokens no limit.
type Budget struct {
	Calls  *int `yaml:"calls"`
	Tokens int  `yaml:"tokens"`
}

// Reply is the model's answer to one call, and what that call must be like.
type Reply struct {
	// Text is sent as it is, and Code in a fenced block.
	Text      *string `yaml:"text"`
	Code      *string `yaml:"code"`
	Truncated bool    `yaml:"truncated"`
	Tokens    int     `yaml:"tokens"`
	Role      string  `yaml:"role"`
	Prompt    Match   `yaml:"prompt"`
}

// Expect is how a run must end. What is left out is not checked, except that an error must be expected.
type Expect struct {
	Status verdict.Status `yaml:"status"`
	Stop   engine.Stop    `yaml:"stop"`
	Reason Match          `yaml:"reason"`
	Calls  *int           `yaml:"calls"`
	Code   Match          `yaml:"code"`
	Log    Match          `yaml:"log"`
}

// Match is what a text must be, hold and not hold. Is ignores white space at both ends.
type Match struct {
	Is    *string  `yaml:"is"`
	Has   []string `yaml:"has"`
	Lacks []string `yaml:"lacks"`
}

func (m Match) asserts() bool { return m.Is != nil || len(m.Has)+len(m.Lacks) > 0 }

// Source finds the tests of a strategy, named as script.Load takes it.
func Source(strategy string) (path, text string, err error) {
	stem, isFile := cutSuffixFold(strategy, ".lua")
	path = stem + Suffix
	if _, err := os.Stat(strategy); err != nil || !isFile {
		if data, err := fs.ReadFile(scripts.Files, path); err == nil {
			return path, string(data), nil
		}
	}
	text, err = textfile.Read(path)
	return path, text, err
}

func cutSuffixFold(name, suffix string) (string, bool) {
	if at := len(name) - len(suffix); at >= 0 && strings.EqualFold(name[at:], suffix) {
		return name[:at], true
	}
	return name, false
}

// Load reads and checks the tests of a strategy. reference names the strategy, or the file of its tests.
func Load(reference string) (File, error) {
	if stem, isTests := strings.CutSuffix(reference, Suffix); isTests {
		// Else a file named like a shipped strategy's would be passed over for the shipped tests.
		if _, err := os.Stat(stem + ".lua"); err != nil {
			return File{}, fmt.Errorf("%s needs its strategy beside it: %w", reference, err)
		}
		reference = stem + ".lua"
	} else if slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(reference))) {
		return File{}, fmt.Errorf("%s names no strategy: the tests of NAME.lua are NAME%s", reference, Suffix)
	}
	strategy, err := script.Load(reference)
	if err != nil {
		return File{}, err
	}
	path, text, err := Source(reference)
	if err != nil {
		return File{}, fmt.Errorf("cannot read the tests of %s: %w", reference, err)
	}
	cases, err := parse(path, text)
	return File{path, strategy, cases}, err
}

func parse(path, text string) ([]Case, error) {
	var file struct {
		// Texts is a place for YAML anchors.
		Texts map[string]string `yaml:"texts"`
		Cases []Case            `yaml:"cases"`
	}
	if err := yamlfile.Decode(path, text, &file); err != nil {
		return nil, err
	}
	if len(file.Cases) == 0 {
		return nil, fmt.Errorf(`%s tests nothing: list at least one case under "cases"`, path)
	}
	for i := range file.Cases {
		c := &file.Cases[i]
		c.Name = cmp.Or(c.Name, fmt.Sprintf("case %d", i+1))
		if err := c.check(); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, c.Name, err)
		}
	}
	return file.Cases, nil
}

// check also gives the language its usual spelling.
func (c *Case) check() (err error) {
	if c.Language, err = verdict.ParseLanguage(string(c.Language)); err != nil {
		return fmt.Errorf("lang: %w", err)
	}
	e := c.Expect
	matches, asserts := []Match{e.Reason, e.Code, e.Log}, e.Status != "" || e.Stop != "" || e.Calls != nil
	for i, reply := range c.Replies {
		if err := cmp.Or(reply.check(), spell.OneOf("role", reply.Role, append(c.roles(), "")...)); err != nil {
			return fmt.Errorf("reply %d: %w", i+1, err)
		}
		matches, asserts = append(matches, reply.Prompt), asserts || reply.Role != ""
	}
	switch {
	case strings.TrimSpace(c.Spec+c.Code) == "":
		return errors.New(`there is nothing to work on: give "spec" or "code"`)
	case c.Budget.Tokens < 0 || c.Budget.Calls != nil && *c.Budget.Calls < 0:
		return errors.New("a budget cannot be negative")
	case !asserts && !slices.ContainsFunc(matches, Match.asserts):
		return errors.New(`it asserts nothing: give it "expect", or give a reply "prompt" or "role"`)
	case slices.ContainsFunc(matches, func(m Match) bool { return slices.Contains(slices.Concat(m.Has, m.Lacks), "") }):
		return errors.New(`every text holds "": take it out of "has" or "lacks"`)
	}
	return cmp.Or(spell.OneOf("status", e.Status, "", verdict.Clean, verdict.Residual, verdict.Unmeasured),
		spell.OneOf("stop", e.Stop, "", engine.Returned, engine.OverBudget, engine.Errored))
}

func (r Reply) check() error {
	if (r.Text == nil) == (r.Code == nil) {
		return errors.New(`give either "text" or "code"; an empty reply is text: ""`)
	}
	if r.Tokens < 0 {
		return errors.New("tokens cannot be negative")
	}
	return nil
}

func (c *Case) roles() []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{model.DefaultRole}, c.Roles...))))
}
