package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"skilleval/reports"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// absent says why a metric has no value: an amount that the server did not give, or a score lost
// to errors, is unknown.
func absent(m scorers.Metric, calledModel, unscored bool) string {
	if unscored || calledModel && slices.Contains([]string{scorers.Tokens, scorers.Cost, scorers.UncachedCost}, m.Name) {
		return unknown
	}
	return notApplicable
}

func isCore(m scorers.Metric, calledModel bool) bool {
	return slices.Contains(core, m.Name) || calledModel && (m.Name == scorers.Tokens || m.Name == scorers.Cost)
}

// metricRow is a metric of one run. Its Estimate has no cases if there is no value.
type metricRow struct {
	reports.Estimate
	Metric                       scorers.Metric
	Title, Shown, Interval, Note string
}

func metricRows(s *reports.Summary) (rows []metricRow) {
	for _, m := range s.Run.Metrics {
		e, ok := s.Metrics[m.Name]
		row := metricRow{Estimate: e, Metric: m, Title: title(m, s.Observed == s.Cases)}
		switch {
		case ok && !redundant(m, e.Value, s.Metrics[scorers.Cost].Value):
			if row.Shown = reports.Format(m, e.Value); e.Low != e.High {
				row.Interval = "[" + reports.Format(m, e.Low) + ", " + reports.Format(m, e.High) + "]"
			}
			if unhealthy(m, e.Value) {
				row.Note = "short of the healthy " + reports.Format(m, m.Healthy)
			}
		case !ok && isCore(m, s.Usage.Calls > 0):
			row.Shown = absent(m, s.Usage.Calls > 0, s.Errors == s.Trials)
		default:
			continue
		}
		rows = append(rows, row)
	}
	for k, p := range s.PassK {
		if k > 0 {
			rows = append(rows, metricRow{Title: fmt.Sprintf("pass^%d", k+1), Shown: reports.Percent(p)})
		}
	}
	return rows
}

func unhealthy(m scorers.Metric, value float64) bool {
	return m.Healthy != 0 && value != m.Healthy && (value > m.Healthy) == m.Lower
}

// changeRow is a metric in two runs. Its Change has no cases if there is nothing to compare.
type changeRow struct {
	reports.Change
	Metric                scorers.Metric
	Title, Was, Is, Shown string
}

func changeRows(d *reports.Diff) (rows []changeRow) {
	observed, called := allObserved(d.Candidate), d.Usage.Calls > 0
	_, uncached := d.Metrics[scorers.UncachedCost]
	for _, m := range d.Candidate.Metrics {
		c, ok := d.Metrics[m.Name]
		row := changeRow{Change: c, Metric: m, Title: title(m, observed)}
		switch {
		// What a run paid depends on what happened to be cached, so the uncached cost is compared.
		case m.Name == scorers.Cost && uncached, m.Name == scorers.Repeated && c.Base+c.Candidate == 0:
			continue
		case ok:
			row.Was, row.Is, row.Shown = reports.Format(m, c.Base), reports.Format(m, c.Candidate), reports.FormatChange(m, c)
		case !isCore(m, called):
			continue
		case !slices.Contains(d.Declared, m):
			row.Shown = "not compared"
		default:
			row.Shown = absent(m, called, len(d.Metrics) == 0)
		}
		rows = append(rows, row)
	}
	return rows
}

// groupTable has a row for each skill or tag, the worst first.
type groupTable struct {
	Heading string
	Columns []scorers.Metric
	Titles  []string
	Rows    []groupRow
}

type groupRow struct {
	Name, Label, Owner string
	Cases              int
	Verdict            reports.Verdict // if a finding names the skill
	Cells              []groupCell
	moved              bool
}

type groupCell struct {
	Shown     string
	Was       string // the baseline's value, if it was another
	Known     bool
	Unhealthy bool
}

func newGroupTable(heading string, run *runfile.Run, measured func(scorers.Metric) bool) groupTable {
	t, observed := groupTable{Heading: heading}, allObserved(run)
	for _, m := range run.Metrics {
		if measured(m) && (!m.Informative || m.Healthy != 0 || m.Name == scorers.Recall) {
			t.Columns, t.Titles = append(t.Columns, m), append(t.Titles, title(m, observed))
		}
	}
	return t
}

func newGroupRow(run *runfile.Run, name string) groupRow {
	row := groupRow{Name: name, Label: reports.SkillLabel(name)}
	if s := run.Library.Get(name); s != nil {
		row.Owner = s.Owner
	}
	return row
}

func valueCell(m scorers.Metric, value float64) groupCell {
	return groupCell{Shown: reports.Format(m, value), Known: true, Unhealthy: unhealthy(m, value)}
}

func summaryGroups(s *reports.Summary, heading string, groups map[string]reports.Estimates) groupTable {
	t := newGroupTable(heading, s.Run, func(m scorers.Metric) bool { return s.Metrics[m.Name].N > 0 })
	for _, name := range slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		x, y := groups[a][scorers.Pass], groups[b][scorers.Pass]
		return cmp.Or(cmp.Compare(x.Value, y.Value), y.N-x.N, cmp.Compare(a, b))
	}) {
		row := groupRow{Name: name, Label: name}
		if heading == "skill" {
			row = newGroupRow(s.Run, name)
		}
		for _, m := range t.Columns {
			e, ok := groups[name][m.Name]
			cell := groupCell{Shown: absent(m, s.Usage.Calls > 0, len(groups[name]) == 0)}
			if ok {
				cell = valueCell(m, e.Value)
			}
			row.Cells, row.Cases = append(row.Cells, cell), max(row.Cases, e.N)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func diffGroups(d *reports.Diff) groupTable {
	t := newGroupTable("skill", d.Candidate, func(m scorers.Metric) bool { return d.Metrics[m.Name].N > 0 })
	verdicts := map[string]reports.Verdict{}
	for _, name := range d.Improved {
		verdicts[name] = reports.Improved
	}
	for _, name := range d.Regressed {
		verdicts[name] = reports.Regressed
	}
	lead := func(name string) reports.Change {
		return cmp.Or(d.Skills[name][scorers.Pass], d.Skills[name][scorers.Routing])
	}
	for _, name := range slices.SortedFunc(maps.Keys(d.Skills), func(a, b string) int {
		x, y := lead(a), lead(b)
		return cmp.Or(cmp.Compare(verdicts[b], verdicts[a]), cmp.Compare(x.Delta, y.Delta), cmp.Compare(x.Candidate, y.Candidate), cmp.Compare(a, b))
	}) {
		row := newGroupRow(d.Candidate, name)
		row.Verdict, row.moved = verdicts[name], verdicts[name] != ""
		for _, m := range t.Columns {
			c, ok := d.Skills[name][m.Name]
			cell := groupCell{Shown: absent(m, d.Usage.Calls > 0, len(d.Skills[name]) == 0)}
			if ok {
				if cell = valueCell(m, c.Candidate); reports.Format(m, c.Base) != cell.Shown {
					cell.Was, row.moved = reports.Format(m, c.Base), row.moved || m.Unit == scorers.Rate
				}
			}
			row.Cells, row.Cases = append(row.Cells, cell), max(row.Cases, c.N)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func passTitle(observed bool) string {
	return title(scorers.Metric{Name: scorers.Pass, Unit: scorers.Rate}, observed)
}
