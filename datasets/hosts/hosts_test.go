package hosts

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

func many(n int, description string) []*skills.Skill {
	list := make([]*skills.Skill, n)
	for i := range list {
		list[i] = &skills.Skill{Name: fmt.Sprintf("s%03d", i), Description: description}
	}
	return list
}

// The counts are those that Claude Code 2.1.358 sent to a scripted server.
func TestClaudeCodeKeepsWhatFits(t *testing.T) {
	for _, c := range []struct {
		model, description string
		skills, kept       int
	}{
		{"claude-haiku-4-5", strings.Repeat("x", 400), 40, 3},
		{"claude-haiku-4-5", strings.Repeat("字", 400), 100, 1},
		{"claude-opus-5-6", strings.Repeat("字", 400), 100, 28},
		{"claude-sonnet-4-6", strings.Repeat("x", 100), 300, 0},
		{"claude-sonnet-4-6[1m]", strings.Repeat("x", 100), 300, 300},
		{"claude-opus-4-7", strings.Repeat("x", 100), 300, 211},
		{"gpt-4o-mini", strings.Repeat("x", 100), 300, 211},
	} {
		listing := ClaudeCode(c.model).List(many(c.skills, c.description))
		g := NewWithT(t)
		g.Expect(listing.With(Whole)).To(HaveLen(c.kept), c.model)
		g.Expect(listing.With(NameOnly)).To(HaveLen(c.skills-c.kept), c.model)
	}
}

func TestWhatEachHostLists(t *testing.T) {
	g := NewWithT(t)
	offered := []*skills.Skill{
		{Name: "long", Description: strings.Repeat("字", 2000)},
		{Name: "b", Description: "One\n\ntwo.", WhenToUse: "Often.", CodexManual: true},
		{Name: "Manual", Description: "By hand.", Manual: true},
		{Name: "z", Description: "Moved.", Pos: source.Pos{File: "skills/a/SKILL.md"}},
	}
	text, listed := ClaudeCode("").List(offered).Text()
	g.Expect(text).To(Equal("- z (a): Moved.\n- b: One two. - Often.\n- long: " + strings.Repeat("字", 1535) + "…\n"))
	g.Expect(listed).To(Equal([]string{"z", "b", "long"}))

	text, _ = Codex().List(append(offered, &skills.Skill{Name: strings.Repeat("n", 65)})).Text()
	g.Expect(text).To(Equal("- Manual\n- long\n- z\n"))
}

func TestCodexDropsTrailingSkills(t *testing.T) {
	offered := many(700, "x")
	for _, s := range offered {
		s.Name += "x"
	}
	NewWithT(t).Expect(Codex().List(offered).With(Unlisted)).To(Equal(offered[598:]))
}
