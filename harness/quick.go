package harness

import (
	"context"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/replay/routing"
	"skilleval/reports"
)

const (
	// rivals is how many skills are tried early for each edited one.
	rivals = 3
	// A wave smaller than this would leave most connections idle.
	leastWave = 8
)

// waves orders the cases for --quick: the edited skills and their likeliest rivals, one skill
// after another, and then all the rest.
func (t *trials) waves() [][]*datasets.Case {
	cases := t.candidates[0].cases
	bySkill := map[string][]*datasets.Case{}
	var documents []*skills.Skill
	for _, c := range cases {
		name := firstSubject(c)
		if bySkill[name] == nil {
			documents = append(documents, &skills.Skill{Name: name})
		}
		bySkill[name] = append(bySkill[name], c)
	}
	// An edit draws the cases that share its words, so a skill stands here for its cases too.
	for _, d := range documents {
		if s := t.base.Library.Get(d.Name); s != nil {
			d.Description = s.Summary()
		}
		for _, c := range bySkill[d.Name] {
			d.Keywords = append(d.Keywords, c.Request)
		}
	}
	order := t.suspects(skills.NewLibrary(documents...))
	var waves [][]*datasets.Case
	var wave []*datasets.Case
	for _, name := range order {
		if wave = append(wave, bySkill[name]...); len(wave) >= leastWave {
			waves, wave = append(waves, wave), nil
		}
		delete(bySkill, name)
	}
	if wave != nil {
		waves = append(waves, wave)
	}
	if rest := slices.DeleteFunc(slices.Clone(cases), func(c *datasets.Case) bool { return bySkill[firstSubject(c)] == nil }); len(rest) > 0 {
		waves = append(waves, rest)
	}
	return waves
}

// suspects lists the edited skills, then each one's closest rival, and so on. A name may repeat.
func (t *trials) suspects(documents *skills.Library) []string {
	var ranks [rivals + 1][]string
	var index routing.BM25
	for _, s := range t.candidates {
		for _, e := range skills.Edits(t.base.Library, s.library) {
			if e.Field == skills.Metadata || e.Field == skills.Order {
				continue
			}
			ranks[0] = append(ranks[0], e.Skill)
			// What is new counts twice.
			query := e.Skill + " " + e.After
			for _, change := range sentenceChanges(e.Before, e.After) {
				query += " " + change.After
			}
			ranking, _ := index.Rank(context.Background(), documents, query)
			place := 1
			for _, c := range ranking {
				if c.Skill != e.Skill && c.Score > 0 && place <= rivals {
					ranks[place], place = append(ranks[place], c.Skill), place+1
				}
			}
		}
	}
	// A skill that lost cases to an edited one before is the likeliest rival of all.
	for _, e := range t.base.Entries {
		for _, trial := range e.Trials {
			if len(e.Skills) > 0 && trial.Took() != "" && slices.Contains(ranks[0], trial.Took()) {
				ranks[1] = append(ranks[1], e.Skills[0])
			}
		}
	}
	return slices.Concat(ranks[:]...)
}

// regressed reports whether the trials so far confirm a regression in every candidate.
func (t *trials) regressed() bool {
	return !slices.ContainsFunc(t.candidates, func(s *session) bool {
		return !reports.Confirmed(t.base, s.writer.Run, s.Options())
	})
}

func firstSubject(c *datasets.Case) string {
	return strings.Join(c.Subjects()[:min(1, len(c.Subjects()))], "")
}
