package render

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/reports"
	"skilleval/reports/runfile"
	"skilleval/scorers"
	"skilleval/scorers/match"
)

// caseData is a case as page.js reads it.
type caseData struct {
	ID       string   `json:"id"`
	Status   status   `json:"status"`
	Request  string   `json:"request"`
	Skills   []string `json:"skills"`
	Route    string   `json:"route"` // its row in the confusion map
	Tags     []string `json:"tags,omitempty"`
	Place    string   `json:"place,omitempty"`
	Critical bool     `json:"critical,omitempty"`
	Observed bool     `json:"observed,omitempty"`
	History  []step   `json:"history,omitempty"`
	Expected []step   `json:"expected"`
	// Sides has the case in each run, or nil where a run lacks it.
	Sides []*sideData `json:"sides"`
}

// sideData is how a case did in one run, with the trace of one telling trial.
type sideData struct {
	Trials []status `json:"trials"` // confirming ones too
	Main   int      `json:"main"`   // how many of them count in the rates
	Shown  int      `json:"shown"`
	Why    string   `json:"why,omitempty"`
	Took   []string `json:"took,omitempty"`
	Scores string   `json:"scores,omitempty"`
	Steps  []step   `json:"steps,omitempty"`
}

// step is a call of a skill, or else some text under a label.
type step struct {
	Skill   string     `json:"skill,omitempty"`
	Args    []argument `json:"args,omitempty"`
	Label   string     `json:"label,omitempty"`
	Text    string     `json:"text,omitempty"`
	Differs bool       `json:"differs,omitempty"`
	args    *source.Node
}

type argument struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	Differs bool   `json:"differs,omitempty"`
}

// writeCases streams the cases as JSON, whose encoder escapes "<", so none can end the element.
func writeCases(w io.Writer, r Result) error {
	sides, moves := r.sides(), r.movements()
	labels := make([]string, len(sides))
	for i, s := range sides {
		labels[i] = s.label
	}
	enc := json.NewEncoder(defusing{w, jsonBracket})
	if _, err := io.WriteString(w, `<script type="application/x-ndjson" id="data">`); err != nil {
		return err
	} else if err := enc.Encode(labels); err != nil {
		return err
	}
	for _, e := range sides[len(sides)-1].run.Entries {
		data, err := newCaseData(sides, e, moves[e.ID])
		if err != nil {
			return err
		} else if err := enc.Encode(data); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, "</script>\n")
	return err
}

// excerpt keeps a page small when a skill returns a megabyte.
func excerpt(text string) string {
	const most = 4000
	if len(text) <= most {
		return text
	}
	end := most
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "… (" + reports.Thousands(len(text)-end) + " more bytes in the run file)"
}

func newCaseData(sides []side, e *runfile.Entry, move status) (*caseData, error) {
	run := sides[len(sides)-1].run
	c, err := run.Case(e)
	if err != nil {
		return nil, err
	}
	data := &caseData{
		ID: e.ID, Status: cmp.Or(move, outcomeOf(run, e).status), Request: excerpt(c.Request), Route: reports.SkillLabel(c.Route()), Skills: e.Skills, Tags: e.Tags,
		Place: c.Pos.String(), Critical: e.Critical, Observed: isObserved(e), History: historySteps(c), Expected: expectedSteps(c),
	}
	for i, s := range sides {
		var played *sideData
		if twin := s.twin(e); twin != nil {
			// Show the change where there was one, and otherwise a failure if there is any.
			wanted := failed
			if i == 0 && len(sides) > 1 && move != status(reports.Fixed) || i > 0 && move == status(reports.Fixed) && len(sides) == 2 {
				wanted = passed
			}
			if played, err = newSideData(s.run, twin, c, wanted); err != nil {
				return nil, err
			}
		}
		if data.Sides = append(data.Sides, played); i > 0 && played != nil && data.Sides[0] != nil {
			markDifferences(data.Sides[0].Steps, played.Steps)
			markDifferences(played.Steps, data.Sides[0].Steps)
		}
	}
	return data, nil
}

func newSideData(run *runfile.Run, e *runfile.Entry, c *datasets.Case, wanted status) (*sideData, error) {
	data := &sideData{Trials: []status{}, Main: len(run.Main(e))}
	for i, t := range e.Trials {
		data.Trials = append(data.Trials, trialStatus(run, &t))
		if took := reports.SkillLabel(t.Took()); took != "" && i < data.Main && !slices.Contains(data.Took, took) {
			data.Took = append(data.Took, took)
		}
	}
	if len(e.Trials) == 0 {
		return data, nil
	}
	if data.Shown = slices.Index(data.Trials, wanted); data.Shown < 0 {
		data.Shown = max(0, slices.IndexFunc(data.Trials, func(s status) bool { return s != unscored }))
	}
	t := &e.Trials[data.Shown]
	record, err := run.Record(t)
	if err != nil {
		return nil, err
	}
	var scores []string
	for i, m := range run.Metrics {
		if value, ok := t.Value(i); ok && (!m.Informative || m.Name == scorers.Latency) {
			shown := reports.Format(m, value)
			if m.Unit == scorers.Rate && (value == 0 || value == 1) && !m.Lower {
				shown = map[bool]string{true: "✓", false: "✗"}[value == 1]
			}
			scores = append(scores, strings.TrimSuffix(title(m, isObserved(e)), "/case")+" "+shown)
		}
	}
	data.Why, data.Scores, data.Steps = excerpt(cmp.Or(t.Err(), t.Why())), strings.Join(scores, " · "), traceSteps(&record.Trace)
	if data.Trials[data.Shown] == failed {
		markFaults(data.Steps, c, c.Library(run.Library))
	}
	return data, nil
}

func callStep(skill string, args *source.Node) step {
	s := step{Skill: skill, args: args}
	for _, arg := range args.Each() {
		s.Args = append(s.Args, argument{Name: arg.Key, Value: excerpt(string(arg.JSON()))})
	}
	return s
}

// labelled adds a step of text, unless there is none.
func labelled(steps []step, label, text string) []step {
	if text == "" {
		return steps
	}
	return append(steps, step{Label: label, Text: excerpt(text)})
}

func historySteps(c *datasets.Case) (steps []step) {
	for _, m := range c.History {
		steps = labelled(steps, string(m.Role), m.Content)
		for _, call := range m.Calls {
			steps = labelled(steps, "called", call.Name+" "+call.Args)
		}
	}
	return steps
}

func expectedSteps(c *datasets.Case) []step {
	steps := []step{}
	for _, call := range c.Expected() {
		steps = append(steps, callStep(strings.Join(call.Skill, " or "), source.FromJSON(call.Args)))
	}
	if c.MayAbstain() {
		steps = labelled(steps, map[bool]string{true: "or", false: "uses"}[len(steps) > 0], "no skill")
	}
	steps = labelled(labelled(steps, "order", c.Order), "may use", strings.Join(c.Allow, ", "))
	steps = labelled(labelled(steps, "never", strings.Join(c.Never, ", ")), "answer", string(c.Answer))
	return labelled(labelled(steps, "output", string(c.Output)), "rubrics", strings.Join(c.Rubrics, "\n"))
}

func traceSteps(trace *replay.Trace) (steps []step) {
	offered := make([]string, len(trace.Offered))
	for i, c := range trace.Offered {
		offered[i] = c.Skill
	}
	steps = labelled(steps, "offered", strings.Join(offered, ", "))
	for _, turn := range trace.Turns {
		if turn.Reply != nil && strings.TrimSpace(turn.Reply.Text) != strings.TrimSpace(trace.Answer) {
			steps = labelled(steps, "said", turn.Reply.Text)
		}
		for _, call := range turn.Calls {
			args, err := call.Arguments()
			if steps = append(steps, callStep(call.Skill, args)); err != nil {
				steps = labelled(steps, "arguments", call.Args)
			}
			steps = labelled(labelled(labelled(steps, "invalid", call.Invalid), "error", call.Error), "returned", string(call.Result))
		}
	}
	if steps = labelled(steps, "answer", trace.Answer); trace.Ending != replay.Chose && trace.Ending != replay.Answered {
		steps = labelled(steps, "ended", strings.ReplaceAll(string(trace.Ending), "_", " "))
	}
	return steps
}

// markDifferences marks the calls in steps that other lacks, and the arguments in which the
// others differ. The nth call of a skill is set against its nth call there.
func markDifferences(steps, other []step) {
	theirs := map[string][]step{}
	for _, s := range other {
		theirs[s.Skill] = append(theirs[s.Skill], s)
	}
	for i, s := range steps {
		if s.Skill == "" {
			continue
		} else if len(theirs[s.Skill]) == 0 {
			steps[i].Differs = true
			continue
		}
		for j, arg := range s.args.Each() {
			if twin := theirs[s.Skill][0].args.Get(arg.Key); twin == nil || !match.Equal(arg, twin) {
				s.Args[j].Differs = true
			}
		}
		theirs[s.Skill] = theirs[s.Skill][1:]
	}
}

// markFaults marks the calls that the case does not allow, and the arguments that no expected
// call of their skill accepts. An argument that only the judge can grade is left unmarked.
func markFaults(steps []step, c *datasets.Case, library *skills.Library) {
	for i, s := range steps {
		wanted := slices.DeleteFunc(slices.Clone(c.Expected()), func(call datasets.Call) bool { return !slices.Contains(call.Skill, s.Skill) })
		if len(wanted) == 0 {
			steps[i].Differs = s.Skill != "" && (slices.Contains(c.Never, s.Skill) || !c.OnlyForbids() && !slices.Contains(c.Allow, s.Skill))
			continue
		}
		m := match.Matcher{Judge: func(string, string) (bool, string) { return true, "" }}
		if skill := library.Get(s.Skill); skill != nil {
			m.Schema, _ = skills.Compile(skill.Input) // without one, values are compared as written
		}
		for j, arg := range s.args.Each() {
			s.Args[j].Differs = !slices.ContainsFunc(wanted, func(call datasets.Call) bool {
				want := source.FromJSON(call.Args).Get(arg.Key)
				return want == nil || m.Args(&source.Node{Kind: source.Object, Items: []*source.Node{want}}, s.args) == ""
			})
		}
	}
}
