// Package models is what the player knows of a language model: a request, a reply, and the ways
// a call can fail. Its sub-packages speak the wire formats.
package models

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// Model answers one request. It is called from many goroutines.
type Model interface {
	Complete(context.Context, Request) (Reply, error)
}

// Func makes a Model of a function.
type Func func(context.Context, Request) (Reply, error)

// Complete calls f.
func (f Func) Complete(ctx context.Context, r Request) (Reply, error) { return f(ctx, r) }

// Request is everything that a model is shown.
type Request struct {
	System   string
	Tools    *Toolset // nil for none
	Messages []chat.Message
	// MaxTokens, if not 0, caps the reply in place of the endpoint's own setting.
	MaxTokens int
}

// Tool is a function as a model is offered it. Its name is one that every API accepts.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Toolset is a fixed list of tools that keeps its encodings, as every request repeats it.
type Toolset struct {
	Tools   []Tool
	encoded sync.Map
}

// Encoded returns encode's result, computing it once for each key.
func (t *Toolset) Encoded(key string, encode func([]Tool) []byte) []byte {
	entry, ok := t.encoded.Load(key)
	if !ok {
		entry, _ = t.encoded.LoadOrStore(key, sync.OnceValue(func() []byte { return encode(t.Tools) }))
	}
	return entry.(func() []byte)()
}

// JSON returns the tools in a vendor-neutral encoding; a nil Toolset gives nil.
func (t *Toolset) JSON() []byte {
	if t == nil {
		return nil
	}
	return t.Encoded("neutral", func(tools []Tool) []byte { return source.Encode(tools) })
}

// Reply is a model's answer.
type Reply struct {
	Text  string          `json:"text,omitempty"`
	Calls []chat.Call     `json:"calls,omitempty"`
	Echo  json.RawMessage `json:"echo,omitempty"` // see chat.Message
	// Truncated means that the reply stopped at the output limit.
	Truncated bool `json:"truncated,omitempty"`
	// Malformed means that the provider says the model wrote a call that it could not read.
	Malformed bool `json:"malformed,omitempty"`
	// Usage is nil when the server gave none.
	Usage *chat.Usage `json:"usage,omitempty"`
	// Charge is what the provider says that the call cost, in USD, if it says.
	Charge *float64 `json:"charge,omitempty"`
	// Served is the model that the server says answered.
	Served    string  `json:"served,omitempty"`
	LatencyMS float64 `json:"ms,omitempty"`
	// Pause asks for a wait before further calls, as the rate-limit headers show none left.
	Pause time.Duration `json:"-"`
}

// Known returns nil for counts that cannot be true, as servers that do not count send zeros.
func Known(u chat.Usage) *chat.Usage {
	if u.Input <= 0 || min(u.Output, u.Cached, u.CacheWrite, u.Reasoning) < 0 {
		return nil
	}
	return &u
}

// API names a wire format.
type API string

// The wire formats.
const (
	Chat      API = "chat"
	Responses API = "responses"
	Anthropic API = "anthropic"
)

// Endpoint says where a model is and how to ask it. It is never written to a run file.
type Endpoint struct {
	Model   string
	API     API
	BaseURL string // "" for the vendor's own
	Key     string
	// AzureVersion, if set, selects Azure's addressing and that api-version.
	AzureVersion string
	Headers      map[string]string
	Temperature  *float64 // nil leaves the server's default
	MaxTokens    int      // 0 leaves the server's default
	Strict       bool     // ask for strict schema adherence
	// Extra is a JSON object of further top-level request fields, which win over ours.
	Extra json.RawMessage
}
