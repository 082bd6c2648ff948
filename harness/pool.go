package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"skilleval/datasets"
	"skilleval/replay/models"
)

// job is one trial to play.
type job struct {
	session *session
	c       *datasets.Case
	repeat  int
}

var errInterrupted = errors.New("interrupted; --resume goes on with it")

// giveUpAfter is how many trials in a row may fail before the server is taken to be down.
const giveUpAfter = 10

// pool plays jobs and decides when to stop.
type pool struct {
	phase    string
	total    int
	progress func(string, int, int)
	cancel   context.CancelCauseFunc
	drain    atomic.Bool // start nothing more, but let what is in flight finish

	mu             sync.Mutex
	done, failures int
	scoredAny      bool
	stopped        error
}

// each calls do for 0 to n-1, in order, from c.Concurrency goroutines. An error from do concerns
// that trial alone unless it is fatal. each returns why it stopped early, or nil if it did not.
func (c *Config) each(ctx context.Context, phase string, n int, do func(context.Context, int) error) error {
	inner, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p := &pool{phase: phase, total: n, progress: c.Progress, cancel: cancel}
	if n > 0 && p.progress != nil {
		p.progress(phase, 0, n)
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, cmp.Or(c.Concurrency, DefaultConcurrency)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && inner.Err() == nil && !p.drain.Load(); i = int(next.Add(1)) - 1 {
				if err := do(inner, i); err == nil || inner.Err() == nil {
					p.finished(err)
				}
			}
		})
	}
	workers.Wait()
	if p.stopped == nil && p.done < n {
		return errInterrupted
	}
	return p.stopped
}

func (p *pool) finished(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done++; p.progress != nil {
		p.progress(p.phase, p.done, p.total)
	}
	_, fromServer := errors.AsType[*models.Error](err)
	switch fault := models.FaultOf(err); {
	case err == nil:
		p.failures, p.scoredAny = 0, true
	case errors.Is(err, errBudget):
		p.stopped = cmp.Or(p.stopped, errBudget)
		p.drain.Store(true)
	case fault == models.Fatal:
		p.stopped = cmp.Or(p.stopped, err)
		p.cancel(err)
	// Requests that are refused one by one say nothing about the rest, unless none has worked.
	case fromServer && (fault != models.Rejected || !p.scoredAny):
		if p.failures++; p.failures >= giveUpAfter && (fault != models.Rejected || p.failures >= 5*giveUpAfter) && p.done < p.total {
			p.stopped = cmp.Or(p.stopped, fmt.Errorf("%d trials in a row failed, the last with: %w", p.failures, err))
			p.cancel(err)
		}
	}
}

// play runs the jobs and appends each trial to its session's run.
func play(ctx context.Context, phase string, jobs []job) error {
	if len(jobs) == 0 {
		return nil
	}
	return jobs[0].session.each(ctx, phase, len(jobs), func(ctx context.Context, i int) error {
		s, c := jobs[i].session, jobs[i].c
		record, err := s.attempt(ctx, s.agent, c, s.task(c, s.library, jobs[i].repeat))
		// A trial that was cut off is worth a line only for what it cost.
		if cutOff := ctx.Err() != nil || errors.Is(err, errBudget); err != nil && cutOff && len(record.Trace.Turns) == 0 {
			return err
		}
		if failed := s.writer.Add(record); failed != nil {
			return models.Errorf(models.Fatal, "%v", failed)
		}
		return err
	})
}

// missing lists the trials of a case, from repeat first up to but not including end, that have
// no score yet.
func (s *session) missing(jobs []job, c *datasets.Case, first, end int) []job {
	e := s.writer.Run.Entry(c.ID)
	for repeat := first; repeat < end && e != nil; repeat++ {
		if t := e.Trial(repeat); t == nil || t.Err() != "" {
			jobs = append(jobs, job{s, c, repeat})
		}
	}
	return jobs
}

// screen lists the main trials that the sessions lack. Sessions alternate, so that a provider's
// drift touches them alike.
func screen(cases []*datasets.Case, sessions ...*session) []job {
	var jobs []job
	for _, c := range cases {
		for _, s := range sessions {
			jobs = s.missing(jobs, c, 0, s.header.Repeats)
		}
	}
	return jobs
}
