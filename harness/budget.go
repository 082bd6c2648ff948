package harness

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"skilleval/datasets/chat"
	"skilleval/replay/models"
	"skilleval/scorers"
)

var errBudget = errors.New("the budget is spent; --resume with a larger --budget goes on")

const (
	// budgetedOutput caps a reply under a budget, since an uncapped one could cost anything.
	budgetedOutput = 8192
	// leastOutput is the smallest cap that is worth a call.
	leastOutput = 64
	// framing allows for the tokens that a provider adds around tools and messages.
	framing = 600
)

// purse holds spending to a limit, by setting aside the most that each call in flight can cost.
type purse struct {
	limit float64 // 0 for none

	mu             sync.Mutex
	changed        *sync.Cond
	spent, pledged float64
	inFlight       int
	// dearest is the cost of the dearest call so far, or -1 before the first.
	dearest float64
}

func newPurse(limit float64) *purse {
	p := &purse{limit: limit, dearest: -1}
	p.changed = sync.NewCond(&p.mu)
	return p
}

// guard returns a Model that calls m only while the budget allows.
func (p *purse) guard(m models.Model, price *models.Price, maxTokens int) models.Model {
	if p.limit == 0 {
		return m
	}
	return models.Func(func(ctx context.Context, r models.Request) (models.Reply, error) {
		input, full := inputBound(r), cmp.Or(maxTokens, budgetedOutput)
		worst := func(output int) float64 {
			return max(price.Cost(chat.Usage{Input: input, Output: output}), price.Cost(chat.Usage{Input: input, CacheWrite: input, Output: output}),
				price.Cost(chat.Usage{Input: input, CacheWrite: input, Output: output, Reasoning: output}))
		}
		var pledge float64
		if r.MaxTokens, pledge = p.reserve(worst, full); r.MaxTokens == 0 {
			return models.Reply{}, errBudget
		}
		reply, err := m.Complete(ctx, r)
		cost, known := scorers.CostOf(&reply, price)
		if !known && (err == nil || ctx.Err() != nil) {
			cost = pledge // it may have been billed, and nothing says for how much
		}
		p.settle(pledge, cost, err == nil)
		if err == nil && reply.Truncated && r.MaxTokens < full {
			err = errBudget
		}
		return reply, err
	})
}

// inputBound overestimates a request's tokens: no tokenizer in use averages under two bytes a token.
func inputBound(r models.Request) int {
	size := len(r.System) + len(r.Tools.JSON())
	for _, m := range r.Messages {
		size += len(m.Content) + len(m.Echo) + 16
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Args) + 32
		}
	}
	return size/2 + framing
}

// reserve waits for room, and returns the output cap that it pays for; 0 if there never will be any.
func (p *purse) reserve(worst func(output int) float64, output int) (int, float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		pledge := max(worst(output), p.dearest)
		fits := p.spent+p.pledged+pledge <= p.limit
		switch {
		// The first call goes alone, in case the server counts more than we can see.
		case p.inFlight > 0 && (!fits || p.dearest < 0):
			p.changed.Wait()
		case fits:
			p.pledged, p.inFlight = p.pledged+pledge, p.inFlight+1
			return output, pledge
		case output/2 >= leastOutput:
			output /= 2
		default:
			return 0, 0
		}
	}
}

func (p *purse) settle(pledge, cost float64, answered bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent, p.pledged, p.inFlight = p.spent+cost, p.pledged-pledge, p.inFlight-1
	if answered {
		p.dearest = max(p.dearest, cost)
	}
	p.changed.Broadcast()
}
