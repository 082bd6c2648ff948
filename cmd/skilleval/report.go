package main

import (
	"github.com/spf13/cobra"

	"skilleval/harness"
	"skilleval/reports"
	"skilleval/reports/render"
	"skilleval/reports/runfile"
)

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
	o.verdictFlags()
	o.minFlag()
	o.outputFlags()
	return o.runs(func(c harness.Config, args []string) error {
		if len(*traces) > 0 {
			return o.reportTraces(c, append(*traces, args...))
		}
		if err := arguments(1, -1)(cmd, args); err != nil {
			return err
		} else if len(args) > 1 {
			return o.reportTrend(c, args)
		}
		return o.reportRun(c, args[0])
	})
}

// openForMin reads a run that is to be held to --min.
func openForMin(c harness.Config, path string) (*runfile.Run, error) {
	run, err := runfile.Open(path)
	if err != nil {
		return nil, err
	}
	return run, c.CheckMin(run.Metrics)
}

func (o *options) reportRun(c harness.Config, path string) error {
	run, err := openForMin(c, path)
	if err != nil {
		return err
	}
	return o.showRun(c, run, nil)
}

// reportTrend holds the newest run to --min. A slide alone does not fail the command, as it would
// go on failing it every night.
func (o *options) reportTrend(c harness.Config, paths []string) error {
	history, err := reports.ReadHistory(paths...)
	if err != nil {
		return err
	}
	trend := history.Trend(c.Options())
	newest := trend.Runs[len(trend.Runs)-1].File
	if len(trend.Runs) == 1 {
		return o.reportRun(c, newest)
	} else if len(c.Min) == 0 {
		return o.show(c, render.Result{Trend: trend}, nil)
	}
	run, err := openForMin(c, newest)
	if err != nil {
		return err
	}
	summary, undecided := summarize(c, run)
	trend.Missed = summary.Missed
	return o.show(c, render.Result{Trend: trend}, undecided)
}
