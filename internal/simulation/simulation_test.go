package simulation

import (
	"testing"

	. "github.com/onsi/gomega"
)

// These are the tables of docs/accuracy.md on a few seeded suites, with room for so small a sample.

func TestGateCatchesRegressionsAndNothingElse(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	scenarios := []Scenario{NoChange, Churn, ThreeCases, HalfTrials, HalfTrials.Edited(), SpreadBreaks, SpreadSlips}
	results, err := Gates(t.Context(), Design, 3, scenarios, 1, 10)
	g.Expect(err).NotTo(HaveOccurred())
	for i, r := range results {
		if g.Expect(r.CallsPerCase()).To(BeNumerically("<=", 1.5), scenarios[i].Name); i < 2 {
			g.Expect(r.Alarms).To(BeNumerically("<=", 1), scenarios[i].Name)
		} else {
			g.Expect(r.Alarms).To(BeNumerically(">=", 8), scenarios[i].Name)
		}
	}
}

func TestSmallSuitesRaiseFewFalseAlarms(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	for _, row := range Hard[1:3] {
		results, err := Gates(t.Context(), row.Shape, row.Repeats, []Scenario{NoChange}, 1, 100)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(results[0].Alarms).To(BeNumerically("<=", 5), row.Name)
		g.Expect(results[0].ChangeCovered).To(BeNumerically(">=", 90), row.Name)
		g.Expect(results[0].RateCovered).To(BeNumerically(">=", 90), row.Name)
	}
}

func TestQuickTakesAFifthOfTheCalls(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	for _, compare := range []bool{false, true} {
		r, err := Quick(t.Context(), compare, 1, 4)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(r.Confirmed).To(Equal(4))
		g.Expect(5 * r.QuickCalls).To(BeNumerically("<=", r.FullCalls))
	}
}

func TestBlameNamesTheSentence(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	for _, gated := range []bool{false, true} {
		r, err := Blames(t.Context(), gated, 1, 9)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(r.Exact).To(BeNumerically(">=", 8))
		g.Expect(r.Innocent).To(BeZero())
	}
}
