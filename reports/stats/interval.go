// Package stats holds the statistics behind summaries and verdicts. docs/statistics.md explains them.
package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// z95 is the normal quantile of a two-sided 95% interval.
const z95 = 1.959963984540054

// Sample accumulates one value per case (Welford's method).
type Sample struct {
	N       int
	Mean    float64
	squares float64 // about the mean
	sum     float64
}

// Add adds a value.
func (s *Sample) Add(x float64) {
	s.N++
	s.sum += x
	// The mean comes from the sum so that 3 of 4 is exactly 0.75 and can meet a threshold.
	before := s.Mean
	s.Mean = s.sum / float64(s.N)
	s.squares += (x - before) * (x - s.Mean)
}

// StdErr is the standard error of the mean.
func (s *Sample) StdErr() float64 {
	if s.N < 2 {
		return 0
	}
	return math.Sqrt(max(0, s.squares) / float64(s.N-1) / float64(s.N))
}

// MeanInterval is Student's 95% interval for the mean.
func (s *Sample) MeanInterval() (low, high float64) {
	if s.StdErr() == 0 {
		return s.Mean, s.Mean
	}
	half := s.student().Quantile(0.975) * s.StdErr()
	return s.Mean - half, s.Mean + half
}

func (s *Sample) student() distuv.StudentsT {
	return distuv.StudentsT{Sigma: 1, Nu: float64(s.N - 1)}
}

// PAbove is the one-sided p of Student's test that the mean is above 0.
func (s *Sample) PAbove() float64 {
	switch se := s.StdErr(); {
	case s.N < 2:
		return 1
	case se > 0:
		return s.student().Survival(s.Mean / se)
	case s.Mean > 0: // every case moved by the same amount
		return 0
	}
	return 1
}

// RateInterval is Wilson's 95% interval for the mean of rates. Averaged repeats vary less than
// single trials, so the sample counts as larger by that ratio, but never as more than the trials.
func (s *Sample) RateInterval(trials int) (low, high float64) {
	p, n := s.Mean, float64(s.N)
	if spread := s.squares / n; spread > 1e-12 {
		// One more case, as variable as a single trial, steadies the ratio in small samples.
		n = min(n*(n+1)*p*(1-p)/(s.squares+p*(1-p)), float64(trials))
	}
	const z2 = z95 * z95
	centre, half := p+z2/(2*n), z95*math.Sqrt(p*(1-p)/n+z2/(4*n*n))
	return max(0, min(p, (centre-half)/(1+z2/n))), min(1, max(p, (centre+half)/(1+z2/n)))
}

// ChangeInterval is a 95% interval for the mean of paired changes in a rate. As Agresti and Min
// (2005) propose, half a case is imagined to have moved each way, so that a few cases with no
// change prove little; here that allowance fades as real changes are seen.
func (s *Sample) ChangeInterval() (low, high float64) {
	centre, se := s.adjusted()
	return max(-1, min(s.Mean, centre-z95*se)), min(1, max(s.Mean, centre+z95*se))
}

func (s *Sample) adjusted() (centre, se float64) {
	n := float64(s.N)
	seen := s.squares + n*s.Mean*s.Mean
	centre = s.sum / (n + 2)
	meanSquare := (seen + 1/(1+seen)) / (n + 2)
	return centre, math.Sqrt((meanSquare - centre*centre) / (n + 2))
}

// Detectable is the smallest true change in a rate that a one-sided test at level alpha would
// catch four times in five, given these paired changes as its noise.
func (s *Sample) Detectable(alpha float64) float64 {
	_, se := s.adjusted()
	z := distuv.UnitNormal.Quantile(1-alpha) + distuv.UnitNormal.Quantile(0.8)
	// The lost cases add variance of their own: solve d = z·sqrt(se² + d/n).
	own := z * z / float64(s.N)
	return min(1, (own+math.Sqrt(own*own+4*z*z*se*se))/2)
}

// PassK is the chance that k of a case's trials, drawn without replacement, all passed.
func PassK(passes, trials, k int) float64 {
	p := 1.0
	for i := range k {
		p *= float64(max(0, passes-i)) / float64(trials-i)
	}
	return p
}
