package render

import (
	"cmp"
	"slices"
	"strings"

	"skilleval/reports"
	"skilleval/scorers"
)

// comparisonRows returns a comparison's table: a column for each arm, with * on real differences.
func comparisonRows(c *reports.Comparison) [][]string {
	rows := [][]string{{"metric"}}
	for _, arm := range c.Arms {
		rows[0] = append(rows[0], arm.Label)
	}
	for _, m := range c.Arms[0].Summary.Run.Metrics {
		row, scale, shown := []string{title(m, allObserved(c.Arms[0].Summary.Run))}, 1.0, false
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

// armRows is comparisonRows with gaps that browsers keep.
func armRows(c *reports.Comparison) [][]string {
	rows := comparisonRows(c)
	for _, row := range rows {
		for i := range row {
			row[i] = strings.ReplaceAll(row[i], "  ", "\u2003")
		}
	}
	return rows
}

func comparisonLegend(c *reports.Comparison) string {
	return "* beyond chance, against " + c.Arms[0].Label + ". Changes in rates are in points, with 95% intervals."
}
