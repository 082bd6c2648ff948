package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/reports/runfile"
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// Scope says what a finding is about.
type Scope string

// The scopes of findings.
const (
	OfSkill  Scope = "skill"
	OfSuite  Scope = "suite"
	OfCase   Scope = "critical"
	OfAmount Scope = "amount"
)

// Finding is one change that is beyond chance.
type Finding struct {
	Verdict Verdict `json:"verdict"` // Regressed or Improved
	Scope   Scope   `json:"scope"`
	Skill   string  `json:"skill,omitempty"`
	Owner   string  `json:"owner,omitempty"`
	Metric  string  `json:"metric"`
	// Took is the skill to which most of the lost cases went, if there is one.
	Took  string   `json:"took,omitempty"`
	P     float64  `json:"p"`
	Cases []string `json:"cases,omitempty"`
	Text  string   `json:"text"`
}

// DefaultAlpha is the accepted chance of a false alarm.
const DefaultAlpha = 0.05

const defaultTolerance = 0.10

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

func (d *Diff) decide(o Options) {
	d.Findings, d.Regressed, d.Improved, d.TooFew = []Finding{}, []string{}, []string{}, []string{}
	alpha, groups := cmp.Or(o.Alpha, DefaultAlpha), bySkill(d.pairs)
	d.Undecided = d.undecided()
	// The trials of a run that was cut short are no fair sample of the suite.
	whole := d.Undecided == ""
	for _, verdict := range []Verdict{Regressed, Improved} {
		for i, t := range d.tests(alpha, verdict) {
			t.skills(groups, i == 0 && verdict == Regressed)
			if whole {
				t.suite()
			}
		}
	}
	unconfirmed := d.criticalCases()
	if whole {
		d.amounts(alpha, *cmp.Or(o.Tolerance, new(defaultTolerance)))
	}
	slices.SortStableFunc(d.Findings, func(a, b Finding) int { return cmp.Compare(b.Verdict, a.Verdict) })
	regressed := len(d.Findings) > 0 && d.Findings[0].Verdict == Regressed
	switch {
	case regressed && (whole || d.Candidate.End != nil && d.Candidate.End.Stopped == StoppedEarly):
		d.Verdict = Regressed
	case !whole:
		d.Verdict, d.Findings, d.Regressed, d.Improved = NoVerdict, []Finding{}, []string{}, []string{}
	case unconfirmed != "":
		d.Verdict, d.Undecided = NoVerdict, unconfirmed
	case len(d.Findings) > 0:
		d.Verdict = Improved
	default:
		d.Verdict = Unchanged
	}
	if d.Candidate.Shard != nil {
		d.Verdict, d.Findings, d.Regressed, d.Improved = NoVerdict, []Finding{}, []string{}, []string{}
	}
}

// Require holds the candidate to the lowest acceptable value of some metrics, and then says why
// there is no verdict, or returns "" if there is one.
func (d *Diff) Require(levels map[string]float64) (undecided string) {
	if undecided = d.Undecided; len(levels) > 0 && undecided == "" {
		summary := Summarize(d.Candidate)
		summary.Require(levels)
		d.Missed, undecided = summary.Missed, summary.Undecided
	}
	if d.Verdict == Regressed {
		return ""
	}
	return undecided
}

// Confirmed reports whether the trials that two runs hold so far would give the verdict
// Regressed, were the runs to stop now.
func Confirmed(base, candidate *runfile.Run, o Options) bool {
	d := pairUp(base, candidate)
	d.Metrics = d.changes(d.pairs)
	d.listMoves()
	d.criticalCases()
	for _, t := range d.tests(cmp.Or(o.Alpha, DefaultAlpha), Regressed) {
		t.skills(bySkill(d.pairs), false)
	}
	return len(d.Findings) > 0
}

// StoppedEarly is the End.Stopped of a quick run that found what it was looking for.
const StoppedEarly = "a regression was confirmed, so --quick left the other cases untried"

func (d *Diff) undecided() string {
	if why := Undecided(d.Candidate); why != "" {
		return why
	}
	if why := Undecided(d.Base); why != "" {
		return "in the baseline, " + why
	}
	switch metrics := d.gated(); {
	case d.Candidate.Shard != nil || d.Base.Shard != nil:
		return "a shard alone has no verdict; join the shards with skilleval merge"
	case d.Paired == 0:
		return "the runs have no case in common; a case pairs only if its id and content are the same"
	case !slices.ContainsFunc(metrics, func(m scorers.Metric) bool { return d.Metrics[m.Name].N > 0 }):
		return "the runs have no score in common"
	}
	// A move that an outage kept from being confirmed must not read as no change.
	failed, lost := 0, ""
	for _, p := range d.pairs {
		confirmations := p.candidate.Trials[len(d.Candidate.Main(p.candidate)):]
		errors := 0
		for _, t := range confirmations {
			if t.Err() != "" {
				errors, lost = errors+1, t.Err()
			}
		}
		if 2*errors > len(confirmations) || p.candidate.Critical && !slices.ContainsFunc(p.candidate.Trials, func(t runfile.Trial) bool { return t.Err() == "" }) {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Sprintf("%s that moved or is critical could not be confirmed (%s)", Plural(failed, "case"), cmp.Or(lost, "no scored trial"))
	}
	return ""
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
		return stats.Pair{Base: p.Base.Inverse(), Candidate: p.Candidate.Inverse()}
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

// skills tests each skill, and with sensitivity notes those that are too small to test.
func (t test) skills(groups map[string][]pair, sensitivity bool) {
	noise := stats.NewNoise(t.allCounts(t.pairs))
	// A skill of one case can never lose enough, so it takes no share.
	testable := 0
	for _, pairs := range groups {
		if len(pairs) > 1 {
			testable++
		}
	}
	level := t.alpha * skillsShare / float64(max(1, testable))
	trials := t.Candidate.Repeats
	if t.Candidate.Baseline != "" {
		trials += Confirmations
	}
	floor := noise.Floor(trials)
	named := map[Verdict]*[]string{Regressed: &t.Regressed, Improved: &t.Improved}[t.verdict]
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		counts, loss := t.allCounts(groups[name]), 0.0
		if sensitivity && (len(counts) < 2 || floor(counts) >= level) {
			t.TooFew = append(t.TooFew, name)
		}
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
	if s := t.measure(t.metric, t.pairs); sensitivity && s.delta.N > 0 {
		t.Detectable = s.delta.Detectable(t.alpha * (slipsShare + breaksShare))
	}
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

// criticalCases adds a finding for each critical case that is confirmed broken, and describes
// one that looks broken on too few trials.
func (d *Diff) criticalCases() (unconfirmed string) {
	for _, m := range d.Moves {
		if !m.Critical || m.Kind != Broken {
			continue
		}
		if !m.Confirmed {
			unconfirmed = fmt.Sprintf("critical case %s failed, in too few trials to rule out a fluke; run gate, or use --repeats %d", m.ID, confirming)
			continue
		}
		f := Finding{
			Verdict: Regressed, Scope: OfCase, Metric: m.Metric, Took: m.Took, Cases: []string{m.ID},
			P:    stats.Pair{Base: m.Base, Candidate: m.Candidate}.Fisher(),
			Text: fmt.Sprintf("critical case %s broke: %s", m.ID, m.Why),
		}
		if len(m.Skills) > 0 {
			if s := d.Candidate.Library.Get(m.Skills[0]); s != nil {
				f.Skill, f.Owner = s.Name, s.Owner
			}
		}
		d.Findings = append(d.Findings, f)
	}
	return unconfirmed
}

// amounts finds each gated amount, such as tokens, that is surely worse by more than the tolerance.
func (d *Diff) amounts(alpha, tolerance float64) {
	for _, m := range d.Declared {
		if m.Unit == scorers.Rate || m.Informative {
			continue
		}
		var excess stats.Sample
		was, is := d.Base.Metric(m.Name), d.Candidate.Metric(m.Name)
		for _, p := range d.pairs {
			before, n := mean(d.Base.Main(p.base), was)
			after, k := mean(d.Candidate.Main(p.candidate), is)
			if worse := after - before; n > 0 && k > 0 {
				if !m.Lower {
					worse = -worse
				}
				excess.Add(math.Round((worse-tolerance*math.Abs(before))*1e9) / 1e9)
			}
		}
		if c, p := d.Metrics[m.Name], excess.PAbove(); p < alpha {
			d.Findings = append(d.Findings, Finding{
				Verdict: Regressed, Scope: OfAmount, Metric: m.Name, P: p,
				Text: fmt.Sprintf("%s %s → %s, worse by more than the tolerance of %.4g%%", Title(m), Format(m, c.Base), Format(m, c.Candidate), 100*tolerance),
			})
		}
	}
}
