package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// Verdict is the answer to "did it get worse?".
type Verdict string

// The verdicts.
const (
	Regressed Verdict = "regressed"
	Unchanged Verdict = "unchanged"
	Improved  Verdict = "improved"
	NoVerdict Verdict = "undecided"
)

// Diff compares a candidate run with a baseline, on the cases that both have unchanged.
type Diff struct {
	Base, Candidate *runfile.Run `json:"-"`
	// Declared lists the metrics that were compared, in order.
	Declared []scorers.Metric `json:"-"`

	Verdict Verdict `json:"verdict"`
	// Undecided says why there is no verdict, or why the run that gave one is incomplete.
	Undecided string    `json:"undecided,omitempty"`
	Findings  []Finding `json:"findings"` // regressions first
	Regressed []string  `json:"regressed"`
	Improved  []string  `json:"improved"`
	Broken    []string  `json:"broken"`
	Fixed     []string  `json:"fixed"`
	Flaky     []string  `json:"flaky"`
	Missed    []string  `json:"missed,omitempty"` // the --min levels that were not met

	// Errors counts the candidate's main trials that have no score, and Unscored says why.
	Errors   int        `json:"errors"`
	Unscored []Unscored `json:"unscored,omitempty"`

	Paired  int                `json:"paired"`
	Metrics Changes            `json:"metrics"`
	Skills  map[string]Changes `json:"skills"`
	Moves   []Move             `json:"moves"` // the broken, fixed and flaky cases, in that order
	// Detectable is the smallest drop in pass over the whole suite that would usually be caught.
	Detectable float64 `json:"detectable"`
	// TooFew names the skills that could lose every case without that alone being a regression.
	TooFew []string `json:"too_few"`

	Settings []SettingChange `json:"settings"`
	Edits    []skills.Edit   `json:"edits"`
	Added    []string        `json:"added"` // these three are cases, which are left out
	Removed  []string        `json:"removed"`
	Changed  []string        `json:"changed"`

	Usage Usage    `json:"usage"` // the candidate's
	File  string   `json:"run,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Blame is set when blame was asked for and something broke.
	Blame *Blame `json:"blame,omitempty"`
	// Accepted is the path of the baseline that the candidate has replaced.
	Accepted string `json:"accepted,omitempty"`

	pairs []pair
}

// Options tunes a verdict. The zero value gives the defaults.
type Options struct {
	// Alpha is the accepted chance of a false alarm; the default is 0.05.
	Alpha float64
	// Tolerance is the share by which tokens per case may rise; the default is 0.10.
	Tolerance *float64
}

// pair is one case in both runs.
type pair struct{ base, candidate *runfile.Entry }

// Compare diffs two runs, using whatever trials they hold.
func Compare(base, candidate *runfile.Run, o Options) *Diff {
	d := pairUp(base, candidate)
	d.Settings, d.Edits = SettingChanges(base, candidate), append([]skills.Edit{}, skills.Edits(base.Library, candidate.Library)...)
	d.Usage, d.File = UsageOf(candidate.Usage), candidate.Path
	d.Metrics, d.Skills = d.changes(d.pairs), map[string]Changes{}
	groups := bySkill(d.pairs)
	for name, pairs := range groups {
		d.Skills[name] = d.changes(pairs)
	}
	d.listMoves()
	d.decide(groups, o)
	observed := 0
	for _, p := range d.pairs {
		if slices.Contains(p.candidate.Tags, datasets.Observed) {
			observed++
		}
	}
	if was, is := base.ServedModels(), candidate.ServedModels(); base.Settings.Model == candidate.Settings.Model && len(was) > 0 && len(is) > 0 && !slices.Equal(was, is) {
		d.Notes = append(d.Notes, fmt.Sprintf("the model behind the name %s has changed: %s answered the baseline, and %s this run",
			base.Settings.Model, strings.Join(was, " and "), strings.Join(is, " and ")))
	}
	d.Errors, d.Unscored = unscored(candidate)
	if d.Errors > 0 {
		u := d.Unscored[0]
		d.Notes = append(d.Notes, fmt.Sprintf("%s had no score and took no part; %d of them, such as case %s (%s), ended with: %s",
			Plural(d.Errors, "trial"), u.Trials, u.Case, strings.Join(candidate.Entry(u.Case).Skills, ", "), u.Error))
	}
	d.Notes = append(d.Notes, notes(candidate, observed)...)
	return d
}

// pairUp matches cases by id and content, and settles which metrics can be compared.
func pairUp(base, candidate *runfile.Run) *Diff {
	d := &Diff{Base: base, Candidate: candidate, Added: []string{}, Removed: []string{}, Changed: []string{}}
	for _, e := range candidate.Entries {
		switch was := base.Entry(e.ID); {
		case was == nil:
			d.Added = append(d.Added, e.ID)
		case was.Digest != e.Digest:
			d.Changed = append(d.Changed, e.ID)
		default:
			d.pairs = append(d.pairs, pair{was, e})
		}
	}
	for _, e := range base.Entries {
		if candidate.Entry(e.ID) == nil && candidate.Shard == nil {
			d.Removed = append(d.Removed, e.ID)
		}
	}
	for _, p := range d.pairs {
		if anyScored(p.base) && anyScored(p.candidate) {
			d.Paired++
		}
	}
	// pass is the sum of its parts, so it is comparable only when they are measured alike.
	var unlike []string
	refuse := func(why string, metrics ...string) {
		unlike = append(unlike, metrics...)
		d.Notes = append(d.Notes, why)
	}
	was, is := base.Settings, candidate.Settings
	routesOnly := func(s runfile.Settings) bool { return s.Model == runfile.Lexical }
	switch judged := base.JudgeUsage.Calls+candidate.JudgeUsage.Calls > 0; {
	case judged && was.JudgeIdentity != is.JudgeIdentity:
		refuse(fmt.Sprintf("completion and pass are not compared, as the judges differ (%s, %s)", cmp.Or(was.Judge, "none"), cmp.Or(is.Judge, "none")),
			scorers.Completion, scorers.Pass, scorers.Recovery)
		if d.judgesArguments() {
			refuse("params is not compared either, as the judge grades arguments", scorers.Params)
		}
	case (routesOnly(was) != routesOnly(is) || was.Mode != is.Mode || !slices.Equal(was.Executed, is.Executed)) && d.partsDiffer():
		refuse("pass is not compared, as params or completion is measured in only one of the runs", scorers.Pass)
	}
	for _, m := range candidate.Metrics {
		if i := base.Metric(m.Name); i >= 0 && base.Metrics[i].Unit == m.Unit && !slices.Contains(unlike, m.Name) {
			d.Declared = append(d.Declared, m)
		}
	}
	return d
}

func (d *Diff) judgesArguments() bool {
	return slices.ContainsFunc(d.pairs, func(p pair) bool {
		c, err := d.Candidate.Case(p.candidate)
		return err == nil && c.JudgesArguments()
	})
}

// partsDiffer reports whether a case that was routed right in both runs was held to more in one.
func (d *Diff) partsDiffer() bool {
	return slices.ContainsFunc(d.pairs, func(p pair) bool {
		counts := func(name string) (int, int) {
			return tally(p.base.Trials, d.Base.Metric(name), false).Trials, tally(p.candidate.Trials, d.Candidate.Metric(name), false).Trials
		}
		routed := tally(p.base.Trials, d.Base.Metric(scorers.Routing), false).Passes > 0 && tally(p.candidate.Trials, d.Candidate.Metric(scorers.Routing), false).Passes > 0
		return routed && slices.ContainsFunc([]string{scorers.Params, scorers.Completion}, func(name string) bool {
			was, is := counts(name)
			return (was == 0) != (is == 0)
		})
	})
}

func anyScored(e *runfile.Entry) bool {
	return slices.ContainsFunc(e.Trials, func(t runfile.Trial) bool { return t.Err() == "" })
}

func bySkill(pairs []pair) map[string][]pair {
	groups := map[string][]pair{}
	for _, p := range pairs {
		for _, name := range p.candidate.Skills {
			groups[name] = append(groups[name], p)
		}
	}
	return groups
}
