package main

import (
	"github.com/spf13/cobra"

	"skilleval/harness"
	"skilleval/reports/render"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Set libraries or models side by side; the first is the baseline",
		Example: `  skilleval compare --skills git:main --skills ./skills --quick
  skilleval compare --model gpt-5.4-mini --model gpt-5.6-luna --model claude-haiku-4-5`,
		Args: arguments(0, 0),
	}
	o := newOptions(cmd)
	libraries := cmd.Flags().StringArray("skills", nil, "an arm's library: `PATH` or git:REF[:PATH] (repeatable)")
	models := cmd.Flags().StringArray("model", nil, "an arm's model `NAME` (repeatable)")
	o.confirmFlags()
	o.playFlags()
	o.outputFlags()
	return o.runs(func(c harness.Config, _ []string) error {
		arms, err := c.Arms(*models, *libraries)
		if err != nil {
			return err
		}
		if o.dryRun {
			plan, err := harness.EstimateCompare(cmd.Context(), arms...)
			return o.showPlan(c, plan, err)
		}
		comparison, err := harness.Compare(cmd.Context(), arms...)
		if comparison == nil {
			return err
		}
		return o.show(c, render.Result{Comparison: comparison}, err)
	})
}
