// Package chat holds the vendor-neutral messages that cases, models and importers share.
package chat

import (
	"encoding/json"
	"fmt"
)

// Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	Role    Role   `json:"role"`
	Content string `json:"content,omitempty"`
	Calls   []Call `json:"calls,omitempty"`   // of an assistant message
	CallID  string `json:"call_id,omitempty"` // of a tool message: the call that it answers
	Failed  bool   `json:"failed,omitempty"`  // of a tool message: the content is an error
	// Echo is what the provider needs sent back with this assistant message, such as reasoning
	// or thought signatures, in that provider's own format.
	Echo json.RawMessage `json:"echo,omitempty"`
}

// Call is a request to use a tool. Args is the text that the model wrote, and may be invalid JSON.
type Call struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	Args string `json:"args,omitempty"`
}

// Usage counts tokens the same way for every provider: Input includes Cached and CacheWrite,
// and Output includes Reasoning.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	Cached     int `json:"cached,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
	Reasoning  int `json:"reasoning,omitempty"`
}

// Total is all tokens, as if none had been cached.
func (u Usage) Total() int { return u.Input + u.Output }

// Add adds v to u.
func (u *Usage) Add(v Usage) {
	u.Input += v.Input
	u.Output += v.Output
	u.Cached += v.Cached
	u.CacheWrite += v.CacheWrite
	u.Reasoning += v.Reasoning
}

// Pair renumbers the calls in messages and gives each tool message the id of the call that it
// answers: the open call with its id, or else the first open one, since recorded ids repeat.
// It fails if a call has no answer or an answer no call, which every API refuses.
func Pair(messages []Message) error {
	type open struct{ was, id string }
	var waiting []open
	count := 0
	for i := range messages {
		m := &messages[i]
		if m.Role == Tool {
			if len(waiting) == 0 {
				return fmt.Errorf("message %d is a tool result with no call before it", i+1)
			}
			at := 0
			for j := len(waiting) - 1; j >= 0; j-- {
				if waiting[j].was == m.CallID {
					at = j
				}
			}
			m.CallID = waiting[at].id
			waiting = append(waiting[:at], waiting[at+1:]...)
			continue
		}
		if len(waiting) > 0 {
			return fmt.Errorf("message %d follows a call that has no tool result", i+1)
		}
		for j := range m.Calls {
			count++
			id := fmt.Sprintf("hist%05d", count) // nine letters and digits suit every provider
			waiting = append(waiting, open{m.Calls[j].ID, id})
			m.Calls[j].ID = id
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("message %d ends the history with a call that has no tool result", len(messages))
	}
	return nil
}
