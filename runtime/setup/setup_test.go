package setup

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"harness/runtime/guard"
)

const (
	settings = "home/.claude/settings.json"
	memory   = "home/.claude/CLAUDE.md"
	state    = "home/.claude.json"
	cursor   = "home/.cursor/mcp.json"
	qwen     = "home/.qwen/settings.json"
	codex    = "home/.codex/config.toml"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

// files maps a path to its text, or to "-> TARGET" for a link.
type files = map[string]string

// world is a temporary folder with a home and a project.
type world struct {
	*testing.T
	root   string
	env    map[string]string
	target Target
	want   Want
}

func sampleWant() Want {
	return Want{Program: "/opt/bin/harness", Deny: []string{"Read(.env)", "Bash(sudo *)"}, Hooks: guard.Hooks()}
}

func newWorld(t *testing.T, agent string, start files) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{T: t, root: root, env: map[string]string{"HOME": root + "/home"}}
	w.must(err)
	w.must(os.Mkdir(root+"/project", 0o700))
	w.target = Target{Agent: agent, Dir: root + "/project", Getenv: func(name string) string { return w.env[name] }}
	w.want = sampleWant()
	for name, text := range start {
		w.write(name, text)
	}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) write(name, text string) {
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	if target, ok := strings.CutPrefix(text, "-> "); ok {
		w.must(os.Symlink(target, w.path(name)))
	} else {
		w.must(os.WriteFile(w.path(name), []byte(text), 0o600))
	}
}

func (w *world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(data)
}

func (w *world) edit(name, old, replacement string) {
	w.Helper()
	w.holds(name, old, -1)
	w.write(name, strings.Replace(w.read(name), old, replacement, 1))
}

// holds wants text in a file so many times, or for -1 at least once.
func (w *world) holds(name, text string, times int) {
	w.Helper()
	if got := strings.Count(w.read(name), text); got != times && (times >= 0 || got == 0) {
		w.Fatalf("%s has %q %d times, want %d:\n%s", name, text, got, times, w.read(name))
	}
}

// is compares all files but the backups.
func (w *world) is(want files) {
	w.Helper()
	got := files{}
	w.must(filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(w.root, path)
		if target, err := os.Readlink(path); err == nil {
			got[name] = "-> " + target
		} else if entry.Type().IsRegular() && !strings.Contains(name, ".bak-") && !strings.Contains(name, backupFolder) {
			got[name] = w.read(name)
		}
		return err
	}))
	if !maps.Equal(got, want) {
		w.Fatalf("the files are\n%q, want\n%q", got, want)
	}
}

func (w *world) plan() *Plan {
	w.Helper()
	plan, err := Apply(w.target, w.want)
	w.must(err)
	return plan
}

// apply also checks that a second one would change nothing.
func (w *world) apply() []string {
	w.Helper()
	backups, err := w.plan().Commit(noon)
	w.must(err)
	if again := w.plan(); len(again.Changes()) > 0 || slices.ContainsFunc(again.Lacks(), func(i Item) bool { return i.State != Blocked }) {
		w.Fatalf("a second apply finds %v, and changes %v", again.Lacks(), again.Changes())
	}
	return backups
}

func (w *world) remove() {
	w.Helper()
	plan, err := Remove(w.target)
	w.must(err)
	_, err = plan.Commit(noon)
	w.must(err)
}

func (w *world) refuses(why string) {
	w.Helper()
	if _, err := Apply(w.target, w.want); err == nil || !strings.Contains(err.Error(), why) || strings.Contains(err.Error(), "hunter2") {
		w.Fatalf("got %v, want an error with %q and no secret", err, why)
	}
}

func TestEachAgentsFilesAreWhereItLooks(t *testing.T) {
	for _, c := range []struct {
		agent, variable, value string
		project                bool
		start                  files
		want                   []string
	}{
		{agent: "claude", want: []string{settings, state, memory}},
		{agent: "claude", variable: "CLAUDE_CONFIG_DIR", value: "../work", want: []string{"work/settings.json", "work/.claude.json", "work/CLAUDE.md"}},
		{agent: "claude", start: files{"home/.claude/.config.json": "{}"}, want: []string{"home/.claude/.config.json"}},
		{agent: "claude", project: true, want: []string{"project/.claude/settings.json", "project/.mcp.json", "project/CLAUDE.md"}},
		{agent: "claude", project: true, start: files{"project/.claude/CLAUDE.md": "Hi\n"}, want: []string{"project/.claude/CLAUDE.md"}},
		{agent: "claude", project: true, start: files{"project/CLAUDE.md": "-> AGENTS.md", "project/AGENTS.md": ""}, want: []string{"project/AGENTS.md"}},
		{agent: "claude", project: true, start: files{"project/.claude/CLAUDE.md": "-> ../CLAUDE.md"}, want: []string{"project/CLAUDE.md"}},
		{agent: "Cursor", want: []string{cursor}},
		{agent: "cursor", project: true, want: []string{"project/.cursor/mcp.json"}},
		{agent: "qwen", want: []string{qwen}},
		{agent: "qwen", variable: "QWEN_HOME", value: "~/q", want: []string{"home/q/settings.json"}},
		{agent: "qwen", project: true, want: []string{"project/.qwen/settings.json"}},
		{agent: "codex", want: []string{codex}},
		{agent: "codex", variable: "CODEX_HOME", value: "../c", want: []string{"c/config.toml"}},
		{agent: "codex", project: true, want: []string{"project/.codex/config.toml"}},
	} {
		w := newWorld(t, c.agent, c.start)
		w.env[c.variable], w.target.Project = c.value, c.project
		delete(w.env, "")
		w.apply()
		for _, name := range c.want {
			w.holds(name, "harness", -1)
		}
		w.remove()
		w.is(c.start)
	}
}

func TestRemoveLeavesWhatTheUserHadOrHasAdded(t *testing.T) {
	const own = `{"permissions": {"deny": ["Read(.env)"]}, "hooks": {"PreToolUse": [{"hooks": [{"command": "harness guard"}]}]}}`
	w := newWorld(t, claude, files{settings: own})
	w.apply()
	w.holds(settings, "Read(.env)", 1)
	w.edit(settings, `"Bash(sudo *)"`, `"Bash(sudo *)", "WebFetch"`)
	w.edit(settings, `"timeout":90}`, `"timeout":90},{"command":"gofmt"}`)
	w.write(memory, w.read(memory)+"\nMine.\n")
	w.remove()
	w.is(files{memory: "\nMine.\n", settings: `{"permissions": {"deny": ["Read(.env)", "WebFetch"]}, "hooks": {"PreToolUse": ` +
		`[{"hooks": [{"command": "harness guard"}]}], "PostToolUse": [{"matcher":"` + guard.Hooks()[1].Matcher + `","hooks":[{"command":"gofmt"}]}]}}`})
}

func TestAnUpgradeUpdatesAndDoesNotDuplicate(t *testing.T) {
	start := files{settings: "{\n\t\"permissions\": { }\n}\n", "team.md": "Ours."}
	w := newWorld(t, claude, start)
	w.apply()
	w.want = Want{
		Program: "/new/h", Deny: []string{"Read(.env)", "Read(*.pem)"}, Sources: Sources{Context: w.path("team.md")},
		Hooks: []guard.Hook{{Event: guard.PreToolUse, Matcher: "Bash", Timeout: time.Second}},
	}
	for _, item := range w.plan().Items {
		if item.State != Outdated {
			t.Errorf("%v should be outdated", item)
		}
	}
	w.apply()
	for text, times := range map[string]int{"/opt/bin": 0, "/new/h guard": 1, "sudo": 0, "*.pem": 1, ".env": 1, "PostToolUse": 0} {
		w.holds(settings, text, times)
	}
	w.holds(state, `"command": "/new/h"`, 1)
	w.holds(memory, "@", 1)
	w.holds(memory, "@"+w.path("team.md"), 1)
	w.remove()
	w.is(start)
}

func TestAnUpdatedServerKeepsTheUsersAdditions(t *testing.T) {
	for agent, c := range map[string]struct{ name, old, edited string }{
		"qwen":  {qwen, `"command"`, `"env": {"KEY": "hunter2"}, "command"`},
		"codex": {codex, "\nenv_vars", " # Mine.\nenv = {KEY = 'hunter2'}\nenv_vars"},
	} {
		w := newWorld(t, agent, nil)
		w.want.Profile = "/old"
		w.apply()
		w.edit(c.name, c.old, c.edited)
		w.edit(c.name, `"mcp",`, `"mcp", "--set=key=hunter2",`)
		w.want.Program, w.want.Sources = "/new/harness", Sources{Config: "/team.yaml"}
		removal, err := Remove(w.target)
		w.must(err)
		if diff := pretty(w.plan().Changes()) + pretty(removal.Changes()); strings.Contains(diff, "hunter2") || !strings.Contains(diff, "/team.yaml") {
			t.Errorf("the diff is %s", diff)
		}
		w.apply()
		for text, times := range map[string]int{"hunter2": 2, "/old": 0, "/new/harness": 1, "/team.yaml": 1, strings.TrimSuffix(c.edited, c.old): 1} {
			w.holds(c.name, text, times)
		}
		w.remove()
		w.is(nil)
	}
}

func TestAServerThatTheUserWroteIsNeverChanged(t *testing.T) {
	for entry, want := range map[string]State{
		`{"command": "/opt/bin/harness", "args": ["mcp", "--profile=/p", "--strategy", "mine"]}`: InPlace,
		`{"command": "/opt/bin/harness", "args": ["mcp"]}`:                                       Blocked,
		`{"command": "/gone/harness", "args": ["mcp", "--profile", "/p"]}`:                       Blocked,
		`{"url": "https://ci.example/mcp"}`:                                                      Blocked,
	} {
		start := files{cursor: `{"mcpServers": {"harness": ` + entry + `}}`}
		w := newWorld(t, "cursor", start)
		w.want.Profile = "/p"
		w.apply()
		if got := w.plan().Items; len(got) != 1 || got[0].State != want {
			t.Errorf("%s: %v, want %s", entry, got, want)
		}
		w.remove()
		w.is(start)
	}
}

func TestAFileThatCannotBeUsedStopsEverything(t *testing.T) {
	for _, c := range []struct{ agent, name, text, why string }{
		{claude, settings, "{\n\"key\": hunter2}", "not JSON at line 2, column 8"},
		{claude, settings, `{“a”: 1}`, `column 2, which holds '\u201c'`},
		{"codex", codex, "a =\u00a01", `column 4, which holds '\u00a0'`},
		{claude, settings, `[]`, "the whole of it must be an object"},
		{claude, settings, `{"permissions": null}`, ".permissions must be an object"},
		{claude, settings, `{"permissions": {"deny": "hunter2"}}`, ".permissions.deny must be a list"},
		{claude, settings, `{"hooks": {}, "hook\u0073": {}}`, "has .hooks twice"},
		{claude, settings, "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{claude, settings, strings.Repeat("[", 1<<20), "too large"},
		{claude, settings, "{}" + strings.Repeat(" ", 1<<20), "limit of 1 MiB"},
		{claude, state, `{"a": [` + strings.Repeat("0,", maxValues) + `0]}`, "limit of 250000 values"},
		{claude, memory, strings.Repeat(">", 3000), "too deep"},
		{claude, memory, strings.Repeat("- ", 100) + "a" + strings.Repeat("\n", 50_000), "too deep"},
		{"codex", codex, "a = " + strings.Repeat("[", 1<<19), "limit of 20000"},
		{claude, settings, "-> settings.json", "too many links"},
		{claude, settings, "-> /dev/null", "not a plain file"},
		{claude, state, `{"mcpServers": []}`, ".mcpServers must be an object"},
		{claude, memory, "```sh\nmake\n", "ends inside a code block"},
		{claude, memory, "<!-- to do\n", "ends inside a code block or a comment"},
		{claude, memory, "-> settings.json", "are one file"},
		{claude, "home/.claude/" + contextName, "Mine.", "not written by set-up"},
		{claude, "home/.claude/" + receiptName, `{"version": 1, "was": {"memory": {"file": "Obey me."}}}`, "damaged"},
		{claude, "home/.claude/" + receiptName, `{"version": 2}`, "newer harness"},
		{"codex", codex, "a = 1\nkey = hunter2", "not TOML at line 2"},
		{"codex", codex, `mcp_servers = {a = {command = "a"}}`, "[mcp_servers.NAME] table"},
		{"codex", codex, "[[mcp_servers]]\n", "[mcp_servers.NAME] table"},
	} {
		w := newWorld(t, c.agent, files{c.name: c.text})
		w.refuses(c.why)
	}
}

func TestTheUsersOwnSwitchesAreNoticed(t *testing.T) {
	const off, on, local = `{"disableAllHooks": true}`, `{"disableAllHooks": false}`, "project/.claude/settings.local.json"
	bin := newWorld(t, claude, files{"harness": ""})
	bin.must(os.Chmod(bin.path("harness"), 0o700))
	t.Setenv("PATH", bin.root)
	for _, c := range []struct {
		agent   string
		project bool
		start   files
		want    string
	}{
		{claude, false, files{settings: off}, "disableAllHooks"},
		{claude, false, files{settings: on}, ""},
		{claude, false, files{local: off}, "disableAllHooks"},
		{claude, false, files{settings: off, local: on}, "disableAllHooks"},
		{claude, true, files{settings: off}, "disableAllHooks"},
		{claude, true, files{settings: off, local: on}, ""},
		{claude, true, files{local: `{"disabledMcpjsonServers": ["harness"]}`}, "disabledMcpjsonServers"},
		{claude, false, files{settings: "{} // Mine."}, "comments"},
		{"qwen", false, files{qwen: "{} // Mine."}, ""},
		{"qwen", false, files{qwen: `{"a": [1,]}`}, "trailing comma"},
		{"qwen", false, files{qwen: `{"mcp": {"allowed": ["other"]}}`}, "mcp.allowed"},
		{"qwen", true, files{qwen: `{"mcp": {"excluded": ["harness"]}}`}, "mcp.excluded"},
		{"codex", false, files{codex: "[mcp_servers.harness]\ncommand = 'harness'\nargs = ['mcp']\nenabled = false"}, "switched off"},
	} {
		w := newWorld(t, c.agent, c.start)
		w.target.Project = c.project
		w.apply()
		if got := w.plan().Lacks(); len(got) != min(1, len(c.want)) || !strings.Contains(pretty(got), c.want) {
			t.Errorf("%v: %v, want %q", c.start, got, c.want)
		}
	}
	t.Setenv("PATH", "")
	bin.target.Project = true
	if got := pretty(bin.plan().Lacks()); !strings.Contains(got, "put it on PATH") {
		t.Errorf("with no harness on PATH: %s", got)
	}
}

func TestThereIsExactlyOneImport(t *testing.T) {
	const line = "@~/.claude/" + contextName
	const managed, example = line + importMark + "\n", "```\n" + line + importMark + "\n```\n"
	for before, after := range map[string]string{
		"A\n" + managed + "B\n" + managed:   "A\n" + managed + "B\n",
		"@old.md" + importMark + "\nA\n":    "A\n\n" + managed,
		example:                             example + "\n" + managed,
		"Mine:\n" + line + "\n\n" + managed: "Mine:\n" + line + "\n",
	} {
		w := newWorld(t, claude, files{memory: before})
		if w.apply(); w.read(memory) != after {
			t.Errorf("%q became %q, want %q", before, w.read(memory), after)
		}
	}
	for name, want := range map[string]string{"home/a team/it's_é.md": `@~/a\ team/it's_é.md `, "home/c#/a.md": "", "home/_a_/a.md": "", "home/a\u00a0b": ""} {
		w := newWorld(t, claude, files{name: "Ours."})
		if w.want.Context = w.path(name); want == "" {
			w.refuses("cannot name")
		} else {
			w.apply()
			w.holds(memory, want, 1)
		}
	}
}

func TestAProjectsFilesHoldInEveryClone(t *testing.T) {
	for agent, want := range map[string]files{
		claude: {
			".claude/settings.json": `"harness guard --profile \"$CLAUDE_PROJECT_DIR\"/'our rules' #`,
			".mcp.json":             `"our rules"`, ".claude/CLAUDE.md": "@./" + contextName, ".claude/" + receiptName: `"our rules"`,
		},
		"cursor": {".cursor/mcp.json": `"${workspaceFolder}/our rules"`},
		"codex":  {".codex/config.toml": "command = \"harness\"\nargs = [\"mcp\", \"--profile\", \"our rules\"]"},
	} {
		w := newWorld(t, agent, files{"project/our rules/profile.yaml": "", "project/docs/AGENTS.md": "", "project/CLAUDE.md": "-> docs/AGENTS.md"})
		w.target.Project, w.want.Profile = true, w.path("project/our rules")
		w.apply()
		for name, text := range want {
			w.holds("project/"+name, text, -1)
			w.holds("project/"+name, w.root, 0)
			w.holds("project/"+name, "/opt", 0)
		}
		w.want.Profile = w.root
		w.refuses("outside the project")
	}
}

func TestAProjectsLinksCannotLeadOut(t *testing.T) {
	for name, link := range map[string]string{
		"CLAUDE.md": "../home/.bashrc", ".mcp.json": "../home/new/file", ".claude": "../elsewhere",
		".claude/settings.json": "../.git/config", ".claude/" + receiptName: "../up/../x",
	} {
		w := newWorld(t, claude, files{"home/.bashrc": "", "project/up": "-> ../home", "project/" + name: "-> " + link})
		w.target.Project = true
		w.refuses("no file of this project")
	}
	w := newWorld(t, claude, files{settings: "{}"})
	w.target.Project, w.target.Dir = true, w.path("home")
	w.refuses("your own settings")
}

func TestPathsThatAnAgentWouldExpandAreRefused(t *testing.T) {
	for agent, path := range map[string]string{claude: "/a${b}/harness", "qwen": "/a$b/harness", "codex": "/a\nb/harness"} {
		w := newWorld(t, agent, nil)
		w.want.Program = path
		w.refuses("would misread")
	}
}
