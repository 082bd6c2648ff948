package harness

import (
	"context"
	"errors"

	"skilleval/datasets"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

// trials plays candidates against a baseline: the screen, and then the confirming trials.
type trials struct {
	base *runfile.Run
	// live is the baseline's session when it is being played too, as in a comparison.
	live       *session
	candidates []*session
}

var errStoppedEarly = errors.New(reports.StoppedEarly)

func (t *trials) sessions() []*session {
	if t.live == nil {
		return t.candidates
	}
	return append([]*session{t.live}, t.candidates...)
}

func (t *trials) play(ctx context.Context) error {
	first := t.candidates[0]
	waves := [][]*datasets.Case{first.cases}
	if first.Quick {
		waves = t.waves()
	}
	for i, wave := range waves {
		if err := play(ctx, "running", screen(wave, t.sessions()...)); err != nil {
			return err
		}
		// One pass may retry what an earlier session left unscored; after that, errors stand.
		for retry := true; ; retry = false {
			if i < len(waves)-1 && !retry && t.regressed() {
				return errStoppedEarly
			}
			jobs := t.toConfirm(retry && i == 0)
			if len(jobs) == 0 {
				break
			}
			if err := play(ctx, "confirming", jobs); err != nil {
				return err
			}
		}
	}
	return nil
}

// toConfirm lists the confirming trials that are wanted and not yet played.
func (t *trials) toConfirm(retry bool) []job {
	wanted := make([]map[string]int, len(t.candidates))
	for i, s := range t.candidates {
		wanted[i] = reports.ToConfirm(t.base, s.writer.Run)
	}
	var jobs []job
	add := func(s *session, c *datasets.Case, n int) {
		first := s.header.Repeats
		for e := s.writer.Run.Entry(c.ID); !retry && e.Trial(first) != nil; {
			first++
		}
		jobs = s.missing(jobs, c, first, s.header.Repeats+n)
	}
	for _, c := range t.candidates[0].cases {
		most := 0
		for i, s := range t.candidates {
			if n := wanted[i][c.ID]; n > 0 {
				add(s, c, n)
				most = max(most, n)
			}
		}
		if t.live != nil && most > 1 {
			add(t.live, c, min(most, BaselineRepeats-1))
		}
	}
	return jobs
}
