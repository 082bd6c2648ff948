package importers

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// langfuseReader reads observations, from a blob export or from the API.
type langfuseReader struct{ log *Log }

var observationTypes = []string{"GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"}

func (langfuseReader) recognizes(r gjson.Result) bool {
	return slices.Contains(observationTypes, r.Get("type").Str)
}

func (langfuseReader) flush() {}

func (l langfuseReader) read(r gjson.Result, at source.Pos) {
	if r.Get("type").Str != "GENERATION" {
		return
	}
	if r.Get("level").Str == "ERROR" {
		l.log.skip(failedCall, at)
		return
	}
	x := langfuseInput(embedded(r.Get("input")))
	x.at, x.date = at, readDate(first(r, "start_time", "startTime"))
	if !x.tools.Exists() {
		var list []string
		for _, definition := range embedded(first(r, "tool_definitions", "toolDefinitions")).Get("@values").Array() {
			list = append(list, embedded(definition).Raw)
		}
		x.tools = listOf(list)
	}
	reply := responseMessage(embedded(r.Get("output")))
	if len(reply.Calls) == 0 {
		names := embedded(first(r, "tool_call_names", "toolCallNames"))
		for i, c := range embedded(first(r, "tool_calls", "toolCalls")).Get("@values").Array() {
			// The export keeps the names in a list of their own.
			if call := readCall(c); c.String() != "" {
				if i < len(names.Array()) {
					call.Name = names.Array()[i].Str
				}
				reply.Calls = append(reply.Calls, call)
			}
		}
		if len(reply.Calls) == 0 && names.IsArray() {
			for _, name := range names.Array() {
				reply.Calls = append(reply.Calls, chat.Call{Name: name.Str})
			}
		}
	}
	reply.spent.Model = first(r, "provided_model_name", "model").Str
	if usage := langfuseUsage(embedded(first(r, "usage_details", "usageDetails", "usage"))); usage != nil {
		reply.spent.Usage = usage
	}
	x.messages = append(x.messages, reply)
	l.log.add(x)
}

// langfuseInput reads a generation's input. Langfuse's LangChain handler lists the tool
// definitions after the messages, each as a tool's message that answers no call.
func langfuseInput(input gjson.Result) *exchange {
	var messages, tools []string
	for _, item := range input.Array() {
		content := item.Get("content")
		if item.Get("role").Str == "tool" && !item.Get("tool_call_id").Exists() && content.IsObject() && first(content, "function.name", "input_schema", "parameters").Exists() {
			tools = append(tools, content.Raw)
		} else {
			messages = append(messages, item.Raw)
		}
	}
	if tools == nil {
		return requestExchange(input)
	}
	x := requestExchange(listOf(messages))
	x.tools = listOf(tools)
	return x
}

func listOf(values []string) gjson.Result { return gjson.Parse("[" + strings.Join(values, ",") + "]") }

// langfuseUsage adds up the usage types, which Langfuse keeps apart: "input" leaves out the
// cached tokens, and "output" those of reasoning.
func langfuseUsage(details gjson.Result) *chat.Usage {
	if !details.Get("input").Exists() {
		return readUsage(details)
	}
	var u chat.Usage
	for name, value := range details.Map() {
		switch count := int(value.Int()); {
		case strings.Contains(name, "Cost"):
		case strings.Contains(name, "input"):
			if u.Input += count; strings.Contains(name, "creation") {
				u.CacheWrite += count
			} else if strings.Contains(name, "cache") {
				u.Cached += count
			}
		case strings.Contains(name, "output"):
			if u.Output += count; strings.Contains(name, "reasoning") {
				u.Reasoning += count
			}
		}
	}
	// Some clients report the details as parts of the whole, which the total gives away.
	if in, out := int(details.Get("input").Int()), int(details.Get("output").Int()); int(details.Get("total").Int()) == in+out {
		u.Input, u.Output = in, out
	}
	return &u
}
