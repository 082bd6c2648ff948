package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"skilleval/reports"
	"skilleval/scorers"
)

// bar is an estimate and its interval, placed across a cell in percent, with a line to judge it by.
type bar struct {
	Value, Low, High, Line string
	Tone                   tone
}

func across(share float64) string { return fmt.Sprintf("%.1f%%", 100*min(1, max(0, share))) }

// valueBar draws a rate from 0 to 100%, against its healthy level.
func valueBar(m scorers.Metric, e reports.Estimate) *bar {
	if m.Unit != scorers.Rate || e.N == 0 {
		return nil
	}
	b := &bar{Value: across(e.Value), Low: across(e.Low), High: across(e.High), Tone: neutral}
	if m.Healthy != 0 {
		b.Line = across(m.Healthy)
	}
	if unhealthy(m, e.Value) {
		b.Tone = unsure
	}
	return b
}

// reach is how far the drawn changes extend either side of zero: rates share one scale, and
// amounts, as shares of the baseline, another.
type reach struct{ rates, amounts float64 }

func reachOf(rows []changeRow) reach {
	r := reach{0.05, 0.1}
	for _, row := range rows {
		if far := max(math.Abs(row.Low), math.Abs(row.High)); row.Metric.Unit == scorers.Rate {
			r.rates = max(r.rates, far)
		} else if row.Base != 0 {
			r.amounts = max(r.amounts, far/math.Abs(row.Base))
		}
	}
	return r
}

// changeBar draws a change against zero. It is coloured only if the interval is all on one side.
func changeBar(row changeRow, r reach) *bar {
	extent := r.rates
	if row.Metric.Unit != scorers.Rate {
		extent = r.amounts * math.Abs(row.Base)
	}
	if row.N == 0 || extent == 0 {
		return nil
	}
	at := func(change float64) string { return across(0.5 + change/extent/2) }
	b := &bar{at(row.Delta), at(row.Low), at(row.High), at(0), neutral}
	if (row.Low > 0 || row.High < 0) && (row.Delta > 0) == row.Metric.Lower {
		b.Tone = bad
	}
	return b
}

// A chart is drawn in a box of this size, and stretched to fit.
const chartWidth, chartHeight = 1000, 100

func chartX(run, runs int) int { return run * chartWidth / max(1, runs-1) }

func chartPoint(run, runs int, value, low, high float64) string {
	return fmt.Sprintf("%d %.0f", chartX(run, runs), chartHeight*(1-(value-low)/(high-low)))
}

// stretches returns the start and end of each unbroken part of a series.
func stretches(series reports.Series) (parts [][2]int) {
	for i, value := range series {
		if math.IsNaN(value) {
			continue
		} else if len(parts) == 0 || parts[len(parts)-1][1] < i {
			parts = append(parts, [2]int{i, i})
		}
		parts[len(parts)-1][1]++
	}
	return parts
}

// path draws a series, with a gap wherever it has no value.
func path(series reports.Series, low, high float64) string {
	var b strings.Builder
	for _, part := range stretches(series) {
		b.WriteString("M" + chartPoint(part[0], len(series), series[part[0]], low, high) + "L")
		for i := part[0]; i < part[1]; i++ {
			// Points inside a level stretch add nothing, and most skills are level most nights.
			if i == part[0] || i == part[1]-1 || series[i-1] != series[i] || series[i+1] != series[i] {
				b.WriteString(chartPoint(i, len(series), series[i], low, high) + " ")
			}
		}
	}
	return b.String()
}

// sparkline draws a skill's rate from 0 to 100%, so that skills can be compared.
func sparkline(l line) string { return path(l.Series, 0, 1) }

type trendView struct {
	Charts      []chart
	Marks       []chartMark
	Heading     string
	Skills      []line
	Events      [][]string
	First, Last string
}

type chart struct {
	line
	Path, Band, Top, Bottom, Healthy, Latest string
}

// chartMark is a change, drawn between the run that first had it and the one before.
type chartMark struct {
	Kind reports.MarkKind
	X    int
	Text string
}

func newTrendView(t *reports.Trend) *trendView {
	day := func(p reports.Point) string { return p.Started.UTC().Format("2006-01-02") }
	v := &trendView{Heading: skillsHeading(t), Skills: skillLines(t), Events: eventRows(t), First: day(t.Runs[0]), Last: day(t.Runs[len(t.Runs)-1])}
	for i, p := range t.Runs {
		for _, m := range p.Marks {
			x := (chartX(i-1, len(t.Runs)) + chartX(i, len(t.Runs))) / 2
			v.Marks = append(v.Marks, chartMark{m.Kind, x, fmt.Sprintf("%s, %s: %s", day(p), m.Kind, clip(m.Text, 200))})
		}
	}
	for _, l := range metricLines(t) {
		v.Charts = append(v.Charts, newChart(t, l))
	}
	return v
}

// ModelMarks returns the marks that are drawn on every skill's line.
func (v *trendView) ModelMarks() []chartMark {
	return slices.DeleteFunc(slices.Clone(v.Marks), func(m chartMark) bool { return m.Kind != reports.ModelMark })
}

func newChart(t *reports.Trend, l line) chart {
	lows, highs := slices.Clone(l.Series), slices.Clone(l.Series)
	for i, p := range t.Runs {
		if e, ok := p.Metrics[l.Metric.Name]; ok {
			lows[i], highs[i] = e.Low, e.High
		}
	}
	low, high := scale(l.Metric, known(slices.Concat(lows, highs)))
	// The ends are rounded outwards, to make an axis that can be read.
	step := math.Pow(10, math.Floor(math.Log10(high-low))) / 2
	low, high = step*math.Floor(low/step+1e-9), step*math.Ceil(high/step-1e-9)
	c := chart{line: l, Path: path(l.Series, low, high), Top: reports.Format(l.Metric, high), Bottom: reports.Format(l.Metric, low), Latest: l.Figures()[3]}
	for _, part := range stretches(l.Series) {
		var above, below []string
		for i := part[0]; i < part[1]; i++ {
			above, below = append(above, chartPoint(i, len(lows), highs[i], low, high)), append(below, chartPoint(i, len(lows), lows[i], low, high))
		}
		slices.Reverse(below)
		c.Band += "M" + strings.Join(append(above, below...), " ") + "Z"
	}
	if healthy := l.Metric.Healthy; healthy != 0 && healthy >= low && healthy <= high {
		c.Healthy = path(reports.Series{healthy, healthy}, low, high)
	}
	return c
}
