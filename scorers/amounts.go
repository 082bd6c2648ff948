package scorers

import (
	"context"

	"skilleval/datasets/chat"
	"skilleval/replay"
	"skilleval/replay/models"
)

// Amounts measures what a trial took. What is unknown, such as the cost of an unpriced model,
// gets no score rather than 0.
type Amounts struct {
	Price *models.Price
}

// Metrics implements Scorer.
func (Amounts) Metrics() []Metric {
	return []Metric{
		{Name: Tokens, Unit: Count, Lower: true},
		{Name: Cost, Unit: USD, Lower: true, Informative: true},
		{Name: UncachedCost, Unit: USD, Lower: true, Informative: true},
		{Name: Turns, Unit: Count, Lower: true, Informative: true},
		{Name: Repeated, Unit: Count, Lower: true, Informative: true},
		{Name: Latency, Unit: Milliseconds, Lower: true, Informative: true},
	}
}

// CostOf returns what a reply cost in USD: the provider's own figure, or else by the price.
func CostOf(reply *models.Reply, price *models.Price) (usd float64, known bool) {
	switch {
	case reply.Charge != nil:
		return *reply.Charge, true
	case price != nil && reply.Usage != nil:
		return price.Cost(*reply.Usage), true
	}
	return 0, false
}

// Score implements Scorer.
func (a Amounts) Score(_ context.Context, t Trial) ([]Score, error) {
	var tokens, cost, uncached, turns, latency float64
	counted, priced := true, true
	for _, turn := range t.Trace.Turns {
		reply := turn.Reply
		if reply == nil {
			continue
		}
		usd, known := CostOf(reply, a.Price)
		turns, latency, cost, priced = turns+1, latency+reply.LatencyMS, cost+usd, priced && known
		if counted = counted && reply.Usage != nil; counted {
			tokens += float64(reply.Usage.Total())
			if a.Price != nil {
				uncached += a.Price.Cost(chat.Usage{Input: reply.Usage.Input, Output: reply.Usage.Output})
			}
		}
	}
	scores := make([]Score, 0, 6)
	add := func(metric string, value float64, known bool) {
		if known && turns > 0 {
			scores = append(scores, Score{Metric: metric, Value: value})
		}
	}
	add(Tokens, tokens, counted)
	add(Cost, cost, priced)
	add(UncachedCost, uncached, counted && a.Price != nil)
	add(Turns, turns, true)
	add(Repeated, repeats(t.Trace.Calls()), true)
	add(Latency, latency, latency > 0)
	return scores, nil
}

// repeats counts the calls that are identical to an earlier one.
func repeats(calls []replay.Call) float64 {
	if len(calls) < 2 {
		return 0
	}
	distinct := map[string]bool{}
	for _, call := range calls {
		distinct[call.Key()] = true
	}
	return float64(len(calls) - len(distinct))
}
