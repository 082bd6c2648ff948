package importers

import (
	"cmp"
	"slices"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// owner returns the nearest agent or tool span around s, or nil.
func (t *trace) owner(s *span) *span {
	for range min(len(t.spans), source.MaxDepth) {
		if s = t.byID[s.parent]; s == nil || s.kind() == toolSpan || s.kind() == agentSpan {
			return s
		}
	}
	return nil
}

// agentRun makes a conversation of the outermost agent's span and those of its tools, for a trace
// whose model calls lack their prompts or replies. It also returns the model calls of subagents.
// run is nil if the trace has no one such agent, or no request.
func (t *trace) agentRun(calls []modelCall) (run *exchange, others []modelCall) {
	if slices.ContainsFunc(calls, func(c modelCall) bool { return c.hasPrompt() && c.hasReply() }) {
		return nil, nil
	}
	agents := slices.DeleteFunc(slices.Clone(t.spans), func(s *span) bool { return s.kind() != agentSpan || t.owner(s) != nil })
	if len(agents) != 1 {
		return nil, nil
	}
	agent := modelCall{agents[0].exchange(), agents[0]}
	own := func(s *span) bool { return cmp.Or(t.owner(s), agent.span) == agent.span }
	asked, replies := agent, map[*span]message{}
	for _, c := range calls {
		if !own(c.span) || c.span.failed {
			others = append(others, c)
			continue
		}
		if len(replies) == 0 && !asked.hasPrompt() {
			asked = c
		}
		replies[c.span] = message{Message: chat.Message{Role: chat.Assistant, Content: c.span.spokenOutput()}, spent: c.reply().spent}
	}
	if !asked.hasPrompt() {
		return nil, nil
	}
	prompt := slices.Clone(asked.messages[:len(asked.messages)-1])
	run = &exchange{at: asked.at, date: asked.date, tools: asked.tools, whole: true, messages: prompt}
	step, busyUntil := -1, 0.0
	for _, s := range t.spans {
		if reply, ok := replies[s]; ok {
			step, run.messages = len(run.messages), append(run.messages, reply)
		} else if s.kind() == toolSpan && own(s) {
			// With no model spans to go by, tools that ran at the same time were called together.
			if step < 0 || len(replies) == 0 && s.start >= busyUntil {
				step, run.messages = len(run.messages), append(run.messages, message{Message: chat.Message{Role: chat.Assistant}})
			}
			call, result := s.toolCall()
			run.messages[step].Calls = append(run.messages[step].Calls, call)
			run.messages, busyUntil = append(run.messages, result), max(busyUntil, s.end)
		}
	}
	answer := cmp.Or(agent.span.attrs["output.value"].String(), agent.reply().Content)
	if last := &run.messages[len(run.messages)-1]; step == len(run.messages)-1 {
		last.Content = cmp.Or(last.Content, answer)
	} else if answer != "" {
		run.messages = append(run.messages, message{Message: chat.Message{Role: chat.Assistant, Content: answer}})
	}
	return run, others
}

// spokenOutput is the text under any-agent's gen_ai.output. Its calls are taken from the tools'
// spans instead, as for some frameworks it lists them with empty arguments.
func (s *span) spokenOutput() string {
	output := s.attrs["gen_ai.output"]
	if embedded(output).Get(`0.tool\.name`).Exists() {
		return ""
	}
	return output.String()
}

func (s *span) toolCall() (call chat.Call, result message) {
	a := s.attrs
	call = chat.Call{Name: a.get("gen_ai.tool.name", "tool.name").Str, Args: a.get("gen_ai.tool.call.arguments", "gen_ai.tool.args", "input.value").String()}
	content := a.get("gen_ai.tool.call.result", "gen_ai.output", "output.value").String()
	return call, message{Message: chat.Message{Role: chat.Tool, Content: content, Failed: s.failed}}
}

// ranUnasked reports whether an agent ran a tool after a model call, though no reply calls one.
// Its turns would otherwise be taken for ones that need no skill.
func (t *trace) ranUnasked(calls []modelCall) bool {
	if len(calls) == 0 || slices.ContainsFunc(calls, func(c modelCall) bool { return len(c.reply().Calls) > 0 || !c.hasReply() }) {
		return false
	}
	return slices.ContainsFunc(t.spans, func(s *span) bool {
		return s.kind() == toolSpan && s.start > calls[0].span.start && t.owner(s) != nil
	})
}
