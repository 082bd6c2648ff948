package routing

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"skilleval/datasets/skills"
	"skilleval/replay"
	"skilleval/replay/models"
)

const (
	embedBatch = 32
	// keptQueries bounds the vectors that are remembered for repeats of a request.
	keptQueries = 4096
	// lexicalWeight is BM25's part in a hybrid score, after both are put on one scale.
	lexicalWeight = 0.3
)

// Embeddings is a replay.Retriever that ranks by the cosine between request and skill.
type Embeddings struct {
	// Embed returns a vector for each text.
	Embed func(context.Context, []string) ([][]float64, error)
	// Hybrid blends in BM25, which catches the exact names that embeddings blur.
	Hybrid bool

	words     BM25
	loading   singleflight.Group
	libraries sync.Map // [][]float64 by library digest
	mu        sync.Mutex
	documents map[string][]float64
	queries   map[string][]float64
}

// Rank implements replay.Retriever.
func (r *Embeddings) Rank(ctx context.Context, library *skills.Library, query string) ([]replay.Candidate, error) {
	list, lexical := r.words.scores(library, query)
	documents, err := r.library(ctx, library.Digest(), list)
	if err != nil {
		return nil, err
	}
	asked, err := r.vectors(ctx, &r.queries, []string{query})
	if err != nil {
		return nil, err
	}
	scores := make([]float64, len(list))
	for i, document := range documents {
		if len(document) != len(asked[0]) {
			return nil, models.Errorf(models.Fatal, "the embeddings server gave vectors of different lengths")
		}
		scores[i] = floats.Dot(document, asked[0])
	}
	if r.Hybrid && len(scores) > 1 {
		floats.Scale(1-lexicalWeight, standardized(scores))
		floats.AddScaled(scores, lexicalWeight, standardized(lexical))
	}
	return ranked(list, scores), nil
}

func standardized(scores []float64) []float64 {
	mean, spread := stat.MeanStdDev(scores, nil)
	if floats.AddConst(-mean, scores); spread > 0 {
		floats.Scale(1/spread, scores)
	}
	return scores
}

func (r *Embeddings) library(ctx context.Context, digest string, list []*skills.Skill) ([][]float64, error) {
	if _, ok := r.libraries.Load(digest); !ok {
		_, err, _ := r.loading.Do(digest, func() (any, error) {
			texts := make([]string, len(list))
			for i, s := range list {
				texts[i] = Document(s)
			}
			vectors, err := r.vectors(ctx, &r.documents, texts)
			if err == nil {
				r.libraries.Store(digest, vectors)
			}
			return nil, err
		})
		if err != nil {
			return nil, err
		}
	}
	vectors, _ := r.libraries.Load(digest)
	return vectors.([][]float64), nil
}

// vectors returns unit vectors, asking only for the texts that the cache lacks.
func (r *Embeddings) vectors(ctx context.Context, cache *map[string][]float64, texts []string) ([][]float64, error) {
	vectors := make([][]float64, len(texts))
	var missing []int
	r.mu.Lock()
	if *cache == nil || cache == &r.queries && len(*cache) >= keptQueries {
		*cache = map[string][]float64{}
	}
	for i, text := range texts {
		if vectors[i] = (*cache)[text]; vectors[i] == nil {
			missing = append(missing, i)
		}
	}
	r.mu.Unlock()
	for batch := range slices.Chunk(missing, embedBatch) {
		asked := make([]string, len(batch))
		for j, i := range batch {
			asked[j] = texts[i]
		}
		got, err := r.Embed(ctx, asked)
		if err != nil {
			return nil, err
		}
		r.mu.Lock()
		for j, i := range batch {
			if length := floats.Norm(got[j], 2); length > 0 {
				floats.Scale(1/length, got[j])
			}
			vectors[i], (*cache)[texts[i]] = got[j], got[j]
		}
		r.mu.Unlock()
	}
	return vectors, nil
}
