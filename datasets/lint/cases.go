package lint

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/hosts"
	"skilleval/datasets/source"
)

const fewestCases = 3

// coverage reports skills, and the choice of none, that the cases hardly test.
func (c *checker) coverage() {
	cases := c.Input.Cases
	if len(cases) == 0 {
		if len(c.CaseProblems) == 0 {
			c.Notes = append(c.Notes, "no cases were checked; give --cases")
		}
		return
	}
	counts, abstains := map[string]int{}, false
	for _, one := range cases {
		// A trigger test's should_trigger: false serves the purpose of a none case.
		abstains = abstains || len(one.Expected()) == 0
		if !one.OnlyForbids() && one.Skills == nil {
			for _, name := range one.Subjects() {
				counts[name]++
			}
		}
	}
	if !abstains {
		c.add(Finding{Severity: Warning, Rule: "no-none-case", Pos: cases[0].Pos}, "no case has skill: none, so a skill that fires on everything would pass")
	}
	for _, s := range c.Library.Enabled() {
		if n := counts[s.Name]; n < fewestCases {
			c.add(about(Warning, "few-cases", s), "%s is expected in %d of the cases; give it at least %d", s.Name, n, fewestCases)
		}
	}
}

// contradictions reports a request that two cases label so that one of them must fail.
func (c *checker) contradictions() {
	earlier := map[string][]*datasets.Case{}
	for _, one := range c.Input.Cases {
		if one.Direct() || one.Request == "" {
			continue
		}
		request := strings.ToLower(strings.Join(strings.Fields(one.Request), " "))
		key := source.Digest(request, string(source.Encode(one.History)), one.Date, one.Skills.Digest())
		if i := slices.IndexFunc(earlier[key], func(other *datasets.Case) bool { return !reconcilable(one, other) }); i >= 0 {
			other, f := earlier[key][i], Finding{Severity: Warning, Rule: "conflicting-cases", Pos: one.Pos}
			// A model can tell other spelling apart, and other results may call for other skills.
			if one.Request == other.Request && len(one.Results)+len(other.Results) == 0 {
				f.Severity = Error
			}
			c.add(f, "this request expects %s, but at %s it expects %s; if either is right, list both under skill", label(one), other.Pos, label(other))
		}
		if !slices.ContainsFunc(earlier[key], func(other *datasets.Case) bool { return label(other) == label(one) }) {
			earlier[key] = append(earlier[key], one)
		}
	}
}

func label(c *datasets.Case) string {
	if c.OnlyForbids() {
		return "anything but " + strings.Join(c.Never, " or ")
	}
	parts := []string{strings.Join(c.Skill, " or ")}
	for _, call := range c.Calls {
		parts = append(parts, strings.Join(call.Skill, " or "))
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
}

// reconcilable reports whether one choice of skills may pass both cases. When in doubt, it does.
func reconcilable(a, b *datasets.Case) bool { return tolerates(a, b) && tolerates(b, a) }

// tolerates reports whether a can pass when the calls that b needs are made.
func tolerates(a, b *datasets.Case) bool {
	permitted := func(name string) bool {
		if a.OnlyForbids() {
			return !slices.Contains(a.Never, name)
		}
		return slices.Contains(a.Allow, name) || slices.ContainsFunc(a.Expected(), func(call datasets.Call) bool { return slices.Contains(call.Skill, name) })
	}
	return b.MayAbstain() || !slices.ContainsFunc(b.Expected(), func(call datasets.Call) bool { return !slices.ContainsFunc(call.Skill, permitted) })
}

// notInToolName matches what an application must replace before it offers a skill as a tool.
var notInToolName = regexp.MustCompile(`[./: ]`)

// unused reports the skills that recorded traffic never used.
func (c *checker) unused() {
	if c.Used == nil {
		return
	}
	total := 0
	var idle []Finding
	for _, s := range c.Library.Enabled() {
		uses := cmp.Or(c.Used[s.Name], c.Used[hosts.Folder(s)], c.Used[notInToolName.ReplaceAllString(s.Name, "_")])
		if total += uses; uses == 0 {
			idle = append(idle, about(Warning, "unused", s))
		}
	}
	for _, f := range idle {
		c.add(f, "%s is never used in the recorded traffic", f.Skill)
	}
	c.Notes = append(c.Notes, fmt.Sprintf("uses of this library's skills in the recorded traffic: %d", total))
}
