package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harness/instruments/spell"
)

const (
	claude = "claude"
	// Claude Code prefers oldStateName, where an old install has left one.
	stateName, oldStateName = ".claude.json", ".config.json"
)

// agent is where one coding agent keeps its settings, and how it reads them.
type agent struct {
	name, title string
	// folder is in the home folder and in a project. folderVariable moves the first.
	folder, folderVariable string
	// servers is the file in folder that lists MCP servers.
	servers string
	// entry is our server without its command and flags.
	entry server
	// projectPrefix goes before a project's file in the server's arguments.
	projectPrefix string
	// expands matches what the agent would replace in a server's arguments.
	expands *regexp.Regexp
}

var bracedVariable = regexp.MustCompile(`\$\{`)

var agents = []agent{
	{
		name: claude, title: "Claude Code", folder: ".claude", folderVariable: "CLAUDE_CONFIG_DIR",
		entry: server{Type: "stdio"}, expands: bracedVariable,
	},
	{
		// Cursor does not promise to start a server in the project.
		name: "cursor", title: "Cursor", folder: ".cursor", servers: "mcp.json", projectPrefix: "${workspaceFolder}/",
		entry: server{Type: "stdio", Args: []string{"--root", "${workspaceFolder}"}}, expands: bracedVariable,
	},
	{
		name: "qwen", title: "Qwen Code", folder: ".qwen", folderVariable: "QWEN_HOME", servers: "settings.json",
		expands: regexp.MustCompile(`\$[\w{]`),
	},
	{
		// Codex gives a server only the variables that it lists.
		name: "codex", title: "Codex", folder: ".codex", folderVariable: "CODEX_HOME", servers: "config.toml",
		entry: server{Variables: []string{"SECURE_HARNESS_MODEL_URL", "SECURE_HARNESS_MODEL", "SECURE_HARNESS_KEY"}},
	},
}

// Agents lists the names that Target.Agent takes.
func Agents() (names []string) {
	for _, a := range agents {
		names = append(names, a.name)
	}
	return names
}

// Target is the set-up of one agent, for a user or for a project.
type Target struct {
	Agent string
	// Project chooses the files of Dir, which get committed, over the user's own.
	Project bool
	// Dir is the working directory.
	Dir    string
	Getenv func(string) string
}

// places is where a target's files are.
type places struct {
	Target
	agent                                 agent
	home, userFolder, folder, serversFile string
}

func (t Target) places() (places, error) {
	i := slices.Index(Agents(), strings.ToLower(strings.TrimSpace(t.Agent)))
	if i < 0 {
		return places{}, spell.Unknown("agent", t.Agent, Agents())
	}
	p := places{Target: t, agent: agents[i], home: t.Getenv("HOME")}
	if !filepath.IsAbs(p.home) {
		return p, fmt.Errorf("cannot find the settings of %s: set HOME to a full path", p.agent.title)
	}
	var err error
	if p.Dir, err = filepath.EvalSymlinks(t.Dir); err != nil {
		return p, err
	}
	moved := t.Getenv(p.agent.folderVariable)
	if moved == "~" || strings.HasPrefix(moved, "~/") {
		if p.agent.name != "qwen" {
			return p, fmt.Errorf("%s begins with ~, which %s does not expand: set it to a full path", p.agent.folderVariable, p.agent.title)
		}
		moved = p.home + moved[1:]
	}
	if moved != "" && !filepath.IsAbs(moved) {
		moved = filepath.Join(p.Dir, moved)
	}
	p.userFolder = filepath.Clean(cmp.Or(moved, filepath.Join(p.home, p.agent.folder)))
	p.folder = p.userFolder
	if t.Project {
		if p.folder = filepath.Join(p.Dir, p.agent.folder); sameTarget(p.folder, p.userFolder) {
			return p, fmt.Errorf("%s holds your own settings, not a project's: go to the project, or use --scope user", p.folder)
		}
	}

	legacy := filepath.Join(p.folder, oldStateName)
	switch {
	case p.agent.name != claude:
		p.serversFile = filepath.Join(p.folder, p.agent.servers)
	case t.Project:
		p.serversFile = filepath.Join(p.Dir, ".mcp.json")
	case exists(legacy):
		p.serversFile = legacy
	default:
		p.serversFile = filepath.Join(cmp.Or(moved, p.home), stateName)
	}
	return p, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func sameTarget(a, b string) bool {
	a, errA := resolve(a, maxLinks)
	b, errB := resolve(b, maxLinks)
	return errA == nil && errB == nil && a == b
}
