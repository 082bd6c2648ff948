package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/harness"
	"skilleval/internal/scripted"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

// named returns so many cases of each skill, whose requests start with its name.
func named(each int, names ...string) (cases string) {
	for _, name := range names {
		for i := range each {
			cases += fmt.Sprintf("- {id: %s%d, request: %s %d, skill: %s}\n", name, i, name, i, name)
		}
	}
	return cases
}

// lured does as asked, unless a description lures the refunds away.
func lured(r scripted.Request) scripted.Reply {
	if strings.HasPrefix(r.User(), "refund") && strings.Contains(r.Body, "Lures") {
		return call("faq")
	}
	return call(strings.Fields(r.User())[0] + ":A")
}

func TestANewSkillsCasesDoNotCancelLosses(t *testing.T) {
	g := NewWithT(t)
	before, _ := setup(t, named(6, "refund", "verify", "new"), lured)
	before.Out = ""
	after := before
	after.Library = skills.NewLibrary(append(shop().Skills, &skills.Skill{Name: "new", Description: "Lures."})...)
	comparison, err := harness.Compare(t.Context(), before, after)
	g.Expect(err).NotTo(HaveOccurred())
	d := comparison.Arms[1].Diff
	g.Expect(d).To(And(HaveField("Verdict", reports.Regressed), HaveField("Added", HaveLen(6)), HaveField("Fixed", BeEmpty())))
	g.Expect(d.Metrics["pass"].Delta).To(Equal(-0.5))
}

func TestAGateSaysWhatItCouldNotScore(t *testing.T) {
	g, refusing := NewWithT(t), false
	c, _ := setup(t, named(150, "refund"), func(r scripted.Request) scripted.Reply {
		if refusing && r.User() == "refund 7" {
			return scripted.Reply{Status: 400, Body: "too long"}
		}
		return lured(r)
	})
	c.Out = ""
	base := mustRun(t, c)
	refusing = true
	outcome, err := harness.GateAgainst(t.Context(), base, c)
	g.Expect(outcome.Diff, err).To(And(HaveField("Paired", 149), HaveField("Errors", 1), HaveField("Notes", ContainElement(MatchRegexp("refund7.*too long")))))
}

func TestBlameIsOnTheBillAndInTheBudget(t *testing.T) {
	g := NewWithT(t)
	c, server := setup(t, named(4, "refund", "verify"), lured)
	base := mustRun(t, c)
	c.Library, c.Blame, c.Budget, c.Out = shop(), true, 1, c.Out+".gate"
	c.Library.Skills[2].Description = "Lures."
	outcome, err := harness.GateAgainst(t.Context(), base, c)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(outcome.Diff.Usage.Calls).To(Equal(len(server.Requests()) - base.Usage.Calls))
	stored, err := runfile.Open(c.Out)
	g.Expect(stored.Usage.Spent+stored.BlameSpent, err).To(BeNumerically("~", *outcome.Diff.Usage.Spent, 1e-12))
}

func TestTheModeDoesNotDependOnTheSelection(t *testing.T) {
	g := NewWithT(t)
	c, _ := setup(t, "- {id: plain, request: a, skill: none}\n- {request: b, skill: faq, args: {q: 1}}", inTurn())
	c.Library, c.Out, c.ID = skills.NewLibrary(shop().Get("faq")), "", []string{"plain"}
	g.Expect(mustRun(t, c).Settings.Mode).To(Equal("tools"))

	alone := c
	alone.Suite = c.Suite[:1]
	outcome, err := harness.GateAgainst(t.Context(), mustRun(t, alone), c)
	g.Expect(outcome.Run.Settings.Mode, err).To(Equal("catalog"), "a gate keeps its baseline's")
}

func TestReportsAndInputsKeepApart(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	g.Expect(os.Mkdir("evals", 0o700)).To(Succeed())
	const report = `{"cases":1,"trials":1,"metrics":{},"usage":{},"skills":{"a":{"routing":{}}}}`
	for name, text := range map[string]string{"tools.json": `{"a":"Does a."}`, "report.json": report, "evals/report.json": report, "evals/cases.json": `{"request":"x","skill":"a"}`} {
		g.Expect(os.WriteFile(filepath.FromSlash(name), []byte(text), 0o600)).To(Succeed())
	}
	c := harness.Config{Skills: ".", Cases: []string{"evals"}}
	library, err := c.LoadLibrary(t.Context())
	g.Expect(library.Names(), err).To(Equal([]string{"a"}))
	g.Expect(c.LoadCases(datasets.Options{Library: library})).To(HaveLen(1))
	for path, allowed := range map[string]bool{"report.json": true, "new.json": true, "tools.json": false, "evals/cases.json": false, "evals/rows.csv": false, "a/SKILL.md": false} {
		g.Expect(c.CheckReport(path) == nil).To(Equal(allowed), path)
	}
}

func TestAMockThatCannotCompleteGetsAWarning(t *testing.T) {
	c, _ := setup(t, `- {request: a, skill: refund, results: {refund: {}}}
- {request: b, skill: refund, results: {refund: {$error: down}}}
- {request: c, skill: refund, results: {refund: {$sequence: [{$error: down}, {id: 1}]}}}`, inTurn())
	var warnings []string
	c.Warn = func(text string) { warnings = append(warnings, text) }
	mustRun(t, c)
	NewWithT(t).Expect(warnings).To(ConsistOf(ContainSubstring("output_schema"), ContainSubstring("only ever fails")))
}
