package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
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
}

var reasoningModel = regexp.MustCompile(`^(o\d|gpt-[5-9])`)

// NewChat returns the model at the endpoint.
func NewChat(e models.Endpoint) *Chat {
	c := &Chat{endpoint: e, newLimit: e.BaseURL == "" || e.AzureVersion != "" || reasoningModel.MatchString(e.Model)}
	c.client = newClient(&c.endpoint)
	return c
}

// Complete implements models.Model.
func (c *Chat) Complete(ctx context.Context, r models.Request) (models.Reply, error) {
	request := openai.ChatCompletionRequest{Model: c.endpoint.Model}
	if limit := cmp.Or(r.MaxTokens, c.endpoint.MaxTokens); c.newLimit {
		request.MaxCompletionTokens = limit
	} else {
		request.MaxTokens = limit
	}
	messages := r.Messages
	if r.System != "" {
		messages = append([]chat.Message{{Role: chat.System, Content: r.System}}, messages...)
	}
	for _, m := range messages {
		request.Messages = append(request.Messages, chatMessage(m))
	}
	x := exchange{patch: func(body []byte) []byte { return c.patch(body, messages) }, mend: mendArguments}
	if r.Tools != nil {
		x.tools = r.Tools.Encoded(fmt.Sprint("chat ", c.endpoint.Strict), c.encodeTools)
	}
	response, err := c.client.CreateChatCompletion(x.in(ctx), request)
	if _, ours := errors.AsType[*models.Error](err); ours {
		return models.Reply{}, err
	} else if err != nil && x.response.Body == nil {
		return models.Reply{}, models.Errorf(models.Fatal, "%v", err)
	} else if err != nil {
		return models.Reply{}, models.Errorf(models.Transient, "the reply is not a chat completion: %v", err)
	}
	return chatReply(response, x.response)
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
	if t := c.endpoint.Temperature; t != nil {
		body = set(body, "temperature", source.Encode(*t))
	}
	for i, m := range messages {
		if m.Content == "" && len(m.Calls) == 0 {
			body = set(body, fmt.Sprintf("messages.%d.content", i), []byte(`""`))
		}
		gjson.ParseBytes(m.Echo).ForEach(func(path, value gjson.Result) bool {
			body = set(body, fmt.Sprintf("messages.%d.%s", i, path.Str), []byte(value.Raw))
			return true
		})
	}
	return body
}

// mendArguments turns arguments that a server sent as an object into the text that go-openai expects.
func mendArguments(reply []byte) []byte {
	for i, call := range gjson.GetBytes(reply, "choices.0.message.tool_calls").Array() {
		if args := call.Get("function.arguments"); args.Type == gjson.JSON {
			reply = set(reply, fmt.Sprintf("choices.0.message.tool_calls.%d.function.arguments", i), source.Encode(args.Raw))
		}
	}
	return reply
}

func chatReply(response openai.ChatCompletionResponse, raw models.Response) (models.Reply, error) {
	root := gjson.ParseBytes(raw.Body)
	rawMessage := root.Get("choices.0.message")
	if len(response.Choices) == 0 || !rawMessage.IsObject() || response.Choices[0].FinishReason == "error" {
		return models.Reply{}, models.Errorf(models.Transient, "the server gave no answer: %s", models.Excerpt(string(raw.Body)))
	}
	choice := response.Choices[0]
	reply := models.Reply{
		Text: cmp.Or(choice.Message.Content, choice.Message.Refusal), Echo: echo(rawMessage),
		Truncated: choice.FinishReason == openai.FinishReasonLength,
		Served:    response.Model, LatencyMS: raw.LatencyMS, Pause: models.Exhausted(raw.Header),
	}
	reply.Usage, reply.Charge = chatUsage(root.Get("usage"))
	for _, part := range choice.Message.MultiContent {
		reply.Text += part.Text
	}
	for _, call := range choice.Message.ToolCalls {
		reply.Calls = append(reply.Calls, chat.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	if call := choice.Message.FunctionCall; call != nil && call.Name != "" && len(reply.Calls) == 0 {
		reply.Calls = []chat.Call{{Name: call.Name, Args: call.Arguments}}
	}
	switch {
	case choice.FinishReason == openai.FinishReasonContentFilter:
		return reply, models.Errorf(models.Rejected, "the provider's content filter blocked the reply")
	case choice.FinishReason == openai.FinishReasonToolCalls && len(reply.Calls) == 0 && reply.Text == "":
		return reply, models.Errorf(models.Transient, "the server announced tool calls and sent none")
	}
	return reply, nil
}

// echo keeps the fields that providers want back on the next turn, keyed by their path.
func echo(message gjson.Result) json.RawMessage {
	if !strings.Contains(message.Raw, `"reasoning`) && !strings.Contains(message.Raw, `"extra_content"`) {
		return nil
	}
	paths := []string{"reasoning_content", "reasoning", "reasoning_details", "extra_content"}
	for i := range message.Get("tool_calls").Array() {
		paths = append(paths, fmt.Sprintf("tool_calls.%d.extra_content", i))
	}
	fields := map[string]json.RawMessage{}
	for _, path := range paths {
		if value := message.Get(path); value.Type != gjson.Null {
			fields[path] = json.RawMessage(value.Raw)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return source.Encode(fields)
}

// chatUsage reads the raw usage, since go-openai drops some fields and reads none as zeros.
func chatUsage(u gjson.Result) (*chat.Usage, *float64) {
	count := func(path string) int { return int(u.Get(path).Int()) }
	usage := &chat.Usage{
		Input: count("prompt_tokens"), Output: count("completion_tokens"),
		Cached:     cmp.Or(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens")),
		CacheWrite: count("prompt_tokens_details.cache_write_tokens"),
		Reasoning:  count("completion_tokens_details.reasoning_tokens"),
	}
	if usage.Input == 0 && usage.Output == 0 {
		return nil, nil
	}
	// Gemini and xAI bill thinking but leave it out of completion_tokens.
	if hidden := count("total_tokens") - usage.Input - usage.Output; hidden > 0 {
		usage.Output += hidden
		usage.Reasoning = max(usage.Reasoning, hidden)
	}
	cost := u.Get("cost")
	if cost.Type != gjson.Number {
		return usage, nil
	}
	if u.Get("is_byok").Bool() {
		cost.Num += u.Get("cost_details.upstream_inference_cost").Num
	}
	return usage, &cost.Num
}
