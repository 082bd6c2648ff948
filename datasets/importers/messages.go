package importers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// exchange is what every reader makes: a conversation as far as one record has it.
type exchange struct {
	at       source.Pos
	date     string
	tools    gjson.Result
	messages []message
	// whole means that every turn is recorded here. Otherwise this is one model call, whose reply
	// is the last message, and the rest only quotes earlier calls.
	whole bool
	// earlier is how many messages of a whole exchange are there only as history.
	earlier int
	// hosted means that it comes from a program whose own tools are not skills.
	hosted bool
}

type message struct {
	chat.Message
	spent Spent
	media bool // it also holds an image, a sound or a file
}

// Spent is what a log says about one model call, apart from its content.
type Spent struct {
	Model     string      `json:",omitempty"`
	Usage     *chat.Usage `json:",omitempty"` // nil if unknown
	LatencyMS float64     `json:",omitempty"`
	Truncated bool        `json:",omitempty"`
}

var roles = map[string]chat.Role{
	"system": chat.System, "developer": chat.System, "user": chat.User, "human": chat.User,
	"assistant": chat.Assistant, "ai": chat.Assistant, "model": chat.Assistant, "tool": chat.Tool, "function": chat.Tool,
}

// readMessages reads one message or a list, as OpenAI, Anthropic, Gemini, Bedrock, LangChain
// and the tracing conventions write them. Their keys do not clash, so one reader serves all.
// Plain text, and a message that names no role, get the role given.
func readMessages(list gjson.Result, role chat.Role) []message {
	var all []message
	for _, item := range list.Array() {
		if inner := first(item, "message", "kwargs"); inner.IsObject() {
			item = inner
		}
		m := message{Message: chat.Message{Role: cmp.Or(roles[first(item, "role", "type").Str], role)}}
		var results []message
		if content := first(item, "content", "parts", "contents", "refusal"); m.Role == chat.Tool && !hasResultParts(content) {
			m = toolResult(item)
		} else if first(item, "role", "tool_calls").Exists() || roles[item.Get("type").Str] != "" || item.Get("parts").Exists() {
			for _, part := range content.Array() {
				results = m.addPart(part, results)
			}
			inParts := m.Calls
			for _, c := range embedded(first(item, "tool_calls", "function_call", "additional_kwargs.tool_calls", "additional_kwargs.function_call")).Array() {
				// OpenInference may give a call both as a part and here.
				if call := readCall(c); !slices.Contains(inParts, call) {
					m.Calls = append(m.Calls, call)
				}
			}
		} else {
			results = m.addPart(item, results)
		}
		if all = append(all, results...); m.Content != "" || len(m.Calls) > 0 || m.media || m.Role == chat.Tool && results == nil {
			all = appendMessage(all, m)
		}
	}
	return all
}

// appendMessage joins the pieces of a reply, which some formats give one by one.
func appendMessage(all []message, m message) []message {
	if len(all) == 0 || m.Role != chat.Assistant || all[len(all)-1].Role != chat.Assistant {
		return append(all, m)
	}
	last := &all[len(all)-1]
	last.addText(m.Content)
	last.Calls = append(last.Calls, m.Calls...)
	return all
}

func hasResultParts(content gjson.Result) bool {
	return content.IsArray() && slices.Contains([]string{"tool_call_response", "tool-result", "tool_result"}, content.Get("0.type").Str)
}

func (m *message) addText(text string) {
	if m.Content != "" && text != "" {
		m.Content += "\n"
	}
	m.Content += text
}

// addPart adds a part to the message, or to results if it is a tool's answer.
func (m *message) addPart(part gjson.Result, results []message) []message {
	if part.Type == gjson.String {
		m.addText(withoutNotices(part.Str))
		return results
	}
	if inner := part.Get("message_content"); inner.Exists() && !part.Get("tool_call").Exists() {
		part = inner
	}
	switch kind := strings.ReplaceAll(part.Get("type").Str, "-", "_"); kind {
	case "text", "input_text", "output_text", "refusal":
		m.addText(withoutNotices(first(part, "text", "content", "refusal").String()))
	case "tool_use", "tool_call", "function_call", "custom_tool_call", "local_shell_call", "mcp_call", "mcp_tool_use":
		m.Role, m.Calls = chat.Assistant, append(m.Calls, readCall(part))
	case "tool_result", "tool_call_response", "function_call_output", "custom_tool_call_output", "local_shell_call_output":
		return append(results, toolResult(part))
	case "image", "image_url", "input_image", "input_audio", "audio", "file", "input_file", "document", "blob", "uri":
		m.media = true
	case "":
		if call := first(part, "function_call", "functionCall", "tool_call", "toolUse"); call.Exists() {
			m.Calls = append(m.Calls, readCall(call))
		} else if result := first(part, "function_response", "functionResponse", "toolResult"); result.Exists() {
			return append(results, toolResult(result))
		} else if !part.Get("thought").Bool() {
			m.addText(part.Get("text").Str)
			m.media = m.media || first(part, "inline_data", "inlineData", "file_data", "fileData", "image", "document").Exists()
		}
	}
	return results
}

func readCall(c gjson.Result) chat.Call {
	if c = embedded(c); c.Get("tool_call").Exists() {
		c = c.Get("tool_call")
	}
	args := first(c, "function.arguments", "arguments", "input", "args", "action").String()
	if n := source.FromJSON([]byte(args)); n != nil {
		args = string(n.JSON())
	}
	return chat.Call{
		ID:   first(c, "call_id", "id", "toolCallId", "toolUseId").String(),
		Name: first(c, "function.name", "name", "toolName", "type").Str,
		Args: cmp.Or(strings.TrimSpace(args), "{}"),
	}
}

func toolResult(r gjson.Result) message {
	m := message{Message: chat.Message{
		Role: chat.Tool, CallID: first(r, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id").String(),
		Failed: r.Get("is_error").Bool() || r.Get("status").Str == "error",
	}}
	content := first(r, "content", "output", "response", "result", "contents", "parts")
	bedrock := r.Get("toolUseId").Exists()
	if value := content.Get("0.json"); bedrock && value.Exists() {
		m.Content = value.Raw
		return m
	}
	if !content.IsArray() || !bedrock && !slices.Contains([]string{"text", "input_text", "image"}, first(content, "0.type", "0.message_content.type").Str) {
		m.Content = content.String()
		return m
	}
	for _, part := range content.Array() {
		m.addPart(part, nil)
	}
	return m
}

// readUsage reads OpenAI's two forms and Anthropic's, whose input leaves out the cached tokens.
func readUsage(u gjson.Result) *chat.Usage {
	count := func(paths ...string) int { return int(first(u, paths...).Int()) }
	if !first(u, "prompt_tokens", "input_tokens").Exists() {
		return nil
	}
	read, written := count("cache_read_input_tokens"), count("cache_creation_input_tokens")
	usage := &chat.Usage{
		Input: count("prompt_tokens", "input_tokens"), Output: count("completion_tokens", "output_tokens"), CacheWrite: written,
		Cached:    cmp.Or(read, count("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "cached_input_tokens")),
		Reasoning: count("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens", "reasoning_output_tokens"),
	}
	if !u.Get("prompt_tokens").Exists() {
		usage.Input += read + written
	}
	return usage
}

// readDate gives the day of a time as it was written, or in UTC for a count since 1970 in any unit.
func readDate(t gjson.Result) string {
	text := t.String()
	if day := text[:min(len(text), len(time.DateOnly))]; strings.Count(day, "-") == 2 {
		if _, err := time.Parse(time.DateOnly, day); err == nil {
			return day
		}
	}
	seconds := t.Float()
	for i := 0; i < 3 && seconds > 1e11; i++ {
		seconds /= 1000
	}
	if !(seconds >= 1e9 && seconds <= 1e11) {
		return ""
	}
	return time.Unix(int64(seconds), 0).UTC().Format(time.DateOnly)
}
