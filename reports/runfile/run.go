package runfile

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/scorers"
)

// Run is a run's scores. Cases and traces stay in the file until they are asked for, so that
// a large run needs little memory.
type Run struct {
	Header
	Path    string // "" for a run that exists only in memory
	Library *skills.Library
	Entries []*Entry
	End     *End // nil if the run was killed
	// Usage and JudgeUsage cover every call, those of confirming and of failed trials too.
	Usage, JudgeUsage Usage
	BlameSpent        float64
	// Served counts replies by the model that the server said gave them.
	Served map[string]int

	data    io.ReaderAt
	size    int64
	byID    map[string]*Entry
	metrics map[string]int
	owned   map[string]span // where the cases' own libraries lie, by digest
	loaded  sync.Map        // those libraries, once read
	store   store
}

// Usage totals model calls.
type Usage struct {
	Calls int // Reused included
	chat.Usage
	Reused    int // answered from a recording, at no cost
	Uncounted int // for which the server gave no usage
	// Spent is in USD. It leaves out the Unpriced trials.
	Spent    float64
	Unpriced int
}

// Entry is a case in a run, with its trials in order of repeat.
type Entry struct {
	ID, Digest string
	Skills     []string // under which it is reported
	Tags       []string
	Critical   bool
	Trials     []Trial
	at         span
}

// Trial is the scores of one attempt.
type Trial struct {
	Repeat int
	values []float64 // in the order of Header.Metrics; NaN where one does not apply
	fault  *fault
	at     span
}

type fault struct{ err, why, took string }

type span struct{ offset, length int64 }

// Value returns the trial's score on the metric at that index, and whether it has one.
func (t *Trial) Value(metric int) (float64, bool) {
	if metric < 0 || metric >= len(t.values) || math.IsNaN(t.values[metric]) {
		return 0, false
	}
	return t.values[metric], true
}

func (t *Trial) details() fault {
	if t.fault == nil {
		return fault{}
	}
	return *t.fault
}

// Err says why the trial is unscored, or is "".
func (t *Trial) Err() string { return t.details().err }

// Why says in words what the model did wrong, or is "".
func (t *Trial) Why() string { return t.details().why }

// Took names the skill that took the case from the right one, or "none", or is "".
func (t *Trial) Took() string { return t.details().took }

// Trial returns the trial with that repeat number, or nil.
func (e *Entry) Trial(repeat int) *Trial {
	if i, ok := e.find(repeat); ok {
		return &e.Trials[i]
	}
	return nil
}

func (e *Entry) find(repeat int) (int, bool) {
	return slices.BinarySearchFunc(e.Trials, repeat, func(t Trial, repeat int) int { return t.Repeat - repeat })
}

// Main returns the trials that count in headline rates.
func (r *Run) Main(e *Entry) []Trial {
	i, _ := e.find(r.Repeats)
	return e.Trials[:i]
}

// Entry returns the case with that id, or nil.
func (r *Run) Entry(id string) *Entry { return r.byID[id] }

// Metric returns the index of the metric with that name, or -1.
func (r *Run) Metric(name string) int {
	if i, ok := r.metrics[name]; ok {
		return i
	}
	return -1
}

// ServedModels lists the models that the server said answered.
func (r *Run) ServedModels() []string { return slices.Sorted(maps.Keys(r.Served)) }

// Fingerprint tells one run from another.
func (r *Run) Fingerprint() string {
	return source.Digest(string(source.Encode(r.Header)), r.Library.Digest())
}

func (r *Run) line(at span) (line, error) {
	var l line
	text := make([]byte, at.length)
	_, err := r.data.ReadAt(text, at.offset)
	if err == nil {
		err = json.Unmarshal(text, &l)
	}
	if err != nil {
		return l, fmt.Errorf("%s changed while it was being read: %w", r.Path, err)
	}
	return l, nil
}

// Case reads a case in full.
func (r *Run) Case(e *Entry) (*datasets.Case, error) {
	l, err := r.line(e.at)
	if err != nil || l.Case == nil {
		return nil, fmt.Errorf("reading case %s: %w", e.ID, err)
	}
	c := &l.Case.Case
	c.Pos = source.Pos{File: l.Case.File, Line: l.Case.Line}
	if digest := l.Case.Library; digest != "" {
		library, ok := r.loaded.Load(digest)
		if !ok {
			if l, err = r.line(r.owned[digest]); err != nil || l.Library == nil {
				return nil, fmt.Errorf("reading the skills of case %s: %w", e.ID, err)
			}
			library, _ = r.loaded.LoadOrStore(digest, l.Library.Skills)
		}
		c.Skills, _ = library.(*skills.Library)
	}
	return c, nil
}

// Cases reads every case in full.
func (r *Run) Cases() ([]*datasets.Case, error) {
	cases := make([]*datasets.Case, len(r.Entries))
	for i, e := range r.Entries {
		var err error
		if cases[i], err = r.Case(e); err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// Record reads a trial in full.
func (r *Run) Record(t *Trial) (*Record, error) {
	l, err := r.line(t.at)
	if err != nil || l.Trial == nil {
		return nil, fmt.Errorf("reading a trial: %w", err)
	}
	return l.Trial, nil
}

// Trace returns the trace of a case's first trial.
func (r *Run) Trace(id string) (*replay.Trace, error) {
	e := r.Entry(id)
	if e == nil || len(e.Trials) == 0 {
		return nil, fmt.Errorf("the run has no trial of case %q", id)
	}
	record, err := r.Record(&e.Trials[0])
	if err != nil {
		return nil, err
	}
	if record.Error != "" {
		return &record.Trace, fmt.Errorf("case %q is unscored: %s", id, record.Error)
	}
	return &record.Trace, nil
}

func newRun(h Header, path string) *Run {
	r := &Run{Header: h, Path: path, Served: map[string]int{}, byID: map[string]*Entry{}, metrics: map[string]int{}, owned: map[string]span{}}
	for i, m := range h.Metrics {
		r.metrics[m.Name] = i
	}
	return r
}

// apply folds the next line into the run. Reading and writing both go through it, so a run in
// memory is always what its file would give.
func (r *Run) apply(l *line, length int) error {
	at := span{r.size, int64(length)}
	r.size += at.length
	switch {
	case l.Library != nil && l.Library.Digest == "":
		r.Library = l.Library.Skills
	case l.Library != nil:
		r.owned[l.Library.Digest] = at
	case l.Case != nil:
		c := l.Case
		if _, known := r.owned[c.Library]; r.byID[c.ID] != nil || c.Library != "" && !known {
			return fmt.Errorf("case %q is given twice, or lacks its skills", c.ID)
		}
		e := &r.store.entries.take(1)[0]
		*e = Entry{ID: c.ID, Digest: c.Digest, Skills: r.store.shared(c.Subjects()), Tags: r.store.shared(c.Tags), Critical: c.Critical, at: at}
		r.Entries, r.byID[e.ID] = append(r.Entries, e), e
	case l.Trial != nil:
		r.End = nil
		return r.applyTrial(l.Trial, at)
	case l.End != nil:
		r.End, r.BlameSpent = l.End, r.BlameSpent+l.End.BlameSpent
	default:
		return fmt.Errorf("not a line of a run file")
	}
	return nil
}

func (r *Run) applyTrial(record *Record, at span) error {
	e := r.byID[record.Case]
	if e == nil || record.Repeat < 0 {
		return fmt.Errorf("a trial of case %q, which the run does not have", record.Case)
	}
	t := Trial{Repeat: record.Repeat, at: at}
	var whys []string
	if record.Error == "" {
		t.values = r.store.values.take(len(r.Metrics))[:0]
		for _, m := range r.Metrics {
			value, ok := record.Scores[m.Name]
			if !ok {
				value = math.NaN()
			} else if m.Unit == scorers.Rate && (value < 0 || value > 1) {
				return fmt.Errorf("%s is a rate, so its score cannot be %v", m.Name, value)
			}
			t.values = append(t.values, value)
			// When the wrong skill is used, that the task was not completed is no news.
			if why := record.Why[m.Name]; why != "" && (m.Name != scorers.Completion || record.Why[scorers.Routing] == "") {
				if !scorers.PartOfPass(m.Name) {
					why = m.Name + ": " + why
				}
				whys = append(whys, why)
			}
		}
	}
	if record.Error != "" || whys != nil || record.Took != "" {
		t.fault = &fault{record.Error, strings.Join(whys, "; "), record.Took}
	}
	switch i, found := e.find(t.Repeat); {
	case e.Trials == nil:
		e.Trials = append(r.store.trials.take(min(r.Repeats, 4))[:0], t)
	case !found:
		e.Trials = slices.Insert(e.Trials, i, t)
	case e.Trials[i].Err() == "":
		return fmt.Errorf("trial %d of case %q is given twice", t.Repeat, e.ID)
	default:
		e.Trials[i] = t // a resumed run tries unscored trials again
	}
	r.Usage.add(record.Trace.Turns, record.Spent)
	r.JudgeUsage.add(record.Trace.Judged, record.JudgeSpent)
	for _, turn := range record.Trace.Turns {
		if turn.Reply != nil && turn.Reply.Served != "" {
			r.Served[turn.Reply.Served]++
		}
	}
	return nil
}

func (u *Usage) add(turns []replay.Turn, spent *float64) {
	paid := false
	for _, turn := range turns {
		if turn.Reply == nil {
			continue
		}
		u.Calls++
		if turn.Reused {
			u.Reused++
		} else {
			paid = true
		}
		if turn.Reply.Usage == nil {
			u.Uncounted++
		} else {
			u.Add(*turn.Reply.Usage)
		}
	}
	if spent != nil {
		u.Spent += *spent
	} else if paid {
		u.Unpriced++
	}
}
