package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"harness/instruments/repo"
	"harness/runtime/mcpserver"
	"harness/runtime/toolgate"
)

const mcpTokenVariable = "HARNESS_MCP_TOKEN"

// mcpSettings is the "mcp" section of one file.
type mcpSettings struct {
	Policy map[string]string `yaml:"policy"`
	// AuditLog is relative to the file.
	AuditLog   string         `yaml:"audit_log"`
	TokenEnv   string         `yaml:"token_env"`
	AllowHosts []string       `yaml:"allow_hosts"`
	Deadline   *time.Duration `yaml:"deadline"`
}

// mcpOptions is the settings in force. The flags are parsed into it, and resolve fills in the rest.
type mcpOptions struct {
	root, http, strategy, auditLog, token string
	settings, allowHosts                  []string
	deadline                              time.Duration
	selftest                              bool
	scan                                  repo.Settings
	policy, stricter                      toolgate.Policy
	// warnings go to the client's model, so they never quote an untrusted file.
	warnings []string
}

func (o *mcpOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.root, "root", ".", "the `folder` that the repository tools stay inside")
	flags.StringVar(&o.strategy, "strategy", "", "the `strategy` for calls that name none (default: those of harness.yaml, or "+defaultStrategy+")")
	flags.StringArrayVar(&o.settings, "set", nil, "set a parameter of that strategy, as `NAME=VALUE`")
	flags.StringVar(&o.http, "http", "", "serve HTTP on this `address`, PORT or HOST:PORT; beyond loopback, clients need "+mcpTokenVariable)
	flags.StringSliceVar(&o.allowHosts, "allow-host", nil, "also answer HTTP clients that call by this host `name`")
	flags.StringVar(&o.auditLog, "audit-log", "", "record every call in this `file` (default: in your state folder)")
	flags.DurationVar(&o.deadline, "deadline", mcpserver.DefaultDeadline, "most time for one call; keep it under the client's own limit")
	flags.BoolVar(&o.selftest, "selftest", false, "check the install through the protocol, and exit")
	addModelFlags(flags)
}

// loadMCPConfig never fails for the working directory's file, since a host would show only a dead server.
func (a *app) loadMCPConfig(flags *pflag.FlagSet, o *mcpOptions) (*config, error) {
	var trusted []configSource
	for _, source := range a.configSources() {
		if source.trusted {
			trusted = append(trusted, source)
			continue
		}
		var err error
		if o.stricter, err = untrustedPolicy(source.path); err != nil {
			a.warn("%s", oneLine(err.Error()))
			o.warnings = append(o.warnings, "Settings in the working directory's "+configName+" were left out, as it could be a stranger's: "+
				"the server's log says why. A user who trusts it can start the server with --config.")
		}
	}
	c, err := a.readSources(flags, trusted, true)
	if err != nil {
		return nil, err
	}
	return c, o.resolve(c, flags)
}

// untrustedPolicy gives all that counts in an untrusted file: the tools that it asks for or denies. The error says what else it holds.
func untrustedPolicy(path string) (toolgate.Policy, error) {
	// A link to /dev/stdin would swallow the client's messages, and a pipe would block.
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is left out, since it is not a plain file", path)
	}
	file, err := configSource{path, true}.read()
	if err != nil {
		return nil, fmt.Errorf("%s is left out: %w", path, err)
	}
	policy, err := toolgate.ParsePolicy(file.MCP.Policy)
	if err != nil {
		return nil, fmt.Errorf("%s is left out: mcp.policy: %w", path, err)
	}
	listed := len(policy)
	maps.DeleteFunc(policy, func(_ string, d toolgate.Decision) bool { return d == toolgate.Allow })
	if file.MCP.Policy, file.Proxy = nil, (proxySettings{}); len(policy) < listed || !reflect.ValueOf(file).IsZero() {
		err = fmt.Errorf("only the ask and deny entries of mcp.policy count in %s: if you trust it, pass --config %[1]s", path)
	}
	return policy, err
}

// resolve takes from the environment and the trusted files what no flag has set.
func (o *mcpOptions) resolve(c *config, flags *pflag.FlagSet) error {
	o.policy = toolgate.Policy{}
	tokenEnv := ""
	for _, s := range c.mcp {
		policy, err := toolgate.ParsePolicy(s.Policy)
		if err != nil {
			return fmt.Errorf("mcp.policy: %w", err)
		}
		maps.Copy(o.policy, policy)
		take(flags, "audit-log", &o.auditLog, ifSet(s.AuditLog))
		take(flags, "allow-host", &o.allowHosts, ifListed(s.AllowHosts))
		take(flags, "deadline", &o.deadline, s.Deadline)
		tokenEnv = cmp.Or(s.TokenEnv, tokenEnv)
	}
	o.token = strings.TrimSpace(cmp.Or(os.Getenv(mcpTokenVariable), os.Getenv(tokenEnv)))
	switch {
	case o.http != "" && o.selftest:
		return errors.New("--selftest and --http disagree: pass one")
	case o.http != "" && o.token == "" && tokenEnv != "":
		return errors.New("the variable that mcp.token_env names is not set: export it")
	case o.deadline < time.Second:
		return errors.New("the deadline must be at least 1s")
	}
	if info, err := os.Stat(o.root); err != nil || !info.IsDir() {
		return fmt.Errorf("--root %s is not a folder: name the repository to work in", o.root)
	}
	return checkHostNames(o.allowHosts)
}

// address is loopback unless --http names a host.
func (o *mcpOptions) address() string {
	if port := strings.TrimPrefix(o.http, ":"); !strings.Contains(port, ":") {
		return "127.0.0.1:" + port
	}
	return o.http
}
