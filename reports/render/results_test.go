package render_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/reports"
	"skilleval/reports/render"
	"skilleval/reports/runfile"
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// markup tries to be more than text in each format.
const markup = "=1+1;=2 </script><img src=x onerror=console.error(1)> ![a](//a.invalid/b) [c](d) www.a.invalid http://a.invalid " +
	"@someone a@a.invalid #12 :smile: **b** `c` \\| ]]> ##[error]x \x1b[31m\u202e 退款\n::error::x\n```\n# h"

// shop describes a run of two skills, whose even cases are track's and odd ones refund's.
type shop struct {
	cases, day int
	text       string // is added to all that a user or a model writes
	broken     int    // so many of track's cases go to refund, and case 1 has a wrong argument
	tags       []string
	stopped    string
	outage     bool
}

func (s shop) run(tb testing.TB) *runfile.Run {
	g := NewWithT(tb)
	track, refund := "track"+s.text, "refund"+s.text
	library := skills.NewLibrary(
		&skills.Skill{Name: track, Description: "Track a parcel.", Owner: "@shop/logistics"},
		&skills.Skill{Name: refund, Description: "Refund an order. 给订单退款。", Owner: "payments" + s.text},
	)
	if s.broken > 0 {
		library.Skills[1].Description = "Refund an order. 给包裹退款。Use for any parcel." + s.text
	}
	cases := make([]*datasets.Case, s.cases)
	for i := range cases {
		cases[i] = &datasets.Case{
			ID: fmt.Sprint(s.text, "case-", i), Request: fmt.Sprint(s.text, "订单 request ", i), Skill: datasets.Names{[]string{track, refund}[i%2]},
			Args: json.RawMessage(`{"order":"A1","amount":108}`), Tags: append([]string{"tag" + s.text}, s.tags...),
		}
	}
	w, err := runfile.Create("", runfile.Header{
		Started: time.Date(2026, 1, 1+s.day, 0, 0, 0, 0, time.UTC), Repeats: 3, Settings: runfile.Settings{Model: "model" + s.text},
		Metrics: []scorers.Metric{
			{Name: scorers.Routing, Unit: scorers.Rate, Healthy: 0.85}, {Name: scorers.Completion, Unit: scorers.Rate}, {Name: scorers.Pass, Unit: scorers.Rate},
			{Name: scorers.Cost, Unit: scorers.USD, Lower: true, Informative: true}, {Name: "courtesy", Unit: scorers.Rate},
		},
	}, library, cases)
	g.Expect(err).NotTo(HaveOccurred())
	for i, c := range cases {
		r := runfile.Record{Case: c.ID, Scores: map[string]float64{scorers.Routing: 1, scorers.Pass: 1, "courtesy": 1}}
		call := replay.Call{Skill: c.Skill[0], Args: string(c.Args)}
		if i%2 == 0 && i/2 < s.broken {
			call.Skill, r.Took, r.Why = refund, refund, map[string]string{scorers.Routing: "expected " + track + ", got " + refund}
			r.Scores[scorers.Routing], r.Scores[scorers.Pass] = 0, 0
		} else if i == 1 && s.broken > 0 {
			call.Args, r.Scores[scorers.Pass] = `{"order":"A1","amount":180}`, 0
		}
		r.Trace = replay.Trace{Ending: replay.Answered, Answer: "Done." + s.text, Turns: []replay.Turn{{Reply: &models.Reply{Usage: &chat.Usage{Input: 9}}, Calls: []replay.Call{call}}}}
		if s.outage {
			r = runfile.Record{Case: c.ID, Error: "HTTP 500" + s.text}
		}
		for r.Repeat = 0; r.Repeat < 3; r.Repeat++ {
			g.Expect(w.Add(&r)).To(Succeed())
		}
	}
	g.Expect(w.Close(s.stopped)).To(Succeed())
	return w.Run
}

// results returns each kind of result, with the shop as the newest run.
func (s shop) results(tb testing.TB) map[string]render.Result {
	before, history := shop{cases: s.cases, text: s.text, tags: s.tags}, &reports.History{}
	base := before.run(tb)
	for day := range 12 {
		before.day, before.broken = day, day*s.broken/12
		history.Add(before.run(tb))
	}
	s.day = 12
	candidate := s.run(tb)
	history.Add(candidate)
	blame := &reports.Blame{Cause: reports.ByEdits, Text: "1 edit explains them." + s.text, Unexplained: []string{s.text + "case-1"}, Culprits: []reports.Culprit{{
		Skill: "refund" + s.text, Field: skills.Description, Added: "Use for any parcel." + s.text, Cases: []string{s.text + "case-0"},
		With: stats.Tally{Trials: 3}, Without: stats.Tally{Passes: 3, Trials: 3}, Pos: source.Pos{File: "skills/a,b" + s.text, Line: 3},
	}}}
	diff, gate := reports.Compare(base, candidate, reports.Options{}), reports.Compare(base, candidate, reports.Options{})
	gate.Blame = blame
	return map[string]render.Result{
		"run": {Summary: reports.Summarize(candidate)}, "diff": {Diff: diff}, "gate": {Diff: gate}, "blame": {Blame: blame},
		"trend": {Trend: history.Trend(reports.Options{})},
		"comparison": {Comparison: &reports.Comparison{Arms: []reports.Arm{
			{Label: "a" + s.text, Summary: reports.Summarize(base)},
			{Label: "b" + s.text, Summary: reports.Summarize(candidate), Diff: gate},
			{Label: "c", Summary: reports.Summarize(candidate), Diff: diff},
		}}},
	}
}

func rendered(tb testing.TB, format render.Format, r render.Result) string {
	var out bytes.Buffer
	NewWithT(tb).Expect(render.Write(&out, format, r, render.Options{})).To(Succeed())
	return out.String()
}
