package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/datasets/words"
	"skilleval/reports"
)

// maxComment is GitHub's limit of 65,536 characters for a comment, less room for a line or two
// of the poster's own. It is counted in bytes, of which there are never fewer.
const maxComment = 65000

// markdown builds a document in which no list is longer than most.
type markdown struct {
	strings.Builder
	most int
}

func writeMarkdown(w io.Writer, r Result) error {
	var text string
	for most := 64; most > 0; most /= 2 {
		m := &markdown{most: most}
		m.result(r)
		if text = m.String(); len(text) <= maxComment {
			break
		}
	}
	if len(text) > maxComment {
		text = text[:strings.LastIndex(text[:maxComment], "\n\n")] + "\n\n… cut to fit a comment; the HTML report has the rest.\n\n"
	}
	_, err := io.WriteString(w, strings.TrimSuffix(text, "\n"))
	return err
}

// block writes a paragraph. Its arguments must be escaped already.
func (m *markdown) block(format string, args ...any) { fmt.Fprintf(m, format+"\n\n", args...) }

func (m *markdown) more(n int) {
	if n > m.most {
		m.block("… and %s more; the HTML report lists them.", reports.Thousands(n-m.most))
	}
}

// list starts each item with a gap, as a line that starts with "1." or "/" would mean something.
func (m *markdown) list(items []string) {
	for _, item := range items {
		if first := item[0] | 0x20; first < 'a' || first > 'z' {
			item = gap + item
		}
		fmt.Fprintf(m, "- %s\n", prose(item))
	}
	if len(items) > 0 {
		m.WriteByte('\n')
	}
}

// table escapes and writes rows, the first being the headings. Each letter of kinds says how to
// write a column: c as code, l as text, r to the right. The last letter repeats.
func (m *markdown) table(kinds string, rows [][]string) {
	kind := func(column int) byte { return kinds[min(column, len(kinds)-1)] }
	for i, row := range rows {
		for j, cell := range row {
			if kind(j) == 'c' && i > 0 {
				fmt.Fprintf(m, "| %s ", code(cell))
			} else {
				fmt.Fprintf(m, "| %s ", prose(cell))
			}
		}
		if m.WriteString("|\n"); i == 0 {
			for j := range row {
				m.WriteString(map[bool]string{true: "|--:", false: "|---"}[kind(j) == 'r'])
			}
			m.WriteString("|\n")
		}
	}
	m.WriteByte('\n')
}

// section writes a table that may be long, folded unless it is open.
func (m *markdown) section(heading string, open bool, kinds string, rows [][]string) {
	n := len(rows) - 1
	if n == 0 {
		return
	}
	m.fold(fmt.Sprintf("%s (%s)", heading, reports.Thousands(n)), open, func() {
		m.table(kinds, rows[:1+min(n, m.most)])
		m.more(n)
	})
}

func (m *markdown) fold(heading string, open bool, body func()) {
	m.block("<details%s><summary>%s</summary>", map[bool]string{true: " open"}[open], heading)
	body()
	m.block("</details>")
}

func (m *markdown) result(r Result) {
	statements, signs := r.statements(), map[tone]string{bad: "❌ ", unsure: "⚠️ ", good: "✅ "}
	for i, s := range statements[:min(len(statements), m.most)] {
		text := prose(s.Text)
		if s.Word != "" {
			text = signs[s.Tone] + "**" + s.Word + "** " + text
		}
		if i == 0 {
			text = "### " + text
		}
		m.block("%s", text)
	}
	m.more(len(statements))
	m.owners(r, statements)
	m.list(r.caveats())
	switch {
	case r.Summary != nil:
		m.summary(r.Summary)
	case r.Blame != nil:
		m.blame(r.Blame)
	case r.Trend != nil:
		m.trend(r.Trend)
	case r.Comparison != nil:
		m.table("l", armRows(r.Comparison))
		m.block("%s", prose(comparisonLegend(r.Comparison)))
	}
	for _, d := range r.diffs() {
		m.diff(d)
	}
	m.list(r.footnotes())
}

// owners addresses the owners of the skills that suffered, and of those that are to blame.
func (m *markdown) owners(r Result, statements []statement) {
	var owners []string
	add := func(owner string) {
		if owner = mention(owner); owner != "" && !slices.Contains(owners, owner) && len(owners) < 50 {
			owners = append(owners, owner)
		}
	}
	for _, s := range statements {
		if s.Tone == bad {
			add(s.Owner)
		}
	}
	for _, c := range r.culprits() {
		if r.Blame != nil || statements[0].Tone == bad {
			add(c.Owner)
		}
	}
	if len(owners) > 0 {
		m.block("**Owners:** %s", strings.Join(owners, ", "))
	}
}

func (m *markdown) summary(s *reports.Summary) {
	rows := [][]string{{"metric", "value", "95% interval", "cases", ""}}
	for _, row := range metricRows(s) {
		rows = append(rows, []string{row.Title, row.Shown, row.Interval, count(row.N), row.Note})
	}
	m.table("lrlrl", rows)
	m.groups("Skills, worst first", summaryGroups(s, "skill", s.Skills))
	m.groups("Tags, worst first", summaryGroups(s, "tag", s.Tags))
	rows = [][]string{{"expected", "went to", "cases"}}
	for _, c := range s.Confusion {
		rows = append(rows, []string{reports.SkillLabel(c.Expected), reports.SkillLabel(c.Got), reports.Thousands(c.Cases)})
	}
	m.section("Confusions", false, "ccr", rows)
	rows = [][]string{{"case", "passed", "request", "why"}}
	for _, f := range s.Failures {
		rows = append(rows, []string{f.ID, fmt.Sprintf("%d/%d", f.Passes, f.Trials), clip(f.Request, 120), f.Why})
	}
	m.section(map[bool]string{false: "Failed cases", true: "Cases that differ from the recording"}[s.Observed == s.Cases], false, "crl", rows)
	rows = [][]string{{"such as case", "trials", "error"}}
	for _, u := range s.Unscored {
		rows = append(rows, []string{u.Case, reports.Thousands(u.Trials), u.Error})
	}
	m.section("Errors that left trials unscored", true, "crl", rows)
}

// count writes a number of cases, or nothing for a metric that has none.
func count(n int) string {
	if n == 0 {
		return ""
	}
	return reports.Thousands(n)
}

func (m *markdown) groups(heading string, t groupTable) {
	rows, legend := [][]string{append([]string{t.Heading, "cases"}, t.Titles...)}, ""
	for _, row := range t.Rows {
		cells := []string{row.Label, reports.Thousands(row.Cases)}
		for _, c := range row.Cells {
			if c.Was != "" {
				c.Shown = c.Was + " → " + c.Shown
			}
			if c.Unhealthy {
				c.Shown, legend = c.Shown+" !", "; ! is short of the healthy level"
			}
			cells = append(cells, c.Shown)
		}
		rows = append(rows, cells)
	}
	m.section(heading+legend, false, "cr", rows)
}

func (m *markdown) diff(d judged) {
	if d.Label != "" {
		m.block("#### %s", prose(d.Label))
	}
	if d.Blame != nil {
		m.block("**Cause:** %s", prose(d.Blame.Text))
		m.blame(d.Blame)
	}
	rows := [][]string{{"metric", "baseline", "candidate", "change [95% interval]"}}
	for _, row := range changeRows(d.Diff) {
		rows = append(rows, []string{row.Title, row.Was, row.Is, row.Shown})
	}
	if d.Label == "" {
		m.table("lrrl", rows)
	}
	for i, kind := range []reports.MoveKind{reports.Broken, reports.Fixed, reports.Flaky} {
		heading, moves := []string{"Broken", "Fixed", "Flaky"}[i]+" cases", movesOf(d.Diff, kind)
		if kind != reports.Flaky && !slices.ContainsFunc(moves, func(move reports.Move) bool { return move.Confirmed }) {
			heading += ", on too few trials to rule out flukes"
		}
		rows = [][]string{{"case", "passed", "request", map[bool]string{false: "why", true: "why it failed"}[kind == reports.Fixed]}}
		for _, move := range moves {
			rows = append(rows, []string{move.ID, Tallies(move.Base, move.Candidate), clip(move.Request, 120), move.Why})
		}
		m.section(heading, kind == reports.Broken && d.Verdict == reports.Regressed, "cl", rows)
	}
	table := diffGroups(d.Diff)
	table.Rows = slices.DeleteFunc(table.Rows, func(row groupRow) bool { return !row.moved })
	m.groups("Skills that moved", table)
	m.fold("What differs", false, func() {
		m.list(otherDifferences(d.Diff, few))
		edits := textEdits(d.Diff)
		for _, e := range edits[:min(len(edits), m.most)] {
			m.edit(e)
		}
		m.more(len(edits))
	})
}

func (m *markdown) edit(e skills.Edit) {
	if e.Field == skills.Order {
		m.block("The order of the skills.")
		return
	}
	m.block("In %s:", code(e.Label()))
	m.sentences(slices.DeleteFunc(words.AlignSentences(e.Before, e.After), func(s words.Sentence) bool { return s.Same }))
}

// sentences writes a fenced diff. Every line in it starts with a sign, so none can close the fence.
func (m *markdown) sentences(changes []words.Sentence) {
	if len(changes) == 0 {
		return
	}
	m.WriteString("```diff\n")
	t := &Text{Out: m}
	for _, s := range changes[:min(len(changes), m.most)] {
		t.sides("", clip(strings.TrimSpace(s.Before), 400), clip(strings.TrimSpace(s.After), 400))
	}
	m.block("```")
	m.more(len(changes))
}

func (m *markdown) blame(b *reports.Blame) {
	for i, c := range b.Culprits[:min(len(b.Culprits), m.most)] {
		lead := "In"
		if i > 0 && b.Culprits[i-1].Group == c.Group {
			lead = "Only together with"
		}
		m.block("%s %s:", lead, strings.TrimSuffix(code(culpritLabel(c))+" at "+code(fmt.Sprint(c.Pos)), " at "))
		m.sentences([]words.Sentence{{Before: c.Removed, After: c.Added}})
		m.block("%s Cases: %s", culpritEvidence(c), prose(few(c.Cases)))
	}
	m.more(len(b.Culprits))
	m.list(blameRest(b, few))
}

func (m *markdown) trend(t *reports.Trend) {
	m.block("%s.", trendSpan(t))
	if lines := metricLines(t); len(lines) > 0 {
		m.table("lrrrrl", lineRows("metric", lines))
	}
	m.section("Skills, worst first", t.Verdict == reports.Sliding, "crrrrl", lineRows(skillsHeading(t), skillLines(t)))
	m.section("What changed, newest first", false, "l", append([][]string{{"run (UTC)", "what", "how"}}, eventRows(t)...))
}
