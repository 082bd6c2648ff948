package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// How α is shared out. pass takes most, as it moves whenever one of its parts does.
const (
	passShare   = 0.85
	skillsShare = 0.55
	slipsShare  = 0.18
	breaksShare = 0.27

	// A skill's finding needs a net loss of this many cases.
	minLoss = 1.5
)

// test is one metric's share of the verdict, in one direction.
type test struct {
	*Diff
	metric scorers.Metric
	alpha  float64
	// verdict is Improved when passes and failures are swapped.
	verdict Verdict
}

// tests shares α among the gated rates. One whose trials equal an earlier one's costs nothing.
func (d *Diff) tests(alpha float64, verdict Verdict) []test {
	var tests []test
	for _, m := range d.gated() {
		repeats := slices.ContainsFunc(tests, func(t test) bool {
			return !slices.ContainsFunc(d.pairs, func(p pair) bool {
				mine, ok := d.counts(m, p)
				theirs, _ := d.counts(t.metric, p)
				return ok && mine != theirs
			})
		})
		if !repeats && d.Metrics[m.Name].N > 0 {
			tests = append(tests, test{d, m, alpha, verdict})
		}
	}
	for i := range tests {
		if others := float64(len(tests) - 1); i > 0 {
			tests[i].alpha *= (1 - passShare) / others
		} else if others > 0 {
			tests[i].alpha *= passShare
		}
	}
	return tests
}

// oriented turns counts so that the test's direction is a loss.
func (t test) oriented(p stats.Pair) stats.Pair {
	if t.verdict == Improved {
		return p.Inverse()
	}
	return p
}

func (t test) allCounts(pairs []pair) []stats.Pair {
	list := make([]stats.Pair, 0, len(pairs))
	for _, p := range pairs {
		if counts, ok := t.counts(t.metric, p); ok {
			list = append(list, t.oriented(counts))
		}
	}
	return list
}

// skillLevel is the p under which one skill has changed.
func (t test) skillLevel(groups map[string][]pair) float64 {
	// A skill of one case can never lose enough, so it takes no share.
	testable := 0
	for _, pairs := range groups {
		if len(pairs) > 1 {
			testable++
		}
	}
	return t.alpha * skillsShare / float64(max(1, testable))
}

// sensitivity notes the skills that are too small to test, and the drop that the suite could miss.
func (t test) sensitivity(groups map[string][]pair) {
	trials := t.Candidate.Repeats
	if t.Candidate.Baseline != "" {
		trials += Confirmations
	}
	floor, level := stats.NewNoise(t.allCounts(t.pairs)).Floor(trials), t.skillLevel(groups)
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if counts := t.allCounts(groups[name]); len(counts) < 2 || floor(counts) >= level {
			t.TooFew = append(t.TooFew, name)
		}
	}
	if s := t.measure(t.metric, t.pairs); s.delta.N > 0 {
		t.Detectable = s.delta.Detectable(t.alpha * (slipsShare + breaksShare))
	}
}

// skills tests each skill.
func (t test) skills(groups map[string][]pair) {
	noise, level := stats.NewNoise(t.allCounts(t.pairs)), t.skillLevel(groups)
	named := map[Verdict]*[]string{Regressed: &t.Regressed, Improved: &t.Improved}[t.verdict]
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		counts, loss := t.allCounts(groups[name]), 0.0
		for _, c := range counts {
			loss += c.Loss()
		}
		// In a large skill, a small net loss must stand up without any model of the noise.
		if loss < minLoss || slices.Contains(*named, name) || loss < 0.1*float64(len(counts)) && stats.PairedLoss(counts, nil) >= level {
			continue
		}
		if p := noise.SkillLoss(counts); p < level {
			*named = append(*named, name)
			t.Findings = append(t.Findings, t.finding(OfSkill, name, groups[name], p))
		}
	}
	slices.Sort(*named)
}

// suite tests the whole suite on its main trials. After a gate it does so twice, weighting each
// case by its first confirming trials: once toward cases that broke, and once toward sound cases
// that slipped. The weights ignore which run a failure was in, so they cannot favour either.
func (t test) suite() {
	was, is := t.Base.Metric(t.metric.Name), t.Candidate.Metric(t.metric.Name)
	var moved []stats.Pair
	var breaks, slips []float64
	screen := t.measure(t.metric, t.pairs)
	for _, p := range t.pairs {
		main := t.Candidate.Main(p.candidate)
		counts := t.oriented(stats.Pair{Base: tally(t.Base.Main(p.base), was, t.metric.Lower), Candidate: tally(main, is, t.metric.Lower)})
		look := p.candidate.Trials[len(main):min(len(p.candidate.Trials), len(main)+FirstLook)]
		fresh := t.oriented(stats.Pair{Candidate: tally(look, is, t.metric.Lower)}).Candidate
		if pooled := counts.Base.Plus(counts.Candidate); pooled.Mixed() && fresh.Trials > 0 && counts.Base.Trials > 0 && counts.Candidate.Trials > 0 {
			moved = append(moved, counts)
			breaks, slips = append(breaks, math.Pow(pooled.Rate()-fresh.Rate(), 2)), append(slips, 0.2+0.8*pooled.Rate()*fresh.Rate())
		}
	}
	p := screen.p((t.verdict == Improved) != t.metric.Lower)
	significant := p < t.alpha*(slipsShare+breaksShare)
	// The weights are fair only if cases were confirmed whichever way they moved.
	if t.Candidate.Baseline != "" && !screen.graded && 10*len(moved) >= 9*len(screen.moved) {
		slipped, broke := stats.PairedLoss(moved, slips), stats.PairedLoss(moved, breaks)
		significant, p = slipped < t.alpha*slipsShare || broke < t.alpha*breaksShare, min(slipped, broke)
	}
	said := slices.ContainsFunc(t.Findings, func(f Finding) bool {
		return f.Scope == OfSuite && f.Verdict == t.verdict && (f.Metric == t.metric.Name || scorers.PartOfPass(t.metric.Name))
	})
	if significant && !said {
		t.Findings = append(t.Findings, t.finding(OfSuite, "", t.pairs, p))
	}
}

// finding puts a significant change in words, naming the part of pass that accounts for it.
func (t test) finding(scope Scope, skill string, pairs []pair, p float64) Finding {
	f := Finding{Verdict: t.verdict, Scope: scope, Skill: skill, P: p}
	netLoss := func(m scorers.Metric) (loss float64) {
		for _, c := range (test{t.Diff, m, 0, t.verdict}).allCounts(pairs) {
			loss += c.Loss()
		}
		return loss
	}
	metric := t.metric
	for _, m := range t.gated() {
		if t.metric.Name == scorers.Pass && metric == t.metric && scorers.PartOfPass(m.Name) && netLoss(m) >= 0.75*netLoss(t.metric) {
			metric = m
		}
	}
	var tried []pair
	takers := map[string]int{}
	for _, pr := range pairs {
		counts, ok := t.counts(metric, pr)
		if ok {
			tried = append(tried, pr)
		}
		if ok && t.oriented(counts).Loss() >= 0.35 {
			f.Cases = append(f.Cases, pr.candidate.ID)
			if _, took := commonestFailure(pr.candidate.Trials); took != "" && t.verdict == Regressed {
				takers[took]++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(takers)) {
		if 2*takers[name] > len(f.Cases) {
			f.Took = name
		}
	}
	what := fmt.Sprintf("%s of %s did worse", Thousands(len(f.Cases)), Plural(len(tried), "case"))
	switch {
	case t.verdict == Improved:
		what = strings.Replace(what, "worse", "better", 1)
	case f.Took == skills.None:
		what = fmt.Sprintf("%s of %s now go to no skill", Thousands(takers[f.Took]), Plural(len(tried), "case"))
	case f.Took != "":
		what = fmt.Sprintf("%s of %s now go to %s", Thousands(takers[f.Took]), Plural(len(tried), "case"), f.Took)
	}
	if s := cmp.Or(t.Candidate.Library.Get(skill), t.Base.Library.Get(skill)); s != nil {
		f.Owner = s.Owner
	}
	s := t.measure(metric, tried)
	short := func(rate float64) string { return strings.Replace(Percent(rate), ".0%", "%", 1) }
	f.Metric = metric.Name
	f.Text = fmt.Sprintf("%s: %s %s → %s, %s", cmp.Or(SkillLabel(skill), "whole suite"), metric.Name, short(s.base.Mean), short(s.candidate.Mean), what)
	return f
}
