package reports

import (
	"math"
	"slices"

	"skilleval/datasets/skills"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// How many confirming trials a case gets.
const (
	// FirstLook is for any case whose trials disagree, whichever way it moved.
	FirstLook = 2
	// Confirmations is for a case that still looks moved, and for every case of a suspect skill.
	Confirmations = 4
	// criticalConfirmations is for a critical case, as it can fail the gate alone.
	criticalConfirmations = 8
)

// ToConfirm returns how many confirming trials in all each case should have by now, by id.
// A gate plays them and asks again, until nothing more is wanted. The answer for a case depends
// only on the cases of its first skill, so that shards choose as a single run would.
func ToConfirm(base, candidate *runfile.Run) map[string]int {
	d := pairUp(base, candidate)
	edited := map[string]bool{}
	for _, e := range skills.Edits(base.Library, candidate.Library) {
		edited[e.Skill] = true
	}
	groups := map[string][]pair{}
	for _, p := range d.pairs {
		first := append(slices.Clip(p.candidate.Skills), "")[0]
		groups[first] = append(groups[first], p)
	}
	wanted := map[string]int{}
	for _, m := range d.gated() {
		for name, pairs := range groups {
			d.confirmSkill(m, name, pairs, edited, wanted)
		}
	}
	return wanted
}

func (d *Diff) confirmSkill(m scorers.Metric, name string, pairs []pair, edited map[string]bool, wanted map[string]int) {
	want := func(p pair, trials int) { wanted[p.candidate.ID] = max(wanted[p.candidate.ID], trials) }
	// Of the cases that never failed before: those that failed once, and those that failed again.
	slipped, fell, hinted, touched := 0, 0, false, edited[name]
	var passing []pair
	for _, p := range pairs {
		counts, ok := d.counts(m, p)
		if !ok {
			continue
		}
		if counts.Base.Rate() > 0.5 {
			passing = append(passing, p)
		}
		if !counts.Base.Plus(counts.Candidate).Mixed() {
			continue
		}
		want(p, FirstLook)
		if len(p.candidate.Trials) < d.Candidate.Repeats+FirstLook {
			continue
		}
		clean, failures := counts.Base.Fails() == 0, counts.Candidate.Fails()
		if math.Abs(counts.Loss()) >= 0.6 || clean && failures > 1 {
			want(p, Confirmations)
		}
		if p.candidate.Critical && counts.Loss() >= 0.5 {
			want(p, criticalConfirmations)
		}
		if clean {
			_, took := commonestFailure(p.candidate.Trials)
			slipped++
			if failures > 1 {
				fell++
			}
			// A case that now fails part of the time suggests that its neighbours passed by luck.
			hinted = hinted || failures > 1 && counts.Candidate.Passes > 0
			touched = touched || edited[took]
		}
	}
	// In a large skill, a few slips are to be expected.
	enough := func(n, least int) bool { return n >= least && 20*n >= least*len(pairs) }
	trials := 0
	switch {
	case enough(slipped, 3) && fell > 1, enough(slipped, 2) && fell > 0 && touched:
		trials = Confirmations
	case enough(slipped, 3), enough(slipped, 2) && fell > 0, enough(slipped, 1) && touched:
		trials = 2
	case enough(slipped, 2), enough(slipped, 1) && hinted:
		trials = 1
	}
	for _, p := range passing {
		want(p, trials)
	}
}
