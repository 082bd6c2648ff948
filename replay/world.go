package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"skilleval/datasets/source"
)

// World answers the calls of one trial: from the case's mocks, or else by running the skill.
type World struct {
	task     *Task
	executor Executor
	drawn    map[string]int // results taken from each skill's sequence
	seen     map[string]int // by call and result
	looping  bool
}

// NewWorld returns the world of a task. The executor may be nil.
func NewWorld(task *Task, executor Executor) *World { return &World{task: task, executor: executor} }

// Looping reports whether one call has had the same result so often that the trial should stop.
func (w *World) Looping() bool { return w.looping }

// Answer fills in the call's outcome and returns the text that the model is shown. A skill that
// really ran in the earlier call, from a recording, is not run again.
func (w *World) Answer(ctx context.Context, call, earlier *Call) (string, error) {
	if w.seen == nil {
		w.drawn, w.seen = map[string]int{}, map[string]int{}
	}
	skill, scripted := w.task.Library.Get(call.Skill), false
	switch mock, mocked := w.task.Results[call.Skill]; {
	case call.Failed():
	case mocked:
		scripted = w.mock(call, source.FromJSON(mock))
	case earlier != nil && earlier.Real:
		call.Result, call.Error, call.Real = earlier.Result, earlier.Error, true
	case w.executor != nil && !call.NoArgs && w.executor.Runs(call.Skill):
		outcome, err := w.executor.Execute(ctx, skill, json.RawMessage(cmp.Or(strings.TrimSpace(call.Args), "{}")))
		if err != nil {
			return "", err
		}
		call.Result, call.Error, call.Real = outcome.Result, outcome.Error, true
	}
	text := resultText(call)
	if call.NoArgs && !call.Failed() && (call.Result == nil || skill.Body != "") {
		if body := cmp.Or(skill.Body, "The skill is loaded."); call.Result == nil {
			text = body
		} else {
			text = body + "\n\n" + text
		}
	}
	// A case that scripts the same failure several times expects the model to keep trying.
	if key := source.Digest(call.Key(), text); !scripted {
		w.seen[key]++
		w.looping = w.looping || w.seen[key] >= loopLimit
	}
	return text, nil
}

// Key is equal for calls to the same skill with the same arguments, however they are spaced.
func (c *Call) Key() string {
	if args, err := c.Arguments(); err == nil {
		return c.Skill + args.Canonical()
	}
	return c.Skill + c.Args
}

// mock applies a mocked result, and reports whether it was a fresh step of a sequence.
func (w *World) mock(call *Call, n *source.Node) (scripted bool) {
	if steps := n.Get("$sequence").Each(); len(steps) > 0 {
		at := w.drawn[call.Skill]
		w.drawn[call.Skill]++
		n, scripted = steps[min(at, len(steps)-1)], at < len(steps)
	}
	if failure := n.Get("$error"); failure != nil {
		call.Error = cmp.Or(failure.Str(), string(failure.JSON()))
	} else {
		call.Result = cmp.Or(n.Get("$equals"), n).JSON()
	}
	return scripted
}

func resultText(call *Call) string {
	failure := func(kind, message string) string {
		return `{"error":{"type":"` + kind + `","message":` + string(source.Encode(message)) + `}}`
	}
	switch {
	case call.Unknown:
		return failure("unknown_skill", "There is no skill called "+call.Skill+".")
	case call.Invalid != "":
		return failure("invalid_arguments", call.Invalid)
	case call.Error != "":
		return failure("failed", call.Error)
	case call.Result == nil:
		return `{"ok":true}`
	}
	var text string
	if call.Result[0] == '"' && json.Unmarshal(call.Result, &text) == nil {
		return text
	}
	return string(call.Result)
}
