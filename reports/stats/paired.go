package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// Tally counts a case's trials in one run.
type Tally struct {
	Passes int `json:"passes"`
	Trials int `json:"trials"`
}

// Rate is the share of trials that passed.
func (t Tally) Rate() float64 { return float64(t.Passes) / float64(t.Trials) }

// Fails counts the trials that did not pass.
func (t Tally) Fails() int { return t.Trials - t.Passes }

// Mixed reports whether the trials disagree.
func (t Tally) Mixed() bool { return t.Passes > 0 && t.Fails() > 0 }

// Plus pools two tallies.
func (t Tally) Plus(u Tally) Tally { return Tally{t.Passes + u.Passes, t.Trials + u.Trials} }

// Inverse swaps passes and failures, which turns a test for loss into one for gain.
func (t Tally) Inverse() Tally { return Tally{t.Fails(), t.Trials} }

// Pair is one case in two runs.
type Pair struct{ Base, Candidate Tally }

// Loss is how far the case's pass rate fell.
func (p Pair) Loss() float64 { return p.Base.Rate() - p.Candidate.Rate() }

// Inverse swaps passes and failures in both runs.
func (p Pair) Inverse() Pair { return Pair{p.Base.Inverse(), p.Candidate.Inverse()} }

// shuffled returns the chance that k of the pooled passes fall to the baseline by luck.
func (p Pair) shuffled(k int) float64 {
	all := p.Base.Plus(p.Candidate)
	if k > all.Passes || p.Base.Trials-k > all.Fails() {
		return 0
	}
	choose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	return math.Exp(choose(all.Passes, k) + choose(all.Fails(), p.Base.Trials-k) - choose(all.Trials, p.Base.Trials))
}

// Fisher is the one-sided p of Fisher's exact test that the candidate passes less often.
func (p Pair) Fisher() float64 {
	total := 0.0
	for k := p.Base.Passes; k <= p.Base.Trials; k++ {
		total += p.shuffled(k)
	}
	return min(1, total)
}

// SignTest is the chance of at least `wins` heads in wins+losses tosses of a fair coin.
func SignTest(wins, losses int) float64 {
	if wins == 0 {
		return 1
	}
	return distuv.Binomial{N: float64(wins + losses), P: 0.5}.CDF(float64(losses))
}

// PairedLoss is the one-sided p that the cases lost, on the whole, more than chance would give.
// weights may be nil. It takes the more cautious of two exact tests: flipping the sign of each
// case's change, which allows for cases that move for good in both directions, and shuffling each
// case's trials between the runs, which allows for unequal numbers of trials. With one trial a
// side, both are McNemar's test.
func PairedLoss(pairs []Pair, weights []float64) float64 {
	const grid = 60 // steps to a whole case: exact for up to six trials
	var flips, shuffles []variable
	observed, down, up, single := 0, 0, 0, weights == nil
	for i, p := range pairs {
		all := p.Base.Plus(p.Candidate)
		if !all.Mixed() {
			continue
		}
		scale := float64(grid)
		if weights != nil {
			scale *= weights[i]
		}
		value := func(p Pair) int { return int(math.Round(scale * p.Loss())) }
		loss := value(p)
		observed, single = observed+loss, single && all.Trials == 2
		if loss > 0 {
			down++
		} else {
			up++
		}
		flips = append(flips, variable{{loss, 0.5}, {-loss, 0.5}})
		var v variable
		for k := range p.Base.Trials + 1 {
			if chance := p.shuffled(k); chance > 0 {
				v = append(v, outcome{value(Pair{Tally{k, p.Base.Trials}, Tally{all.Passes - k, p.Candidate.Trials}}), chance})
			}
		}
		shuffles = append(shuffles, v)
	}
	if single {
		return SignTest(down, up)
	}
	return max(tail(flips, observed), tail(shuffles, observed))
}

// variable is a random whole number, given by its outcomes.
type variable []outcome

type outcome struct {
	value  int
	chance float64
}

// tail is the chance that independent variables sum to at least target: exact by convolution,
// or by the normal law when there are so many that it holds.
func tail(variables []variable, target int) float64 {
	var mean, variance float64
	floors, need, step := make([]int, len(variables)), target, 0
	for i, v := range variables {
		floors[i] = slices.MinFunc(v, func(a, b outcome) int { return a.value - b.value }).value
		need -= floors[i]
		var first, second float64
		for _, o := range v {
			first, second = first+o.chance*float64(o.value), second+o.chance*float64(o.value)*float64(o.value)
			step = gcd(step, o.value-floors[i])
		}
		mean, variance = mean+first, variance+second-first*first
	}
	if need <= 0 {
		return 1
	} else if step == 0 {
		return 0
	}
	if need = (need + step - 1) / step; need*len(variables) > 2_000_000 {
		return distuv.UnitNormal.Survival((float64(target) - float64(step)/2 - mean) / math.Sqrt(variance))
	}
	// below[s] is the chance that the sum so far is s; sums that reach the target leave it.
	below, next, reached, top := make([]float64, need), make([]float64, need), 0.0, 0
	below[0] = 1
	for i, v := range variables {
		clear(next)
		newTop := top
		for _, o := range v {
			shift := (o.value - floors[i]) / step
			newTop = max(newTop, min(need-1, top+shift))
			for s, chance := range below[:top+1] {
				if s+shift < need {
					next[s+shift] += chance * o.chance
				} else {
					reached += chance * o.chance
				}
			}
		}
		below, next, top = next, below, newTop
	}
	return min(1, reached)
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
