package harness

import (
	"cmp"
	"context"
	"fmt"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/reports"
	"skilleval/reports/stats"
)

// suspect is a broken case under investigation.
type suspect struct {
	reports.Move
	c      *datasets.Case
	trials int // so far, which numbers the next
	// unsteady means that its trials have disagreed under one and the same library.
	unsteady bool
}

// prober plays cases against mixtures of two libraries. After an error it plays nothing more,
// and its answers mean nothing.
type prober struct {
	*session
	*history
	err error
}

// mixture is a library and the agent that shows it with its system prompt.
type mixture struct {
	library *skills.Library
	agent   replay.Agent
}

func (p *prober) mixture(made []atom) mixture {
	library, system := p.mix(made)
	if prompted, ok := p.agent.(interface{ WithSystem(string) replay.Agent }); ok {
		return mixture{library, prompted.WithSystem(system)}
	}
	return mixture{library, p.agent}
}

// play gives each listed case one trial, and returns whether each passed.
func (p *prober) play(ctx context.Context, m mixture, cases []*suspect) []bool {
	passed, tasks, errs := make([]bool, len(cases)), make([]replay.Task, len(cases)), make([]error, len(cases))
	if p.err != nil {
		return passed
	}
	for i, s := range cases {
		tasks[i] = p.task(s.c, m.library, s.trials)
		s.trials++
	}
	quiet := p.Config
	quiet.Progress = nil
	p.err = quiet.each(ctx, "", len(cases), func(ctx context.Context, i int) error {
		record, err := p.attempt(ctx, m.agent, cases[i].c, tasks[i])
		value, applies := record.Scores[cases[i].Metric]
		passed[i], errs[i] = applies && (value >= 0.5) != p.header.Metrics[p.writer.Run.Metric(cases[i].Metric)].Lower, err
		if failed := p.writer.Add(record); failed != nil {
			return models.Errorf(models.Fatal, "%v", failed)
		}
		return err
	})
	if p.err = cmp.Or(p.err, cmp.Or(errs...)); p.err != nil {
		p.err = fmt.Errorf("%w: %w", ErrNoVerdict, p.err)
	}
	if p.Progress != nil {
		p.Progress("blaming", p.writer.Run.Usage.Calls, -1)
	}
	return passed
}

// passing decides for each case whether it passes under the mixture: it plays until passes or
// failures lead by two, or by three for a case that has wavered.
func (p *prober) passing(ctx context.Context, made []atom, cases ...*suspect) []bool {
	const most = 9
	m, tallies := p.mixture(made), make([]stats.Tally, len(cases))
	for p.err == nil {
		var batch []*suspect
		var owners []int
		for i, s := range cases {
			lead := 2
			if s.unsteady {
				lead = 3
			}
			t := tallies[i]
			for range min(lead-max(t.Passes-t.Fails(), t.Fails()-t.Passes), most-t.Trials) {
				batch, owners = append(batch, s), append(owners, i)
			}
		}
		if len(batch) == 0 {
			break
		}
		for j, passed := range p.play(ctx, m, batch) {
			t := &tallies[owners[j]]
			if *t = t.Plus(one(passed)); t.Mixed() {
				batch[j].unsteady = true
			}
		}
	}
	verdicts := make([]bool, len(cases))
	for i, t := range tallies {
		verdicts[i] = t.Passes > t.Fails()
	}
	return verdicts
}

func (p *prober) passes(ctx context.Context, made []atom, s *suspect) bool {
	return p.passing(ctx, made, s)[0]
}

func one(passed bool) stats.Tally {
	if passed {
		return stats.Tally{Passes: 1, Trials: 1}
	}
	return stats.Tally{Trials: 1}
}

// proof is the p under which fresh trials convict an edit. It is strict because several edits
// may be put to the test, each up to three times.
const proof = 0.0015

// contrast plays the cases on fresh trials with two mixtures, until it is clear whether they pass
// more often under the second. The pair's Base is that second one.
func (p *prober) contrast(ctx context.Context, with, undone []atom, cases []*suspect) (pair stats.Pair, proven bool) {
	const round, rounds = 6, 3
	bad, good := p.mixture(with), p.mixture(undone)
	for r := 0; r < rounds && p.err == nil; r++ {
		batch := make([]*suspect, round)
		for i := range batch {
			batch[i] = cases[(r*round+i)%len(cases)]
		}
		for _, passed := range p.play(ctx, good, batch) {
			pair.Base = pair.Base.Plus(one(passed))
		}
		for _, passed := range p.play(ctx, bad, batch) {
			pair.Candidate = pair.Candidate.Plus(one(passed))
		}
		if proven = pair.Fisher() < proof; proven || pair.Loss() < 0.4 {
			break
		}
	}
	return pair, proven && p.err == nil
}
