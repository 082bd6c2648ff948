// Package reports turns runs into summaries, diffs and verdicts, as data. Package render writes
// them out.
package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/reports/runfile"
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// Estimate is a metric's mean over N cases, with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	N     int     `json:"n"`
}

// Estimates holds the metrics that apply, by name.
type Estimates map[string]Estimate

// Summary is the scores of one run.
type Summary struct {
	Run *runfile.Run `json:"-"`

	File   string   `json:"run,omitempty"`
	Model  string   `json:"model"`
	Served []string `json:"served,omitempty"`
	Cases  int      `json:"cases"`
	Trials int      `json:"trials"`
	Errors int      `json:"errors"`
	// Observed counts the cases whose score is agreement with a recording, not correctness.
	Observed int `json:"observed,omitempty"`
	// Undecided says why the run supports no verdict, or is "".
	Undecided string   `json:"undecided,omitempty"`
	Missed    []string `json:"missed,omitempty"` // the --min levels that were not met
	Failed    []string `json:"failed"`

	Metrics Estimates `json:"metrics"`
	// PassK holds pass^1, pass^2, …: the chance that so many trials of a case all pass.
	PassK      []float64            `json:"pass_k,omitempty"`
	Usage      Usage                `json:"usage"`
	JudgeUsage *Usage               `json:"judge_usage,omitempty"`
	Skills     map[string]Estimates `json:"skills"`
	Tags       map[string]Estimates `json:"tags,omitempty"`
	Confusion  []Confusion          `json:"confusion,omitempty"`
	Failures   []Failure            `json:"failures,omitempty"`
	Unscored   []Unscored           `json:"unscored,omitempty"`
	Notes      []string             `json:"notes,omitempty"`
}

// Usage totals a run's model calls. Input includes Cached, and Output includes Reasoning.
type Usage struct {
	Calls      int `json:"calls"`
	Input      int `json:"input"`
	Output     int `json:"output"`
	Cached     int `json:"cached"`
	CacheWrite int `json:"cache_write"`
	Reasoning  int `json:"reasoning"`
	Reused     int `json:"reused"`    // calls answered from a recording
	Uncounted  int `json:"uncounted"` // calls whose tokens the server did not give
	// Spent is the USD that this run paid, or nil if the model has no price.
	Spent *float64 `json:"spent"`
}

// UsageOf returns a run's usage as reports give it.
func UsageOf(u runfile.Usage) Usage {
	usage := Usage{u.Calls, u.Input, u.Output, u.Cached, u.CacheWrite, u.Reasoning, u.Reused, u.Uncounted, nil}
	if u.Unpriced == 0 {
		usage.Spent = &u.Spent
	}
	return usage
}

// Add adds further calls to u.
func (u *Usage) Add(v Usage) {
	spent := u.Spent
	*u = Usage{
		u.Calls + v.Calls, u.Input + v.Input, u.Output + v.Output, u.Cached + v.Cached, u.CacheWrite + v.CacheWrite,
		u.Reasoning + v.Reasoning, u.Reused + v.Reused, u.Uncounted + v.Uncounted, nil,
	}
	if spent != nil && v.Spent != nil {
		u.Spent = new(*spent + *v.Spent)
	}
}

// Confusion counts the cases of one skill that went to another, or to "none", in any trial.
type Confusion struct {
	Expected string `json:"expected"`
	Got      string `json:"got"`
	Cases    int    `json:"cases"`
}

// Failure is a case that failed in at least one trial.
type Failure struct {
	ID      string `json:"id"`
	Request string `json:"request"`
	Why     string `json:"why"`
	stats.Tally
}

// Unscored groups the trials that one error left without a score.
type Unscored struct {
	Error  string `json:"error"`
	Trials int    `json:"trials"`
	Case   string `json:"case"` // one of them
}

// mean averages a metric over a case's trials, and counts those to which it applies.
func mean(trials []runfile.Trial, metric int) (float64, int) {
	sum, n := 0.0, 0
	for i := range trials {
		if value, ok := trials[i].Value(metric); ok {
			sum, n = sum+value, n+1
		}
	}
	return sum / float64(max(1, n)), n
}

// tally counts the trials that a rate applies to, and those with its best value.
func tally(trials []runfile.Trial, metric int, lower bool) (t stats.Tally) {
	for i := range trials {
		if value, ok := trials[i].Value(metric); ok {
			t.Trials++
			if (value >= 0.5) != lower {
				t.Passes++
			}
		}
	}
	return t
}

// group accumulates each metric over some cases.
type group []struct {
	stats.Sample
	trials int
}

func (g group) estimates(metrics []scorers.Metric) Estimates {
	estimates := Estimates{}
	for i, m := range metrics {
		if s := &g[i]; s.N > 0 {
			e := Estimate{Value: s.Mean, N: s.N}
			if m.Unit == scorers.Rate {
				e.Low, e.High = s.RateInterval(s.trials)
			} else if e.Low, e.High = s.MeanInterval(); m.Lower {
				e.Low = max(min(0, e.Value), e.Low)
			}
			estimates[m.Name] = e
		}
	}
	return estimates
}

// Summarize scores a run. Repeats are averaged within each case first.
func Summarize(run *runfile.Run) *Summary {
	s := &Summary{
		Run: run, File: run.Path, Model: run.Settings.Model, Served: run.ServedModels(), Cases: len(run.Entries),
		Failed: []string{}, Usage: UsageOf(run.Usage), Undecided: Undecided(run),
	}
	if run.JudgeUsage.Calls > 0 {
		s.JudgeUsage = new(UsageOf(run.JudgeUsage))
	}
	all, bySkill, byTag := make(group, len(run.Metrics)), map[string]group{}, map[string]group{}
	var groups []group
	join := func(in map[string]group, names []string) {
		for _, name := range names {
			if in[name] == nil {
				in[name] = make(group, len(run.Metrics))
			}
			groups = append(groups, in[name])
		}
	}
	for _, e := range run.Entries {
		groups = append(groups[:0], all)
		join(bySkill, e.Skills)
		join(byTag, e.Tags)
		for m := range run.Metrics {
			if value, n := mean(run.Main(e), m); n > 0 {
				for _, g := range groups {
					g[m].Add(value)
					g[m].trials += n
				}
			}
		}
		if slices.Contains(e.Tags, datasets.Observed) {
			s.Observed++
		}
	}
	s.Metrics, s.Skills, s.Tags = all.estimates(run.Metrics), map[string]Estimates{}, map[string]Estimates{}
	for name, g := range bySkill {
		s.Skills[name] = g.estimates(run.Metrics)
	}
	for name, g := range byTag {
		s.Tags[name] = g.estimates(run.Metrics)
	}
	s.listFailures()
	s.Notes = notes(run, s.Observed)
	return s
}

func (s *Summary) listFailures() {
	run, pass := s.Run, s.Run.Metric(scorers.Pass)
	confused := map[Confusion]int{}
	passK := make([]stats.Sample, min(run.Repeats, 10))
	for _, e := range run.Entries {
		var took []string
		failure := Failure{ID: e.ID, Tally: tally(run.Main(e), pass, false)}
		for _, t := range run.Main(e) {
			s.Trials++
			if failure.Why = cmp.Or(failure.Why, t.Why()); t.Took() != "" && !slices.Contains(took, t.Took()) {
				took = append(took, t.Took())
			}
		}
		for k := range min(len(passK), failure.Trials) {
			passK[k].Add(stats.PassK(failure.Passes, failure.Trials, k+1))
		}
		if failure.Fails() == 0 {
			continue
		}
		expected := strings.Join(e.Skills, " + ")
		if c, err := run.Case(e); err == nil {
			failure.Request, expected = c.Request, c.Route()
		}
		for _, got := range took {
			confused[Confusion{Expected: expected, Got: got}]++
		}
		s.Failed, s.Failures = append(s.Failed, e.ID), append(s.Failures, failure)
	}
	for c, n := range confused {
		s.Confusion = append(s.Confusion, Confusion{c.Expected, c.Got, n})
	}
	slices.SortFunc(s.Confusion, func(a, b Confusion) int {
		return cmp.Or(b.Cases-a.Cases, cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Got, b.Got))
	})
	s.Errors, s.Unscored = unscored(run)
	for _, sample := range passK {
		if run.Repeats > 1 && sample.N > 0 {
			s.PassK = append(s.PassK, sample.Mean)
		}
	}
}

// Require checks the run against the lowest acceptable value of some metrics. A metric that was
// never measured cannot be said to hold, so it leaves the run undecided.
func (s *Summary) Require(levels map[string]float64) {
	for _, name := range slices.Sorted(maps.Keys(levels)) {
		e, measured := s.Metrics[name]
		if !measured {
			s.Undecided = cmp.Or(s.Undecided, fmt.Sprintf("--min %s cannot be checked, as %s applies to no case in this run", name, name))
			continue
		}
		if m := s.Run.Metrics[s.Run.Metric(name)]; e.Value < levels[name]-1e-9 {
			s.Missed = append(s.Missed, fmt.Sprintf("%s is %s, under the minimum of %s", name, Format(m, e.Value), Format(m, levels[name])))
		}
	}
}
