package harness

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// finishes reports whether the case has something to complete, under these settings.
func (s *session) finishes(c *datasets.Case) bool {
	runs := func(call datasets.Call) bool {
		return slices.ContainsFunc(call.Skill, func(name string) bool { return slices.Contains(s.executor.names, name) })
	}
	if c.Direct() || s.Model == runfile.Lexical {
		return c.Direct()
	}
	return c.Answer != nil || len(c.Results) > 0 || len(c.Rubrics) > 0 && s.Judge != "" ||
		s.header.Settings.Mode != string(replay.Catalog) && slices.ContainsFunc(c.Expected(), runs)
}

// task is what the agent may know of a case.
func (s *session) task(c *datasets.Case, library *skills.Library, repeat int) replay.Task {
	task := replay.Task{
		ID: c.ID, Repeat: repeat, Request: c.Request, History: c.History, Date: c.Date,
		Library: c.Library(library), Results: c.Results, Finish: s.finishes(c), MaxTurns: c.MaxTurns,
	}
	for _, name := range c.Allow {
		if !slices.Contains(c.Subjects(), name) {
			task.Preludes = append(task.Preludes, name)
		}
	}
	// A long recorded exchange needs a turn for each call, whatever the default.
	if n := len(c.Calls) + 2; c.MaxTurns == 0 && s.MaxTurns == 0 && n > replay.DefaultMaxTurns {
		task.MaxTurns = n
	}
	return task
}

// attempt plays and scores one trial. With an error, the record is marked as unscored.
func (s *session) attempt(ctx context.Context, agent replay.Agent, c *datasets.Case, task replay.Task) (*runfile.Record, error) {
	record := &runfile.Record{Case: c.ID, Repeat: task.Repeat}
	var err error
	if c.Direct() {
		record.Trace, err = s.direct(ctx, c, &task)
	} else {
		record.Trace, err = agent.Play(ctx, task)
	}
	return record, s.score(ctx, record, scorers.Trial{Case: c, Repeat: task.Repeat, Library: task.Library, Finished: task.Finish}, err)
}

// score completes a record that holds a trace, unless playing it failed with err.
func (s *session) score(ctx context.Context, record *runfile.Record, trial scorers.Trial, err error) error {
	trial.Trace = &record.Trace
	var all []scorers.Score
	for i := 0; i < len(s.scorers) && err == nil; i++ {
		var scores []scorers.Score
		scores, err = s.scorers[i].Score(ctx, trial)
		all = append(all, scores...)
	}
	if err = cmp.Or(err, s.checkScores(all)); err != nil {
		record.Error = err.Error()
	} else {
		record.SetScores(all)
	}
	record.Spent, record.JudgeSpent = spent(record.Trace.Turns, s.modelPrice), spent(record.Trace.Judged, s.judgePrice)
	return err
}

// checkScores holds custom scorers to what they declared.
func (s *session) checkScores(scores []scorers.Score) error {
	for _, score := range scores {
		i := slices.IndexFunc(s.header.Metrics, func(m scorers.Metric) bool { return m.Name == score.Metric })
		if i < 0 || math.IsNaN(score.Value) || math.IsInf(score.Value, 0) || s.header.Metrics[i].Unit == scorers.Rate && (score.Value < 0 || score.Value > 1) {
			return models.Errorf(models.Fatal, "a scorer gave %s the value %v, but did not declare that metric, or not with such values", score.Metric, score.Value)
		}
	}
	return nil
}

// spent totals what the turns cost this run; it is nil if there were none to pay for, or if that is unknown.
func spent(turns []replay.Turn, price *models.Price) *float64 {
	var total *float64
	for _, turn := range turns {
		if turn.Reply == nil || turn.Reused {
			continue
		}
		usd, known := scorers.CostOf(turn.Reply, price)
		if !known {
			return nil
		}
		total = new(usd + *cmp.Or(total, new(0.0)))
	}
	return total
}

// direct runs a skill alone, with the case's arguments.
func (s *session) direct(ctx context.Context, c *datasets.Case, task *replay.Task) (replay.Trace, error) {
	if s.Replay != "" {
		if trace, ok := s.recording.Trace(c.ID, c.Digest(), task.Repeat); ok {
			trace.Judged = nil
			return trace, nil
		}
		return replay.Trace{}, replay.ErrNotRecorded
	}
	skill := task.Library.Get(c.Skill[0])
	if skill == nil {
		return replay.Trace{}, fmt.Errorf("the library has no skill %q", c.Skill[0])
	}
	calls := []replay.Call{replay.NewCall(skill, string(skill.Typed(c.Args)))}
	_, err := replay.NewWorld(task, s.executor.Executor).Answer(ctx, &calls[0], nil)
	return replay.Trace{Turns: []replay.Turn{{Calls: calls}}, Ending: replay.Answered}, err
}
