package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"skilleval/harness"
	"skilleval/replay/record"
	"skilleval/reports"
	"skilleval/reports/render"
)

// recordGrace is how long replies under way may take once the proxy is told to stop.
const recordGrace = 30 * time.Second

func recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record --base-url URL",
		Short: "Pass an agent's traffic to its model, and log it for import",
		Example: `  skilleval record --base-url https://api.openai.com/v1 --out traffic.jsonl
  OPENAI_BASE_URL=http://127.0.0.1:8787/v1 python agent.py`,
		Args: arguments(0, 0),
	}
	cmd.Flags().SortFlags = false
	baseURL := cmd.Flags().String("base-url", "", "the model server's `URL`")
	out := cmd.Flags().String("out", "traffic.jsonl", "append the calls to this `FILE`")
	address := cmd.Flags().String("listen", "127.0.0.1:8787", "the loopback `ADDRESS` to listen on; port 0 picks a free one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		target, err := record.ParseTarget(*baseURL)
		if err != nil {
			return fmt.Errorf("--base-url: %w", err)
		}
		listener, err := record.Listen(*address)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		defer func() { _ = listener.Close() }() // the server may have closed it
		if _, port, _ := net.SplitHostPort(listener.Addr().String()); port == target.Port() && (target.Hostname() == "localhost" || target.Host == listener.Addr().String()) {
			return errors.New("--base-url is the proxy's own address; give the model server's")
		}
		log, err := record.OpenLog(*out)
		if err != nil {
			return err
		}
		defer log.Close()
		proxy := record.New(target, log, func(note string) { fmt.Fprintln(cmd.ErrOrStderr(), "warning: "+render.Clean(note)) })
		fmt.Fprintf(cmd.OutOrStdout(), "Recording to %s. Give your agent this base URL, and press Ctrl-C when done:\nhttp://%s%s\n", *out, listener.Addr(), target.Path)
		err = serveUntil(cmd.Context(), &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute}, listener)
		recorded, lost := proxy.Close()
		fmt.Fprintf(cmd.OutOrStdout(), "Recorded %s. Next: skilleval import %s --out cases.yaml\n", reports.Plural(recorded, "call"), *out)
		if lost > 0 {
			return fmt.Errorf("%w: %s passed but could not be recorded", harness.ErrNoVerdict, reports.Plural(lost, "call"))
		}
		return err
	}
	return cmd
}

func serveUntil(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
