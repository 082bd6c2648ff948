package reports

import (
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// Change is a metric's paired change over N cases, with its 95% interval and two-sided p.
type Change struct {
	Base      float64 `json:"base"`
	Candidate float64 `json:"candidate"`
	Delta     float64 `json:"delta"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	P         float64 `json:"p"`
	N         int     `json:"n"`
}

// Changes holds the metrics that apply in both runs, by name.
type Changes map[string]Change

// paired is one metric over some cases, from the main trials alone.
type paired struct {
	base, candidate, delta stats.Sample
	// moved holds the cases whose trials disagree, if every score is 0 or 1.
	moved  []stats.Pair
	graded bool
}

func (d *Diff) measure(m scorers.Metric, pairs []pair) paired {
	var s paired
	was, is := d.Base.Metric(m.Name), d.Candidate.Metric(m.Name)
	for _, p := range pairs {
		before, n := mean(d.Base.Main(p.base), was)
		after, k := mean(d.Candidate.Main(p.candidate), is)
		if n == 0 || k == 0 {
			continue
		}
		s.base.Add(before)
		s.candidate.Add(after)
		s.delta.Add(after - before)
		if m.Unit != scorers.Rate {
			continue
		}
		counts := stats.Pair{Base: tally(d.Base.Main(p.base), was, false), Candidate: tally(d.Candidate.Main(p.candidate), is, false)}
		s.graded = s.graded || counts.Base.Rate() != before || counts.Candidate.Rate() != after
		if counts.Base.Plus(counts.Candidate).Mixed() {
			s.moved = append(s.moved, counts)
		}
	}
	s.graded = s.graded || m.Unit != scorers.Rate
	return s
}

// p is the one-sided p that the metric fell, or with rose that it rose.
func (s *paired) p(rose bool) float64 {
	switch {
	case s.graded && rose:
		return s.delta.PAbove()
	case s.graded && (s.delta.Mean >= 0 || s.delta.N < 2):
		return 1
	case s.graded:
		return 1 - s.delta.PAbove()
	case rose:
		return stats.PairedLoss(inverses(s.moved), nil)
	}
	return stats.PairedLoss(s.moved, nil)
}

func inverses(pairs []stats.Pair) []stats.Pair {
	inverted := make([]stats.Pair, len(pairs))
	for i, p := range pairs {
		inverted[i] = p.Inverse()
	}
	return inverted
}

func (d *Diff) changes(pairs []pair) Changes {
	changes := Changes{}
	for _, m := range d.Declared {
		s := d.measure(m, pairs)
		if s.delta.N == 0 {
			continue
		}
		c := Change{Base: s.base.Mean, Candidate: s.candidate.Mean, Delta: s.delta.Mean, N: s.delta.N, P: min(1, 2*s.p(s.delta.Mean > 0))}
		if m.Unit == scorers.Rate {
			c.Low, c.High = s.delta.ChangeInterval()
		} else {
			c.Low, c.High = s.delta.MeanInterval()
		}
		changes[m.Name] = c
	}
	return changes
}
