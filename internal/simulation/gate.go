package simulation

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"skilleval/datasets/skills"
	"skilleval/harness"
	"skilleval/reports"
	"skilleval/scorers"
)

// Scenario is something that happens to a suite between its baseline and a gate.
type Scenario struct {
	Name string
	// Apply changes the rates, and returns the skill that it hurt, or -1.
	Apply func(s *Suite, rates []float64) int
	// Edit makes the harm come with an edit to the hurt skill or, every other time, to its rival.
	Edit bool
}

// The scenarios.
var (
	NoChange = Scenario{Name: "no change", Apply: func(*Suite, []float64) int { return -1 }}
	Churn    = Scenario{Name: "1% broken, 1% fixed", Apply: func(s *Suite, rates []float64) int {
		for i, rate := range rates {
			if u := s.rng.Float64(); rate > 0.9 && u < 0.01/(1-neverPass-0.9*s.Flaky) {
				rates[i] = 0
			} else if rate == 0 && u < 0.01/neverPass {
				rates[i] = 1
			}
		}
		return -1
	}}
	ThreeCases = Scenario{Name: "a skill loses 3 cases", Apply: func(s *Suite, rates []float64) int {
		skill, cases := s.victim()
		for _, i := range cases {
			rates[i] = 0
		}
		return skill
	}}
	HalfTrials = Scenario{Name: "a skill loses half its trials", Apply: func(s *Suite, rates []float64) int {
		skill := s.rng.IntN(len(s.Library.Skills))
		for i := range rates {
			if s.skillOf[i] == skill {
				rates[i] /= 2
			}
		}
		return skill
	}}
	SpreadBreaks = Scenario{Name: "3% of cases break", Apply: func(s *Suite, rates []float64) int {
		for i := range rates {
			if s.rng.Float64() < 0.03 {
				rates[i] = 0
			}
		}
		return -1
	}}
	SpreadSlips = Scenario{Name: "5% more trials fail", Apply: func(_ *Suite, rates []float64) int {
		for i := range rates {
			rates[i] *= 0.95
		}
		return -1
	}}
)

// Edited returns the scenario with its harm caused by an edit.
func (sc Scenario) Edited() Scenario { return Scenario{sc.Name + ", by an edit", sc.Apply, true} }

// GateResult counts what gates said over many suites.
type GateResult struct {
	Suites int
	// Alarms counts regressions; where one skill was hurt, only those that name it.
	Alarms, Improved int
	// Covered counts the 95% intervals that held the truth: of the change in pass, and of pass
	// itself, both over the population from which the cases were drawn.
	ChangeCovered, RateCovered int
	Calls, Cases               int
}

func (r *GateResult) count(d *reports.Diff, hurt int) {
	if d.Verdict == reports.Regressed && (hurt < 0 || slices.Contains(d.Regressed, SkillName(hurt))) {
		r.Alarms++
	} else if d.Verdict == reports.Improved {
		r.Improved++
	}
}

// Share is n as a share of the suites.
func (r GateResult) Share(n int) float64 { return float64(n) / float64(r.Suites) }

// CallsPerCase is the gate's cost.
func (r GateResult) CallsPerCase() float64 { return float64(r.Calls) / float64(r.Cases) }

// Gates draws suites, records a baseline of each, and gates it under each scenario.
func Gates(ctx context.Context, shape Shape, baselineRepeats int, scenarios []Scenario, seed uint64, suites int) ([]GateResult, error) {
	type observation struct {
		change    reports.Change
		rate      reports.Estimate
		trueDelta float64
		trueRate  float64
	}
	results, seen := make([]GateResult, len(scenarios)), make([][]observation, len(scenarios))
	for n := range suites {
		s := shape.Draw(seed + uint64(n))
		c := s.Config(s.Library, s.Model(s.Rates))
		c.Repeats = baselineRepeats
		base, err := harness.Run(ctx, c)
		if err != nil {
			return nil, err
		}
		for i, sc := range scenarios {
			rates := slices.Clone(s.Rates)
			hurt := sc.Apply(s, rates)
			model := s.Model(rates)
			outcome, err := harness.GateAgainst(ctx, base, s.Config(sc.library(s, hurt, n), model))
			if err != nil {
				return nil, err
			}
			d, r := outcome.Diff, &results[i]
			r.Suites, r.Calls, r.Cases = r.Suites+1, r.Calls+int(model.Calls.Load()), r.Cases+len(s.Cases)
			r.count(d, hurt)
			seen[i] = append(seen[i], observation{
				d.Metrics[scorers.Pass], reports.Summarize(outcome.Run).Metrics[scorers.Pass],
				stat.Mean(rates, nil) - stat.Mean(s.Rates, nil), stat.Mean(rates, nil),
			})
		}
	}
	for i, list := range seen {
		var delta, rate float64
		for _, o := range list {
			delta, rate = delta+o.trueDelta/float64(suites), rate+o.trueRate/float64(suites)
		}
		for _, o := range list {
			results[i].ChangeCovered += holds(o.change.Low, o.change.High, delta)
			results[i].RateCovered += holds(o.rate.Low, o.rate.High, rate)
		}
	}
	return results, nil
}

func holds(low, high, truth float64) int {
	if math.Min(truth-low, high-truth) >= 0 {
		return 1
	}
	return 0
}

func (sc Scenario) library(s *Suite, hurt, n int) *skills.Library {
	if !sc.Edit {
		return s.Library
	}
	if n%2 == 1 {
		hurt = s.Rival(hurt)
	}
	return s.Edited(map[int]func(string) string{hurt: func(text string) string { return text + " " + Harmful }})
}

// Unbaselined counts the alarms of compare and of diff, which start from one trial a case on both sides.
func Unbaselined(ctx context.Context, shape Shape, sc Scenario, seed uint64, suites int) (compare, diff GateResult, err error) {
	compare.Suites, diff.Suites = suites, suites
	for n := range suites {
		s := shape.Draw(seed + uint64(n))
		rates := slices.Clone(s.Rates)
		hurt := sc.Apply(s, rates)
		before, after := s.Config(s.Library, s.Model(s.Rates)), s.Config(sc.library(s, hurt, n), s.Model(rates))
		d, err := judge(ctx, true, before, after)
		if err != nil {
			return compare, diff, err
		}
		compare.count(d, hurt)
		base, candidate, err := twoRuns(ctx, false, before, after)
		if err != nil {
			return compare, diff, err
		}
		diff.count(reports.Compare(base, candidate, reports.Options{}), hurt)
	}
	return compare, diff, nil
}

// QuickResult compares --quick with a full run, over suites in which an edit cost a skill three cases.
type QuickResult struct {
	Suites, Confirmed     int
	QuickCalls, FullCalls int
	// Over counts the suites in which --quick took more than a fifth of the full run's calls.
	Over int
}

// Quick measures gate --quick, or with compare set, compare --quick.
func Quick(ctx context.Context, compare bool, seed uint64, suites int) (QuickResult, error) {
	result := QuickResult{Suites: suites}
	for n := range suites {
		s := Design.Draw(seed + uint64(n))
		rates := slices.Clone(s.Rates)
		hurt := ThreeCases.Apply(s, rates)
		library := ThreeCases.Edited().library(s, hurt, n)
		var calls [2]int
		for i, quick := range []bool{false, true} {
			before, after := s.Model(s.Rates), s.Model(rates)
			base, candidate := s.Config(s.Library, before), s.Config(library, after)
			base.Quick, candidate.Quick = quick, quick
			d, err := judge(ctx, compare, base, candidate)
			if err != nil {
				return result, err
			}
			if calls[i] = int(after.Calls.Load()); compare {
				calls[i] += int(before.Calls.Load())
			}
			if quick && d.Verdict == reports.Regressed && slices.Contains(d.Regressed, SkillName(hurt)) {
				result.Confirmed++
			}
		}
		result.FullCalls, result.QuickCalls = result.FullCalls+calls[0], result.QuickCalls+calls[1]
		if 5*calls[1] > calls[0] {
			result.Over++
		}
	}
	return result, nil
}

func judge(ctx context.Context, compare bool, base, candidate harness.Config) (*reports.Diff, error) {
	if compare {
		comparison, err := harness.Compare(ctx, base, candidate)
		if err != nil {
			return nil, err
		}
		return comparison.Arms[1].Diff, nil
	}
	base.Repeats = harness.BaselineRepeats
	run, err := harness.Run(ctx, base)
	if err != nil {
		return nil, err
	}
	outcome, err := harness.GateAgainst(ctx, run, candidate)
	return outcome.Diff, err
}
