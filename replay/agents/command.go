package agents

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
)

// command drives a team's own agent, by the protocol in docs/hosts.md.
type command struct{ *trial }

// brief is what the program reads on standard input.
type brief struct {
	Protocol  int                        `json:"protocol"`
	Request   string                     `json:"request"`
	History   []chat.Message             `json:"history,omitempty"`
	Date      string                     `json:"date,omitempty"`
	System    string                     `json:"system,omitempty"`
	Model     string                     `json:"model,omitempty"`
	BaseURL   string                     `json:"base_url,omitempty"`
	Skills    []skills.Skill             `json:"skills"`
	SkillsDir string                     `json:"skills_dir"`
	Results   map[string]json.RawMessage `json:"results,omitempty"`
	Finish    bool                       `json:"finish"`
}

// event is one line of the program's output: one reply of its model.
type event struct {
	Calls []struct {
		Skill  string          `json:"skill"`
		Args   json.RawMessage `json:"args"`
		Result json.RawMessage `json:"result"`
		Error  string          `json:"error"`
	} `json:"calls"`
	Answer *string     `json:"answer"`
	Usage  *chat.Usage `json:"usage"`
	Cost   *float64    `json:"cost"`
	Model  string      `json:"model"`
	Error  string      `json:"error"`
}

func (c *command) prepare(ctx context.Context) (launch, error) {
	task := c.task
	b := brief{
		Protocol: 1, Request: task.Request, History: task.History, Date: task.Date, System: c.System, Model: c.Model, BaseURL: c.BaseURL,
		Skills: []skills.Skill{}, SkillsDir: filepath.Join(c.work, "skills"), Results: task.Results, Finish: task.Finish,
	}
	for _, s := range task.Library.Enabled() {
		// The place of a skill may come from a run file, and may hold another version by now.
		unplaced := *s
		unplaced.Pos, unplaced.DescriptionLine = source.Pos{}, 0
		b.Skills = append(b.Skills, unplaced)
	}
	return launch{env: append(os.Environ(), "PWD="+c.work), stdin: string(source.Encode(b)) + "\n"}, c.writeSkills(ctx, b.SkillsDir, false)
}

// read is strict, since a misspelt key would pass for a trial in which no skill was used.
func (c *command) read(line []byte) error {
	broken := func(why string) error {
		return models.Errorf(models.Rejected, "the agent broke the protocol (%s), in the line %.200q", why, line)
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	} else if !json.Valid(line) || bytes.TrimSpace(line)[0] != '{' {
		return broken("each line must be one JSON object; logs go to standard error")
	}
	var e event
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&e); err != nil {
		return broken(strings.TrimPrefix(err.Error(), "json: ") + "; a line has calls, answer, usage, cost, model or error")
	}
	if e.Error != "" {
		return models.Errorf(models.Transient, "the agent failed: %s", e.Error)
	}
	if u := cmp.Or(e.Usage, &chat.Usage{}); min(u.Output, u.Cached, u.CacheWrite, u.Reasoning, u.Input-u.Cached-u.CacheWrite) < 0 || *cmp.Or(e.Cost, new(0.0)) < 0 {
		return broken("no amount can be negative, and input includes cached and cache_write")
	}
	var calls []replay.Call
	for _, made := range e.Calls {
		call := invented(made.Skill)
		switch s := c.task.Library.Get(made.Skill); {
		case made.Skill == "":
			return broken("a call names no skill")
		case s == nil || s.Disabled:
		case made.Args == nil || string(made.Args) == "null":
			call = c.activation(s)
		default:
			// APIs give arguments as text, which an agent may pass on as it is.
			args := source.FromJSON(made.Args)
			call = replay.NewCall(s, cmp.Or(args.Str(), string(made.Args)))
		}
		call.Result, call.Error = made.Result, made.Error
		calls = append(calls, call)
	}
	c.reply(models.Reply{Usage: e.Usage, Charge: e.Cost, Served: e.Model}, calls, e.Answer == nil)
	if e.Answer != nil {
		c.answer(*e.Answer)
	}
	return nil
}
