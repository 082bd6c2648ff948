package render

import (
	"encoding/json"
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
	AsText Format = "text"
	AsJSON Format = "json"
)

var extensions = map[string]Format{".txt": AsText, ".json": AsJSON}

// Formats lists the names that ParseFormat takes.
var Formats = []string{string(AsText), string(AsJSON)}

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
	return "", fmt.Errorf("--report %s: the name must end in .txt or .json", path)
}

// Result is what a command has to show. Exactly one field is set.
type Result struct {
	Summary    *reports.Summary
	Diff       *reports.Diff
	Comparison *reports.Comparison
	Blame      *reports.Blame
	Plan       *reports.Plan
}

// Options concerns the text format.
type Options struct{ Color, All bool }

// Write renders a result.
func Write(w io.Writer, format Format, r Result, o Options) error {
	if format == AsJSON {
		return writeJSON(w, r)
	}
	switch t := (&Text{Out: w, Color: o.Color, All: o.All}); {
	case r.Summary != nil:
		return t.Summary(r.Summary)
	case r.Diff != nil:
		return t.Diff(r.Diff)
	case r.Comparison != nil:
		return t.Comparison(r.Comparison)
	case r.Blame != nil:
		return t.Blame(r.Blame)
	default:
		return t.Plan(r.Plan)
	}
}

func writeJSON(w io.Writer, r Result) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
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
	default:
		return enc.Encode(r.Plan)
	}
}
