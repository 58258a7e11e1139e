package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"harness/instruments/textfile"
	"harness/runtime/guard"
)

const (
	pluginFolder    = "plugins/" + serverName
	profileFolder   = "profile"
	reminderTimeout = 20 * time.Second
)

// Plugin is a Claude Code plugin to write, in a marketplace.
type Plugin struct {
	// Dir is the absolute path of the marketplace, which is the top of a git repository.
	Dir string
	// Name is for a new marketplace.
	Name string
	// Profile is a folder, and Context a file. Both are copied in.
	Profile, Context string
	Hooks            []guard.Hook
}

// PluginProfile gives the profile in an installed plugin, if it has one.
func PluginProfile(root string) string {
	if folder := filepath.Join(root, profileFolder); exists(filepath.Join(folder, "profile.yaml")) {
		return folder
	}
	return ""
}

func pluginHook(profile bool) string {
	if profile {
		return programName + ` guard --profile "${CLAUDE_PLUGIN_ROOT}"/` + profileFolder
	}
	return programName + " guard"
}

// Plan gives the edits that write or renew the plugin, and the name of its marketplace.
func (p Plugin) Plan() (plan *Plan, marketplace string, err error) {
	plan = &Plan{mode: 0o666}
	if plan.fence, err = resolve(p.Dir, maxLinks); err != nil {
		return nil, "", err
	}
	files, err := p.files()
	if err != nil {
		return nil, "", err
	}
	if marketplace, err = p.planMarketplace(plan); err != nil {
		return nil, "", err
	}
	root := filepath.Join(plan.fence, pluginFolder)
	stale, err := listFiles(filepath.Join(root, profileFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	if len(stale) > 0 && p.Profile == "" {
		return nil, "", fmt.Errorf("%s would lose its profile: name one with --profile, or delete that folder", filepath.Join(root, profileFolder))
	}
	names := slices.Collect(maps.Keys(files))
	for _, name := range stale {
		names = append(names, filepath.Join(profileFolder, name))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		f, err := plan.openBytes(filepath.Join(root, name), maxProfileBytes)
		if err != nil {
			return nil, "", err
		}
		before := f.text
		if text, wanted := files[name]; !wanted {
			f.remove()
		} else if name != "context.md" || p.Context != "" || !f.present { // The team may have made it their own.
			f.bom = ""
			f.splice(0, len(f.text), text)
		}
		if f.info != nil && f.present {
			f.show("whole file", before, f.text)
		}
	}
	return plan, marketplace, plan.placeBackups()
}

func (p Plugin) files() (map[string]string, error) {
	entry := server{Type: "stdio", Command: programName, Args: []string{"mcp"}}
	if p.Profile != "" {
		entry.Args = append(entry.Args, "--profile", "${CLAUDE_PLUGIN_ROOT}/"+profileFolder)
	}
	hooks := map[string][]hookGroup{"SessionStart": {newHookGroup(
		guard.Hook{Matcher: "startup", Timeout: reminderTimeout}, `sh "${CLAUDE_PLUGIN_ROOT}"/scripts/remind.sh`,
	)}}
	for _, hook := range p.Hooks {
		hooks[hook.Event] = append(hooks[hook.Event], newHookGroup(hook, pluginHook(p.Profile != "")))
	}
	files := map[string]string{
		// It has no version, so that each commit is an update.
		".claude-plugin/plugin.json":  shipped("plugin.json"),
		".mcp.json":                   pretty(map[string]any{"mcpServers": map[string]server{serverName: entry}}) + "\n",
		"hooks/hooks.json":            pretty(map[string]any{"hooks": hooks}) + "\n",
		"commands/setup.md":           shipped("setup-command.md"),
		"skills/secure-code/SKILL.md": shipped("skill.md"),
		"scripts/remind.sh":           shipped("remind.sh"),
		"README.md":                   shipped("plugin-readme.md"),
		"context.md":                  shipped("context.md"),
	}
	if p.Context != "" {
		var err error
		if files["context.md"], err = textfile.Read(p.Context); err != nil {
			return nil, err
		}
	}
	if p.Profile == "" {
		return files, nil
	}
	profile, err := filepath.EvalSymlinks(p.Profile)
	if err != nil || !exists(filepath.Join(profile, "profile.yaml")) {
		return nil, fmt.Errorf("a plugin holds a copy of the profile's whole folder: name the folder of a profile.yaml, not %s", p.Profile)
	}
	if dir, err := resolve(p.Dir, maxLinks); err != nil {
		return nil, err
	} else if _, nested := inside(profile, dir); nested {
		return nil, fmt.Errorf("%s would be copied into itself: give the profile a folder of its own", p.Profile)
	}
	copies, err := readProfile(profile)
	for name, text := range copies {
		files[filepath.Join(profileFolder, name)] = text
	}
	return files, err
}

// Reminder is a SessionStart hook's answer, which tells the user why set-up is incomplete.
func Reminder(why string) string {
	return encode(map[string]string{"systemMessage": fmt.Sprintf("harness is not fully set up: %.2000s. Run /harness:setup.", why)}, "", "")
}
