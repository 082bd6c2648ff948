package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
	"skilleval/replay/models"
)

// Chat is a model behind a chat completions endpoint.
type Chat struct {
	endpoint models.Endpoint
	client   *openai.Client
	// newLimit selects max_completion_tokens, which older compatible servers do not know.
	newLimit bool
	toolsKey string
	// unsigned is the Echo for calls that came with none, as those in a case's history do.
	unsigned json.RawMessage
}

// NewChat returns the model at the endpoint.
func NewChat(e models.Endpoint) *Chat {
	c := &Chat{endpoint: e, newLimit: hosted(&e) || reasons(e.Model), toolsKey: fmt.Sprint("chat ", e.Strict)}
	if strings.HasPrefix(models.Bare(e.Model), "gemini-") {
		c.unsigned = json.RawMessage(`{"tool_calls.0.extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}}`)
	} else if deepSeekThinks(&e) {
		c.unsigned = json.RawMessage(`{"reasoning_content":""}`)
	}
	c.client = newClient(&c.endpoint)
	return c
}

// Complete implements models.Model.
func (c *Chat) Complete(ctx context.Context, r models.Request) (models.Reply, error) {
	request := openai.ChatCompletionRequest{Model: c.endpoint.Model}
	if limit := cmp.Or(r.MaxTokens, c.endpoint.MaxTokens); c.newLimit {
		request.MaxCompletionTokens = limit
	} else {
		request.MaxTokens = limit //nolint:staticcheck // older compatible servers know no other
	}
	messages := r.Messages
	if r.System != "" {
		messages = append([]chat.Message{{Role: chat.System, Content: r.System}}, messages...)
	}
	for _, m := range messages {
		request.Messages = append(request.Messages, chatMessage(m))
	}
	x := models.Exchange{Patch: func(body []byte) []byte { return c.patch(body, messages) }, Mend: mendArguments}
	if r.Tools != nil {
		x.Tools = r.Tools.Encoded(c.toolsKey, c.encodeTools)
	}
	response, err := c.client.CreateChatCompletion(x.In(ctx), request)
	if err != nil {
		return models.Reply{}, x.Failure(err)
	}
	reply, err := chatReply(response, x.Response)
	if err == nil && response.SystemFingerprint == "fp_ollama" {
		err = checkWhole(r, reply.Usage)
	}
	return reply, err
}

func chatMessage(m chat.Message) openai.ChatCompletionMessage {
	message := openai.ChatCompletionMessage{Role: string(m.Role), Content: m.Content, ToolCallID: m.CallID}
	for _, call := range m.Calls {
		message.ToolCalls = append(message.ToolCalls, openai.ToolCall{
			ID: call.ID, Type: openai.ToolTypeFunction,
			Function: openai.FunctionCall{Name: call.Name, Arguments: cmp.Or(call.Args, "{}")},
		})
	}
	return message
}

func (c *Chat) encodeTools(tools []models.Tool) []byte {
	// openai.Tool would escape the descriptions for HTML.
	type tool struct {
		Type     openai.ToolType           `json:"type"`
		Function openai.FunctionDefinition `json:"function"`
	}
	list := make([]tool, len(tools))
	for i, t := range tools {
		list[i] = tool{openai.ToolTypeFunction, openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Parameters, Strict: c.endpoint.Strict}}
	}
	return source.Encode(list)
}

// patch restores what go-openai omits: temperature 0, empty content, and fields to be echoed.
func (c *Chat) patch(body []byte, messages []chat.Message) []byte {
	body = c.endpoint.SetTemperature(body)
	for i, m := range messages {
		if m.Content == "" && len(m.Calls) == 0 {
			body = models.Set(body, fmt.Sprintf("messages.%d.content", i), []byte(`""`))
		}
		if m.Echo == nil && len(m.Calls) > 0 {
			m.Echo = c.unsigned
		}
		if m.Echo == nil {
			continue
		}
		// A reused reply may have come through another API, so only this one's fields are taken.
		fields := gjson.ParseBytes(m.Echo).Map()
		for _, path := range echoPaths(len(m.Calls)) {
			if value, ok := fields[path]; ok {
				body = models.Set(body, fmt.Sprintf("messages.%d.%s", i, path), []byte(value.Raw))
			}
		}
	}
	return body
}

// mendArguments turns arguments that a server sent as an object into the text that go-openai expects.
func mendArguments(reply []byte) []byte {
	for i, call := range gjson.GetBytes(reply, "choices.0.message.tool_calls").Array() {
		if args := call.Get("function.arguments"); args.Type == gjson.JSON {
			reply = models.Set(reply, fmt.Sprintf("choices.0.message.tool_calls.%d.function.arguments", i), source.Encode(args.Raw))
		}
	}
	return reply
}

func chatReply(response openai.ChatCompletionResponse, raw models.Response) (models.Reply, error) {
	root := gjson.ParseBytes(raw.Body)
	rawMessage := root.Get("choices.0.message")
	if len(response.Choices) == 0 || !rawMessage.IsObject() {
		return models.Reply{}, raw.NoAnswer()
	}
	choice := response.Choices[0]
	reply := raw.Reply(response.Model)
	reply.Text, reply.Echo = cmp.Or(choice.Message.Content, choice.Message.Refusal), echo(rawMessage)
	reply.Truncated = choice.FinishReason == openai.FinishReasonLength
	reply.Usage, reply.Charge = readUsage(root.Get("usage"), "prompt_tokens", "completion_tokens")
	for _, part := range choice.Message.MultiContent {
		reply.Text += part.Text
	}
	for _, call := range choice.Message.ToolCalls {
		reply.Calls = append(reply.Calls, chat.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	if call := choice.Message.FunctionCall; call != nil && call.Name != "" && len(reply.Calls) == 0 {
		reply.Calls = []chat.Call{{Name: call.Name, Args: call.Arguments}}
	}
	finish := strings.ToLower(string(choice.FinishReason))
	// Silence is a choice only if the model wrote something, if only its end mark, and then stopped.
	silent := reply.Text == "" && !reply.Truncated && (finish != "stop" || reply.Usage != nil && reply.Usage.Output == 0)
	switch {
	case finish == "content_filter" || finish == "sensitive":
		return reply, models.Filtered()
	case finish == "error" || finish == "insufficient_system_resource":
		return reply, models.Classify(http.StatusOK, raw.Header, []byte(root.Get("choices.0").Raw))
	case strings.Contains(finish, "malformed_function_call"):
		reply.Malformed = true
	case finish == "abort" || finish == "network_error" || len(reply.Calls) == 0 && silent:
		return reply, models.Errorf(models.Transient, "the server did not finish the reply (finish_reason %q)", models.Excerpt(finish))
	case finish == "tool_calls" && len(reply.Calls) == 0:
		return reply, models.Errorf(models.Transient, "the server announced tool calls and sent none")
	}
	return reply, nil
}

// echoPaths lists the fields of an assistant message that providers want back on the next turn.
func echoPaths(calls int) []string {
	paths := []string{"reasoning_content", "reasoning", "reasoning_details", "extra_content"}
	for i := range calls {
		paths = append(paths, fmt.Sprintf("tool_calls.%d.extra_content", i))
	}
	return paths
}

// echo keeps those fields, keyed by their path.
func echo(message gjson.Result) json.RawMessage {
	if !strings.Contains(message.Raw, `"reasoning`) && !strings.Contains(message.Raw, `"extra_content"`) {
		return nil
	}
	fields := map[string]json.RawMessage{}
	for _, path := range echoPaths(len(message.Get("tool_calls").Array())) {
		if value := message.Get(path); value.Type != gjson.Null {
			fields[path] = json.RawMessage(value.Raw)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return source.Encode(fields)
}
