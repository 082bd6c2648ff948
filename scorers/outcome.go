package scorers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/scorers/match"
)

// Outcome scores whether the model did what the case expects.
type Outcome struct {
	// Judge grades $judge and rubrics. Without one, rubrics do not apply.
	Judge *Judge
}

// Metrics implements Scorer.
func (Outcome) Metrics() []Metric {
	return []Metric{
		{Name: Routing, Unit: Rate, Healthy: 0.85},
		{Name: Params, Unit: Rate, Healthy: 0.90},
		{Name: Completion, Unit: Rate, Healthy: 0.80},
		{Name: Pass, Unit: Rate},
		{Name: Misfire, Unit: Rate, Lower: true, Informative: true},
		{Name: Recovery, Unit: Rate, Healthy: 0.60, Informative: true},
		{Name: Recall, Unit: Rate, Informative: true},
	}
}

// grading is the scoring of one trial.
type grading struct {
	Trial
	want  []datasets.Call
	got   []attempt
	judge func(rubric, text string) (bool, string)
	// argFaults remembers argumentFault by expected call and attempt.
	argFaults map[[2]int]string
}

// Score implements Scorer.
func (o Outcome) Score(ctx context.Context, t Trial) ([]Score, error) {
	g := grading{Trial: t, want: t.Case.Expected(), got: attempts(t.Trace)}
	var judgeErr error
	g.judge = func(rubric, text string) (ok bool, reason string) {
		if o.Judge == nil {
			judgeErr = errors.New("the case uses $judge, but no judge is set; give --judge MODEL")
		} else if judgeErr == nil {
			ok, reason, judgeErr = o.Judge.Grade(ctx, t, rubric, text)
		}
		return ok, reason
	}
	scores := make([]Score, 0, 12)
	routing, misfired := route(t, g.want, g.got)
	if t.Case.MayAbstain() && routing.Value == 1 && !slices.ContainsFunc(g.got, func(a attempt) bool { return len(g.want) > 0 && fitsSkill(g.want[0], a) }) {
		g.want = nil
	}
	if !t.Case.Direct() {
		scores = append(scores, routing)
		if routing.Value == 1 {
			scores = append(scores, g.params()...)
		}
	}
	if t.Finished {
		scores = append(scores, Check(Completion, g.incomplete(o.Judge != nil)))
	}
	pass := Check(Pass, "")
	for _, s := range scores {
		pass.Value = min(pass.Value, s.Value)
	}
	if t.Finished && !t.Case.Direct() && slices.ContainsFunc(g.got, func(a attempt) bool { return a.Failed() }) {
		scores = append(scores, Score{Metric: Recovery, Value: scores[len(scores)-1].Value})
	}
	if !t.Case.Direct() {
		scores = append(scores, Score{Metric: Misfire, Value: one(misfired)})
	}
	if t.Trace.Offered != nil && len(g.want) > 0 {
		scores = append(scores, Score{Metric: Recall, Value: one(retrievalMiss(t.Trace, g.want) == "")})
	}
	return append(scores, pass), judgeErr
}

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (g *grading) schema(skill string, output bool) *skills.Schema {
	s := g.Library.Get(skill)
	if s == nil {
		return nil
	}
	raw := s.Input
	if output {
		raw = s.Output
	}
	schema, _ := skills.Compile(raw) // checked when the library was read
	return schema
}

// argumentFault says how an attempt's arguments differ from an expected call's, if they do.
func (g *grading) argumentFault(w, at int) string {
	a := g.got[at]
	if a.Invalid != "" {
		if reply := g.Trace.Turns[a.turn].Reply; reply != nil && reply.Truncated {
			return a.Skill + ": invalid arguments, in a reply that hit the output limit: " + a.Invalid
		}
		return a.Skill + ": invalid arguments: " + a.Invalid
	}
	if a.NoArgs || g.want[w].Args == nil {
		return ""
	}
	fault, known := g.argFaults[[2]int{w, at}]
	if !known {
		args, _ := a.Arguments()
		if fault = (match.Matcher{Schema: g.schema(a.Skill, false), Judge: g.judge}).Args(source.FromJSON(g.want[w].Args), args); fault != "" {
			fault = a.Skill + ": " + fault
		}
		if g.argFaults == nil {
			g.argFaults = map[[2]int]string{}
		}
		g.argFaults[[2]int{w, at}] = fault
	}
	return fault
}

// params scores the arguments of a trial that was routed right, if there are any to score.
func (g *grading) params() []Score {
	applies := slices.ContainsFunc(g.got, func(a attempt) bool {
		return !a.NoArgs && slices.ContainsFunc(g.want, func(w datasets.Call) bool {
			return fitsSkill(w, a) && (w.Args != nil || a.Invalid != "" || g.schema(a.Skill, false).TakesArguments())
		})
	})
	if !applies {
		return nil
	}
	a := assign(g.Case, g.want, g.got, func(w, at int) bool { return fitsSkill(g.want[w], g.got[at]) && g.argumentFault(w, at) == "" })
	if a.whole() {
		return []Score{Check(Params, "")}
	}
	// Blame the latest call that is left over, against an expectation that it could have met.
	var fault string
	for _, unmetOnly := range []bool{true, false} {
		for at := len(g.got) - 1; at >= 0; at-- {
			for w := range g.want {
				if fault == "" && !slices.Contains(a.call, at) && fitsSkill(g.want[w], g.got[at]) && (a.call[w] < 0 || !unmetOnly) {
					fault = g.argumentFault(w, at)
				}
			}
		}
	}
	return []Score{Check(Params, cmp.Or(fault, "the calls' arguments do not cover every expected call"))}
}

// incomplete says why the trial did not complete, or "" if it did.
func (g *grading) incomplete(judged bool) string {
	if fault := g.callsFault(); fault != "" {
		return fault
	}
	m := match.Matcher{Judge: g.judge}
	if g.Case.Direct() {
		m.Schema = g.schema(g.got[0].Skill, true)
		return prefixed("output", m.Value(source.FromJSON(g.Case.Output), source.FromJSON(g.got[0].Result)))
	}
	switch answer := g.Trace.Answer; {
	case g.Trace.Ending == replay.Looping:
		return "stopped for looping: it kept making the same call"
	case g.Trace.Ending == replay.TurnLimit:
		return fmt.Sprintf("no final answer within %d turns", len(g.Trace.Turns))
	case g.Trace.Ending == replay.Truncated:
		return "the answer was cut off at the output limit"
	case g.Trace.Ending != replay.Answered || answer == "":
		return "no final answer"
	case g.Case.Answer != nil:
		want := source.FromJSON(g.Case.Answer)
		m.Schema, _ = skills.Compile([]byte(`{"type":"string"}`))
		if fault := m.Value(want, answerValue(want, answer)); fault != "" {
			return prefixed("answer", fault)
		}
	}
	for _, rubric := range g.Case.Rubrics {
		if !judged {
			break
		}
		if ok, reason := g.judge(rubric, g.Trace.Answer); !ok {
			return fmt.Sprintf("answer: fails %q (the judge: %s)", rubric, reason)
		}
	}
	return ""
}

// answerValue reads the answer as JSON if the case expects a structure or a number of it.
func answerValue(want *source.Node, answer string) *source.Node {
	if want.Scalar() || datasets.IsMatcher(want) && want.Get("$schema", "$approx", "$unordered") == nil {
		return source.Text(answer)
	}
	unfenced := strings.TrimPrefix(strings.Trim(answer, "`"), "json")
	if n, err := source.ParseJSON(unfenced); err == nil && want.Get("$schema").Get("type").Str() != "string" {
		return n
	}
	return source.Text(answer)
}

func prefixed(what, fault string) string {
	if fault == "" {
		return ""
	}
	return what + ": " + fault
}

// callsFault checks that the expected calls succeeded, in order, with outputs that fit.
func (g *grading) callsFault() string {
	faults := make([]string, len(g.got))
	for at, a := range g.got {
		if a.Failed() {
			faults[at] = a.Skill + " failed: " + cmp.Or(a.Error, a.Invalid)
		} else if schema := g.schema(a.Skill, true); schema != nil && a.Result != nil {
			if err := schema.Check(cmp.Or(source.FromJSON(a.Result), source.Text(""))); err != nil {
				faults[at] = a.Skill + " returned what its output_schema forbids: " + err.Error()
			}
		}
	}
	succeeded := func(w, at int) bool { return fitsSkill(g.want[w], g.got[at]) && faults[at] == "" }
	if w := slices.Index(match.Pair(len(g.want), len(g.got), succeeded), -1); w >= 0 {
		for at, a := range slices.Backward(g.got) {
			if fitsSkill(g.want[w], a) && faults[at] != "" {
				return faults[at]
			}
		}
		return "an expected call to " + strings.Join(g.want[w].Skill, " or ") + " was never made"
	}
	if g.Case.Order == "any" || len(g.want) < 2 {
		return ""
	}
	// Arguments tell two calls to one skill apart, unless they are wrong anyway.
	fits := func(w, at int) bool { return succeeded(w, at) && g.argumentFault(w, at) == "" }
	if slices.Contains(match.Pair(len(g.want), len(g.got), fits), -1) {
		fits = succeeded
	}
	next := 0
	for at := range g.got {
		if next < len(g.want) && fits(next, at) {
			next++
		}
	}
	if next < len(g.want) {
		return "wrong order: expected " + expectation(g.Case, g.want) + ", got " + choice(g.Trace, g.got)
	}
	return ""
}
