package render

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"skilleval/reports"
	"skilleval/scorers"
)

func wholeRuns(t *reports.Trend) []reports.Point {
	return slices.DeleteFunc(slices.Clone(t.Runs), func(p reports.Point) bool { return p.Undecided != "" })
}

func when(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

func trendSpan(t *reports.Trend) string {
	return fmt.Sprintf("%s, from %s to %s UTC", reports.Plural(len(t.Runs), "run"), when(t.Runs[0].Started), when(t.Runs[len(t.Runs)-1].Started))
}

// line is a metric through the runs, for the suite or for one skill.
type line struct {
	Label   string
	Metric  scorers.Metric
	Series  reports.Series
	Sliding bool
}

func known(series reports.Series) reports.Series {
	return slices.DeleteFunc(slices.Clone(series), math.IsNaN)
}

// Figures returns the first, lowest, highest and last of the values that there are.
func (l line) Figures() []string {
	values := known(l.Series)
	figures := make([]string, 4)
	for i, value := range []float64{values[0], slices.Min(values), slices.Max(values), values[len(values)-1]} {
		figures[i] = reports.Format(l.Metric, value)
	}
	return figures
}

// scale returns the range over which to draw some values. It is never so narrow that noise
// looks like a change.
func scale(m scorers.Metric, values reports.Series) (low, high float64) {
	low, high = slices.Min(values), slices.Max(values)
	least := cmp.Or(0.2*math.Abs(high), 1)
	if m.Unit == scorers.Rate {
		least = 0.1
	}
	floor, spare := min(0, low), max(0, least-(high-low))
	if low, high = low-spare/2, high+spare/2; m.Unit == scorers.Rate && high > 1 {
		return max(0, low-(high-1)), 1
	} else if low < floor {
		return floor, high + floor - low
	}
	return low, high
}

// spark draws the line in block characters, averaging runs together if there are many.
func (l line) spark() string {
	blocks, width := []rune("▁▂▃▄▅▆▇█"), min(len(l.Series), 24)
	low, high := scale(l.Metric, known(l.Series))
	drawn := slices.Repeat([]rune{'·'}, width)
	for i := range drawn {
		values, sum := known(l.Series[i*len(l.Series)/width:(i+1)*len(l.Series)/width]), 0.0
		for _, value := range values {
			sum += value
		}
		if len(values) > 0 {
			drawn[i] = blocks[int(math.Round(7*(sum/float64(len(values))-low)/(high-low)))]
		}
	}
	return string(drawn)
}

func slid(t *reports.Trend, skill, metric string) bool {
	return slices.ContainsFunc(t.Slides, func(s reports.Slide) bool { return s.Skill == skill && (metric == "" || s.Metric == metric) })
}

func metricLines(t *reports.Trend) (lines []line) {
	for _, m := range t.Declared {
		says := func(p reports.Point) bool {
			e, ok := p.Metrics[m.Name]
			return ok && !redundant(m, e.Value, p.Metrics[scorers.Cost].Value)
		}
		if slices.ContainsFunc(t.Runs, says) {
			lines = append(lines, line{title(m, t.Observed), m, t.Series(m.Name), slid(t, "", m.Name)})
		}
	}
	return lines
}

// skillLines has a line of pass for each skill, and one for any other metric on which it slid.
// Slides come first, and then the lowest.
func skillLines(t *reports.Trend) (lines []line) {
	last := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(t.Skills)) {
		for _, m := range t.Declared {
			l := line{reports.SkillLabel(name), m, t.Skills[name][m.Name], slid(t, name, m.Name)}
			if values := known(l.Series); len(values) > 0 && (m.Name == scorers.Pass || l.Sliding) {
				if m.Name != scorers.Pass {
					l.Label += " (" + reports.Title(m) + ")"
				}
				if lines, last[l.Label] = append(lines, l), values[len(values)-1]; l.Sliding {
					last[l.Label] -= 2
				}
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(last[a.Label], last[b.Label]) })
	return lines
}

func skillsHeading(t *reports.Trend) string {
	return passTitle(t.Observed) + " by skill"
}

func lineRows(heading string, lines []line) [][]string {
	rows := [][]string{{heading, "first", "lowest", "highest", "last", "oldest to newest"}}
	for _, l := range lines {
		drawn := l.spark()
		if l.Sliding {
			drawn += " sliding"
		}
		rows = append(rows, slices.Concat([]string{l.Label}, l.Figures(), []string{drawn}))
	}
	return rows
}

// eventRows lists what changed and which runs were left out, newest first.
func eventRows(t *reports.Trend) (rows [][]string) {
	for _, p := range slices.Backward(t.Runs) {
		if p.Undecided != "" {
			rows = append(rows, []string{when(p.Started), "left out", p.Undecided})
		}
		for _, m := range p.Marks {
			rows = append(rows, []string{when(p.Started), string(m.Kind), m.Text})
		}
	}
	return rows
}
