package importers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// transcriptHistory is how many messages of a transcript a case keeps. Sessions run for hours,
// and each case would otherwise repeat all of it.
const transcriptHistory = 20

// transcript gathers a coding agent's session, a turn at a time.
type transcript struct {
	log     *Log
	history []message
	turn    *exchange
	named   bool // the user named a skill in this turn, so nothing was routed
}

func (t *transcript) begin(prompt message, r gjson.Result, at source.Pos) {
	t.end()
	t.turn = &exchange{
		at: at, date: readDate(r.Get("timestamp")), whole: true, hosted: true,
		earlier: len(t.history), messages: append(slices.Clone(t.history), prompt),
	}
}

// add returns the message that m became, or became part of; nil outside a turn.
func (t *transcript) add(m message, at source.Pos) *message {
	if m.Role == chat.Tool {
		m.Content = ""
	}
	if t.turn != nil {
		t.turn.messages = appendMessage(t.turn.messages, m)
		return &t.turn.messages[len(t.turn.messages)-1]
	}
	for _, call := range m.Calls {
		for _, name := range skillsLoaded(call) {
			t.log.Report.Used[name]++
			t.log.skip("a skill was used, but the transcript lacks the prompt before it", at)
		}
	}
	return nil
}

func (t *transcript) userNamed(skill string) {
	t.log.Report.Used[skill]++
	t.named = true
}

func (t *transcript) end() {
	if t.turn == nil {
		return
	}
	history := spoken(t.turn.messages)
	t.history = history[max(0, len(history)-transcriptHistory):]
	if t.named {
		t.log.spend(t.turn)
		t.log.skip("the user named the skill or command, so nothing was routed", t.turn.at)
	} else {
		t.log.add(t.turn)
	}
	t.turn, t.named = nil, false
}

func (t *transcript) flush() {
	t.end()
	t.history = nil
}

// spoken keeps what the user said and the last thing that the agent said in reply.
func spoken(messages []message) []message {
	var kept []message
	for _, m := range messages {
		if m.Role != chat.User && m.Role != chat.Assistant || m.Content == "" {
			continue
		}
		if n := len(kept); n > 0 && m.Role == chat.Assistant && kept[n-1].Role == chat.Assistant {
			kept = kept[:n-1]
		}
		kept = append(kept, message{Message: chat.Message{Role: m.Role, Content: m.Content}})
	}
	return kept
}

// loaders are the tools through which hosts load a skill by name.
var loaders = []string{"Skill", "skill", "load_skill", "activate_skill"}

// shells are the tools through which Codex reads a SKILL.md.
var shells = []string{"shell", "shell_command", "exec_command", "exec", "local_shell_call"}

var skillRead = regexp.MustCompile(`\b(?:cat|sed|head|tail|nl|less|more|bat|type|Get-Content)\b[^|;&>]*`)

var skillFile = regexp.MustCompile(`([\pL\pN_.-]+)[/\\]+SKILL\.md`)

// countLoads counts the skills that calls load, where they make no case.
func (l *Log) countLoads(calls []chat.Call) {
	for _, call := range calls {
		for _, name := range skillsLoaded(call) {
			l.Report.Used[strings.Clone(name)]++
		}
	}
}

// hostWrote reports whether a host filed the message under the user's name, as it does a skill's body.
func hostWrote(m message) bool {
	return m.Role == chat.User && (hasPrefix(m.Content, notPrompts) || hasPrefix(m.Content, injected))
}

// skillsLoaded names the skills that a host's call loads.
func skillsLoaded(call chat.Call) (names []string) {
	// Strands' loader has a name that an ordinary tool could have too.
	if slices.Contains(loaders, call.Name) || call.Name == "skills" && gjson.Get(call.Args, "skill_name").Exists() {
		if name := first(gjson.Parse(call.Args), "skill", "name", "skill_name", "command").Str; name != "" {
			return []string{strings.TrimPrefix(name, "/")}
		}
	} else if slices.Contains(shells, call.Name) && strings.Contains(call.Args, "SKILL.md") {
		for _, command := range skillRead.FindAllString(call.Args, -1) {
			for _, match := range skillFile.FindAllStringSubmatch(command, -1) {
				names = append(names, match[1])
			}
		}
	}
	return names
}
