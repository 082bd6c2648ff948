package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"skilleval/harness"
	"skilleval/reports/render"
)

func blameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "blame BASE CAND",
		Short: "Name the edit, down to the sentence, that broke the cases",
		Long: `blame plays the broken cases against mixtures of the two runs' libraries. The model and its
settings are those of CAND; where that model is comes from --base-url or skilleval.yaml.`,
		Example: `  skilleval blame evals/baseline.jsonl .skilleval/runs/latest.jsonl`,
		Args:    arguments(2, 2),
	}
	o := newOptions(cmd)
	o.modelFlag()
	o.callFlags()
	o.outputFlags()
	cmd.Flags().Lookup("out").Usage = "keep blame's own trials in `RUN`"
	cmd.Flags().Lookup("model").Usage = "the model's `NAME`, which must be that of CAND"
	return o.runs(func(c harness.Config, args []string) error {
		runs, err := openRuns(args)
		if err != nil {
			return err
		}
		if name := o.flags.Model; name != "" && name != runs[1].Settings.Model {
			return fmt.Errorf("%s was run with %s, so its failures cannot be repeated with %s", args[1], runs[1].Settings.Model, name)
		}
		c.Out = o.flags.Out // the config's is for runs
		if o.dryRun {
			plan, err := harness.EstimateBlame(cmd.Context(), runs[0], runs[1], c)
			return o.showPlan(c, plan, err)
		}
		blame, err := harness.Blame(cmd.Context(), runs[0], runs[1], c)
		if err != nil {
			return err
		}
		return o.show(c, render.Result{Blame: blame}, nil)
	})
}
