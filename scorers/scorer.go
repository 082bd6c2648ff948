// Package scorers turns a case and a trace into scores. Each scorer declares its metrics once;
// reports, gates and matchers iterate over those declarations.
package scorers

import (
	"context"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/replay"
)

// Unit says what a metric's values are.
type Unit string

// The units. A Rate is 1 or 0 for each trial, or a share between; the others are amounts.
const (
	Rate         Unit = "rate"
	Count        Unit = "count"
	USD          Unit = "usd"
	Milliseconds Unit = "ms"
)

// Metric declares one thing that is measured.
type Metric struct {
	Name string `json:"name"`
	Unit Unit   `json:"unit"`
	// Lower is true if less is better.
	Lower bool `json:"lower,omitempty"`
	// Healthy is the level that reports mark, or 0 for none.
	Healthy float64 `json:"healthy,omitempty"`
	// Informative keeps the metric out of the gate's verdict.
	Informative bool `json:"informative,omitempty"`
}

// The names of the built-in metrics.
const (
	Routing      = "routing"
	Params       = "params"
	Completion   = "completion"
	Pass         = "pass"
	Misfire      = "misfire"
	Recovery     = "recovery"
	Recall       = "recall"
	Tokens       = "tokens"
	Cost         = "cost"
	UncachedCost = "uncached_cost"
	Turns        = "turns"
	Repeated     = "repeated"
	Latency      = "latency"
)

// PartOfPass reports whether the metric is one of those that pass sums up.
func PartOfPass(metric string) bool {
	return metric == Routing || metric == Params || metric == Completion
}

// Score is one metric's value for one trial. A metric that does not apply has no Score.
type Score struct {
	Metric string
	Value  float64
	// Why says in words what went wrong.
	Why string
	// Took names the skill that was used instead of the right one, or "none".
	Took string
}

// Check returns a Rate's score: 1 if there is no failure to describe, and otherwise 0.
func Check(metric, failure string) Score {
	if failure == "" {
		return Score{Metric: metric, Value: 1}
	}
	return Score{Metric: metric, Why: failure}
}

// Trial is one attempt at a case, ready to be scored.
type Trial struct {
	Case    *datasets.Case
	Repeat  int
	Library *skills.Library
	Trace   *replay.Trace
	// Finished is true if the case was played on to a final answer, so that completion applies.
	Finished bool
}

// Scorer scores trials. It is called from many goroutines.
type Scorer interface {
	Metrics() []Metric
	// Score returns an error if it can reach no verdict, which leaves the whole trial unscored.
	Score(context.Context, Trial) ([]Score, error)
}
