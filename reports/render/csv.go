package render

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"skilleval/reports"
	"skilleval/reports/runfile"
)

// formula finds where a spreadsheet would start one: at the start of a cell, or after a
// semicolon, at which Excel splits lines in much of Europe.
var formula = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`) })

// inert makes text safe for a spreadsheet's cell, which holds 32,767 characters.
func inert(text string) string {
	return formula().ReplaceAllString(strings.ReplaceAll(clip(text, 30000), "##[", "## ["), "$1'$2")
}

func inerts(texts ...string) []string {
	for i := range texts {
		texts[i] = inert(texts[i])
	}
	return texts
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', 10, 64) }

func writeCSV(w io.Writer, r Result) error {
	// Without a byte order mark, Excel reads Chinese in the wrong encoding.
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	switch {
	case r.Blame != nil:
		return out.WriteAll(blameRecords(r.Blame))
	case r.Trend != nil:
		return out.WriteAll(trendRecords(r.Trend))
	}
	sides, moves := r.sides(), r.movements()
	heading := []string{"id", "skills", "tags", "request", "scored_as"}
	if len(sides) > 1 {
		heading = append(heading, "change")
	}
	for _, s := range sides {
		names := []string{"status", "trials", "passes", "errors"}
		for _, m := range s.run.Metrics {
			names = append(names, m.Name)
		}
		for _, name := range append(names, "why") {
			heading = append(heading, inert(strings.TrimSpace(s.label+" "+name)))
		}
	}
	if err := out.Write(heading); err != nil {
		return err
	}
	last := sides[len(sides)-1].run
	for _, e := range last.Entries {
		c, err := last.Case(e)
		if err != nil {
			return err
		}
		record := inerts(e.ID, strings.Join(e.Skills, ", "), strings.Join(e.Tags, ", "), c.Request, "correctness")
		if strings.HasPrefix(strings.TrimSpace(record[0]), "::") {
			record[0] = "'" + record[0] // a CI runner would read the line as a command
		}
		if isObserved(e) {
			record[len(record)-1] = "agreement"
		}
		if len(sides) > 1 {
			record = append(record, string(moves[e.ID]))
		}
		for _, s := range sides {
			record = append(record, caseCells(s.run, s.twin(e))...)
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func caseCells(run *runfile.Run, e *runfile.Entry) []string {
	if e == nil {
		return append([]string{"absent"}, make([]string, len(run.Metrics)+4)...)
	}
	o := outcomeOf(run, e)
	cells := []string{string(o.status), strconv.Itoa(o.Trials + o.errors), strconv.Itoa(o.Passes), strconv.Itoa(o.errors)}
	for i, m := range run.Metrics {
		if s := caseMean(run, e, i); s.N > 0 {
			cells = append(cells, number(s.Mean))
		} else {
			cells = append(cells, absent(m, run.Usage.Calls > 0, o.Trials == 0))
		}
	}
	return append(cells, inert(o.why))
}

func blameRecords(b *reports.Blame) [][]string {
	records := [][]string{{"cause", "id", "skill", "field", "parameter", "place", "removed", "added"}}
	for _, c := range b.Culprits {
		for _, id := range c.Cases {
			records = append(records, inerts("edit", id, c.Skill, c.Field, c.Parameter, fmt.Sprint(c.Pos), c.Removed, c.Added))
		}
	}
	for i, ids := range [][]string{b.Model, b.Unexplained} {
		for _, id := range ids {
			records = append(records, slices.Concat(inerts([]string{"model", "unexplained"}[i], id), make([]string, 6)))
		}
	}
	return records
}

// trendRecords has a row for each run, as a trend keeps no cases.
func trendRecords(t *reports.Trend) [][]string {
	records := [][]string{{"started", "run", "model", "cases", "changes", "left_out"}}
	for _, m := range t.Declared {
		records[0] = append(records[0], inert(m.Name))
	}
	for _, p := range t.Runs {
		var marks []string
		for _, m := range p.Marks {
			marks = append(marks, string(m.Kind)+": "+m.Text)
		}
		record := inerts(when(p.Started), p.File, p.Model, strconv.Itoa(p.Cases), strings.Join(marks, " | "), p.Undecided)
		for _, m := range t.Declared {
			cell := ""
			if e, ok := p.Metrics[m.Name]; ok {
				cell = number(e.Value)
			}
			record = append(record, cmp.Or(cell, absent(m, p.Model != runfile.Lexical, p.Undecided != "")))
		}
		records = append(records, record)
	}
	return records
}
