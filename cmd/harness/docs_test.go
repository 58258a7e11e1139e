package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"gopkg.in/yaml.v3"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"harness/runtime/model/modeltest"
)

const manualPlanFile = "testdata/manual.yaml"

// manualPlan is manualPlanFile, which says what each key means.
type manualPlan struct {
	Files   map[string]string
	Replies []struct{ Has, Code string }
	Steps   []manualStep
	Pages   map[string]pagePlan
}

type pagePlan struct {
	Needs   []string
	Before  string
	Files   map[string]string
	Replace []string
	Steps   []manualStep
}

type manualStep struct {
	Has, Unrun, Before, Save, Run, Serves, Ask, Prints, Like string
	Status                                                   int
}

func TestTheManualsBlocksRun(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join(checkout, manualPlanFile))
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var plan manualPlan
	if err := cmp.Or(err, decoder.Decode(&plan)); err != nil {
		t.Fatal(err)
	}
	for path := range plan.Pages {
		if !slices.Contains(manualPaths(), path) {
			t.Errorf("%s names %s, which is no page", manualPlanFile, path)
		}
	}
	setup := scriptParams(t, "").Setup
	for _, path := range manualPaths() {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			r, own := newReader(t, plan, plan.Pages[path], setup), plan.Pages[path].Steps
			steps, used := slices.Concat(own, plan.Steps), map[int]bool{}
			for _, example := range examples(t, path) {
				r.place = fmt.Sprintf("%s:%d", path, example.line)
				var step manualStep
				i := slices.IndexFunc(steps, func(s manualStep) bool { return strings.Contains(example.text, s.Has) })
				if i >= 0 && (i < len(own) || example.label == "$") {
					step, used[i] = steps[i], true
				}
				r.follow(example, step)
			}
			for i, step := range own {
				if !used[i] {
					t.Errorf("nothing in %s has %q: take that step out of %s", path, step.Has, manualPlanFile)
				}
			}
		})
	}
}

// examples gives a page's blocks, with those of commands split into statements that are labelled "$".
func examples(t *testing.T, path string) (all []fencedBlock) {
	for _, block := range readPage(t, path).blocks {
		if block.label != "sh" || strings.HasPrefix(block.text, "#!") {
			all = append(all, block)
			continue
		}
		script, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(block.text), "")
		if err != nil {
			t.Fatalf("%s:%d: %v", path, block.line, err)
		}
		for _, s := range script.Stmts {
			all = append(all, fencedBlock{"$", block.text[s.Pos().Offset():s.End().Offset()], block.line + int(s.Pos().Line()) - 1})
		}
	}
	return all
}

// A reader follows one page from top to bottom, in a folder and a HOME of its own.
type reader struct {
	t          *testing.T
	place, dir string
	env        []string
	// exports are the page's export statements so far, which each later shell repeats.
	exports string
	// replace holds pairs of old and new text.
	replace []string
	// hosts are the servers that this test started.
	hosts []string
}

func newReader(t *testing.T, plan manualPlan, page pagePlan, setup func(*testscript.Env) error) *reader {
	r := &reader{t: t, place: manualPlanFile}
	cache, _ := os.UserCacheDir() // .ci/install puts the outside scanners there.
	path := os.Getenv("PATH") + ":" + filepath.Join(cache, "harness", "scanners", "bin")
	for _, need := range page.Needs {
		switch need {
		case "sandbox":
			needSandbox(t)
		case "postgres":
			database, _ := url.Parse(startPostgres(t))
			r.replace = []string{"postgres://lab@db.example.com/rounds", "postgres://lab@" + database.Host + "/postgres", "PGPASSWORD=...", "PGPASSWORD=" + databasePassword}
			r.hosts = []string{"lab@" + database.Host}
		default:
			if exec.Command("sh", "-c", `PATH=$1 command -v "$0"`, need, path).Run() != nil {
				t.Skipf("%s is not installed", need)
			}
		}
	}
	model := modeltest.Func(t, func(request modeltest.Request) modeltest.Response {
		for _, reply := range plan.Replies {
			if regexp.MustCompile(reply.Has).MatchString(request.Prompt()) {
				return modeltest.Response{Text: reply.Code}
			}
		}
		return modeltest.Response{Status: 400, Text: manualPlanFile + " has no reply to this"}
	})
	env := &testscript.Env{WorkDir: t.TempDir(), Vars: []string{
		"PATH=" + path, "GOPROXY=off", "PIP_NO_INDEX=1", "SECURE_PROXY_PORT=0", "MODEL=" + model.URL,
	}}
	if err := setup(env); err != nil {
		t.Fatal(err)
	}
	r.dir, r.env = filepath.Join(env.WorkDir, "work"), env.Vars
	r.replace = slices.Concat(r.replace, []string{"http://127.0.0.1:8080", model.URL, "https://api.example.com", model.URL}, page.Replace)
	r.hosts = append(r.hosts, strings.TrimPrefix(model.URL, "http://"))
	for _, files := range []map[string]string{plan.Files, page.Files} {
		for name, text := range files {
			r.save(name, text)
		}
	}
	r.run(page.Before, 0)
	return r
}

func (r *reader) fail(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s: %s", r.place, fmt.Sprintf(format, args...))
}

func (r *reader) follow(example fencedBlock, step manualStep) {
	r.parse(example, step.Unrun != "")
	if step.Unrun != "" {
		return
	}
	r.run(step.Before, 0)
	text, command := strings.NewReplacer(r.replace...).Replace(example.text), step.Run
	if example.label == "$" {
		command = text
	} else if step.Save+step.Like == "" {
		r.fail("nothing runs this block: give it a step in %s", manualPlanFile)
	}
	if step.Save != "" {
		r.save(step.Save, text)
	}
	if step.Serves != "" {
		r.serve(command, step.Serves)
		command = step.Ask
	}
	if printed := r.run(command, step.Status); !regexp.MustCompile(step.Prints).MatchString(printed) {
		r.fail("%s\nprinted no %q:\n%s", command, step.Prints, printed)
	}
	if step.Like != "" {
		shown, actual := jsonFields(text), jsonFields(r.run(step.Like, 0))
		for _, field := range shown {
			if !slices.Contains(actual, field) {
				r.fail("the example has %s, but the real thing has only %q", field, actual)
			}
		}
	}
}

// parse checks an example's syntax and, if it will not be run, the calls of harness and make in it.
func (r *reader) parse(example fencedBlock, unrun bool) {
	var err error
	switch example.label {
	case "yaml":
		err = yaml.Unmarshal([]byte(example.text), new(any))
	case "json":
		for decoder := json.NewDecoder(strings.NewReader(example.text)); err == nil && decoder.More(); {
			err = decoder.Decode(new(any))
		}
	case "$":
		script, _ := syntax.NewParser().Parse(strings.NewReader(example.text), "")
		syntax.Walk(script, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok && unrun {
				var words []string
				for _, word := range call.Args {
					value, _ := expand.Literal(&expand.Config{}, word)
					words = append(words, value)
				}
				// A container's entry point is harness, and its arguments follow the image's or the service's name.
				if i := slices.IndexFunc(words, func(w string) bool { return w == "harness" || w == "ab" }); i > 0 && words[0] == "docker" && slices.Contains(words, "run") {
					words = append([]string{"harness"}, words[i+1:]...)
				}
				err = cmp.Or(err, checkCall(words, true))
			}
			return true
		})
	}
	if err != nil {
		r.fail("%v", err)
	}
}

// save writes a file or, if the name ends in a slash, unpacks an archive there.
func (r *reader) save(name, text string) {
	if strings.HasSuffix(name, "/") {
		for _, file := range txtar.Parse([]byte(text)).Files {
			r.save(name+file.Name, string(file.Data))
		}
		return
	}
	path, mode := filepath.Join(r.dir, name), os.FileMode(0o600)
	if strings.HasPrefix(text, "#!") {
		mode = 0o700
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), mode)); err != nil {
		r.fail("%v", err)
	}
}

var addressPattern = regexp.MustCompile(`\w+://([^/\s"']+)`)

func (r *reader) shell(command string) *exec.Cmd {
	for _, address := range addressPattern.FindAllStringSubmatch(command, -1) {
		if !slices.Contains(r.hosts, address[1]) {
			r.fail("%s is no server of this test: replace it in %s, or say there why the line is not run", address[0], manualPlanFile)
		}
	}
	cmd := exec.Command("sh", "-ec", r.exports+command)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

// run gives all that a command printed.
func (r *reader) run(command string, status int) string {
	if command == "" {
		return ""
	}
	cmd := r.shell(command)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		r.fail("%s\nwant exit status %d, got %v:\n%s", command, status, err, printed)
	}
	r.t.Logf("%s: %.1f s of CPU: %s", r.place, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), command)
	if strings.HasPrefix(command, "export ") {
		r.exports += command + "\n"
	}
	return string(printed)
}

// serve starts a server, which runs to the end of the page. The address that it prints stands for the one shown.
func (r *reader) serve(command, shown string) {
	cmd := r.shell("exec " + command)
	var log bytes.Buffer
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		r.fail("%v", err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	stop := func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		return cmd.Wait()
	}
	address, err := url.Parse(strings.TrimSpace(line))
	if err != nil || address.Hostname() != "127.0.0.1" {
		r.fail("%s\nprinted %q for its address, and ended with %v:\n%s", command, line, stop(), &log)
	}
	r.t.Cleanup(func() {
		if err := stop(); err != nil {
			r.t.Errorf("%s: %v\n%s", command, err, &log)
		}
	})
	r.hosts, r.env = append(r.hosts, address.Host), append(r.env, "SERVER=http://"+address.Host)
	r.replace = append([]string{shown, address.Host}, r.replace...)
}

// jsonFields lists the paths in a series of JSON values, each with its type.
func jsonFields(text string) []string {
	fields := map[string]bool{}
	var walk func(string, any)
	walk = func(path string, value any) {
		fields[fmt.Sprintf("%s (%T)", path, value)] = true
		switch v := value.(type) {
		case map[string]any:
			for key, item := range v {
				walk(path+"."+key, item)
			}
		case []any:
			for _, item := range v {
				walk(path+"[]", item)
			}
		}
	}
	var value any
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.Decode(&value) == nil; value = nil {
		walk("", value)
	}
	return slices.Sorted(maps.Keys(fields))
}
