package harness_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/time/rate"

	"skilleval/datasets"
	"skilleval/harness"
	"skilleval/replay/models"
)

// These tests run on synctest's clock, so they take no real time and do not depend on the machine.
func TestPacingKeepsUpWithWhatTheServerAllows(t *testing.T) {
	limits := map[string]func() func() bool{
		"a bucket of 10": func() func() bool { return rate.NewLimiter(10, 10).Allow },
		"a bucket of 3":  func() func() bool { return rate.NewLimiter(10, 3).Allow },
		"no bursts":      func() func() bool { return rate.NewLimiter(10, 1).Allow },
		"10 in each second": func() func() bool {
			counts := map[int64]int{}
			return func() bool { counts[time.Now().Unix()]++; return counts[time.Now().Unix()] <= 10 }
		},
		"10 in any second": func() func() bool {
			var times []time.Time
			return func() bool {
				allowed := len(times) < 10 || time.Since(times[len(times)-10]) >= time.Second
				if allowed {
					times = append(times, time.Now())
				}
				return allowed
			}
		},
	}
	for name, limit := range limits {
		// A server that takes hardly any burst costs a few more pauses before its rate is known.
		most := 23 * time.Second
		if !strings.Contains(name, "10") {
			most = 27 * time.Second
		}
		for _, latency := range []time.Duration{2 * time.Millisecond, 300 * time.Millisecond} {
			for _, concurrency := range []int{8, 32} {
				t.Run(fmt.Sprint(name, " ", latency, " ", concurrency), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) { checkPacing(t, limit(), latency, concurrency, most) })
				})
			}
		}
	}
}

func checkPacing(t *testing.T, allow func() bool, latency time.Duration, concurrency int, most time.Duration) {
	const trip = time.Millisecond
	var mu sync.Mutex
	var refusals []time.Time
	c := harness.Config{Library: shop(), Concurrency: concurrency}
	c.Client = models.Func(func(context.Context, models.Request) (models.Reply, error) {
		mu.Lock()
		for _, at := range refusals {
			if since := time.Since(at); since > trip && since < time.Second {
				t.Errorf("a request was sent %v after a Retry-After of 1s", since)
			}
		}
		allowed := allow()
		if !allowed {
			refusals = append(refusals, time.Now())
		}
		mu.Unlock()
		if !allowed {
			time.Sleep(trip)
			return models.Reply{}, &models.Error{Fault: models.Throttled, RetryAfter: time.Second}
		}
		time.Sleep(latency)
		return models.Reply{Text: "Hello"}, nil
	})
	for i := range 200 {
		c.Suite = append(c.Suite, &datasets.Case{Request: fmt.Sprint(i), Skill: datasets.Names{"none"}})
	}
	start := time.Now()
	mustRun(t, c)
	t.Logf("%v, %d refusals", time.Since(start), len(refusals))
	NewWithT(t).Expect(time.Since(start)).To(BeNumerically("<=", most))
}
