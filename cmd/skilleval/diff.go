package main

import (
	"github.com/spf13/cobra"

	"skilleval/harness"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff BASE CAND",
		Short:   "Compare two run files, offline",
		Example: `  skilleval diff evals/baseline.jsonl .skilleval/runs/latest.jsonl --report diff.html`,
		Args:    arguments(2, 2),
	}
	o := newOptions(cmd)
	o.verdictFlags()
	o.minFlag()
	o.outputFlags()
	return o.runs(func(c harness.Config, args []string) error {
		runs, err := openRuns(args)
		if err != nil {
			return err
		}
		return o.showDiff(c, runs[0], runs[1])
	})
}
