package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
	"skilleval/replay/models"
)

// Responses is a model behind a Responses endpoint. Nothing is stored there: each request holds
// the whole conversation, so that a recorded turn can be followed by a live one.
type Responses struct {
	endpoint models.Endpoint
	client   *openai.Client
	include  []openai.ResponseInclude
}

// NewResponses returns the model at the endpoint.
func NewResponses(e models.Endpoint) *Responses {
	// Chat's spelling is taken too, as this API may have been chosen because of it.
	if effort := gjson.GetBytes(e.Extra, "reasoning_effort"); effort.Exists() {
		e.Extra, _ = sjson.DeleteBytes(models.Set(e.Extra, "reasoning.effort", []byte(effort.Raw)), "reasoning_effort")
	}
	m := &Responses{endpoint: e}
	// Models that cannot reason refuse this. An unknown name may be a deployment of one that can.
	if major, _ := generation(models.Bare(e.Model)); major == 0 || major >= 5 {
		m.include = []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent}
	}
	m.client = newClient(&m.endpoint)
	return m
}

// Complete implements models.Model.
func (m *Responses) Complete(ctx context.Context, r models.Request) (models.Reply, error) {
	var input []json.RawMessage
	for _, message := range r.Messages {
		input = append(input, inputItems(message)...)
	}
	x := models.Exchange{Patch: m.endpoint.SetTemperature}
	if r.Tools != nil {
		x.Tools = r.Tools.Encoded(fmt.Sprint("responses ", m.endpoint.Strict), m.encodeTools)
	}
	response, err := m.client.CreateResponse(x.In(ctx), openai.CreateResponseRequest{
		Model: m.endpoint.Model, Instructions: r.System, Input: input, Include: m.include, Store: new(false),
		MaxOutputTokens: cmp.Or(r.MaxTokens, m.endpoint.MaxTokens),
	})
	if err != nil {
		return models.Reply{}, x.Failure(err)
	}
	return responsesReply(response, x.Response)
}

func (m *Responses) encodeTools(tools []models.Tool) []byte {
	// go-openai cannot say strict: false, and without it optional parameters become required.
	type tool struct {
		Type openai.ToolType `json:"type"`
		models.Tool
		Strict bool `json:"strict"`
	}
	list := make([]tool, len(tools))
	for i, t := range tools {
		list[i] = tool{openai.ToolTypeFunction, t, m.endpoint.Strict}
	}
	return source.Encode(list)
}

const functionCall = "function_call"

// inputItems writes a message. One with an Echo keeps its items and their order, since reasoning
// must come directly before what it led to; its calls are still the player's, which mends them.
func inputItems(m chat.Message) []json.RawMessage {
	if m.Role == chat.Tool {
		return []json.RawMessage{source.Encode(openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: m.CallID, Output: m.Content})}
	}
	var items []json.RawMessage
	calls := m.Calls
	nextCall := func(id string) {
		c := calls[0]
		calls = calls[1:]
		items = append(items, source.Encode(openai.ResponseOutputItem{ID: id, Type: functionCall, CallID: c.ID, Name: c.Name, Arguments: cmp.Or(c.Args, "{}")}))
	}
	for _, item := range gjson.GetBytes(m.Echo, "output").Array() {
		if item.Get("type").Str != functionCall {
			items = append(items, json.RawMessage(item.Raw))
		} else if len(calls) > 0 {
			nextCall(item.Get("id").Str)
		}
	}
	if items == nil && (m.Content != "" || len(calls) == 0) {
		items = append(items, source.Encode(openai.ResponseInputMessage{Type: "message", Role: string(m.Role), Content: m.Content}))
	}
	for len(calls) > 0 {
		nextCall("")
	}
	return items
}

func responsesReply(response openai.CreateResponseResponse, raw models.Response) (models.Reply, error) {
	root := gjson.ParseBytes(raw.Body)
	output := root.Get("output")
	if !output.IsArray() {
		return models.Reply{}, raw.NoAnswer()
	}
	reply := raw.Reply(response.Model)
	reply.Usage, reply.Charge = readUsage(root.Get("usage"), "input_tokens", "output_tokens")
	for _, item := range output.Array() {
		kind := item.Get("type").Str
		if reply.Echo == nil && (kind == "reasoning" || item.Get("phase").Str != "") {
			reply.Echo = source.Encode(map[string]json.RawMessage{"output": json.RawMessage(output.Raw)})
		}
		switch kind {
		case functionCall:
			reply.Calls = append(reply.Calls, chat.Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Args: item.Get("arguments").String()})
		case "message":
			for _, part := range item.Get("content").Array() {
				reply.Text += cmp.Or(part.Get("text").Str, part.Get("refusal").Str)
			}
		}
	}
	switch reason := root.Get("incomplete_details.reason").Str; {
	case reason == "max_output_tokens":
		reply.Truncated = true
	case reason == "content_filter":
		return reply, models.Filtered()
	case response.Status != "" && response.Status != openai.ResponseStatusCompleted:
		return reply, models.Errorf(models.Transient, "the server did not finish the reply: %s", cmp.Or(reason, string(response.Status)))
	}
	return reply, nil
}
