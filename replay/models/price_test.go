package models

import (
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/chat"
)

const liteLLM = `{
	"sample_spec": {"input_cost_per_token": 0, "output_cost_per_token": 0, "max_tokens": "prose"},
	"no-output": {"input_cost_per_token": 1e-6},
	"thinker": {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6, "output_cost_per_reasoning_token": 5e-6},
	"tiered": {"input_cost_per_token": 1e-6, "output_cost_per_token": 10e-6, "cache_read_input_token_cost": 1e-7, "cache_creation_input_token_cost": 1.25e-6,
		"input_cost_per_token_batches": 1e-9, "input_cost_per_token_above_200k_tokens_priority": 1,
		"input_cost_per_token_above_200k_tokens": 4e-6, "output_cost_per_token_above_200k_tokens": 20e-6, "input_cost_per_token_above_128k_tokens": 2e-6}}`

func TestLiteLLMPrices(t *testing.T) {
	g := NewWithT(t)
	prices, err := ParseLiteLLM(liteLLM)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(prices).To(HaveLen(2))
	g.Expect(prices["thinker"].Cost(chat.Usage{Input: 1000, Cached: 500, Output: 300, Reasoning: 100})).To(BeNumerically("~", 0.001+0.0004+0.0005, 1e-12))
	for usage, usd := range map[chat.Usage]float64{
		{Input: 1000, Cached: 500, CacheWrite: 400, Output: 10}: 0.0001 + 0.00005 + 0.0005 + 0.0001,
		{Input: 128_000}:               0.128,
		{Input: 150_000, Output: 1000}: 0.3 + 0.01,
		{Input: 250_000, Output: 1000}: 1 + 0.02,
	} {
		g.Expect(prices["tiered"].Cost(usage)).To(BeNumerically("~", usd, 1e-12), "%+v", usage)
	}
}

func FuzzParseLiteLLM(f *testing.F) {
	f.Add(liteLLM)
	f.Add(`{"m":{"input_cost_per_token":-1,"output_cost_per_token":1e999}}`)
	f.Fuzz(func(t *testing.T, text string) {
		prices, err := ParseLiteLLM(text)
		NewWithT(t).Expect(err == nil).To(Equal(len(prices) > 0))
		for _, p := range prices {
			NewWithT(t).Expect(p.Cost(chat.Usage{Input: 1e6, Cached: 1, Output: 2, Reasoning: 1})).To(BeNumerically(">=", 0))
		}
	})
}
