package importers

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/source"
)

// streamed is a reply being put together from its events.
type streamed struct {
	text          strings.Builder
	calls         map[int64]*streamedCall
	usage         map[string]any
	model, reason string
}

type streamedCall struct {
	id, name string
	args     strings.Builder
}

// joinStream returns the response that server-sent events, or a list of chunks, add up to.
// A stream that never says why it stopped was cut, and gives an error.
func joinStream(stream gjson.Result) gjson.Result {
	events := stream.Array()
	if !stream.IsArray() {
		events = nil
		for line := range strings.Lines(stream.Str) {
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				events = append(events, gjson.Parse(strings.TrimSpace(data)))
			}
		}
	}
	if len(events) == 0 {
		return stream
	}
	s := streamed{calls: map[int64]*streamedCall{}, usage: map[string]any{}}
	for _, event := range events {
		if kind := event.Get("type").Str; kind == "response.completed" || kind == "response.incomplete" {
			return event.Get("response")
		} else if first(event, "error").Exists() {
			return event
		}
		s.add(event)
	}
	if s.reason == "" {
		return gjson.Parse(`{"error":"cut"}`)
	}
	var calls []any
	for _, i := range slices.Sorted(maps.Keys(s.calls)) {
		calls = append(calls, map[string]any{"id": s.calls[i].id, "name": s.calls[i].name, "arguments": s.calls[i].args.String()})
	}
	return gjson.ParseBytes(source.Encode(map[string]any{
		"role": "assistant", "content": s.text.String(), "tool_calls": calls, "usage": s.usage, "model": s.model, "stop_reason": s.reason,
	}))
}

func (s *streamed) add(event gjson.Result) {
	choice := event.Get("choices.0")
	if choice.Get("index").Int() != 0 {
		return
	}
	if model := first(event, "model", "message.model").Str; model != "" {
		s.model = model
	}
	if reason := first(event, "choices.0.finish_reason", "delta.stop_reason").Str; reason != "" {
		s.reason = reason
	}
	// Counts are running totals, so a later one replaces an earlier one.
	for name, count := range first(event, "usage", "message.usage").Map() {
		if count.Type != gjson.Null && gjson.Valid(count.Raw) {
			s.usage[name] = source.FromJSON([]byte(count.Raw)).JSON()
		}
	}
	s.text.WriteString(first(event, "choices.0.delta.content", "delta.text").Str)
	for _, delta := range choice.Get("delta.tool_calls").Array() {
		s.addCall(delta.Get("index").Int(), delta.Get("id").Str, delta.Get("function.name").Str, delta.Get("function.arguments").Str)
	}
	if index, block := event.Get("index").Int(), event.Get("content_block"); block.Get("type").Str == "tool_use" {
		s.addCall(index, block.Get("id").Str, block.Get("name").Str, "")
	} else if s.calls[index] != nil {
		s.addCall(index, "", "", event.Get("delta.partial_json").Str)
	}
}

func (s *streamed) addCall(index int64, id, name, args string) {
	call := s.calls[index]
	if call != nil && id != "" && name != "" && call.id != "" && call.id != id {
		// Some servers give every call the index 0. The finished one moves ahead of the rest.
		s.calls[int64(len(s.calls))-1<<32], call = call, nil
	}
	if call == nil {
		call = &streamedCall{id: id}
		s.calls[index] = call
	}
	if name != "" {
		call.name = name
	}
	call.args.WriteString(args)
}
