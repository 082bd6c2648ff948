package render

import (
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets/words"
	"skilleval/reports"
	"skilleval/reports/stats"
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
	for _, m := range changeRows(d) {
		if m.N > 0 {
			rows = append(rows, []string{m.Title, m.Was, m.Is, m.Shown})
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
	t.footer(Result{Diff: d})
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
	moves := movesOf(d, kind)
	if len(moves) == 0 {
		return
	}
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
	t.line("\nWhat differs")
	for _, text := range otherDifferences(d, t.list) {
		t.line("  %s", text)
	}
	edits := textEdits(d)
	for _, e := range edits[:t.cut(len(edits))] {
		t.line("  %s", e.Label())
		t.sentences(e.Before, e.After)
	}
	t.more(len(edits))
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
	t.blame(b)
	t.footer(Result{Blame: b})
	return t.err
}

func (t *Text) blame(b *reports.Blame) {
	t.line("%s", b.Text)
	for i, c := range b.Culprits {
		if i > 0 && b.Culprits[i-1].Group == c.Group {
			t.line("  only together with")
		}
		t.line("  %s", strings.TrimSpace(fmt.Sprint(c.Pos)+"  "+culpritLabel(c)))
		t.sides("  ", c.Removed, c.Added)
		t.line("    %s", culpritEvidence(c))
		t.line("    Cases: %s", t.list(c.Cases))
	}
	for _, text := range blameRest(b, t.list) {
		t.line("  %s", text)
	}
}

// Comparison writes one table of every arm.
func (t *Text) Comparison(c *reports.Comparison) error {
	for _, arm := range c.Arms[1:] {
		if t.findings(arm.Diff, arm.Label+": "); arm.Diff.Blame != nil {
			t.blame(arm.Diff.Blame)
		}
	}
	t.table("l", comparisonRows(c))
	t.line("  %s", comparisonLegend(c))
	for _, arm := range c.Arms[1:] {
		if len(c.Arms) > 2 {
			t.line("\n%s against %s", arm.Label, c.Arms[0].Label)
		}
		t.moves(arm.Diff, reports.Broken, "Broken")
		t.moves(arm.Diff, reports.Fixed, "Fixed")
		t.differences(arm.Diff)
	}
	t.footer(Result{Comparison: c})
	return t.err
}
