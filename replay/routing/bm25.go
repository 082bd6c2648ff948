// Package routing ranks skills for a request, by their words or by embeddings.
package routing

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"skilleval/datasets/skills"
	"skilleval/datasets/words"
	"skilleval/replay"
)

// Document is the text by which a skill is retrieved.
func Document(s *skills.Skill) string {
	return strings.Join(slices.Concat([]string{s.Name, s.Summary()}, s.Tags, s.Keywords), "\n")
}

// Okapi BM25's usual constants: how fast a repeated term saturates, and how much length counts.
const k1, b = 1.5, 0.75

// BM25 is a lexical replay.Retriever. The zero value is ready to use.
type BM25 struct{ indexes sync.Map }

type index struct {
	skills   []*skills.Skill // in the order that settles ties
	postings map[string][]posting
}

type posting struct {
	skill  int
	weight float64
}

// byPriority returns the enabled skills with the higher priority first.
func byPriority(library *skills.Library) []*skills.Skill {
	list := library.Enabled()
	slices.SortStableFunc(list, func(x, y *skills.Skill) int { return cmp.Compare(y.Priority, x.Priority) })
	return list
}

func newIndex(library *skills.Library) *index {
	ix := &index{skills: byPriority(library), postings: map[string][]posting{}}
	lengths, total := make([]float64, len(ix.skills)), 0.0
	for i, s := range ix.skills {
		for _, term := range words.Terms(Document(s)) {
			if list := ix.postings[term]; len(list) > 0 && list[len(list)-1].skill == i {
				list[len(list)-1].weight++
			} else {
				ix.postings[term] = append(list, posting{i, 1})
			}
			lengths[i]++
			total++
		}
	}
	n := float64(len(ix.skills))
	for _, list := range ix.postings {
		rarity := math.Log(1 + (n-float64(len(list))+0.5)/(float64(len(list))+0.5))
		for i, p := range list {
			list[i].weight = rarity * p.weight * (k1 + 1) / (p.weight + k1*(1-b+b*lengths[p.skill]*n/total))
		}
	}
	return ix
}

func (r *BM25) scores(library *skills.Library, query string) ([]*skills.Skill, []float64) {
	entry, ok := r.indexes.Load(library)
	if !ok {
		entry, _ = r.indexes.LoadOrStore(library, sync.OnceValue(func() *index { return newIndex(library) }))
	}
	ix := entry.(func() *index)()
	scores := make([]float64, len(ix.skills))
	for _, term := range words.Terms(query) {
		for _, p := range ix.postings[term] {
			scores[p.skill] += p.weight
		}
	}
	return ix.skills, scores
}

// Rank implements replay.Retriever.
func (r *BM25) Rank(_ context.Context, library *skills.Library, query string) ([]replay.Candidate, error) {
	return ranked(r.scores(library, query)), nil
}

// ranked orders skills by score, keeping their order on ties.
func ranked(list []*skills.Skill, scores []float64) []replay.Candidate {
	// Most skills share no word with a request, and need no sorting.
	order, zeros := make([]int, 0, len(list)), []int(nil)
	lowest := slices.Min(append(scores, math.Inf(1)))
	for i, score := range scores {
		if score > lowest {
			order = append(order, i)
		} else {
			zeros = append(zeros, i)
		}
	}
	slices.SortFunc(order, func(x, y int) int { return cmp.Or(cmp.Compare(scores[y], scores[x]), x-y) })
	ranking := make([]replay.Candidate, len(list))
	for place, i := range append(order, zeros...) {
		ranking[place] = replay.Candidate{Skill: list[i].Name, Score: math.Round(scores[i]*1e4) / 1e4}
	}
	return ranking
}

// Router is the replay.Agent behind --model bm25. It picks the best-ranked skill, or none if no
// skill shares a word with the request, and can neither fill in arguments nor answer.
type Router struct {
	// Retriever, if set, first narrows the library to its TopK skills.
	Retriever replay.Retriever
	TopK      int
	words     BM25
}

// Play implements replay.Agent.
func (r *Router) Play(ctx context.Context, task replay.Task) (replay.Trace, error) {
	trace := replay.Trace{Ending: replay.Chose, Turns: []replay.Turn{{}}}
	if r.Retriever != nil {
		if err := trace.Retrieve(ctx, r.Retriever, r.TopK, &task); err != nil {
			return replay.Trace{}, err
		}
	}
	list, scores := r.words.scores(task.Library, task.Query())
	best := 0.0
	for i, s := range list {
		if scores[i] > best && (r.Retriever == nil || slices.ContainsFunc(trace.Offered, func(c replay.Candidate) bool { return c.Skill == s.Name })) {
			best, trace.Turns[0].Calls = scores[i], []replay.Call{{Skill: s.Name, NoArgs: true}}
		}
	}
	return trace, nil
}
