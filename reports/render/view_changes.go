package render

import (
	"cmp"
	"fmt"
	"slices"

	"skilleval/datasets/skills"
	"skilleval/reports"
)

// movesOf lists the cases that moved one way, those that a finding names first.
func movesOf(d *reports.Diff, kind reports.MoveKind) []reports.Move {
	named := map[string]int{}
	for _, f := range d.Findings {
		for _, id := range f.Cases {
			if f.Scope != reports.OfSuite {
				named[id] = 1
			}
		}
	}
	moves := slices.DeleteFunc(slices.Clone(d.Moves), func(m reports.Move) bool { return m.Kind != kind })
	slices.SortStableFunc(moves, func(a, b reports.Move) int { return named[b.ID] - named[a.ID] })
	return moves
}

func culpritLabel(c reports.Culprit) string {
	return skills.Edit{Skill: c.Skill, Field: c.Field, Parameter: c.Parameter}.Label()
}

func culpritEvidence(c reports.Culprit) string {
	return fmt.Sprintf("Fresh trials passed: %d of %d with it, %d of %d with it undone.", c.With.Passes, c.With.Trials, c.Without.Passes, c.Without.Trials)
}

// blameRest says what the culprits do not account for.
func blameRest(b *reports.Blame, few func([]string) string) (list []string) {
	if len(b.Model) > 0 {
		list = append(list, "Failing even with every edit undone: "+few(b.Model))
	}
	if len(b.Unexplained) > 0 {
		list = append(list, "Not explained: "+few(b.Unexplained))
	}
	return list
}

// textEdits lists the edits to the system prompt and to the skills.
func textEdits(d *reports.Diff) (edits []skills.Edit) {
	for _, c := range d.Settings {
		if c.Name == reports.SystemPrompt {
			edits = append(edits, skills.Edit{Field: c.Name, Before: c.Base, After: c.Candidate})
		}
	}
	return append(edits, d.Edits...)
}

// otherDifferences lists what differs between two runs besides textEdits.
func otherDifferences(d *reports.Diff, few func([]string) string) (list []string) {
	for _, c := range d.Settings {
		if c.Name != reports.SystemPrompt {
			list = append(list, fmt.Sprintf("%s: %s → %s", c.Name, cmp.Or(c.Base, "default"), cmp.Or(c.Candidate, "default")))
		}
	}
	for i, ids := range [][]string{d.Added, d.Removed, d.Changed} {
		if len(ids) > 0 {
			list = append(list, fmt.Sprintf("%s %s, and left out: %s", reports.Plural(len(ids), "case"), []string{"added", "removed", "changed"}[i], few(ids)))
		}
	}
	if len(list)+len(textEdits(d)) == 0 {
		return []string{"Nothing: the model's name, the settings, the skills and the cases are the same in both runs."}
	}
	return list
}

func (r Result) culprits() (list []reports.Culprit) {
	if r.Blame != nil {
		return r.Blame.Culprits
	}
	for _, d := range r.diffs() {
		if d.Blame != nil {
			list = append(list, d.Blame.Culprits...)
		}
	}
	return list
}
