package importers

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// attributes are those of a span or an event, with their values as plain JSON.
type attributes map[string]gjson.Result

// add takes OTLP's list, Jaeger's list or a plain mapping.
func (a attributes) add(list gjson.Result) {
	list.ForEach(func(key, item gjson.Result) bool {
		if list.IsObject() {
			a[key.Str] = item
		} else {
			a[item.Get("key").Str] = anyValue(item.Get("value"), 0)
		}
		return true
	})
}

// anyValue turns OTLP's typed value into plain JSON.
func anyValue(v gjson.Result, depth int) gjson.Result {
	if !v.IsObject() || depth > source.MaxDepth {
		return v
	}
	if number := first(v, "intValue", "doubleValue"); gjson.Valid(number.String()) {
		return gjson.Parse(number.String())
	}
	var parts []string
	for _, item := range first(v, "arrayValue.values", "kvlistValue.values").Array() {
		if key := item.Get("key"); key.Exists() {
			parts = append(parts, key.Raw+":"+cmp.Or(anyValue(item.Get("value"), depth+1).Raw, "null"))
		} else {
			parts = append(parts, cmp.Or(anyValue(item, depth+1).Raw, "null"))
		}
	}
	switch {
	case v.Get("arrayValue").Exists():
		return gjson.Parse("[" + strings.Join(parts, ",") + "]")
	case v.Get("kvlistValue").Exists():
		return gjson.Parse("{" + strings.Join(parts, ",") + "}")
	}
	return first(v, "stringValue", "boolValue")
}

func (a attributes) get(keys ...string) gjson.Result {
	for _, key := range keys {
		if value := a[key]; value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

// structure returns the first of the keys that has a value, whether as JSON text or flattened
// into attributes such as key.0.role.
func (a attributes) structure(keys ...string) gjson.Result {
	for _, key := range keys {
		tree := map[string]any{}
		for name, value := range a {
			if path, ok := strings.CutPrefix(name, key+"."); ok && strings.IndexAny(path, "0123456789") == 0 && gjson.Valid(value.Raw) {
				plant(tree, strings.SplitN(path, ".", 12), json.RawMessage(value.Raw))
			}
		}
		if len(tree) > 0 {
			raw, _ := json.Marshal(withLists(tree)) // too deep a value is as good as none
			return gjson.ParseBytes(raw)
		}
		if value := embedded(a[key]); value.Type != gjson.Null && value.Raw != "{}" {
			return value
		}
	}
	return gjson.Result{}
}

func plant(tree map[string]any, path []string, value json.RawMessage) {
	for _, key := range path[:len(path)-1] {
		branch, ok := tree[key].(map[string]any)
		if !ok {
			branch = map[string]any{}
			tree[key] = branch
		}
		tree = branch
	}
	tree[path[len(path)-1]] = value
}

// withLists makes a list of each mapping whose keys are numbers.
func withLists(value any) any {
	tree, ok := value.(map[string]any)
	if !ok {
		return value
	}
	indexed := map[int]any{}
	for key, branch := range tree {
		tree[key] = withLists(branch)
		if i, err := strconv.Atoi(key); err == nil {
			indexed[i] = tree[key]
		}
	}
	if len(indexed) < len(tree) {
		return tree
	}
	var list []any
	for _, i := range slices.Sorted(maps.Keys(indexed)) {
		list = append(list, indexed[i])
	}
	return list
}

// span is a span with the events and log records that belong to it.
type span struct {
	parent    string
	at        source.Pos
	date      string
	start     float64
	end       float64 // in the unit of start; 0 if unknown
	latencyMS float64
	failed    bool
	attrs     attributes
	// asked and answered hold the messages that the older GenAI convention sends as events.
	asked, answered []message
}

type spanKind int

const (
	otherSpan spanKind = iota
	modelSpan
	toolSpan
	agentSpan
)

func (s *span) kind() spanKind {
	switch strings.ToLower(s.attrs.get("openinference.span.kind", "gen_ai.operation.name", "llm.request.type").Str) {
	case "llm", "chat", "generate_content", "text_completion", "completion", "call_llm":
		return modelSpan
	case "tool", "execute_tool":
		return toolSpan
	case "agent", "invoke_agent":
		return agentSpan
	case "":
		if s.asked != nil || s.attrs.get("gen_ai.request.model", "gen_ai.input.messages", "gen_ai.prompt.0.role", "llm.input_messages.0.message.role").Exists() {
			return modelSpan
		}
	}
	return otherSpan
}

// event takes an event of the span, or a log record that names it.
func (s *span) event(r gjson.Result) {
	attrs := attributes{}
	attrs.add(first(r, "attributes", "fields"))
	name := cmp.Or(first(r, "eventName", "event_name", "name").Str, attrs.get("event.name", "event").Str)
	body := embedded(anyValue(r.Get("body"), 0))
	if !body.IsObject() {
		body = embedded(attrs.get("gen_ai.event.content"))
	}
	role := roles[strings.TrimSuffix(strings.TrimPrefix(name, "gen_ai."), ".message")]
	switch {
	case name == "gen_ai.choice":
		if body.Get("index").Int() == 0 && s.answered == nil {
			reply := eventMessage(body.Get("message"), chat.Assistant)
			if len(reply.Calls) == 0 {
				for _, call := range body.Get("tool_calls").Array() {
					reply.Calls = append(reply.Calls, readCall(call))
				}
			}
			reply.spent.Truncated = body.Get("finish_reason").Str == "length"
			s.answered = []message{reply}
		}
	case role != "":
		s.asked = append(s.asked, eventMessage(body, role))
	case strings.HasPrefix(name, "gen_ai."):
		maps.Copy(s.attrs, attrs)
	}
}

func eventMessage(body gjson.Result, role chat.Role) message {
	m := message{Message: chat.Message{Role: role}}
	if body.IsObject() {
		// A key that is given twice is read where it first stands.
		if list := readMessages(gjson.Parse(`{"role":"`+string(role)+`",`+strings.TrimSpace(body.Raw)[1:]), role); len(list) > 0 {
			m = list[len(list)-1]
		}
	}
	return m
}

// exchange returns the model call that the span records. Its reply is the last message.
func (s *span) exchange() *exchange {
	a := s.attrs
	x := requestExchange(a.structure("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "gcp.vertex.agent.llm_request"))
	if len(x.messages) == 0 {
		x.messages = slices.Clone(s.asked)
	}
	if len(x.messages) == 0 {
		x = requestExchange(a.structure("input.value"))
	}
	x.at, x.date = s.at, s.date
	x.messages = append(readMessages(a.structure("gen_ai.system_instructions"), chat.System), x.messages...)
	if tools := a.structure("gen_ai.tool.definitions", "llm.tools", "llm.request.functions"); tools.Exists() {
		x.tools = tools
	}
	reply := responseMessage(a.structure("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion", "gcp.vertex.agent.llm_response", "output.value"))
	if s.answered != nil && reply.Content == "" && len(reply.Calls) == 0 {
		reply = s.answered[0]
	}
	reply.spent.Model, reply.spent.LatencyMS = a.get("gen_ai.response.model", "llm.model_name", "gen_ai.request.model").Str, s.latencyMS
	reply.spent.Usage = cmp.Or(s.usage(), reply.spent.Usage)
	x.messages = append(x.messages, reply)
	return x
}

// usage follows both conventions, in which the input includes the cached tokens.
func (s *span) usage() *chat.Usage {
	input := s.attrs.get("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
	if !input.Exists() {
		return nil
	}
	count := func(keys ...string) int { return int(s.attrs.get(keys...).Int()) }
	return &chat.Usage{
		Input:      int(input.Int()),
		Output:     count("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
		Cached:     count("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens", "llm.token_count.prompt_details.cache_read"),
		CacheWrite: count("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation_input_tokens", "llm.token_count.prompt_details.cache_write"),
		Reasoning:  count("gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.reasoning_tokens", "llm.token_count.completion_details.reasoning"),
	}
}
