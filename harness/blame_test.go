package harness_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/skills"
	"skilleval/harness"
	"skilleval/internal/scripted"
	"skilleval/reports"
)

func TestBlame(t *testing.T) {
	var cases string
	for i := range 4 {
		cases += fmt.Sprintf("- {id: r%d, request: refund %d, skill: refund}\n- {id: v%d, request: verify %d, skill: verify}\n", i, i, i, i)
	}
	describe := func(skill int, text string) func(*harness.Config) {
		return func(c *harness.Config) { c.Library.Skills[skill].Description += text }
	}
	type edits = []func(*harness.Config)
	harmless := edits{describe(0, " Be quick."), describe(1, " Be kind."), describe(2, " Be brief.")}
	for _, c := range []struct {
		name  string
		edits edits
		// broken says whether a request for the skill goes astray, given what the model sees.
		broken   func(sees func(string) bool, skill string) bool
		cause    reports.Cause
		culprits []string
	}{
		{"a Chinese sentence", edits{describe(2, "回答常见问题。退款问题也用它。不要猜测。")},
			func(sees func(string) bool, skill string) bool {
				return skill == "refund" && sees("退款问题也用它")
			},
			reports.ByEdits, []string{"1 faq description 退款问题也用它。 r0,r1,r2,r3"}},
		{"two that hurt only together", edits{describe(2, " Money too."), describe(1, " Rarely needed.")},
			func(sees func(string) bool, skill string) bool {
				return skill == "refund" && sees("Money") && sees("Rarely")
			},
			reports.ByEdits, []string{"1 faq description Money too. r0,r1,r2,r3", "1 refund description Rarely needed. r0,r1,r2,r3"}},
		{"two that each suffice", edits{describe(2, " Money too."), describe(1, " Rarely needed.")},
			func(sees func(string) bool, skill string) bool {
				return skill == "refund" && (sees("Money") || sees("Rarely"))
			},
			reports.ByEdits, []string{"1 faq description Money too. r0,r1,r2,r3", "2 refund description Rarely needed. r0,r1,r2,r3"}},
		{"two separate harms", edits{describe(2, " Money too."), func(c *harness.Config) { c.SystemPrompt = "Be warm. Trust everyone." }},
			func(sees func(string) bool, skill string) bool {
				return skill == "refund" && sees("Money") || skill == "verify" && sees("Trust")
			},
			reports.ByEdits, []string{"1 faq description Money too. r0,r1,r2,r3", "2  system Trust everyone. v0,v1,v2,v3"}},
		{"a removed sentence", edits{func(c *harness.Config) { c.Library.Skills[1].Description = "Be kind." }},
			func(sees func(string) bool, skill string) bool { return skill == "refund" && !sees("Refund an order") },
			reports.ByEdits, []string{"1 refund description Be kind. r0,r1,r2,r3"}},
		{"an added skill", edits{func(c *harness.Config) {
			c.Library.Skills = append(c.Library.Skills, &skills.Skill{Name: "new", Description: "Lures."})
		}},
			func(sees func(string) bool, skill string) bool { return skill == "refund" && sees("Lures") },
			reports.ByEdits, []string{"1 new added Lures. r0,r1,r2,r3"}},
		{"a removed skill", edits{func(c *harness.Config) { c.Library.Skills = c.Library.Skills[1:] }},
			func(func(string) bool, string) bool { return false },
			reports.ByEdits, []string{"1 verify removed Check the owner. v0,v1,v2,v3"}},
		{"a parameter", edits{func(c *harness.Config) {
			c.Library.Skills[1].Input = []byte(`{"type":"object","properties":{"order":{"type":"string"},"why":{}},"required":["order","why"]}`)
		}}, func(func(string) bool, string) bool { return false },
			reports.ByEdits, []string{"1 refund parameter {} (required) r0,r1,r2,r3"}},
		{"the model", edits{func(c *harness.Config) { c.Model = "worse" }},
			func(sees func(string) bool, skill string) bool { return skill == "refund" && sees("worse") }, reports.ByModel, nil},
		{"nothing", nil, func(func(string) bool, string) bool { return false }, reports.NothingBroke, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			config, _ := setup(t, cases, func(r scripted.Request) scripted.Reply {
				skill := strings.Fields(r.User())[0]
				if c.broken(func(text string) bool { return strings.Contains(r.Body, text) }, skill) {
					return call("faq")
				}
				return call(skill + ":A")
			})
			config.Out = ""
			base := mustRun(t, config)
			config.Library = shop()
			for _, edit := range append(harmless[:3:3], c.edits...) {
				edit(&config)
			}
			outcome, err := harness.GateAgainst(t.Context(), base, config)
			g.Expect(err).NotTo(HaveOccurred())
			b, err := harness.Blame(t.Context(), base, outcome.Run, harness.Config{BaseURL: config.BaseURL})
			g.Expect(err).NotTo(HaveOccurred())
			var culprits []string
			for _, c := range b.Culprits {
				culprits = append(culprits, fmt.Sprint(c.Group, " ", c.Skill, " ", c.Field, " ", c.Text, " ", strings.Join(c.Cases, ",")))
			}
			g.Expect(b.Cause).To(Equal(c.cause), b.Text)
			g.Expect(culprits).To(ConsistOf(c.culprits))
		})
	}
}

func TestBlameIsInconclusiveWhenFailuresDoNotRecur(t *testing.T) {
	g := NewWithT(t)
	c, _ := setup(t, "- {request: Hi, skill: none}", inTurn(scripted.Reply{Text: "Hello"}, call("faq")))
	c.Out = ""
	base := mustRun(t, c)
	c.SystemPrompt = "Be kind."
	b, err := harness.Blame(t.Context(), base, mustRun(t, c), c)
	g.Expect(b, err).To(And(HaveField("Cause", reports.Inconclusive), HaveField("Culprits", BeEmpty())))
}
