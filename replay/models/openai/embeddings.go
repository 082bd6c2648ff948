package openai

import (
	"context"
	"slices"

	"github.com/sashabaranov/go-openai"

	"skilleval/replay/models"
)

// Embedder is a model behind an /embeddings endpoint.
type Embedder struct {
	model  string
	client *openai.Client
}

// NewEmbedder returns the model at the endpoint.
func NewEmbedder(e models.Endpoint) *Embedder { return &Embedder{e.Model, newClient(&e)} }

// Embed returns a vector for each text.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float64, error) {
	var x models.Exchange
	response, err := e.client.CreateEmbeddings(x.In(ctx), openai.EmbeddingRequestStrings{Input: texts, Model: openai.EmbeddingModel(e.model)})
	if err != nil {
		return nil, x.Failure(err)
	}
	vectors := make([][]float64, len(texts))
	for i, item := range response.Data {
		if item.Index > 0 { // Gemini leaves the index out
			i = item.Index
		} else if vectors[0] == nil {
			i = 0
		}
		if i < len(vectors) {
			vectors[i] = make([]float64, len(item.Embedding))
			for j, x := range item.Embedding {
				vectors[i][j] = float64(x)
			}
		}
	}
	if slices.ContainsFunc(vectors, func(v []float64) bool { return len(v) == 0 }) {
		return nil, models.Errorf(models.Transient, "the embeddings server did not return a vector for each text")
	}
	return vectors, nil
}
