package models

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// Retrier repeats failed calls and paces all its callers to what the server allows.
type Retrier struct {
	Retries int
	Timeout time.Duration // of one attempt
	Backoff time.Duration // before the first retry; it doubles each time

	pacer    pacer
	answered atomic.Int64
}

const (
	maxBackoff = 10 * time.Second
	// A server that asks for longer than this is out of quota in all but name.
	maxRetryAfter = 5 * time.Minute
	// A server that has never answered is more likely misconfigured than briefly down.
	coldRetries = 5
)

// Wrap returns a Model that calls m through r.
func (r *Retrier) Wrap(m Model) Model {
	return Func(func(ctx context.Context, request Request) (reply Reply, err error) {
		err = r.Do(ctx, func(ctx context.Context) (err error) {
			reply, err = m.Complete(ctx, request)
			if reply.Pause > 0 {
				r.pacer.hold(reply.Pause)
			}
			return err
		})
		return reply, err
	})
}

// Do calls attempt until it succeeds, fails for good or runs out of retries.
func (r *Retrier) Do(ctx context.Context, attempt func(context.Context) error) error {
	lastAnswered := int64(-1)
	for failures := 0; ; {
		if err := r.pacer.wait(ctx); err != nil {
			return err
		}
		err := r.try(ctx, attempt)
		if err == nil {
			r.answered.Add(1)
		}
		answered := r.answered.Load()
		e, ok := errors.AsType[*Error](err)
		if !ok || ctx.Err() != nil || e.Fault == Rejected || e.Fault == Fatal {
			return err
		}
		if e.RetryAfter > maxRetryAfter {
			return Errorf(Fatal, "the server asks for a wait of %s: %v", e.RetryAfter.Round(time.Second), e)
		}
		// Being throttled while other calls get through is queueing, not failing.
		if e.Fault != Throttled || answered == lastAnswered || r.Retries == 0 {
			failures++
		}
		lastAnswered = answered
		if failures > r.Retries || answered == 0 && failures > coldRetries && e.Fault != Throttled {
			return err
		}
		delay := min(r.Backoff<<min(max(failures-1, 0), 20), maxBackoff)
		if delay += rand.N(delay/4 + 1); e.RetryAfter > 0 {
			delay = e.RetryAfter
		}
		if e.Fault == Throttled {
			r.pacer.refused(delay)
		} else if err := sleep(ctx, delay); err != nil {
			return err
		}
	}
}

func (r *Retrier) try(ctx context.Context, attempt func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	err := attempt(limited)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return Errorf(Transient, "no reply within %s; raise --timeout if the model is slow", r.Timeout)
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
