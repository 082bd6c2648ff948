package importers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// apiReader reads logs of OpenAI's and Anthropic's APIs: pairs, whole conversations and batches.
type apiReader struct {
	log *Log
	// halves holds, by custom_id, where the spool has a batch line that waits for its other half.
	halves map[uint64]place
}

func requestOf(r gjson.Result) gjson.Result {
	for _, path := range []string{"request.body", "request", "request_body", "body", "params", "@this"} {
		body := embedded(r.Get(path))
		if first(body, "messages", "traj", "contents").IsArray() || body.Get("input").Exists() && body.Get("model").Exists() {
			return body
		}
	}
	return gjson.Result{}
}

func (a *apiReader) recognizes(r gjson.Result) bool {
	return r.Get("custom_id").Exists() || requestOf(r).Exists()
}

func (a *apiReader) read(r gjson.Result, at source.Pos) {
	request, id := requestOf(r), r.Get("custom_id")
	if !id.Exists() || request.Exists() && r.Get("response").Exists() {
		a.pair(request, r, at)
		return
	}
	own, wanted := hash(id.String(), fmt.Sprint(request.Exists())), hash(id.String(), fmt.Sprint(!request.Exists()))
	if where, ok := a.halves[wanted]; ok {
		delete(a.halves, wanted)
		if other := gjson.Parse(a.half(where).Record); request.Exists() {
			a.pair(request, other, at)
		} else {
			a.pair(requestOf(other), r, at)
		}
		return
	}
	if where, ok := a.halves[own]; ok {
		a.unmatched(where)
	}
	a.halves[own] = a.log.spool.put(batchLine{r.Raw, at})
}

type batchLine struct {
	Record string
	At     source.Pos
}

func (a *apiReader) half(where place) (line batchLine) {
	a.log.spool.get(where, &line)
	return line
}

func (a *apiReader) unmatched(where place) {
	if line := a.half(where); requestOf(gjson.Parse(line.Record)).Exists() {
		a.log.skip("a batch request has no output; give the batch's output file too", line.At)
	} else {
		a.log.skip("a batch output has no request; give the batch's input file too", line.At)
	}
}

func (a *apiReader) flush() {
	for _, where := range slices.Sorted(maps.Values(a.halves)) {
		a.unmatched(where)
	}
	clear(a.halves)
}

// pair reads a request, and the record that may hold its response.
func (a *apiReader) pair(request, r gjson.Result, at source.Pos) {
	response := embedded(first(r, "response.body", "response", "response_body", "result.message"))
	if response.Type == gjson.String || response.IsArray() {
		response = joinStream(response)
	}
	x := requestExchange(request)
	x.at = at
	x.date = cmp.Or(readDate(first(r, "time", "timestamp", "created_at", "start_time", "startTime", "created")), readDate(first(response, "created", "created_at")))
	switch status := first(r, "status", "status_code", "response.status_code").Int(); {
	case status >= 400 || first(r, "error").String() != "" || first(response, "error").Exists() || r.Get("result").IsObject() && r.Get("custom_id").Exists() && !response.Exists():
		a.log.skip(failedCall, at)
	case first(request, "previous_response_id", "conversation").Exists():
		a.log.skip("the request continues a conversation that only the server holds", at)
	case !r.Get("response").Exists() && !response.Exists():
		x.whole = true
		a.log.add(x)
	default:
		reply := responseMessage(response)
		reply.spent.Model, reply.spent.LatencyMS = cmp.Or(reply.spent.Model, request.Get("model").Str), r.Get("latency_ms").Float()
		x.messages = append(x.messages, reply)
		a.log.add(x)
	}
}

// requestExchange reads the body of a request, or a bare list of messages, or a prompt.
func requestExchange(request gjson.Result) *exchange {
	if !request.IsObject() || request.Get("role").Exists() {
		return &exchange{messages: readMessages(request, chat.User)}
	}
	system := readMessages(first(request, "system", "system_prompt", "instructions", "config.system_instruction"), chat.System)
	return &exchange{
		tools:    first(request, "tools", "functions", "config.tools"),
		messages: append(system, readMessages(first(request, "messages", "traj", "input", "contents"), chat.User)...),
	}
}

// responseMessage reads the body of a response, or a bare message, or text.
func responseMessage(response gjson.Result) message {
	content := response
	if response.IsObject() && !response.Get("role").Exists() {
		if inner := first(response, "choices.0", "candidates.0.content", "output", "content"); inner.Exists() && !response.Get("tool_calls").Exists() {
			content = inner
		}
	}
	reply := message{Message: chat.Message{Role: chat.Assistant}}
	// A list that starts with whole messages holds alternatives, of which the first is taken.
	if content.Get("1.finish_reason").Exists() || content.Get("1.message").Exists() {
		content = content.Get("0")
	}
	for _, m := range readMessages(content, chat.Assistant) {
		if m.Role == chat.Assistant {
			reply.addText(m.Content)
			reply.Calls = append(reply.Calls, m.Calls...)
		}
	}
	reason := first(response, "choices.0.finish_reason", "0.finish_reason", "stop_reason", "incomplete_details.reason").Str
	reply.spent = Spent{
		Model: response.Get("model").Str, Usage: readUsage(response.Get("usage")),
		Truncated: reason == "length" || strings.HasPrefix(reason, "max_"),
	}
	return reply
}
