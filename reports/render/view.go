package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/reports"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// This file settles what a document says, so that the formats cannot disagree.

// tone is how a statement should look. Only a verdict can be good.
type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	unsure  tone = "unsure"
	neutral tone = "neutral"
)

const unknown = "unknown"

// statement is one line of the verdict.
type statement struct {
	Word, Text, Owner string
	Tone              tone
}

func stated(v reports.Verdict, text, owner string) statement {
	tones := map[reports.Verdict]tone{reports.Regressed: bad, reports.Sliding: bad, reports.NoVerdict: unsure}
	return statement{strings.ToUpper(string(v)), text, owner, cmp.Or(tones[v], good)}
}

// judged is a diff, with the label of its arm if it is part of a comparison.
type judged struct {
	Label string
	*reports.Diff
}

func (j judged) prefix() string {
	if j.Label == "" {
		return ""
	}
	return j.Label + ": "
}

func (r Result) diffs() (diffs []judged) {
	if r.Diff != nil {
		return []judged{{"", r.Diff}}
	} else if r.Comparison != nil {
		for _, arm := range r.Comparison.Arms[1:] {
			diffs = append(diffs, judged{arm.Label, arm.Diff})
		}
	}
	return diffs
}

// statements returns the verdict, worst news first.
func (r Result) statements() (list []statement) {
	missed := func(prefix string, levels []string) {
		for _, text := range levels {
			list = append(list, statement{Word: "MISSED", Text: prefix + text, Tone: bad})
		}
	}
	if s := r.Summary; s != nil {
		if missed("", s.Missed); s.Undecided != "" {
			list = append(list, stated(reports.NoVerdict, s.Undecided, ""))
		}
		list = append(list, statement{Text: Headline(s), Tone: neutral})
	}
	for _, d := range r.diffs() {
		if len(d.Findings) == 0 || d.Verdict == reports.NoVerdict {
			list = append(list, stated(d.Verdict, d.prefix()+Conclusion(d.Diff), ""))
		}
		for _, f := range d.Findings {
			list = append(list, stated(f.Verdict, d.prefix()+f.Text, f.Owner))
		}
		missed(d.prefix(), d.Missed)
	}
	if t := r.Trend; t != nil {
		if len(t.Slides) == 0 {
			list = append(list, stated(t.Verdict, cmp.Or(t.Undecided, "no slide beyond chance in "+reports.Plural(len(wholeRuns(t)), "run")), ""))
		}
		for _, s := range t.Slides {
			list = append(list, stated(reports.Sliding, s.Text, s.Owner))
		}
		if why := t.Runs[len(t.Runs)-1].Undecided; why != "" {
			list = append(list, stated(reports.NoVerdict, "the newest run is left out: "+why, ""))
		}
		missed("newest run: ", t.Missed)
	}
	if b := r.Blame; b != nil && b.Cause == reports.Inconclusive {
		list = append(list, statement{Word: "INCONCLUSIVE", Text: b.Text, Tone: unsure})
	} else if b != nil {
		list = append(list, statement{Text: b.Text, Tone: neutral})
	}
	if r.Undecided != "" && !slices.ContainsFunc(list, func(s statement) bool { return s.Tone == unsure }) {
		list = append(list, stated(reports.NoVerdict, r.Undecided, ""))
	}
	order := []tone{bad, unsure, good, neutral}
	slices.SortStableFunc(list, func(a, b statement) int { return slices.Index(order, a.Tone) - slices.Index(order, b.Tone) })
	for i := range list {
		if list[i].Tone == good && list[0].Tone != good {
			list[i].Tone = neutral
		}
	}
	return list
}

// caveats qualify the verdict.
func (r Result) caveats() (list []string) {
	if r.Trend != nil && len(r.Trend.Slides) > 0 {
		return []string{slideFigures}
	}
	for _, d := range r.diffs() {
		if d.Verdict == reports.Regressed && d.Undecided != "" {
			list = append(list, d.prefix()+"Cut short: "+d.Undecided+".")
		}
		if d.Verdict == reports.Unchanged {
			if list = append(list, d.prefix()+Sensitivity(d.Diff)); len(d.TooFew) > 0 {
				list = append(list, d.prefix()+"Too few passing cases or trials to tell for: "+few(skillLabels(d.TooFew)))
			}
		}
		if d.Accepted != "" {
			list = append(list, "Accepted: "+d.Accepted+" is now this run.")
		}
	}
	return list
}

const slideFigures = "A slide's figures are the means of the first and the last quarter of its runs."

func few(names []string) string { return (&Text{}).list(names) }

// footnotes lists the notes, then what was spent and where the run files are.
func (r Result) footnotes() (list []string) {
	note := func(notes []string) {
		for _, text := range notes {
			if text = "Note: " + text + "."; !slices.Contains(list, text) {
				list = append(list, text)
			}
		}
	}
	spent := func(who string, u reports.Usage, file string) {
		if u.Calls > 0 {
			list = append(list, who+": "+UsageLine(u))
		}
		if file != "" {
			list = append(list, "Run file: "+file)
		}
	}
	for _, d := range r.diffs() {
		note(d.Notes)
	}
	switch {
	case r.Summary != nil:
		note(r.Summary.Notes)
		if spent("Model", r.Summary.Usage, r.Summary.File); r.Summary.JudgeUsage != nil {
			spent("Judge", *r.Summary.JudgeUsage, "")
		}
	case r.Diff != nil:
		spent("Model", r.Diff.Usage, r.Diff.File)
	case r.Comparison != nil:
		note(r.Comparison.Arms[0].Summary.Notes)
		for _, arm := range r.Comparison.Arms {
			spent(arm.Label, arm.Summary.Usage, arm.Summary.File)
		}
	case r.Trend != nil:
		note(r.Trend.Notes)
	case r.Blame.Calls > 0:
		list = append(list, "Model: "+reports.Plural(r.Blame.Calls, "call"))
	}
	return list
}

func isObserved(e *runfile.Entry) bool { return slices.Contains(e.Tags, datasets.Observed) }

func allObserved(run *runfile.Run) bool {
	return !slices.ContainsFunc(run.Entries, func(e *runfile.Entry) bool { return !isObserved(e) })
}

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

func passTitle(observed bool) string {
	return title(scorers.Metric{Name: scorers.Pass, Unit: scorers.Rate}, observed)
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
