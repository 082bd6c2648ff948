// Package openai speaks OpenAI's wire formats, to OpenAI, Azure and compatible servers.
package openai

import (
	"cmp"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/replay/models"
)

func newClient(e *models.Endpoint) *openai.Client { return openai.NewClientWithConfig(clientConfig(e)) }

func clientConfig(e *models.Endpoint) openai.ClientConfig {
	config := openai.DefaultConfig(e.Key)
	base := strings.TrimRight(e.BaseURL, "/")
	if e.Vendor() == models.Azure {
		resource, _ := strings.CutSuffix(strings.TrimSuffix(base, "/v1"), "/openai")
		if base = resource + "/openai/v1"; e.AzureVersion != "" {
			base, config = resource, openai.DefaultAzureConfig(e.Key, resource)
			config.APIVersion = e.AzureVersion
			config.AzureModelMapperFunc = func(deployment string) string { return deployment }
		}
	}
	config.BaseURL, config.HTTPClient = cmp.Or(base, config.BaseURL), e
	return config
}

// readUsage reads raw usage, since go-openai drops some fields and reads none as zeros. The two
// APIs differ only in their words for input and output.
func readUsage(u gjson.Result, in, out string) (*chat.Usage, *float64) {
	count := func(path string) int { return int(u.Get(path).Int()) }
	inputs := u.Get(in + "_details")
	usage := chat.Usage{
		Input: count(in), Output: count(out),
		Cached:     cmp.Or(int(inputs.Get("cached_tokens").Int()), count("prompt_cache_hit_tokens")),
		CacheWrite: int(inputs.Get("cache_write_tokens").Int()),
		Reasoning:  count(out + "_details.reasoning_tokens"),
	}
	// Gemini and xAI bill thinking but leave it out of the output.
	if hidden := count("total_tokens") - usage.Total(); hidden > 0 {
		usage.Output += hidden
		usage.Reasoning = max(usage.Reasoning, hidden)
	} else if usage.Reasoning > usage.Output {
		usage.Output += usage.Reasoning
	}
	cost := u.Get("cost")
	if cost.Type != gjson.Number || cost.Num < 0 {
		return models.Known(usage), nil
	}
	if u.Get("is_byok").Bool() {
		cost.Num += u.Get("cost_details.upstream_inference_cost").Num
	}
	return models.Known(usage), &cost.Num
}
