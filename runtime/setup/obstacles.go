package setup

import (
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"
)

// findObstacles reports the user's own choices that keep a part from working. Set-up changes none of them.
func (j *job) findObstacles() {
	if j.Project || j.want.Plugin != "" {
		if _, err := exec.LookPath(programName); err != nil {
			j.Items = append(j.Items, Item{Layer: Tooling, State: Blocked, What: "shared settings call " + programName + " by name: put it on PATH"})
		}
	}
	servers := j.peek(j.serversFile)
	switch j.agent.name {
	case claude:
		j.findClaudeObstacles(servers)
	case "qwen":
		// It strips comments, and then wants strict JSON.
		if servers != nil && (servers.bom != "" || hasTrailingComma(&servers.root)) {
			j.report(Tooling, Blocked, servers.file, "Qwen Code rejects a byte order mark or a trailing comma: take it out")
		}
		for _, d := range j.layers("settings.json") {
			allowed := elements(d.get("mcp", "allowed"))
			if listsServer(d.get("mcp", "excluded")) || len(allowed) > 0 && !listsServer(allowed) {
				j.report(Tooling, Blocked, d.file, "mcp.excluded or mcp.allowed shuts out the MCP server: let %q in", serverName)
			}
		}
	}
}

func (j *job) findClaudeObstacles(servers *jsonFile) {
	const strictly = "Claude Code ignores a file with comments or trailing commas: take them out"
	if d := j.peek(filepath.Join(j.folder, "settings.json")); d != nil && !d.strict() {
		j.report(Enforcement, Blocked, d.file, strictly)
	}
	if j.ownTools() && servers != nil {
		if !servers.strict() {
			j.report(Tooling, Blocked, servers.file, strictly)
		}
		if listsServer(servers.get("projects", j.Dir, "disabledMcpServers")) {
			j.report(Tooling, Blocked, servers.file, "the MCP server is switched off in this project: switch it on with /mcp")
		}
	}
	var disabling *jsonFile
	for _, d := range j.layers("settings.json", "settings.local.json") {
		// One project's false does not bring back a user's hooks in the others.
		if off := d.get("disableAllHooks"); off == true {
			disabling = d
		} else if off == false && j.Project {
			disabling = nil
		}
		if j.Project && listsServer(d.get("disabledMcpjsonServers")) {
			j.report(Tooling, Blocked, d.file, "disabledMcpjsonServers shuts out the MCP server: take %q out of it", serverName)
		}
	}
	if disabling != nil {
		j.report(Tooling, Blocked, disabling.file, "disableAllHooks keeps the guard from running: take it out")
	}
}

// layers gives the settings that apply in the working directory, weakest first. The user has only the first name.
func (j *job) layers(names ...string) (all []*jsonFile) {
	all = append(all, j.peek(filepath.Join(j.userFolder, names[0])))
	for _, name := range names {
		if path := filepath.Join(j.Dir, j.agent.folder, name); !sameTarget(path, filepath.Join(j.userFolder, names[0])) {
			all = append(all, j.peek(path))
		}
	}
	return slices.DeleteFunc(all, func(d *jsonFile) bool { return d == nil })
}

// peek is nil for a file that the agent cannot read either.
func (j *job) peek(path string) *jsonFile {
	if f, err := readFile(path, 0, limitOf(path)); err == nil && f.present {
		if d := editJSON(f, origins{}); d.err == nil {
			return d
		}
	}
	return nil
}

func listsServer(list any) bool { return slices.Contains(elements(list), any(serverName)) }

func hasTrailingComma(root *hujson.Value) bool {
	for v := range root.All() {
		if trailingComma(entries(v)) {
			return true
		}
	}
	return false
}
