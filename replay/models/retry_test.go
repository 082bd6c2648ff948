package models

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// attempts runs Do over the errors, and returns when each attempt began on synctest's clock.
func attempts(t *testing.T, r *Retrier, errs ...error) (at []time.Duration, err error) {
	start := time.Now()
	err = r.Do(t.Context(), func(context.Context) error {
		at = append(at, time.Since(start))
		return errs[min(len(at), len(errs))-1]
	})
	return at, err
}

func retrier(retries int) *Retrier {
	return &Retrier{Retries: retries, Timeout: time.Minute, Backoff: time.Second}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	for want, header := range map[time.Duration]http.Header{
		7 * time.Second:         {"Retry-After": {"7"}},
		250 * time.Millisecond:  {"Retry-After": {"7"}, "Retry-After-Ms": {"250"}},
		40 * time.Second:        {"Retry-After": {"Sat, 01 Jan 2000 00:00:40 GMT"}}, // synctest starts at midnight
		1500 * time.Millisecond: {"X-Ratelimit-Remaining-Tokens": {"0"}, "X-Ratelimit-Reset-Tokens": {"1.5s"}},
		9 * time.Second:         {}, // from the body
	} {
		for _, status := range []int{429, 503} {
			synctest.Test(t, func(t *testing.T) {
				refusal := Classify(status, header, []byte(`[{"error":{"details":[{},{"retryDelay":"9s"}]}}]`))
				NewWithT(t).Expect(attempts(t, retrier(3), refusal, nil)).To(Equal([]time.Duration{0, want}))
			})
		}
	}
}

func TestBackoffDoublesToItsCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, r, down := NewWithT(t), retrier(7), Errorf(Transient, "down")
		g.Expect(attempts(t, r, nil)).To(HaveLen(1))
		at, err := attempts(t, r, down)
		g.Expect(err).To(MatchError(down))
		g.Expect(at).To(HaveLen(8))
		for i, seconds := range []float64{1, 2, 4, 8, 10, 10, 10} {
			g.Expect((at[i+1] - at[i]).Seconds()).To(And(BeNumerically(">=", seconds), BeNumerically("<=", 1.25*seconds)))
		}
	})
}

func TestWhenRetryingStops(t *testing.T) {
	for name, c := range map[string]struct {
		err      *Error
		attempts int
		fault    Fault
	}{
		"rejected":         {Errorf(Rejected, "no"), 1, Rejected},
		"fatal":            {Errorf(Fatal, "no"), 1, Fatal},
		"never answered":   {Errorf(Transient, "no"), coldRetries + 1, Transient},
		"an hour's wait":   {&Error{Fault: Throttled, RetryAfter: time.Hour}, 1, Fatal},
		"always throttled": {Errorf(Throttled, "no"), 12, Throttled},
	} {
		synctest.Test(t, func(t *testing.T) {
			at, err := attempts(t, retrier(10), c.err)
			NewWithT(t).Expect(at).To(HaveLen(c.attempts), name)
			NewWithT(t).Expect(FaultOf(err)).To(Equal(c.fault), name)
		})
	}
}

func TestAThrottledCallHoldsBackTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, first := retrier(3), make(chan error)
		go func() {
			_, err := attempts(t, r, &Error{Fault: Throttled, RetryAfter: 20 * time.Second}, nil)
			first <- err
		}()
		synctest.Wait()
		NewWithT(t).Expect(attempts(t, r, nil)).To(Equal([]time.Duration{20 * time.Second}))
		NewWithT(t).Expect(<-first).To(Succeed())
	})
}

func TestASilentServerTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := retrier(0).Do(t.Context(), func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("no reply within 1m0s")))
	})
}
