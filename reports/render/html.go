package render

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"skilleval/reports"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

var parsedPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"thousands": reports.Thousands, "plural": reports.Plural, "count": count, "format": reports.Format,
		"valueBar": valueBar, "changeBar": changeBar, "sparkline": sparkline,
	}).Parse(pageTemplate))
})

// page is all of a report but its cases, which are streamed after it.
type page struct {
	Kind, Title, Subject string
	Policy               string
	Style                template.CSS

	Statements         []statement
	Caveats, Footnotes []string

	Metrics   []metricRow
	Groups    []groupTable
	Confusion *confusionMap
	Unscored  []reports.Unscored

	Comparison [][]string
	Legend     string
	Diffs      []diffView
	Causes     []*cause
	Trend      *trendView
	HasCases   bool
}

// diffView is the part of a page that compares one run with the baseline.
type diffView struct {
	Label     string
	Suspected bool // some edits are shown as the likely cause instead
	Changes   []changeRow
	Reach     reach
	Skills    groupTable
	Confusion *confusionMap
	Edits     []editView
	Other     []string
}

func writeHTML(w io.Writer, r Result) error {
	// Line ends are settled first, as a browser hashes the text that it has parsed.
	style, script := strings.ReplaceAll(pageStyle, "\r", ""), strings.ReplaceAll(pageScript, "\r", "")
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	p := newPage(r)
	// Should any text ever escape as markup, it still could not run or fetch anything.
	p.Policy = fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s", hash(style), hash(script))
	p.Style = template.CSS(style)
	var body bytes.Buffer
	if err := parsedPage().Execute(&body, p); err != nil {
		return err
	}
	// The template escapes markup, but lets control codes through.
	var text []byte
	for line := range strings.SplitSeq(body.String(), "\n") {
		if line = Clean(line); strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, ":", "&#58;", 1) // a CI runner would read it as a command
		}
		text = append(append(text, line...), '\n')
	}
	if _, err := (defusing{w, xmlBracket}).Write(text); err != nil {
		return err
	}
	if p.HasCases {
		if err := writeCases(w, r); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(w, "<script>%s</script>\n</body>\n</html>\n", script)
	return err
}

func newPage(r Result) *page {
	p := &page{Statements: r.statements(), Caveats: r.caveats(), Footnotes: r.footnotes(), HasCases: r.sides() != nil}
	p.Title = clip(strings.TrimSpace(p.Statements[0].Word+" "+p.Statements[0].Text), 100)
	switch {
	case r.Summary != nil:
		s := r.Summary
		p.Kind, p.Subject = "run", when(s.Run.Started)+" UTC"
		p.Metrics, p.Confusion, p.Unscored = metricRows(s), newConfusionMap(s, nil), s.Unscored
		p.Groups = []groupTable{summaryGroups(s, "skill", s.Skills), summaryGroups(s, "tag", s.Tags)}
	case r.Diff != nil:
		base, candidate := r.Diff.Base, r.Diff.Candidate
		p.Kind = map[bool]string{false: "diff", true: "gate"}[candidate.Baseline != ""]
		p.Subject = fmt.Sprintf("%s, %s UTC, against %s, %s UTC", cmp.Or(candidate.Label, candidate.Settings.Model), when(candidate.Started), cmp.Or(base.Label, base.Settings.Model), when(base.Started))
	case r.Comparison != nil:
		p.Kind, p.Subject = "comparison", when(r.Comparison.Arms[0].Summary.Run.Started)+" UTC"
		p.Comparison, p.Legend = armRows(r.Comparison), comparisonLegend(r.Comparison)
	case r.Trend != nil:
		p.Kind, p.Subject, p.Trend = "trend", trendSpan(r.Trend), newTrendView(r.Trend)
	default:
		p.Kind, p.Causes = "blame", []*cause{blamed(r.Blame, nil)}
		p.Causes[0].Text = "" // it is the headline
	}
	for _, d := range r.diffs() {
		v := diffView{
			Label: d.Label, Changes: changeRows(d.Diff), Skills: diffGroups(d.Diff), Other: otherDifferences(d.Diff, few),
			Confusion: newConfusionMap(reports.Summarize(d.Candidate), reports.Summarize(d.Base)),
		}
		var c *cause
		if c, v.Edits = explain(d.Diff); c != nil {
			c.Heading, v.Suspected = d.prefix()+c.Heading, d.Blame == nil
			p.Causes = append(p.Causes, c)
		}
		v.Reach = reachOf(v.Changes)
		p.Diffs = append(p.Diffs, v)
	}
	return p
}
