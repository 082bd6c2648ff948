// Command skilleval tests the skill libraries of AI agents. It parses flags, handles signals and
// chooses exit codes; package harness does the work.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"skilleval/harness"
	"skilleval/reports/render"
)

// The exit codes.
const (
	exitFine      = 0
	exitFailed    = 1 // a regression, or a --min missed
	exitBadInput  = 2
	exitNoVerdict = 3
)

// errFailed makes a command exit with exitFailed; its report has said why.
var errFailed = errors.New("failed")

// version is set by the release script.
var version string

func main() {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills at once
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitFine
	} else if errors.Is(err, errFailed) {
		return exitFailed
	}
	prefix := "skilleval: "
	if strings.Contains(strings.TrimSpace(err.Error()), "\n") {
		prefix = ""
	}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		fmt.Fprintln(stderr, prefix+render.Clean(strings.TrimSuffix(line, "\n")))
	}
	if errors.Is(err, harness.ErrNoVerdict) || ctx.Err() != nil {
		return exitNoVerdict
	}
	return exitBadInput
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "skilleval",
		Short: "Test an agent's skills, and name the edit that broke them",
		Long: `skilleval replays requests against a skill library and a model, scores routing, parameters,
completion and cost, and tells a real regression from noise.

Exit codes: 0 fine; 1 a regression or a --min missed; 2 bad usage or input; 3 no verdict.`,
		Example: `  skilleval demo
  skilleval init
  skilleval run --skills skills --cases cases.yaml --model gpt-5.4-mini
  skilleval gate --baseline evals/baseline.jsonl --blame`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(flagError)
	cobra.EnableCommandSorting = false
	root.AddCommand(
		demoCommand(), initCommand(), runCommand(), diffCommand(), gateCommand(), compareCommand(), blameCommand(),
		reportCommand(), importCommand(), recordCommand(), lintCommand(), mergeCommand(), schemaCommand(),
	)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}
