package importers

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// codexReader reads Codex's rollout files.
type codexReader struct {
	transcript
	model string
	total string // the session's usage so far; an event that repeats it reports no new call
	// subagent means that another agent wrote the session's prompts. Its file may go on to repeat
	// the session that it was forked from, that one's header included.
	subagent   bool
	forkedFrom string
}

// injected start the text that Codex itself files under the user's name.
var injected = []string{
	"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>", "<turn_aborted>",
	"<user_shell_command>", "<subagent_notification>", "<permissions instructions>",
}

// ideRequest ends the open files and the selection that an editor puts before the user's words.
var ideRequest = regexp.MustCompile(`(?s)^# (?:Context from my IDE setup|Files mentioned by the user):.*?\n## My request(?: for Codex)?:\s*`)

// execEvent matches the types of the events that `codex exec --json` prints.
var execEvent = regexp.MustCompile(`^(thread|turn|item)\.(started|updated|completed|failed)$`)

var injectedSkill = regexp.MustCompile(`^\s*<skill>\s*<name>([^<]+)</name>`)

func (*codexReader) recognizes(r gjson.Result) bool {
	return r.Get("type").Exists() && r.Get("payload").IsObject() || r.Get("items.0.call_id").Exists() ||
		execEvent.MatchString(first(r, "type", "events.0.type").Str)
}

func (c *codexReader) read(r gjson.Result, at source.Pos) {
	if execEvent.MatchString(first(r, "type", "events.0.type").Str) {
		c.log.skip("the output of codex exec --json lacks the prompt; import the session's file from ~/.codex/sessions", at)
		return
	}
	for _, item := range r.Get("items").Array() {
		c.item(item, r, at)
	}
	switch payload := r.Get("payload"); r.Get("type").Str {
	case "session_meta":
		if c.subagent && c.forkedFrom != "" && payload.Get("id").Str == c.forkedFrom {
			return
		}
		c.flush()
		c.total, c.forkedFrom = "", payload.Get("forked_from_id").Str
		if c.subagent = payload.Get("source.subagent").Exists(); c.subagent {
			c.log.skip(subagentSession, at)
		}
	case "turn_context":
		c.model = payload.Get("model").Str
	case "response_item":
		c.item(payload, r, at)
	case "event_msg":
		total := payload.Get("info.total_token_usage").Raw
		if payload.Get("type").Str == "token_count" && total != c.total && total != "" {
			c.total = total
			c.charge(readUsage(payload.Get("info.last_token_usage")))
		}
	}
}

func (c *codexReader) item(item, r gjson.Result, at source.Pos) {
	for _, m := range readMessages(item, chat.Assistant) {
		switch named := injectedSkill.FindStringSubmatch(m.Content); {
		case c.subagent:
			c.log.countLoads(m.Calls)
		case m.Role == chat.Assistant || m.Role == chat.Tool:
			if added := c.add(m, at); added != nil {
				added.spent.Model = c.model
			}
		case m.Role == chat.User && named != nil && c.turn != nil:
			c.userNamed(named[1])
		case m.Role == chat.User && !hasPrefix(m.Content, injected):
			m.Content = ideRequest.ReplaceAllString(m.Content, "")
			c.begin(m, r, at)
		}
	}
}

func (c *codexReader) flush() {
	c.transcript.flush()
	c.subagent = false
}

// charge adds usage to the latest reply, as the event comes after it.
func (c *codexReader) charge(usage *chat.Usage) {
	if c.turn == nil || usage == nil {
		return
	}
	replies := c.turn.messages[c.turn.earlier:]
	for i, m := range slices.Backward(replies) {
		if m.Role == chat.Assistant {
			if m.spent.Usage != nil {
				usage.Add(*m.spent.Usage)
			}
			replies[i].spent.Usage = usage
			return
		}
	}
}
