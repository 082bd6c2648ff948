package agents

import (
	"cmp"
	"strings"
	"time"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/replay"
	"skilleval/replay/models"
)

// trial gathers a program's replies into a trace, and decides when there is no more to learn.
type trial struct {
	Options
	task *replay.Task
	// home holds all of the trial's files; the program runs in work, inside it.
	home, work string
	folders    map[string]*skills.Skill
	// failures holds the mocked errors that were written into the skills' instructions.
	failures map[string]string

	trace replay.Trace
	// retrying means that the program last said that a request to its server had failed.
	retrying bool
	since    time.Time // when the last reply ended
}

// reply adds a model's reply. goesOn means that it used a tool, so that another will follow.
func (t *trial) reply(reply models.Reply, calls []replay.Call, goesOn bool) {
	reply.LatencyMS, t.since = float64(time.Since(t.since).Microseconds())/1000, time.Now()
	t.trace.Turns = append(t.trace.Turns, replay.Turn{Reply: &reply, Calls: calls})
	if !t.task.Finish && t.task.Settles(calls) {
		t.trace.Ending = replay.Chose
	} else if goesOn && len(t.trace.Turns) >= cmp.Or(t.task.MaxTurns, t.MaxTurns, replay.DefaultMaxTurns) {
		t.trace.Ending = replay.TurnLimit
	}
}

func (t *trial) answer(text string) {
	if t.trace.Ending == "" {
		t.trace.Ending, t.trace.Answer = replay.Answered, strings.TrimSpace(text)
	}
}

// activation is the loading of a skill's instructions.
func (t *trial) activation(s *skills.Skill) replay.Call {
	return replay.Call{Skill: s.Name, NoArgs: true, Error: t.failures[s.Name]}
}

func invented(name string) replay.Call { return replay.Call{Skill: name, NoArgs: true, Unknown: true} }

// instructions is what a host's model is told besides the host's own system prompt.
func (t *trial) instructions() string {
	if t.task.Date == "" {
		return t.System
	}
	return strings.TrimSpace(t.System + "\n\nToday's date is " + t.task.Date + ".")
}

// prompt is the request. A host takes one message, so a history goes before it as a transcript.
func (t *trial) prompt() string {
	if len(t.task.History) == 0 {
		return t.task.Request
	}
	var b strings.Builder
	b.WriteString("The conversation so far:\n")
	for _, m := range t.task.History {
		if m.Content != "" {
			b.WriteString(string(m.Role) + ": " + m.Content + "\n")
		}
		for _, call := range m.Calls {
			b.WriteString(string(chat.Assistant) + " used " + call.Name + " " + call.Args + "\n")
		}
	}
	return b.String() + "\nThe user now says:\n" + t.task.Request
}
