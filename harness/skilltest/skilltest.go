// Package skilltest gates skills from go test, with helpers that run them and Gomega matchers
// that explain a failure as the command would.
package skilltest

import (
	"os"
	"testing"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/harness"
	"skilleval/replay"
	"skilleval/reports/runfile"
)

// AcceptVariable names the variable that, set to 1, makes Gate record or replace its baseline.
const AcceptVariable = "SKILLEVAL_ACCEPT"

func logged(tb testing.TB, c harness.Config) harness.Config {
	if c.Warn == nil {
		c.Warn = func(note string) { tb.Log("warning: " + note) }
	}
	return c
}

func must[T subject](tb testing.TB, value T, err error) T {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
	return value
}

// Run plays the cases. It stops the test on bad input, and on a run with no verdict.
func Run(tb testing.TB, c harness.Config) *runfile.Run {
	tb.Helper()
	run, err := harness.Run(tb.Context(), logged(tb, c))
	return must(tb, run, err)
}

// Gate is Run, and also confirms with fresh trials whatever moved against c.Baseline, which
// makes RegressFrom far keener. It returns that baseline too.
func Gate(tb testing.TB, c harness.Config) (run, baseline *runfile.Run) {
	tb.Helper()
	c.Accept = c.Accept || os.Getenv(AcceptVariable) == "1"
	if _, err := os.Stat(c.Baseline); os.IsNotExist(err) && !c.Accept {
		tb.Fatalf("there is no baseline at %q; set Config.Baseline, and record it with %s=1", c.Baseline, AcceptVariable)
	}
	outcome, err := harness.Gate(tb.Context(), logged(tb, c))
	if run = must(tb, outcome.Run, err); c.Accept {
		baseline = Load(tb, c.Baseline)
		return baseline, baseline
	}
	return run, outcome.Diff.Base
}

// Load reads a run file.
func Load(tb testing.TB, path string) *runfile.Run {
	tb.Helper()
	run, err := runfile.Open(path)
	return must(tb, run, err)
}

// Trace returns the trace of a case's first trial.
func Trace(tb testing.TB, run *runfile.Run, id string) *replay.Trace {
	tb.Helper()
	trace, err := run.Trace(id)
	return must(tb, trace, err)
}

// Ask plays one request, in place of c's cases, as far as the model's choice of skills.
func Ask(tb testing.TB, c harness.Config, request string) *replay.Trace {
	tb.Helper()
	c.Suite = []*datasets.Case{{ID: "asked", Request: request, Skill: datasets.Names{skills.None}}}
	c.Tag, c.ID, c.Shard, c.Out, c.Repeats = nil, nil, "", "", 1
	return Trace(tb, Run(tb, c), "asked")
}
