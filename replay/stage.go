package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay/models"
)

// Mode is the way in which skills are put before a model.
type Mode string

// The modes.
const (
	// Tools offers each skill as a function.
	Tools Mode = "tools"
	// Catalog lists names and descriptions, and offers one function that loads a skill.
	Catalog Mode = "catalog"
	// JSON lists the skills in the prompt and asks for a JSON reply, for models without tool calls.
	JSON Mode = "json"
)

// LoadTool is the name of catalog mode's one function.
const LoadTool = "load_skill"

// Lister writes catalog mode's list, and names the skills that the model can learn of from it.
type Lister func(offered []*skills.Skill) (text string, listed []string)

func plainList(offered []*skills.Skill) (string, []string) {
	var b strings.Builder
	names := make([]string, len(offered))
	for i, s := range offered {
		names[i] = s.Name
		fmt.Fprintf(&b, "- %s: %s\n", s.Name, strings.ReplaceAll(s.Summary(), "\n", "\n  "))
	}
	return b.String(), names
}

// stage is a set of skills as a model sees it. It is built once and shared by every trial.
type stage struct {
	mode    Mode
	system  string
	tools   *models.Toolset
	digest  string
	wire    map[string]string        // by skill name
	offered map[string]*skills.Skill // by the name that the model uses
}

func (p *Player) newStage(library *skills.Library, wire map[string]string, offered []*skills.Skill) *stage {
	s := &stage{mode: p.Mode, wire: wire, offered: make(map[string]*skills.Skill, len(offered))}
	var prompt string
	switch {
	case len(offered) == 0:
	case p.Mode == Catalog:
		list := p.List
		if list == nil {
			list = plainList
		}
		text, listed := list(offered)
		for _, name := range listed {
			s.offered[name] = library.Get(name)
		}
		prompt = "These skills are available:\n" + text +
			"\nWhen one of them fits the request, call " + LoadTool + " with its name before you do anything else. When none fits, answer directly."
		s.tools = &models.Toolset{Tools: []models.Tool{{
			Name: LoadTool, Description: "Load the instructions of one of the listed skills.",
			Parameters: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string","description":"The skill's name, exactly as listed."}},"required":["name"]}`),
		}}}
	case p.Mode == JSON:
		var list strings.Builder
		for _, skill := range offered {
			s.offered[skill.Name] = skill
			list.Write(source.Encode(models.Tool{Name: skill.Name, Description: skill.Summary(), Parameters: parameters(skill)}))
			list.WriteByte('\n')
		}
		prompt = "You can use these skills:\n" + list.String() + "\nReply with one JSON object and nothing else. To use skills:\n" +
			`{"calls":[{"skill":"NAME","args":{}}]}` + "\nWhen no skill fits, or you have what you need to answer:\n" + `{"calls":[],"answer":"TEXT"}`
	default:
		s.tools = &models.Toolset{}
		for _, skill := range offered {
			description := skill.Summary()
			if losesWords(skill.Name) {
				description = skill.Name + ": " + description
			}
			s.offered[wire[skill.Name]] = skill
			s.tools.Tools = append(s.tools.Tools, models.Tool{Name: wire[skill.Name], Description: description, Parameters: parameters(skill)})
		}
	}
	s.system = strings.TrimSpace(p.System + "\n\n" + prompt)
	s.digest = source.Digest(s.system, string(s.tools.JSON()))
	return s
}

func parameters(s *skills.Skill) json.RawMessage {
	if s.Input == nil {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return s.Input
}

// open returns the first request of a task. The date follows the shared prefix, which providers cache.
func (s *stage) open(task *Task) models.Request {
	r := models.Request{System: s.system, Tools: s.tools, Messages: make([]chat.Message, 0, len(task.History)+1)}
	for _, m := range task.History {
		r.Messages = append(r.Messages, s.recorded(m))
	}
	r.Messages = append(r.Messages, chat.Message{Role: chat.User, Content: task.Request})
	// Many chat templates take one system message, and only at the start.
	for r.Messages[0].Role == chat.System {
		r.System, r.Messages = strings.TrimSpace(r.System+"\n\n"+r.Messages[0].Content), r.Messages[1:]
	}
	if task.Date != "" {
		r.System = strings.TrimSpace(r.System + "\n\nToday's date is " + task.Date + ".")
	}
	return r
}

// recorded rewrites a message of a case's history, whose calls name skills, for this mode.
func (s *stage) recorded(m chat.Message) chat.Message {
	if m.Role == chat.Tool {
		return s.result(m)
	}
	calls := m.Calls
	m.Calls = nil
	var written []string
	for _, call := range calls {
		switch s.mode {
		case JSON:
			written = append(written, fmt.Sprintf(`{"skill":%s,"args":%s}`, source.Encode(call.Name), cmp.Or(call.Args, "{}")))
			m.Content = `{"calls":[` + strings.Join(written, ",") + `]}`
			continue
		case Catalog:
			call.Name, call.Args = LoadTool, fmt.Sprintf(`{"name":%s}`, source.Encode(call.Name))
		default:
			call.Name = cmp.Or(s.wire[call.Name], wireName(call.Name, func(string) bool { return false }))
		}
		m.Calls = append(m.Calls, call)
	}
	return m
}

// result delivers a tool message to a model that may have no tool role.
func (s *stage) result(m chat.Message) chat.Message {
	if s.mode == JSON {
		return chat.Message{Role: chat.User, Content: "Skill result: " + m.Content}
	}
	return m
}

// read finds the uses of skills in a reply, and the text that is left as an answer.
func (s *stage) read(reply *models.Reply) (calls []Call, answer string, malformed bool) {
	made, answer := reply.Calls, reply.Text
	if _, after, thought := strings.Cut(answer, "</think>"); thought {
		answer = after
	}
	if answer = strings.TrimSpace(answer); s.mode == JSON && len(made) == 0 {
		made, answer, malformed = readJSONReply(answer)
	} else if len(made) == 0 {
		// A server whose parser does not suit the model leaves calls in the text.
		malformed = reply.Malformed || strings.Contains(answer, "<tool_call>") || strings.HasPrefix(answer, "[TOOL_CALLS]") || strings.HasPrefix(answer, "<function=")
	}
	for _, c := range made {
		calls = append(calls, s.call(c))
	}
	return calls, answer, malformed
}

func (s *stage) call(c chat.Call) Call {
	if s.mode == Catalog {
		name := gjson.Get(c.Args, "name").Str
		if c.Name != LoadTool || name == "" || !json.Valid([]byte(c.Args)) {
			return Call{Skill: c.Name, Args: c.Args, NoArgs: true, Unknown: true}
		}
		return Call{Skill: name, NoArgs: true, Unknown: s.offered[name] == nil}
	}
	skill := s.offered[c.Name]
	if skill == nil {
		return Call{Skill: c.Name, Args: c.Args, Unknown: true}
	}
	return NewCall(skill, c.Args)
}

// NewCall returns a use of the skill, with its arguments checked against the skill's schema.
func NewCall(skill *skills.Skill, args string) Call {
	call := Call{Skill: skill.Name, Args: args}
	schema, err := skills.Compile(skill.Input)
	if err == nil {
		var parsed *source.Node
		if parsed, err = call.Arguments(); err == nil {
			err = schema.Check(parsed)
		}
	}
	if err != nil {
		call.Invalid = source.AsProblem("", err).Message
	}
	return call
}

// Arguments parses the call's arguments. Servers send none at all for a call that takes none.
func (c *Call) Arguments() (*source.Node, error) {
	n, err := source.ParseJSON(cmp.Or(strings.TrimSpace(c.Args), "{}"))
	if err == nil && !n.Is(source.Object) {
		return nil, fmt.Errorf("the arguments are %s, not an object", n.Kind)
	}
	return n, err
}

// readJSONReply reads json mode's reply, which may sit in a code fence or after some prose.
func readJSONReply(text string) (calls []chat.Call, answer string, malformed bool) {
	start := strings.IndexByte(text, '{')
	if start < 0 {
		return nil, text, false
	}
	var raw json.RawMessage
	if json.NewDecoder(strings.NewReader(text[start:])).Decode(&raw) != nil {
		return nil, text, start == 0 || strings.Contains(text, "calls") || strings.Contains(text, "skill")
	}
	root := gjson.ParseBytes(raw)
	list := root.Get("calls").Array()
	if root.Get("skill").Exists() || root.Get("name").Exists() && root.Get("[args,arguments,parameters].0").Exists() {
		list = append(list, root)
	}
	for _, item := range list {
		name := item.Get("[skill,name].0")
		if !name.Exists() {
			return nil, text, true
		}
		if name.Str != "" && name.Str != skills.None {
			calls = append(calls, chat.Call{Name: name.Str, Args: item.Get("[args,arguments,parameters].0").Raw})
		}
	}
	if root.Get("answer").Exists() || len(calls) > 0 {
		text = root.Get("answer").String()
	}
	return calls, text, false
}
