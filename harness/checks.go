package harness

import (
	"cmp"
	"fmt"
	"slices"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/reports/runfile"
)

// checkMocks warns of a result that would fail the case whatever the model did.
func (s *session) checkMocks(c *datasets.Case) {
	for _, name := range c.Subjects() {
		skill := c.Library(s.library).Get(name)
		if skill == nil || c.Results[name] == nil || c.OnlyForbids() || slices.Contains(c.Tags, datasets.Observed) {
			continue
		}
		last := source.FromJSON(c.Results[name])
		if steps := last.Get("$sequence").Each(); len(steps) == 1 || len(steps) > 1 && steps[0].Get("$error") != nil {
			last = steps[len(steps)-1]
		} else if len(steps) > 1 {
			last = steps[0]
		}
		schema, _ := skills.Compile(skill.Output)
		if last.Get("$error") != nil {
			s.warn(fmt.Sprintf("%s: %s is expected but only ever fails, so the case cannot complete", c.Pos, name))
		} else if err := schema.Check(cmp.Or(last.Get("$equals"), last)); err != nil {
			s.warn(fmt.Sprintf("%s: the result of %s does not fit its output_schema, so the case cannot complete: %v", c.Pos, name, err))
		}
	}
}

// checkCases refuses the cases that these settings could not score.
func (s *session) checkCases() error {
	var problems source.Problems
	rubrics := 0
	for _, c := range s.cases {
		switch library := c.Library(s.library); {
		case library == nil:
			problems.Add(c.Pos, "the case has no skills to choose from; give --skills")
		case c.Direct() && !slices.Contains(s.executor.names, c.Skill[0]) && s.Replay == "":
			problems.Add(c.Pos, "the case tests %s alone, which needs the skill to really run; bind it under execute in skilleval.yaml, or name it with --run-tool", c.Skill[0])
		case s.Judge == "" && s.Model != runfile.Lexical && c.NeedsJudge():
			problems.Add(c.Pos, "the case uses $judge; give --judge MODEL")
		case s.Judge == "" && len(c.Rubrics) > 0:
			rubrics++
		}
		s.checkMocks(c)
		for _, call := range c.Expected() {
			if skill := c.Library(s.library).Get(call.Skill[0]); len(call.Skill) == 1 && skill != nil && skill.Disabled {
				s.warn(fmt.Sprintf("%s: %s is disabled, so the case can only fail", c.Pos, skill.Name))
			}
		}
	}
	if rubrics > 0 {
		s.header.Notes = append(s.header.Notes, fmt.Sprintf("the rubrics of %d cases do not apply without --judge", rubrics))
	}
	return problems.Err()
}
