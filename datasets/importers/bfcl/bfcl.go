// Package bfcl reads the Berkeley Function Calling Leaderboard's questions and answers, in their
// v1 and v4 forms, as ordinary cases.
package bfcl

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// Recognize reports whether the file starts with a BFCL question.
func Recognize(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var first struct{ Question, Function json.RawMessage }
	return json.NewDecoder(io.LimitReader(f, 1<<20)).Decode(&first) == nil && first.Question != nil && first.Function != nil
}

// Read returns a case for each question, under the question's id. answers may be "" for the
// categories in which no function fits.
func Read(questions, answers string) ([]*datasets.Case, error) {
	var problems source.Problems
	truths := map[string]*source.Node{}
	if answers != "" {
		for _, n := range entries(answers, &problems) {
			truths[n.Get("id").Str()] = n.Get("ground_truth")
		}
	}
	var cases []*datasets.Case
	for _, n := range entries(questions, &problems) {
		c, err := question(n, truths[n.Get("id").Str()])
		if err != nil {
			problems.Add(source.Pos{File: questions, Line: n.Line}, "%v", err)
			continue
		}
		cases = append(cases, c)
	}
	return cases, problems.Err()
}

func entries(path string, problems *source.Problems) []*source.Node {
	text, err := source.ReadText(path)
	if err != nil {
		*problems = append(*problems, source.AsProblem(path, err))
	}
	var list []*source.Node
	for n, err := range source.Items(".jsonl", text) {
		if err != nil {
			p := source.AsProblem(path, err)
			p.File = path
			*problems = append(*problems, p)
		} else {
			list = append(list, n)
		}
	}
	return list
}

func question(n, truth *source.Node) (*datasets.Case, error) {
	c := &datasets.Case{ID: n.Get("id").Str(), Request: n.Get("question").Str()}
	if c.ID == "" || n.Get("function") == nil {
		return nil, errors.New("a BFCL question has an id, a question and a function")
	}
	category := c.ID[:max(0, strings.LastIndexByte(c.ID, '_'))]
	c.Tags = slices.DeleteFunc([]string{category}, func(tag string) bool { return tag == "" })
	if turns := n.Get("question").Each(); len(turns) > 1 {
		return nil, errors.New("a multi-turn question needs BFCL's own simulated systems, so it cannot be imported")
	} else if len(turns) == 1 {
		for _, m := range turns[0].Items {
			c.History = append(c.History, chat.Message{Role: chat.Role(m.Get("role").Str()), Content: m.Get("content").Str()})
		}
		if last := len(c.History) - 1; last >= 0 && c.History[last].Role == chat.User {
			c.Request, c.History = c.History[last].Content, c.History[:last]
		}
	}
	if c.Request = strings.TrimSpace(c.Request); c.Request == "" {
		return nil, errors.New("the question does not end with something that the user says")
	}
	var err error
	if c.Skills, err = skills.Parse("", n.Get("function")); err != nil {
		return nil, err
	}
	for _, s := range c.Skills.Skills {
		s.Pos, s.DescriptionLine = source.Pos{}, 0
	}
	switch {
	case truth != nil:
		return c, expect(c, truth)
	// v1's "relevance" is what v4 calls "irrelevance".
	case category == "relevance" || strings.HasSuffix(category, "irrelevance"):
		c.Skill = datasets.Names{skills.None}
		return c, nil
	}
	return nil, errors.New("no answer has the id " + c.ID + "; give the matching possible_answer file as --answers")
}

// expect sets the calls. v4 lists them, and v1 has one object in which repeats carry a suffix.
func expect(c *datasets.Case, truth *source.Node) error {
	var calls []*source.Node
	for _, call := range truth.Items {
		switch {
		case truth.Is(source.List) && len(call.Items) == 1:
			calls = append(calls, call.Items[0])
		case call.Is(source.List) && len(calls) > 0: // a v1 answer closes a call before its last argument
			calls[len(calls)-1].Set(call.Key, call)
		default:
			calls = append(calls, call)
		}
	}
	for _, call := range calls {
		skill := skillFor(c.Skills, call.Key)
		if skill == nil {
			return errors.New("the answer calls " + call.Key + ", which the question does not offer")
		}
		c.Calls = append(c.Calls, datasets.Call{Skill: datasets.Names{skill.Name}, Args: matcher("$exactly", members(call)).JSON()})
	}
	switch len(c.Calls) {
	case 0:
		c.Skill = datasets.Names{skills.None}
	case 1:
		c.Skill, c.Args, c.Calls = c.Calls[0].Skill, c.Calls[0].Args, nil
	default:
		c.Order, c.MaxTurns = "any", 1
	}
	return nil
}

// skillFor returns the skill with the longest name that the answer's key holds, or the only one.
func skillFor(library *skills.Library, key string) (best *skills.Skill) {
	for _, s := range library.Skills {
		if (strings.Contains(key, s.Name) || len(library.Skills) == 1) && (best == nil || len(s.Name) > len(best.Name)) {
			best = s
		}
	}
	return best
}

func matcher(name string, operand *source.Node) *source.Node {
	n := &source.Node{Kind: source.Object}
	n.Set(name, operand)
	return n
}

// members converts a mapping whose every key holds a list of accepted values.
func members(n *source.Node) *source.Node {
	converted := &source.Node{Kind: source.Object}
	for _, m := range n.Items {
		if m.Is(source.List) {
			converted.Set(m.Key, alternatives(m.Items))
		} else {
			converted.Set(m.Key, accepted(m))
		}
	}
	return converted
}

// alternatives converts accepted values, among which "" means that the argument may be left out.
func alternatives(values []*source.Node) *source.Node {
	choices, optional := &source.Node{Kind: source.List}, false
	add := func(choice *source.Node) {
		if !slices.ContainsFunc(choices.Items, func(have *source.Node) bool { return have.Canonical() == choice.Canonical() }) {
			choices.Items = append(choices.Items, choice)
		}
	}
	for _, value := range values {
		if value.Is(source.String) && value.Text == "" {
			optional = true
			continue
		}
		add(accepted(value))
		// The answers write powers one way and expect the other to match too.
		for _, swap := range [][2]string{{"**", "^"}, {"^", "**"}} {
			if value.Is(source.String) && strings.Contains(value.Text, swap[0]) {
				add(accepted(source.Text(strings.ReplaceAll(value.Text, swap[0], swap[1]))))
			}
		}
	}
	if optional && (len(choices.Items) == 0 || choices.Items[0].Get("$loose") != nil) {
		add(source.Text(""))
	}
	if optional && (choices.Items[0].Is(source.List) || len(choices.Items) == 1 && choices.Items[0].Is(source.String)) || len(choices.Items) == 0 {
		add(&source.Node{Kind: source.List})
	}
	result := matcher("$any_of", choices)
	if len(choices.Items) == 1 {
		result = choices.Items[0]
	}
	if optional {
		return matcher("$optional", result)
	}
	return result
}

func accepted(value *source.Node) *source.Node {
	switch value.Kind {
	case source.String:
		return matcher("$loose", value)
	case source.Object:
		return members(value)
	case source.List:
		list := &source.Node{Kind: source.List}
		for _, item := range value.Items {
			list.Items = append(list.Items, accepted(item))
		}
		return list
	}
	return value
}
