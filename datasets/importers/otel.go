package importers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// traceWindow is how many bytes of spans wait for the rest of their trace. Exporters send a trace
// within seconds, so its spans lie close together.
const traceWindow = 24 << 20

// otelReader reads spans and log records, as OTLP, Tempo and Jaeger export them.
type otelReader struct {
	log    *Log
	traces map[string]*trace
	queue  []string // the traces' ids, oldest first
	size   int
}

type trace struct {
	byID  map[string]*span
	spans []*span
	size  int
}

func (*otelReader) recognizes(r gjson.Result) bool {
	return first(r, "spanId", "spanID", "span_id", "context.span_id", "eventName", "timeUnixNano", "observedTimeUnixNano").Exists() &&
		!first(r, "request", "messages").Exists()
}

func (o *otelReader) read(r gjson.Result, at source.Pos) {
	traceID, spanID := first(r, "traceId", "traceID", "trace_id", "context.trace_id").String(), first(r, "spanId", "spanID", "span_id", "context.span_id").String()
	if spanID == "" {
		if strings.Contains(r.Raw, "gen_ai.") {
			o.log.skip("a GenAI log record names no span, so its call is unknown", at)
		}
		return
	}
	// A log record may give only the span's id.
	if traceID == "" {
		traceID = spanID
	}
	t := o.traces[traceID]
	if t == nil {
		t = &trace{byID: map[string]*span{}}
		o.traces[traceID], o.queue = t, append(o.queue, traceID)
	}
	s := t.byID[spanID]
	if s == nil {
		s = &span{at: at, attrs: attributes{}}
		t.byID[spanID], t.spans = s, append(t.spans, s)
	}
	if start := first(r, "startTimeUnixNano", "startTime", "start_time"); start.Exists() || r.Get("name").Exists() && !r.Get("body").Exists() {
		s.fill(r, start)
	} else {
		s.date = cmp.Or(s.date, readDate(r.Get("timeUnixNano")), readDate(r.Get("observedTimeUnixNano")))
		s.event(r)
	}
	size := 2*len(r.Raw) + 1000 // roughly, with the attributes' map
	t.size, o.size = t.size+size, o.size+size
	for o.size > traceWindow {
		o.finishOldest()
	}
}

func (s *span) fill(r, start gjson.Result) {
	s.attrs.add(first(r, "attributes", "tags"))
	s.parent = first(r, "parentSpanId", "parentSpanID", "references.0.spanID", "parent_span_id", "parent_id", "parent.span_id").String()
	s.start, s.end, s.date = start.Float(), first(r, "endTimeUnixNano", "end_time").Float(), readDate(start)
	if s.latencyMS = r.Get("duration").Float() / 1e3; r.Get("endTimeUnixNano").Exists() {
		s.latencyMS = max(0, float64(r.Get("endTimeUnixNano").Int()-start.Int())/1e6)
	}
	status := first(r, "status.code", "status.status_code").String()
	s.failed = status == "2" || strings.HasSuffix(strings.ToUpper(status), "ERROR") || s.attrs["error"].Bool()
	// A span that an exporter sent twice must not repeat its messages.
	if events := first(r, "events", "logs").Array(); s.asked == nil {
		for _, event := range events {
			s.event(event)
		}
	}
}

func (o *otelReader) flush() {
	for len(o.queue) > 0 {
		o.finishOldest()
	}
}

func (o *otelReader) finishOldest() {
	t := o.traces[o.queue[0]]
	delete(o.traces, o.queue[0])
	o.queue[0] = ""
	o.queue, o.size = o.queue[1:], o.size-t.size
	slices.SortStableFunc(t.spans, func(a, b *span) int { return cmp.Compare(a.start, b.start) })
	calls := t.modelCalls()
	if run, others := t.agentRun(calls); run != nil {
		o.log.add(run)
		for _, c := range others {
			o.log.spend(c.exchange)
		}
		return
	}
	unasked := t.ranUnasked(calls)
	for _, c := range calls {
		switch {
		case c.span.failed:
			o.log.skip(failedCall, c.at)
		case !c.hasPrompt():
			o.log.spend(c.exchange)
			o.log.skip("a model span holds no input messages; turn on content capture, and export the log records too", c.at)
		case unasked:
			o.log.spend(c.exchange)
			o.log.skip("the agent ran tools, but its model's replies hold no tool call, as with an agent that writes code", c.at)
		default:
			o.log.add(c.exchange)
		}
	}
	if len(calls) == 0 && slices.ContainsFunc(t.spans, func(s *span) bool { return s.kind() != otherSpan }) {
		o.log.skip("a trace has tool or agent spans, but no span holds the user's request; instrument the model's client too", t.spans[0].at)
	} else if len(calls) == 0 {
		o.log.skip("a trace has no span with GenAI or OpenInference attributes of a model call", t.spans[0].at)
	}
}

type modelCall struct {
	*exchange
	span *span
}

func (c modelCall) reply() *message { return &c.messages[len(c.messages)-1] }
func (c modelCall) hasReply() bool  { return c.reply().Content != "" || len(c.reply().Calls) > 0 }

func (c modelCall) hasPrompt() bool {
	return slices.ContainsFunc(c.messages, func(m message) bool { return m.Role == chat.User && (m.Content != "" || m.media) })
}

// modelCalls returns each call once. A framework and the client under it often both record a
// call; the innermost span stands for it, and takes what it lacks from those around it.
func (t *trace) modelCalls() []modelCall {
	inner := map[*span]int{}
	for _, s := range t.spans {
		if s.kind() == modelSpan {
			for _, outer := range t.wrappers(s) {
				inner[outer]++
			}
		}
	}
	var calls []modelCall
	seen := map[string]bool{}
	for _, s := range t.spans {
		if s.kind() != modelSpan || inner[s] > 0 {
			continue
		}
		c := modelCall{s.exchange(), s}
		for depth, outer := range t.wrappers(s) {
			if inner[outer] == depth+1 {
				c.complete(modelCall{outer.exchange(), outer})
			}
		}
		id := s.attrs["gen_ai.response.id"].Str
		if id += string(source.Encode(c.reply().spent.Usage)) + c.reply().Content + string(source.Encode(c.reply().Calls)); !seen[id] || s.attrs["gen_ai.response.id"].Str == "" {
			calls = append(calls, c)
		}
		seen[id] = true
	}
	return calls
}

func (c modelCall) complete(outer modelCall) {
	spent := c.reply().spent
	if outer.hasPrompt() && (!c.hasPrompt() || !c.hasReply()) {
		c.messages = outer.messages
	}
	if !c.tools.Exists() {
		c.tools = outer.tools
	}
	spent.Usage = cmp.Or(spent.Usage, outer.reply().spent.Usage)
	c.reply().spent = spent
}

// wrappers returns the model spans around s, innermost first. A tool or an agent between them
// makes calls of its own.
func (t *trace) wrappers(s *span) []*span {
	var list []*span
	for range min(len(t.spans), source.MaxDepth) {
		if s = t.byID[s.parent]; s == nil || s.kind() == toolSpan || s.kind() == agentSpan {
			break
		} else if s.kind() == modelSpan {
			list = append(list, s)
		}
	}
	return list
}
