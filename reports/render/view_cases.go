package render

import (
	"cmp"
	"slices"

	"skilleval/reports"
	"skilleval/reports/runfile"
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// status says how a case, or one trial of it, came out.
type status string

const (
	passed   status = "passed"
	failed   status = "failed"
	unscored status = "unscored"
	untried  status = "not tried"
	// unpaired is a case that was added or changed, and so is left out of a diff.
	unpaired status = "not compared"
)

// side is one of the runs in a result.
type side struct {
	label string
	run   *runfile.Run
}

// sides lists the runs whose cases a result has, the baseline first.
func (r Result) sides() (sides []side) {
	switch {
	case r.Summary != nil:
		return []side{{"", r.Summary.Run}}
	case r.Diff != nil:
		return []side{{"baseline", r.Diff.Base}, {"candidate", r.Diff.Candidate}}
	case r.Comparison != nil:
		for _, arm := range r.Comparison.Arms {
			sides = append(sides, side{arm.Label, arm.Summary.Run})
		}
	}
	return sides
}

// twin returns the side's entry for the same case, or nil.
func (s side) twin(e *runfile.Entry) *runfile.Entry {
	if mine := s.run.Entry(e.ID); mine != nil && mine.Digest == e.Digest {
		return mine
	}
	return nil
}

// trialStatus goes by pass and by each gated rate that a custom scorer adds.
func trialStatus(run *runfile.Run, t *runfile.Trial) status {
	if t.Err() != "" {
		return unscored
	}
	for i, m := range run.Metrics {
		if value, ok := t.Value(i); ok && m.Unit == scorers.Rate && !m.Informative && (value >= 0.5) == m.Lower {
			return failed
		}
	}
	return passed
}

// outcome is how a case did in its main trials. It failed if any of them did.
type outcome struct {
	status status
	stats.Tally
	errors int
	why    string
}

func outcomeOf(run *runfile.Run, e *runfile.Entry) (o outcome) {
	lost := ""
	for _, t := range run.Main(e) {
		switch trialStatus(run, &t) {
		case unscored:
			o.errors, lost = o.errors+1, t.Err()
		case failed:
			o.Trials, o.why = o.Trials+1, cmp.Or(o.why, t.Why())
		default:
			o.Trials, o.Passes = o.Trials+1, o.Passes+1
		}
	}
	switch {
	case o.Fails() > 0:
		o.status = failed
	case o.Trials > 0:
		o.status = passed
	case o.errors > 0:
		o.status, o.why = unscored, lost
	default:
		o.status = untried
	}
	return o
}

// caseMean averages the metric at that index over a case's main trials.
func caseMean(run *runfile.Run, e *runfile.Entry, metric int) (s stats.Sample) {
	for _, t := range run.Main(e) {
		if value, ok := t.Value(metric); ok {
			s.Add(value)
		}
	}
	return s
}

// movements says, by id, how each case moved; of several arms, the worst counts.
func (r Result) movements() map[string]status {
	moves, order := map[string]status{}, []reports.MoveKind{reports.Broken, reports.Fixed, reports.Flaky}
	for _, kind := range order {
		for _, d := range r.diffs() {
			for _, m := range d.Moves {
				if m.Kind == kind && moves[m.ID] == "" {
					moves[m.ID] = status(kind)
				}
			}
		}
	}
	for _, d := range r.diffs() {
		for _, id := range slices.Concat(d.Added, d.Changed) {
			moves[id] = cmp.Or(moves[id], unpaired)
		}
	}
	return moves
}
