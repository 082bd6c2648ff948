package render

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"skilleval/datasets/lint"
	"skilleval/reports"
)

// shownAlike is how many warnings of one rule are written, so that every rule gets read.
const shownAlike = 3

// Lint writes lint's findings as JSON or else as text.
func Lint(w io.Writer, format Format, r *lint.Report, o Options) error {
	if format == AsJSON {
		enc := json.NewEncoder(defusing{w, jsonBracket})
		enc.SetEscapeHTML(false)
		enc.SetIndent("", "  ")
		return enc.Encode(r)
	}
	t := &Text{Out: w, Color: o.Color, All: o.All}
	verdict := t.paint("OK", reports.Unchanged)
	if r.Errors > 0 {
		verdict = t.paint("FAILED", reports.Regressed)
	}
	checked := reports.Plural(r.Skills, "skill")
	if r.Cases > 0 {
		checked += " and " + reports.Plural(r.Cases, "case")
	}
	t.line("%s  %s, %s in %s", verdict, reports.Plural(r.Errors, "error"), reports.Plural(r.Warnings, "warning"), checked)
	for rest := r.Findings; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(f lint.Finding) bool { return f.Rule != rest[0].Rule || f.Severity != rest[0].Severity })
		if end < 0 {
			end = len(rest)
		}
		t.lintRule(rest[:end])
		rest = rest[end:]
	}
	t.catalog(r.Catalog)
	for i, note := range r.Notes {
		if i == 0 {
			t.line("")
		}
		t.line("note: %s", note)
	}
	return t.err
}

// lintRule writes the findings of one rule, in the form that editors and CI logs link to a line.
func (t *Text) lintRule(alike []lint.Finding) {
	n, color := t.cut(len(alike)), reports.Regressed
	if alike[0].Severity == lint.Warning {
		if color = reports.NoVerdict; !t.All && len(alike) > shownAlike+2 {
			n = shownAlike
		}
	}
	t.line("")
	for _, f := range alike[:n] {
		t.line("%s: %s: %s [%s]", f.String(), t.paint(string(f.Severity), color), f.Message, f.Rule)
	}
	if left := len(alike) - n; left > 0 {
		t.line("  … and %s more like these (--all lists them)", reports.Thousands(left))
	}
}

func (t *Text) catalog(c lint.Catalog) {
	if c.Tokens == 0 {
		return
	}
	t.line("")
	t.line("The catalogue adds about %s tokens to every request.", reports.Thousands(c.Tokens))
	n := len(c.Skills)
	if !t.All && n > 2*shownAlike+2 {
		n = shownAlike + 2
	}
	rows := [][]string{{"skill", "tokens", "share"}}
	for _, s := range c.Skills[:n] {
		rows = append(rows, []string{s.Skill, reports.Thousands(s.Tokens), fmt.Sprintf("%.1f%%", 100*float64(s.Tokens)/float64(c.Tokens))})
	}
	t.table("lr", rows)
	if left := len(c.Skills) - n; left > 0 {
		t.line("  … and %s more (--all lists them)", reports.Thousands(left))
	}
}
