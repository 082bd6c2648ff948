package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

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

func (d *Diff) decide(groups map[string][]pair, o Options) {
	d.Findings, d.Regressed, d.Improved, d.TooFew = []Finding{}, []string{}, []string{}, []string{}
	alpha := cmp.Or(o.Alpha, DefaultAlpha)
	d.Undecided = d.undecided()
	// The trials of a run that was cut short are no fair sample of the suite.
	whole := d.Undecided == ""
	for _, verdict := range []Verdict{Regressed, Improved} {
		for i, t := range d.tests(alpha, verdict) {
			if i == 0 && verdict == Regressed {
				t.sensitivity(groups)
			}
			t.skills(groups)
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
	groups := bySkill(d.pairs)
	for _, t := range d.tests(cmp.Or(o.Alpha, DefaultAlpha), Regressed) {
		t.skills(groups)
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
		if 2*errors > len(confirmations) || p.candidate.Critical && !anyScored(p.candidate) {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Sprintf("%s that moved or is critical could not be confirmed (%s)", Plural(failed, "case"), cmp.Or(lost, "no scored trial"))
	}
	return ""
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
