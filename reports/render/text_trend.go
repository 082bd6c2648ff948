package render

import "skilleval/reports"

// Trend writes the slides, then each metric and skill through the runs, then what changed.
func (t *Text) Trend(trend *reports.Trend) error {
	statements := Result{Trend: trend}.statements()
	colors := map[tone]reports.Verdict{bad: reports.Regressed, unsure: reports.NoVerdict, neutral: reports.NoVerdict}
	for _, s := range statements[:t.cut(len(statements))] {
		t.line("%s  %s", t.paint(s.Word, colors[s.Tone]), s.Text)
	}
	if t.more(len(statements)); len(trend.Slides) > 0 {
		t.line("  %s", slideFigures)
	}
	t.line("%s", trendSpan(trend))
	if lines := metricLines(trend); len(lines) > 0 {
		t.table("lrrrrl", lineRows("metric", lines))
	}
	if lines := skillLines(trend); len(lines) > 0 {
		t.table("lrrrrl", lineRows(skillsHeading(trend), lines[:t.cut(len(lines))]))
		t.more(len(lines))
	}
	if events := eventRows(trend); len(events) > 0 {
		t.line("\nWhat changed, newest first")
		for _, row := range events[:t.cut(len(events))] {
			t.line("  %s  %-8s  %s", row[0], row[1], row[2])
		}
		t.more(len(events))
	}
	t.footer(Result{Trend: trend})
	return t.err
}
