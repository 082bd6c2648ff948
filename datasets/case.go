// Package datasets reads and checks what goes into a run: the cases. Its sub-packages read skill
// libraries and recorded traffic.
package datasets

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// Observed tags a case whose expectation is what an agent did, not what a person said is right.
const Observed = "observed"

// Case is one request and what should come of it. As JSON it is an entry of a case file.
// Args, Answer and Output are JSON values in which matchers may stand.
type Case struct {
	ID      string         `json:"id,omitempty"`
	Request string         `json:"request,omitempty"`
	History []chat.Message `json:"history,omitempty"`
	// Date is when the request was made, as YYYY-MM-DD. The model is told it.
	Date string `json:"date,omitempty"`

	Skill Names           `json:"skill,omitempty"` // any one of them; "none" for no skill
	Args  json.RawMessage `json:"args,omitempty"`
	Calls []Call          `json:"calls,omitempty"` // instead of Skill and Args
	Order string          `json:"order,omitempty"` // "any", or "" for the order given
	Allow []string        `json:"allow,omitempty"`
	Never []string        `json:"never,omitempty"`

	// Results holds what each skill returns: a value, {$error: …} or {$sequence: […]}.
	Results map[string]json.RawMessage `json:"results,omitempty"`
	Answer  json.RawMessage            `json:"answer,omitempty"`
	// Rubrics are graded by the judge, and do not apply without one.
	Rubrics []string `json:"rubrics,omitempty"`
	// Output is what the skill should return, in a case that tests it alone, with no request.
	Output   json.RawMessage `json:"output,omitempty"`
	MaxTurns int             `json:"max_turns,omitempty"`

	Tags     []string `json:"tags,omitempty"`
	Critical bool     `json:"critical,omitempty"`
	Count    int      `json:"count,omitempty"` // how often the request occurred in recorded traffic
	Note     string   `json:"note,omitempty"`
	// Skills, if set, is offered in place of the run's library.
	Skills *skills.Library `json:"skills,omitempty"`

	Pos source.Pos `json:"-"`
}

// Call is one expected use of a skill.
type Call struct {
	Skill Names           `json:"skill"`
	Args  json.RawMessage `json:"args,omitempty"`
}

// Names is a choice of skills. In JSON a single name needs no list.
type Names []string

// MarshalJSON writes one name as text and several as a list.
func (n Names) MarshalJSON() ([]byte, error) {
	if len(n) == 1 {
		return json.Marshal(n[0])
	}
	return json.Marshal([]string(n))
}

// UnmarshalJSON reads text or a list.
func (n *Names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*n = make(Names, 1)
		return json.Unmarshal(data, &(*n)[0])
	}
	return json.Unmarshal(data, (*[]string)(n))
}

// Expected returns the calls that the case expects, however it wrote them.
func (c *Case) Expected() []Call {
	if len(c.Skill) == 0 {
		return c.Calls
	}
	names := c.Skill
	if c.MayAbstain() {
		if names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == skills.None }); len(names) == 0 {
			return nil
		}
	}
	return []Call{{names, c.Args}}
}

// MayAbstain reports whether the case names "none" among the right choices.
func (c *Case) MayAbstain() bool { return slices.Contains(c.Skill, skills.None) }

// OnlyForbids reports whether the case means "anything but these skills".
func (c *Case) OnlyForbids() bool { return len(c.Skill) == 0 && len(c.Calls) == 0 }

// Direct reports whether the case tests a skill alone, with no model.
func (c *Case) Direct() bool { return c.Output != nil }

// NeedsJudge reports whether $judge stands anywhere in the case.
func (c *Case) NeedsJudge() bool {
	return judged(c.Answer) || judged(c.Output) || c.JudgesArguments()
}

// JudgesArguments reports whether $judge stands among the expected arguments.
func (c *Case) JudgesArguments() bool {
	return judged(c.Args) || slices.ContainsFunc(c.Calls, func(call Call) bool { return judged(call.Args) })
}

func judged(expected json.RawMessage) bool { return bytes.Contains(expected, []byte(`"$judge":`)) }

// Subjects names the skills under which the case is reported: those that it expects, or else
// those that it forbids, or else "none".
func (c *Case) Subjects() []string {
	if c.OnlyForbids() {
		return c.Never
	}
	if len(c.Skill) == 1 {
		return c.Skill
	}
	var names []string
	for _, call := range c.Expected() {
		for _, name := range call.Skill {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Route says in a few words where the case should go.
func (c *Case) Route() string {
	switch {
	case c.OnlyForbids():
		return "not " + strings.Join(c.Subjects(), ", ")
	case len(c.Skill) > 1:
		return strings.Join(c.Subjects(), " or ")
	}
	return strings.Join(c.Subjects(), " + ")
}

// Library returns the skills that the case is played against, given the run's.
func (c *Case) Library(shared *skills.Library) *skills.Library {
	if c.Skills != nil {
		return c.Skills
	}
	return shared
}

// DefaultID is the id of a case that gives none: a digest of its history and request.
func (c *Case) DefaultID() string {
	if c.Direct() {
		return source.Digest(strings.Join(c.Skill, ","), canonical(c.Args))[:12]
	}
	return source.Digest(c.historyText(), c.Request)[:12]
}

func (c *Case) historyText() string {
	if len(c.History) == 0 {
		return ""
	}
	return string(source.Encode(c.History))
}

// Digest identifies what the case asks and expects. Labels such as tags do not count, so that
// relabelling a case keeps it paired with its baseline.
func (c *Case) Digest() string {
	sorted := func(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), "\x01") }
	parts := []string{
		c.Request, c.historyText(), c.Date, c.Order, strconv.FormatBool(c.MayAbstain()), sorted(c.Allow), sorted(c.Never),
		canonical(c.Answer), canonical(c.Output), sorted(c.Rubrics), strconv.Itoa(c.MaxTurns), c.Skills.Digest(),
	}
	for _, call := range c.Expected() {
		parts = append(parts, sorted(call.Skill), canonical(call.Args))
	}
	results := make([]string, 0, len(c.Results))
	for name, result := range c.Results {
		results = append(results, name+"="+canonical(result))
	}
	return source.Digest(append(parts, sorted(results))...)
}

func canonical(raw json.RawMessage) string { return source.FromJSON(raw).Canonical() }
