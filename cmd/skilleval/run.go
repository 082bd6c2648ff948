package main

import (
	"github.com/spf13/cobra"

	"skilleval/harness"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Replay the cases, score them and write a run file",
		Example: `  skilleval run --skills skills --cases cases.yaml --model gpt-5.4-mini
  skilleval run --skills tools.json --cases cases.csv --model bm25 --min routing=0.85
  skilleval run --model qwen3 --base-url http://localhost:8080/v1 --repeats 3
  skilleval run --replay .skilleval/runs/latest.jsonl --cases cases.yaml`,
		Args: arguments(0, 0),
	}
	o := newOptions(cmd)
	o.skillsFlag()
	o.modelFlag()
	o.playFlags()
	o.shardFlag()
	o.outputFlags()
	return o.runs(func(c harness.Config, _ []string) error {
		if o.dryRun {
			plan, err := harness.EstimateRun(cmd.Context(), c)
			return o.showPlan(c, plan, err)
		}
		run, err := harness.Run(cmd.Context(), c)
		if run == nil {
			return err
		}
		return o.showRun(c, run, err)
	})
}
