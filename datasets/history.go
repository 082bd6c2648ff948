package datasets

import (
	"slices"
	"strings"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// history reads our own messages, and OpenAI's, which people paste.
func (r *reader) history(n *source.Node) []chat.Message {
	if !n.Is(source.List) {
		r.fail(n, "history must be a list of messages, each with a role and content")
		return nil
	}
	roles := []string{"user", "assistant", "tool", "system"}
	keys := []string{"role", "content", "calls", "tool_calls", "call_id", "tool_call_id", "name", "failed"}
	var messages []chat.Message
	for _, item := range n.Items {
		role := strings.Replace(strings.ToLower(item.Get("role").Str()), "developer", "system", 1)
		if !slices.Contains(roles, role) {
			r.fail(item, "unknown role %q%s", role, source.Choices(role, roles))
		}
		for _, m := range item.Items {
			if item.Is(source.Object) && !slices.Contains(keys, m.Key) {
				r.fail(m, "unknown key %q in a message%s", m.Key, source.Choices(m.Key, keys))
			}
		}
		message := chat.Message{Role: chat.Role(role), CallID: item.Get("call_id", "tool_call_id").Str()}
		message.Failed, _ = item.Get("failed").Truth()
		if content := item.Get("content"); content != nil {
			r.uncut(content)
			if message.Content = textOrJSON(content); !content.Scalar() && !content.Is(source.Null) && message.Role != chat.Tool {
				r.fail(content, "a message's content must be text, not %s", content.Kind)
			}
		}
		for _, call := range item.Get("calls", "tool_calls").Each() {
			id := call.Get("id").Str()
			if inner := call.Get("function"); inner != nil {
				call = inner
			}
			name := call.Get("name", "skill").Str()
			if name == "" {
				r.fail(call, "the call names no skill")
			}
			message.Calls = append(message.Calls, chat.Call{ID: id, Name: name, Args: textOrJSON(call.Get("args", "arguments"))})
		}
		messages = append(messages, message)
	}
	if err := chat.Pair(messages); err != nil {
		r.fail(n, "history: %v", err)
	}
	return messages
}

func textOrJSON(n *source.Node) string {
	if n.Is(source.Object) || n.Is(source.List) {
		return string(n.JSON())
	}
	return n.Str()
}
