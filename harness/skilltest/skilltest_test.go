package skilltest_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/harness"
	. "skilleval/harness/skilltest"
	"skilleval/replay/models"
	"skilleval/reports"
	"skilleval/reports/render"
	"skilleval/scorers"
)

type order struct {
	Number string `json:"number" jsonschema:"The order's number."`
}

// clerk is a scripted model. It refunds, unless a description tells it not to, and then answers.
func clerk(_ context.Context, r models.Request) (models.Reply, error) {
	if last := r.Messages[len(r.Messages)-1]; last.Role == chat.Tool {
		return models.Reply{Text: "Refunded: " + last.Content + r.System}, nil
	}
	if strings.Contains(r.Tools.Tools[0].Description, "Never") {
		return models.Reply{Text: "No."}, nil
	}
	return models.Reply{Calls: []chat.Call{{Name: "refund", Args: `{"number":"A1"}`}}}, nil
}

func shop(description string) harness.Config {
	c := harness.Config{Client: models.Func(clerk), Scorers: []scorers.Scorer{brevity{}}}
	harness.Define(&c, "refund", description, func(context.Context, order) (int, error) { return 108, nil })
	for i := range 6 {
		c.Suite = append(c.Suite, &datasets.Case{ID: fmt.Sprint(i), Request: fmt.Sprint("Refund ", i), Skill: datasets.Names{"refund"}, Answer: []byte(`{"$contains":"108"}`)})
	}
	return c
}

func TestMatchersExplainThemselves(t *testing.T) {
	g := NewWithT(t)
	complaint := func(assert func(Gomega)) (message string) {
		assert(NewGomega(func(text string, _ ...int) { message = text }))
		return message
	}
	good, bad := shop("Refund an order."), shop("Refund an order. Never use it.")
	good.Baseline = filepath.Join(t.TempDir(), "baseline.jsonl")
	bad.Baseline, good.Accept = good.Baseline, true
	run, _ := Gate(t, good)
	g.Expect(run).To(And(HaveMetric("completion", Equal(1.0)), HaveSkillMetric("refund", "params", Equal(1.0))))
	g.Expect(Trace(t, run, "0")).To(And(RouteTo("refund"), CallWith("refund", "{number: {$loose: a1}}"), Not(RouteTo())))
	g.Expect(complaint(func(g Gomega) { g.Expect(Ask(t, good, "Hi")).To(CallWith("refund", "{number: B2}")) })).To(ContainSubstring(`number: expected "B2", got "A1"`))

	worse, baseline := Gate(t, bad)
	g.Expect(run).NotTo(RegressFrom(baseline))
	g.Expect(complaint(func(g Gomega) { g.Expect(worse).NotTo(RegressFrom(baseline)) })).To(
		And(ContainSubstring("REGRESSED  refund: routing 100% → 0%"), ContainSubstring("+ Never use it.")))
	g.Expect(complaint(func(g Gomega) { g.Expect(worse).To(HaveMetric("routing", BeNumerically(">=", 0.85))) })).To(
		And(HavePrefix("routing is 0.0%"), ContainSubstring("expected refund, got no skill")))
	g.Expect(complaint(func(g Gomega) { g.Expect(Ask(t, bad, "Hi")).To(RouteTo("refund")) })).To(ContainSubstring(`It used no skill, and said "No."`))

	// What cannot be known fails either way round.
	g.Expect(complaint(func(g Gomega) { g.Expect(worse).NotTo(HaveMetric("params", BeZero())) })).To(ContainSubstring("params applies to no case"))
	bad.Client = models.Func(func(context.Context, models.Request) (models.Reply, error) { return models.Reply{}, errors.New("down") })
	outage, err := harness.Run(t.Context(), bad)
	g.Expect(err).To(MatchError(harness.ErrNoVerdict))
	g.Expect(complaint(func(g Gomega) { g.Expect(outage).NotTo(RegressFrom(baseline)) })).To(ContainSubstring("no verdict"))
}

func TestACustomMetricReachesEveryReportAndTheGate(t *testing.T) {
	g, c := NewWithT(t), shop("Refund an order.")
	base := Run(t, c)
	c.SystemPrompt, c.Blame = strings.Repeat("and ", 30)+"so on.", true
	outcome, err := harness.GateAgainst(t.Context(), base, c)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(outcome.Diff.Findings[0].Text).To(HavePrefix("refund: brief 100% → 0%"))
	g.Expect(outcome.Diff.Blame.Culprits).To(ConsistOf(HaveField("Field", "system")))
	for _, format := range render.Formats {
		for _, result := range []render.Result{{Diff: outcome.Diff}, {Summary: reports.Summarize(outcome.Run)}} {
			var out strings.Builder
			g.Expect(render.Write(&out, render.Format(format), result, render.Options{})).To(Succeed())
			g.Expect(out.String()).To(ContainSubstring("brief"), format)
		}
	}
}
