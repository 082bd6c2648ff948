package importers

import (
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// Turn is what a user said once, and all that the agent did about it.
type Turn struct {
	At      source.Pos
	Date    string         `json:",omitempty"`
	History []chat.Message `json:",omitempty"`
	Request string
	Steps   []Step
	// Finished means that the last step is an answer. Otherwise the log ends amid the calls.
	Finished bool `json:",omitempty"`
	// Hosted means that skills were loaded by name, in a program whose other calls are left out.
	Hosted bool `json:",omitempty"`
	// Quoted means that the turn is known only from the history of a later request.
	Quoted bool `json:",omitempty"`
	// StandIns are those that redaction has put into the conversation so far.
	StandIns []string `json:",omitempty"`
}

// Step is one reply of the model.
type Step struct {
	Text  string `json:",omitempty"`
	Calls []Call `json:",omitempty"`
	Spent
}

// Call is one use of a skill.
type Call struct {
	Skill  string
	Args   string  `json:",omitempty"` // "" if the log lacks them
	Result *string `json:",omitempty"`
	Failed bool    `json:",omitempty"`
	// Fault says why a run would refuse the call, going by the tools that the log says were offered.
	Fault string `json:",omitempty"`
}

// Key identifies a request with its history. Call ids and system messages do not count.
func Key(history []chat.Message, request string) uint64 {
	d := xxhash.New()
	for _, m := range history {
		writeMessage(d, m)
	}
	return keyAfter(*d, request)
}

func writeMessage(d *xxhash.Digest, m chat.Message) {
	if m.Role == chat.System {
		return
	}
	write(d, string(m.Role), normalized(m.Content))
	for _, c := range m.Calls {
		write(d, c.Name, normalized(c.Args))
	}
}

// normalized takes the spacing and the order of keys out of JSON.
func normalized(text string) string {
	if text = strings.TrimSpace(text); strings.IndexAny(text, "[{") == 0 {
		if n := source.FromJSON([]byte(text)); n != nil {
			return n.Canonical()
		}
	}
	return text
}

func keyAfter(history xxhash.Digest, request string) uint64 {
	write(&history, strings.TrimSpace(request))
	return history.Sum64()
}

// spend counts the model calls that an exchange records, and the skills that they used.
func (l *Log) spend(x *exchange) {
	recorded := x.messages[x.earlier:]
	if !x.whole {
		recorded = recorded[len(recorded)-1:]
	}
	for _, m := range recorded {
		if m.Role != chat.Assistant {
			continue
		}
		if l.Report.ModelCalls++; m.spent.Usage == nil {
			l.Report.Uncounted++
		} else {
			l.Report.Usage.Add(*m.spent.Usage)
		}
		for _, call := range m.Calls {
			names := []string{call.Name}
			if x.hosted {
				names = skillsLoaded(call)
			}
			for _, name := range names {
				l.Report.Used[strings.Clone(name)]++
			}
		}
	}
}

// add cuts an exchange into turns, and keeps them.
func (l *Log) add(x *exchange) {
	offered := l.tools.add(x.tools)
	x.hosted = x.hosted || offered.hosted || slices.ContainsFunc(x.messages, func(m message) bool {
		return slices.ContainsFunc(m.Calls, func(c chat.Call) bool { return skillsLoaded(c) != nil })
	})
	l.spend(x)
	messages := l.withoutSystem(x.messages)
	if x.hosted && x.earlier == 0 {
		messages = slices.DeleteFunc(messages, hostWrote)
	}
	var starts []int
	for i, m := range messages {
		// Of several messages in a row from the user, the last is the request.
		if m.Role == chat.User && i >= x.earlier && (i+1 == len(messages) || messages[i+1].Role != chat.User) {
			starts = append(starts, i)
		}
	}
	if len(starts) == 0 {
		l.skip("the conversation has no message from a user", x.at)
		return
	}
	var standIns redactor
	var history []chat.Message
	digest, done := xxhash.New(), 0
	for n, start := range starts {
		end := start + 1
		for end < len(messages) && messages[end].Role != chat.User {
			end++
		}
		if !l.options.NoRedact {
			// Each record of a turn must give the same request, and all have only its first reply in common.
			shared := min(start+2, end)
			if x.whole {
				shared = len(messages)
			}
			standIns.messages(messages[:shared], x.hosted)
			l.named.add(standIns.labelled)
			if standIns.backfill(messages[:shared]) {
				history, digest, done = nil, xxhash.New(), 0
			}
			standIns.messages(messages[:end], x.hosted)
			l.named.add(standIns.labelled)
		}
		past := messages[done:start]
		if done = start; x.hosted {
			past = spoken(past)
		}
		for _, m := range past {
			if m.Content != "" || len(m.Calls) > 0 || m.Role == chat.Tool {
				history = append(history, m.Message)
				writeMessage(digest, m.Message)
			}
		}
		t := &Turn{
			At: x.at, Date: x.date, History: history, Request: strings.TrimSpace(messages[start].Content),
			Hosted: x.hosted, Quoted: !x.whole && n < len(starts)-1, StandIns: slices.Collect(maps.Values(standIns.known)),
		}
		key := keyAfter(*digest, t.Request)
		switch why := unusable(messages[start:end]); {
		case t.Quoted && (why != "" || l.index.has(key)):
		case why != "":
			l.skip(why, x.at)
		case l.options.Keep == nil || l.options.Keep(key):
			l.keep(key, t, messages[start+1:end], offered, x.whole)
		}
	}
}

// maxSystems bounds how many different system prompts are counted.
const maxSystems = 100

func (l *Log) withoutSystem(messages []message) []message {
	var system message
	kept := make([]message, 0, len(messages))
	for _, m := range messages {
		if m.Role == chat.System {
			system.addText(m.Content)
		} else {
			kept = append(kept, m)
		}
	}
	if l.systems[system.Content] > 0 || len(l.systems) < maxSystems && system.Content != "" {
		l.systems[strings.Clone(system.Content)]++
	}
	return kept
}

// unusable says why a request and its replies can make no turn.
func unusable(messages []message) string {
	switch last := messages[len(messages)-1]; {
	case messages[0].media:
		return "the request holds an image, a sound or a file"
	case strings.TrimSpace(messages[0].Content) == "":
		return "the request has no text"
	case len(messages) == 1:
		return "the log holds no reply to the user's message"
	case last.Role == chat.Assistant && last.Content == "" && len(last.Calls) == 0 && len(messages) == 2:
		return "the model's reply is empty, or was not recorded"
	}
	return ""
}

// keep completes a turn from the messages after its request, and files it.
func (l *Log) keep(key uint64, t *Turn, replies []message, offered *toolset, whole bool) {
	type open struct {
		id         string
		step, call int
	}
	var waiting []open
	var parent, self uint64
	for _, m := range replies {
		if m.Role == chat.Tool {
			// Ids repeat, or are missing, so a result goes to the first open call that fits.
			if at := max(0, slices.IndexFunc(waiting, func(o open) bool { return o.id == m.CallID })); at < len(waiting) {
				call := &t.Steps[waiting[at].step].Calls[waiting[at].call]
				call.Result, call.Failed = &m.Content, m.Failed
				waiting = slices.Delete(waiting, at, at+1)
			}
			continue
		}
		step := Step{Text: m.Content, Spent: m.spent}
		d := xxhash.NewWithSeed(self)
		for _, c := range m.Calls {
			if write(d, c.Name, normalized(c.Args)); t.Hosted {
				for _, name := range skillsLoaded(c) {
					step.Calls = append(step.Calls, Call{Skill: name})
				}
				continue
			}
			waiting = append(waiting, open{c.ID, len(t.Steps), len(step.Calls)})
			step.Calls = append(step.Calls, Call{Skill: c.Name, Args: c.Args, Fault: offered.fault(c)})
		}
		parent, self = self, d.Sum64()
		t.Steps, t.Finished = append(t.Steps, step), len(m.Calls) == 0 && strings.TrimSpace(m.Content) != ""
	}
	if whole || t.Quoted {
		parent = 0
	}
	e := entry{key: key, self: uint32(self), parent: uint32(parent), quoted: t.Quoted, finished: t.Finished}
	e.choice = uint16(hash(t.choice()...))
	e.at = l.spool.put(t)
	l.index.add(e)
}

// choice names the skills of the first step that used any, in sorted order.
func (t *Turn) choice() (names []string) {
	for _, step := range t.Steps {
		for _, call := range step.Calls {
			names = append(names, call.Skill)
		}
		if names != nil {
			break
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
