package main

import "github.com/spf13/cobra"

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Render a run, a trend over several, or the scores of recorded traffic",
		Example: `  skilleval report .skilleval/runs/latest.jsonl --report run.html
  skilleval report nightly/*.jsonl --report trend.html
  skilleval report --cases cases.yaml --traces traffic.jsonl --out run.jsonl`,
	}
	o := newOptions(cmd)
	traces := o.tracesFlags()
	o.minFlag()
	o.outputFlags()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := o.config()
		if err != nil {
			return err
		}
		if len(*traces) > 0 {
			return o.reportTraces(c, append(*traces, args...))
		}
		if err := arguments(1, 1)(cmd, args); err != nil {
			return err
		}
		runs, err := openRuns(args)
		if err != nil {
			return err
		}
		if err := c.CheckMin(runs[0].Metrics); err != nil {
			return err
		}
		return o.showRun(c, runs[0], nil)
	}
	return cmd
}
