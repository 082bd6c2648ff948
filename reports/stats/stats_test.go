package stats

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"skilleval/internal/property"
)

// The expected values come from SciPy and statsmodels: scripts/reference-statistics.py.

func sample(values ...float64) *Sample {
	var s Sample
	for _, v := range values {
		s.Add(v)
	}
	return &s
}

func near(want float64) OmegaMatcher { return BeNumerically("~", want, 1e-9*want+1e-40) }

func TestIntervalsMatchSciPy(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		passes, n int
		low, high float64
	}{{465, 500, 0.9042028101480832, 0.949240257054982}, {10, 10, 0.7224672001371106, 1}, {0, 7, 0, 0.3543304350666875}, {3, 4, 0.30064184258240184, 0.9544127391902995}} {
		low, high := sample(slices.Concat(slices.Repeat([]float64{1}, c.passes), make([]float64, c.n-c.passes))...).RateInterval(c.n)
		g.Expect([]float64{low, high}).To(HaveExactElements(near(c.low), near(c.high)))
	}
	low, high := sample(1840, 1712, 1990, 1853, 1777, 2105).MeanInterval()
	g.Expect([]float64{low, high}).To(HaveExactElements(near(1728.2315787803393), near(2030.7684212196607)))
	g.Expect(sample(3, -1, 4, 1, 5, -2, 6).PAbove()).To(near(0.04687984257003))
}

func TestRepeatsOfOneResultDoNotNarrowTheInterval(t *testing.T) {
	s := sample(1, 1, 1, 0, 1, 0, 1, 1)
	once, _ := s.RateInterval(8)
	tenTimes, _ := s.RateInterval(80)
	NewWithT(t).Expect(tenTimes).To(near(once))
}

func TestExactTestsMatchSciPy(t *testing.T) {
	g := NewWithT(t)
	broke, fixed := Pair{Tally{1, 1}, Tally{0, 1}}, Pair{Tally{0, 1}, Tally{1, 1}}
	pairs := func(b, f int) []Pair {
		return slices.Concat(slices.Repeat([]Pair{broke}, b), slices.Repeat([]Pair{fixed}, f))
	}
	g.Expect(2 * PairedLoss(pairs(37, 30), nil)).To(near(0.46381761789686937))
	g.Expect(2 * PairedLoss(pairs(66, 35), nil)).To(near(0.002653786057228506))
	g.Expect(2 * PairedLoss(pairs(183, 26), nil)).To(near(2.9173563197193858e-30))
	g.Expect(2*PairedLoss(pairs(66, 35), slices.Repeat([]float64{0.5}, 101))).To(near(0.002653786057228506), "by convolution")

	g.Expect(Pair{Tally{6, 6}, Tally{0, 6}}.Fisher()).To(near(0.0010822510822510823))
	g.Expect(Pair{Tally{11, 12}, Tally{3, 12}}.Fisher()).To(near(0.0013797280926100418))

	uneven := append(slices.Repeat([]Pair{{Tally{3, 3}, Tally{0, 1}}}, 5),
		Pair{Tally{2, 3}, Tally{0, 1}}, Pair{Tally{2, 3}, Tally{1, 1}}, Pair{Tally{1, 3}, Tally{0, 1}}, Pair{Tally{0, 3}, Tally{1, 1}})
	g.Expect(PairedLoss(uneven, nil)).To(near(0.05078125))
	g.Expect(tail(slices.Repeat([]variable{{{0, 0.99}, {44, 0.01}}}, 10), 132)).To(near(0.00011384911790577965))
}

// With no flakiness anywhere, only churn can break a case, so the skill test is a binomial tail.
func TestSkillTestIsBinomialWithoutFlakiness(t *testing.T) {
	steady, broken := Pair{Tally{20, 20}, Tally{20, 20}}, Pair{Tally{20, 20}, Tally{0, 20}}
	for n, want := range map[int]float64{3: 0.00011384911790577965, 2: 0.004266200242831419} {
		skill := slices.Concat(slices.Repeat([]Pair{broken}, n), slices.Repeat([]Pair{steady}, 10-n))
		p := NewNoise(slices.Concat(skill, slices.Repeat([]Pair{steady}, 5000))).SkillLoss(skill)
		NewWithT(t).Expect(p).To(BeNumerically("~", want, want/20))
	}
}

func TestPassK(t *testing.T) {
	NewWithT(t).Expect([]float64{PassK(3, 4, 1), PassK(3, 4, 2), PassK(3, 4, 4), PassK(4, 4, 4)}).To(HaveExactElements(near(0.75), near(0.5), near(0), near(1)))
}

func tallies(trials int) *rapid.Generator[Tally] {
	return rapid.Map(rapid.IntRange(0, trials), func(passes int) Tally { return Tally{passes, trials} })
}

func TestPropertiesOfTheTests(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		n, m := rapid.IntRange(1, 4).Draw(t, "n"), rapid.IntRange(1, 5).Draw(t, "m")
		pairs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Pair { return Pair{tallies(n).Draw(t, "base"), tallies(m).Draw(t, "candidate")} }), 1, 25).Draw(t, "pairs")
		var changes, rates Sample
		mirrored := make([]Pair, len(pairs))
		for i, p := range pairs {
			mirrored[i] = Pair{p.Candidate, p.Base}
			changes.Add(-p.Loss())
			rates.Add(p.Base.Rate())
		}
		g.Expect(PairedLoss(pairs, nil)+PairedLoss(mirrored, nil)).To(BeNumerically(">=", 1-1e-9), "loss and gain cannot both be surprising")

		skill := pairs[:min(len(pairs), 8)]
		before := NewNoise(pairs).SkillLoss(skill)
		skill[0].Candidate.Passes = 0
		if atStake(skill[0]) {
			g.Expect(NewNoise(pairs).SkillLoss(skill)).To(And(BeNumerically("<=", before+1e-9), BeNumerically(">=", 0)), "a further loss cannot be less surprising")
		}

		low, high := changes.ChangeInterval()
		g.Expect(low <= changes.Mean && changes.Mean <= high && low < high && low >= -1 && high <= 1).To(BeTrue())
		low, high = rates.RateInterval(n * len(pairs))
		g.Expect(low <= rates.Mean && rates.Mean <= high && low < high && low >= 0 && high <= 1).To(BeTrue())
	})
}
