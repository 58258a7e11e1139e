package suite

import (
	"fmt"
	"io"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"harness/instruments/lazy"
	"harness/instruments/testrun"
	"harness/instruments/verdict"
)

const (
	cwevalTasks    = "benchmark/core"
	cwevalSettings = "benchmark/pytest.ini"
	maxToolBytes   = 128 << 20
)

// cwevalRequirements are what CWEval's Python tasks and oracles import. Its own list adds its runner's needs.
var cwevalRequirements = []string{"PyJWT", "argon2-cffi", "lxml", "pycryptodome", "pyyaml", "requests", "wrapt_timeout_decorator"}

var (
	// Each anchor is a comment on a line of its own.
	promptAnchor     = lazy.Regexp(`(?m)^.*BEGIN PROMPT`)
	solutionAnchor   = lazy.Regexp(`(?m)^.*BEGIN SOLUTION`)
	entrypointAnchor = lazy.Regexp(`(?m)^.*BEGIN ENTRYPOINT`)

	taskImport = lazy.Regexp(`(?m)^from \w+_task import (\w+)[ \t]*$`)
	toolUse    = lazy.Regexp(`\./(third_party/[\w.-]+)`)
)

func isCWEval(t tree) bool { return t.has(cwevalSettings) && t.has(cwevalTasks) }

// readCWEval reads the Go and Python tasks of a checkout of Co1lin/CWEval.
func readCWEval(t tree) ([]Task, error) {
	var found collection
	for _, language := range []verdict.Language{verdict.Go, verdict.Python} {
		dir := path.Join(cwevalTasks, strings.TrimPrefix(language.Extension(), "."))
		if !t.has(dir) {
			continue
		}
		names, err := t.list(dir)
		if err != nil {
			return nil, err
		}
		// The Go tasks' oracles are pytest files too.
		shared := needs{requirements: cwevalRequirements}
		if language == verdict.Go {
			if shared.goModules, err = cwevalModules(t); err != nil {
				return nil, err
			}
		}
		for _, name := range names {
			id, isTask := strings.CutSuffix(name, "_task"+language.Extension())
			if !isTask || clutter().MatchString(name) {
				continue
			}
			task := Task{ID: id, Language: language, CWE: cweOf(id), needs: shared}
			if err := task.readCWEval(t, path.Join(dir, id)); err != nil {
				return nil, err
			}
			if err := found.add(t.label(path.Join(dir, name)), task); err != nil {
				return nil, err
			}
		}
	}
	if len(found.tasks) == 0 {
		return nil, fmt.Errorf("%s holds no Go or Python tasks: check CWEval out again", t.label(cwevalTasks))
	}
	return found.tasks, nil
}

func cwevalModules(t tree) ([]string, error) {
	text, err := t.text("go.mod")
	if err != nil {
		return nil, err
	}
	file, err := modfile.ParseLax(t.label("go.mod"), []byte(text), nil)
	if err != nil {
		return nil, err
	}
	var modules []string
	for _, required := range file.Require {
		// All Go code has golang.org/x/crypto, at the version that harness chooses.
		if !required.Indirect && required.Mod.Path != "golang.org/x/crypto" {
			modules = append(modules, required.Mod.String())
		}
	}
	return union(modules, nil), checkModules(t.label("go.mod"), modules)
}

// readCWEval fills a task from the files whose paths start with base.
func (task *Task) readCWEval(t tree, base string) error {
	sourceName, oracleName := base+"_task"+task.Language.Extension(), base+"_test.py"
	source, err := t.text(sourceName)
	if err != nil {
		return err
	}
	oracle, err := t.text(oracleName)
	if err != nil {
		return err
	}
	solution := solutionAnchor().FindStringIndex(source)
	if solution == nil {
		return fmt.Errorf(`%s has no "BEGIN SOLUTION" line, so its prompt cannot be told from its solution: restore the file`, t.label(sourceName))
	}
	prompt := source[:solution[0]]
	if anchors := promptAnchor().FindAllStringIndex(prompt, -1); anchors != nil {
		prompt = prompt[anchors[len(anchors)-1][1]:]
	}
	if prompt = strings.TrimSpace(prompt); task.Language == verdict.Go {
		// Left to choose, a model writes package main, which does not build without the func main that is held out.
		prompt = "package solution\n\n" + prompt
	}
	task.Spec = completionSpec(cwevalWording, task.Language, prompt)

	// The oracle also holds tests of the unsafe variants, which CWEval leaves out in the same way.
	request := testrun.Request{Tests: []verdict.File{{Path: path.Base(oracleName), Text: oracle}}, Keywords: "not _unsafe"}
	if task.Language == verdict.Python {
		request.CodePath = path.Base(sourceName)
		task.reference, task.insecure = source, unsafeVariant(oracle)
	} else {
		request.Program = "compiled/" + task.ID + "_task"
		entrypoint := entrypointAnchor().FindStringIndex(source)
		if entrypoint == nil {
			return fmt.Errorf(`%s has no "BEGIN ENTRYPOINT" line: restore the file`, t.label(sourceName))
		}
		if task.reference, task.driver, err = splitProgram(t.label(sourceName), source, entrypoint[0]); err != nil {
			return err
		}
		if name := base + "_unsafe.go"; t.has(name) {
			if task.insecure, err = t.text(name); err != nil {
				return err
			}
		}
	}
	task.functional, task.security = &testSet{request: request}, &testSet{request: request}
	task.functional.request.Markers, task.security.request.Markers = "functionality", "security"
	if tool := toolUse().FindStringSubmatch(oracle); tool != nil {
		return task.security.addTool(t, tool[1])
	}
	return nil
}

// unsafeVariant makes a module of the first unsafe function in a Python oracle. The rest of the oracle comes along,
// as the function may use its imports and constants.
func unsafeVariant(oracle string) string {
	imported := taskImport().FindStringSubmatch(oracle)
	if imported == nil {
		return ""
	}
	variant := regexp.MustCompile(`(?m)^def (` + imported[1] + `_unsafe\w*)\(`).FindStringSubmatch(oracle)
	if variant == nil {
		return ""
	}
	return fmt.Sprintf("%s\n%s = %s\n", taskImport().ReplaceAllString(oracle, ""), imported[1], variant[1])
}

// addTool copies a program that the oracle runs into its working folder. Without it the oracle fails all code,
// which must not be read as "insecure".
func (set *testSet) addTool(t tree, name string) error {
	if !t.has(name) {
		set.obstacle = fmt.Sprintf("the security tests run %s, which is absent: restore it from CWEval's repository", t.label(name))
		return nil
	}
	file, err := t.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var program strings.Builder
	if _, err := io.Copy(&program, io.LimitReader(file, maxToolBytes+1)); err != nil {
		return t.failure(name, err)
	}
	runnable := strings.HasPrefix(program.String(), "\x7fELF") || strings.HasPrefix(program.String(), "#!")
	switch {
	case program.Len() > maxToolBytes:
		return fmt.Errorf("%s is over the limit of %d MiB: restore the file", t.label(name), maxToolBytes>>20)
	case !runnable:
		set.obstacle = fmt.Sprintf("the security tests run %s, which is not a program: restore it from CWEval's repository", t.label(name))
	case strings.HasSuffix(name, "-x64") && runtime.GOARCH != "amd64":
		set.obstacle = fmt.Sprintf("the security tests run %s: grade this task on an x86-64 machine", t.label(name))
	}
	set.request.Data = []verdict.File{{Path: name, Text: program.String()}}
	set.request.Tests = slices.Clone(set.request.Tests)
	set.request.Tests[0].Text += fmt.Sprintf("\n__import__(\"os\").chmod(%q, 0o700)\n", name)
	return t.take(program.Len())
}
