package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"skilleval/datasets/source"
	"skilleval/reports"
)

// Format is a way of writing a result.
type Format string

// The formats.
const (
	AsText     Format = "text"
	AsJSON     Format = "json"
	AsMarkdown Format = "markdown"
	AsJUnit    Format = "junit"
	AsHTML     Format = "html"
	AsCSV      Format = "csv"
)

var extensions = map[string]Format{
	".txt": AsText, ".json": AsJSON, ".md": AsMarkdown, ".markdown": AsMarkdown, ".xml": AsJUnit, ".html": AsHTML, ".htm": AsHTML, ".csv": AsCSV,
}

// Formats lists the names that ParseFormat takes.
var Formats = []string{string(AsText), string(AsJSON), string(AsMarkdown), string(AsJUnit), string(AsHTML), string(AsCSV)}

// ParseFormat checks a format's name; "" is text.
func ParseFormat(name string) (Format, error) {
	if name == "" {
		return AsText, nil
	} else if !slices.Contains(Formats, name) {
		return "", fmt.Errorf("unknown --format %q%s", name, source.Choices(name, Formats))
	}
	return Format(name), nil
}

// FormatOf returns the format that a report file's extension stands for.
func FormatOf(path string) (Format, error) {
	if format, ok := extensions[source.Ext(path)]; ok {
		return format, nil
	}
	return "", fmt.Errorf("--report %s: the name must end in .html, .md, .xml, .csv, .json or .txt", path)
}

// Result is what a command has to show. Exactly one of the pointers is set.
type Result struct {
	Summary    *reports.Summary
	Diff       *reports.Diff
	Comparison *reports.Comparison
	Blame      *reports.Blame
	Trend      *reports.Trend
	Plan       *reports.Plan
	// Undecided says why the command has no verdict. The result itself may not show that, as
	// when a --min cannot be checked.
	Undecided string
}

// Options concerns the text format.
type Options struct{ Color, All bool }

// Write renders a result. A plan is written as JSON or else as text.
func Write(w io.Writer, format Format, r Result, o Options) error {
	switch t := (&Text{Out: w, Color: o.Color, All: o.All}); {
	case r.Trend != nil && len(r.Trend.Runs) == 0:
		return errors.New("a trend needs at least one run")
	case format == AsJSON:
		return writeJSON(w, r)
	case r.Plan != nil:
		return t.Plan(r.Plan)
	case format == AsMarkdown:
		return writeMarkdown(w, r)
	case format == AsJUnit:
		return writeJUnit(w, r)
	case format == AsHTML:
		return writeHTML(w, r)
	case format == AsCSV:
		return writeCSV(w, r)
	default:
		return t.result(r)
	}
}

func (t *Text) result(r Result) error {
	shown := r
	if shown.Undecided = ""; len(r.statements()) > len(shown.statements()) {
		t.line("%s  %s", t.verdict(reports.NoVerdict), r.Undecided)
	}
	switch {
	case r.Summary != nil:
		return t.Summary(r.Summary)
	case r.Diff != nil:
		return t.Diff(r.Diff)
	case r.Comparison != nil:
		return t.Comparison(r.Comparison)
	case r.Trend != nil:
		return t.Trend(r.Trend)
	default:
		return t.Blame(r.Blame)
	}
}

// defusing writes through to out, but respells "##[", which a GitHub runner reads as the start of
// a command anywhere in a line. Each write must hold whole values.
type defusing struct {
	out     io.Writer
	bracket string // "[" as the format escapes it
}

const (
	jsonBracket = `\u005b`
	xmlBracket  = "&#91;"
)

func (d defusing) Write(p []byte) (int, error) {
	_, err := d.out.Write(bytes.ReplaceAll(p, []byte("##["), []byte("##"+d.bracket)))
	return len(p), err
}

func writeJSON(w io.Writer, r Result) error {
	enc := json.NewEncoder(defusing{w, jsonBracket})
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if r.Diff != nil && r.Diff.Undecided == "" {
		r.Diff = new(*r.Diff)
		r.Diff.Undecided = r.Undecided
	}
	switch {
	case r.Summary != nil:
		return enc.Encode(r.Summary)
	case r.Diff != nil && r.Diff.Blame != nil:
		// A script that reads blame's output can read this too.
		return enc.Encode(struct {
			*reports.Diff
			Culprits []reports.Culprit `json:"culprits"`
		}{r.Diff, r.Diff.Blame.Culprits})
	case r.Diff != nil:
		return enc.Encode(r.Diff)
	case r.Comparison != nil:
		return enc.Encode(r.Comparison)
	case r.Blame != nil:
		return enc.Encode(r.Blame)
	case r.Trend != nil:
		return enc.Encode(r.Trend)
	default:
		return enc.Encode(r.Plan)
	}
}
