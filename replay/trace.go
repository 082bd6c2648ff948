// Package replay plays one request against one model and returns a trace of what happened.
// It is never told what was expected.
package replay

import (
	"context"
	"encoding/json"
	"slices"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/replay/models"
)

// Task is what an Agent is given of a case.
type Task struct {
	ID      string
	Repeat  int
	Request string
	History []chat.Message
	Date    string
	Library *skills.Library
	// Results holds the mocked results, as a case writes them.
	Results map[string]json.RawMessage
	// Finish plays on to a final answer. Otherwise the trial stops at the model's choice.
	Finish bool
	// Preludes are skills whose use alone is not yet a choice.
	Preludes []string
	MaxTurns int // 0 for the agent's own limit
}

// Agent plays a task. An error means that the trial says nothing about the model, as in an
// outage; the trace then holds whatever came before it. It is called from many goroutines.
type Agent interface {
	Play(context.Context, Task) (Trace, error)
}

// Ending says why a trial stopped.
type Ending string

// The ways in which a trial ends.
const (
	Chose     Ending = "chose"      // at the choice of skills, as there was nothing to complete
	Answered  Ending = "answered"   // with a final answer
	TurnLimit Ending = "turn_limit" // still calling skills
	Looping   Ending = "looping"    // repeating one call
	Truncated Ending = "truncated"  // at the output limit
	Malformed Ending = "malformed"  // with something meant as a call that could not be read
)

// Trace is what happened in a trial.
type Trace struct {
	Turns  []Turn `json:"turns,omitempty"`
	Answer string `json:"answer,omitempty"`
	Ending Ending `json:"ending,omitempty"`
	// Offered holds the skills that retrieval put before the model, best first.
	Offered []Candidate `json:"offered,omitempty"`
	// Ranking is retrieval's whole order. It is too long to store.
	Ranking []Candidate `json:"-"`
	// Judged holds the judge's calls, which are counted apart.
	Judged []Turn `json:"judged,omitempty"`
}

// Turn is one call to the model, and the uses of skills that it led to.
type Turn struct {
	// Digest identifies the whole request, so that the reply can be replayed.
	Digest string `json:"digest,omitempty"`
	// Reply is nil when no model was called, as with the built-in router.
	Reply  *models.Reply `json:"reply,omitempty"`
	Calls  []Call        `json:"calls,omitempty"`
	Reused bool          `json:"reused,omitempty"` // the reply came from an earlier run
}

// Call is one use of a skill.
type Call struct {
	Skill string `json:"skill"` // the library's name for it, or what the model invented
	Args  string `json:"args,omitempty"`
	// NoArgs marks a choice that had no way to carry arguments, such as loading a SKILL.md.
	NoArgs  bool `json:"no_args,omitempty"`
	Unknown bool `json:"unknown,omitempty"` // no such skill was offered
	// Invalid says why the arguments do not parse or do not satisfy the schema.
	Invalid string `json:"invalid,omitempty"`
	// Result and Error are what the skill gave back; both are empty if nothing was run or mocked.
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	Real   bool            `json:"real,omitempty"` // the skill really ran
}

// Failed reports whether the model was told that the call went wrong.
func (c *Call) Failed() bool { return c.Unknown || c.Invalid != "" || c.Error != "" }

// Calls returns every use of a skill, in order.
func (t *Trace) Calls() []Call {
	var calls []Call
	for _, turn := range t.Turns {
		calls = append(calls, turn.Calls...)
	}
	return calls
}

// Candidate is a skill with its retrieval score.
type Candidate struct {
	Skill string  `json:"skill"`
	Score float64 `json:"score"`
}

// Retriever orders a library's enabled skills by how well they fit a request, best first.
type Retriever interface {
	Rank(ctx context.Context, library *skills.Library, query string) ([]Candidate, error)
}

// Retrieve ranks the task's skills and notes the best k as offered.
func (t *Trace) Retrieve(ctx context.Context, r Retriever, k int, task *Task) (err error) {
	t.Ranking, err = r.Rank(ctx, task.Library, task.Query())
	t.Offered = slices.Clone(t.Ranking[:min(k, len(t.Ranking))])
	return err
}

// Query is the text by which skills are retrieved: what the user has said so far.
func (t *Task) Query() string {
	query := t.Request
	for _, m := range t.History {
		if m.Role == chat.User {
			query += "\n" + m.Content
		}
	}
	return query
}

// Executor really runs skills.
type Executor interface {
	// Runs reports whether the skill is bound to something that may be run.
	Runs(skill string) bool
	// Execute returns an error only when the skill could not be reached at all, which makes the
	// trial an error. A skill that ran and failed, or timed out, is an Outcome.
	Execute(ctx context.Context, skill *skills.Skill, args json.RawMessage) (Outcome, error)
}

// Outcome is what a skill gave back: JSON, or else the failure that the model is shown.
type Outcome struct {
	Result json.RawMessage
	Error  string
}
