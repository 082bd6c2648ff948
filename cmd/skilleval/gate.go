package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"skilleval/harness"
	"skilleval/reports/render"
)

func gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate --baseline RUN",
		Short: "Run, confirm what moved with fresh trials, and give the verdict",
		Example: `  skilleval gate --baseline evals/baseline.jsonl --accept    # record or replace the baseline
  skilleval gate --baseline evals/baseline.jsonl --blame --report gate.html`,
		Args: arguments(0, 0),
	}
	o := newOptions(cmd)
	cmd.Flags().StringVar(&o.flags.Baseline, "baseline", "", "the `RUN` to judge against")
	cmd.Flags().BoolVar(&o.flags.Accept, "accept", false, "make this run the baseline, whatever the verdict")
	o.confirmFlags()
	o.skillsFlag()
	o.modelFlag()
	o.playFlags()
	o.shardFlag()
	o.outputFlags()
	return o.runs(func(c harness.Config, _ []string) error {
		if o.dryRun {
			plan, err := harness.EstimateGate(cmd.Context(), c)
			return o.showPlan(c, plan, err)
		}
		outcome, err := harness.Gate(cmd.Context(), c)
		switch {
		case outcome.Diff != nil:
			return o.show(c, render.Result{Diff: outcome.Diff}, err)
		case outcome.Run == nil:
			return err
		case err == nil:
			defer fmt.Fprintf(cmd.ErrOrStderr(), "Recorded the first baseline at %s.\n", c.Baseline)
		}
		return o.showRun(c, outcome.Run, err)
	})
}
