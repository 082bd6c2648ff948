package harness

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/words"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/replay/routing"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

// What is assumed of replies that have not been seen.
const (
	guessedOutput = 60 // tokens a call
	perMessage    = 4  // tokens of framing
	// guessedConfirming is the share of further trials that a gate plays when 4% of cases flip.
	guessedConfirming = 0.25
)

// EstimateRun says what Run would spend, without calling any model or writing any file.
func EstimateRun(ctx context.Context, c Config) (*reports.Plan, error) {
	c.estimating = true
	s, err := newSession(ctx, c, inputs{})
	if err != nil {
		return nil, err
	}
	return estimate(ctx, 0, s)
}

// EstimateGate is EstimateRun for Gate.
func EstimateGate(ctx context.Context, c Config) (*reports.Plan, error) {
	base, err := c.openBaseline()
	if err != nil {
		return nil, err
	}
	if c.estimating = true; c.Accept {
		c.Repeats = max(c.Repeats, BaselineRepeats)
	}
	if base == nil {
		return EstimateRun(ctx, c)
	}
	s, err := gateSession(ctx, base, c)
	if err != nil {
		return nil, err
	}
	return estimate(ctx, guessedConfirming, s)
}

// EstimateCompare is EstimateRun for Compare.
func EstimateCompare(ctx context.Context, arms ...Config) (*reports.Plan, error) {
	arms = slices.Clone(arms)
	for i := range arms {
		arms[i].estimating = true
	}
	sessions, err := armSessions(ctx, arms)
	if err != nil {
		return nil, err
	}
	return estimate(ctx, guessedConfirming, sessions...)
}

// EstimateBlame is EstimateRun for Blame. A search takes some 40 trials, and each case a few more.
func EstimateBlame(ctx context.Context, base, candidate *runfile.Run, c Config) (*reports.Plan, error) {
	suspects, _, err := suspectsOf(reports.Compare(base, candidate, c.Options()))
	if err != nil || len(suspects) == 0 {
		return &reports.Plan{Cost: new(0.0)}, err
	}
	c.Out, c.estimating = "", true
	s, err := blameSession(ctx, candidate, c, suspects, nil)
	if err != nil {
		return nil, err
	}
	return estimate(ctx, 3+40/float64(len(suspects)), s)
}

func estimate(ctx context.Context, further float64, sessions ...*session) (*reports.Plan, error) {
	plan := &reports.Plan{Cost: new(0.0)}
	var err error
	for _, s := range sessions {
		e := estimator{session: s, plan: plan, further: further, prefixes: map[prefix]int{}}
		err = errors.Join(err, e.addSession(ctx))
	}
	plan.Calls, plan.Input, plan.Output = math.Round(plan.Calls), math.Round(plan.Input), math.Round(plan.Output)
	return plan, err
}

type estimator struct {
	*session
	plan     *reports.Plan
	further  float64 // trials a case beyond the planned ones
	done     *runfile.Run
	prefixes map[prefix]int // tokens
}

type prefix struct {
	system string
	tools  *models.Toolset
}

func (e *estimator) addSession(ctx context.Context) error {
	if e.Resume && (e.Out != "" || e.RunsDir != "") {
		if run, err := runfile.Open(cmp.Or(e.Out, e.RunsDir+"/"+Latest)); err == nil {
			if err := e.checkResume(run); err != nil {
				return err
			}
			e.done = run
		}
	}
	player, calls := e.agent.(*replay.Player)
	if calls && e.Embeddings != "" {
		player.Retriever = &routing.BM25{} // as many skills, and no call
	}
	if len(e.Agent) > 0 {
		e.plan.Cost, e.plan.Note = nil, "an agent makes its own calls, so only its trials can be counted"
	}
	for _, c := range e.cases {
		task := e.task(c, e.library, 0)
		var opening models.Request
		var digest string
		if calls && !c.Direct() {
			var err error
			if opening, digest, err = player.Opening(ctx, task); err != nil {
				return err
			}
		}
		paid := 0
		for repeat := range e.header.Repeats {
			if e.done != nil {
				if t := e.done.Entry(c.ID).Trial(repeat); t != nil && t.Err() == "" {
					continue
				}
			}
			e.plan.Trials++
			if e.recording != nil {
				_, ok := e.recording.Turn(c.ID, digest, repeat)
				if agent, external := e.agent.(*recordedAgent); external {
					_, ok = agent.recorded(e.task(c, e.library, repeat))
				}
				if ok || e.Replay != "" {
					e.plan.Reused++
					continue
				}
			}
			paid++
		}
		if digest != "" && e.Replay == "" {
			e.addCase(c, task, opening, float64(paid)+e.further)
		}
	}
	e.plan.Further += int(math.Round(e.further * float64(len(e.cases))))
	return nil
}

func (e *estimator) addCase(c *datasets.Case, task replay.Task, opening models.Request, trials float64) {
	key := prefix{opening.System, opening.Tools}
	input, ok := e.prefixes[key]
	if !ok {
		if input = words.Tokens(opening.System) + words.Tokens(string(opening.Tools.JSON())); e.TopK == 0 {
			e.prefixes[key] = input
		}
	}
	for _, m := range opening.Messages {
		input += words.Tokens(m.Content) + perMessage
	}
	e.addCall(input, e.modelPrice, trials)
	if !task.Finish {
		return
	}
	for _, call := range c.Expected() {
		input += guessedOutput + words.Tokens(string(c.Results[call.Skill[0]])) + 2*perMessage
		if skill := task.Library.Get(call.Skill[0]); skill != nil && e.header.Settings.Mode == string(replay.Catalog) {
			input += words.Tokens(skill.Body)
		}
		e.addCall(input, e.modelPrice, trials)
	}
	if judged := len(c.Rubrics); e.Judge != "" {
		if c.NeedsJudge() {
			judged++
		}
		e.addCall(150+guessedOutput+words.Tokens(c.Request), e.judgePrice, trials*float64(judged))
	}
}

func (e *estimator) addCall(input int, price *models.Price, times float64) {
	p := e.plan
	p.Calls, p.Input, p.Output = p.Calls+times, p.Input+times*float64(input), p.Output+times*guessedOutput
	if price == nil && times > 0 {
		p.Cost = nil
	} else if p.Cost != nil && times > 0 {
		*p.Cost += times * price.Cost(chat.Usage{Input: input, Output: guessedOutput})
	}
}
