// Package scripted is a chat completions server for tests, which says what it is told to.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Request is what the server was sent.
type Request struct {
	Body   string
	Header http.Header
	Number int // counts from 0
}

// Get returns a field of the body, by gjson path.
func (r Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// User returns the last thing that the user said.
func (r Request) User() string {
	return r.Get(`messages.#(role=="user")#|@reverse|0.content`).Str
}

// Turn counts the model's replies since the user last spoke.
func (r Request) Turn() int {
	turn := 0
	for _, m := range slices.Backward(r.Get("messages").Array()) {
		if role := m.Get("role").Str; role == "user" {
			break
		} else if role == "assistant" {
			turn++
		}
	}
	return turn
}

// Reply is what the server answers. With Status or Body set, those are sent as they are.
type Reply struct {
	Text   string            `yaml:"text"`
	Calls  []Call            `yaml:"calls"`
	Usage  string            `yaml:"usage"` // JSON; the default is 100 tokens in and 10 out
	Model  string            `yaml:"model"`
	Status int               `yaml:"status"`
	Body   string            `yaml:"body"`
	Header map[string]string `yaml:"header"`
}

// Call is a tool call; Args is its JSON text.
type Call struct {
	Name string `yaml:"name"`
	Args string `yaml:"args"`
}

// Use is the reply that calls one tool.
func Use(name, args string) Reply { return Reply{Calls: []Call{{name, args}}} }

// Write sends the reply.
func (r Reply) Write(w http.ResponseWriter, model string) {
	for name, value := range r.Header {
		w.Header().Set(name, value)
	}
	w.Header().Set("Content-Type", "application/json")
	if r.Status != 0 || r.Body != "" {
		w.WriteHeader(max(r.Status, http.StatusOK))
		fmt.Fprint(w, r.Body)
		return
	}
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text)
		return quoted
	}
	var calls []string
	finish := "stop"
	for i, c := range r.Calls {
		calls = append(calls, fmt.Sprintf(`{"id":"call_%d","type":"function","function":{"name":%s,"arguments":%s}}`, i, quote(c.Name), quote(c.Args)))
		finish = "tool_calls"
	}
	if r.Usage == "" {
		r.Usage = `{"prompt_tokens":100,"completion_tokens":10}`
	}
	if r.Model != "" {
		model = r.Model
	}
	fmt.Fprintf(w, `{"object":"chat.completion","model":%s,"choices":[{"index":0,"finish_reason":%q,"message":{"role":"assistant","content":%s,"tool_calls":[%s]}}],"usage":%s}`,
		quote(model), finish, quote(r.Text), strings.Join(calls, ","), r.Usage)
}

// Server answers on loopback, and remembers what it was sent.
type Server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []Request
}

// Start serves the answers of a function, which is called from many goroutines.
func Start(answer func(Request) Reply) *Server {
	s := &Server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		s.mu.Lock()
		request := Request{string(body), r.Header, len(s.requests)}
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		answer(request).Write(w, request.Get("model").Str)
	}))
	return s
}

// Requests returns what the server has been sent so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Rule is a reply and the requests that get it. A condition that is left out always holds.
type Rule struct {
	User  string `yaml:"user"` // is part of the user's last message
	Sees  string `yaml:"sees"` // is part of the request's body
	Turn  *int   `yaml:"turn"`
	Reply `yaml:",inline"`
}

// Follow answers with the first rule that fits, or else in prose.
func Follow(rules []Rule) func(Request) Reply {
	return func(r Request) Reply {
		for _, rule := range rules {
			if strings.Contains(r.User(), rule.User) && strings.Contains(r.Body, rule.Sees) && (rule.Turn == nil || *rule.Turn == r.Turn()) {
				return rule.Reply
			}
		}
		return Reply{Text: "Done."}
	}
}
