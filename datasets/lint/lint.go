// Package lint finds what is wrong with a skill library and its cases, without any model.
// Only a real defect is an error; what merely tends to go wrong is a warning.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/hosts"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// Input is what is checked. A check whose input is missing is left out.
type Input struct {
	Library *skills.Library
	// OnDisk means that each skill's File holds the text that it was read from.
	OnDisk bool
	Cases  []*datasets.Case
	// LibraryProblems and CaseProblems are the mistakes that reading them found.
	LibraryProblems, CaseProblems source.Problems
	// Baseline is the library as it was, for the checks of versions.
	Baseline *skills.Library
	// Used counts the uses of skills in recorded traffic.
	Used map[string]int
	// Hosts are those whose budgets apply.
	Hosts []hosts.Host
}

// Severity is Error or Warning.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one thing that is wrong.
type Finding struct {
	Severity Severity `json:"severity"`
	Rule     string   `json:"rule"`
	source.Pos
	Skill   string `json:"skill,omitempty"`
	Message string `json:"message"`
	// Others names the further skills that are concerned.
	Others []string `json:"others,omitempty"`
}

// Report holds the findings: errors first, and then by rule, the weightiest first.
type Report struct {
	Skills   int       `json:"skills"`
	Cases    int       `json:"cases"`
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Findings []Finding `json:"findings"`
	Catalog  Catalog   `json:"catalog"`
	// Notes says what was not checked.
	Notes []string `json:"notes,omitempty"`
}

type checker struct {
	Input
	Report
}

// Check runs every check that the input allows.
func Check(in Input) *Report {
	c := &checker{Input: in, Report: Report{Skills: len(in.Library.All()), Cases: len(in.Cases), Findings: []Finding{}}}
	c.problems("invalid-skill", in.LibraryProblems)
	c.problems("invalid-case", in.CaseProblems)
	c.readingNotes()
	c.versions()
	c.dependencies()
	c.budgets()
	c.confusable()
	c.contradictions()
	c.coverage()
	c.unused()
	for _, check := range []func(*skills.Skill){c.description, c.spec, c.parameters} {
		for _, s := range in.Library.All() {
			check(s)
		}
	}
	c.Catalog = catalog(in.Library)

	rank := map[string]int{}
	for i, f := range c.Findings {
		rank[f.Rule] = cmp.Or(rank[f.Rule], i+1)
	}
	slices.SortStableFunc(c.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), rank[a.Rule]-rank[b.Rule])
	})
	return &c.Report
}

func (c *checker) add(f Finding, format string, args ...any) {
	f.Message = fmt.Sprintf(format, args...)
	if c.Findings = append(c.Findings, f); f.Severity == Error {
		c.Errors++
	} else {
		c.Warnings++
	}
}

// about starts a finding about a skill, placed at the first of the keys that it has.
func about(severity Severity, rule string, s *skills.Skill, keys ...string) Finding {
	f := Finding{Severity: severity, Rule: rule, Pos: s.Pos, Skill: s.Name}
	if n := cmp.Or(s.Fields.Get(keys...), s.Fields.Get("metadata").Get(keys...)); n != nil {
		f.Line = n.Line
	}
	return f
}

func (c *checker) problems(rule string, problems source.Problems) {
	for _, p := range problems {
		c.add(Finding{Severity: Error, Rule: rule, Pos: p.Pos}, "%s", p.Message)
	}
}

// readingNotes passes on what the reader noticed. Text that a comment cut short has a place, so
// it becomes a finding.
func (c *checker) readingNotes() {
	if c.Library == nil {
		return
	}
	c.Notes = slices.Clone(c.Library.Notes)
	for _, s := range c.Library.All() {
		for _, field := range s.Fields.Each() {
			if !field.Cut {
				continue
			}
			f := about(Warning, "cut-by-comment", s, field.Key)
			if i := slices.IndexFunc(c.Notes, func(note string) bool { return strings.HasPrefix(note, f.String()+": ") }); i >= 0 {
				c.add(f, "%s", strings.TrimPrefix(c.Notes[i], f.String()+": "))
				c.Notes = slices.Delete(c.Notes, i, i+1)
			}
		}
	}
}

// few joins the first few of some names.
func few(names []string) string {
	const most = 5
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
