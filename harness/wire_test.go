package harness_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
	"skilleval/harness"
	"skilleval/internal/scripted"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/reports/runfile"
)

const (
	wireKey    = "key-for-the-wire-tests"
	wireSkills = `[{"name":"verify","description":"Check <the> owner.","parameters":{"type":"object","properties":{"order":{"type":"string"},"email":{"type":"string"}}}},
		{"name":"refund","description":"退款。","parameters":{"type":"object","properties":{"ledger":{"type":"integer"}}}}]`
	wireCase = `
- request: 请退款
  history:
    - {role: user, content: "Is A0 mine?"}
    - {role: assistant, calls: [{id: h, name: verify, args: '{"order":"A0"}'}]}
    - {role: tool, call_id: h, content: ""}
    - {role: assistant, content: It is.}
  calls: [{skill: verify, args: {order: A1}}, {skill: refund, args: {ledger: 9007199254740993}}]
  results: {verify: {ok: true}, refund: {$sequence: [{$error: timeout}, R7]}}
  answer: {$contains: R7}`
	wireAnswer = "已退款：R7"
)

// wireCalls are the model's calls, one a turn; the answer follows. Each turn takes 1,000 tokens
// in, of which 600 were cached, and 50 out, of which 20 are reasoning.
var wireCalls = [][2]string{{"verify", `{"order":"A1"}`}, {"refund", `{"ledger":9007199254740993}`}, {"refund", `{"ledger":9007199254740993}`}}

func chatTurn(turn int) string {
	message, finish := fmt.Sprintf(`"content":%q`, wireAnswer), "stop"
	if turn < len(wireCalls) {
		message, finish = fmt.Sprintf(`"content":null,"tool_calls":[{"id":"c%d","type":"function","function":{"name":%q,"arguments":%q}}]`, turn, wireCalls[turn][0], wireCalls[turn][1]), "tool_calls"
	}
	return fmt.Sprintf(`{"model":"served","choices":[{"finish_reason":%q,"message":{"role":"assistant",%s}}],"usage":{"prompt_tokens":1000,"completion_tokens":50,"total_tokens":1050,
		"prompt_tokens_details":{"cached_tokens":600},"completion_tokens_details":{"reasoning_tokens":20}}}`, finish, message)
}

func responsesTurn(turn int) string {
	item := fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, wireAnswer)
	if turn < len(wireCalls) {
		item = fmt.Sprintf(`{"type":"function_call","id":"fc%d","call_id":"c%[1]d","name":%q,"arguments":%q}`, turn, wireCalls[turn][0], wireCalls[turn][1])
	}
	return fmt.Sprintf(`{"model":"served","status":"completed","error":null,"output":[{"type":"reasoning","id":"rs%d","summary":[],"encrypted_content":"sealed"},%s],
		"usage":{"input_tokens":1000,"output_tokens":50,"total_tokens":1050,"input_tokens_details":{"cached_tokens":600},"output_tokens_details":{"reasoning_tokens":20}}}`, turn, item)
}

func messagesTurn(turn int) string {
	block, stop := fmt.Sprintf(`{"type":"text","text":%q}`, wireAnswer), "end_turn"
	if turn < len(wireCalls) {
		block, stop = fmt.Sprintf(`{"type":"tool_use","id":"c%d","name":%q,"input":%s}`, turn, wireCalls[turn][0], wireCalls[turn][1]), "tool_use"
	}
	return fmt.Sprintf(`{"type":"message","role":"assistant","model":"served","stop_reason":%q,"content":[{"type":"thinking","thinking":"","signature":"signed"},%s],
		"usage":{"input_tokens":400,"cache_read_input_tokens":600,"cache_creation_input_tokens":0,"output_tokens":50,"output_tokens_details":{"thinking_tokens":20}}}`, stop, block)
}

type wireFields = map[string]string // JSON by path

// wireRow is one provider's way of playing the case.
type wireRow struct {
	model harness.ModelConfig
	turn  func(int) string // chatTurn if nil
	// always changes every reply, and calling those with a call.
	always, calling wireFields
	// before is sent ahead of the first reply.
	before *scripted.Reply
	// path, header and sent are expected of the last request; "" means that a field is absent.
	path, header string
	sent         wireFields
	// fails is part of the trial's error, if the case is not to be scored.
	fails string
}

func (row wireRow) play(t *testing.T) (*runfile.Record, scripted.Request, string, error) {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "skills.json"), []byte(wireSkills), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "cases.yaml"), []byte(wireCase), 0o600)).To(Succeed())
	if row.turn == nil {
		row.turn = chatTurn
	}
	server := scripted.Start(func(r scripted.Request) scripted.Reply {
		if row.before != nil {
			if r.Number--; r.Number < 0 {
				return *row.before
			}
		}
		body, changes := []byte(row.turn(min(r.Number, len(wireCalls)))), wireFields{}
		if maps.Copy(changes, row.always); r.Number < len(wireCalls) {
			maps.Copy(changes, row.calling)
		}
		for path, value := range changes {
			if value == "ARGS" {
				value = wireCalls[r.Number][1]
			}
			body = models.Set(body, path, []byte(value))
		}
		return scripted.Reply{Body: string(body)}
	})
	defer server.Close()
	var path string
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path = r.URL.RequestURI()
		server.Config.Handler.ServeHTTP(w, r)
	}))
	defer front.Close()
	m := row.model
	m.Model, m.BaseURL, m.KeyEnv = cmp.Or(m.Model, "local"), front.URL+"/v1", "WIRE_KEY"
	m.Price = &models.Price{Input: 2, Cached: new(0.5), Output: 10}
	run, err := harness.Run(t.Context(), harness.Config{
		Skills: filepath.Join(dir, "skills.json"), Cases: []string{filepath.Join(dir, "cases.yaml")}, SystemPrompt: "Be brief.",
		Model: "m", Models: map[string]harness.ModelConfig{"m": m}, Out: filepath.Join(dir, "run.jsonl"), Retries: new(map[bool]int{true: 1}[row.before != nil]),
	})
	g.Expect(run).NotTo(BeNil(), "%v", err)
	g.Expect(os.ReadFile(run.Path)).NotTo(ContainSubstring(wireKey))
	var record runfile.Record
	g.Expect(run.Records(func(r *runfile.Record) error { record = *r; return nil })).To(Succeed())
	requests := server.Requests()
	return &record, requests[len(requests)-1], path, err
}

func TestEveryWireFormatGivesTheSameTrial(t *testing.T) {
	t.Setenv("WIRE_KEY", wireKey)
	const message, call = "choices.0.message.", "choices.0.message.tool_calls.0."
	extra := func(text string) *source.Node { return source.FromJSON([]byte(text)) }
	refuse := func(status int, body string) *scripted.Reply { return &scripted.Reply{Status: status, Body: body} }
	claude, responses := harness.ModelConfig{API: "anthropic"}, harness.ModelConfig{API: "responses"}
	for name, row := range map[string]wireRow{
		"chat": {model: harness.ModelConfig{Temperature: new(0.0), MaxTokens: 99, Extra: extra(`{"seed":9007199254740993}`)}, path: "/v1/chat/completions", header: "Authorization", sent: wireFields{
			"temperature": "0", "max_tokens": "99", "seed": "9007199254740993", "messages.3.content": `""`, "messages.11.content": `"R7"`, "messages.11.tool_call_id": `"c2"`,
			"tools.0.function.description": `"Check <the> owner."`, "tools.0.function.parameters.properties.@keys": `["order","email"]`, "tools.0.function.strict": "",
		}},
		"chat, reasoning model":           {model: harness.ModelConfig{Model: "gpt-5.4-mini", MaxTokens: 99, Strict: true}, sent: wireFields{"max_completion_tokens": "99", "max_tokens": "", "temperature": "", "tools.1.function.strict": "true"}},
		"chat, GPT-6 not reasoning":       {model: harness.ModelConfig{Model: "gpt-6-luna", Temperature: new(0.0), Extra: extra(`{"reasoning_effort":"none"}`)}, path: "/v1/chat/completions", sent: wireFields{"temperature": "0"}},
		"chat, calls under stop":          {calling: wireFields{"choices.0.finish_reason": `"stop"`}},
		"chat, object arguments":          {calling: wireFields{call + "function.arguments": "ARGS"}},
		"chat, no call ids":               {calling: wireFields{call + "id": "null"}, sent: wireFields{"messages.11.tool_call_id": `"call00900"`}},
		"chat, rate limit":                {before: &scripted.Reply{Status: 429, Body: `{"error":{"code":"rate_limit_exceeded"}}`, Header: map[string]string{"Retry-After-Ms": "1"}}},
		"chat, HTML in a 200":             {before: refuse(200, "<html>Bad gateway</html>")},
		"chat, quota spent":               {before: refuse(429, `{"error":{"type":"insufficient_quota"}}`), fails: "quota or credit is spent"},
		"chat, key echoed":                {before: refuse(401, `{"error":{"message":"Incorrect API key: `+wireKey+`"}}`), fails: "refused the key: HTTP 401: Incorrect API key: [redacted]"},
		"chat, reasoning fills the limit": {always: wireFields{"choices.0": `{"finish_reason":"length","message":{"content":""}}`}, fails: "raise --max-tokens"},

		"Responses, by itself": {model: harness.ModelConfig{Model: "gpt-6-sol", MaxTokens: 99, Extra: extra(`{"reasoning_effort":"low"}`)}, turn: responsesTurn, path: "/v1/responses", header: "Authorization", sent: wireFields{
			"tools.0.strict": "false", "tools.0.name": `"verify"`, "store": "false", "instructions": `"Be brief."`, "max_output_tokens": "99", "reasoning.effort": `"low"`, "reasoning_effort": "",
			"include": `["reasoning.encrypted_content"]`, "input.2.output": `""`, "input.5.encrypted_content": `"sealed"`, "input.6.id": `"fc0"`, "input.7.call_id": `"c0"`, "input.13.output": `"R7"`,
		}},
		"Responses, older model": {model: harness.ModelConfig{Model: "gpt-4.1", API: "responses", Temperature: new(0.0), Strict: true}, turn: responsesTurn, sent: wireFields{"include": "", "temperature": "0", "tools.0.strict": "true"}},
		"Responses, failed once": {model: responses, turn: responsesTurn, before: refuse(200, `{"status":"failed","error":{"code":"server_error","message":"oops"},"output":[]}`)},
		"Responses, filtered":    {model: responses, turn: responsesTurn, always: wireFields{"status": `"incomplete"`, "incomplete_details.reason": `"content_filter"`}, fails: "content filter"},
		"Responses, limit":       {model: responses, turn: responsesTurn, always: wireFields{"status": `"incomplete"`, "incomplete_details.reason": `"max_output_tokens"`, "output": "[]"}, fails: "raise --max-tokens"},
		"Responses, wrong API":   {model: responses, fails: "gave no answer"},

		"Anthropic": {model: harness.ModelConfig{Model: "claude-haiku-4-5", API: "anthropic", Temperature: new(0.0)}, turn: messagesTurn, path: "/v1/messages", header: "X-Api-Key", sent: wireFields{
			"temperature": "0", "max_tokens": "8192", "system.0.text": `"Be brief."`, "system.0.cache_control.type": `"ephemeral"`, "tools.0.cache_control": "", "tools.1.cache_control.type": `"ephemeral"`,
			"tools.0.input_schema.properties.@keys": `["order","email"]`, "messages.2.content.0.type": `"tool_result"`, "messages.2.content.0.content": "",
			"messages.7.content.0": `{"type":"thinking","thinking":"","signature":"signed"}`, "messages.7.content.1.input": wireCalls[1][1], "messages.8.content.0.is_error": "true", "messages.10.content.0.content.0.text": `"R7"`,
		}},
		"Anthropic, large limit": {model: harness.ModelConfig{API: "anthropic", MaxTokens: 64000}, turn: messagesTurn, sent: wireFields{"max_tokens": "64000"}},
		"Anthropic, overloaded":  {model: claude, turn: messagesTurn, before: refuse(529, `{"type":"error","error":{"type":"overloaded_error"}}`)},
		"Anthropic, spend limit": {model: claude, before: refuse(429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`), fails: "quota or credit is spent"},
		"Anthropic, refusal":     {model: claude, turn: messagesTurn, always: wireFields{"stop_reason": `"refusal"`}, fails: "content filter"},
		"Anthropic, full window": {model: claude, turn: messagesTurn, always: wireFields{"stop_reason": `"model_context_window_exceeded"`}, fails: "context is full"},
		"Anthropic, wrong API":   {model: claude, fails: "gave no answer"},

		"Azure":                 {model: harness.ModelConfig{Model: "prod.4", APIVersion: "2024-10-21"}, path: "/openai/deployments/prod.4/chat/completions?api-version=2024-10-21", header: "Api-Key"},
		"Azure, Responses":      {model: harness.ModelConfig{API: "responses", APIVersion: "2025-04-01-preview"}, turn: responsesTurn, path: "/openai/responses?api-version=2025-04-01-preview", header: "Api-Key"},
		"Azure, blocked prompt": {before: refuse(400, `{"error":{"code":"content_filter","innererror":{"code":"ResponsibleAIPolicyViolation"}}}`), fails: "content filter"},
		"Azure, blocked output": {always: wireFields{"choices.0.finish_reason": `"content_filter"`}, fails: "content filter"},

		"OpenRouter": {model: harness.ModelConfig{Model: "openai/gpt-6-sol"}, always: wireFields{"usage.cost": "0.0016", "usage.cost_details.upstream_inference_cost": "9", message + "reasoning_details": `[{"data":"sealed"}]`},
			path: "/v1/chat/completions", sent: wireFields{"messages.6.reasoning_details.0.data": `"sealed"`}},
		"OpenRouter, own key":        {always: wireFields{"usage.cost": "0.0001", "usage.is_byok": "true", "usage.cost_details.upstream_inference_cost": "0.0015"}},
		"OpenRouter, error in a 200": {before: refuse(200, `{"error":{"code":502,"message":"upstream"}}`)},
		"OpenRouter, failed midway":  {always: wireFields{"choices.0.finish_reason": `"error"`, "choices.0.error": `{"code":502,"message":"upstream hung up"}`}, fails: "HTTP 502: upstream hung up"},
		"OpenRouter, no credit":      {before: refuse(402, `{"error":{"code":402}}`), fails: "quota or credit is spent"},
		"OpenRouter, moderation":     {before: refuse(403, `{"error":{"code":403,"metadata":{"reasons":["x"]}}}`), fails: "content filter"},

		"Gemini": {model: harness.ModelConfig{Model: "gemini-3.8-flash"}, always: wireFields{"usage.completion_tokens": "30", "usage.completion_tokens_details": "null"}, calling: wireFields{call + "extra_content.google.thought_signature": `"signed"`}, sent: wireFields{
			"messages.2.tool_calls.0.extra_content.google.thought_signature": `"skip_thought_signature_validator"`, "messages.6.tool_calls.0.extra_content.google.thought_signature": `"signed"`,
		}},
		"Gemini, error in a list": {before: refuse(400, `[{"error":{"code":400,"message":"API key not valid."}}]`), fails: "refused the key"},
		"xAI":                     {always: wireFields{"usage.completion_tokens": "30"}},
		"DeepSeek": {model: harness.ModelConfig{Model: "deepseek-flash"}, always: wireFields{"usage.prompt_tokens_details": "null", "usage.prompt_cache_hit_tokens": "600", message + "reasoning_content": `"想"`},
			sent: wireFields{"messages.2.reasoning_content": `""`, "messages.6.reasoning_content": `"想"`}},
		"DeepSeek, short of capacity": {always: wireFields{"choices.0.finish_reason": `"insufficient_system_resource"`}, fails: "insufficient_system_resource"},
		"Qwen":                        {model: harness.ModelConfig{Extra: extra(`{"enable_thinking":false}`)}, sent: wireFields{"enable_thinking": "false"}},
		"Qwen, thinking":              {before: refuse(400, `{"error":{"message":"parameter.enable_thinking must be set to false for non-streaming calls"}}`), fails: "refuses a setting"},
		"Qwen, moderation":            {before: refuse(400, `{"error":{"code":"data_inspection_failed"}}`), fails: "content filter"},
		"vLLM":                        {always: wireFields{message + "reasoning": `"hm"`}, sent: wireFields{"messages.6.reasoning": `"hm"`}},
		"vLLM, tools off":             {before: refuse(400, `{"object":"error","message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`), fails: "--mode json"},
		"Ollama":                      {always: wireFields{"system_fingerprint": `"fp_ollama"`}},
		"llama.cpp, no --jinja":       {before: refuse(500, `{"error":{"code":500,"message":"tools param requires --jinja flag"}}`), fails: "--mode json"},
		"llama.cpp, overflow":         {before: refuse(400, `{"error":{"code":400,"type":"exceed_context_size_error"}}`), fails: "--top-k"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			record, last, path, err := row.play(t)
			if row.fails != "" {
				g.Expect(err).To(MatchError(harness.ErrNoVerdict))
				g.Expect(record.Error).To(ContainSubstring(row.fails))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(record.Trace.Calls()).To(Equal([]replay.Call{
				{Skill: "verify", Args: wireCalls[0][1], Result: []byte(`{"ok":true}`)},
				{Skill: "refund", Args: wireCalls[1][1], Error: "timeout"},
				{Skill: "refund", Args: wireCalls[2][1], Result: []byte(`"R7"`)},
			}))
			g.Expect(record.Trace.Answer).To(Equal(wireAnswer))
			g.Expect(record.Trace.Turns).To(HaveLen(4))
			for _, turn := range record.Trace.Turns {
				g.Expect(turn.Reply.Usage).To(Equal(&chat.Usage{Input: 1000, Cached: 600, Output: 50, Reasoning: 20}))
				g.Expect(turn.Reply.Served).To(Equal("served"))
			}
			g.Expect(*record.Spent).To(BeNumerically("~", 4*(400*2+600*0.5+50*10)/1e6, 1e-12))
			g.Expect(path).To(Equal(cmp.Or(row.path, path)))
			for header, values := range last.Header {
				g.Expect(strings.Contains(values[0], wireKey)).To(Equal(header == row.header || row.header == "" && models.Secret(header)), header)
			}
			for field, want := range row.sent {
				g.Expect(gjson.Get(last.Body, field).Raw).To(Equal(want), "%s in %s", field, last.Body)
			}
		})
	}
}
