package stats_test

import (
	"math"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/reports/stats"
)

func TestDriftOfOneCaseIsStudentsTestOfItsCorrelation(t *testing.T) {
	g := NewWithT(t)
	// r = -0.8, so t = 2.3094 on 3 degrees of freedom, whose tail is 0.05204.
	track := []stats.Track{{4, 5, 2, 3, 1}}
	g.Expect(stats.Drift(track, false)).To(BeNumerically("~", 0.05204, 1e-5))
	g.Expect(stats.Drift(track, true)).To(BeNumerically("~", 1-0.05204, 1e-5))
}

func TestDriftNeedsChangeWithinACase(t *testing.T) {
	g, none := NewWithT(t), float32(math.NaN())
	g.Expect(stats.Drift([]stats.Track{{1, 1, 1, none, none, none}, {none, none, none, 0, 0, 0}}, false)).To(Equal(1.0))
	g.Expect(stats.Drift([]stats.Track{{4, 3, 2, 1}}, false)).To(Equal(1.0), "too few runs")
}

func TestEndsSkipMissingScores(t *testing.T) {
	early, late, ok := stats.Track{float32(math.NaN()), 1, 0.5, 9, 9, 9, 9, 0.5, 0}.Ends()
	NewWithT(t).Expect([]any{early, late, ok}).To(Equal([]any{0.75, 0.25, true}))
}

func TestChurnOfCasesThatAllMovedIsASignTest(t *testing.T) {
	losses := []float64{1, 1, 1, 1, -1}
	NewWithT(t).Expect(stats.NewChurn(losses).Loss(losses)).To(BeNumerically("~", 6.0/32, 1e-12))
}
