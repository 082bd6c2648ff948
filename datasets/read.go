package datasets

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// CaseKeys lists the keys of a case.
var CaseKeys = []string{
	"id", "request", "history", "date", "skill", "args", "calls", "order", "allow", "never", "results",
	"answer", "rubrics", "output", "max_turns", "tags", "critical", "count", "note", "skills",
}

// keyAliases are the names that other tools and spreadsheets give to our keys.
var keyAliases = map[string]string{
	"query": "request", "prompt": "request", "question": "request", "tool": "skill", "expected_skill": "skill",
	"expected_tool": "skill", "arguments": "args", "params": "args", "parameters": "args", "tag": "tags", "notes": "note", "comment": "note",
}

// reader gathers cases and the mistakes in them.
type reader struct {
	Options
	file     string
	cases    []*Case
	problems source.Problems
	owned    map[string]*skills.Library // cases' own libraries by their text, so that equal ones are shared
	hints    map[string]string          // suggestions by unknown name, which repeats on many lines
	prefixes map[*Case]string           // what a default id starts with
	owners   map[string][]string        // skills by their folder
}

func (r *reader) fail(n *source.Node, format string, args ...any) {
	r.problems.Add(source.Pos{File: r.file, Line: n.Line}, format, args...)
}

// testCase reads one case in our own format.
func (r *reader) testCase(n *source.Node) {
	if !n.Is(source.Object) {
		r.fail(n, "a case is a mapping with a request and a skill, not %s", n.Kind)
		return
	}
	before := len(r.problems)
	c := &Case{Pos: source.Pos{File: r.file, Line: n.Line}}
	for _, m := range n.Items {
		if key, ok := keyAliases[m.Key]; ok && n.Get(key) == nil {
			m.Key = key
		}
	}
	if own := n.Get("skills"); own != nil && !own.Is(source.Null) {
		c.Skills = r.ownLibrary(own)
	}
	for _, m := range n.Items {
		if !m.Is(source.Null) || m.Key == "output" || !slices.Contains(CaseKeys, m.Key) {
			r.field(c, m)
		}
	}
	if len(r.problems) == before {
		r.coherent(c, n)
	}
	r.cases = append(r.cases, c)
}

func (r *reader) field(c *Case, m *source.Node) {
	switch m.Key {
	case "id":
		c.ID = r.text(m)
	case "request":
		c.Request = r.text(m)
	case "note":
		c.Note = r.text(m)
	case "history":
		c.History = r.history(m)
	case "date":
		c.Date = r.text(m)
		if _, err := time.Parse(time.DateOnly, c.Date); err != nil {
			r.fail(m, "date %q is not of the form 2026-01-31", c.Date)
		}
	case "skill":
		c.Skill = r.skillNames(c, m, true)
	case "args":
		c.Args = r.args(m)
	case "calls":
		if c.Calls = r.calls(c, m); m.Is(source.List) && len(m.Items) == 0 {
			c.Skill = Names{skills.None}
		}
	case "order":
		if c.Order = r.text(m); c.Order != "any" {
			r.fail(m, `order can only be "any"; without it, calls must come in the order given`)
		}
	case "allow":
		c.Allow = r.skillNames(c, m, false)
	case "never":
		c.Never = r.skillNames(c, m, false)
	case "results":
		c.Results = r.results(c, m)
	case "answer":
		r.expectation(m)
		c.Answer = m.JSON()
	case "output":
		r.expectation(m)
		c.Output = m.JSON()
	case "rubrics":
		c.Rubrics = r.texts(m)
	case "tags":
		c.Tags = r.texts(m)
	case "max_turns":
		c.MaxTurns = r.positive(m)
	case "count":
		c.Count = r.positive(m)
	case "critical":
		var ok bool
		if c.Critical, ok = m.Truth(); !ok {
			r.fail(m, "critical must be true or false")
		}
	case "skills":
	default:
		r.fail(m, "unknown key %q%s", m.Key, source.Choices(m.Key, CaseKeys))
	}
}

func (r *reader) text(n *source.Node) string {
	if !n.Scalar() {
		r.fail(n, "%s must be text, not %s; put it in quotes", strings.TrimSpace(n.Key+" value"), n.Kind)
	}
	r.uncut(n)
	// A copy lets the file's text be freed.
	return strings.Clone(strings.TrimSpace(n.Str()))
}

// oneOrMany lets a single value stand for a list of one.
func oneOrMany(n *source.Node) []*source.Node {
	if n.Is(source.List) {
		return n.Items
	}
	return []*source.Node{n}
}

func (r *reader) texts(n *source.Node) []string {
	var list []string
	for _, item := range oneOrMany(n) {
		if text := r.text(item); text != "" && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

func (r *reader) positive(n *source.Node) int {
	value, err := strconv.Atoi(strings.TrimSpace(n.Str()))
	if err != nil || value < 1 {
		r.fail(n, "%s must be a whole number, 1 or more", n.Key)
	}
	return value
}

func (r *reader) skillNames(c *Case, n *source.Node, noneFits bool) Names {
	var names Names
	for _, item := range oneOrMany(n) {
		name := r.text(item)
		if noneFits && strings.EqualFold(name, skills.None) && c.Library(r.Library).Get(name) == nil {
			name = skills.None
		} else if s := c.Library(r.Library).Get(name); s != nil {
			name = s.Name // one copy for all its cases
		} else if item.Scalar() {
			r.knownSkill(c, item, name)
		}
		names = append(names, name)
	}
	return names
}

func (r *reader) knownSkill(c *Case, n *source.Node, name string) {
	library := c.Library(r.Library)
	switch {
	case library.Get(name) != nil || r.Lenient && c.Skills == nil || r.Former.Get(name) != nil:
	case library == nil:
		r.fail(n, "the case names %q, but there is no library; give --skills", name)
	case c.Skills != nil:
		r.fail(n, "%q is not among the case's own skills%s", name, source.Suggest(name, library.Names()))
	default:
		if _, ok := r.hints[name]; !ok && len(r.hints) < 500 {
			r.hints[name] = source.Suggest(name, library.Names())
		}
		r.fail(n, "unknown skill %q%s", name, r.hints[name])
	}
}

func (r *reader) args(n *source.Node) json.RawMessage {
	if !n.Is(source.Object) {
		r.fail(n, "args must be a mapping such as {order_no: A1}, not %s", n.Kind)
		return nil
	}
	r.expectation(n)
	return n.JSON()
}

func (r *reader) calls(c *Case, n *source.Node) []Call {
	var calls []Call
	if !n.Is(source.List) {
		r.fail(n, "calls must be a list, each with a skill and perhaps args")
		return nil
	}
	for _, item := range n.Items {
		if item.Scalar() {
			calls = append(calls, Call{Skill: r.skillNames(c, item, false)})
			continue
		}
		var call Call
		for _, m := range item.Items {
			switch m.Key {
			case "skill":
				call.Skill = r.skillNames(c, m, false)
			case "args":
				call.Args = r.args(m)
			default:
				r.fail(m, "unknown key %q in a call%s", m.Key, source.Choices(m.Key, []string{"skill", "args"}))
			}
		}
		if len(call.Skill) == 0 {
			r.fail(item, "the call names no skill")
		}
		calls = append(calls, call)
	}
	return calls
}

func (r *reader) results(c *Case, n *source.Node) map[string]json.RawMessage {
	if !n.Is(source.Object) {
		r.fail(n, "results must map each skill's name to what it returns")
		return nil
	}
	results := make(map[string]json.RawMessage, len(n.Items))
	for _, m := range n.Items {
		r.knownSkill(c, m, m.Key)
		r.result(m, false)
		results[strings.Clone(m.Key)] = m.JSON()
	}
	return results
}

func (r *reader) ownLibrary(n *source.Node) *skills.Library {
	if n.Scalar() || n.Is(source.List) && len(n.Items) > 0 && n.Items[0].Scalar() {
		r.fail(n, `skills holds the case's own skill definitions; for what is expected, use "skill" or "calls"`)
		return nil
	}
	key := source.Digest(string(n.JSON()))
	if library, ok := r.owned[key]; ok {
		return library
	}
	library, err := skills.Parse(r.file, n)
	r.report(err)
	r.owned[key] = library
	return library
}
