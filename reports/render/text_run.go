package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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
	for _, m := range s.Run.Metrics {
		e, ok := s.Metrics[m.Name]
		switch {
		case redundant(m, e.Value, s.Metrics[scorers.Cost].Value):
		case ok:
			note := ""
			if e.Value < m.Healthy {
				note = fmt.Sprintf("under the healthy %.0f%%", 100*m.Healthy)
			}
			interval := "[" + reports.Format(m, e.Low) + ", " + reports.Format(m, e.High) + "]"
			if e.Low == e.High {
				interval = ""
			}
			rows = append(rows, []string{title(m, s.Observed == s.Cases), reports.Format(m, e.Value), interval, reports.Thousands(e.N), note})
		case slices.Contains(core, m.Name):
			rows = append(rows, []string{m.Name, notApplicable, "", "", ""})
		case (m.Name == scorers.Tokens || m.Name == scorers.Cost) && s.Usage.Calls > 0:
			rows = append(rows, []string{reports.Title(m), "unknown", "", "", ""})
		}
	}
	for k, p := range s.PassK {
		if k > 0 {
			rows = append(rows, []string{fmt.Sprintf("pass^%d", k+1), reports.Percent(p), "", "", ""})
		}
	}
	t.table("lrlrl", rows)
	t.groups("skill", s, s.Skills)
	t.groups("tag", s, s.Tags)
	if len(s.Confusion) > 0 {
		rows = [][]string{{"expected", "went to", "cases"}}
		for _, c := range s.Confusion[:t.cut(len(s.Confusion))] {
			rows = append(rows, []string{skillLabel(c.Expected), skillLabel(c.Got), reports.Thousands(c.Cases)})
		}
		t.table("llr", rows)
		t.more(len(s.Confusion))
	}
	t.failures(s)
	t.footer(s.Usage, s.JudgeUsage, s.Notes, s.File)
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

func skillLabel(name string) string { return reports.SkillLabel(name) }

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
	names := slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		x, y := groups[a][scorers.Pass], groups[b][scorers.Pass]
		return cmp.Or(cmp.Compare(x.Value, y.Value), y.N-x.N, cmp.Compare(a, b))
	})
	rows, flagged := [][]string{{heading, "cases"}}, false
	columns := slices.DeleteFunc(slices.Clone(s.Run.Metrics), func(m scorers.Metric) bool {
		_, measured := s.Metrics[m.Name]
		return !measured || m.Informative && m.Name != scorers.Recall || m.Name == scorers.Pass && s.Metrics[m.Name] == s.Metrics[scorers.Routing]
	})
	for _, m := range columns {
		rows[0] = append(rows[0], reports.Title(m)+"  ")
	}
	rows[0] = append(rows[0], "95% interval of pass")
	for _, name := range names[:t.cut(len(names))] {
		pass, scored := groups[name][scorers.Pass]
		row := []string{skillLabel(name), reports.Thousands(pass.N)}
		for _, m := range columns {
			switch e, ok := groups[name][m.Name]; {
			case !ok:
				row = append(row, notApplicable+"  ")
			case e.Value < m.Healthy:
				row, flagged = append(row, reports.Format(m, e.Value)+" !"), true
			default:
				row = append(row, reports.Format(m, e.Value)+"  ")
			}
		}
		if row = append(row, ""); scored {
			row[len(row)-1] = fmt.Sprintf("[%.0f%%, %.0f%%]", 100*pass.Low, 100*pass.High)
		}
		rows = append(rows, row)
	}
	t.table("l"+strings.Repeat("r", len(columns)+1)+"l", rows)
	if t.more(len(names)); flagged && heading == "skill" {
		t.line("  ! under the healthy level")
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

func (t *Text) footer(usage reports.Usage, judge *reports.Usage, notes []string, file string) {
	if usage.Calls > 0 || len(notes) > 0 || file != "" {
		t.line("")
	}
	for _, note := range notes {
		t.line("Note: %s.", note)
	}
	if usage.Calls > 0 {
		t.line("Model: %s", UsageLine(usage))
	}
	if judge != nil {
		t.line("Judge: %s", UsageLine(*judge))
	}
	if file != "" {
		t.line("Run file: %s", file)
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
