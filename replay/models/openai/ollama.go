package openai

import (
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/words"
	"skilleval/replay/models"
)

const (
	// leastShare allows for a tokenizer that is more frugal than ours, as Qwen's is with Chinese.
	leastShare = 0.7
	// overflow keeps a whole prompt that happens to be as long as a window from being taken for a cut one.
	overflow = 1.05
	// leastWindow is the smallest context that Ollama has had as its default.
	leastWindow = 2048
)

// checkWhole fails if Ollama counted fewer tokens than it was sent: it cuts a prompt that does
// not fit and answers all the same, so the model would be scored on skills that it never saw.
func checkWhole(r models.Request, usage *chat.Usage) error {
	if usage == nil {
		return nil
	}
	var said strings.Builder
	for _, m := range r.Messages {
		said.WriteString(m.Content + "\n")
	}
	// A token is at least a byte, so a small request needs no tokenizer.
	if len(r.System)+len(r.Tools.JSON())+said.Len() < leastWindow {
		return nil
	}
	shared := words.Tokens(r.System)
	if r.Tools != nil {
		shared += words.Tokens(string(r.Tools.Encoded("prose", toolProse)))
	}
	short := func(sent int) bool { return float64(usage.Input) < leastShare*float64(sent) }
	// A prompt that was cut fills the window, whose size is a power of two, or half of it.
	full := false
	for window := leastWindow; window <= usage.Input+1 && window < 1<<30; window *= 2 {
		full = usage.Input <= window+2
	}
	fault := models.Rejected
	switch own := words.Tokens(said.String()); {
	case short(shared):
		fault = models.Fatal
	case short(shared + own):
	case full && float64(words.Tokens(r.System)+words.Tokens(string(r.Tools.JSON()))+own) > overflow*float64(usage.Input):
	default:
		return nil
	}
	return models.Errorf(fault, "Ollama cut the prompt to %d tokens; restart it with a larger OLLAMA_CONTEXT_LENGTH, or %s", usage.Input, models.FewerTools)
}

// toolProse is the part of the tools that every chat template shows.
func toolProse(tools []models.Tool) []byte {
	var text []byte
	for _, t := range tools {
		text = append(text, t.Name+" "+t.Description+"\n"...)
		for name, property := range gjson.GetBytes(t.Parameters, "properties").Map() {
			text = append(text, name+" "+property.Get("description").Str+"\n"...)
		}
	}
	return text
}
