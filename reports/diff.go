package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/reports/runfile"
	"skilleval/reports/stats"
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

// SettingChange is a setting that differs between the runs.
type SettingChange struct {
	Name      string `json:"name"`
	Base      string `json:"base"`
	Candidate string `json:"candidate"`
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
	for name, pairs := range bySkill(d.pairs) {
		d.Skills[name] = d.changes(pairs)
	}
	d.listMoves()
	d.decide(o)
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
		scored := func(t runfile.Trial) bool { return t.Err() == "" }
		if slices.ContainsFunc(p.base.Trials, scored) && slices.ContainsFunc(p.candidate.Trials, scored) {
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

func bySkill(pairs []pair) map[string][]pair {
	groups := map[string][]pair{}
	for _, p := range pairs {
		for _, name := range p.candidate.Skills {
			groups[name] = append(groups[name], p)
		}
	}
	return groups
}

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
		inverted[i] = stats.Pair{Base: p.Base.Inverse(), Candidate: p.Candidate.Inverse()}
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

// SystemPrompt is the name of the SettingChange that holds the two system prompts.
const SystemPrompt = "system prompt"

// SettingChanges lists the settings that differ between two runs.
func SettingChanges(base, candidate *runfile.Run) []SettingChange {
	describe := func(r *runfile.Run) [][2]string {
		s, temperature := r.Settings, ""
		if s.Temperature != nil {
			temperature = strconv.FormatFloat(*s.Temperature, 'g', -1, 64)
		}
		count := func(n int) string { return strings.TrimLeft(strconv.Itoa(n), "0") }
		return [][2]string{
			{"model", s.Model}, {"model id", s.ModelID}, {"served model", strings.Join(r.ServedModels(), ", ")}, {"api", s.API}, {"mode", s.Mode},
			{"host", s.Host}, {"agent", s.Agent}, {SystemPrompt, s.System}, {"temperature", temperature},
			{"max tokens", count(s.MaxTokens)}, {"max turns", count(s.MaxTurns)}, {"top-k", count(s.TopK)},
			{"retriever", s.Retriever}, {"embeddings", s.Embeddings}, {"only", s.Only}, {"extra request fields", s.Extra},
			{"judge", s.Judge}, {"executed skills", strings.Join(s.Executed, ", ")},
		}
	}
	changes, was := []SettingChange{}, describe(base)
	for i, is := range describe(candidate) {
		if is[1] != was[i][1] && (is[0] != "served model" || is[1] != "" && was[i][1] != "") {
			changes = append(changes, SettingChange{is[0], was[i][1], is[1]})
		}
	}
	return changes
}
