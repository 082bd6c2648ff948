package reports_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/reports"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// oneNight is a run of eight skills with ten cases each.
type oneNight struct {
	day, failing             int // the first so many cases fail
	tokens                   float64
	served, wording, stopped string
	judge                    string
	rewritten                bool // the failing cases ask for something else
}

func (n oneNight) run(t *testing.T) *runfile.Run {
	g, library := NewWithT(t), skills.NewLibrary()
	var cases []*datasets.Case
	for i := range 80 {
		name := fmt.Sprint("s", i/10)
		if i%10 == 0 {
			library.Skills = append(library.Skills, &skills.Skill{Name: name, Owner: "@team"})
		}
		cases = append(cases, &datasets.Case{ID: fmt.Sprint(i), Request: fmt.Sprint(i, n.rewritten && i < n.failing), Skill: datasets.Names{name}})
	}
	library.Skills[2].Description = n.wording
	w, err := runfile.Create("", runfile.Header{
		Started: time.Date(2026, 1, 1+n.day, 0, 0, 0, 0, time.UTC), Repeats: 1, Settings: runfile.Settings{Model: "m", JudgeIdentity: n.judge},
		Metrics: []scorers.Metric{{Name: scorers.Pass, Unit: scorers.Rate}, {Name: scorers.Tokens, Unit: scorers.Count, Lower: true}},
	}, library, cases)
	g.Expect(err).NotTo(HaveOccurred())
	for i, c := range cases {
		g.Expect(w.Add(&runfile.Record{
			Case: c.ID, Scores: map[string]float64{scorers.Pass: map[bool]float64{true: 1}[i >= n.failing], scorers.Tokens: n.tokens},
			Trace: replay.Trace{Turns: []replay.Turn{{Reply: &models.Reply{Served: n.served}}}},
		})).To(Succeed())
	}
	g.Expect(w.Close(n.stopped)).To(Succeed())
	return w.Run
}

// trendOver adds the nights newest first, as their order must not matter.
func trendOver(t *testing.T, days int, night func(day int) oneNight) *reports.Trend {
	var h reports.History
	for day := days - 1; day >= 0; day-- {
		n := night(day)
		n.day = day
		h.Add(n.run(t))
	}
	return h.Trend(reports.Options{})
}

func TestTrendFlagsASlideThatNoNightShowed(t *testing.T) {
	g := NewWithT(t)
	trend := trendOver(t, 20, func(day int) oneNight { return oneNight{failing: day / 5} })
	g.Expect(trend.Verdict).To(Equal(reports.Sliding))
	g.Expect(trend.Slides).To(ConsistOf(And(HaveField("Owner", "@team"), HaveField("Text", "s0: pass 100.0% → 70.0% over the last 20 runs, on the same 10 cases"))))
	g.Expect(reports.Compare(oneNight{failing: 2}.run(t), oneNight{failing: 3}.run(t), reports.Options{}).Verdict).To(Equal(reports.Unchanged))
}

func TestTrendFindsARecentSlideInALongHistory(t *testing.T) {
	trend := trendOver(t, 160, func(day int) oneNight { return oneNight{failing: max(0, day-135) / 6} })
	NewWithT(t).Expect(trend.Slides).To(ContainElement(And(HaveField("Skill", "s0"), HaveField("Runs", 30))))
}

func TestTrendFlagsTokensOnlyBeyondTheTolerance(t *testing.T) {
	growing := func(by float64) []reports.Slide {
		return trendOver(t, 12, func(day int) oneNight { return oneNight{tokens: 1000 + by*float64(day)} }).Slides
	}
	NewWithT(t).Expect(growing(5)).To(BeEmpty())
	NewWithT(t).Expect(growing(20)).To(ConsistOf(HaveField("Text", HavePrefix("whole suite: tokens/case 1,020 → 1,200"))))
}

func TestTrendSeesNoSlideInOtherChanges(t *testing.T) {
	for name, night := range map[string]func(day int) oneNight{
		"cases made harder": func(day int) oneNight { return oneNight{failing: day, rewritten: true} },
		"a stricter judge":  func(day int) oneNight { return oneNight{failing: day / 10 * 30, judge: fmt.Sprint(day / 10)} },
		"one bad night":     func(day int) oneNight { return oneNight{failing: day / 19 * 80} },
		"one case lost":     func(day int) oneNight { return oneNight{failing: day / 10} },
		"a rise":            func(day int) oneNight { return oneNight{failing: 20 - day} },
	} {
		NewWithT(t).Expect(trendOver(t, 20, night).Verdict).To(Equal(reports.Steady), name)
	}
}

func TestTrendWithTooLittleHasNoVerdict(t *testing.T) {
	g := NewWithT(t)
	g.Expect(trendOver(t, 4, func(int) oneNight { return oneNight{} }).Undecided).To(ContainSubstring("needs 5 whole runs, and has 4"))
	g.Expect(trendOver(t, 9, func(day int) oneNight { return oneNight{judge: fmt.Sprint(day)} }).Undecided).To(ContainSubstring("no case is the same"))
}

func TestTrendMarksChangesAndLeavesOutBrokenRuns(t *testing.T) {
	g := NewWithT(t)
	nights := []oneNight{{served: "m-1"}, {served: "m-1", failing: 80, stopped: "interrupted"}, {served: "m-2", wording: "New.", failing: 2, rewritten: true}}
	trend := trendOver(t, 3, func(day int) oneNight { return nights[day] })
	g.Expect(trend.Runs[1].Metrics).To(BeEmpty())
	g.Expect(json.Marshal(trend.Skills["s0"])).To(MatchJSON(`{"pass": [1, null, 0.8]}`))
	g.Expect(trend.Runs[2].Marks).To(Equal([]reports.Mark{
		{Kind: reports.ModelMark, Text: "served model m-1 → m-2"}, {Kind: reports.LibraryMark, Text: "s2 edited"}, {Kind: reports.CasesMark, Text: "2 changed"},
	}))
}
