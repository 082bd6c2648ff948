package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"skilleval/datasets"
	"skilleval/datasets/importers"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/reports"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// Why a trial of recorded traffic is unscored.
var (
	errNotLogged  = errors.New("the log does not hold this request with this history")
	errTooFew     = errors.New("the log holds this request fewer times than --repeats")
	errUnfinished = errors.New("the log ends before the agent finished this turn")
	errNoArgs     = errors.New("the log names the calls, but lacks their arguments")
)

// ScoreTraces scores what the logs recorded against the cases, and writes a run as Run does, with
// no model call. A case is found by its request and history; one that the logs lack is unscored.
func ScoreTraces(ctx context.Context, c Config, logs ...string) (*runfile.Run, error) {
	c.Judge, c.Model, c.Resume = "", "", false
	s := &session{Config: c}
	library, err := s.LoadLibrary(ctx)
	if err != nil {
		return nil, err
	}
	if s.Suite == nil && len(s.Cases) == 0 && library == nil {
		return nil, errors.New("--traces needs --cases, which say what should have happened")
	}
	if s.cases, err = s.LoadCases(datasets.Options{Library: library, Lenient: library == nil}); err != nil {
		return nil, err
	}
	if s.cases, err = datasets.Select(s.cases, s.Tag, s.ID); err != nil {
		return nil, err
	}
	found, err := findTurns(ctx, s.cases, logs)
	if err != nil {
		return nil, err
	}
	defer found.close()
	s.library = cmp.Or(library, found.logs[0].Library())
	if err := s.describeTraffic(found, library != nil); err != nil {
		return nil, err
	}
	return s.run(ctx, func() error { return s.scoreTurns(ctx, found, library != nil) })
}

// sightings holds the occurrences of the cases' requests.
type sightings struct {
	logs   []*importers.Log
	byCase map[*datasets.Case]importers.Occurrences
}

func (f *sightings) close() {
	for _, log := range f.logs {
		log.Close()
	}
}

// findTurns looks for imported cases, which have stand-ins, in the logs with the same stand-ins,
// and for the others in the logs as they are.
func findTurns(ctx context.Context, cases []*datasets.Case, paths []string) (*sightings, error) {
	found, wanted := &sightings{byCase: map[*datasets.Case]importers.Occurrences{}}, map[uint64][]*datasets.Case{}
	for _, c := range cases {
		key := importers.Key(c.History, c.Request)
		wanted[key] = append(wanted[key], c)
	}
	for _, raw := range []bool{true, false} {
		log, err := importers.Read(ctx, paths, importers.Options{NoRedact: raw, Keep: func(key uint64) bool { return wanted[key] != nil }})
		if err != nil {
			found.close()
			return nil, err
		}
		found.logs = append(found.logs, log)
		for o := range log.Requests() {
			t, err := o.Turn(0)
			if err != nil {
				found.close()
				return nil, err
			}
			for _, c := range wanted[o.Key] {
				if raw || t.SharesStandIns(c) {
					found.byCase[c] = o
				}
			}
		}
	}
	return found, nil
}

// describeTraffic fills in the header and the scorers.
func (s *session) describeTraffic(found *sightings, givenLibrary bool) error {
	fewest, total, served := runfile.MaxRepeats, 0, map[string]bool{}
	var problems []error
	for _, c := range s.cases {
		if c.Direct() || c.NeedsJudge() {
			problems = append(problems, fmt.Errorf("%s: the case needs a judge or a real skill, so recorded traffic cannot score it; leave it out with --tag or --id", c.Pos))
		}
		o := found.byCase[c]
		for i := range o.Count() {
			t, err := o.Turn(i)
			if err != nil {
				return err
			}
			for _, step := range t.Steps {
				served[step.Model] = true
			}
		}
		if o.Count() > 0 {
			fewest, total = min(fewest, o.Count()), total+o.Count()
		}
	}
	if total == 0 {
		fewest = 1
	}
	delete(served, "")
	names := slices.Sorted(maps.Keys(served))
	s.header = runfile.Header{
		Started: time.Now().UTC(), Repeats: cmp.Or(s.Repeats, fewest),
		Settings: runfile.Settings{Model: cmp.Or(strings.Join(names, ", "), "unknown"), Mode: "recorded"},
	}
	for _, c := range s.cases {
		total -= min(found.byCase[c].Count(), s.header.Repeats)
	}
	if total > 0 {
		s.header.Notes = append(s.header.Notes, fmt.Sprintf("not scored: %s beyond the first %d of each case; --repeats sets how many", reports.Plural(total, "occurrence"), s.header.Repeats))
	}
	if !givenLibrary && len(s.library.Skills) == 0 {
		s.header.Notes = append(s.header.Notes, "neither --skills nor the log defines the skills, so arguments were not checked against schemas")
	}
	for _, skip := range found.logs[0].Report.Skipped {
		s.warn(fmt.Sprintf("%s: skipped %s: %s", skip.First, reports.Thousands(skip.Count), skip.Why))
	}
	return errors.Join(append(problems, s.buildScorers())...)
}

func (s *session) scoreTurns(ctx context.Context, found *sightings, givenLibrary bool) error {
	for _, c := range s.cases {
		o := found.byCase[c]
		for repeat := range s.header.Repeats {
			task, record, why := s.task(c, s.library, repeat), &runfile.Record{Case: c.ID, Repeat: repeat}, errNotLogged
			if repeat < o.Count() {
				turn, err := o.Turn(repeat)
				if err != nil {
					return err
				}
				record.Trace, why = recordedTrace(turn, c, &task, givenLibrary || c.Skills != nil)
			} else if o.Count() > 0 {
				why = errTooFew
			}
			// The record says why, if it is unscored.
			_ = s.score(ctx, record, scorers.Trial{Case: c, Repeat: repeat, Library: task.Library, Finished: task.Finish}, why)
			record.Spent = new(0.0) // the recording paid, not this run
			if err := cmp.Or(s.writer.Add(record), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordedTrace makes a trace of a turn. As in a live run, a case with nothing to complete is
// judged on the choice: later calls count only if the case forbids them. Every reply is kept,
// for its tokens. A skill outside the library is unknown only if the library is complete.
func recordedTrace(t *importers.Turn, c *datasets.Case, task *replay.Task, complete bool) (trace replay.Trace, err error) {
	wanted, made, loaded := max(1, len(c.Expected())), 0, map[string]bool{}
	ran := map[string]int{}
	for _, step := range t.Steps {
		chosen := !task.Finish && !c.OnlyForbids() && made >= wanted
		turn := replay.Turn{Reply: &models.Reply{Text: step.Text, Usage: step.Usage, Served: step.Model, LatencyMS: step.LatencyMS, Truncated: step.Truncated}}
		for _, recorded := range step.Calls {
			if chosen && !slices.Contains(c.Never, recorded.Skill) || t.Hosted && loaded[recorded.Skill] {
				continue
			}
			if !t.Hosted && recorded.Args == "" && slices.ContainsFunc(c.Expected(), func(call datasets.Call) bool { return call.Args != nil }) {
				err = errNoArgs
			}
			call := recordedCall(recorded, task.Library, complete)
			if recorded.FailsAsExpected(c.Results, ran[call.Skill]) {
				call.Result, call.Error = source.Encode(map[string]string{"error": *recorded.Result}), ""
			}
			if recorded.Fault == "" {
				ran[call.Skill]++
			}
			if turn.Calls, loaded[call.Skill] = append(turn.Calls, call), true; task.Settles([]replay.Call{call}) {
				made++
			}
		}
		trace.Turns = append(trace.Turns, turn)
	}
	switch last := t.Steps[len(t.Steps)-1]; {
	case t.Quoted && len(loaded) == 0:
		return trace, errNotLogged // clients often drop calls from the history that they send
	case last.Truncated && len(last.Calls) == 0:
		trace.Ending, trace.Answer = replay.Truncated, last.Text
	case t.Finished:
		trace.Ending, trace.Answer = replay.Answered, strings.TrimSpace(last.Text)
	case task.Finish || made < wanted:
		return trace, errUnfinished
	default:
		trace.Ending = replay.Chose
	}
	return trace, err
}

func recordedCall(recorded importers.Call, library *skills.Library, complete bool) replay.Call {
	skill := library.Get(recorded.Skill)
	call := replay.Call{Skill: recorded.Skill, NoArgs: true}
	if recorded.Args != "" {
		call = replay.NewCall(cmp.Or(skill, &skills.Skill{Name: recorded.Skill}), recorded.Args)
	}
	call.Unknown = skill == nil && (complete || recorded.Fault == importers.FaultUnknown)
	if recorded.Result != nil && recorded.Failed {
		call.Error = cmp.Or(*recorded.Result, "failed")
	} else if recorded.Result != nil {
		call.Result = recorded.Value().JSON()
	}
	return call
}
