package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/datasets/words"
	"skilleval/reports"
	"skilleval/reports/stats"
	"skilleval/scorers"
)

// Conclusion explains a verdict that has no finding to speak for it.
func Conclusion(d *reports.Diff) string {
	if d.Verdict == reports.NoVerdict {
		return d.Undecided
	}
	return "no change beyond chance in " + reports.Plural(d.Paired, "case")
}

// Sensitivity says what an unchanged verdict could have missed.
func Sensitivity(d *reports.Diff) string {
	return fmt.Sprintf("A drop of less than %.1f points, spread over the suite, could have been missed.", 100*d.Detectable)
}

// Diff writes the verdict, then its cause, then the detail.
func (t *Text) Diff(d *reports.Diff) error {
	t.findings(d, "")
	if d.Blame != nil {
		t.line("")
		t.blame(d.Blame)
	}
	rows := [][]string{{"metric", "baseline", "candidate", "change [95% interval]"}}
	for _, m := range d.Declared {
		c, ok := d.Metrics[m.Name]
		// What a run paid depends on what happened to be cached, so the uncached cost is compared.
		if _, uncached := d.Metrics[scorers.UncachedCost]; ok && (m.Name != scorers.Cost || !uncached) && (m.Name != scorers.Repeated || c.Base+c.Candidate > 0) {
			rows = append(rows, []string{reports.Title(m), reports.Format(m, c.Base), reports.Format(m, c.Candidate), reports.FormatChange(m, c)})
		}
	}
	if len(rows) > 1 {
		t.table("lrrl", rows)
	}
	t.moves(d, reports.Broken, "Broken")
	t.moves(d, reports.Fixed, "Fixed")
	if len(d.Flaky) > 0 {
		t.line("\nFlaky (%s): %s", reports.Thousands(len(d.Flaky)), t.list(d.Flaky))
	}
	t.differences(d)
	t.footer(d.Usage, nil, d.Notes, d.File)
	if d.Accepted != "" {
		t.line("Accepted: %s is now this run.", d.Accepted)
	}
	return t.err
}

func (t *Text) findings(d *reports.Diff, arm string) {
	if len(d.Findings) == 0 {
		t.line("%s  %s%s", t.verdict(d.Verdict), arm, Conclusion(d))
	}
	for _, f := range d.Findings[:t.cut(len(d.Findings))] {
		t.line("%s  %s%s", t.verdict(f.Verdict), arm, f.Text)
	}
	t.more(len(d.Findings))
	t.missed(d.Missed)
	if d.Verdict == reports.Regressed && d.Undecided != "" {
		t.line("  Cut short: %s.", d.Undecided)
	}
	if d.Verdict == reports.Unchanged {
		if t.line("  %s", Sensitivity(d)); len(d.TooFew) > 0 {
			t.line("  Too few passing cases or trials to tell for: %s", t.list(skillLabels(d.TooFew)))
		}
	}
}

// Tallies writes how often a case passed in each run.
func Tallies(base, candidate stats.Tally) string {
	return fmt.Sprintf("%d/%d → %d/%d", base.Passes, base.Trials, candidate.Passes, candidate.Trials)
}

func (t *Text) moves(d *reports.Diff, kind reports.MoveKind, heading string) {
	moves := slices.DeleteFunc(slices.Clone(d.Moves), func(m reports.Move) bool { return m.Kind != kind })
	if len(moves) == 0 {
		return
	}
	named := func(m reports.Move) int {
		if m.Critical || slices.ContainsFunc(m.Skills, func(name string) bool { return slices.Contains(d.Regressed, name) }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(moves, func(a, b reports.Move) int { return named(a) - named(b) })
	caveat := ""
	if !slices.ContainsFunc(moves, func(m reports.Move) bool { return m.Confirmed }) {
		caveat = ", on too few trials to rule out flukes"
	}
	t.line("\n%s (%s%s)", heading, reports.Thousands(len(moves)), caveat)
	n := len(moves)
	// A gate's confirmed breaks are its answer, so they are never cut.
	if kind != reports.Broken || d.Candidate.Baseline == "" {
		n = t.cut(n)
	}
	for _, m := range moves[:n] {
		if t.line("  %s  %s  %s", m.ID, Tallies(m.Base, m.Candidate), clip(m.Request, 70)); kind == reports.Broken && m.Why != "" {
			t.line("    %s", m.Why)
		}
	}
	if n < len(moves) {
		t.more(len(moves))
	}
}

func (t *Text) differences(d *reports.Diff) {
	if len(d.Settings)+len(d.Edits)+len(d.Added)+len(d.Removed)+len(d.Changed) == 0 {
		t.line("\nThe model's name, the settings, the skills and the cases are the same in both runs.")
		return
	}
	t.line("\nWhat differs")
	for _, c := range d.Settings {
		if c.Name == reports.SystemPrompt {
			t.line("  %s", c.Name)
			t.sentences(c.Base, c.Candidate)
		} else {
			t.line("  %s: %s → %s", c.Name, cmp.Or(c.Base, "default"), cmp.Or(c.Candidate, "default"))
		}
	}
	for _, e := range d.Edits[:t.cut(len(d.Edits))] {
		if e.Field == skills.Order {
			t.line("  the order of the skills")
			continue
		}
		t.line("  %s", e.Label())
		t.sentences(e.Before, e.After)
	}
	t.more(len(d.Edits))
	for i, ids := range [][]string{d.Added, d.Removed, d.Changed} {
		if len(ids) > 0 {
			t.line("  %s %s, and left out: %s", reports.Plural(len(ids), "case"), []string{"added", "removed", "changed"}[i], t.list(ids))
		}
	}
}

func (t *Text) sentences(before, after string) {
	changes := slices.DeleteFunc(words.AlignSentences(before, after), func(s words.Sentence) bool { return s.Same })
	for i, s := range changes {
		if i == 4 && !t.All {
			t.line("    … and %d more", len(changes)-i)
			break
		}
		t.sides("    ", clip(strings.TrimSpace(s.Before), 200), clip(strings.TrimSpace(s.After), 200))
	}
}

func (t *Text) sides(indent, removed, added string) {
	if removed != "" {
		t.line("%s- %s", indent, removed)
	}
	if added != "" {
		t.line("%s+ %s", indent, added)
	}
}

// Blame writes what blame found.
func (t *Text) Blame(b *reports.Blame) error {
	if t.blame(b); b.Calls > 0 {
		t.line("\nModel: %s", reports.Plural(b.Calls, "call"))
	}
	return t.err
}

func (t *Text) blame(b *reports.Blame) {
	t.line("%s", b.Text)
	for i, c := range b.Culprits {
		if i > 0 && b.Culprits[i-1].Group == c.Group {
			t.line("  only together with")
		}
		t.line("  %s", strings.TrimSpace(c.Pos.String()+"  "+skills.Edit{Skill: c.Skill, Field: c.Field, Parameter: c.Parameter}.Label()))
		t.sides("  ", c.Removed, c.Added)
		t.line("    fresh trials passed: %d of %d with it, %d of %d with it undone", c.With.Passes, c.With.Trials, c.Without.Passes, c.Without.Trials)
		t.line("    cases: %s", t.list(c.Cases))
	}
	if len(b.Model) > 0 {
		t.line("  Failing even with every edit undone: %s", t.list(b.Model))
	}
	if len(b.Unexplained) > 0 {
		t.line("  Not explained: %s", t.list(b.Unexplained))
	}
}

// Comparison writes one table of every arm.
func (t *Text) Comparison(c *reports.Comparison) error {
	for _, arm := range c.Arms[1:] {
		if t.findings(arm.Diff, arm.Label+": "); arm.Diff.Blame != nil {
			t.blame(arm.Diff.Blame)
		}
	}
	t.table("l", ComparisonRows(c))
	t.line("  * beyond chance, against %s; changes in rates are in points", c.Arms[0].Label)
	var notes []string
	for _, arm := range c.Arms[1:] {
		if len(c.Arms) > 2 {
			t.line("\n%s against %s", arm.Label, c.Arms[0].Label)
		}
		t.moves(arm.Diff, reports.Broken, "Broken")
		t.moves(arm.Diff, reports.Fixed, "Fixed")
		t.differences(arm.Diff)
	}
	for _, arm := range c.Arms {
		more := arm.Summary.Notes
		if arm.Diff != nil {
			more = arm.Diff.Notes
		}
		notes = append(notes, slices.DeleteFunc(slices.Clone(more), func(note string) bool { return slices.Contains(notes, note) })...)
	}
	t.footer(reports.Usage{}, nil, notes, "")
	for _, arm := range c.Arms {
		t.line("%s: %s", arm.Label, strings.TrimSuffix(UsageLine(arm.Summary.Usage)+"; "+arm.Summary.File, "; "))
	}
	return t.err
}

// ComparisonRows returns a comparison's table: a column for each arm, with * on real differences.
func ComparisonRows(c *reports.Comparison) [][]string {
	rows := [][]string{{"metric"}}
	for _, arm := range c.Arms {
		rows[0] = append(rows[0], arm.Label)
	}
	for _, m := range c.Arms[0].Summary.Run.Metrics {
		row, scale, shown := []string{reports.Title(m)}, 1.0, false
		if m.Unit == scorers.USD {
			row[0], scale = strings.Replace(row[0], "/case", "/1,000 requests", 1), 1000
		}
		for _, arm := range c.Arms {
			e, ok := arm.Summary.Metrics[m.Name]
			cell := reports.Format(m, scale*e.Value)
			if !ok && m.Unit != scorers.Rate && arm.Summary.Usage.Calls > 0 {
				cell = "unknown"
			} else if !ok {
				cell = notApplicable
			}
			if arm.Diff != nil && arm.Diff.Metrics[m.Name].N > 0 {
				if cell += "  " + reports.FormatChange(m, arm.Diff.Metrics[m.Name]); isReal(arm.Diff, m, len(c.Arms)-1) {
					cell += " *"
				}
			}
			row = append(row, cell)
			shown = shown || m.Name == scorers.Cost && cell == "unknown" || ok && !redundant(m, e.Value, arm.Summary.Metrics[scorers.Cost].Value)
		}
		if shown {
			rows = append(rows, row)
		}
	}
	wins, losses := []string{"wins on", ""}, []string{"loses on", ""}
	for _, arm := range c.Arms[1:] {
		wins = append(wins, cmp.Or(strings.Join(skillLabels(arm.Diff.Improved), ", "), "-"))
		losses = append(losses, cmp.Or(strings.Join(skillLabels(arm.Diff.Regressed), ", "), "-"))
	}
	return append(rows, wins, losses)
}

// isReal reports whether a change stands up to the number of comparisons in the table.
func isReal(d *reports.Diff, m scorers.Metric, arms int) bool {
	return d.Undecided == "" && d.Metrics[m.Name].P < reports.DefaultAlpha/float64(arms*len(d.Metrics)) ||
		slices.ContainsFunc(d.Findings, func(f reports.Finding) bool { return f.Metric == m.Name && f.Scope == reports.OfSuite })
}
