package models

import (
	"context"
	"math"
	"sync"
	"time"
)

// pacer holds all callers back for a server's Retry-After, and learns from its refusals how far
// apart calls must be. A round is the calls between two such pauses.
type pacer struct {
	mu        sync.Mutex
	notBefore time.Time
	rate      float64 // calls a second, or 0 for no spacing
	burst     int     // the fewest calls that any round got through

	started, refusals int
	pause             time.Duration // the longest that the round's refusals asked for
}

// hold delays further calls, as the rate-limit headers show that none would be allowed.
func (p *pacer) hold(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(d); until.After(p.notBefore) {
		p.notBefore = until
	}
}

// refused notes a 429, and holds every caller back.
func (p *pacer) refused(d time.Duration) {
	p.hold(d)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusals, p.pause = p.refusals+1, max(p.pause, d)
}

// wait returns when a call may start.
func (p *pacer) wait(ctx context.Context) error {
	for left := p.start(); left > 0; left = p.start() {
		if err := sleep(ctx, left); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// start counts a call as started, or returns how long it must still wait.
func (p *pacer) start() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if left := p.notBefore.Sub(now); left > 0 {
		return left
	}
	if p.refusals > 0 {
		p.learn()
	}
	if p.started++; p.rate > 0 {
		// The longer all goes well, the faster the rate creeps up to find a limit that has risen.
		p.rate *= 1 + min(0.05, math.Pow(float64(p.started)/2000, 3))
		p.notBefore = now.Add(time.Duration(float64(time.Second) / p.rate))
	}
	return 0
}

// learn sets the rate from the round that has ended. A token bucket that holds B and refills at
// ρ lets through B·r/(r-ρ) calls sent at the rate r, which is solved here for ρ.
func (p *pacer) learn() {
	const firstGuess = 16 // calls a second
	if got, pause := p.started-p.refusals, p.pause.Seconds(); got > 0 {
		if p.burst == 0 || got < p.burst {
			p.burst = got
		}
		tried := 2 * max(firstGuess, 4*float64(p.burst)/pause)
		if p.rate > 0 {
			tried = min(tried, p.rate)
		}
		// A burst after each pause is allowed for certain, and a little less needs no pauses.
		sure, next := 0.98*float64(p.burst)/pause, tried/2
		if got > p.burst+1 {
			next = tried * (1 - float64(p.burst)/float64(got+1))
		} else if p.rate > 0 && p.burst > 4 {
			next = sure // spacing gained nothing, so the server counts in windows
		}
		p.rate = max(min(next, 0.95*tried), min(sure, 0.95*tried), 1/pause)
	}
	p.started, p.refusals, p.pause = 0, 0, 0
}
