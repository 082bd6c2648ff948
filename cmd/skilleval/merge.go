package main

import (
	"errors"

	"github.com/spf13/cobra"

	"skilleval/harness"
	"skilleval/reports/runfile"
)

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge SHARD... --out RUN",
		Short: "Join the shards of a run or a gate",
		Example: `  skilleval merge shard-*.jsonl --out run.jsonl
  skilleval merge shard-*.jsonl --out run.jsonl --baseline evals/baseline.jsonl`,
		Args: arguments(1, -1),
	}
	o := newOptions(cmd)
	cmd.Flags().StringVar(&o.flags.Out, "out", "", "write the joined run file to `RUN`")
	cmd.Flags().StringVar(&o.flags.Baseline, "baseline", "", "give the verdict against this `RUN`")
	o.verdictFlags()
	o.minFlag()
	o.outputFlags()
	return o.runs(func(c harness.Config, args []string) error {
		shards, err := openRuns(args)
		if err != nil {
			return err
		}
		if err := c.CheckMin(shards[0].Metrics); err != nil {
			return err
		}
		// The config's baseline is for gates, so it applies only to shards that a gate made.
		var base *runfile.Run
		if gated := shards[0].Baseline != ""; o.flags.Baseline != "" || gated && c.Baseline != "" {
			if base, err = runfile.Open(c.Baseline); err != nil {
				return err
			} else if gated && base.Fingerprint() != shards[0].Baseline {
				return errors.New(c.Baseline + " is not the baseline against which these shards were gated")
			}
		} else if gated {
			c.Warn("these are a gate's shards, but without --baseline there is no verdict")
		}
		run, err := harness.Merge(c.Out, shards...)
		if err != nil {
			return err
		} else if base != nil {
			return o.showDiff(c, base, run)
		}
		return o.showRun(c, run, nil)
	})
}
