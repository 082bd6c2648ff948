package models

import (
	"cmp"
	"regexp"

	"skilleval/datasets/chat"
)

// Price is in USD per million tokens. A nil Cached or CacheWrite means the Input price, and a
// nil Reasoning the Output price.
type Price struct {
	Input      float64  `json:"input"`
	Output     float64  `json:"output"`
	Cached     *float64 `json:"cached,omitempty"`
	CacheWrite *float64 `json:"cache_write,omitempty"`
	Reasoning  *float64 `json:"reasoning,omitempty"`
	// Long, if set, is the price of a call with more input tokens than Above.
	Long  *Price `json:"long,omitempty"`
	Above int    `json:"above,omitempty"`
}

// Cost returns what one call costs, in USD.
func (p *Price) Cost(u chat.Usage) float64 {
	if p.Long != nil && u.Input > p.Above {
		return p.Long.Cost(u)
	}
	fresh := max(0, u.Input-u.Cached-u.CacheWrite)
	return (float64(fresh)*p.Input + float64(u.Cached)**cmp.Or(p.Cached, &p.Input) +
		float64(u.CacheWrite)**cmp.Or(p.CacheWrite, &p.Input) +
		float64(u.Output)*p.Output + float64(u.Reasoning)*(*cmp.Or(p.Reasoning, &p.Output)-p.Output)) / 1e6
}

// Prices maps model names to prices.
type Prices map[string]*Price

var dateSuffix = regexp.MustCompile(`-(\d{4}-\d{2}-\d{2}|\d{8}|latest)$`)

// Find returns the price of a model, or nil. It looks past a "vendor/" prefix and a date, but
// never takes one model's price for another's whose name merely starts the same.
func (ps Prices) Find(model string) *Price {
	bare := Bare(model)
	return cmp.Or(ps[model], ps[bare], ps[dateSuffix.ReplaceAllString(model, "")], ps[dateSuffix.ReplaceAllString(bare, "")])
}

// PricesDate is the day on which the built-in prices were current.
const PricesDate = "2026-10-15"

// BuiltInPrices returns the standard-tier prices of PricesDate, as pydantic's genai-prices
// 0.1.13 gives them. DeepSeek's are its off-peak ones.
func BuiltInPrices() Prices {
	flat := func(input, cached, write, output float64) *Price {
		return &Price{Input: input, Cached: &cached, CacheWrite: &write, Output: output}
	}
	tiered := func(p *Price, above int, inputs, outputs float64) *Price {
		p.Above, p.Long = above, flat(p.Input*inputs, *p.Cached*inputs, *p.CacheWrite*inputs, p.Output*outputs)
		return p
	}
	long := func(p *Price) *Price { return tiered(p, 272_000, 2, 1.5) }
	return Prices{
		"gpt-6-astra":            long(flat(10, 1, 12.5, 50)),
		"gpt-6.1-sol":            long(flat(2, 0.1, 2.5, 10)),
		"gpt-6-sol":              long(flat(2, 0.2, 2.5, 10)),
		"gpt-6-luna":             long(flat(0.1, 0.01, 0.125, 0.5)),
		"gpt-5.6-sol":            long(flat(4, 0.4, 5, 20)),
		"gpt-5.6-terra":          long(flat(2, 0.2, 2.5, 12)),
		"gpt-5.6-luna":           long(flat(0.2, 0.02, 0.25, 1.2)),
		"gpt-5.5":                long(flat(5, 0.5, 5, 30)),
		"gpt-5.4-mini":           flat(0.75, 0.075, 0.75, 4.5),
		"gpt-4.1":                flat(2, 0.5, 2, 8),
		"gpt-4o-mini":            flat(0.15, 0.075, 0.15, 0.6),
		"claude-fable-5-1":       flat(10, 0.25, 12.5, 50),
		"claude-opus-5-5":        flat(4, 0.2, 5, 20),
		"claude-sonnet-5-5":      flat(2, 0.1, 2.5, 10),
		"claude-haiku-5-5":       tiered(flat(0.1, 0.01, 0.125, 0.5), 100_000, 5, 5),
		"claude-haiku-4-5":       flat(1, 0.1, 1.25, 5),
		"gemini-3.1-pro-preview": tiered(flat(2, 0.2, 2, 12), 200_000, 2, 1.5),
		"gemini-3.8-flash":       flat(1.5, 0.15, 1.5, 7.5),
		"gemini-3.5-flash-lite":  flat(0.3, 0.03, 0.3, 2.5),
		"deepseek-flash":         flat(0.15, 0.003, 0.15, 0.6),
		"deepseek-v4-pro":        flat(0.66, 0.022, 0.66, 1.98),
		"grok-4.7":               tiered(flat(2, 0.5, 2, 6), 200_000, 2, 2),
	}
}
