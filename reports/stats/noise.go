package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

// MinChurn is the share of a suite's cases that any harmless change is taken to break for good.
const MinChurn = 0.01

// rates are the pass rates that a case may have. After them in a mixture come two more kinds of
// case: those that broke for good, and those that were fixed for good.
var rates = [...]float64{0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1}

const (
	broke = len(rates) + iota
	mended
	kinds
)

type mixture [kinds]float64

var (
	// prior is a dozen imagined cases, which steady the fit of a small suite.
	prior = mixture{4, 0.2, 0.3, 0.4, 0.45, 0.45, 0.45, 0.4, 0.3, 0.2, 4, 0.05, 0.05}
	// erratic is a skill whose every case is borderline.
	erratic = mixture{0, 0.03, 0.07, 0.13, 0.17, 0.2, 0.17, 0.13, 0.07, 0.03, 0}
	// A skill may hold more borderline cases than the rest: this share of them, with this chance.
	tempers = [...]struct{ share, chance float64 }{{0, 0.85}, {0.15, 0.05}, {0.4, 0.04}, {1, 0.06}}
)

// likelihoods gives the chance of a pair's trials for each kind of case, up to a common factor.
func likelihoods(p Pair) (l mixture) {
	all := p.Base.Plus(p.Candidate)
	for i, r := range rates {
		l[i] = math.Pow(r, float64(all.Passes)) * math.Pow(1-r, float64(all.Fails()))
	}
	if p.Base.Fails() == 0 && p.Candidate.Passes == 0 {
		l[broke] = 1
	}
	if p.Base.Passes == 0 && p.Candidate.Fails() == 0 {
		l[mended] = 1
	}
	return l
}

// Noise is the evidence of a whole suite on how its cases move by chance.
type Noise struct {
	counts        map[Pair]float64
	cases, stable int
}

// NewNoise gathers the suite's pairs.
func NewNoise(suite []Pair) *Noise {
	n := &Noise{counts: map[Pair]float64{}, cases: len(suite)}
	for _, p := range suite {
		n.counts[bounded(p)]++
		if atStake(p) {
			n.stable++
		}
	}
	return n
}

// bounded scales a tally of very many trials down to what the grid of rates can resolve.
func bounded(p Pair) Pair {
	const most = 30
	for _, t := range []*Tally{&p.Base, &p.Candidate} {
		if t.Trials > most {
			*t = Tally{int(math.Round(t.Rate() * most)), most}
		}
	}
	return p
}

// atStake reports whether a case mostly passed, and so has something to lose.
func atStake(p Pair) bool { return 2*p.Base.Passes > p.Base.Trials }

// evidence is what a pair of the skill under test may tell about noise: not its losses.
func evidence(p Pair) Pair {
	if atStake(p) {
		p.Candidate = Tally{}
	}
	return p
}

// fit estimates the mixture by expectation-maximisation, without the skill's losses.
func (n *Noise) fit(skill []Pair) mixture {
	counts := maps.Clone(n.counts)
	for _, p := range skill {
		counts[bounded(p)]--
		counts[evidence(bounded(p))]++
	}
	// A fixed order keeps the rounding, and so the verdict, the same every time.
	patterns := slices.SortedFunc(maps.Keys(counts), func(a, b Pair) int {
		return cmp.Or(a.Base.Trials-b.Base.Trials, a.Base.Passes-b.Base.Passes, a.Candidate.Trials-b.Candidate.Trials, a.Candidate.Passes-b.Candidate.Passes)
	})
	chances, weights := make([]mixture, len(patterns)), make([]float64, len(patterns))
	for i, p := range patterns {
		chances[i], weights[i] = likelihoods(p), counts[p]
	}
	m := prior
	for range 150 {
		next := prior
		for i := range chances {
			scale := weights[i] / floats.Dot(m[:], chances[i][:])
			for k := range next {
				next[k] += scale * m[k] * chances[i][k]
			}
		}
		m = next
		floats.Scale(1/floats.Sum(m[:]), m[:])
	}
	return m
}

// churn is the chance that a harmless change breaks a passing case for good.
func (n *Noise) churn(m mixture) float64 {
	passing := m[broke] + floats.Sum(m[len(rates)/2+1:len(rates)])
	return max(m[broke]/passing, min(0.25, MinChurn*float64(n.cases)/float64(max(1, n.stable))))
}

// forecast returns the chance of each number of passes in so many new trials, given the baseline.
func forecast(m mixture, churn float64, base Tally, trials int) []float64 {
	belief := likelihoods(Pair{Base: base})
	floats.Mul(belief[:], m[:])
	belief[len(rates)-1] += belief[broke]
	scale := (1 - churn) / floats.Sum(belief[:len(rates)])
	chances := make([]float64, trials+1)
	for k := range chances {
		ways := combin.GeneralizedBinomial(float64(trials), float64(k))
		for i, r := range rates {
			chances[k] += scale * belief[i] * ways * math.Pow(r, float64(k)) * math.Pow(1-r, float64(trials-k))
		}
	}
	chances[0] += churn
	return chances
}

// SkillLoss is the one-sided p that a skill's cases, which are among the suite's, lost more than
// flakiness and churn explain. Each case adds its surprise: -ln of the chance of doing as badly
// as it did, times the square root of its loss. p is the chance of so large a total, had every
// case been tried as often as the most tried one, which pays for having chosen what to confirm.
func (n *Noise) SkillLoss(skill []Pair) float64 {
	fitted := n.fit(skill)
	churn, most := n.churn(fitted), 0
	for _, p := range skill {
		most = max(most, bounded(p).Candidate.Trials)
	}
	var mixtures [len(tempers)]mixture
	var beliefs [len(tempers)]float64
	var blend mixture
	for t, temper := range tempers {
		floats.AddScaledTo(mixtures[t][:], floats.ScaleTo(mixtures[t][:], 1-temper.share, fitted[:]), temper.share, erratic[:])
		beliefs[t] = math.Log(temper.chance)
		for _, p := range skill {
			l := likelihoods(evidence(bounded(p)))
			beliefs[t] += math.Log(floats.Dot(mixtures[t][:], l[:]))
		}
	}
	total := floats.LogSumExp(beliefs[:])
	for t := range beliefs {
		beliefs[t] = math.Exp(beliefs[t] - total)
		floats.AddScaled(blend[:], beliefs[t], mixtures[t][:])
	}
	surprises := func(base Tally, trials int) []int {
		scores, atMost := make([]int, trials+1), 0.0
		for k, chance := range forecast(blend, churn, base, trials) {
			atMost += chance
			loss := max(0, Pair{base, Tally{k, trials}}.Loss())
			scores[k] = int(math.Round(-10 * math.Log(atMost) * math.Sqrt(loss)))
		}
		return scores
	}
	observed, bases := 0, map[Tally]int{}
	var order []Tally
	for _, p := range skill {
		if p = bounded(p); atStake(p) {
			if p.Candidate.Fails() > 0 {
				observed += surprises(p.Base, p.Candidate.Trials)[p.Candidate.Passes]
			}
			if bases[p.Base]++; bases[p.Base] == 1 {
				order = append(order, p.Base)
			}
		}
	}
	p := 0.0
	for t, m := range mixtures {
		var variables []variable
		for _, base := range order {
			scores, v := surprises(base, most), variable{}
			for k, chance := range forecast(m, churn, base, most) {
				v = append(v, outcome{scores[k], chance})
			}
			variables = append(variables, slices.Repeat([]variable{v}, bases[base])...)
		}
		p += beliefs[t] * tail(variables, observed)
	}
	return min(1, p)
}

// Floor returns a function that gives the smallest p that a skill could reach, were all its
// passing cases to fail in so many trials.
func (n *Noise) Floor(trials int) func(skill []Pair) float64 {
	fitted := n.fit(nil)
	churn, known := n.churn(fitted), map[Tally]float64{}
	return func(skill []Pair) float64 {
		p := 1.0
		for _, pair := range skill {
			if pair = bounded(pair); atStake(pair) {
				if _, ok := known[pair.Base]; !ok {
					known[pair.Base] = forecast(fitted, churn, pair.Base, min(trials, 30))[0]
				}
				p *= known[pair.Base]
			}
		}
		return p
	}
}
