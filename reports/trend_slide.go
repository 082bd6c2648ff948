package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"skilleval/datasets/skills"
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// Slide is a decline over many runs that is beyond chance.
type Slide struct {
	Scope  Scope  `json:"scope"`
	Skill  string `json:"skill,omitempty"`
	Owner  string `json:"owner,omitempty"`
	Metric string `json:"metric"`
	// Early and Late are means over N cases, each in the first and the last quarter of its runs
	// among the newest Runs.
	Early float64 `json:"early"`
	Late  float64 `json:"late"`
	N     int     `json:"n"`
	Runs  int     `json:"runs"`
	P     float64 `json:"p"`
	Text  string  `json:"text"`
}

// recentRuns are also tested alone in a long history, which would dilute a new slide.
const recentRuns = 30

func (h *History) findSlides(t *Trend, nights []*night, o Options) {
	if len(nights) < stats.MinRuns {
		t.Verdict, t.Undecided = NoVerdict, fmt.Sprintf("a test for a slide needs %d whole runs, and has %d", stats.MinRuns, len(nights))
		return
	}
	windows := [][]*night{nights}
	if len(nights) >= 2*recentRuns {
		windows = append(windows, nights[len(nights)-recentRuns:])
	}
	metrics := slices.DeleteFunc(slices.Clone(t.Declared), func(m scorers.Metric) bool { return !Watched(m) })
	tested := false
	for _, m := range metrics {
		alpha := cmp.Or(o.Alpha, DefaultAlpha) / float64(len(windows))
		if others := float64(len(metrics) - 1); m.Name != scorers.Pass {
			alpha *= (1 - passShare) / max(1, others)
		} else if others > 0 {
			alpha *= passShare
		}
		for _, window := range windows {
			s := slideTest{t, m, window, h.follow(m, window)}
			tested = tested || slices.ContainsFunc(s.cases, func(c followed) bool { return c.runs >= stats.MinRuns })
			if m.Unit == scorers.Rate {
				s.skills(alpha / 2)
				s.suite(alpha/2, 0)
			} else {
				s.suite(alpha, *cmp.Or(o.Tolerance, new(defaultTolerance)))
			}
		}
	}
	switch {
	case len(t.Slides) > 0:
		t.Verdict = Sliding
	case tested:
		t.Verdict = Steady
	default:
		t.Verdict, t.Undecided = NoVerdict, fmt.Sprintf("no case is the same, and scored alike, in %d runs", stats.MinRuns)
	}
}

// followed is one case through some runs. loss is how much worse it ended than it began.
type followed struct {
	skills            []string
	track             stats.Track
	runs              int
	early, late, loss float64
}

// follow returns the cases that have a score in at least two of the runs.
func (h *History) follow(m scorers.Metric, nights []*night) (cases []followed) {
	runs := make([]int, len(h.cases))
	each := func(visit func(night int, index int32, score float32)) {
		for i, n := range nights {
			for j, score := range n.scores[m.Name] {
				if !math.IsNaN(float64(score)) {
					visit(i, n.cases[j], score)
				}
			}
		}
	}
	each(func(_ int, index int32, _ float32) { runs[index]++ })
	tracks := make([]stats.Track, len(h.cases))
	each(func(night int, index int32, score float32) {
		if runs[index] < 2 {
			return
		} else if tracks[index] == nil {
			tracks[index] = slices.Repeat(stats.Track{float32(math.NaN())}, len(nights))
		}
		tracks[index][night] = score
	})
	// The cases go in the order of the runs, so that sums do not depend on which file was read first.
	each(func(_ int, index int32, _ float32) {
		if early, late, ok := tracks[index].Ends(); ok {
			c := followed{h.cases[index].skills, tracks[index], runs[index], early, late, early - late}
			if m.Lower {
				c.loss = -c.loss
			}
			cases, tracks[index] = append(cases, c), nil
		}
	})
	return cases
}

// slideTest looks at one metric in one window. A slide must pass two tests: across runs, which
// rules out flakiness and bad nights, and across cases, which rules out churn.
type slideTest struct {
	trend  *Trend
	metric scorers.Metric
	nights []*night
	cases  []followed
}

func (s slideTest) suite(level, tolerance float64) {
	var excess stats.Sample
	for _, c := range s.cases {
		excess.Add(c.loss - tolerance*math.Abs(c.early))
	}
	scope := OfSuite
	if s.metric.Unit != scorers.Rate {
		scope = OfAmount
	}
	s.judge(Slide{Scope: scope, P: excess.PAbove()}, s.cases, level)
}

func (s slideTest) skills(alpha float64) {
	groups, all := map[string][]followed{}, make([]float64, len(s.cases))
	for i, c := range s.cases {
		all[i] = c.loss
		for _, name := range c.skills {
			groups[name] = append(groups[name], c)
		}
	}
	maps.DeleteFunc(groups, func(_ string, cases []followed) bool { return len(cases) < 2 })
	churn, owners := stats.NewChurn(all), s.nights[len(s.nights)-1].library.owners
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		losses, total := make([]float64, len(groups[name])), 0.0
		for i, c := range groups[name] {
			losses[i], total = c.loss, total+c.loss
		}
		if total >= minLoss {
			s.judge(Slide{Scope: OfSkill, Skill: name, Owner: owners[name], P: churn.Loss(losses)}, groups[name], alpha/float64(len(groups)))
		}
	}
}

// judge takes a slide with its p across cases, and records it if it also holds across runs.
func (s slideTest) judge(slide Slide, cases []followed, level float64) {
	m := s.metric
	if slide.P >= level || slices.ContainsFunc(s.trend.Slides, func(said Slide) bool { return said.Skill == slide.Skill && said.Metric == m.Name }) {
		return
	}
	var early, late stats.Sample
	tracks := make([]stats.Track, len(cases))
	for i, c := range cases {
		tracks[i] = c.track
		early.Add(c.early)
		late.Add(c.late)
	}
	if slide.P = max(slide.P, stats.Drift(tracks, m.Lower)); slide.P >= level {
		return
	}
	subject, what := cmp.Or(slide.Skill, "whole suite"), Title(m)
	if slide.Skill == skills.None {
		subject = "requests for no skill"
	}
	if m.Name == scorers.Pass && s.trend.Observed {
		what = "agreement"
	}
	slide.Metric, slide.Early, slide.Late, slide.N, slide.Runs = m.Name, early.Mean, late.Mean, len(cases), len(s.nights)
	slide.Text = fmt.Sprintf("%s: %s %s → %s over the last %s, on the same %s",
		subject, what, Format(m, early.Mean), Format(m, late.Mean), Plural(slide.Runs, "run"), Plural(slide.N, "case"))
	s.trend.Slides = append(s.trend.Slides, slide)
}
