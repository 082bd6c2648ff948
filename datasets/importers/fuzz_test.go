package importers

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
)

// fuzzReader holds that any input is refused or gives cases that load.
func fuzzReader(f *testing.F, from string, seeds ...string) {
	name := "log.jsonl"
	if filepath.Ext(seeds[0]) == ".csv" {
		name = "log.csv"
	}
	for _, seed := range seeds {
		data, err := os.ReadFile("testdata/" + seed)
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, data string) {
		path := file(t, name, data)
		out := filepath.Join(filepath.Dir(path), "cases.yaml")
		if result, err := Import(t.Context(), Job{Logs: []string{path}, Options: Options{From: from}, Out: out}); err == nil {
			NewWithT(t).Expect(datasets.Load([]string{out}, datasets.Options{Lenient: true})).To(HaveLen(result.Added))
		}
	})
}

func FuzzAPI(f *testing.F) {
	fuzzReader(f, "openai", "openai-pairs.jsonl", "openai-batch.jsonl", "openai-stream.jsonl", "openai-responses.jsonl", "anthropic.jsonl")
}

func FuzzSpans(f *testing.F) {
	fuzzReader(f, "otlp", "otlp-genai.jsonl", "otlp-events.jsonl", "openinference.json", "jaeger.json")
}

func FuzzAnyFormat(f *testing.F) {
	fuzzReader(f, "", "anthropic.jsonl", "jaeger.json", "agent-spans.json", "langfuse.jsonl", "claude-code.jsonl", "codex.jsonl")
}

func FuzzCSV(f *testing.F)        { fuzzReader(f, "", "langfuse.csv") }
func FuzzLangfuse(f *testing.F)   { fuzzReader(f, "langfuse", "langfuse.jsonl") }
func FuzzClaudeCode(f *testing.F) { fuzzReader(f, "claude-code", "claude-code.jsonl") }
func FuzzCodex(f *testing.F)      { fuzzReader(f, "codex", "codex.jsonl") }
