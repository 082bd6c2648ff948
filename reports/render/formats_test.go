package render_test

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"skilleval/datasets"
	"skilleval/reports"
	"skilleval/reports/render"
)

var documents = []render.Format{render.AsMarkdown, render.AsJUnit, render.AsHTML, render.AsCSV}

func TestACustomMetricReachesEveryReport(t *testing.T) {
	for kind, r := range (shop{cases: 20, broken: 5}).results(t) {
		for _, format := range documents {
			// A run's JUnit lists cases, and blame has no metrics.
			if kind != "blame" && (kind != "run" || format != render.AsJUnit) {
				NewWithT(t).Expect(rendered(t, format, r)).To(ContainSubstring("courtesy"), "%s as %s", kind, format)
			}
		}
	}
}

func TestWhatIsMissingIsNeverZero(t *testing.T) {
	g, results := NewWithT(t), shop{cases: 4}.results(t)
	g.Expect(rendered(t, render.AsMarkdown, results["run"])).To(And(ContainSubstring("| completion | n/a |"), ContainSubstring("| cost/case | unknown |")))
	g.Expect(rendered(t, render.AsMarkdown, results["diff"])).To(And(ContainSubstring("| completion |  |  | n/a |"), ContainSubstring("| cost/case |  |  | unknown |")))
	g.Expect(rendered(t, render.AsCSV, results["run"])).To(ContainSubstring(",passed,3,3,0,1,n/a,1,unknown,1,\n"))
	for kind, r := range (shop{cases: 4, outage: true}).results(t) {
		g.Expect(rendered(t, render.AsMarkdown, r)).NotTo(MatchRegexp(`[^\d]0\.0%|\$0`), kind)
	}
}

func TestNoVerdictNeverLooksGreen(t *testing.T) {
	g := NewWithT(t)
	check := func(kind string, r render.Result) {
		g.Expect(rendered(t, render.AsMarkdown, r)).To(And(HavePrefix("### ⚠️ **UNDECIDED**"), Not(ContainSubstring("✅"))), kind)
		g.Expect(rendered(t, render.AsHTML, r)).To(And(ContainSubstring(`"verdict unsure"`), Not(ContainSubstring(`"word good"`))), kind)
		g.Expect(rendered(t, render.AsText, r)).To(HavePrefix("UNDECIDED"), kind)
		g.Expect(parseJUnit(t, r).Errors).To(BeNumerically(">", 0), kind)
	}
	for _, s := range []shop{{cases: 8, stopped: "the budget is spent"}, {cases: 8, outage: true}} {
		for kind, r := range s.results(t) {
			if kind != "blame" {
				check(kind, r)
			}
		}
	}
	unchanged := shop{cases: 8}.results(t)["diff"]
	g.Expect(rendered(t, render.AsMarkdown, unchanged)).To(HavePrefix("### ✅ **UNCHANGED**"))
	unchanged.Undecided = "--min completion cannot be checked"
	check("an unchecked minimum", unchanged)
}

func TestObservedCasesAreCalledAgreement(t *testing.T) {
	for kind, r := range (shop{cases: 20, broken: 5, tags: []string{datasets.Observed}}).results(t) {
		if kind != "blame" {
			NewWithT(t).Expect(rendered(t, render.AsMarkdown, r)).To(And(ContainSubstring("| agreement |"), Not(ContainSubstring("| pass |"))), kind)
		}
	}
}

// markdownShape returns the kinds of node in a document, and its text outside code.
func markdownShape(document string) (kinds map[string]int, plain string) {
	kinds, content := map[string]int{}, []byte(document)
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(content))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if leaf, ok := n.(*ast.Text); ok && entering {
			plain += string(leaf.Value(content))
		} else if n.Kind() == ast.KindCodeSpan {
			return ast.WalkSkipChildren, nil
		} else if entering {
			kinds[n.Kind().String()]++
			plain += " "
		}
		return ast.WalkContinue, nil
	})
	return kinds, plain
}

func TestTextCannotChangeTheShapeOfMarkdown(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	parts := append(strings.Fields(markup), "\n", " ", "|", "\\", "`", "_", "~~", "<", "&amp;", "$", "- ", "1. ", "@", "www.", "://")
	texts := []string{markup}
	for range 25 {
		var mixed string
		for range 8 {
			mixed += parts[random.IntN(len(parts))]
		}
		texts = append(texts, mixed)
	}
	harmless := shop{cases: 12, broken: 5, text: "x"}.results(t)
	for _, text := range texts {
		for kind, r := range (shop{cases: 12, broken: 5, text: text}).results(t) {
			want, _ := markdownShape(rendered(t, render.AsMarkdown, harmless[kind]))
			got, plain := markdownShape(rendered(t, render.AsMarkdown, r))
			g.Expect(got).To(Equal(want), "%s with %q", kind, text)
			g.Expect(strings.ReplaceAll(plain, "@shop/logistics", "")).NotTo(MatchRegexp(`@\w|#\d|:\w+:|://|www\.`), "%s with %q", kind, text)
		}
	}
}

func TestOnlyARegressionMentionsItsOwner(t *testing.T) {
	g := NewWithT(t)
	g.Expect(rendered(t, render.AsMarkdown, shop{cases: 20, broken: 5}.results(t)["diff"])).To(ContainSubstring("**Owners:** @shop/logistics\n"))
	g.Expect(rendered(t, render.AsMarkdown, shop{cases: 20}.results(t)["gate"])).NotTo(ContainSubstring("@"))
}

func TestMarkdownFitsAComment(t *testing.T) {
	g := NewWithT(t)
	results := shop{cases: 300, broken: 150, text: strings.Repeat("退*", 200)}.results(t)
	arms := &results["comparison"].Comparison.Arms
	for range 60 {
		*arms = append(*arms, (*arms)[1])
	}
	for kind, r := range results {
		g.Expect(len(rendered(t, render.AsMarkdown, r))).To(BeNumerically("<=", 65536), kind)
	}
	g.Expect(rendered(t, render.AsMarkdown, results["gate"])).To(And(HavePrefix("### ❌ **REGRESSED**"), ContainSubstring("Broken cases (151)"), ContainSubstring("more; the HTML")))
}

type junit struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Class   string `xml:"classname,attr"`
		Name    string `xml:"name,attr"`
		Failure string `xml:"failure"`
	} `xml:"testsuite>testcase"`
}

func parseJUnit(t *testing.T, r render.Result) (report junit) {
	NewWithT(t).Expect(xml.Unmarshal([]byte(rendered(t, render.AsJUnit, r)), &report)).To(Succeed())
	return report
}

func TestAGatesJUnitFailsOnlyForRegressions(t *testing.T) {
	g := NewWithT(t)
	results := shop{cases: 40, broken: 1}.results(t)
	g.Expect(results["diff"].Diff.Broken).To(HaveLen(2))
	g.Expect(parseJUnit(t, results["diff"]).Failures).To(BeZero())
	g.Expect(parseJUnit(t, results["run"]).Failures).To(Equal(2))

	gate := shop{cases: 20, broken: 5}.results(t)["gate"]
	report := parseJUnit(t, gate)
	g.Expect(report.Failures).To(Equal(len(gate.Diff.Findings)))
	g.Expect(report.Cases).To(ContainElement(And(HaveField("Name", "track"), HaveField("Failure", ContainSubstring("+ Use for any parcel.")))))
}

func TestJUnitNamesStayDistinctInGitLab(t *testing.T) {
	r := render.Result{Blame: &reports.Blame{Culprits: []reports.Culprit{{Skill: "退款"}, {Skill: "发货"}, {Skill: "a_b"}, {Skill: "a-b"}, {Skill: "a-b"}}}}
	keys, unseen := map[string]bool{}, regexp.MustCompile(`[^0-9A-Za-z]`)
	for _, c := range parseJUnit(t, r).Cases {
		keys[unseen.ReplaceAllString(c.Class+c.Name, "-")] = true
	}
	NewWithT(t).Expect(keys).To(HaveLen(6))
}

func TestMarkupStaysTextForPrograms(t *testing.T) {
	g := NewWithT(t)
	for kind, r := range (shop{cases: 20, broken: 5, text: markup}).results(t) {
		for _, format := range render.Formats {
			out := rendered(t, render.Format(format), r)
			g.Expect(regexp.MustCompile(`(?m)^\s*::.*|##\[.*|\x1b`).FindString(out)).To(BeEmpty(), "%s as %s", kind, format)
		}
		g.Expect(json.Valid([]byte(rendered(t, render.AsJSON, r)))).To(BeTrue())
		g.Expect(strings.Count(rendered(t, render.AsHTML, r), "<img")).To(BeZero(), kind)
		report := parseJUnit(t, r)
		g.Expect(report.Cases).To(HaveLen(report.Tests))

		table, marked := strings.CutPrefix(rendered(t, render.AsCSV, r), "\ufeff")
		records, err := csv.NewReader(strings.NewReader(table)).ReadAll()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(marked).To(BeTrue())
		g.Expect(records).To(HaveLen(1 + map[string]int{"run": 20, "diff": 20, "gate": 20, "comparison": 20, "blame": 2, "trend": 13}[kind]))
		g.Expect(records).To(HaveEach(HaveEach(Not(MatchRegexp(`(^|;)\s*[=+\-@]`)))), kind)

		var out strings.Builder
		g.Expect(render.Annotate(&out, r, func(file string) string { return file })).To(Succeed())
		for line := range strings.Lines(out.String()) {
			g.Expect(line).To(MatchRegexp(`^::error (file=[^:,]+,line=3,)?title=[^:,]+::[^\r\x1b]+\n$`))
		}
	}
}
