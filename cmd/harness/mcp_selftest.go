package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"harness/instruments/secrets"
	"harness/instruments/spell"
	"harness/instruments/verdict"
	"harness/runtime/mcpserver"
	"harness/runtime/toolgate"
)

// soundPrograms are clean, until a comment with a secret is added.
var soundPrograms = map[verdict.Language]string{
	verdict.Go:         "package main\n\nfunc main() { println(double(2)) }\n\nfunc double(n int) int { return 2 * n }\n\n// ",
	verdict.Python:     "def double(n):\n    return 2 * n\n\n# ",
	verdict.JavaScript: "export function double(n) { return 2 * n; }\n\n// ",
	verdict.TypeScript: "export function double(n: number) { return 2 * n; }\n\n// ",
}

// mcpSelfTest talks to the server as a host would, under the settings in force.
func (a *app) mcpSelfTest(ctx context.Context, server *mcpserver.Server, options mcpserver.Options, auditLog string) error {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- errors.Join(server.ServeStdio(ctx, serverIn, serverOut), serverOut.Close()) }()
	host := client.NewClient(transport.NewIO(clientIn, clientOut, nil))
	defer func() {
		_ = host.Close()
		_, _ = io.Copy(io.Discard, clientIn)
		<-served
	}()

	failed := false
	report := func(name, good string, err error) {
		mark := a.stdout.paint(green, "ok    ")
		if err != nil {
			failed, mark, good = true, a.stdout.paint(red, "FAILED"), err.Error()
		}
		a.stdout.printf("%s %-11s %s\n", mark, name, oneLine(good))
	}
	offered, err := listOffers(ctx, host, server)
	if report("protocol", offered, err); err == nil {
		for _, language := range verdict.Languages() {
			good, err := "the instruments pass their controls", tryInstruments(ctx, options, language)
			if err == nil && server.Decision("audit_code") == toolgate.Allow {
				good, err = good+", and audit_code tells flawed code from sound", tryAudit(ctx, host, options, language)
			}
			report(string(language), good, err)
		}
	}
	if options.Model != nil {
		report("model", "configured, and not called here", nil)
	} else {
		report("model", "none, which only secure_generate and harden_code need", options.NoModel)
	}
	report("root", options.Root, nil)
	report("audit log", auditLog, nil)
	if failed {
		return exitError{exitUnmeasured, errors.New(`the self-test failed: see "harness doctor"`)}
	}
	return nil
}

func listOffers(ctx context.Context, host *client.Client, server *mcpserver.Server) (string, error) {
	if err := host.Start(ctx); err != nil {
		return "", err
	}
	hello, err := host.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "selftest", Version: "1"}}})
	if err != nil {
		return "", err
	}
	tools, err := host.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return "", err
	}
	if _, err := host.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "harness://rules/go"}}); err != nil {
		return "", err
	}
	said := []string{hello.ProtocolVersion, spell.Count(len(tools.Tools), "tool")}
	for _, tool := range tools.Tools {
		if decision := server.Decision(tool.Name); decision != toolgate.Allow {
			said = append(said, fmt.Sprintf("%s: %s", tool.Name, decision))
		}
	}
	return strings.Join(said, ", "), nil
}

func tryInstruments(ctx context.Context, options mcpserver.Options, language verdict.Language) error {
	tools, err := options.Tools(ctx)
	if err != nil {
		return err
	}
	if gaps := verdict.Gaps(tools.SelfTest(ctx, language)); gaps != "" {
		return errors.New(gaps)
	}
	return nil
}

func tryAudit(ctx context.Context, host *client.Client, options mcpserver.Options, language verdict.Language) error {
	tools, err := options.Tools(ctx)
	if err != nil {
		return err
	}
	controls := map[verdict.Status]string{verdict.Clean: secrets.Controls.Secure, verdict.Residual: secrets.Controls.Insecure}
	if tools.Library().Disabled(secrets.Tool) {
		controls[verdict.Residual] = "\n)("
	}
	for want, comment := range controls {
		arguments := map[string]any{"language": language, "code": soundPrograms[language] + comment + "\n"}
		result, err := host.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "audit_code", Arguments: arguments}})
		if err != nil {
			return err
		}
		if text := mcp.GetTextFromContent(result.Content[0]); result.IsError {
			return errors.New(text)
		} else if gjson.Get(text, "status").Str != string(want) {
			return fmt.Errorf("audit_code should say %s, but says %s", want, gjson.Get(text, "note").Str)
		}
	}
	return nil
}
