package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harness/instruments/panel"
	"harness/instruments/sandbox"
	"harness/instruments/verdict"
)

func (a *app) doctorCommand() *cobra.Command {
	var install bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Self-test the instruments, and show the settings in force",
		Long: `Self-test every instrument: it must reject broken code, flag an insecure control and pass
its secure twin. The exit status is 3 if one is missing or fails. No model is called.
The sandbox and the test runners are tried too, but leave the exit status alone: only tests need them.`,
		Example: "  harness doctor\n  harness doctor --install",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.loadConfig(cmd.Flags())
			if err != nil {
				return err
			}
			return a.doctor(cmd.Context(), c, install)
		},
	}
	cmd.Flags().BoolVar(&install, "install", false, "first download the pinned tools and Go modules into your cache")
	return cmd
}

func (a *app) doctor(ctx context.Context, c *config, install bool) error {
	tools, err := panel.Standard(ctx, c.tools)
	if err != nil {
		return err
	}
	defer tools.Close()
	healthy := true
	for _, language := range verdict.Languages() {
		a.stdout.printf("%s\n", a.stdout.paint(bold, string(language)))
		if install {
			if err := tools.Install(ctx, language, a.stderr); err != nil {
				healthy = false
				a.diagnosis(red, "failed", "install", err.Error())
			}
		}
		for _, tool := range tools.SelfTest(ctx, language) {
			switch tool.Status {
			case verdict.Completed:
				a.diagnosis(green, "ok", tool.Name, tool.Version)
			case verdict.Disabled:
				a.diagnosis(yellow, string(tool.Status), tool.Name, tool.Reason)
			default:
				healthy = false
				a.diagnosis(red, string(tool.Status), tool.Name, tool.Reason)
			}
		}
	}
	installed, err := a.doctorTests(ctx, c, install)
	if err != nil {
		return err
	}
	if err := cmp.Or(context.Cause(ctx), a.showSettings(c)); err != nil {
		return err
	}
	if !healthy || !installed {
		return exitFor(verdict.Unmeasured)
	}
	return nil
}

// doctorTests says whether tests can run. It returns false only if an install failed.
func (a *app) doctorTests(ctx context.Context, c *config, install bool) (bool, error) {
	runner, err := c.testRunner()
	if err != nil {
		return false, err
	}
	a.stdout.printf("%s\n", a.stdout.paint(bold, "tests"))
	installed := true
	if install {
		if err := runner.Install(ctx, verdict.Python, nil, a.stderr); err != nil {
			installed = false
			a.diagnosis(red, "failed", "install", err.Error())
		}
	}
	show := func(name, version string, err error) bool {
		if err != nil {
			a.diagnosis(yellow, "unavailable", name, err.Error())
		} else {
			a.diagnosis(green, "ok", name, version)
		}
		return err == nil
	}
	if version, err := sandbox.Check(ctx); show("sandbox", version, err) {
		versions := runner.Versions(ctx)
		show("go test", versions["go"], runner.Ready(ctx, verdict.Go, nil))
		show("pytest", versions["pytest"], runner.Ready(ctx, verdict.Python, nil))
	}
	return installed, nil
}

func (a *app) diagnosis(c colour, state, name, detail string) {
	a.stdout.printf("  %s %-10s %s\n", a.stdout.paint(c, fmt.Sprintf("%-11s", state)), oneLine(name), inert(detail))
}

func (a *app) showSettings(c *config) error {
	cacheDir, err := panel.CacheDir()
	if err != nil {
		return err
	}
	a.stdout.printf("%s\n", a.stdout.paint(bold, "settings"))
	a.diagnosis(dim, "", "files", cmp.Or(strings.Join(c.files, ", "), "none"))
	a.diagnosis(dim, "", "profile", cmp.Or(c.tools.Profile, "none"))
	a.diagnosis(dim, "", "packs", cmp.Or(c.tools.Packs, "built in"))
	a.diagnosis(dim, "", "cache", cacheDir)
	a.stdout.printf("%s\n", a.stdout.paint(bold, "models"))
	if _, err := c.client(); errors.Is(err, errNoModel) {
		a.diagnosis(yellow, "unset", "default", err.Error())
		return nil
	} else if err != nil {
		return err
	}
	endpoints, err := c.endpoints()
	for _, role := range slices.Sorted(maps.Keys(endpoints)) {
		// Only the host is shown: the rest of an address can hold a secret.
		if address, err := url.Parse(endpoints[role].URL); err == nil {
			a.diagnosis(green, "set", role, endpoints[role].Model+" at "+address.Host)
		}
	}
	return err
}
