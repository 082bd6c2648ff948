package models

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// ParseLiteLLM reads LiteLLM's model_prices_and_context_window.json. A model that lacks an input
// or an output rate is left out, so that it is unpriced rather than free.
func ParseLiteLLM(text string) (Prices, error) {
	if !gjson.Valid(text) {
		return nil, errors.New("the price file is not JSON")
	}
	prices := Prices{}
	for name, entry := range gjson.Parse(text).Map() {
		if p := liteLLMPrice(entry.Map()); p != nil && name != "sample_spec" {
			prices[name] = p
		}
	}
	if len(prices) == 0 {
		return nil, errors.New("no model in the price file has input_cost_per_token and output_cost_per_token, as in LiteLLM's format")
	}
	return prices, nil
}

func liteLLMPrice(entry map[string]gjson.Result) *Price {
	perMillion := func(key string) *float64 {
		if rate := entry[key].Num * 1e6; entry[key].Type == gjson.Number && rate >= 0 && !math.IsInf(rate, 0) {
			return &rate
		}
		return nil
	}
	tier := func(suffix string) *Price {
		rate := func(key string) *float64 { return cmp.Or(perMillion(key+suffix), perMillion(key)) }
		input, output := rate("input_cost_per_token"), rate("output_cost_per_token")
		if input == nil || output == nil {
			return nil
		}
		return &Price{
			Input: *input, Output: *output, Reasoning: perMillion("output_cost_per_reasoning_token" + suffix),
			Cached: rate("cache_read_input_token_cost"), CacheWrite: rate("cache_creation_input_token_cost"),
		}
	}
	base := tier("")
	for key := range entry {
		suffix, ok := strings.CutPrefix(key, "input_cost_per_token")
		thousands, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(suffix, "_above_"), "k_tokens"))
		if base == nil || !ok || err != nil {
			continue
		}
		// The tiers form a chain, in order of size.
		below := base
		for below.Long != nil && below.Above < thousands*1000 {
			below = below.Long
		}
		long := tier(suffix)
		long.Long, long.Above = below.Long, below.Above
		below.Long, below.Above = long, thousands*1000
	}
	return base
}
