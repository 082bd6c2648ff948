package datasets

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"skilleval/datasets/chat"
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

// coherent checks the keys of a case against each other.
func (r *reader) coherent(c *Case, n *source.Node) {
	switch {
	case c.Direct() && (c.Request != "" || len(c.Skill) != 1 || c.MayAbstain()):
		r.fail(n, "a case with output tests one skill alone: give skill and args, and no request (for the model's reply, use answer)")
	case c.Request == "" && !c.Direct():
		r.fail(n, "the case has no request")
	case len(c.Calls) > 0 && (c.Skill != nil || c.Args != nil):
		r.fail(n, "give either calls, or skill and args")
	case c.OnlyForbids() && len(c.Never) == 0:
		r.fail(n, "the case expects nothing; give skill, calls or never (skill: none means that no skill may be used)")
	case c.Args != nil && len(c.Expected()) == 0:
		r.fail(n, "args needs a skill to apply to")
	}
	for _, name := range c.Never {
		if slices.Contains(c.Allow, name) || !c.OnlyForbids() && slices.Contains(c.Subjects(), name) {
			r.fail(n, "%q is both under never and expected or allowed", name)
		}
	}
	if r.Lenient {
		return
	}
	r.knownArgs(c, c.Skill, n.Get("args"))
	for i, call := range c.Calls {
		r.knownArgs(c, call.Skill, n.Get("calls").Items[i].Get("args"))
	}
}

// knownArgs catches a misspelt argument, which would otherwise read as the model's failure.
func (r *reader) knownArgs(c *Case, names Names, args *source.Node) {
	if IsMatcher(args) || len(args.Each()) == 0 {
		return
	}
	var known []string
	for _, name := range names {
		s := c.Library(r.Library).Get(name)
		if s == nil {
			continue
		}
		schema, _ := skills.Compile(s.Input)
		if schema == nil || schema.Root.Get("$ref", "anyOf", "oneOf", "allOf", "patternProperties") != nil {
			return
		}
		if extra := schema.Root.Get("additionalProperties"); extra != nil && extra.Text != "false" {
			return
		}
		for _, p := range schema.Root.Get("properties").Each() {
			known = append(known, p.Key)
		}
	}
	for _, arg := range args.Items {
		if len(known) > 0 && !slices.Contains(known, arg.Key) && arg.Get("$absent", "$optional") == nil && !slices.Contains(c.Tags, Observed) {
			r.fail(arg, "%s has no parameter %q%s", strings.Join(names, " or "), arg.Key, source.Choices(arg.Key, known))
		}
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

// history reads our own messages, and OpenAI's, which people paste.
func (r *reader) history(n *source.Node) []chat.Message {
	if !n.Is(source.List) {
		r.fail(n, "history must be a list of messages, each with a role and content")
		return nil
	}
	roles := []string{"user", "assistant", "tool", "system"}
	keys := []string{"role", "content", "calls", "tool_calls", "call_id", "tool_call_id", "name", "failed"}
	var messages []chat.Message
	for _, item := range n.Items {
		role := strings.Replace(strings.ToLower(item.Get("role").Str()), "developer", "system", 1)
		if !slices.Contains(roles, role) {
			r.fail(item, "unknown role %q%s", role, source.Choices(role, roles))
		}
		for _, m := range item.Items {
			if item.Is(source.Object) && !slices.Contains(keys, m.Key) {
				r.fail(m, "unknown key %q in a message%s", m.Key, source.Choices(m.Key, keys))
			}
		}
		message := chat.Message{Role: chat.Role(role), CallID: item.Get("call_id", "tool_call_id").Str()}
		message.Failed, _ = item.Get("failed").Truth()
		if content := item.Get("content"); content != nil {
			r.uncut(content)
			if message.Content = textOrJSON(content); !content.Scalar() && !content.Is(source.Null) && message.Role != chat.Tool {
				r.fail(content, "a message's content must be text, not %s", content.Kind)
			}
		}
		for _, call := range item.Get("calls", "tool_calls").Each() {
			id := call.Get("id").Str()
			if inner := call.Get("function"); inner != nil {
				call = inner
			}
			name := call.Get("name", "skill").Str()
			if name == "" {
				r.fail(call, "the call names no skill")
			}
			message.Calls = append(message.Calls, chat.Call{ID: id, Name: name, Args: textOrJSON(call.Get("args", "arguments"))})
		}
		messages = append(messages, message)
	}
	if err := chat.Pair(messages); err != nil {
		r.fail(n, "history: %v", err)
	}
	return messages
}

func textOrJSON(n *source.Node) string {
	if n.Is(source.Object) || n.Is(source.List) {
		return string(n.JSON())
	}
	return n.Str()
}
