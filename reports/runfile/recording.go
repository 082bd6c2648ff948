package runfile

import (
	"slices"

	"skilleval/replay"
)

// Recording serves a run's replies again. It implements replay.Recording.
type Recording struct {
	run *Run
	// first names a case that made each request, for when the asking case is new or renamed.
	first map[request]*Entry
}

type request struct {
	digest string
	repeat int
}

// NewRecording indexes the run's requests.
func NewRecording(run *Run) (*Recording, error) {
	r := &Recording{run, map[request]*Entry{}}
	return r, run.Records(func(record *Record) error {
		for _, turn := range slices.Concat(record.Trace.Turns, record.Trace.Judged) {
			if key := (request{turn.Digest, record.Repeat}); turn.Digest != "" && (r.first[key] == nil || record.Error == "") {
				r.first[key] = run.Entry(record.Case)
			}
		}
		return nil
	})
}

// Turn implements replay.Recording.
func (r *Recording) Turn(caseID, digest string, repeat int) (replay.Turn, bool) {
	other := r.first[request{digest, repeat}]
	if other == nil {
		return replay.Turn{}, false
	}
	for _, e := range []*Entry{r.run.Entry(caseID), other} {
		if record := r.record(e, repeat); record != nil {
			for _, turn := range slices.Concat(record.Trace.Turns, record.Trace.Judged) {
				if turn.Digest == digest && turn.Reply != nil {
					return turn, true
				}
			}
		}
	}
	return replay.Turn{}, false
}

func (r *Recording) record(e *Entry, repeat int) *Record {
	if e == nil || e.Trial(repeat) == nil {
		return nil
	}
	record, _ := r.run.Record(e.Trial(repeat)) // one that cannot be read is a miss
	return record
}

// Trace returns the scored trace of a case, if the run has that very case.
func (r *Recording) Trace(caseID, caseDigest string, repeat int) (replay.Trace, bool) {
	e := r.run.Entry(caseID)
	if record := r.record(e, repeat); record != nil && e.Digest == caseDigest && record.Error == "" {
		return record.Trace, true
	}
	return replay.Trace{}, false
}
