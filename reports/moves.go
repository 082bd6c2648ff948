package reports

import (
	"cmp"
	"slices"

	"skilleval/reports/runfile"
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// MoveKind says how a case moved.
type MoveKind string

// The ways in which a case moves.
const (
	Broken MoveKind = "broken" // it mostly passed, and now hardly does
	Fixed  MoveKind = "fixed"
	Flaky  MoveKind = "flaky" // its trials disagree within a run
)

// Move is a case whose results changed or waver, counted over all its trials.
type Move struct {
	ID        string      `json:"id"`
	Kind      MoveKind    `json:"kind"`
	Request   string      `json:"request"`
	Skills    []string    `json:"skills"`
	Metric    string      `json:"metric"`
	Base      stats.Tally `json:"base"`
	Candidate stats.Tally `json:"candidate"`
	// Confirmed means that enough trials agree to rule out a fluke.
	Confirmed bool `json:"confirmed"`
	Critical  bool `json:"critical,omitempty"`
	// Why and Took describe the failure: the candidate's, or for a fixed case the baseline's.
	Why  string `json:"why,omitempty"`
	Took string `json:"took,omitempty"`
}

// confirming is how many candidate trials confirm a move.
const confirming = 3

// broken reports whether a case went from mostly passing to hardly passing.
func broken(p stats.Pair) bool {
	return p.Base.Trials > 0 && p.Candidate.Trials > 0 && p.Candidate.Rate() <= 0.25 && p.Loss() >= 0.6
}

// gated lists the rates that the verdict covers, pass first.
func (d *Diff) gated() []scorers.Metric {
	var metrics []scorers.Metric
	for _, m := range d.Declared {
		if m.Name == scorers.Pass {
			metrics = slices.Insert(metrics, 0, m)
		} else if m.Unit == scorers.Rate && !m.Informative {
			metrics = append(metrics, m)
		}
	}
	return metrics
}

// counts tallies all the trials of a case, confirming ones included.
func (d *Diff) counts(m scorers.Metric, p pair) (stats.Pair, bool) {
	counts := stats.Pair{Base: tally(p.base.Trials, d.Base.Metric(m.Name), m.Lower), Candidate: tally(p.candidate.Trials, d.Candidate.Metric(m.Name), m.Lower)}
	return counts, counts.Base.Trials > 0 && counts.Candidate.Trials > 0
}

func (d *Diff) listMoves() {
	d.Moves = []Move{}
	metrics := d.gated()
	for _, p := range d.pairs {
		if move, ok := d.move(metrics, p); ok {
			d.Moves = append(d.Moves, move)
		}
	}
	slices.SortStableFunc(d.Moves, func(a, b Move) int { return cmp.Compare(a.Kind, b.Kind) })
	d.Broken, d.Fixed, d.Flaky = []string{}, []string{}, []string{}
	lists := map[MoveKind]*[]string{Broken: &d.Broken, Fixed: &d.Fixed, Flaky: &d.Flaky}
	for _, m := range d.Moves {
		*lists[m.Kind] = append(*lists[m.Kind], m.ID)
	}
}

// move classifies a case by pass, or by a metric that is no part of pass.
func (d *Diff) move(metrics []scorers.Metric, p pair) (move Move, moved bool) {
	for _, m := range metrics {
		counts, ok := d.counts(m, p)
		if !ok || m.Name != scorers.Pass && metrics[0].Name == scorers.Pass && scorers.PartOfPass(m.Name) {
			continue
		}
		kind := Flaky
		if broken(counts) {
			kind = Broken
		} else if broken(counts.Inverse()) {
			kind = Fixed
		} else if !counts.Base.Mixed() && !counts.Candidate.Mixed() {
			continue
		}
		if !moved || kind < move.Kind {
			move, moved = Move{Kind: kind, Metric: m.Name, Base: counts.Base, Candidate: counts.Candidate}, true
		}
	}
	if !moved {
		return move, false
	}
	e := p.candidate
	move.ID, move.Skills, move.Critical = e.ID, e.Skills, e.Critical
	move.Confirmed = move.Candidate.Trials >= confirming || d.Candidate.Settings.Model == runfile.Lexical
	if move.Kind == Fixed || move.Candidate.Fails() == 0 {
		e = p.base
	}
	move.Why, move.Took = commonestFailure(e.Trials)
	if c, err := d.Candidate.Case(p.candidate); err == nil {
		move.Request = c.Request
	}
	return move, true
}

func commonestFailure(trials []runfile.Trial) (why, took string) {
	seen, most := map[string]int{}, 0
	for _, t := range trials {
		if seen[t.Why()]++; t.Why() != "" && seen[t.Why()] > most {
			why, took, most = t.Why(), t.Took(), seen[t.Why()]
		}
	}
	return why, took
}
