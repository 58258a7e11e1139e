package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"harness/runtime/report"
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
			experiment, err := store.Open(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			defer experiment.Close()
			handler, err := report.NewHandler(cmd.Context(), experiment, control)
			if err != nil {
				return err
			}
			return a.serveView(cmd.Context(), handler, port)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` of 127.0.0.1 (default: any free one)")
	cmd.Flags().StringVar(&control, "control", "", controlUsage)
	return cmd
}

// serveView prints the address, and serves until it is interrupted.
func (a *app) serveView(ctx context.Context, handler http.Handler, port uint16) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w: choose another --port", err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	a.stdout.printf("http://%s/\n", listener.Addr())
	a.stderr.printf("Open this address in a browser. Ctrl-C stops the server.\n")
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
