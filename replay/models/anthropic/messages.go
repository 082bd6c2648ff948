// Package anthropic speaks Anthropic's Messages format.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
	"skilleval/replay/models"
)

// defaultMaxTokens stands in for the server's default, which this API lacks.
const defaultMaxTokens = 8192

// Messages is a model behind a Messages endpoint.
type Messages struct {
	endpoint models.Endpoint
	service  anthropic.MessageService
	// lead holds the one request that may go out until warm is closed.
	lead, warm chan struct{}
}

// New returns the model at the endpoint.
func New(e models.Endpoint) *Messages {
	m := &Messages{endpoint: e, lead: make(chan struct{}, 1), warm: make(chan struct{})}
	options := []option.RequestOption{
		option.WithEnvironmentProduction(), option.WithHTTPClient(&m.endpoint), option.WithMaxRetries(0),
		// The SDK's own version is newer, and has no temperature. Compatible servers speak this
		// one, with its header for the key, and the blocks that we send are the same in both.
		option.WithHeader("Anthropic-Version", "2023-06-01"),
		// The caller's context sets the limit; with none here, the SDK refuses a large max_tokens.
		option.WithRequestTimeout(24 * time.Hour),
	}
	if e.BaseURL != "" {
		options = append(options, option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(e.BaseURL, "/"), "/v1")))
	}
	if e.Key != "" {
		options = append(options, option.WithHeader("X-Api-Key", e.Key))
	}
	// Unlike a whole client, the service alone reads no credentials from the environment.
	m.service = anthropic.NewMessageService(options...)
	return m
}

// Complete implements models.Model. Requests go one at a time until one has been answered, since
// each that starts before the cache is written pays to write it again.
func (m *Messages) Complete(ctx context.Context, r models.Request) (models.Reply, error) {
	select {
	case <-m.warm:
		return m.send(ctx, r)
	case <-ctx.Done():
		return models.Reply{}, ctx.Err()
	case m.lead <- struct{}{}:
	}
	reply, err := m.send(ctx, r)
	if err != nil {
		<-m.lead
	} else {
		close(m.warm)
	}
	return reply, err
}

func (m *Messages) send(ctx context.Context, r models.Request) (models.Reply, error) {
	params := anthropic.MessageNewParams{Model: m.endpoint.Model, MaxTokens: int64(cmp.Or(r.MaxTokens, m.endpoint.MaxTokens, defaultMaxTokens))}
	if r.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: r.System, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}
	for _, message := range r.Messages {
		params.Messages = appendMessage(params.Messages, message)
	}
	x := models.Exchange{Patch: m.endpoint.SetTemperature}
	if r.Tools != nil {
		x.Tools = r.Tools.Encoded(fmt.Sprint("anthropic ", m.endpoint.Strict), m.encodeTools)
	}
	message, err := m.service.New(x.In(ctx), params)
	if err != nil {
		return models.Reply{}, x.Failure(err)
	}
	return read(message, x.Response)
}

func (m *Messages) encodeTools(tools []models.Tool) []byte {
	// The SDK's type would take the schema apart and reorder it.
	type tool struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Schema      json.RawMessage `json:"input_schema"`
		Strict      bool            `json:"strict,omitempty"`
		Cache       json.RawMessage `json:"cache_control,omitempty"`
	}
	list := make([]tool, len(tools))
	for i, t := range tools {
		list[i] = tool{Name: t.Name, Description: t.Description, Schema: t.Parameters, Strict: m.endpoint.Strict}
		// The tools are cached apart from the system text, which can differ by case.
		if i == len(tools)-1 {
			list[i].Cache = source.Encode(anthropic.NewCacheControlEphemeralParam())
		}
	}
	return source.Encode(list)
}

// appendMessage joins neighbours of one role, as the results of parallel calls must share a
// message. A system message within a history becomes the user's, which every model takes.
func appendMessage(list []anthropic.MessageParam, m chat.Message) []anthropic.MessageParam {
	content := blocks(m)
	var last anthropic.MessageParam
	if len(list) > 0 {
		last = list[len(list)-1]
	}
	switch assistant := m.Role == chat.Assistant; {
	case len(content) == 0:
	case assistant && last.OfAssistant != nil:
		last.OfAssistant.Content = append(last.OfAssistant.Content, content...)
	case assistant:
		return append(list, anthropic.NewAssistantMessage(content...))
	case last.OfUser != nil:
		last.OfUser.Content = append(last.OfUser.Content, content...)
	default:
		return append(list, anthropic.NewUserMessage(content...))
	}
	return list
}

// blocks writes a message, with no empty text, which the API refuses. One with an Echo keeps its
// blocks and their order; its calls are still the player's, which mends them.
func blocks(m chat.Message) []anthropic.ContentBlockParamUnion {
	blank := strings.TrimSpace(m.Content) == ""
	if m.Role == chat.Tool {
		result := anthropic.NewToolResultBlock(m.CallID, m.Content, m.Failed)
		if blank {
			result.OfToolResult.Content = nil
		}
		return []anthropic.ContentBlockParamUnion{result}
	}
	var content, uses []anthropic.ContentBlockParamUnion
	for _, c := range m.Calls {
		if !gjson.Valid(c.Args) || !gjson.Parse(c.Args).IsObject() {
			c.Args = "{}"
		}
		uses = append(uses, anthropic.NewToolUseBlock(c.ID, json.RawMessage(c.Args), c.Name))
	}
	for _, block := range gjson.GetBytes(m.Echo, "content").Array() {
		switch kind := block.Get("type").Str; {
		case kind == "tool_use" && len(uses) > 0:
			content, uses = append(content, uses[0]), uses[1:]
		case kind != "text" || strings.TrimSpace(block.Get("text").Str) != "":
			content = append(content, param.Override[anthropic.ContentBlockParamUnion](json.RawMessage(block.Raw)))
		}
	}
	if content == nil && !blank {
		content = append(content, anthropic.NewTextBlock(m.Content))
	}
	return append(content, uses...)
}

func read(message *anthropic.Message, raw models.Response) (models.Reply, error) {
	content := gjson.GetBytes(raw.Body, "content")
	if message == nil || !content.IsArray() {
		return models.Reply{}, raw.NoAnswer()
	}
	reply, u := raw.Reply(message.Model), message.Usage
	// Unlike OpenAI's, this input count leaves out what the cache held or took.
	reply.Usage = models.Known(chat.Usage{
		Input: int(u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens), Output: int(u.OutputTokens),
		Cached: int(u.CacheReadInputTokens), CacheWrite: int(u.CacheCreationInputTokens), Reasoning: int(u.OutputTokensDetails.ThinkingTokens),
	})
	reply.Truncated = message.StopReason == anthropic.StopReasonMaxTokens
	for i, block := range message.Content {
		switch block.Type {
		case "text":
			reply.Text += block.Text
		case "tool_use":
			args := string(block.Input)
			// The server closes arguments that were cut off, and they must not pass for whole.
			if reply.Truncated && i == len(message.Content)-1 {
				args = cmp.Or(strings.TrimSuffix(args, "}"), "{")
			}
			reply.Calls = append(reply.Calls, chat.Call{ID: block.ID, Name: block.Name, Args: args})
		case "thinking", "redacted_thinking":
			reply.Echo = source.Encode(map[string]json.RawMessage{"content": json.RawMessage(content.Raw)})
		}
	}
	switch stop := message.StopReason; {
	case stop == anthropic.StopReasonRefusal:
		return reply, models.Filtered()
	case stop == anthropic.StopReasonModelContextWindowExceeded:
		return reply, models.Errorf(models.Rejected, "the model's context is full; %s", models.FewerTools)
	case stop == anthropic.StopReasonPauseTurn, stop == anthropic.StopReasonToolUse && len(reply.Calls) == 0:
		return reply, models.Errorf(models.Transient, "the server did not finish the reply: %s", stop)
	}
	return reply, nil
}
