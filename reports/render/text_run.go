package render

import (
	"cmp"
	"fmt"
	"strings"

	"skilleval/reports"
	"skilleval/scorers"
)

const notApplicable = "n/a"

// core are the metrics that every table shows, even where they do not apply.
var core = []string{scorers.Routing, scorers.Params, scorers.Completion, scorers.Pass}

// Headline says in one line what a run was and how it did.
func Headline(s *reports.Summary) string {
	word := "pass"
	if s.Observed == s.Cases {
		word = "agreement with the recording"
	}
	what := reports.Plural(s.Cases, "case")
	if s.Run.Repeats > 1 {
		what += fmt.Sprintf(" × %d repeats", s.Run.Repeats)
	}
	if n := len(s.Run.Library.Enabled()); n > 0 {
		what += ", " + reports.Plural(n, "skill")
	}
	what += ", " + s.Model
	if mode := cmp.Or(s.Run.Settings.Host, s.Run.Settings.Mode); mode != "" {
		what += " (" + mode + ")"
	}
	if e, ok := s.Metrics[scorers.Pass]; ok {
		return fmt.Sprintf("%s %s: %s", reports.Percent(e.Value), word, what)
	}
	return what
}

// Summary writes a run.
func (t *Text) Summary(s *reports.Summary) error {
	if s.Undecided != "" {
		t.line("%s  %s", t.verdict(reports.NoVerdict), s.Undecided)
	}
	t.missed(s.Missed)
	t.line("%s", Headline(s))
	rows := [][]string{{"metric", "value", "95% interval", "cases", ""}}
	for _, m := range metricRows(s) {
		rows = append(rows, []string{m.Title, m.Shown, m.Interval, strings.TrimPrefix(reports.Thousands(m.N), "0"), m.Note})
	}
	t.table("lrlrl", rows)
	t.groups("skill", s, s.Skills)
	t.groups("tag", s, s.Tags)
	if len(s.Confusion) > 0 {
		rows = [][]string{{"expected", "went to", "cases"}}
		for _, c := range s.Confusion[:t.cut(len(s.Confusion))] {
			rows = append(rows, []string{reports.SkillLabel(c.Expected), reports.SkillLabel(c.Got), reports.Thousands(c.Cases)})
		}
		t.table("llr", rows)
		t.more(len(s.Confusion))
	}
	t.failures(s)
	t.footer(Result{Summary: s})
	return t.err
}

func title(m scorers.Metric, observed bool) string {
	if m.Name == scorers.Pass && observed {
		return "agreement"
	}
	return reports.Title(m)
}

// redundant reports whether a metric would only repeat another row, or say nothing.
func redundant(m scorers.Metric, value, cost float64) bool {
	return m.Name == scorers.UncachedCost && reports.Dollars(value) == reports.Dollars(cost) || m.Name == scorers.Repeated && value == 0
}

func skillLabels(names []string) []string {
	labels := make([]string, len(names))
	for i, name := range names {
		labels[i] = reports.SkillLabel(name)
	}
	return labels
}

func (t *Text) missed(levels []string) {
	for _, text := range levels {
		t.line("%s  %s", t.paint("MISSED", reports.Regressed), text)
	}
}

// groups writes a row for each skill or tag, the worst first.
func (t *Text) groups(heading string, s *reports.Summary, groups map[string]reports.Estimates) {
	if len(groups) == 0 {
		return
	}
	table, flagged := summaryGroups(s, heading, groups), false
	rows := [][]string{{heading, "cases"}}
	for _, title := range table.Titles {
		rows[0] = append(rows[0], title+"  ")
	}
	rows[0] = append(rows[0], "95% interval of "+passTitle(s.Observed == s.Cases))
	for _, group := range table.Rows[:t.cut(len(table.Rows))] {
		row := []string{group.Label, reports.Thousands(group.Cases)}
		for _, cell := range group.Cells {
			if row = append(row, cell.Shown+"  "); cell.Unhealthy {
				row[len(row)-1], flagged = cell.Shown+" !", true
			}
		}
		interval := ""
		if pass, scored := groups[group.Name][scorers.Pass]; scored {
			interval = fmt.Sprintf("[%.0f%%, %.0f%%]", 100*pass.Low, 100*pass.High)
		}
		rows = append(rows, append(row, interval))
	}
	t.table("l"+strings.Repeat("r", len(table.Titles)+1)+"l", rows)
	if t.more(len(table.Rows)); flagged && heading == "skill" {
		t.line("  ! short of the healthy level")
	}
}

func (t *Text) failures(s *reports.Summary) {
	if len(s.Failures) > 0 {
		t.line("\nFailed (%s)", reports.Thousands(len(s.Failures)))
	}
	for _, f := range s.Failures[:t.cut(len(s.Failures))] {
		share := ""
		if f.Trials > 1 {
			share = fmt.Sprintf(" (failed %d of %d)", f.Fails(), f.Trials)
		}
		t.line("  %s%s  %s", f.ID, share, clip(f.Request, 80))
		t.line("    %s", f.Why)
	}
	if t.more(len(s.Failures)); s.Errors > 0 {
		t.line("\nUnscored (%s)", reports.Plural(s.Errors, "trial"))
	}
	for _, u := range s.Unscored[:min(len(s.Unscored), 5)] {
		t.line("  %s× %s (such as case %s)", reports.Thousands(u.Trials), u.Error, u.Case)
	}
}

// UsageLine says what some calls took and cost.
func UsageLine(u reports.Usage) string {
	text := reports.Plural(u.Calls, "call")
	if u.Uncounted < u.Calls {
		text += ", " + reports.Thousands(u.Input) + " tokens in"
		if u.Cached > 0 {
			text += " (" + reports.Thousands(u.Cached) + " cached)"
		}
		text += ", " + reports.Thousands(u.Output) + " out"
	}
	if u.Spent != nil && u.Reused < u.Calls {
		text += ", " + reports.Dollars(*u.Spent) + " spent"
	}
	return text
}

func (t *Text) footer(r Result) {
	for i, text := range r.footnotes() {
		if i == 0 {
			t.line("")
		}
		t.line("%s", text)
	}
}

// Plan writes a dry run's estimate.
func (t *Text) Plan(p *reports.Plan) error {
	cost := "unknown, as a model has no price"
	if p.Cost != nil {
		cost = "about " + reports.Dollars(*p.Cost) + " with nothing cached"
	}
	t.line("Dry run: nothing was called or written.")
	t.line("  trials  %s", reports.Thousands(p.Trials))
	if p.Reused > 0 {
		t.line("          %s of them from the recording", reports.Thousands(p.Reused))
	}
	if p.Further > 0 {
		t.line("          and about %s more, depending on the results", reports.Thousands(p.Further))
	}
	if p.Note != "" {
		t.line("Note: %s.", p.Note)
		return t.err
	}
	t.line("  calls   %s", reports.Thousands(int(p.Calls)))
	t.line("  tokens  about %s in and %s out; a reasoning model writes far more", reports.Thousands(int(p.Input)), reports.Thousands(int(p.Output)))
	t.line("  cost    %s", cost)
	return t.err
}
