package agents

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/replay"
	"skilleval/replay/models"
)

// claude drives Claude Code through its stream-json output.
type claude struct {
	*trial
	// open holds the reply that is arriving, by the tool use of the subagent that it is for.
	open map[string]*message
	// explicit is a use by /name, for which there is no event; it counts with the first reply.
	explicit []replay.Call
	refused  bool // the server did not accept the key
}

type message struct {
	id, served string
	// arriving means that a tool's result does not mark the end, as the reply is still streaming.
	arriving bool
	// start and end are the usage in the stream's first and last events; the last wins.
	start, end      gjson.Result
	calls, invented []replay.Call
	usesTool        bool
	// foreign holds, by tool use, the skills that are not the library's. Only the result tells
	// one of Claude Code's own, which is a tool like any other, from an invented one.
	foreign map[string]string
}

var errClaudeKey = models.Errorf(models.Fatal, "Claude Code has no key that works; a trial does not see your login, so set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN")

var claudeVariables = regexp.MustCompile(`^(ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|GIT_BASH_PATH)|SLASH_COMMAND_TOOL_CHAR_BUDGET)=`)

func (c *claude) prepare(ctx context.Context) (launch, error) {
	l := launch{
		// Without partial messages, a reply's final usage is given only when the program ends.
		args: []string{"-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--no-session-persistence"},
		env: c.hostEnv(claudeVariables, "CLAUDE_CONFIG_DIR="+filepath.Join(c.home, ".claude"), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_DISABLE_CLAUDE_MDS=1"), // it would read those in the folders above
		stdin: c.prompt(),
	}
	if c.Model != "" {
		l.args = append(l.args, "--model="+c.Model)
	}
	key := c.Key
	if c.BaseURL != "" {
		l.env = append(l.env, "ANTHROPIC_BASE_URL="+strings.TrimSuffix(strings.TrimRight(c.BaseURL, "/"), "/v1"))
		if os.Getenv("ANTHROPIC_AUTH_TOKEN") == "" {
			key = cmp.Or(key, os.Getenv("ANTHROPIC_API_KEY"), "none") // a local server needs none, but the program does
		}
	}
	if key != "" {
		l.env = append(l.env, "ANTHROPIC_API_KEY="+key)
	}
	if text, path := c.instructions(), filepath.Join(c.home, "system.md"); text != "" {
		l.args = append(l.args, "--append-system-prompt-file", path)
		if err := write(path, text); err != nil {
			return l, err
		}
	}
	err := c.writeSkills(ctx, filepath.Join(c.work, ".claude", "skills"), true)
	if rest, ok := strings.CutPrefix(l.stdin, "/"); ok {
		if s := c.skill(append(strings.Fields(rest), "")[0]); s != nil {
			c.explicit = []replay.Call{c.activation(s)}
		}
	}
	return l, err
}

// skill finds a skill by its folder or its name, as Claude Code does.
func (c *claude) skill(name string) *skills.Skill {
	if s := c.task.Library.Get(name); c.folders[name] == nil && s != nil && !s.Disabled {
		return s
	}
	return c.folders[name]
}

func (c *claude) read(line []byte) error {
	e := gjson.ParseBytes(line)
	parent := e.Get("parent_tool_use_id").Str
	switch e.Get("type").Str {
	case "system":
		if e.Get("subtype").Str != "api_retry" {
			break
		}
		// It would go on trying a refused key for minutes.
		if e.Get("error_status").Int() == http.StatusUnauthorized {
			return errClaudeKey
		}
		c.retrying = true
	case "stream_event":
		c.retrying = false
		c.streamEvent(parent, e.Get("event"))
	case "assistant":
		c.refused = c.refused || e.Get("error").Str == "authentication_failed"
		c.content(parent, e.Get("message"))
	case "user":
		c.toolResults(parent, e.Get("message.content").Array())
	case "result":
		return c.result(e)
	}
	return nil
}

func (c *claude) streamEvent(parent string, e gjson.Result) {
	switch kind, m := e.Get("type").Str, c.open[parent]; {
	case kind == "message_start":
		c.close(parent)
		c.open[parent] = &message{id: e.Get("message.id").Str, served: e.Get("message.model").Str, arriving: true, start: e.Get("message.usage")}
	case kind == "message_delta" && m != nil:
		m.end = e.Get("usage")
	case kind == "message_stop" && m != nil:
		m.arriving = false
		c.toolResults(parent, nil)
	}
}

// toolResults closes the reply once nothing about it is in doubt.
func (c *claude) toolResults(parent string, results []gjson.Result) {
	m := c.open[parent]
	if m == nil {
		return
	}
	for _, r := range results {
		id := r.Get("tool_use_id").Str
		if name, ok := m.foreign[id]; ok && r.Get("is_error").Bool() && strings.Contains(r.Get("content").Raw, "Unknown skill") {
			m.invented = append(m.invented, invented(name))
		}
		delete(m.foreign, id)
	}
	if !m.arriving && len(m.foreign) == 0 {
		c.close(parent)
	}
}

// content reads one block of a reply. The usage beside it is unfinished, and is passed over.
func (c *claude) content(parent string, e gjson.Result) {
	id, served := e.Get("id").Str, e.Get("model").Str
	if served == "<synthetic>" {
		return // the program's own notice, such as an error
	}
	m := c.open[parent]
	if m == nil || m.id != id {
		c.close(parent)
		m = &message{id: id, served: served}
		c.open[parent] = m
	}
	for _, use := range e.Get(`content.#(type=="tool_use")#`).Array() {
		if m.usesTool = true; use.Get("name").Str != "Skill" {
			continue
		}
		name := strings.TrimPrefix(strings.TrimSpace(use.Get("input.skill").Str), "/")
		switch s := c.skill(name); {
		case s != nil && !s.Manual:
			m.calls = append(m.calls, c.activation(s))
		case s != nil || name == "":
			m.calls = append(m.calls, invented(cmp.Or(name, "Skill")))
		case m.foreign == nil:
			m.foreign = map[string]string{use.Get("id").Str: name}
		default:
			m.foreign[use.Get("id").Str] = name
		}
	}
}

func (c *claude) close(parent string) {
	m := c.open[parent]
	if delete(c.open, parent); m == nil || c.trace.Ending != "" {
		return
	}
	reply := models.Reply{Served: m.served}
	if m.end.Exists() {
		reply.Usage = claudeUsage(m.end, m.start)
	}
	c.reply(reply, slices.Concat(c.explicit, m.calls, m.invented), m.usesTool)
	c.explicit = nil
}

// claudeUsage takes each count from the first of the events that has it.
func claudeUsage(events ...gjson.Result) *chat.Usage {
	count := func(path string) (n int) {
		for _, e := range events {
			n = cmp.Or(n, int(e.Get(path).Int()))
		}
		return n
	}
	u := &chat.Usage{
		Output: count("output_tokens"), Reasoning: count("output_tokens_details.thinking_tokens"),
		Cached: count("cache_read_input_tokens"), CacheWrite: count("cache_creation_input_tokens"),
	}
	if u.Input = count("input_tokens") + u.Cached + u.CacheWrite; u.Input == 0 {
		return nil // no call is free; the server did not count
	}
	return u
}

func (c *claude) result(e gjson.Result) error {
	if e.Get("is_error").Bool() {
		if c.refused || e.Get("api_error_status").Int() == http.StatusUnauthorized {
			return errClaudeKey
		}
		return models.Errorf(models.Transient, "Claude Code failed: %s", cmp.Or(e.Get("result").Str, e.Get("errors.0").Str, e.Get("subtype").Str))
	}
	c.close("")
	if len(c.trace.Turns) == 0 && c.explicit != nil {
		c.reply(models.Reply{}, c.explicit, false)
	}
	c.settle(claudeTotal(e))
	c.answer(e.Get("result").Str)
	return nil
}

// claudeTotal prefers the count by model, which alone includes subagents.
func claudeTotal(result gjson.Result) *chat.Usage {
	var total chat.Usage
	for _, m := range result.Get("modelUsage").Map() {
		count := func(key string) int { return int(m.Get(key).Int()) }
		u := chat.Usage{Output: count("outputTokens"), Reasoning: count("thinkingTokens"), Cached: count("cacheReadInputTokens"), CacheWrite: count("cacheCreationInputTokens")}
		u.Input = count("inputTokens") + u.Cached + u.CacheWrite
		total.Add(u)
	}
	if total.Input == 0 {
		return claudeUsage(result.Get("usage"))
	}
	return &total
}

// settle gives the last reply whatever part of the final total no reply accounted for.
func (c *claude) settle(total *chat.Usage) {
	if total == nil || len(c.trace.Turns) == 0 {
		return
	}
	last := len(c.trace.Turns) - 1
	for _, turn := range c.trace.Turns[:last] {
		u := cmp.Or(turn.Reply.Usage, &chat.Usage{})
		turn.Reply.Usage = u
		total.Add(chat.Usage{Input: -u.Input, Output: -u.Output, Cached: -u.Cached, CacheWrite: -u.CacheWrite, Reasoning: -u.Reasoning})
	}
	if total.Reasoning = max(total.Reasoning, 0); min(total.Input, total.Output, total.Cached, total.CacheWrite) < 0 {
		total = nil // the program's counts disagree, so none can be trusted
	}
	c.trace.Turns[last].Reply.Usage = total
}
