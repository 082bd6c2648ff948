package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"skilleval/datasets/source"
	"skilleval/reports"
	"skilleval/scorers"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Tests []junitTest `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitTest struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Seconds string     `xml:"time,attr,omitempty"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

// newTest keeps dots out of the group, as Jenkins splits a class name at its last dot.
func newTest(group, name string) junitTest {
	return junitTest{Class: "skilleval." + strings.ReplaceAll(Clean(group), ".", "_"), Name: Clean(name)}
}

// newNote repeats the message in the body, which is all that GitLab shows.
func newNote(message string, details ...string) *junitNote {
	lines := append([]string{message}, details...)
	for i := range lines {
		lines[i] = clip(lines[i], 1000)
	}
	return &junitNote{lines[0], strings.Join(lines, "\n")}
}

func writeJUnit(w io.Writer, r Result) error {
	tests := verdictTests(r)
	switch {
	case r.Summary != nil:
		cases, err := caseTests(r.Summary)
		if err != nil {
			return err
		}
		tests = append(tests, cases...)
	case r.Blame != nil:
		tests = append(tests, blameTests(r.Blame)...)
	case r.Trend != nil:
		tests = append(tests, trendTests(r.Trend)...)
	}
	for _, d := range r.diffs() {
		tests = append(tests, diffTests(d)...)
	}
	keepDistinct(tests)
	var report junitReport
	for _, t := range tests {
		switch report.Tests++; {
		case t.Failure != nil:
			report.Failures++
		case t.Error != nil:
			report.Errors++
		case t.Skipped != nil:
			report.Skipped++
		}
	}
	report.Suite.Name, report.Suite.junitCounts, report.Suite.Tests = "skilleval", report.junitCounts, tests
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(defusing{w, xmlBracket}, "%s%s\n", xml.Header, text)
	}
	return err
}

// verdictTests has a test that errs when there is no verdict, and one that fails a missed --min.
func verdictTests(r Result) []junitTest {
	reached := newTest("verdict", "a verdict was reached")
	var said, missed []string
	for _, s := range r.statements() {
		if said = append(said, strings.TrimSpace(s.Word+" "+s.Text)); s.Tone == unsure && reached.Error == nil {
			reached.Error = newNote(s.Text)
		} else if s.Word == "MISSED" {
			missed = append(missed, s.Text)
		}
	}
	reached.Output = newNote(said[0], slices.Concat(said[1:], r.caveats(), r.footnotes())...).Body
	if len(missed) == 0 {
		return []junitTest{reached}
	}
	levels := newTest("verdict", "the minimum levels are met")
	levels.Failure = newNote(missed[0], missed[1:]...)
	return []junitTest{reached, levels}
}

// caseTests has a test for each case of a run.
func caseTests(s *reports.Summary) (tests []junitTest, err error) {
	run := s.Run
	for _, e := range run.Entries {
		t, o := newTest(strings.Join(e.Skills, " + "), e.ID), outcomeOf(run, e)
		if latency := caseMean(run, e, run.Metric(scorers.Latency)); latency.N > 0 {
			t.Seconds = fmt.Sprintf("%.3f", latency.Mean/1000)
		}
		switch o.status {
		case failed:
			c, err := run.Case(e)
			if err != nil {
				return nil, err
			}
			what := "passed"
			if isObserved(e) {
				what = "were in agreement with the recording"
			}
			t.Failure = newNote(cmp.Or(o.why, "failed"), "request: "+c.Request, fmt.Sprintf("%d of %d trials %s", o.Passes, o.Trials, what), fmt.Sprint(c.Pos))
		case unscored:
			t.Error = newNote(o.why)
		case untried:
			t.Skipped = newNote("the run stopped before this case")
		}
		tests = append(tests, t)
	}
	return tests, nil
}

// subjects collects one test for each thing that a verdict can be about, so that a test keeps its
// name from run to run.
type subjects struct {
	prefix string
	tests  []junitTest
	index  map[[2]string]int
}

func (s *subjects) test(scope reports.Scope, name string) *junitTest {
	key := [2]string{string(scope), name}
	if _, ok := s.index[key]; !ok {
		s.index[key], s.tests = len(s.tests), append(s.tests, newTest(s.prefix+string(scope), name))
	}
	return &s.tests[s.index[key]]
}

// newSubjects starts with the suite's gated metrics and each skill.
func newSubjects(prefix string, metrics []scorers.Metric, skills []string) *subjects {
	s := &subjects{prefix: prefix, index: map[[2]string]int{}}
	for _, m := range metrics {
		if !m.Informative {
			s.test(reports.OfSuite, m.Name)
		}
	}
	for _, name := range skills {
		s.test(reports.OfSkill, name)
	}
	return s
}

func (s *subjects) fail(scope reports.Scope, skill, metric string, note *junitNote) {
	if scope == reports.OfSuite || scope == reports.OfAmount {
		scope, skill = reports.OfSuite, metric
	}
	if t := s.test(scope, skill); t.Failure == nil {
		t.Failure = note
	} else {
		t.Failure.Body += "\n" + note.Body
	}
}

// close returns the tests. If why is not "", those that did not fail cannot be said to pass.
func (s *subjects) close(why string) []junitTest {
	for i := range s.tests {
		if t := &s.tests[i]; t.Failure != nil {
			t.Skipped = nil
		} else if why != "" {
			t.Skipped = newNote(why)
		}
	}
	return s.tests
}

// diffTests fail only for regressions: a case that flips by chance is no failure.
func diffTests(d judged) []junitTest {
	measured := slices.DeleteFunc(slices.Clone(d.Declared), func(m scorers.Metric) bool { return d.Metrics[m.Name].N == 0 })
	s := newSubjects(d.prefix(), measured, slices.Sorted(maps.Keys(d.Skills)))
	for _, row := range changeRows(d.Diff) {
		if row.N > 0 && !row.Metric.Informative {
			s.test(reports.OfSuite, row.Metric.Name).Output = Clean(fmt.Sprintf("%s %s → %s, %s", row.Title, row.Was, row.Is, row.Shown))
		}
	}
	for _, name := range d.TooFew {
		s.test(reports.OfSkill, name).Skipped = newNote("too few passing cases or trials to tell")
	}
	for _, e := range d.Candidate.Entries {
		if e.Critical && (side{run: d.Base}).twin(e) != nil {
			s.test(reports.OfCase, e.ID)
		}
	}
	moves := map[string]reports.Move{}
	for _, m := range d.Moves {
		moves[m.ID] = m
	}
	for _, f := range d.Findings {
		if f.Verdict != reports.Regressed {
			continue
		}
		if f.Scope == reports.OfCase {
			f.Skill = f.Cases[0]
		}
		s.fail(f.Scope, f.Skill, f.Metric, newNote(f.Text, findingDetails(d.Diff, f, moves)...))
	}
	return s.close(d.Undecided)
}

func findingDetails(d *reports.Diff, f reports.Finding, moves map[string]reports.Move) (lines []string) {
	if f.Owner != "" {
		lines = append(lines, "owner: "+f.Owner)
	}
	for _, c := range (Result{Diff: d}).culprits() {
		if slices.ContainsFunc(c.Cases, func(id string) bool { return slices.Contains(f.Cases, id) }) {
			lines = append(lines, culpritLines(c)...)
		}
	}
	const most = 100
	for _, id := range f.Cases[:min(len(f.Cases), most)] {
		if m, ok := moves[id]; ok {
			id += fmt.Sprintf("  %s  %s: %s", Tallies(m.Base, m.Candidate), clip(m.Request, 120), m.Why)
		}
		lines = append(lines, id)
	}
	if len(f.Cases) > most {
		lines = append(lines, fmt.Sprintf("… and %s more", reports.Thousands(len(f.Cases)-most)))
	}
	return lines
}

func culpritLines(c reports.Culprit) []string {
	lines := []string{strings.TrimSpace("cause: " + culpritLabel(c) + " " + fmt.Sprint(c.Pos))}
	if c.Removed != "" {
		lines = append(lines, "- "+c.Removed)
	}
	if c.Added != "" {
		lines = append(lines, "+ "+c.Added)
	}
	return append(lines, culpritEvidence(c))
}

// blameTests has a failure for each culprit, and one for each kind of case that none explains.
func blameTests(b *reports.Blame) (tests []junitTest) {
	for _, c := range b.Culprits {
		t := newTest("blame", culpritLabel(c))
		t.Failure = newNote("broke "+few(c.Cases), culpritLines(c)...)
		tests = append(tests, t)
	}
	for _, text := range blameRest(b, few) {
		name, _, _ := strings.Cut(text, ":")
		t := newTest("blame", name)
		t.Failure = newNote(text)
		tests = append(tests, t)
	}
	return tests
}

func trendTests(t *reports.Trend) []junitTest {
	s := newSubjects("trend ", slices.DeleteFunc(slices.Clone(t.Declared), func(m scorers.Metric) bool { return !reports.Watched(m) }), slices.Sorted(maps.Keys(t.Skills)))
	for _, slide := range t.Slides {
		s.fail(slide.Scope, slide.Skill, slide.Metric, newNote(slide.Text))
	}
	return s.close(t.Undecided)
}

// keepDistinct renames the tests that GitLab would take for one, and drop all but the first of. It
// sees only ASCII letters and digits, so any two Chinese names of one length look the same to it.
func keepDistinct(tests []junitTest) {
	key := func(t junitTest) string {
		return strings.Map(func(c rune) rune {
			if c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' {
				return c
			}
			return '-'
		}, t.Class+" "+t.Name)
	}
	alike, same := map[string]int{}, map[[2]string]int{}
	for _, t := range tests {
		alike[key(t)]++
	}
	for i, t := range tests {
		if id := [2]string{t.Class, t.Name}; alike[key(t)] > 1 {
			same[id]++
			tests[i].Name += " (" + source.Digest(t.Class, t.Name, fmt.Sprint(same[id]))[:8] + ")"
		}
	}
}
