package agents

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
)

// codex drives Codex. It reads the session log, since standard output gives usage only at the end.
type codex struct {
	*trial
	served string
	total  int64 // of tokens so far, by which a repeated count is known
	// loaded holds the skills that have been read; a long file is read in several pieces.
	loaded []string
	// delegated means that a subagent has been started, whose tokens this log does not count.
	delegated bool

	// Of the reply that is arriving:
	calls           []replay.Call
	begun, usesTool bool
}

var codexVariables = regexp.MustCompile(`^OPENAI_(ORGANIZATION|PROJECT)=`)

func (c *codex) prepare(ctx context.Context) (launch, error) {
	home, url := filepath.Join(c.home, ".codex"), cmp.Or(c.BaseURL, os.Getenv("OPENAI_BASE_URL"))
	key := cmp.Or(c.Key, os.Getenv("CODEX_API_KEY"), os.Getenv("OPENAI_API_KEY"))
	l := launch{args: []string{"exec", "--json", "--skip-git-repo-check"}, stdin: c.prompt(), log: ".codex/sessions/*/*/*/rollout-*.jsonl"}
	// A JSON string is also a TOML string.
	config := "analytics.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\n"
	set := func(name, value string) {
		if value != "" {
			config += name + " = " + string(source.Encode(value)) + "\n"
		}
	}
	set("model", c.Model)
	set("developer_instructions", c.instructions())
	if url != "" {
		key = cmp.Or(key, "none") // a local server needs none, but the program does
		set("model_provider", "skilleval")
		for _, entry := range [][2]string{{"name", "skilleval"}, {"base_url", url}, {"env_key", "CODEX_API_KEY"}, {"wire_api", "responses"}} {
			set("model_providers.skilleval."+entry[0], entry[1])
		}
	}
	c.BaseURL, l.env = url, c.hostEnv(codexVariables, "CODEX_HOME="+home, "CODEX_API_KEY="+key)
	return l, errors.Join(write(filepath.Join(home, "config.toml"), config), c.writeSkills(ctx, filepath.Join(c.work, ".agents", "skills"), true))
}

func (c *codex) read(line []byte) error {
	e := gjson.ParseBytes(line)
	p := e.Get("payload")
	switch e.Get("type").Str + " " + p.Get("type").Str {
	case "turn_context ":
		c.served = p.Get("model").Str
	case "response_item message":
		c.message(p)
	case "response_item function_call":
		args := gjson.Parse(p.Get("arguments").Str)
		c.begun, c.usesTool, c.delegated = true, true, c.delegated || p.Get("name").Str == "spawn_agent"
		c.command(args.Get("workdir").Str, args.Get("[cmd,command].0"))
	case "response_item custom_tool_call":
		c.begun, c.usesTool = true, true
		c.command("", p.Get("input"))
	case "event_msg item_completed":
		// A script may have built the path, which then shows only in the command that it ran.
		c.command(p.Get("item.cwd").Str, p.Get("item.command"))
	case "event_msg token_count":
		if total := p.Get("info.total_token_usage.total_tokens").Int(); total > c.total {
			c.total = total
			c.close(p.Get("info.last_token_usage"))
		} else if c.usesTool {
			c.close(gjson.Result{})
		}
	case "event_msg turn_aborted":
		return models.Errorf(models.Transient, "Codex broke off: %s", p.Get("reason").Str)
	case "event_msg task_complete":
		if why := p.Get("error.message").Str; strings.Contains(why, "401 Unauthorized") {
			return models.Errorf(models.Fatal, "Codex has no key that works; a trial does not see your login, so set OPENAI_API_KEY")
		} else if p.Get("error").IsObject() {
			return models.Errorf(models.Transient, "Codex failed: %s", cmp.Or(gjson.Get(why, "error.message").Str, why))
		}
		if c.begun || c.calls != nil {
			c.close(gjson.Result{})
		}
		c.answer(p.Get("last_agent_message").Str)
	}
	return nil
}

var injected = regexp.MustCompile(`^<skill>\s*<name>(.*?)</name>`)

// message finds the skill that Codex loads by itself for a $name in the request.
func (c *codex) message(p gjson.Result) {
	role, text := p.Get("role").Str, p.Get("content.0.text").Str
	c.begun = c.begun || role == "assistant"
	if m := injected.FindStringSubmatch(text); m != nil && role == "user" && text != c.prompt() {
		if s := c.task.Library.Get(m[1]); s != nil {
			c.load(c.activation(s))
		}
	}
}

func (c *codex) load(call replay.Call) {
	if !slices.Contains(c.loaded, call.Skill) {
		c.loaded, c.calls = append(c.loaded, call.Skill), append(c.calls, call)
	}
}

// command finds the skills that a command reads. It is text, or words that end in a script.
func (c *codex) command(dir string, command gjson.Result) {
	var words []string
	for _, word := range command.Array() {
		words = append(words, word.Str)
	}
	for _, r := range skillReads(dir, strings.Join(words, " ")) {
		switch s := c.folders[r.folder]; {
		case r.parent == ".system" || r.parent == "r0": // one of Codex's own skills
		case s != nil:
			c.load(c.activation(s))
		case r.parent == "skills" && c.task.Library.Get(r.folder) == nil:
			c.load(invented(r.folder))
		}
	}
}

func (c *codex) close(usage gjson.Result) {
	reply := models.Reply{Served: c.served}
	if count := func(key string) int { return int(usage.Get(key).Int()) }; count("input_tokens") > 0 && !c.delegated {
		reply.Usage = &chat.Usage{
			Input: count("input_tokens"), Output: count("output_tokens"), Cached: count("cached_input_tokens"),
			CacheWrite: count("cache_write_input_tokens"), Reasoning: count("reasoning_output_tokens"),
		}
	}
	c.reply(reply, c.calls, c.usesTool)
	c.calls, c.begun, c.usesTool = nil, false, false
}
