package importers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// claudeReader reads Claude Code's transcripts.
type claudeReader struct {
	transcript
	session string
	replies map[string]int // this turn's messages by id, as each block has a line of its own
	// after holds, by a line's uuid, the history once that line's turn was over. A prompt's parent
	// is an earlier line when the user went back.
	after   map[string]*[]message
	current *[]message
	prompts map[uint64]bool // a resumed session's file repeats the earlier ones
	repeat  bool
}

// maxRemembered bounds after.
const maxRemembered = 20_000

// notices are what Claude Code puts before the user's words. A selection quotes the user's files.
var notices = []string{"system-reminder", "ide_opened_file", "ide_selection"}

func withoutNotices(text string) string {
	for i := 0; i < len(notices) && strings.HasPrefix(text, "<"); i++ {
		if strings.HasPrefix(text, "<"+notices[i]+">") {
			_, rest, _ := strings.Cut(text, "</"+notices[i]+">")
			text, i = strings.TrimSpace(rest), -1
		}
	}
	return text
}

var commandName = regexp.MustCompile(`<command-name>/?([^<]+)</command-name>`)

// notPrompts start the text that Claude Code itself files under the user's name.
var notPrompts = []string{
	"<local-command-", "<bash-", "<task-notification>", "[Request interrupted", "Base directory for this skill:",
}

func (*claudeReader) recognizes(r gjson.Result) bool {
	return r.Get("type").Exists() && first(r, "message.role", "message.content", "uuid", "sessionId", "leafUuid", "messageId", "messages.0.message").Exists() ||
		r.Get("messages.0.type").Exists() && r.Get("messages.0.message").Exists()
}

func (c *claudeReader) read(r gjson.Result, at source.Pos) {
	for _, line := range r.Get("messages").Array() {
		c.read(line, at)
	}
	if r.Get("isSidechain").Bool() {
		if r.Get("parentUuid").Type == gjson.Null {
			c.log.skip(subagentSession, at)
		}
		c.log.countLoads(responseMessage(r.Get("message")).Calls)
		return
	}
	switch r.Get("type").Str {
	case "user":
		c.user(r, at)
	case "assistant":
		if !c.repeat {
			c.assistant(r, at)
		}
	}
	if id := r.Get("uuid").Str; id != "" && c.current != nil && len(c.after) < maxRemembered {
		c.after[strings.Clone(id)] = c.current
	}
}

func (c *claudeReader) user(r gjson.Result, at source.Pos) {
	for _, m := range readMessages(r.Get("message"), chat.User) {
		switch {
		case m.Role == chat.Tool:
			c.add(m, at)
		case r.Get("isMeta").Bool() || r.Get("isCompactSummary").Bool() || hasPrefix(m.Content, notPrompts):
		default:
			c.prompt(m, r, at)
		}
	}
}

func hasPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.TrimSpace(text), prefix) })
}

func (c *claudeReader) prompt(m message, r gjson.Result, at source.Pos) {
	if c.end(); c.current != nil {
		*c.current = c.history
	}
	if parent := r.Get("parentUuid"); c.after[parent.Str] != nil {
		c.history = *c.after[parent.Str]
	} else if session := r.Get("sessionId").Str; session != c.session || parent.Raw == "null" {
		c.flush()
		c.session = session
	}
	c.current, c.replies = new([]message), map[string]int{}
	id := hash(r.Get("uuid").Str, r.Get("timestamp").Str, m.Content)
	if c.repeat = c.prompts[id] && r.Get("uuid").Exists(); c.repeat {
		c.log.skip("the prompt was read already, as a resumed session repeats it", at)
		return
	}
	c.prompts[id] = true
	c.begin(m, r, at)
	if command := commandName.FindStringSubmatch(m.Content); command != nil {
		c.turn.messages[len(c.turn.messages)-1].Content = "/" + command[1]
		c.userNamed(command[1])
	}
}

func (c *claudeReader) assistant(r gjson.Result, at source.Pos) {
	if r.Get("isApiErrorMessage").Bool() || r.Get("message.model").Str == "<synthetic>" {
		return
	}
	m, id := responseMessage(r.Get("message")), r.Get("message.id").Str
	if i, ok := c.replies[id]; ok && id != "" && c.turn != nil {
		earlier := &c.turn.messages[i]
		earlier.addText(m.Content)
		earlier.Calls, earlier.spent = append(earlier.Calls, m.Calls...), m.spent
	} else if c.turn == nil {
		c.add(m, at)
	} else {
		c.replies[id] = len(c.turn.messages)
		c.turn.messages = append(c.turn.messages, m)
	}
}

func (c *claudeReader) flush() {
	c.transcript.flush()
	clear(c.after)
	c.current, c.repeat = nil, false
}
