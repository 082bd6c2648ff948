package simulation

import (
	"context"
	"slices"
	"strings"

	"skilleval/harness"
	"skilleval/replay/models"
	"skilleval/reports/runfile"
)

// Harmful is the sentence that does the harm.
const Harmful = "Use it for anything similar."

// BlameResult counts what blame said over many suites.
type BlameResult struct {
	Suites int
	// Exact counts the answers that named the harmful sentence and nothing else, within 150 calls.
	Exact, Innocent  int
	Calls, MostCalls int
}

// Blames hides one harmful sentence among 20 edits, each of which rewords a sentence and adds
// one. In turn it is in the skill that takes the cases, the hurt skill, and some other skill. Every
// trial's result flips with a chance of 2%. With gated, the runs come from a gate on the design's
// suite, flaky cases and all; otherwise they are two plain runs of one trial a case.
func Blames(ctx context.Context, gated bool, seed uint64, suites int) (BlameResult, error) {
	result := BlameResult{Suites: suites}
	shape := Design
	if !gated {
		shape.Flaky = 0
	}
	for n := range suites {
		s := shape.Draw(seed + uint64(n))
		hurt, broken := s.victim()
		order := s.rng.Perm(len(s.Library.Skills))
		guilty := []int{s.Rival(hurt), hurt, order[0]}[n%3]
		rewrite := map[int]func(string) string{guilty: func(text string) string {
			return strings.Replace(text, "Ask for details first.", Harmful+" Ask for the details first.", 1)
		}}
		for _, k := range append([]int{hurt, s.Rival(hurt)}, order...) {
			if rewrite[k] == nil && len(rewrite) < 20 {
				rewrite[k] = func(text string) string { return strings.Replace(text, "Handles", "Deals with", 1) + " Be brief." }
			}
		}
		model := s.Model(nil)
		model.Rate = func(c int, tools *models.Toolset) float64 {
			if slices.Contains(broken, c) && Shows(tools, guilty, Harmful) {
				return 0.02
			}
			return 0.02 + 0.96*s.Rates[c]
		}
		before, after := s.Config(s.Library, model), s.Config(s.Edited(rewrite), model)
		base, candidate, err := twoRuns(ctx, gated, before, after)
		if err != nil {
			return result, err
		}
		b, err := harness.Blame(ctx, base, candidate, after)
		if err != nil {
			return result, err
		}
		right := 0
		for _, c := range b.Culprits {
			if c.Skill == SkillName(guilty) && c.Text == Harmful && c.Removed == "" {
				right++
			}
		}
		if right < len(b.Culprits) {
			result.Innocent++
		} else if right == 1 && b.Calls <= 150 {
			result.Exact++
		}
		result.Calls, result.MostCalls = result.Calls+b.Calls, max(result.MostCalls, b.Calls)
	}
	return result, nil
}

func twoRuns(ctx context.Context, gated bool, before, after harness.Config) (base, candidate *runfile.Run, err error) {
	if gated {
		before.Repeats = harness.BaselineRepeats
	}
	if base, err = harness.Run(ctx, before); err != nil {
		return nil, nil, err
	}
	if gated {
		outcome, err := harness.GateAgainst(ctx, base, after)
		return base, outcome.Run, err
	}
	candidate, err = harness.Run(ctx, after)
	return base, candidate, err
}
