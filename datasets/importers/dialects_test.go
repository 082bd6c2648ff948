package importers

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"skilleval/datasets"
	"skilleval/datasets/source"
	"skilleval/internal/publicdata"
)

// In each log the user says "Refund 42", and the agent uses refund.
func TestDialects(t *testing.T) {
	const asked = `{"role":"user","content":"Refund 42"}`
	const load = `{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"Skill","input":{"skill":"refund"}}]}`
	codex := func(prompt string) string {
		return `{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"` + prompt + `"}]}}
			{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"c","arguments":"{\"cmd\":\"cat refund/SKILL.md\"}"}}` + "\n"
	}
	for name, want := range map[string]struct {
		log, result string
		tools       int
	}{
		"Bedrock": {result: `{"ok":true}`, log: `{"messages":[` + asked + `,{"role":"assistant","content":[{"text":"One moment."},{"toolUse":{"toolUseId":"t","name":"refund","input":{}}}]},` +
			`{"role":"user","content":[{"toolResult":{"toolUseId":"t","content":[{"json":{"ok":true}}]}}]},{"role":"assistant","content":[{"text":"Done."}]}]}`},
		"LangChain in Langfuse": {tools: 1, log: `{"type":"GENERATION","input":[` + asked + `,{"role":"tool","content":{"type":"function","function":{"name":"refund"}}}],` +
			`"output":{"role":"assistant","content":"One moment.","additional_kwargs":{"tool_calls":[{"id":"c","function":{"name":"refund","arguments":"{}"}}]}}}`},
		"Responses in Langfuse": {tools: 1, log: `{"type":"GENERATION","input":{"input":"Refund 42","tools":[{"type":"function","name":"refund"}]},` +
			`"output":[{"type":"reasoning","summary":[]},{"type":"function_call","call_id":"c","name":"refund","arguments":"{}"}]}`},
		"a remote MCP call": {log: `{"request":{"model":"m","input":"Refund 42"},"response":{"error":null,"output":[{"type":"mcp_call","id":"c","name":"refund","arguments":"{}","output":"ok"},` +
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}]}}`},
		"an Anthropic batch": {log: `{"custom_id":"a","result":{"type":"succeeded","message":{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"refund","input":{}}]}}}
			{"requests":[{"custom_id":"a","params":{"messages":[` + asked + `]}}]}`},
		"Claude Code in an editor": {log: `{"type":"user","message":{"role":"user","content":[{"type":"text","text":"<ide_selection>private code</ide_selection>"},` +
			`{"type":"text","text":"<system-reminder>x</system-reminder>\nRefund 42"}]}}` + "\n" + `{"type":"assistant","message":` + load + `}`},
		"Claude Code through the proxy": {log: `{"request":{"messages":[` + asked + `,` + load + `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"ok"},` +
			`{"type":"text","text":"Base directory for this skill: /x"}]}]},"response":{"role":"assistant","content":"Done."}}`},
		"Codex in an editor": {log: codex(`# Context from my IDE setup:\n\n## Active file: a.go\n\n## My request for Codex:\nRefund 42`)},
		"a Codex subagent": {log: `{"type":"session_meta","payload":{"id":"b","forked_from_id":"a","source":{"subagent":{"other":"review"}}}}
			{"type":"session_meta","payload":{"id":"a","source":"cli"}}` + "\n" + codex("Review this") + `{"type":"session_meta","payload":{"id":"c","source":"cli"}}` + "\n" + codex("Refund 42")},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			result, cases := imported(t, Job{Logs: []string{file(t, "log.jsonl", want.log)}})
			g.Expect(cases).To(HaveExactElements(And(HaveField("Request", "Refund 42"), HaveField("Skill", datasets.Names{"refund"}))))
			g.Expect(string(cases[0].Results["refund"])).To(Equal(want.result))
			g.Expect(result.Tools).To(Equal(want.tools))
		})
	}
}

func TestCallsComeFromToolSpansIfRepliesLackThem(t *testing.T) {
	g := NewWithT(t)
	result, cases := imported(t, Job{Logs: []string{"testdata/agent-spans.json"}})
	g.Expect([]int{result.ModelCalls, result.Usage.Input, result.Usage.Output}).To(Equal([]int{2, 200, 12}))
	g.Expect(source.Encode(cases)).To(MatchJSON(`[{"id":"` + cases[0].DefaultID() + `","request":"Refund 42",
		"skill":"refund","args":{"id":42},"results":{"refund":{"ok":true}},"tags":["observed"],"count":1}]`))
}

func TestPublicAgentSpans(t *testing.T) {
	g := NewWithT(t)
	for name, input := range map[string]int{"AGNO": 1396, "GOOGLE": 2251, "LANGCHAIN": 1262, "LLAMA_INDEX": 1308, "OPENAI": 1020, "SMOLAGENTS": 2294, "TINYAGENT": 1369} {
		result, cases := imported(t, Job{Logs: []string{publicdata.Path(t, "traces", "any-agent", name+"_trace.json")}})
		g.Expect(result.Usage.Input).To(Equal(input), name)
		g.Expect(cases).To(HaveLen(1), name)
		g.Expect(cases[0].Expected()[0].Args).To(MatchJSON(`{"timezone":"America/New_York"}`), name)
	}
	result, _ := imported(t, Job{Logs: []string{publicdata.Path(t, "traces", "sdk-spans", "claude_live_spans.json")}})
	g.Expect(result.Used).To(Equal(map[string]int{"Agent": 3}))
	_, cases := imported(t, Job{Logs: []string{publicdata.Path(t, "traces", "skill-load", "strands_agent_skills.json")}})
	g.Expect(cases).To(HaveEach(HaveField("Skill", datasets.Names{"pdf-processing"})))
}

func TestPublicTracesSayWhatTheyLack(t *testing.T) {
	for name, why := range map[string]string{
		"sdk-spans/autogen_live_spans.json":     "no span holds the user's request",
		"sdk-spans/smolagents_live_spans.json":  "replies hold no tool call",
		"skill-load/codex_exec_json.json":       "lacks the prompt",
		"skill-load/codex_session_rollout.json": "lacks the prompt",
		"skill-load/google_adk_load_skill.json": "no message from a user",
	} {
		result, err := Import(t.Context(), Job{Logs: []string{publicdata.Path(t, "traces", name)}, Out: filepath.Join(t.TempDir(), "cases.yaml")})
		NewWithT(t).Expect(err).To(MatchError(ErrNoCases), name)
		NewWithT(t).Expect(result.Skipped).To(ContainElement(HaveField("Why", ContainSubstring(why))), name)
	}
}

func TestACSVFileWithAnotherSeparatorSaysSo(t *testing.T) {
	_, err := Read(t.Context(), []string{file(t, "log.csv", "type;input", `GENERATION;"Hi"`)}, Options{})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("not separated by commas")))
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("a", len(p))), nil }

func TestARecordThatNeverEndsIsRefused(t *testing.T) {
	for name, start := range map[string]string{"log.json": `[{"input":"`, "log.csv": "input\n\""} {
		stream := records{at: source.Pos{File: name}, visit: func(gjson.Result, source.Pos) error { return nil }}
		NewWithT(t).Expect(stream.read(io.MultiReader(strings.NewReader(start), endless{}))).To(MatchError("a record is larger than 64 MB"), name)
	}
}
