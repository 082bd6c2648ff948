package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"skilleval/scorers"
)

// The verdicts of a trend, besides NoVerdict.
const (
	Sliding Verdict = "sliding"
	Steady  Verdict = "steady"
)

// Trend follows each metric and skill through many runs.
type Trend struct {
	// Declared lists the metrics that any run measured, in order.
	Declared []scorers.Metric `json:"-"`
	// Observed is true if every case is scored by agreement with a recording.
	Observed bool `json:"observed,omitempty"`

	Verdict   Verdict  `json:"verdict"`
	Undecided string   `json:"undecided,omitempty"`
	Slides    []Slide  `json:"slides"`
	Missed    []string `json:"missed,omitempty"` // the --min levels that the newest run did not meet
	Runs      []Point  `json:"runs"`             // oldest first
	// Skills holds each skill's gated rates, by metric.
	Skills map[string]map[string]Series `json:"skills"`
	Notes  []string                     `json:"notes,omitempty"`
}

// Point is one run in a trend.
type Point struct {
	File    string    `json:"run,omitempty"`
	Started time.Time `json:"started"`
	Model   string    `json:"model"`
	Cases   int       `json:"cases"`
	// Undecided says why the run is left out; it then has no metrics.
	Undecided string    `json:"undecided,omitempty"`
	Metrics   Estimates `json:"metrics"`
	// Marks says what has changed since the last run that was not left out.
	Marks []Mark `json:"marks,omitempty"`
}

// MarkKind says what changed between two runs.
type MarkKind string

// The kinds of marks.
const (
	ModelMark    MarkKind = "model"
	LibraryMark  MarkKind = "library"
	SettingsMark MarkKind = "settings"
	CasesMark    MarkKind = "cases"
)

// Mark is one change between two runs.
type Mark struct {
	Kind MarkKind `json:"kind"`
	Text string   `json:"text"`
}

// Series is a value for each run, with NaN where there is none.
type Series []float64

// MarshalJSON writes a missing value as null.
func (s Series) MarshalJSON() ([]byte, error) {
	values := make([]*float64, len(s))
	for i := range s {
		if !math.IsNaN(s[i]) {
			values[i] = &s[i]
		}
	}
	return json.Marshal(values)
}

// Series returns a metric's value over the whole suite.
func (t *Trend) Series(metric string) Series {
	series := t.blank()
	for i, p := range t.Runs {
		if e, ok := p.Metrics[metric]; ok {
			series[i] = e.Value
		}
	}
	return series
}

func (t *Trend) blank() Series { return slices.Repeat(Series{math.NaN()}, len(t.Runs)) }

// Trend puts the runs in order of time, marks what changed, and looks for slides.
func (h *History) Trend(o Options) *Trend {
	nights := slices.SortedFunc(maps.Values(h.nights), func(a, b *night) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.File, b.File))
	})
	t := &Trend{Slides: []Slide{}, Skills: map[string]map[string]Series{}, Runs: make([]Point, len(nights))}
	var whole []*night
	cases, observed, replayed := 0, 0, 0
	for i, n := range nights {
		if t.Runs[i] = n.Point; n.Undecided != "" {
			continue
		}
		if len(whole) > 0 {
			t.Runs[i].Marks = h.marks(whole[len(whole)-1], n)
		}
		whole, cases, observed = append(whole, n), cases+n.Cases, observed+n.observed
		if n.replayed {
			replayed++
		}
		t.addSkills(i, n)
	}
	// The newest declaration of a metric wins.
	for _, n := range slices.Backward(whole) {
		for _, m := range n.outline.Metrics {
			known := slices.ContainsFunc(t.Declared, func(d scorers.Metric) bool { return d.Name == m.Name })
			if !known && slices.ContainsFunc(whole, func(n *night) bool { return n.Metrics[m.Name].N > 0 }) {
				t.Declared = append(t.Declared, m)
			}
		}
	}
	t.Observed = observed > 0 && observed == cases
	h.findSlides(t, whole, o)
	note := func(count int, format string) {
		if count > 0 {
			t.Notes = append(t.Notes, fmt.Sprintf(format, Plural(count, "run")))
		}
	}
	note(len(nights)-len(whole), "left out for want of a verdict: %s")
	note(replayed, "answered in part or whole from a recording, and so blind to a model's drift: %s")
	if observed > 0 {
		t.Notes = append(t.Notes, "the score of an observed case is agreement with the recording, which may itself be wrong")
	}
	return t
}

func (t *Trend) addSkills(at int, n *night) {
	for _, rate := range n.skills {
		if t.Skills[rate.skill] == nil {
			t.Skills[rate.skill] = map[string]Series{}
		}
		name, series := n.outline.Metrics[rate.metric].Name, t.Skills[rate.skill]
		if series[name] == nil {
			series[name] = t.blank()
		}
		series[name][at] = rate.value
	}
}

func (h *History) marks(before, after *night) (marks []Mark) {
	changed := map[MarkKind][]string{}
	for _, c := range SettingChanges(before.outline, after.outline) {
		text := fmt.Sprintf("%s → %s", cmp.Or(c.Base, "default"), cmp.Or(c.Candidate, "default"))
		switch c.Name {
		case "model":
			changed[ModelMark] = []string{text}
		case "model id", "served model":
			if changed[ModelMark] == nil {
				changed[ModelMark] = []string{c.Name + " " + text}
			}
		case SystemPrompt:
			changed[SettingsMark] = append(changed[SettingsMark], c.Name)
		default:
			changed[SettingsMark] = append(changed[SettingsMark], c.Name+" "+text)
		}
	}
	changed[LibraryMark] = libraryChanges(before.library, after.library)
	was := map[string]string{}
	for _, i := range before.cases {
		was[h.cases[i].id] = h.cases[i].digest
	}
	counts := map[string]int{"removed": len(was)}
	for _, i := range after.cases {
		digest, known := was[h.cases[i].id]
		if !known {
			counts["added"]++
		} else if counts["removed"]--; digest != h.cases[i].digest {
			counts["changed"]++
		}
	}
	for _, how := range []string{"added", "removed", "changed"} {
		if counts[how] > 0 {
			changed[CasesMark] = append(changed[CasesMark], Thousands(counts[how])+" "+how)
		}
	}
	const most = 8
	for _, kind := range []MarkKind{ModelMark, LibraryMark, SettingsMark, CasesMark} {
		if list := changed[kind]; len(list) > most+1 {
			marks = append(marks, Mark{kind, fmt.Sprintf("%s and %s more", strings.Join(list[:most], ", "), Thousands(len(list)-most))})
		} else if len(list) > 0 {
			marks = append(marks, Mark{kind, strings.Join(list, ", ")})
		}
	}
	return marks
}

func libraryChanges(before, after *libraryPrint) (changes []string) {
	if before == after {
		return nil
	}
	for name, digest := range after.digests {
		if was, known := before.digests[name]; !known {
			changes = append(changes, name+" added")
		} else if was != digest {
			changes = append(changes, name+" edited")
		}
	}
	for name := range before.digests {
		if _, kept := after.digests[name]; !kept {
			changes = append(changes, name+" removed")
		}
	}
	if slices.Sort(changes); len(changes) == 0 {
		return []string{"the order of the skills"}
	}
	return changes
}
