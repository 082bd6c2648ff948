package importers

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// defaultTurns is how many model calls a run allows a case that does not ask for more.
const defaultTurns = 8

// observe returns a case that a model passes by doing what the turn did, or else why there is none.
func observe(t *Turn, library *skills.Library) (c *datasets.Case, why string) {
	c = &datasets.Case{Request: t.Request, History: t.History, Date: t.Date, Tags: []string{datasets.Observed}}
	if chat.Pair(c.History) != nil {
		return nil, "the history has a call without its result, or a result without its call"
	}
	c.ID = c.DefaultID()
	steps := slices.DeleteFunc(slices.Clone(t.Steps), func(s Step) bool { return len(s.Calls) == 0 })
	if len(steps) == 0 {
		if c.Skill = (datasets.Names{skills.None}); !t.Finished {
			return nil, "the log ends before the model chose a skill or answered"
		}
		return c, ""
	}
	// A case with results must end in an answer, and needs all of them to get there.
	complete := t.Finished && !t.Hosted && !slices.ContainsFunc(steps, func(s Step) bool {
		return slices.ContainsFunc(s.Calls, func(call Call) bool { return call.Result == nil })
	})
	if !complete {
		steps = stopAtChoice(c, steps, t.Hosted)
	}
	known := given{date: t.Date, text: t.contextText()}
	results := map[string][]*source.Node{}
	for i, step := range steps {
		for j, call := range step.Calls {
			retried := (call.Failed || call.Fault != "") && complete && retriedAfter(steps, i, j)
			if call.Fault != "" && !retried {
				return nil, call.Fault
			}
			if complete && call.Fault == "" {
				results[call.Skill] = append(results[call.Skill], result(call, retried))
			}
			if !retried {
				c.Calls = append(c.Calls, datasets.Call{Skill: datasets.Names{call.Skill}, Args: known.arguments(call.Args, library.Get(call.Skill))})
			}
		}
		if len(step.Calls) > 1 {
			c.Order = "any"
		}
		for _, call := range step.Calls {
			if complete {
				known.text += "\n" + strings.ToLower(*call.Result)
			}
		}
	}
	if len(steps) >= max(defaultTurns, len(c.Calls)+2) {
		c.MaxTurns = len(steps) + 2
	}
	if len(c.Calls) == 1 {
		c.Skill, c.Args, c.Calls, c.Order = c.Calls[0].Skill, c.Calls[0].Args, nil, ""
	}
	c.Results = mocks(results)
	return c, ""
}

// stopAtChoice keeps the first step, at which a case without results ends, and notes the rest.
func stopAtChoice(c *datasets.Case, steps []Step, hosted bool) []Step {
	var later []string
	for _, step := range steps[1:] {
		for _, call := range step.Calls {
			later = append(later, call.Skill)
		}
	}
	if hosted {
		var distinct []Call
		for _, call := range steps[0].Calls {
			if !slices.Contains(distinct, call) {
				distinct = append(distinct, call)
			}
		}
		steps[0].Calls = distinct
		later = slices.DeleteFunc(later, func(name string) bool { return slices.Contains(distinct, Call{Skill: name}) })
	}
	if len(later) > 0 {
		c.Note = fmt.Sprintf("Only the first choice is expected; the recording went on to %s.", strings.Join(later, ", "))
	}
	return steps[:1]
}

// retriedAfter reports whether a later call makes up for the failure of call j of step i. As in
// scoring, one later call makes up for one failure, the earliest.
func retriedAfter(steps []Step, i, j int) bool {
	skill := steps[i].Calls[j].Skill
	var failures [][2]int
	for s, step := range steps {
		for k, call := range step.Calls {
			if call.Skill != skill {
				continue
			}
			if len(failures) > 0 && failures[0][0] < s {
				if failures[0] == [2]int{i, j} {
					return true
				}
				failures = failures[1:]
			}
			if call.Failed || call.Fault != "" {
				failures = append(failures, [2]int{s, k})
			}
		}
	}
	return false
}

// result is what a mock returns for a call. A failure that the model did not make up for is
// given as a plain value, as $error would fail the case for doing what the recording did.
func result(call Call, retried bool) *source.Node {
	switch value := call.Value(); {
	case retried:
		return object("$error", source.Text(*call.Result))
	case call.Failed:
		return object("error", source.Text(*call.Result))
	case datasets.IsMatcher(value):
		return object("$equals", value)
	default:
		return value
	}
}

// FailsAsExpected reports whether the call, the nth to its skill that ran, failed with the very
// error that the case gives as that call's plain result. A live run does not count it a failure.
func (c *Call) FailsAsExpected(results map[string]json.RawMessage, n int) bool {
	mock := source.FromJSON(results[c.Skill])
	if steps := mock.Get("$sequence").Each(); len(steps) > 0 {
		mock = steps[min(n, len(steps)-1)]
	}
	return c.Failed && c.Result != nil && mock != nil && mock.Canonical() == result(*c, false).Canonical()
}

// resultDepth leaves room for the keys of a case around a result.
const resultDepth = source.MaxDepth - 10

// Value returns the call's result: the JSON that it holds, or else its text.
func (c *Call) Value() *source.Node {
	if n := source.FromJSON([]byte(*c.Result)); n != nil && !n.Is(source.String) && !n.Is(source.Null) && depth(n) < resultDepth {
		return n
	}
	return source.Text(*c.Result)
}

func depth(n *source.Node) (levels int) {
	for _, item := range n.Items {
		levels = max(levels, 1+depth(item))
	}
	return levels
}

func object(key string, value *source.Node) *source.Node {
	n := &source.Node{Kind: source.Object}
	n.Set(key, value)
	return n
}

func mocks(results map[string][]*source.Node) map[string]json.RawMessage {
	all := map[string]json.RawMessage{}
	for skill, list := range results {
		if all[skill] = list[0].JSON(); len(list) > 1 {
			all[skill] = object("$sequence", &source.Node{Kind: source.List, Items: list}).JSON()
		}
	}
	return all
}

func (t *Turn) contextText() string {
	var b strings.Builder
	for _, m := range t.History {
		b.WriteString(m.Content + "\n")
	}
	return strings.ToLower(b.String() + t.Request)
}
