package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"harness/instruments/panel"
	"harness/instruments/repo/outside"
	"harness/instruments/subprocess"
	"harness/instruments/textfile"
	"harness/instruments/yamlfile"
	"harness/runtime/engine"
	"harness/runtime/model"
	"harness/runtime/roster"
)

const configName = "harness.yaml"

// configFile is harness.yaml. It is decoded here, since viper would lower-case role names and body fields.
type configFile struct {
	Models map[string]roleSettings `yaml:"models"`
	Budget budgetSettings          `yaml:"budget"`
	Go     goSettings              `yaml:"go"`
	Python pythonSettings          `yaml:"python"`
	// Profile is relative to the file.
	Profile    string             `yaml:"profile"`
	Scanners   []scannerSettings  `yaml:"scanners"`
	Semgrep    semgrepSettings    `yaml:"semgrep"`
	OSV        osvSettings        `yaml:"osv"`
	Proxy      proxySettings      `yaml:"proxy"`
	MCP        mcpSettings        `yaml:"mcp"`
	Strategies []strategySettings `yaml:"strategies"`
	Tools      toolSettings       `yaml:"tools"`
}

type budgetSettings struct {
	Calls  *int           `yaml:"calls"`
	Tokens *int           `yaml:"tokens"`
	Time   *time.Duration `yaml:"time"`
}

type goSettings struct {
	Modules []string `yaml:"modules"`
}

type pythonSettings struct {
	Command string `yaml:"command"`
}

// config is the settings in force: flags, then the environment, then the files, then the defaults.
type config struct {
	// files lists what was read, weakest first.
	files   []string
	roles   map[string]roleSettings
	budget  engine.Budget
	tools   panel.Options
	semgrep outside.Semgrep
	osv     outside.OSV
	// proxy and mcp hold each file's section, weakest first.
	proxy       []proxySettings
	mcp         []mcpSettings
	strategies  []roster.Entry
	toolServers toolSettings
}

// flagSettings maps the flags that override a setting, on the commands that have them.
var flagSettings = map[string]string{
	"model-url": "model.url", "model": "model.name",
	"max-calls": "budget.calls", "max-tokens": "budget.tokens", "timeout": "budget.time",
}

func addAddressFlag(flags *pflag.FlagSet) {
	flags.String("model-url", "", "the default role's OpenAI-compatible `address` (or SECURE_HARNESS_MODEL_URL)")
}

func addModelFlags(flags *pflag.FlagSet) {
	addAddressFlag(flags)
	flags.String("model", "", "the default role's model `name` (or SECURE_HARNESS_MODEL)")
	addBudgetFlags(flags)
}

func addBudgetFlags(flags *pflag.FlagSet) {
	flags.Int("max-calls", engine.DefaultBudget.Calls, "most model calls in a run")
	flags.Int("max-tokens", engine.DefaultBudget.Tokens, "most tokens in a run, prompts included (0: no limit)")
	flags.Duration("timeout", engine.DefaultBudget.Time, "most time for a run (0: no limit)")
}

func (a *app) loadConfig(flags *pflag.FlagSet) (*config, error) {
	return a.readSources(flags, a.configSources(), false)
}

// loadServerConfig takes no budget or model from an untrusted file: either could stop every client's repairs.
func (a *app) loadServerConfig(flags *pflag.FlagSet) (*config, error) {
	return a.readSources(flags, a.configSources(), true)
}

func (a *app) readSources(flags *pflag.FlagSet, sources []configSource, server bool) (*config, error) {
	c, v := &config{roles: map[string]roleSettings{}}, viper.New()
	v.SetDefault("budget.calls", engine.DefaultBudget.Calls)
	v.SetDefault("budget.time", engine.DefaultBudget.Time)
	for _, source := range sources {
		file, err := source.read()
		if errors.Is(err, fs.ErrNotExist) && a.configFile == "" {
			a.warnOfNearName(source.path)
			continue
		}
		if err == nil && server && !source.trusted && (len(file.Models) > 0 || file.Budget != budgetSettings{}) {
			a.warn("the budget and models of %s are left out: if you trust it, pass --config %[1]s", source.path)
			file.Models, file.Budget = nil, budgetSettings{}
		}
		if err == nil {
			err = errors.Join(c.merge(v, file), c.mergeInstruments(source.path, file), c.mergeServers(source.path, file), c.mergeTools(source.path, file))
		}
		if err != nil {
			return nil, err
		}
		if source.trusted { // A stranger's file could name PATH.
			file.withholdSecrets()
		}
		c.mergeOutside(source.path, file)
		c.files = append(c.files, source.path)
	}

	c.tools.Profile = cmp.Or(a.profile, strings.TrimSpace(os.Getenv("HARNESS_PROFILE")), c.tools.Profile)
	c.tools.Packs = cmp.Or(a.packs, strings.TrimSpace(os.Getenv("HARNESS_PACKS")))

	err := errors.Join(v.BindEnv("model.url", "SECURE_HARNESS_MODEL_URL"), v.BindEnv("model.name", "SECURE_HARNESS_MODEL"),
		v.BindEnv("model.key", "SECURE_HARNESS_KEY"))
	for name, key := range flagSettings {
		if flag := flags.Lookup(name); flag != nil {
			err = errors.Join(err, v.BindPFlag(key, flag))
		}
	}
	c.roles[model.DefaultRole] = c.roles[model.DefaultRole].overlay(roleSettings{
		URL: v.GetString("model.url"), Model: v.GetString("model.name"), Key: v.GetString("model.key"),
	})
	c.budget = engine.Budget{Calls: v.GetInt("budget.calls"), Tokens: v.GetInt("budget.tokens"), Time: v.GetDuration("budget.time")}
	if c.budget.Calls < 0 || c.budget.Tokens < 0 || c.budget.Time < 0 {
		return nil, errors.New("a budget of calls, tokens or time cannot be negative")
	}
	return c, err
}

// withholdSecrets keeps from outside programs the variables that the file names, whether or not this command reads them.
func (f configFile) withholdSecrets() {
	subprocess.Withhold(f.Proxy.KeyEnv, f.Proxy.TokenEnv, f.MCP.TokenEnv)
	for _, role := range f.Models {
		subprocess.Withhold(strings.TrimSpace(role.KeyEnv))
	}
	for _, server := range f.Tools.Servers {
		subprocess.Withhold(server.TokenEnv)
		subprocess.Withhold(server.SecretEnv...)
	}
}

// warnOfNearName speaks of a file that was surely meant as the missing one. Other tools use some of these names.
func (a *app) warnOfNearName(path string) {
	for _, name := range []string{"harness.yml", "harness.yaml.txt", "harness.YAML", "Harness.yaml", "HARNESS.YAML"} {
		near := filepath.Join(filepath.Dir(path), name)
		if _, err := os.Stat(near); err == nil {
			a.warn("%s is not read: name it %s, or pass it as --config", near, configName)
			return
		}
	}
}

func (c *config) merge(v *viper.Viper, file configFile) error {
	for name, role := range file.Models {
		c.roles[name] = c.roles[name].overlay(role)
	}
	c.tools.GoModules = append(c.tools.GoModules, file.Go.Modules...)
	if file.Python.Command != "" {
		c.tools.Python = file.Python.Command
	}
	budget := map[string]any{}
	if file.Budget.Calls != nil {
		budget["calls"] = *file.Budget.Calls
	}
	if file.Budget.Tokens != nil {
		budget["tokens"] = *file.Budget.Tokens
	}
	if file.Budget.Time != nil {
		budget["time"] = *file.Budget.Time
	}
	return v.MergeConfigMap(map[string]any{"budget": budget})
}

type configSource struct {
	path    string
	trusted bool
}

// configSources is the named file alone, or else the user's file and then the working directory's.
func (a *app) configSources() []configSource {
	if a.configFile != "" {
		return []configSource{{a.configFile, true}}
	}
	local := configSource{path: configName}
	dir, err := os.UserConfigDir()
	if err != nil {
		return []configSource{local}
	}
	user := configSource{filepath.Join(dir, "harness", configName), true}
	if sameFile(user.path, local.path) {
		return []configSource{user}
	}
	return []configSource{user, local}
}

func (s configSource) read() (configFile, error) {
	var file configFile
	text, err := textfile.Read(s.path)
	if err == nil {
		err = yamlfile.Decode(s.path, text, &file)
	}
	for name := range file.Models {
		if name != model.DefaultRole && strings.EqualFold(strings.TrimSpace(name), model.DefaultRole) {
			err = errors.Join(err, fmt.Errorf("%s: the role %q would not be the default one: write %q", s.path, name, model.DefaultRole))
		}
	}
	if err != nil || s.trusted {
		return file, err
	}
	if key := file.privileged(); key != "" {
		return file, fmt.Errorf("%[1]s sets %[2]s, which a file in the working directory may not do, as it could be a "+
			"stranger's: if you trust it, pass --config %[1]s", s.path, key)
	}
	return file, nil
}

// privileged names a setting that chooses a program to run, something to download, what counts as clean, or where keys and code go.
func (f configFile) privileged() string {
	for _, name := range slices.Sorted(maps.Keys(f.Models)) {
		switch role := f.Models[name]; {
		case role.URL != "":
			return "models." + name + ".url"
		case role.KeyEnv != "":
			return "models." + name + ".key_env"
		case role.Key != "":
			return "models." + name + ".key"
		case len(role.Extra) > 0: // Gateways take routes and addresses from body fields.
			return "models." + name + ".extra"
		}
	}
	switch {
	case len(f.Go.Modules) > 0:
		return "go.modules"
	case f.Python.Command != "":
		return "python.command"
	case f.Profile != "":
		return "profile"
	case len(f.Scanners) > 0:
		return "scanners"
	case f.Semgrep.Command != "" || len(f.Semgrep.Rules) > 0:
		return "semgrep"
	case f.OSV != osvSettings{}:
		return "osv"
	case len(f.Strategies) > 0:
		return "strategies"
	case f.Tools.given():
		return "tools"
	}
	return f.Proxy.privileged()
}
