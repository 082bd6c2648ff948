// Package source reads the text, JSON and YAML files that users write into one tree that
// remembers line numbers, so that every mistake can be reported with its place.
package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Pos is a place in a file. Line counts from 1; 0 means the file as a whole.
type Pos struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is one mistake in the input, with its place.
type Problem struct {
	Pos
	Message string `json:"message"`
}

func (p Problem) Error() string {
	if p.File == "" {
		return p.Message
	}
	return p.String() + ": " + p.Message
}

// Problems collects mistakes so that a user sees them all at once.
type Problems []Problem

// Add records a mistake at pos.
func (ps *Problems) Add(pos Pos, format string, args ...any) {
	*ps = append(*ps, Problem{pos, fmt.Sprintf(format, args...)})
}

// Err returns the problems as an error, or nil when there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

const maxShown = 200

func (ps Problems) Error() string {
	var lines []string
	for _, p := range ps[:min(len(ps), maxShown)] {
		lines = append(lines, p.Error())
	}
	if len(ps) > maxShown {
		lines = append(lines, fmt.Sprintf("… and %d more", len(ps)-maxShown))
	}
	return strings.Join(lines, "\n")
}

// Suggest returns `; did you mean "x"?` for the known word nearest to word, or "" if none is near.
func Suggest(word string, known []string) string {
	size := utf8.RuneCountInString(word)
	best, bound := "", min(max(2, size/3), size-1)+1
	for _, k := range known {
		if diff := utf8.RuneCountInString(k) - size; diff > bound || -diff > bound {
			continue
		}
		typed, meant := strings.ToLower(word), strings.ToLower(k)
		d := levenshtein.ComputeDistance(typed, meant)
		if d == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(typed))), slices.Sorted(slices.Values([]rune(meant)))) {
			return fmt.Sprintf("; did you mean %q?", k) // two letters swapped, the commonest slip
		}
		if d < bound {
			best, bound = k, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// Choices is Suggest, but lists the known words when none is near.
func Choices(word string, known []string) string {
	if s := Suggest(word, known); s != "" {
		return s
	}
	return "; use one of " + strings.Join(known, ", ")
}
