package main

import "skilleval/harness"

// tracesFlags are report's flags for scoring recorded traffic. It returns the logs.
func (o *options) tracesFlags() *[]string {
	f := o.cmd.Flags()
	logs := f.StringArray("traces", nil, "score the traffic recorded in `LOG` against --cases, and call no model (repeatable)")
	o.caseFlags()
	o.skillsFlag()
	o.count(&o.flags.Repeats, "repeats", "with --traces, score the first `K` occurrences of each case (default: as many as every case has)")
	f.StringVar(&o.flags.Out, "out", "", "with --traces, write the run file to `RUN` (default: a new file in "+harness.RunsDir+")")
	return logs
}

func (o *options) reportTraces(c harness.Config, logs []string) error {
	c.Repeats = o.flags.Repeats // the config's is for live runs
	run, err := harness.ScoreTraces(o.cmd.Context(), c, logs...)
	if run == nil {
		return err
	}
	return o.showRun(c, run, err)
}
