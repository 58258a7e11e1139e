package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"harness/instruments/panel"
	"harness/runtime/audit"
	"harness/runtime/mcpserver"
	_ "harness/runtime/mcpserver/unvalidated" // It saves every command 12 ms.
	"harness/runtime/model"
	"harness/runtime/roster"
	"harness/runtime/serve"
)

func (a *app) mcpCommand() *cobra.Command {
	var o mcpOptions
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer the loop and the scanner to a coding agent, as MCP tools",
		Long: `Serve the Model Context Protocol on standard input and output, or with --http over streamable HTTP.
Only secure_generate and harden_code need a model. Only apply_patch writes, and it asks first.

The log goes to standard error. Closing standard input, Ctrl-C or SIGTERM cancels the calls in flight.`,
		Example: `  harness mcp --selftest
  claude mcp add --transport stdio harness -- harness mcp
  harness mcp --strategy mine.lua --root ~/src/app --http 8091`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.loadMCPConfig(cmd.Flags(), &o)
			if err != nil {
				return err
			}
			if o.scan, err = a.treeSettings(c, cmd.Flags()); err != nil {
				return err
			}
			return a.mcp(cmd.Context(), c, &o)
		},
	}
	o.register(cmd.Flags())
	addTreeFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("strategy", completeStrategy)
	return cmd
}

func (a *app) mcp(ctx context.Context, c *config, o *mcpOptions) error {
	log := slog.New(slog.NewTextHandler(a.stderr.w, nil))
	options, err := o.serverOptions(ctx, c, log)
	if err != nil {
		return err
	}
	if options.Gate, err = c.toolGate("mcp"); err != nil {
		return err
	}
	defer options.Gate.Close()
	whole := c.tools
	whole.Audit = true
	loop, trees := newLazyPanel(ctx, c.tools), newLazyPanel(ctx, whole)
	defer loop.close()
	defer trees.close()
	options.Tools, options.RepoTools = loop.get, trees.get
	server, err := mcpserver.New(options)
	if err != nil {
		return err
	}
	defer server.Close()
	switch {
	case o.selftest:
		return a.mcpSelfTest(ctx, server, options, o.auditLog)
	case o.http != "":
		return a.serveMCP(ctx, server, o, log)
	}
	out, err := reserveOutput(a.stdout.w)
	if err != nil {
		return err
	}
	return server.ServeStdio(ctx, a.stdin, out)
}

// serverOptions checks the strategies and opens the audit log. A fault in the model's settings stops only the tools that need it.
func (o *mcpOptions) serverOptions(ctx context.Context, c *config, log *slog.Logger) (options mcpserver.Options, err error) {
	options = mcpserver.Options{
		Scan: o.scan, Budget: c.budget, Policy: o.policy, Stricter: o.stricter, Deadline: o.deadline, Warnings: o.warnings,
		Version: version(), Log: log,
	}
	if options.Root, err = filepath.Abs(o.root); err != nil {
		return options, err
	}
	if chatter, err := c.client(); err == nil {
		options.Model = chatter
	} else if !errors.Is(err, errNoModel) {
		options.NoModel = err
		log.Warn("there is no model", "error", err)
	}
	roles := []string{model.DefaultRole}
	for role := range c.roles {
		if role != model.DefaultRole {
			roles = append(roles, role)
		}
	}
	entries, err := c.rosterEntries(o.strategy, o.settings, nil)
	if err != nil {
		return options, err
	}
	if options.Strategies, err = roster.New(ctx, entries, roster.Options{Roles: roles, Log: log}); err != nil {
		return options, err
	}
	runner, err := c.testRunner()
	if err != nil {
		return options, err
	}
	options.Test = serverTesters(runner)
	if o.auditLog == "" {
		o.auditLog, err = audit.DefaultPath("mcp")
	}
	if err == nil {
		options.Audit, err = audit.Open(o.auditLog)
	}
	if err != nil {
		return options, fmt.Errorf("%w: name another file with --audit-log", err)
	}
	return options, nil
}

func (a *app) serveMCP(ctx context.Context, server *mcpserver.Server, o *mcpOptions, log *slog.Logger) error {
	listener, err := serve.Listen(serve.Options{Address: o.address(), Token: o.token, Hosts: o.allowHosts, Log: log})
	if errors.Is(err, serve.ErrNeedsToken) {
		return fmt.Errorf("%w: set %s to a long random text, and have them send it as a bearer token", err, mcpTokenVariable)
	} else if err != nil {
		return err
	}
	defer listener.Close()
	a.stdout.printf("%s%s\n", listener.URL(), mcpserver.Path)
	return server.ServeStreamable(ctx, listener)
}

// reserveOutput moves standard output to a descriptor that no child inherits, and points the old one at standard
// error. No library or child process can then write into the protocol.
func reserveOutput(w io.Writer) (io.Writer, error) {
	if w != os.Stdout {
		return w, nil
	}
	private, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 3)
	if err == nil {
		err = unix.Dup2(unix.Stderr, unix.Stdout)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reserve standard output: %w", err)
	}
	return os.NewFile(uintptr(private), "protocol"), nil
}

// lazyPanel starts at the first call that needs it, so that neither initialize nor a cancelled call waits for it.
type lazyPanel struct {
	once   sync.Once
	start  func()
	cancel context.CancelFunc
	ready  chan struct{}
	tools  *panel.Panel
	err    error
}

func newLazyPanel(ctx context.Context, options panel.Options) *lazyPanel {
	l := &lazyPanel{ready: make(chan struct{})}
	ctx, l.cancel = context.WithCancel(ctx)
	l.start = func() {
		defer close(l.ready)
		if l.tools, l.err = panel.Standard(ctx, options); l.err != nil {
			l.err = fmt.Errorf("nothing can be checked: %w. Ask the user to mend that and restart the server", l.err)
		}
	}
	return l
}

func (l *lazyPanel) get(ctx context.Context) (*panel.Panel, error) {
	l.once.Do(func() { go l.start() })
	select {
	case <-l.ready:
		return l.tools, l.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (l *lazyPanel) close() {
	l.cancel()
	l.once.Do(func() { close(l.ready) })
	if <-l.ready; l.tools != nil {
		_ = l.tools.Close()
	}
}
