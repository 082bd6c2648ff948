package render

import (
	"fmt"
	"io"
	"strings"

	"skilleval/reports"
)

// Annotate writes GitHub's workflow commands for what went wrong: each culprit on its line, and
// then the verdict. place turns a file's path into one in the repository, or "" if it is not there.
func Annotate(w io.Writer, r Result, place func(file string) string) error {
	// GitHub shows ten annotations of a level for each step.
	const most = 10
	data := strings.NewReplacer("%", "%25", "\n", "%0A", "##[", "## [")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C", "##[", "## [")
	var out strings.Builder
	written := map[string]int{}
	write := func(level, properties, title, message string) {
		if written[level]++; written[level] <= most {
			fmt.Fprintf(&out, "::%s %stitle=%s::%s\n", level, properties, property.Replace(Clean(title)), data.Replace(message))
		}
	}
	statements := r.statements()
	level := "warning"
	if statements[0].Tone == bad || r.Blame != nil {
		level = "error"
	}
	for _, c := range r.culprits() {
		properties := ""
		if file := place(c.File); file != "" {
			properties = fmt.Sprintf("file=%s,line=%d,", property.Replace(Clean(file)), max(1, c.Line))
		}
		note := newNote("Cases: "+few(c.Cases), culpritLines(c)...)
		write(level, properties, "skilleval: this edit broke "+reports.Plural(len(c.Cases), "case"), note.Body)
	}
	for _, s := range statements {
		if level := map[tone]string{bad: "error", unsure: "warning"}[s.Tone]; level != "" {
			write(level, "", "skilleval: "+s.Word, clip(s.Text, 1000))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
