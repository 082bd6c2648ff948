package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// MinRuns is how many runs a test for a slide needs.
const MinRuns = 5

// Track is one case's score in each run, oldest first, with NaN where it has none.
type Track []float32

// Ends returns the case's mean over the first and over the last quarter of its scores.
func (t Track) Ends() (early, late float64, ok bool) {
	scores := slices.DeleteFunc(slices.Clone(t), func(y float32) bool { return math.IsNaN(float64(y)) })
	quarter := (len(scores) + 3) / 4
	for i := range quarter {
		early += float64(scores[i])
		late += float64(scores[len(scores)-quarter+i])
	}
	return early / float64(quarter), late / float64(quarter), len(scores) > 1
}

// Drift returns the one-sided p that scores fell with time, or with rose that they rose. Each case
// is measured from its own mean score and time, so cases that come and go add no slope. Each run
// is then one point in Student's test of a correlation, so a bad night counts once.
func Drift(tracks []Track, rose bool) float64 {
	if len(tracks) == 0 {
		return 1
	}
	runs := make([]struct{ time, score Sample }, len(tracks[0]))
	for _, track := range tracks {
		var time, score Sample
		for i, y := range track {
			if !math.IsNaN(float64(y)) {
				time.Add(float64(i))
				score.Add(float64(y))
			}
		}
		for i, y := range track {
			if time.N > 1 && !math.IsNaN(float64(y)) {
				runs[i].time.Add(float64(i) - time.Mean)
				runs[i].score.Add(float64(y) - score.Mean)
			}
		}
	}
	var times, scores, weights []float64
	for _, r := range runs {
		if r.time.N > 0 {
			times, scores, weights = append(times, r.time.Mean), append(scores, r.score.Mean), append(weights, float64(r.time.N))
		}
	}
	if len(times) < MinRuns || slices.Max(scores)-slices.Min(scores) < 1e-12 {
		return 1
	}
	r, freedom := stat.Correlation(times, scores, weights), float64(len(times)-2)
	if !rose {
		r = -r
	}
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Survival(r * math.Sqrt(freedom/max(1e-12, 1-r*r)))
}

// Churn is how far the cases of a suite moved, in either direction.
type Churn struct{ draw variable }

// churnSteps is the number of steps to a whole case.
const churnSteps = 20

// NewChurn takes each case's change in a rate.
func NewChurn(changes []float64) Churn {
	var counts [churnSteps + 1]float64
	for _, change := range changes {
		counts[int(math.Round(churnSteps*math.Abs(change)))]++
	}
	var c Churn
	for size, n := range counts {
		if chance := n / float64(2*len(changes)); n > 0 {
			c.draw = append(c.draw, outcome{size, chance}, outcome{-size, chance})
		}
	}
	return c
}

// Loss is the chance that as many cases, drawn from the suite and each given a random direction,
// would lose as much as these did.
func (c Churn) Loss(losses []float64) float64 {
	total := 0
	for _, loss := range losses {
		total += int(math.Round(churnSteps * loss))
	}
	return tail(slices.Repeat([]variable{c.draw}, len(losses)), total)
}
