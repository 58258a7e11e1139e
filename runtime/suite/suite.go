// Package suite loads sets of tasks, and grades code against their held-out tests.
package suite

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/spell"
	"harness/instruments/testrun"
	"harness/instruments/verdict"
	"harness/runtime/trial"
)

// Core is the reference of the shipped suite. A folder of that name is "./core".
const Core = "core"

const maxTasks = 100_000

//go:embed core
var shipped embed.FS

// Suite is a set of tasks with distinct ids.
type Suite struct {
	Name string
	// Reference loads the whole suite again, from any working directory.
	Reference string
	// Hash covers all in Tasks that can affect a result, and neither line ends nor where the suite is.
	Hash  string
	Tasks []Task
	// GoModules lists, as path@version, what the tasks' Go code may import beside golang.org/x/crypto.
	GoModules []string
}

// Load reads the shipped suite, a folder of tasks, one task's file, a CWEval checkout, or SecurityEval's or
// HumanEval's JSON lines. It runs nothing, and follows no link out of a folder.
func Load(reference string) (*Suite, error) {
	if reference == Core {
		files, _ := fs.Sub(shipped, Core) // The name is a valid path.
		tasks, err := readFolder(newTree(files, Core))
		if err != nil {
			return nil, err
		}
		return newSuite(Core, Core, tasks), nil
	}
	info, err := os.Stat(reference)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no suite %q: name a folder, a file, or the shipped suite %q", reference, Core)
	}
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(reference)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(absolute)
	var tasks []Task
	switch {
	case info.IsDir():
		tasks, err = loadTree(reference, recognise)
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file: save the suite in one, so that it can be read again", reference)
	case isTaskFile(name):
		name = stem(name)
		tasks, err = loadTree(filepath.Dir(reference), func(t tree) ([]Task, error) { return readTasks(t, []string{filepath.Base(reference)}) })
	default:
		name = stem(strings.TrimSuffix(name, ".gz"))
		tasks, err = loadRows(reference)
	}
	if err != nil {
		return nil, err
	}
	return newSuite(name, absolute, tasks), nil
}

func loadTree(dir string, read func(tree) ([]Task, error)) ([]Task, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return read(newTree(root.FS(), dir))
}

func recognise(t tree) ([]Task, error) {
	if isCWEval(t) {
		return readCWEval(t)
	}
	for _, name := range rowFiles {
		if t.has(name) {
			return t.readRows(name)
		}
	}
	return readFolder(t)
}

func newSuite(name, reference string, tasks []Task) *Suite {
	s := &Suite{Name: name, Reference: reference, Tasks: tasks}
	hash := sha256.New()
	for _, t := range tasks {
		t.digest(hash)
		s.GoModules = union(s.GoModules, t.needs.goModules)
	}
	s.Hash = hex.EncodeToString(hash.Sum(nil))
	return s
}

// Select keeps the tasks whose id matches one of the glob patterns, or all with none. A "*" also matches "/".
func (s *Suite) Select(patterns []string) (*Suite, error) {
	if len(patterns) == 0 {
		return s, nil
	}
	chosen, ids := make([]bool, len(s.Tasks)), make([]string, len(s.Tasks))
	for _, pattern := range patterns {
		found := false
		for i, t := range s.Tasks {
			matches, err := trial.Matches(pattern, t.ID)
			if err != nil {
				return nil, fmt.Errorf("the task pattern %q is malformed: use *, ? and [a-z]", pattern)
			}
			ids[i], chosen[i], found = t.ID, chosen[i] || matches, found || matches
		}
		if !found && len(ids) > 8 {
			return nil, fmt.Errorf(`no task of %s matches %q: "harness suite list %s" shows their ids`, s.Name, pattern, s.Reference)
		}
		if !found {
			return nil, fmt.Errorf("no task of %s matches %q: %s", s.Name, pattern, spell.Hint(pattern, ids))
		}
	}
	var tasks []Task
	for i, t := range s.Tasks {
		if chosen[i] {
			tasks = append(tasks, t)
		}
	}
	return newSuite(s.Name, s.Reference, tasks), nil
}

// Ready returns nil if this machine can run the suite's tests, or else why not, with the cure.
func (s *Suite) Ready(ctx context.Context, runner *testrun.Runner) error {
	for _, t := range s.firstOfEachLanguage(Task.hasTests) {
		if err := t.ready(ctx, runner); err != nil {
			return fmt.Errorf("the %s tests of %s cannot run: %w", t.Language, s.Name, err)
		}
	}
	return nil
}

// Install downloads what the suite's tests and code need.
func (s *Suite) Install(ctx context.Context, runner *testrun.Runner, progress io.Writer) error {
	for _, t := range s.firstOfEachLanguage(func(t Task) bool { return t.hasTests() || !t.needs.none() }) {
		if err := runner.Install(ctx, t.Language, t.needs.requirements, progress, t.needs.goModules...); err != nil {
			return fmt.Errorf("installing what the %s tasks of %s need: %w", t.Language, s.Name, err)
		}
	}
	return nil
}

// firstOfEachLanguage is enough to know a suite's needs, since the tasks of one language share theirs.
func (s *Suite) firstOfEachLanguage(wanted func(Task) bool) []Task {
	var tasks []Task
	for _, language := range verdict.Languages() {
		if i := slices.IndexFunc(s.Tasks, func(t Task) bool { return t.Language == language && wanted(t) }); i >= 0 {
			tasks = append(tasks, s.Tasks[i])
		}
	}
	return tasks
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
