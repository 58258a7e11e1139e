package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"harness/runtime/report"
	"harness/runtime/serve"
	"harness/runtime/store"
)

func (a *app) viewCommand() *cobra.Command {
	var port uint16
	var control string
	cmd := &cobra.Command{
		Use:   "view DIR",
		Short: "Serve an experiment's report on loopback, also while it runs",
		Args:  arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return resumable(a.view(cmd.Context(), args[0], control, port))
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` of 127.0.0.1 (default: any free one)")
	cmd.Flags().StringVar(&control, "control", "", controlUsage)
	return cmd
}

// view prints the address, and serves until it is interrupted.
func (a *app) view(ctx context.Context, location, control string, port uint16) error {
	s, err := store.Open(ctx, location)
	if err != nil {
		return err
	}
	defer s.Close()
	handler, err := report.NewHandler(ctx, s, control)
	if err != nil {
		return err
	}
	// No page is worth waiting for, and a browser's spare connection would hold up a longer drain.
	server, err := serve.Listen(serve.Options{Address: fmt.Sprintf("127.0.0.1:%d", port), Pages: true, Drain: time.Millisecond})
	if err != nil {
		return err
	}
	a.stdout.printf("%s/\n", server.URL())
	a.stderr.printf("Open this address in a browser. Ctrl-C stops the server.\n")
	return server.Serve(ctx, handler)
}
