package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/internal/scripted"
	"skilleval/replay/models"
)

// onlyVariables sets NAME=VALUE pairs, and clears the keys and addresses of whoever runs the tests.
func onlyVariables(t *testing.T, pairs string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_BASE_URL") {
			t.Setenv(name, "")
		}
	}
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// These endpoints are resolved and never called.
func TestAKeyGoesOnlyWhereItBelongs(t *testing.T) {
	const both = "OPENAI_API_KEY=sk-proj-o ANTHROPIC_API_KEY=sk-ant-a "
	for name, c := range map[string]struct {
		env      string
		model    ModelConfig
		api, key string
		says     string
	}{
		"OpenAI":                     {both, ModelConfig{Model: "gpt-4.1"}, "chat", "sk-proj-o", ""},
		"GPT-6":                      {both, ModelConfig{Model: "gpt-6.2-sol"}, "responses", "sk-proj-o", ""},
		"a pro model":                {both, ModelConfig{Model: "o3-pro"}, "responses", "sk-proj-o", ""},
		"Claude":                     {both, ModelConfig{Model: "claude-opus-5-5"}, "anthropic", "sk-ant-a", ""},
		"Claude by address":          {both, ModelConfig{BaseURL: "https://api.anthropic.com/v1"}, "anthropic", "sk-ant-a", ""},
		"Claude without its key":     {"OPENAI_API_KEY=o", ModelConfig{Model: "claude-opus-5-5"}, "anthropic", "", "set ANTHROPIC_API_KEY"},
		"Claude through a gateway":   {both + "OPENAI_BASE_URL=https://gateway.example/v1", ModelConfig{Model: "claude-opus-5-5"}, "chat", "sk-proj-o", ""},
		"Claude's own gateway":       {both + "ANTHROPIC_BASE_URL=https://gateway.example", ModelConfig{Model: "claude-opus-5-5"}, "anthropic", "sk-ant-a", ""},
		"another vendor":             {both, ModelConfig{BaseURL: "https://api.deepseek.com"}, "chat", "", "set DEEPSEEK_API_KEY"},
		"another vendor's Messages":  {both + "DEEPSEEK_API_KEY=d", ModelConfig{BaseURL: "https://api.deepseek.com/anthropic", API: "anthropic"}, "anthropic", "d", ""},
		"another vendor, paired":     {"OPENAI_API_KEY=d OPENAI_BASE_URL=https://api.deepseek.com", ModelConfig{}, "chat", "d", ""},
		"Azure":                      {both + "AZURE_OPENAI_API_KEY=z", ModelConfig{BaseURL: "https://shop.openai.azure.com"}, "chat", "z", ""},
		"a look-alike":               {both, ModelConfig{BaseURL: "https://api.openai.com.example/v1"}, "chat", "", "not sent to api.openai.com.example"},
		"a gateway's own key":        {"OPENAI_API_KEY=g", ModelConfig{BaseURL: "https://gateway.example/v1"}, "chat", "g", ""},
		"another gateway's key":      {"OPENAI_API_KEY=g OPENAI_BASE_URL=https://one.example", ModelConfig{BaseURL: "https://two.example"}, "chat", "", "not sent to two.example"},
		"a local server":             {"", ModelConfig{BaseURL: "http://localhost:8080/v1"}, "chat", "", ""},
		"a key in place of its name": {"", ModelConfig{BaseURL: "http://localhost", KeyEnv: "sk-proj-o"}, "chat", "", "not the key itself"},
		"an unset header":            {both, ModelConfig{Headers: map[string]string{"X-Team": "$NO_SUCH_TEAM"}}, "chat", "", "X-Team: $NO_SUCH_TEAM is not set"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			onlyVariables(t, c.env)
			said := ""
			config := Config{Models: map[string]ModelConfig{"m": c.model}, Warn: func(note string) { said = note }}
			e, err := config.endpoint("m", true)
			if err != nil {
				said = err.Error()
			}
			g.Expect([]string{string(e.API), e.Key}).To(Equal([]string{c.api, c.key}))
			g.Expect(said).To(And(ContainSubstring(c.says), Not(ContainSubstring("sk-"))))
			g.Expect(said == "").To(Equal(c.says == ""), said)
		})
	}
}

func TestRefusedSettingsFailBeforeTheRun(t *testing.T) {
	onlyVariables(t, "OPENAI_API_KEY=o ANTHROPIC_API_KEY=a")
	for _, c := range []struct{ model, extra, says string }{
		{"gpt-4.1", "", ""}, {"gpt-5.4-mini", "", ""}, {"gpt-oss-20b", "", ""}, {"olmo-3", "", ""}, {"gpt-35-turbo", "", ""},
		{"gpt-5-mini", "", "no temperature"}, {"o3", "", "no temperature"}, {"openai/o4-mini", "", "no temperature"},
		{"gpt-6-sol", "", "while it reasons"}, {"gpt-6-sol", `{"reasoning_effort":"none"}`, ""}, {"gpt-5.5", `{"reasoning":{"effort":"high"}}`, "while it reasons"},
		{"claude-haiku-4-5", "", ""}, {"claude-opus-4-20250514", "", ""}, {"claude-3-5-haiku-latest", "", ""},
		{"claude-opus-4-7", "", "no temperature"}, {"anthropic/claude-opus-4.8", "", "no temperature"}, {"claude-fable-5", "", "no temperature"},
		{"deepseek-flash", "", "ignores temperature"}, {"deepseek-flash", `{"thinking":{"type":"disabled"}}`, ""},
		{"gpt-4.1", `{"stream":true}`, "cannot set stream"},
	} {
		config := Config{Temperature: new(0.0), Models: map[string]ModelConfig{c.model: {Extra: source.FromJSON([]byte(c.extra))}}}
		if _, err := config.endpoint(c.model, true); c.says == "" {
			NewWithT(t).Expect(err).NotTo(HaveOccurred(), c.model)
		} else {
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.says)), c.model)
		}
	}
	_, err := (&Config{API: "chat"}).endpoint("gpt-6-sol", true)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("--api responses")))
}

func TestExpandLeavesTextAsText(t *testing.T) {
	t.Setenv("TEAM", "a$b")
	NewWithT(t).Expect(expand("$5 $$TEAM ${TEAM}-$TEAM 价格$")).To(Equal("$5 $TEAM a$b-a$b 价格$"))
}

func TestPricesComeFromTheNearestSource(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "prices.json")
	onlyVariables(t, "")
	g.Expect(os.WriteFile(path, []byte(`{"gpt-4.1":{"input_cost_per_token":1e-6,"output_cost_per_token":0},"azure/gpt-4.1":{"input_cost_per_token":4e-6,"output_cost_per_token":0},
		"gpt-5.5-2026-04-23":{"input_cost_per_token":1e-6,"output_cost_per_token":0}}`), 0o600)).To(Succeed())
	c := Config{PriceFile: path, Prices: models.Prices{"gpt-5.5": {Input: 7}}, Models: map[string]ModelConfig{"eu": {Model: "gpt-4.1", BaseURL: "https://shop.openai.azure.com"}}}
	for name, input := range map[string]float64{"gpt-4.1": 1, "eu": 4, "gpt-5.5-2026-04-23": 7, "gpt-4o-mini": 0.15} {
		g.Expect(c.price(name)).To(HaveField("Input", BeNumerically("~", input, 1e-9)), name)
	}
	g.Expect(c.price("gpt-4.1-nano")).To(BeNil())
	first, _ := c.price("gpt-4.1")
	g.Expect(c.price("gpt-4.1")).To(BeIdenticalTo(first))
}

func TestTooManyToolsAreRefusedBeforeTheRun(t *testing.T) {
	g, server := NewWithT(t), scripted.Start(scripted.Follow(nil))
	defer server.Close()
	onlyVariables(t, "AZURE_OPENAI_API_KEY=z")
	library := skills.NewLibrary()
	for i := range 129 {
		library.Skills = append(library.Skills, &skills.Skill{Name: fmt.Sprint("tool", i), Description: "A tool.", Input: []byte(`{"type":"object"}`)})
	}
	c := Config{
		Library: library, Suite: []*datasets.Case{{Request: "Use a tool", Skill: []string{"tool1"}}},
		Model: "m", Models: map[string]ModelConfig{"m": {BaseURL: server.URL, APIVersion: "2024-10-21"}},
	}
	_, err := Run(t.Context(), c)
	g.Expect(err).To(MatchError(MatchRegexp("129 tools .* 128 .*--top-k.*--mode catalog")))
	g.Expect(server.Requests()).To(BeEmpty())
	c.TopK = 128
	g.Expect(Run(t.Context(), c)).NotTo(BeNil())
}
