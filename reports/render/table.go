// Package render writes summaries, diffs and comparisons for people and for other programs.
// Whatever came from users or models is written as text, never as markup or control codes.
package render

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"skilleval/reports"
)

// Clean makes text safe for one line of a terminal: line breaks become spaces, and control and
// direction codes are spelt out.
func Clean(text string) string {
	unsafe := func(c rune) bool {
		return unicode.IsControl(c) || unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, c := range text {
		switch {
		case unicode.IsSpace(c):
			b.WriteByte(' ')
		case unsafe(c):
			fmt.Fprintf(&b, `\u%04x`, c)
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}

// clip cuts text to a width in terminal cells.
func clip(text string, width int) string {
	return runewidth.Truncate(Clean(text[:min(len(text), 8*width)]), width, "…")
}

// Text writes plain text for a terminal or a log.
type Text struct {
	Out   io.Writer
	Color bool
	// All lists every row, where long lists would otherwise be cut.
	All bool

	err error
}

// shown is how many rows of a long list are written.
const shown = 15

// line writes one line. Its string arguments are cleaned.
func (t *Text) line(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = Clean(text)
		}
	}
	// CI runners read a line that starts with "::" or holds "##[" as a command.
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "##[", "## [")
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", ": :", 1)
	}
	if t.err == nil {
		_, t.err = io.WriteString(t.Out, strings.TrimRight(text, " ")+"\n")
	}
}

// styled is text of our own that may hold colour codes.
type styled string

func (t *Text) verdict(v reports.Verdict) styled {
	return t.paint(strings.ToUpper(string(v)), v)
}

func (t *Text) paint(word string, v reports.Verdict) styled {
	if !t.Color {
		return styled(word)
	}
	code := map[reports.Verdict]string{reports.Regressed: "31", reports.NoVerdict: "33"}[v]
	if code == "" {
		code = "32"
	}
	return styled("\x1b[1;" + code + "m" + word + "\x1b[0m")
}

// cut returns how many of n rows to write.
func (t *Text) cut(n int) int {
	if t.All || n <= shown+2 {
		return n
	}
	return shown
}

func (t *Text) more(n int) {
	if left := n - t.cut(n); left > 0 {
		t.line("  … and %s more (--all lists them)", reports.Thousands(left))
	}
}

// list joins names, cutting a long list short.
func (t *Text) list(names []string) string {
	if most := 8; len(names) > most+1 && !t.All {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), reports.Thousands(len(names)-most))
	}
	return strings.Join(names, ", ")
}

// table writes rows under a blank line, the first being the headings. align has an l or an r for
// each column, and its last letter repeats.
func (t *Text) table(align string, rows [][]string) {
	aligns := make([]tw.Align, len(rows[0]))
	for i := range aligns {
		if aligns[i] = tw.AlignLeft; align[min(i, len(align)-1)] == 'r' {
			aligns[i] = tw.AlignRight
		}
	}
	var out strings.Builder
	table := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Left: " ", Right: " ", Overwrite: true}),
		tablewriter.WithRowAutoWrap(tw.WrapNone), tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithRowAlignmentConfig(tw.CellAlignment{PerColumn: aligns}),
	)
	for _, row := range rows {
		for i := range row {
			row[i] = clip(row[i], 60)
		}
		if err := table.Append(row); t.err == nil {
			t.err = err
		}
	}
	if err := table.Render(); t.err == nil {
		t.err = err
	}
	t.line("")
	for row := range strings.Lines(out.String()) {
		t.line(" %s", strings.TrimRight(row, "\n"))
	}
}
